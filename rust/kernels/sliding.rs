//! Histograms of windows that slide along a row, at a cost that does not grow with their size.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8, i32x8};

use super::patterns::Code;
use super::simd::{inlined, level, store};
use crate::error::Result;
use crate::image::Buffer;

/// Bins that slide together. Wider vectors would be mostly empty at the usual ten bins.
const LANES: usize = 8;

/// A histogram for each column of pixels, with one more bin for pixels that have no code.
pub struct Columns<'a> {
    /// The first `LANES` bins of every column, then the next.
    counts: Buffer<[i32; LANES]>,
    width: usize,
    bins: usize,
    /// The columns of each window, ascending.
    spans: &'a [Range<usize>],
    /// The windows that are the one before, moved by one column, and are not among the last few.
    steady: Range<usize>,
}

impl<'a> Columns<'a> {
    pub fn new(width: usize, bins: usize, spans: &'a [Range<usize>]) -> Result<Self> {
        let is_steady =
            |&entry: &usize| spans[entry] == (spans[entry - 1].start + 1..spans[entry - 1].end + 1);
        let limit = spans.len().saturating_sub(LANES);
        let start = (1..limit).find(is_steady).unwrap_or(0);
        let steady = start..start + (start.max(1)..limit).take_while(is_steady).count();
        Ok(Self {
            counts: Buffer::filled((bins / LANES + 1) * width, [0; LANES])?,
            width,
            bins,
            spans,
            steady,
        })
    }

    pub fn clear(&mut self) {
        self.counts.fill([0; LANES]);
    }

    pub fn add<T: Code>(&mut self, row: &[T], amount: i32) {
        let (counts, group) = (self.counts.as_flattened_mut(), (self.width - 1) * LANES);
        for (&bin, column) in row.iter().zip((0..).step_by(LANES)) {
            let bin = bin.into() as usize;
            counts[column + bin + bin / LANES * group] += amount;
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

    /// Writes the histogram of each window, times its gain.
    pub fn histograms(&self, gains: &[f32], out: &mut [f32]) {
        // The last group of bins overshoots into the next entry, so it goes first.
        dispatch!(level(), simd => for group in (0..self.bins.div_ceil(LANES)).rev() {
            let columns = &self.counts[group * self.width..][..self.width];
            self.slide(simd, columns, gains, &mut out[group * LANES..]);
        });
    }

    #[inline(always)]
    fn slide<S: Simd>(&self, simd: S, columns: &[[i32; LANES]], gains: &[f32], out: &mut [f32]) {
        let vector = inlined!(|column: &[i32; LANES]| i32x8::load_array_ref(simd, column));
        let shares = inlined!(|sum: i32x8<S>, gain: f32| {
            let shares = sum.to_float::<f32x8<S>>() * gain;
            shares.simd_gt(1.0).select(f32x8::splat(simd, 1.0), shares)
        });
        let (mut sum, mut held, mut entry) = (i32x8::splat(simd, 0), 0..0, 0);
        while entry < self.spans.len() {
            if self.steady.contains(&entry) {
                let moves = columns[held.end..].iter().zip(&columns[held.start..]);
                for ((entering, leaving), &gain) in moves.zip(&gains[self.steady.clone()]) {
                    sum += vector(entering) - vector(leaving);
                    store(shares(sum, gain), out, entry * self.bins);
                    entry += 1;
                }
                held = self.spans[entry - 1].clone();
            }
            let span = self.spans[entry].clone();
            for column in &columns[held.end..span.end] {
                sum += vector(column);
            }
            for column in &columns[held.start..span.start] {
                sum -= vector(column);
            }
            let (shares, out) = (shares(sum, gains[entry]), &mut out[entry * self.bins..]);
            match out.first_chunk_mut() {
                Some(out) => shares.store_array(out),
                None => out.copy_from_slice(&shares.as_slice()[..out.len()]),
            }
            (held, entry) = (span, entry + 1);
        }
    }
}
