//! Histograms of windows that slide along a row, at a cost that does not grow with their size.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8, i32x8};

use super::patterns::Code;
use super::simd::level;
use crate::error::Result;
use crate::image::Buffer;

/// Bins that slide together. Wider vectors would be mostly empty at the usual ten bins.
pub const LANES: usize = 8;

/// A histogram for each column of pixels, with one more bin for pixels that have no code.
pub struct Columns {
    /// The first `LANES` bins of every column, then the next.
    counts: Buffer<[i32; LANES]>,
    width: usize,
    bins: usize,
}

impl Columns {
    pub fn new(width: usize, bins: usize) -> Result<Self> {
        Ok(Self { counts: Buffer::filled((bins / LANES + 1) * width, [0; LANES])?, width, bins })
    }

    pub fn add<T: Code>(&mut self, row: &[T], amount: i32) {
        let (counts, width) = (&mut self.counts[..], self.width);
        for (x, &bin) in row.iter().enumerate() {
            let bin = bin.into() as usize;
            counts[bin / LANES * width + x][bin % LANES] += amount;
        }
    }

    /// For each column and the end, how many pixels to its left have no code.
    pub fn blanks_before(&self) -> Vec<usize> {
        let mut total = 0;
        let running = self.counts[self.bins / LANES * self.width..].iter().map(|counts| {
            total += counts[self.bins % LANES] as usize;
            total
        });
        [0].into_iter().chain(running).collect()
    }

    /// What turns counts into shares. It errs upwards, so that a full bin can be clamped to exactly 1.
    pub fn gain(total: usize) -> f32 {
        if total == 0 { f32::NAN } else { (total as f32).recip().next_up() }
    }

    /// Writes the histogram of each span of columns, times its gain. Spans ascend, and `out` has
    /// [`LANES`] values to spare.
    pub fn histograms(&self, spans: &[Range<usize>], gains: &[f32], out: &mut [f32]) {
        let bins = self.bins;
        // The last group of bins overshoots into the next entry, so it goes first.
        dispatch!(level(), simd => for group in (0..bins.div_ceil(LANES)).rev() {
            let columns = &self.counts[group * self.width..][..self.width];
            let (mut sum, mut held) = (i32x8::splat(simd, 0), 0..0);
            for (entry, (span, &gain)) in spans.iter().zip(gains).enumerate() {
                if span.start == held.start + 1 && span.end == held.end + 1 {
                    sum += i32x8::load_array(simd, columns[held.end]) - i32x8::load_array(simd, columns[held.start]);
                } else {
                    for &column in &columns[held.end..span.end] {
                        sum += i32x8::load_array(simd, column);
                    }
                    for &column in &columns[held.start..span.start] {
                        sum -= i32x8::load_array(simd, column);
                    }
                }
                held = span.clone();
                let shares = sum.to_float::<f32x8<_>>() * gain;
                let shares = shares.simd_gt(1.0).select(f32x8::splat(simd, 1.0), shares);
                shares.store_slice(&mut out[entry * bins + group * LANES..][..LANES]);
            }
        });
    }
}
