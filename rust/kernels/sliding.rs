//! Counts in windows that slide along a row, at a cost that does not grow with their size.
//!
//! A pixel's *vote* is the bin that it adds to, or `u16::MAX` for none. The columns of pixels are
//! grouped into *strips*, each with counters of its own. A window's counts are those of the previous
//! window, plus the strips that enter, minus those that leave. An *entry* is one window's place in the
//! result.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, i32x16, u16x16};

use crate::error::{Error, Result};
use crate::image::Buffer;
use crate::simd::{inlined, level, load, store, vectorized};

/// The number of bins in a group, which slides as one vector. The usual ten bins then take one pass
/// over the result.
const LANES: usize = 16;

/// A division of the columns into strips, such that every window is made of whole strips.
pub struct Strips {
    /// The strip of each column.
    of_column: Vec<u32>,
    /// The strips of each window.
    spans: Vec<Range<usize>>,
    /// A range of windows in which each is the previous one, moved by one strip. They get a faster
    /// loop, which writes whole vectors, so the last `LANES` windows are never included.
    steady: Range<usize>,
}

impl Strips {
    /// `spans` are the windows' ranges of columns, in ascending order. No strip is wider than `widest`.
    pub fn new(spans: &[Range<usize>], widest: usize) -> Self {
        let width = spans.last().map_or(0, |span| span.end);
        let mut is_edge = vec![false; width + 1];
        spans.iter().for_each(|span| (is_edge[span.start], is_edge[span.end]) = (true, true));
        let (mut of_column, mut strip, mut start) = (vec![0; width + 1], 0, 0);
        for column in 1..=width {
            if is_edge[column] || column - start >= widest {
                (strip, start) = (strip + 1, column);
            }
            of_column[column] = strip;
        }
        let spans: Vec<_> =
            spans.iter().map(|span| of_column[span.start] as usize..of_column[span.end] as usize).collect();
        let is_steady =
            |&entry: &usize| spans[entry] == (spans[entry - 1].start + 1..spans[entry - 1].end + 1);
        let limit = spans.len().saturating_sub(LANES);
        let start = (1..limit).find(is_steady).unwrap_or(0);
        let steady = start..start + (start.max(1)..limit).take_while(is_steady).count();
        Self { of_column, spans, steady }
    }

    pub fn count(&self) -> usize {
        self.of_column[self.of_column.len() - 1] as usize
    }

    /// The strip of each of the `len` columns from `first` on.
    pub fn of_columns(&self, first: usize, len: usize) -> &[u32] {
        &self.of_column[first..][..len]
    }
}

/// The number of counters in `strips` strips of `each`, or an error if 32 bits cannot index them all.
fn counters<T>(strips: usize, each: usize) -> Result<usize> {
    let len = strips.saturating_mul(each);
    let too_many = Error::OutOfMemory { bytes: len.saturating_mul(size_of::<T>()) };
    if u32::try_from(len).is_ok() { Ok(len) } else { Err(too_many) }
}

/// Calls `add` with the position of each vote in `votes`, and the index of its counter. `index` computes
/// that from the vote's strip and its bin, `first + vote`. A missing vote gets the spare bin, `bins`.
#[inline(always)]
fn for_each_counter(
    (strips, votes): (&[u32], &[u16]),
    (first, bins): (usize, usize),
    index: impl Fn(u32, u32) -> u32 + Copy,
    mut add: impl FnMut(usize, usize),
) {
    /// Vectors compute this many indices at a time, which leaves only the increments to scalar code.
    const BATCH: usize = 512;
    let (mut indices, first, bins) = ([0; BATCH], first as u32, bins as u32);
    for ((strips, votes), start) in strips.chunks(BATCH).zip(votes.chunks(BATCH)).zip((0..).step_by(BATCH)) {
        let out = &mut indices[..votes.len()];
        vectorized(inlined!(move || {
            for ((out, &strip), &vote) in out.iter_mut().zip(strips).zip(votes) {
                *out =
                    index(strip, if vote == u16::MAX { bins } else { (first + u32::from(vote)).min(bins) });
            }
        }));
        // Neighbours often share a counter, and would wait for each other. So four quarters take turns.
        let (indices, quarter) = (&indices[..votes.len()], votes.len() / 4);
        let [a, b, c, d] = [0, 1, 2, 3].map(|part| &indices[part * quarter..][..quarter]);
        for at in 0..quarter {
            for (part, index) in [a[at], b[at], c[at], d[at]].into_iter().enumerate() {
                add(start + part * quarter + at, index as usize);
            }
        }
        (4 * quarter..indices.len()).for_each(|at| add(start + at, indices[at] as usize));
    }
}

/// 16-bit counters for each strip, for a table whose features are *shares*: each bin's count divided
/// by the window's total. Such a table gets one vote from each pixel that has a code.
pub struct ShareColumns {
    /// The first group of `LANES` bins for every strip, then the second group, and so on.
    counts: Buffer<[u16; LANES]>,
    /// For each bin of the first group, the vector that adds 1 to it; then the vectors that subtract 1.
    steps: Buffer<[u16; LANES]>,
    strips: usize,
    bins: usize,
}

impl ShareColumns {
    /// The most columns that a strip of this height should have, for this many bins.
    pub fn widest(bins: usize, height: usize) -> usize {
        // With few bins, strips of one column are fastest: see `add`. Otherwise the only limit is that
        // the difference of two strips' counts must fit an `i16`.
        if bins < LANES { 1 } else { i16::MAX as usize / height }
    }

    pub fn new(strips: usize, bins: usize) -> Result<Self> {
        let mut steps = Buffer::filled(2 * LANES, [0; LANES])?;
        (0..LANES).for_each(|bin| (steps[bin][bin], steps[LANES + bin][bin]) = (1, u16::MAX));
        let len = counters::<u16>(strips, (bins / LANES + 1) * LANES)? / LANES;
        Ok(Self { steps, counts: Buffer::filled(len, [0; LANES])?, strips, bins })
    }

    /// Adds `amount`, which is 1 or -1, to the bin `first + vote` of each vote's strip.
    pub fn add(&mut self, strips: &[u32], votes: &[u16], first: usize, amount: i16) {
        if let [leftmost, .., rightmost] = *strips
            && first == 0
            && self.bins < LANES
            && (rightmost - leftmost) as usize + 1 == strips.len()
        {
            // Each column is a strip. Adding a whole vector is then quicker than finding the one counter.
            let steps = &self.steps[if amount > 0 { 0 } else { LANES }..][..LANES];
            return dispatch!(level(), simd => add_steps(simd, &mut self.counts[leftmost as usize..], votes, steps));
        }
        let (counts, group) = (self.counts.as_flattened_mut(), ((self.strips - 1) * LANES) as u32);
        let index =
            inlined!(move |strip: u32, bin: u32| strip * LANES as u32 + bin + bin / LANES as u32 * group);
        for_each_counter((strips, votes), (first, self.bins), index, |_, at| {
            counts[at] = counts[at].wrapping_add_signed(amount);
        });
    }

    /// The factor that turns counts into shares of `total`, or NaN for a total of 0. It is rounded up,
    /// so that a bin with every vote can be clamped to exactly 1.
    pub fn gain(total: u32) -> f32 {
        if total == 0 { f32::NAN } else { (total as f32).recip().next_up() }
    }

    /// Writes each window's counts times its gain. Windows start `stride` values apart in `out`, and
    /// the values between them are left unchanged.
    pub fn write(&self, strips: &Strips, gains: &[f32], stride: usize, out: &mut [f32]) {
        // If the entries have no gaps, the last group of bins may overshoot into the next entry. It is
        // written first, so that the first group overwrites the excess.
        dispatch!(level(), simd => for group in (0..self.bins.div_ceil(LANES)).rev() {
            let (columns, out) = (&self.counts[group * self.strips..][..self.strips], &mut out[group * LANES..]);
            match self.bins - group * LANES {
                lanes if lanes < LANES && stride > self.bins => slide::<_, true>(simd, columns, strips, gains, (stride, lanes), out),
                _ => slide::<_, false>(simd, columns, strips, gains, (stride, LANES), out),
            }
        });
        // Windows with a NaN gain are filled in here, because what `min` makes of NaN depends on the
        // CPU.
        if vectorized(inlined!(|| gains.iter().fold(false, |any, gain| any | gain.is_nan()))) {
            let entries = out.chunks_mut(stride).zip(gains);
            entries
                .filter(|(_, gain)| gain.is_nan())
                .for_each(|(entry, _)| entry[..self.bins].fill(f32::NAN));
        }
    }
}

/// Slides one group of bins along the row. If it is `PARTIAL`, only its first `lanes` are written.
#[inline(always)]
fn slide<S: Simd, const PARTIAL: bool>(
    simd: S,
    columns: &[[u16; LANES]],
    Strips { spans, steady, .. }: &Strips,
    gains: &[f32],
    (stride, lanes): (usize, usize),
    out: &mut [f32],
) {
    let vector = inlined!(|column: &[u16; LANES]| u16x16::load_array_ref(simd, column));
    let wide = inlined!(|counts: u16x16<S>| {
        let (low, high) = counts.widen();
        low.combine(high).cast_signed()
    });
    let shares = inlined!(|sum: i32x16<S>, gain: f32| (sum.to_float::<f32x16<S>>() * gain).min(1.0));
    let is_ours = i32x16::from_fn(simd, inlined!(|lane| lane as i32)).simd_lt(lanes as i32);
    let put = inlined!(|shares: f32x16<S>, out: &mut [f32], at: usize| {
        store(
            if PARTIAL { is_ours.select(shares, load::<S, f32x16<S>>(simd, out, at)) } else { shares },
            out,
            at,
        )
    });
    let (mut sum, mut held, mut entry) = (i32x16::splat(simd, 0), 0..0, 0);
    while entry < spans.len() {
        if steady.contains(&entry) {
            let moves = columns[held.end..].iter().zip(&columns[held.start..]);
            for ((entering, leaving), &gain) in moves.zip(&gains[steady.clone()]) {
                let (low, high) = (vector(entering) - vector(leaving)).cast_signed().widen();
                sum += low.combine(high);
                put(shares(sum, gain), out, entry * stride);
                entry += 1;
            }
            held = spans[entry - 1].clone();
        }
        let span = spans[entry].clone();
        for column in &columns[held.end..span.end] {
            sum += wide(vector(column));
        }
        for column in &columns[held.start..span.start] {
            sum -= wide(vector(column));
        }
        let (shares, out) = (shares(sum, gains[entry]), &mut out[entry * stride..]);
        if out.len() >= LANES {
            put(shares, out, 0);
        } else {
            let len = lanes.min(out.len());
            out[..len].copy_from_slice(&shares.as_slice()[..len]);
        }
        (held, entry) = (span, entry + 1);
    }
}

/// Adds to each column the step for its vote. A missing vote, `u16::MAX`, falls in the last lane, which
/// is spare because the table has fewer than `LANES` bins.
#[inline(always)]
fn add_steps<S: Simd>(simd: S, columns: &mut [[u16; LANES]], votes: &[u16], steps: &[[u16; LANES]]) {
    for (column, &vote) in columns.iter_mut().zip(votes) {
        let step = u16x16::load_array_ref(simd, &steps[usize::from(vote) % LANES]);
        (u16x16::load_array_ref(simd, column) + step).store_array(column);
    }
}

/// The sums of several 16-bit values over each column of pixels. With under 2^15 rows they fit 32 bits.
pub struct SumColumns {
    /// Every column of the first value, then those of the next.
    sums: Buffer<u32>,
    /// Scratch for one value's prefix sums: the total of all the columns before each column.
    before: Buffer<i64>,
    width: usize,
}

impl SumColumns {
    pub fn new(width: usize, values: usize) -> Result<Self> {
        // Even with no columns, `write` needs a chunk of `sums` for each value.
        let width = width.max(1);
        Ok(Self { sums: Buffer::filled(width * values, 0)?, before: Buffer::filled(width + 1, 0)?, width })
    }

    /// Adds a row of the value `index`, times `sign`, to the columns from `first` on.
    pub fn add(&mut self, index: usize, first: usize, row: &[u16], sign: i32) {
        let sums = &mut self.sums[index * self.width + first..];
        vectorized(inlined!(move || for (sum, &value) in sums.iter_mut().zip(row) {
            *sum = sum.wrapping_add_signed(sign * i32::from(value));
        }));
    }

    /// For each window and value, writes `decode(sum * gain)`. Windows start `stride` values apart in
    /// `out`.
    pub fn write(
        &mut self,
        spans: &[Range<usize>],
        gains: &[f32],
        decode: impl Fn(f32) -> f32,
        stride: usize,
        out: &mut [f32],
    ) {
        let before = &mut self.before[..];
        for (index, sums) in self.sums.chunks(self.width).enumerate() {
            let mut total = 0;
            for (before, &sum) in before[1..].iter_mut().zip(sums) {
                total += i64::from(sum);
                *before = total;
            }
            for ((out, span), gain) in out[index..].iter_mut().step_by(stride).zip(spans).zip(gains) {
                *out = decode((before[span.end] - before[span.start]) as f32 * gain);
            }
        }
    }
}

/// 64-bit counters for each strip, for a table whose votes may be weighted, or several for each pixel.
pub struct WideColumns {
    /// Every bin of the first strip and a spare counter, then those of the next.
    counts: Buffer<u64>,
    bins: usize,
}

impl WideColumns {
    pub fn new(strips: usize, bins: usize) -> Result<Self> {
        Ok(Self { counts: Buffer::filled(counters::<u64>(strips, bins + 1)?, 0)?, bins })
    }

    /// Adds each vote's weight, or 1, times `sign` to the bin `first + vote` of its strip.
    #[inline(never)]
    pub fn add(&mut self, strips: &[u32], votes: &[u16], first: usize, weights: Option<&[u32]>, sign: i64) {
        let (counts, bins) = (&mut self.counts[..], self.bins);
        let index = inlined!(move |strip: u32, bin: u32| strip * (bins as u32 + 1) + bin);
        let mut add = |at: usize, amount: i64| counts[at] = counts[at].wrapping_add_signed(amount);
        match weights {
            Some(weights) => for_each_counter((strips, votes), (first, bins), index, |vote, at| {
                add(at, sign * i64::from(weights[vote]));
            }),
            None => for_each_counter((strips, votes), (first, bins), index, |_, at| add(at, sign)),
        }
    }

    /// Updates `sums` to the counts of window `entry`. It must hold those of the previous window, or
    /// zeros for the first.
    pub fn slide(&self, strips: &Strips, entry: usize, sums: &mut [u64]) {
        let (held, span) =
            (if entry == 0 { 0..0 } else { strips.spans[entry - 1].clone() }, strips.spans[entry].clone());
        let (counts, bins) = (&self.counts[..], self.bins);
        vectorized(inlined!(move || {
            let strip = inlined!(|index: usize| &counts[index * (bins + 1)..][..bins]);
            let (entering, leaving) = (held.end..span.end, held.start..span.start);
            // A strip that enters and one that leaves share a pass over the sums.
            let both = entering.len().min(leaving.len());
            for (new, old) in entering.clone().zip(leaving.clone()) {
                sums.iter_mut()
                    .zip(strip(new).iter().zip(strip(old)))
                    .for_each(|(sum, (&new, &old))| *sum = *sum + new - old);
            }
            for new in entering.skip(both) {
                sums.iter_mut().zip(strip(new)).for_each(|(sum, &count)| *sum += count);
            }
            for old in leaving.skip(both) {
                sums.iter_mut().zip(strip(old)).for_each(|(sum, &count)| *sum -= count);
            }
        }));
    }
}
