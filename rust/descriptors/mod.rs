//! A file for each descriptor: which kernels it runs on a tile, and how counts become features.
//!
//! Masks, grids, channels, batches and threads are the business of [`crate::parallel`].

mod adjacent;
mod completed;
mod gradient;
mod histogram;
mod layout;
mod letrist;
mod local_cooccurrence;
mod median_robust;
mod multiscale;
mod non_redundant;
mod sorted;
mod surface;
mod ternary;
mod values;

use std::sync::Arc;

pub use adjacent::{Adjacent, Variant};
pub use completed::Completed;
pub use gradient::Gradient;
pub use histogram::Histogram;
pub use layout::{Counts, Layout, Spread, Table, normalise};
pub use letrist::Letrist;
pub use local_cooccurrence::LocalCooccurrence;
pub use median_robust::MedianRobust;
pub use multiscale::Multiscale;
pub use non_redundant::NonRedundant;
pub use sorted::Sorted;
pub use surface::Surface;
pub use ternary::Ternary;
pub use values::Values;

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
    /// `out` starts with arbitrary values.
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

/// Adds each count to its `bin`, and writes the shares of those `bins` to the start of `out`.
/// Returns the rest of it.
fn pool<'a>(counts: &[u64], bin: impl Fn(usize) -> usize, bins: usize, out: &'a mut [f64]) -> &'a mut [f64] {
    let (out, rest) = out.split_at_mut(bins);
    out.fill(0.0);
    for (index, &count) in counts.iter().enumerate().filter(|&(_, &count)| count > 0) {
        out[bin(index)] += count as f64;
    }
    let total = counts.iter().sum::<u64>() as f64;
    out.iter_mut().for_each(|share| *share /= total);
    rest
}

fn samples(rings: &Rings) -> usize {
    rings.iter().map(|ring| ring.points()).sum()
}
