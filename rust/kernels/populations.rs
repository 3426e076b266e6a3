//! Counts codes in bit planes by population counts, with no store for each pixel.
//!
//! The digits of a code are first decoded into *indicators*: a plane for each level, which is 1 at the
//! pixels that have it. The count of a pair of levels is then the number of ones in the AND of two
//! indicators. That takes three instructions for each bin and vector, so it beats [`super::tally`] only
//! while the bins are few: see [`pays`].

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::bit_planes::{BitPlanes, WORDS, shifted};
use crate::error::Result;
use crate::image::{BLOCK, Buffer, Offset, Rect};
use crate::simd::{inlined, level, load, store};

/// The vectors of an indicator. One set of indicators then stays in the L1 cache, and a count fits 16 bits.
const VECTORS: usize = 32;

/// Decoding the digits for a histogram costs about as much as this many more bins.
pub const DECODING: usize = 16;

/// The cost, in single increments, of counting `votes` two at a time in one table.
pub fn paired_increments(votes: usize) -> usize {
    votes * 5 / 8
}

/// Whether `bins` population counts over each of some `spans` of bits are quicker than this many `increments`.
pub fn pays(bins: usize, spans: impl IntoIterator<Item = usize>, increments: usize) -> bool {
    fn bytes<S: Simd>(_: S) -> usize {
        S::u8s::LEN
    }
    let bytes = dispatch!(level(), simd => bytes(simd));
    // These are tenths of a cycle. Of x86's instruction sets, only AVX-512 counts ones directly.
    const SETTING_UP: usize = 4500;
    let (per_vector, per_reduction, increment) = (if bytes == BLOCK { 9 } else { 30 }, 25, 15);
    let vectors = spans.into_iter().map(|span| span.div_ceil(8 * bytes));
    let cost = |vectors: usize| {
        SETTING_UP + bins * (per_vector * vectors + per_reduction * vectors.div_ceil(VECTORS))
    };
    vectors.map(cost).sum::<usize>() <= increment * increments
}

/// Adds the codes of `area` to `counts`, which has a bin for each level. Greater codes are ignored.
pub fn histogram(codes: &BitPlanes, area: Rect, counts: &mut [u64]) -> Result<()> {
    // A code is counted as the pair of its high digits and its low digits.
    let low = codes.digits.div_ceil(2);
    let (rows, cols) = (Indicators::new(counts.len().div_ceil(1 << low))?, Indicators::new(1 << low)?);
    count(codes, [(rows, low..codes.digits), (cols, 0..low)], [([0, 0], area)].into_iter(), counts, 0)
}

/// Counts pairs of codes below `levels`, in a `levels` x `levels` matrix for each target. A pair is a
/// code in the target's area, and the code that lies the target's offset away. That must be a later
/// pixel in the planes' area. Each matrix starts `gap` bins after the one before.
pub fn pairs(
    codes: &BitPlanes,
    targets: impl Iterator<Item = (Offset, Rect)> + Clone,
    levels: usize,
    counts: &mut [u64],
    gap: usize,
) -> Result<()> {
    let members = [(Indicators::new(levels)?, 0..codes.digits), (Indicators::new(levels)?, 0..codes.digits)];
    count(codes, members, targets, counts, gap)
}

/// As [`pairs`], where each member of a pair has its own levels and digits.
fn count(
    codes: &BitPlanes,
    [(mut rows, row_digits), (mut cols, col_digits)]: [(Indicators, Range<usize>); 2],
    targets: impl Iterator<Item = (Offset, Rect)> + Clone,
    counts: &mut [u64],
    gap: usize,
) -> Result<()> {
    #[inline(always)]
    fn words<S: Simd>(_: S) -> usize {
        VECTORS * S::u64s::LEN
    }
    let all = targets.clone().fold(Rect::default(), |all, (_, area)| all.union(area));
    if all.is_empty() {
        return Ok(());
    }
    // A narrow cell of a grid is copied, so that the rest of its rows is not counted for nothing.
    let partners = targets.clone().fold(all, |all, (offset, area)| all.union(area.shift(offset)));
    let cropped = codes.cropped(partners)?;
    let codes = cropped.as_ref().unwrap_or(codes);
    let span = codes.span(all);
    dispatch!(level(), simd => for first in (span.start / 64..span.end.div_ceil(64)).step_by(words(simd)) {
        let within = inlined!(|span: Range<usize>| first..span.end.div_ceil(64).clamp(first, first + words(simd)));
        rows.start(within(span.clone()).len());
        rows.decode(simd, codes, row_digits.clone(), within(span.clone()), 0);
        for (index, (offset, area)) in targets.clone().enumerate().filter(|(_, (_, area))| !area.is_empty()) {
            debug_assert!(codes.distance(offset) >= 0, "a partner must be a later pixel");
            let words = within(codes.span(area));
            if !words.is_empty() {
                cols.start_within(codes, area, words.clone());
                cols.decode(simd, codes, col_digits.clone(), words.clone(), codes.distance(offset) as usize);
                add_products(simd, &rows, &cols, words.len(), &mut counts[index * gap..]);
            }
        }
    });
    Ok(())
}

type Indicator = [u64; VECTORS * WORDS];

struct Indicators {
    /// One for each level, and one for scratch. [`Self::decode`] keeps a digit there, and [`add_products`]
    /// reads it as padding if `levels` is odd.
    planes: Buffer<u64>,
    levels: usize,
}

impl Indicators {
    fn new(levels: usize) -> Result<Self> {
        Ok(Self { planes: Buffer::new((levels + 1) * VECTORS * WORDS)?, levels })
    }

    #[inline(always)]
    fn planes(&mut self) -> &mut [Indicator] {
        self.planes.as_chunks_mut().0
    }

    /// Puts every pixel of the first `words` words at level 0.
    #[inline(always)]
    fn start(&mut self, words: usize) {
        let (inside, rest) = self.planes()[0][..words.next_multiple_of(WORDS)].split_at_mut(words);
        inside.fill(u64::MAX);
        rest.fill(0);
    }

    /// As [`Self::start`], for only those pixels in these `words` of `codes` that lie in `area`.
    #[inline(always)]
    fn start_within(&mut self, codes: &BitPlanes, area: Rect, words: Range<usize>) {
        self.start(words.len());
        let (plane, span, pitch) = (&mut self.planes()[0], codes.span(area), codes.distance([1, 0]) as usize);
        let (first, end) = (64 * words.start, 64 * words.end);
        let mut clear = inlined!(|from: usize, to: usize| {
            let (from, to) = (from.max(first) - first, to.clamp(first, end) - first);
            for start in (from..to).step_by(64) {
                let bits = u64::MAX >> 64usize.saturating_sub(to - start);
                plane[start / 64] &= !(bits << (start % 64));
                plane[(start / 64 + 1) % plane.len()] &= !(bits >> 1 >> (63 - start % 64));
            }
        });
        clear(first, span.start);
        let row = span.start + first.saturating_sub(span.start) / pitch * pitch;
        for start in (row..span.end.min(end)).step_by(pitch) {
            clear(start + area.width(), start + pitch);
        }
        clear(span.end, end);
    }

    /// Splits level 0 into all the levels, a digit at a time, by the `digits` of the codes that lie
    /// `distance` bits after those of `words`.
    #[inline(always)]
    fn decode<S: Simd>(
        &mut self,
        simd: S,
        codes: &BitPlanes,
        digits: Range<usize>,
        words: Range<usize>,
        distance: usize,
    ) {
        let (n, levels, planes) = (S::u64s::LEN, self.levels, self.planes());
        let vectors = words.len().div_ceil(n).min(VECTORS);
        let (planes, [digit]) = planes.split_last_chunk_mut().expect("there is a spare one");
        for index in digits.clone().rev() {
            let source = &codes.plane(index)[words.start + distance / 64..];
            for vector in 0..vectors {
                store(shifted(simd, source, vector * n, distance as u32 % 64), digit, vector * n);
            }
            let value = 1 << (index - digits.start);
            for group in planes[..levels].chunks_mut(2 * value) {
                let Some((zero, rest)) = group.split_first_mut() else { continue };
                let mut one = rest.get_mut(value - 1);
                for vector in 0..vectors {
                    let (pixels, digit): (S::u64s, S::u64s) =
                        (load(simd, zero, vector * n), load(simd, digit, vector * n));
                    store(pixels & !digit, zero, vector * n);
                    if let Some(one) = &mut one {
                        store(pixels & digit, &mut one[..], vector * n);
                    }
                }
            }
        }
    }
}

/// For each level of `rows` and each of `cols`, adds the pixels of the first `words` that have both to
/// their bin. Bins beyond the end of `counts` are ignored.
#[inline(always)]
fn add_products<S: Simd>(simd: S, rows: &Indicators, cols: &Indicators, words: usize, counts: &mut [u64]) {
    let (n, width) = (S::u64s::LEN, cols.levels);
    let vectors = words.div_ceil(n).min(VECTORS);
    let couples = inlined!(|indicators| <[Indicator]>::as_chunks::<2>(<[u64]>::as_chunks(indicators).0).0);
    // Two rows and two columns at a time share their loads.
    for (row, two_rows) in couples(&rows.planes[..]).iter().enumerate() {
        for (col, two_cols) in couples(&cols.planes[..]).iter().enumerate() {
            let mut sums = [S::u64s::splat(simd, 0); 4];
            for vector in 0..vectors {
                let bits = inlined!(|plane: &Indicator| load::<S, S::u64s>(simd, plane, vector * n));
                for k in 0..4 {
                    sums[k] += (bits(&two_rows[k / 2]) & bits(&two_cols[k % 2])).count_ones();
                }
            }
            // The four totals are summed together, each in a 16-bit field of a word.
            let totals = (sums[0] | sums[1] << 16 | sums[2] << 32 | sums[3] << 48).reduce_sum();
            for k in 0..4 {
                let (row, col) = (2 * row + k / 2, 2 * col + k % 2);
                if let Some(count) =
                    counts.get_mut(row * width + col).filter(|_| row < rows.levels && col < width)
                {
                    *count += totals >> (16 * k) & 0xffff;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::Raster;
    use crate::kernels::bit_planes::digits_of;

    #[test]
    fn counts_equal_those_of_a_plain_loop() {
        // The last margin is so wide that each row is a run of its own.
        for (shape, margin) in
            [([5, 6], 1), ([9, 70], 0), ([150, 331], 2), ([4, 20_000], 1), ([200, 250], 70)]
        {
            for levels in [1, 2, 3, 10, 16, 59] {
                let mut codes = Raster::<u32>::new(Rect::of_shape(shape)).unwrap();
                for (code, at) in codes.iter_mut().zip(0u32..) {
                    *code = (at.wrapping_mul(at).wrapping_mul(0x9e37_79b9) >> 11) % (levels as u32 + 1);
                }
                let area = codes.rect.shrink(margin);
                let planes = BitPlanes::of_raster(&codes, area, digits_of(levels), |code| code).unwrap();
                let cell = Rect { left: area.left + area.width() as isize / 3, ..area };
                let targets = [[0, 0], [0, 1], [1, -2], [1, 65]]
                    .map(|[dy, dx]| ([dy, dx], cell.intersect(cell.shift([-dy, -dx]))));

                let size = levels * levels;
                let mut expected = vec![0; targets.len() * size];
                for (matrix, ([dy, dx], area)) in expected.chunks_mut(size).zip(targets) {
                    for (y, x) in area.rows().flat_map(|y| (area.left..area.right).map(move |x| (y, x))) {
                        let [a, b] =
                            [codes.index(y, x), codes.index(y + dy, x + dx)].map(|at| codes[at] as usize);
                        if a.max(b) < levels {
                            matrix[a * levels + b] += 1;
                        }
                    }
                }
                let mut counts = vec![0; expected.len()];
                pairs(&planes, targets.into_iter(), levels, &mut counts, size).unwrap();
                assert_eq!(counts, expected, "{shape:?} {levels}");

                // The pairs at offset 0 have the histogram on their diagonal.
                let mut counts = vec![0; levels];
                histogram(&planes, cell, &mut counts).unwrap();
                assert!(counts.iter().eq(expected[..size].iter().step_by(levels + 1)), "{shape:?} {levels}");
            }
        }
    }
}
