//! Exact quantiles, from histograms of integers.
//!
//! A pass counts the values in equal bins across the range that is known to hold the quantile. The
//! counts show which bin holds it, and the next pass divides that bin, until one value is left.
//! Memory does not grow with the region, and counts merge exactly.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use serde::{Deserialize, Serialize};

use crate::image::{BLOCK, Raster, Rect};
use crate::simd::{level, load, store};

/// The range in which one quantile is known to lie.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Search {
    pub least: i64,
    /// The greatest value of the range, less its least.
    span: u64,
    /// A value's bin is `(value - least) >> shift`.
    shift: u32,
    /// Each pass finds this many bits of the quantile.
    digit: u32,
    /// After the first pass: the quantile's rank among the values of the range.
    rank: Option<u64>,
}

impl Search {
    /// Starts a search among values that all lie in this range.
    pub fn new([least, greatest]: [i64; 2], digit: u32) -> Self {
        let span = greatest.abs_diff(least);
        Self {
            least,
            span,
            shift: (u64::BITS - span.leading_zeros()).saturating_sub(digit),
            digit,
            rank: None,
        }
    }

    pub fn bins(self) -> usize {
        (self.span >> self.shift) as usize + 1
    }

    /// The least and the greatest value, if this is the first pass and each bin holds a single value.
    pub fn extremes(self, histogram: &[u64]) -> Option<[i64; 2]> {
        let is_used = |count: &u64| *count > 0;
        let ends = [histogram.iter().position(is_used)?, histogram.iter().rposition(is_used)?];
        (self.rank.is_none() && self.shift == 0).then(|| ends.map(|bin| self.least + bin as i64))
    }

    /// The bin of a value, or [`Self::bins`] if it lies outside the range.
    #[inline(always)]
    pub fn bin(self, value: i64) -> u32 {
        let distance = value.wrapping_sub(self.least) as u64;
        if distance <= self.span { (distance >> self.shift) as u32 } else { self.bins() as u32 }
    }

    /// Adds to `counts` the floats of `area` that are 1 in `inside`. The search must be among 32-bit
    /// keys: see [`single_of_key`]. After the first pass few values are in the range, and only those
    /// cost a store.
    pub fn count_singles(
        self,
        values: &Raster<f32>,
        inside: Option<&Raster<u8>>,
        area: Rect,
        counts: &mut [u64],
    ) {
        dispatch!(level(), simd => for y in area.rows() {
            for first in (0..area.width()).step_by(BLOCK) {
                let (at, mut bins) = (values.index(y, area.left) + first, [0; BLOCK]);
                let mut hits = self.bins_of_block(simd, &values[at..][..BLOCK], &mut bins);
                hits &= u64::MAX >> BLOCK.saturating_sub(area.width() - first);
                while hits != 0 {
                    let lane = hits.trailing_zeros() as usize;
                    counts[bins[lane] as usize] += inside.map_or(1, |inside| u64::from(inside[at + lane]));
                    hits &= hits - 1;
                }
            }
        });
    }

    /// Writes the bin of each value in a block. Returns a bit mask of the values that are in the range.
    #[inline(always)]
    fn bins_of_block<S: Simd>(self, simd: S, values: &[f32], bins: &mut [u32; BLOCK]) -> u64 {
        let mut hits = 0;
        for at in (0..BLOCK).step_by(S::f32s::LEN) {
            let bits = load::<S, S::f32s>(simd, values, at).to_bits().cast_signed();
            let distance = (bits ^ (bits >> 31 & i32::MAX)).cast_unsigned() - self.least as u32;
            store(distance >> self.shift, bins, at);
            hits |= distance.simd_le(self.span as u32).to_bitmask() << at;
        }
        hits
    }

    /// The quantile, once the range has shrunk to it.
    pub fn found(self) -> Option<i64> {
        (self.span == 0).then_some(self.least)
    }

    /// Shrinks the range to the bin that holds the quantile. `rank(n)` is the quantile's rank, counted
    /// from 0, among `n` values. Returns `None` if there are no values.
    pub fn narrow(self, histogram: &[u64], rank: impl Fn(u64) -> u64) -> Option<Self> {
        let total = histogram.iter().sum::<u64>();
        let last = total.checked_sub(1)?;
        let mut rank = self.rank.unwrap_or_else(|| rank(total)).min(last);
        let bin =
            histogram.iter().position(|&count| rank.checked_sub(count).map(|rest| rank = rest).is_none())?;
        let first = (bin as u64) << self.shift;
        let range = [first, self.span.min(first | ((1 << self.shift) - 1))];
        let narrowed =
            Self::new(range.map(|distance| self.least.wrapping_add_unsigned(distance)), self.digit);
        Some(Self { rank: Some(rank), ..narrowed })
    }
}

/// The float32 that has this key. Here a key is a 32-bit integer that sorts as the floats do.
pub fn single_of_key(key: i64) -> f32 {
    f32::from_bits(if key < 0 { key as i32 ^ i32::MAX } else { key as i32 } as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rank_is_found_within_the_stated_passes() {
        let scrambled = (0..40u64).map(|k| k.wrapping_mul(0x9e37_79b9_7f4a_7c15) as i64 >> (k % 64));
        let mut values: Vec<i64> = scrambled.chain([i64::MIN, i64::MAX, 7, 7, 7]).collect();
        values.sort_unstable();
        for (digit, (rank, &expected)) in [3, 11, 16].into_iter().cycle().zip(values.iter().enumerate()) {
            let mut search = Search::new([i64::MIN, i64::MAX], digit);
            for _ in 0..64u32.div_ceil(digit) {
                let mut histogram = vec![0; search.bins() + 1];
                values.iter().for_each(|&value| histogram[search.bin(value) as usize] += 1);
                search = search.narrow(&histogram[..search.bins()], |_| rank as u64).unwrap();
            }
            assert_eq!(search.found(), Some(expected));
        }
    }
}
