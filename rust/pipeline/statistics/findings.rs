//! What one pass has found in some of a region's tiles.

use serde::{Deserialize, Serialize};

use super::{Census, Search};
use crate::error::Result;
use crate::image::{Raster, Rect, zeros};
use crate::kernels::counting;

/// One tile's part of a mean.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Sum {
    pub total: f64,
    pub count: usize,
    /// The sum of squared deviations from this part's own mean, if a standard deviation is wanted.
    pub squares: f64,
}

impl Sum {
    pub fn mean(self) -> f64 {
        self.total / self.count as f64
    }
}

/// Each pass fills only the fields that it needs.
#[derive(Default, Serialize, Deserialize)]
pub struct Findings {
    pub census: Census,
    /// Every tile's part of every mean, with the mean's index. A sum of floats depends on its order, so
    /// the parts are added only once all are known, and in sorted order.
    sums: Vec<(usize, Sum)>,
    /// For each quantile, the counts in the bins of its [`Search`].
    histograms: Vec<Vec<u64>>,
    /// The frames found so far: bounding boxes of coded pixels.
    pub boxes: Vec<Rect>,
}

impl Findings {
    pub fn add_sum(&mut self, index: usize, sum: Sum) {
        if sum.count > 0 {
            self.sums.push((index, sum));
        }
    }

    /// Adds the pixels of `area` that are 1 in `inside` to the histogram of search `index`. `bins`
    /// holds each pixel's bin.
    pub fn add_bins(
        &mut self,
        index: usize,
        search: Search,
        mut bins: Raster<u32>,
        inside: Option<&Raster<u8>>,
        area: Rect,
    ) -> Result<()> {
        if let Some(inside) = inside {
            bins.fill_outside(inside, search.bins() as u32);
        }
        counting::histogram(&bins, area, self.histogram_mut(index, search)?)
    }

    /// The histogram of search `index`, which starts as zeros.
    pub fn histogram_mut(&mut self, index: usize, search: Search) -> Result<&mut [u64]> {
        let histogram = slot(&mut self.histograms, index);
        if histogram.is_empty() {
            *histogram = zeros(search.bins())?;
        }
        Ok(histogram)
    }

    pub fn add_box(&mut self, index: usize, rect: Rect) {
        let known = slot(&mut self.boxes, index);
        *known = known.union(rect);
    }

    pub fn merge(&mut self, other: Self) {
        self.census.merge(other.census);
        self.sums.extend(other.sums);
        for (index, more) in other.histograms.into_iter().enumerate() {
            let histogram = slot(&mut self.histograms, index);
            histogram.resize(histogram.len().max(more.len()), 0);
            histogram.iter_mut().zip(more).for_each(|(count, more)| *count += more);
        }
        other.boxes.into_iter().enumerate().for_each(|(index, rect)| self.add_box(index, rect));
    }

    /// The counts for a quantile, which are empty if no tile had any.
    pub fn histogram(&self, index: usize) -> &[u64] {
        self.histograms.get(index).map_or(&[], Vec::as_slice)
    }

    /// Adds up the tiles' parts of one mean. The result's `squares` are deviations from the overall
    /// mean.
    pub fn sum(&mut self, index: usize) -> Sum {
        self.sums.sort_unstable_by_key(|&(index, sum)| {
            (index, sum.total.to_bits(), sum.count, sum.squares.to_bits())
        });
        let parts = || self.sums.iter().filter(|part| part.0 == index).map(|part| part.1);
        let (total, count) =
            parts().fold((0.0, 0), |(total, count), sum| (total + sum.total, count + sum.count));
        let mean = total / count as f64;
        let squares = parts().map(|sum| sum.squares + sum.count as f64 * (sum.mean() - mean).powi(2)).sum();
        Sum { total, count, squares }
    }
}

/// The element at `index`. The vector is extended with defaults if it is too short.
fn slot<T: Default>(values: &mut Vec<T>, index: usize) -> &mut T {
    if values.len() <= index {
        values.resize_with(index + 1, T::default);
    }
    &mut values[index]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_of_merging_changes_no_bit() {
        let merged = |totals: [f64; 4]| {
            let mut all = Findings::default();
            for total in totals {
                let mut part = Findings::default();
                part.add_sum(0, Sum { total, count: 1, squares: 0.0 });
                all.merge(part);
            }
            all.sum(0).total
        };
        assert_eq!(merged([1e16, 1.0, 1.0, 0.1]), merged([1.0, 0.1, 1.0, 1e16]));
    }
}
