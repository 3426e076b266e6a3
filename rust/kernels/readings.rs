//! Readings: functions of all the samples around a pixel, for codes that compare samples with one
//! another.
//!
//! [`super::sampling`] handles one tap at a time, and keeps only its bits. Here every tap is first
//! interpolated for a block of pixels, and a [`Reading`] then sees all the samples together.

use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::interpolation::sum;
use super::lanes::Smoothed;
use super::ring::{Place, Ring, Tap};
use crate::error::{Result, try_array};
use crate::image::{ANY_LENGTH, BLOCK, Buffer, Raster, Rect};
use crate::simd::{inlined, level, load, store};

/// The samples around one vector of consecutive pixels of a standardised image.
#[derive(Clone, Copy)]
pub struct Around<'a, S: Simd> {
    pub simd: S,
    pub centre: S::f32s,
    /// For each sample, its differences from the centres of a block. These pixels start at `at` in each
    /// row.
    rows: &'a [[f32; BLOCK]],
    at: usize,
}

impl<S: Simd> Around<'_, S> {
    /// The number of samples.
    #[inline(always)]
    pub fn points(self) -> usize {
        self.rows.len()
    }

    /// The same pixels, with only the `points` samples from `first` on.
    #[inline(always)]
    pub fn part(self, first: usize, points: usize) -> Self {
        Self { rows: &self.rows[first..][..points], ..self }
    }

    /// Sample `p` less its centre.
    #[inline(always)]
    pub fn d(self, p: usize) -> S::f32s {
        load(self.simd, &self.rows[p], self.at)
    }

    /// The widest gap between two samples that is a tie, as [`Smoothed::slack`] gives it.
    #[inline(always)]
    pub fn slack(self) -> S::f32s {
        (self.centre.abs() + 1.0) * Smoothed::slack(0.0)
    }

    /// The sum of a term for each sample.
    #[inline(always)]
    pub fn sum(self, term: impl Fn(usize) -> S::f32s) -> S::f32s {
        let mut sum = S::f32s::splat(self.simd, 0.0);
        for p in 0..self.points() {
            sum += term(p);
        }
        sum
    }

    /// The pattern whose bit `p` is `bit(p)`. There are at most 32 samples.
    #[inline(always)]
    pub fn pattern(self, bit: impl Fn(usize) -> S::mask32s) -> S::u32s {
        let mut bits = S::i32s::splat(self.simd, 0);
        for p in (0..self.points()).rev() {
            bits = bits + bits - bit(p).to_vector();
        }
        bits.cast_unsigned()
    }
}

/// Turns the samples around a pixel into `N` values.
pub trait Reading<const N: usize> {
    /// The values' type, which must have 32 bits.
    type Value: Pod;

    /// Returns the values, bit-cast to `u32`. An implementation must be `#[inline(always)]`, and its
    /// closures `inlined!`.
    fn read<S: Simd>(&self, around: Around<S>) -> [S::u32s; N];
}

/// Applies `reading` at each pixel of `area`, to the samples of all the rings, one ring after another.
/// `area` must lie at least the rings' margin inside the image. The rest of each result is arbitrary.
pub fn read<const N: usize, R: Reading<N>>(
    image: &Raster<f32>,
    rings: &[&Ring],
    area: Rect,
    reading: R,
) -> Result<[Raster<R::Value>; N]> {
    let source = |tap: &Tap| Source {
        corner: image.distance(tap.corner),
        below: (tap.place != Place::Pixel).then(|| image.distance([1, 0])),
        weights: tap.weights.map(|weight| weight as f32),
        share: tap.share as f32,
    };
    let sources: Vec<_> = rings.iter().flat_map(|ring| &ring.taps).map(source).collect();
    let mut results: [Raster<R::Value>; N] = try_array(|| Raster::new(image.rect))?;
    // The samples of one block stay in the L1 cache until they are read.
    let mut rows = Buffer::<f32>::new(sources.len() * BLOCK)?;
    let (rows, _) = rows.as_chunks_mut::<BLOCK>();
    for run in image.runs(area, ANY_LENGTH) {
        let outs = results.each_mut().map(|result| bytemuck::cast_slice_mut(&mut result[..]));
        dispatch!(level(), simd => read_run(simd, image, &sources, run, rows, &reading, outs));
    }
    Ok(results)
}

#[inline(always)]
fn read_run<S: Simd, const N: usize>(
    simd: S,
    image: &[f32],
    sources: &[Source],
    run: Range<usize>,
    rows: &mut [[f32; BLOCK]],
    reading: &impl Reading<N>,
    outs: [&mut [u32]; N],
) {
    for start in run.step_by(BLOCK) {
        // A local copy of the centres can stay in registers. It has room for the narrowest vectors, of
        // four floats.
        let mut centres = [S::f32s::splat(simd, 0.0); BLOCK / 4];
        let centres = &mut centres[..BLOCK / S::f32s::LEN];
        for (k, centre) in centres.iter_mut().enumerate() {
            *centre = load(simd, &image[start..][..BLOCK], k * S::f32s::LEN);
        }
        for (source, row) in sources.iter().zip(&mut *rows) {
            source.differences(simd, image, start, centres, row);
        }
        for vector in 0..BLOCK / S::f32s::LEN {
            let at = vector * S::f32s::LEN;
            let values = reading.read(Around { simd, centre: load(simd, image, start + at), rows, at });
            for k in 0..N {
                store(values[k], outs[k], start + at);
            }
        }
    }
}

/// A [`Tap`] with its offsets converted to distances in one raster, and its weights to float32.
struct Source {
    /// The distance to its top left corner.
    corner: isize,
    /// The distance from that corner to the one below, or `None` if the tap falls on a pixel.
    below: Option<isize>,
    weights: [f32; 4],
    share: f32,
}

impl Source {
    /// Writes the sample less its centre, for the block of `centres` that begins at `start`.
    #[inline(always)]
    fn differences<S: Simd>(
        &self,
        simd: S,
        image: &[f32],
        start: usize,
        centres: &[S::f32s],
        out: &mut [f32; BLOCK],
    ) {
        let vector = inlined!(|line: &[f32], at: usize| load::<S, S::f32s>(simd, line, at));
        let line =
            inlined!(|distance: isize, len: usize| &image[start.wrapping_add_signed(distance)..][..len]);
        let (n, [a, b, c, d], share) = (S::f32s::LEN, self.weights, self.share);
        let Some(below) = self.below else {
            let pixels = line(self.corner, BLOCK);
            for (k, &centre) in centres.iter().enumerate() {
                store(vector(pixels, k * n) - centre, out, k * n);
            }
            return;
        };
        let (top, bottom) = (line(self.corner, BLOCK + 1), line(self.corner + below, BLOCK + 1));
        for (k, &centre) in centres.iter().enumerate() {
            let at = k * n;
            let sample = sum([
                vector(top, at) * a,
                vector(top, at + 1) * b,
                vector(bottom, at) * c,
                vector(bottom, at + 1) * d,
            ]);
            store((sample - centre) * share, out, at);
        }
    }
}
