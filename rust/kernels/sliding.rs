//! Histograms of windows that slide along a row, at a cost that does not grow with their size.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, i32x16, u16x16};

use super::patterns::Code;
use super::simd::{inlined, level, store, vectorized};
use crate::error::Result;
use crate::image::Buffer;

/// Bins that slide together. The usual ten then take one pass over the result.
const LANES: usize = 16;

/// A histogram for each column of fewer than 2^15 pixels, with one more bin for pixels that have no code.
pub struct Columns<'a> {
    /// The first `LANES` bins of every column, then the next.
    counts: Buffer<[u16; LANES]>,
    /// What adds one to each of the first bins, and then what takes one away.
    steps: Buffer<[u16; LANES]>,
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
        let mut steps = Buffer::filled(2 * LANES, [0; LANES])?;
        (0..LANES).for_each(|bin| (steps[bin][bin], steps[LANES + bin][bin]) = (1, u16::MAX));
        Ok(Self {
            steps,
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

    /// Adds a row of pixels if `amount` is 1, and takes it away if that is -1.
    pub fn add<T: Code>(&mut self, row: &[T], amount: i16) {
        let (counts, group) = (self.counts.as_flattened_mut(), (self.width - 1) * LANES);
        if self.bins < LANES {
            // Adding a whole vector is quicker than finding the one counter.
            let steps = &self.steps[if amount > 0 { 0 } else { LANES }..][..LANES];
            return dispatch!(level(), simd => add_steps(simd, counts.as_chunks_mut().0, row, steps));
        }
        for (&bin, column) in row.iter().zip((0..).step_by(LANES)) {
            let bin = bin.into() as usize;
            let count = &mut counts[column + bin + bin / LANES * group];
            *count = count.wrapping_add_signed(amount);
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
        // What `min` makes of NaN depends on the CPU.
        if vectorized(inlined!(|| gains.iter().fold(false, |any, gain| any | gain.is_nan()))) {
            let entries = out.chunks_mut(self.bins).zip(gains);
            entries.filter(|(_, gain)| gain.is_nan()).for_each(|(entry, _)| entry.fill(f32::NAN));
        }
    }

    #[inline(always)]
    fn slide<S: Simd>(&self, simd: S, columns: &[[u16; LANES]], gains: &[f32], out: &mut [f32]) {
        let vector = inlined!(|column: &[u16; LANES]| u16x16::load_array_ref(simd, column));
        let wide = inlined!(|counts: u16x16<S>| {
            let (low, high) = counts.widen();
            low.combine(high).cast_signed()
        });
        let bins = self.bins;
        let shares = inlined!(|sum: i32x16<S>, gain: f32| (sum.to_float::<f32x16<S>>() * gain).min(1.0));
        let (mut sum, mut held, mut entry) = (i32x16::splat(simd, 0), 0..0, 0);
        while entry < self.spans.len() {
            if self.steady.contains(&entry) {
                let moves = columns[held.end..].iter().zip(&columns[held.start..]);
                for ((entering, leaving), &gain) in moves.zip(&gains[self.steady.clone()]) {
                    // Counts are below 2^15, so their difference fits 16 bits.
                    let (low, high) = (vector(entering) - vector(leaving)).cast_signed().widen();
                    sum += low.combine(high);
                    store(shares(sum, gain), out, entry * bins);
                    entry += 1;
                }
                held = self.spans[entry - 1].clone();
            }
            let span = self.spans[entry].clone();
            for column in &columns[held.end..span.end] {
                sum += wide(vector(column));
            }
            for column in &columns[held.start..span.start] {
                sum -= wide(vector(column));
            }
            let (shares, out) = (shares(sum, gains[entry]), &mut out[entry * bins..]);
            match out.first_chunk_mut() {
                Some(out) => shares.store_array(out),
                None => out.copy_from_slice(&shares.as_slice()[..out.len()]),
            }
            (held, entry) = (span, entry + 1);
        }
    }
}

#[inline(always)]
fn add_steps<S: Simd, T: Code>(simd: S, columns: &mut [[u16; LANES]], row: &[T], steps: &[[u16; LANES]]) {
    for (column, &bin) in columns.iter_mut().zip(row) {
        let step = u16x16::load_array_ref(simd, &steps[bin.into() as usize % LANES]);
        (u16x16::load_array_ref(simd, column) + step).store_array(column);
    }
}
