//! The kernel of `local_binary_pattern`. It repeats scikit-image's float64 arithmetic step for step, so
//! that it rounds in the same way.
//!
//! A sample is interpolated horizontally and then vertically. Its column weights depend on the column
//! alone, and its row weights on the row alone. So the horizontal step is done once for each distinct
//! column offset, and the samples that share that offset do only the vertical step. The image is
//! processed in strips, which are rectangles small enough to stay in the L1 cache.

use std::f64::consts::PI;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::bit_planes::{BitPlanes, word_of_comparisons};
use crate::error::Result;
use crate::image::{BLOCK, Buffer, Plane, Raster, Rect};
use crate::simd::{inlined, level, load, store, vectorized};

/// A strip's width and, below, its greatest height. Its pixels and their sums then fit the L1 cache.
pub const WIDTH: usize = BLOCK;
pub const HEIGHT: usize = 16;

/// On float images, a sample within this relative distance of its centre counts as equal to it. In a
/// flat area the two steps of interpolation round six times, by up to half an epsilon each.
const TOLERANCE: f64 = 4.0 * f64::EPSILON;

type Row = [f64; WIDTH];
/// For one row of pixels, the sums of their samples and the sums of the samples' squares.
type Sums = [Row; 2];

/// The sample offsets, rounded to five decimals as `numpy.round` does it.
pub struct Circle {
    /// `(p, row offset, column offset)` for each sample `p`, in the order of `p`.
    in_order: Vec<(usize, f64, f64)>,
    /// The same samples, sorted by column offset.
    by_column: Vec<(usize, f64, f64)>,
    pub margin: usize,
    /// Whether float images get [`TOLERANCE`]. Without it, their results match scikit-image's exactly,
    /// including the bits that rounding errors decide.
    tolerant: bool,
}

impl Circle {
    pub fn new(points: usize, radius: f64, tolerant: bool) -> Self {
        let round = |offset: f64| (offset * 1e5).round_ties_even() / 1e5 + 0.0;
        let sample = |p: usize| {
            let angle = 2.0 * PI * p as f64 / points as f64;
            (p, round(-radius * angle.sin()), round(radius * angle.cos()))
        };
        let in_order: Vec<_> = (0..points).map(sample).collect();
        let mut by_column = in_order.clone();
        by_column.sort_by(|a, b| a.2.total_cmp(&b.2));
        Self { in_order, by_column, margin: radius.ceil() as usize, tolerant }
    }

    pub fn points(&self) -> usize {
        self.by_column.len()
    }
}

/// At most [`HEIGHT`] rows of [`WIDTH`] pixels, with the surrounding pixels that their samples read.
pub struct Strip<'a> {
    circle: &'a Circle,
    area: Rect,
    /// The pixels of [`Self::reach`].
    pixels: Raster<f64>,
    float: bool,
}

impl<'a> Strip<'a> {
    /// The rectangle that a strip reads: `area` at the full width of a strip, grown by the margin.
    pub fn reach(circle: &Circle, area: Rect) -> Rect {
        Rect { right: area.left + WIDTH as isize, ..area }.grow(circle.margin)
    }

    /// `plane` must cover [`Self::reach`].
    pub fn new(circle: &'a Circle, plane: &Plane, area: Rect) -> Result<Self> {
        let pixels = plane.read(Self::reach(circle, area), |value| value.real)?;
        Ok(Self { circle, area, pixels, float: plane.dtype.is_float() })
    }

    /// The rows of `WIDTH` pixels from `(y, x)` down. Coordinates count from the strip's top left
    /// corner.
    #[inline(always)]
    fn lines(&self, y: isize, x: isize) -> Lines<'_> {
        let start = self.pixels.index(self.area.top + y, self.area.left + x);
        Lines { values: &self.pixels[start..], stride: self.pixels.rect.width() }
    }

    /// Does the horizontal step for each of `taps` in the order given, and calls `visit(p, samples)`.
    #[inline(always)]
    fn sweep<S: Simd>(
        &self,
        simd: S,
        taps: &[(usize, f64, f64)],
        mut visit: impl FnMut(usize, Samples),
    ) -> Result<()> {
        let height = self.area.height();
        let mut between = Buffer::<f64>::new((height + 2 * self.circle.margin) * WIDTH)?;
        // Taps with the same column offset share the horizontal step, unless they are so far apart
        // vertically that the rows between them would be interpolated for nothing.
        for group in taps.chunk_by(|a, b| a.2 == b.2 && (a.1 - b.1).abs() < height as f64) {
            let dx = group[0].2;
            let top = group.iter().map(|tap| tap.1.floor() as isize).min().unwrap_or(0);
            let bottom = group.iter().map(|tap| tap.1.ceil() as isize).max().unwrap_or(0);
            // At a whole offset, interpolation computes `1 * pixel + 0 * pixel`. That changes only an
            // infinity, which becomes NaN, so integer images can skip it.
            let lines = if dx.fract() == 0.0 && !self.float {
                self.lines(top, dx as isize)
            } else {
                let between = &mut between[..(height + (bottom - top) as usize) * WIDTH];
                self.interpolate_columns(simd, top, dx, between);
                Lines { values: between, stride: WIDTH }
            };
            for &(p, dy, _) in group {
                let mut fractions = [0.0; HEIGHT];
                for (fraction, row) in fractions.iter_mut().zip(0..) {
                    let y = self.area.top as f64 + f64::from(row);
                    *fraction = (y + dy) - (y + dy.floor());
                }
                let (above, below) =
                    (lines.skip(dy.floor() as isize - top), lines.skip(dy.ceil() as isize - top));
                let exact = dy.fract() == 0.0 && !self.float;
                visit(p, Samples { above, below, fractions: &fractions[..height], exact });
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn interpolate_columns<S: Simd>(&self, simd: S, top: isize, dx: f64, out: &mut [f64]) {
        /// This many vectors of columns are done together, so that their weights stay in registers.
        const VECTORS: usize = 4;
        let n = S::f64s::LEN;
        let (left, right) = (self.lines(top, dx.floor() as isize), self.lines(top, dx.ceil() as isize));
        let lane = S::f64s::from_fn(simd, inlined!(|lane| lane as f64));
        for first in (0..WIDTH).step_by(VECTORS * n) {
            let mut fractions = [lane; VECTORS];
            for (k, fraction) in fractions.iter_mut().enumerate() {
                let x = lane + (self.area.left + (first + k * n) as isize) as f64;
                *fraction = (x + dx) - (x + dx.floor());
            }
            for (row, out) in out.as_chunks_mut::<WIDTH>().0.iter_mut().enumerate() {
                let (left, right) = (left.row(row), right.row(row));
                for (k, &fraction) in fractions.iter().enumerate() {
                    let at = first + k * n;
                    let (left, right): (S::f64s, S::f64s) = (load(simd, left, at), load(simd, right, at));
                    store((S::f64s::splat(simd, 1.0) - fraction) * left + fraction * right, out, at);
                }
            }
        }
    }

    /// Writes the strip's patterns, a word for each row, to each plane from word `first` on.
    pub fn write_patterns(&self, patterns: &mut BitPlanes, first: usize) -> Result<()> {
        let (mut floors, (words, stride)) = (Buffer::<Row>::new(self.area.height())?, patterns.words_mut());
        let tolerant = self.float && self.circle.tolerant;
        let [relative, absolute] = if tolerant { [TOLERANCE, 4.0 * f64::from_bits(1)] } else { [0.0; 2] };
        let (floors, centres) = (&mut floors[..], self.lines(0, 0));
        dispatch!(level(), simd => {
            for (row, floors) in floors.iter_mut().enumerate() {
                if !self.float {
                    // Every sample loads the centres, which is quicker from this aligned copy.
                    *floors = *centres.row(row);
                    continue;
                }
                for (floor, &centre) in floors.iter_mut().zip(centres.row(row)) {
                    // scikit-image tests `sample - centre >= 0`, which is false if both are -infinity. A
                    // floor of at least `f64::MIN` gives the same answer.
                    let lowered = centre - (relative * centre.abs() + absolute);
                    *floor = if (lowered < f64::MIN) | (centre < f64::MIN) { f64::MIN } else { lowered };
                }
            }
            self.sweep(simd, &self.circle.by_column, inlined!(|p, samples| {
                let rows = words[p * stride + first..].iter_mut().zip(&*floors).enumerate();
                if samples.exact {
                    for (row, (word, floors)) in rows {
                        let above = samples.above.row(row);
                        *word = compare(simd, floors, inlined!(|at| load(simd, above, at)));
                    }
                } else {
                    for (row, (word, floors)) in rows {
                        *word = compare(simd, floors, samples.row(simd, row));
                    }
                }
            }))
        })
    }

    /// Writes the variance of each pixel's samples to `out`, in rows of [`WIDTH`]. A variance of 0 is
    /// written as NaN, as in scikit-image.
    pub fn variances(&self, out: &mut [f64]) -> Result<()> {
        let (points, (out, _)) = (self.circle.points() as f64, out.as_chunks_mut::<WIDTH>());
        let variance =
            inlined!(move |[sum, squares]: &Sums, x: usize| (squares[x] - sum[x] * sum[x] / points) / points);
        let plain = self.sums::<false>()?;
        let is_noise =
            inlined!(|variance: f64, squares: f64| variance.is_nan() | (variance <= TOLERANCE * squares));
        let any_noise = vectorized(inlined!(|| {
            let mut any = false;
            for (out, sums) in out.iter_mut().zip(&plain[..]) {
                for (x, out) in out.iter_mut().enumerate() {
                    *out = if variance(sums, x) == 0.0 { f64::NAN } else { variance(sums, x) };
                    any |= is_noise(*out, sums[1][x]);
                }
            }
            any
        }));
        if self.float && self.circle.tolerant && any_noise {
            // Where cancellation has left only rounding error, compute the variance again from each
            // sample's difference from the first one.
            let near = self.sums::<true>()?;
            vectorized(inlined!(|| {
                for ((out, [_, squares]), near) in out.iter_mut().zip(&plain[..]).zip(&near[..]) {
                    for (x, (out, &squares)) in out.iter_mut().zip(squares).enumerate() {
                        let near = variance(near, x);
                        let near =
                            if near > TOLERANCE * TOLERANCE / points * squares { near } else { f64::NAN };
                        *out = if is_noise(*out, squares) { near } else { *out };
                    }
                }
            }));
        }
        Ok(())
    }

    /// For each row, adds up the samples and their squares in the order of `p`. With `ABOUT_FIRST`,
    /// sample 0 is subtracted from every sample beforehand.
    fn sums<const ABOUT_FIRST: bool>(&self) -> Result<Buffer<Sums>> {
        let (mut sums, mut firsts) =
            (Buffer::new(self.area.height())?, Buffer::<Row>::new(self.area.height())?);
        dispatch!(level(), simd => self.sweep(simd, &self.circle.in_order, inlined!(|p, samples| {
            for (row, (sums, first)) in sums.iter_mut().zip(&mut firsts[..]).enumerate() {
                accumulate::<_, ABOUT_FIRST>(simd, samples.row(simd, row), p == 0, first, sums);
            }
        })))?;
        Ok(sums)
    }
}

#[derive(Clone, Copy)]
struct Lines<'a> {
    values: &'a [f64],
    stride: usize,
}

impl<'a> Lines<'a> {
    #[inline(always)]
    fn skip(self, rows: isize) -> Self {
        Self { values: &self.values[rows as usize * self.stride..], ..self }
    }

    #[inline(always)]
    fn row(self, row: usize) -> &'a Row {
        let start = row * self.stride;
        self.values[start..start + WIDTH].try_into().expect("the slice is that long")
    }
}

/// One sample of every pixel in the strip, after the horizontal step and before the vertical one.
#[derive(Clone, Copy)]
struct Samples<'a> {
    above: Lines<'a>,
    below: Lines<'a>,
    /// For each row, the weight of `below`.
    fractions: &'a [f64],
    /// Whether the vertical step can be skipped, because `above` already holds the samples.
    exact: bool,
}

impl Samples<'_> {
    /// Returns a function that interpolates the vector of samples that starts at a given column of
    /// `row`.
    #[inline(always)]
    fn row<S: Simd>(self, simd: S, row: usize) -> impl Fn(usize) -> S::f64s {
        let (above, below) = (self.above.row(row), self.below.row(row));
        let fraction = S::f64s::splat(simd, self.fractions[row]);
        let rest = S::f64s::splat(simd, 1.0) - fraction;
        inlined!(move |at| load::<S, S::f64s>(simd, above, at) * rest
            + load::<S, S::f64s>(simd, below, at) * fraction)
    }
}

/// A bit for each pixel of a row, which says whether its sample reaches its floor.
#[inline(always)]
fn compare<S: Simd>(simd: S, floors: &Row, sample: impl Fn(usize) -> S::f64s) -> u64 {
    let n = S::f64s::LEN;
    let one = inlined!(|at: usize| sample(at).simd_ge(load::<S, S::f64s>(simd, floors, at)));
    word_of_comparisons::<S>(inlined!(|at| one(at).narrow(one(at + n))))
}

#[inline(always)]
fn accumulate<S: Simd, const ABOUT_FIRST: bool>(
    simd: S,
    sample: impl Fn(usize) -> S::f64s,
    is_first: bool,
    first: &mut Row,
    [sum, squares]: &mut Sums,
) {
    for vector in 0..WIDTH / S::f64s::LEN {
        let at = vector * S::f64s::LEN;
        let mut g = sample(at);
        if ABOUT_FIRST {
            if is_first {
                store(g, first, at);
            }
            g -= load::<S, S::f64s>(simd, first, at);
        }
        store(if is_first { g } else { load::<S, S::f64s>(simd, sum, at) + g }, sum, at);
        store(if is_first { g * g } else { load::<S, S::f64s>(simd, squares, at) + g * g }, squares, at);
    }
}
