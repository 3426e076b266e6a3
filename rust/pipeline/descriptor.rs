//! What a descriptor defines: what it measures and counts in a tile, and how counts become features.

use super::statistics::{Findings, Search, Statistics, Sum};
use super::{Averages, Counter, Layout, Statistic, Tile};
use crate::error::{Error, Result};
use crate::image::Raster;
use crate::simd::{inlined, vectorized};

pub trait Descriptor: Send + Sync {
    fn layout(&self) -> &Layout;

    /// Feeds the gauge a tile's part of each statistic that the layout declares for this pass.
    /// `statistics` holds the region's moments, and what earlier passes have found.
    fn measure(&self, _pass: usize, _tile: &Tile, _: &Statistics, _gauge: &mut Gauge) -> Result<()> {
        Ok(())
    }

    /// Hands the counter a tile's codes for each table.
    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()>;

    /// Writes each [`Layout::block`] of one cell's features, given that cell's counts. Features of a
    /// table without counts are NaN. The blocks start with arbitrary values.
    fn finish(&self, _counts: &[u64], _features: &mut [f64]) {}
}

/// Collects one tile's contributions to a descriptor's statistics.
pub struct Gauge<'a> {
    pub(super) tile: &'a Tile<'a>,
    /// For each statistic that is a quantile, how far it has been narrowed down.
    pub(super) searches: &'a [Search],
    pub(super) findings: &'a mut Findings,
}

impl Gauge<'_> {
    /// Adds to a mean.
    pub fn add(&mut self, mean: Statistic, sum: Sum) {
        self.findings.add_sum(mean.index, sum);
    }

    /// Adds the values of the pixels that are coded at `margin` to each of these quantiles.
    pub fn rank(&mut self, quantiles: &[Statistic], values: &Raster<f32>, margin: usize) -> Result<()> {
        let (coded, own) = (self.tile.coded(margin)?, self.tile.own(margin));
        for quantile in quantiles {
            let search = self.searches[quantile.index];
            search.count_singles(
                values,
                coded.as_deref(),
                own,
                self.findings.histogram_mut(quantile.index, search)?,
            );
        }
        Ok(())
    }
}

/// Turns the counts of a cell into its features.
pub struct Finisher<'a> {
    pub layout: &'a Layout,
    /// The descriptor whose `finish` writes the remaining blocks, if there are any.
    pub descriptor: Option<&'a dyn Descriptor>,
    /// The error for a region that is too small to have every feature.
    pub too_small: Error,
}

impl dyn Descriptor + '_ {
    pub fn finisher(&self) -> Finisher<'_> {
        let too_small = Error::MaskTooSmall { least: self.layout().least_size() };
        Finisher { layout: self.layout(), descriptor: Some(self), too_small }
    }
}

impl Finisher<'_> {
    pub fn write(&self, counts: &[u64], features: &mut [f64]) {
        for &(table, block) in &self.layout.histograms {
            shares(&counts[table], &mut features[block]);
        }
        for &(table, block) in &self.layout.tallies {
            features[block].iter_mut().zip(&counts[table]).for_each(|(out, &count)| *out = count as f64);
        }
        for &Averages { table, block, least } in &self.layout.averages {
            let gain = f64::from(Averages::STEP) / counts[table][table.len - 1] as f64;
            for (out, &sum) in features[block].iter_mut().zip(&counts[table]) {
                *out = sum as f64 * gain + f64::from(least);
            }
        }
        if let Some(descriptor) = self.descriptor {
            descriptor.finish(counts, features);
        }
    }
}

/// Converts a count to a float in a way that vectorises. AVX2 cannot convert 64-bit integers directly.
#[inline(always)]
pub fn as_float(count: u64) -> f64 {
    // Placing a 32-bit half in the mantissa of 2^84 or 2^52, and subtracting that power, converts it
    // exactly.
    let half = |bits: u64, power: f64| f64::from_bits(bits | power.to_bits()) - power;
    half(count >> 32, (1u128 << 84) as f64) + half(count & 0xffff_ffff, (1u64 << 52) as f64)
}

/// Writes each count's share: the count divided by the sum of all. The shares are NaN if that sum is 0.
pub fn shares(counts: &[u64], out: &mut [f64]) {
    vectorized(inlined!(move || {
        let total = counts.iter().sum::<u64>() as f64;
        out.iter_mut().zip(counts).for_each(|(out, &count)| *out = as_float(count) / total);
    }));
}

/// Adds each count to the feature that `bin` gives for its index, and divides by the sum of all.
pub fn pool(counts: &[u64], bin: impl Fn(usize) -> usize, out: &mut [f64]) {
    out.fill(0.0);
    for (index, &count) in counts.iter().enumerate().filter(|&(_, &count)| count > 0) {
        out[bin(index)] += count as f64;
    }
    let total = counts.iter().sum::<u64>() as f64;
    out.iter_mut().for_each(|share| *share /= total);
}
