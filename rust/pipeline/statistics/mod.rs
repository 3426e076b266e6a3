//! Accumulators for what must be known about a whole region before its codes can be counted.
//!
//! Each pass over the tiles gives [`Findings`]. Those of any two parts of a region merge, in any
//! order, to the same result, so threads and machines can share a pass.

mod census;
mod findings;
mod quantile;
pub mod wild;

use std::ops::Index;

pub use census::Census;
pub use findings::{Findings, Sum};
pub use quantile::{Search, single_of_key};
use serde::{Deserialize, Serialize};

use super::Statistic;

/// The mean and the spread of a region's values, in the unit of [`super::Tile::values`].
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Moments {
    pub mean: f64,
    pub spread: f64,
}

/// What a descriptor has asked to know about a region. Index it with a [`Statistic`], whose value is
/// NaN if the region had no pixels for it.
#[derive(Default, Serialize, Deserialize)]
pub struct Statistics {
    /// These are known if the layout asks for a [`super::Spread`].
    pub moments: Moments,
    pub(super) values: Vec<f64>,
    pub(super) counts: Vec<usize>,
}

impl Statistics {
    /// The number of values that a mean was taken over.
    pub fn count(&self, mean: Statistic) -> usize {
        self.counts[mean.index]
    }
}

impl Index<Statistic> for Statistics {
    type Output = f64;

    fn index(&self, statistic: Statistic) -> &f64 {
        &self.values[statistic.index]
    }
}
