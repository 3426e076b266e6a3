//! A file for each descriptor: which kernels it runs on a tile, and how counts become features.
//!
//! Masks, grids, channels, batches and threads are the business of [`crate::parallel`].

mod histogram;
mod layout;
mod local_cooccurrence;
mod sorted;

use std::sync::Arc;

pub use histogram::Histogram;
pub use layout::{Counts, Layout, Spread, Table, normalise};
pub use local_cooccurrence::LocalCooccurrence;
pub use sorted::Sorted;

use crate::error::Result;
use crate::kernels::ring::Ring;
use crate::parallel::{Counter, Mean, Moments, Tile};

pub type Rings = Vec<Arc<Ring>>;

/// What the passes before counting found out about a region.
#[derive(Default)]
pub struct Statistics {
    /// If the layout asks for a [`Spread`].
    pub moments: Moments,
    /// Those of [`Descriptor::measure`], if the layout asks for that pass.
    pub means: Vec<f64>,
}

pub trait Descriptor: Send + Sync {
    fn layout(&self) -> &Layout;

    /// A tile's parts of the means that counting needs.
    fn measure(&self, _tile: &Tile, _moments: Moments) -> Result<Vec<Mean>> {
        Ok(Vec::new())
    }

    /// Adds a tile to the tables.
    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()>;

    /// Turns one cell's tables into its features: unless overridden, each table divided by its sum.
    fn finish(&self, counts: &Counts, out: &mut [f64]) {
        counts.normalise_each(out);
    }

    /// The names of one cell's features. Users store them: they must never change.
    fn names(&self) -> Vec<String>;
}

/// `prefix_0_0`, `prefix_0_1` and so on, over the bins of a table of this shape.
fn bin_names(prefix: String, shape: &[usize]) -> Vec<String> {
    shape.iter().fold(vec![prefix], |names, &len| {
        names.iter().flat_map(|name| (0..len).map(move |bin| format!("{name}_{bin}"))).collect()
    })
}

fn samples(rings: &Rings) -> usize {
    rings.iter().map(|ring| ring.points()).sum()
}
