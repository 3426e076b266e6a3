//! Counting a region in the cells of a grid. A region without a grid is one cell.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::image::zeros;
use crate::pipeline::{Counter, Finisher, Grid, Knowledge, Region};

/// The counts of some of a region's pixels. Tallies merge exactly.
#[derive(Serialize, Deserialize)]
pub struct Tally {
    /// The counters of every table of the first cell, then those of the next cell, and so on.
    pub counts: Vec<u64>,
    /// The number of pixels coded at the widest margin.
    pub coded: usize,
}

impl Tally {
    pub fn new(len: usize) -> Result<Self> {
        Ok(Self { counts: zeros(len)?, coded: 0 })
    }

    /// Counts a region, or a piece of one, whose passes have all been made.
    pub fn of(region: &Region, known: &Knowledge, grid: Grid) -> Result<Self> {
        let (descriptor, layout) = (region.descriptor, region.descriptor.layout());
        region.fold(
            known,
            layout.halo(),
            || Self::new(grid.cells() * layout.counts),
            |tally, tile| {
                tally.coded += tile.count_coded(layout.margin())?;
                descriptor.count(
                    tile,
                    &known.statistics,
                    &mut Counter::of_grid(tile, grid, &known.frames, &mut tally.counts),
                )
            },
            Self::merge,
        )
    }

    pub fn merge(&mut self, other: Self) {
        self.counts.iter_mut().zip(other.counts).for_each(|(count, more)| *count += more);
        self.coded += other.coded;
    }

    /// Writes each cell's features, and returns the number of pixels coded at the widest margin.
    ///
    /// If the region is too small for some of the features, those are NaN and the result is an error.
    /// An empty cell of a larger grid is NaN without being an error.
    pub fn finish(&self, finisher: &Finisher, out: &mut [f64]) -> Result<usize> {
        let layout = finisher.layout;
        for (counts, out) in self.counts.chunks_exact(layout.counts).zip(out.chunks_exact_mut(layout.bins)) {
            finisher.write(counts, out);
        }
        let lacks_pairs =
            layout.needs_pairs && out.len() == layout.bins && out.iter().any(|feature| feature.is_nan());
        if self.coded == 0 || lacks_pairs { Err(finisher.too_small.clone()) } else { Ok(self.coded) }
    }
}
