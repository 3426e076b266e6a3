//! Sums each pixel's magnitudes round a ring. `d` is a sample minus its centre, and `|d|` is its
//! magnitude.
//!
//! Unlike [`super::sampling`], this runs over centres, so that their sums can stay in registers.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::bit_planes::word_of_comparisons;
use super::lanes::{Held, Kind, Pixels, Sample, Window, corner_distances, with_kind};
use super::patterns::{Codes, Method};
use super::ring::{Place, Ring};
use super::rules::lowered;
use crate::error::Result;
use crate::image::{ANY_LENGTH, BLOCK, Buffer, Raster, Rect};
use crate::simd::{inlined, level, load, store};

/// For each pixel of `area`, the sum of `|d|` round the ring.
pub fn sums(pixels: &Pixels, ring: &Ring, area: Rect) -> Result<Raster<f32>> {
    let mut sums = Raster::new(pixels.rect())?;
    with_kind!(pixels, ring, kind => {
        let walk = Walk::new(kind, ring);
        for run in sums.runs(area, ANY_LENGTH) {
            let out = &mut sums[run.clone()];
            dispatch!(level(), simd => walk.write_sums(simd, run, out));
        }
    });
    Ok(sums)
}

/// Returns the codes of patterns in which a sample's bit says whether its `|d|` reaches the mean `|d|` of
/// that pixel's ring.
pub fn relative_codes(pixels: &Pixels, ring: &Ring, method: Method, area: Rect) -> Result<Codes> {
    let mut codes = Codes::new(method, ring.points(), pixels.rect(), area)?;
    let (mut patterns, mut kept) = (codes.scratch()?, Buffer::<[f32; BLOCK]>::new(ring.points())?);
    with_kind!(pixels, ring, kind => {
        let walk = Walk::new(kind, ring);
        for (words, run) in codes.planes.runs(patterns.len * BLOCK) {
            let (planes, stride) = patterns.words_mut();
            dispatch!(level(), simd => walk.compare_with_means(simd, run, &mut kept, planes, stride));
            codes.fill(words, &patterns);
        }
    });
    Ok(codes)
}

/// A walk round a ring.
struct Walk<K: Kind> {
    kind: K,
    /// For each tap, the distances from the centre to its top left and bottom left corners. They
    /// wrap round if they are negative, and are equal if the tap falls on a pixel.
    taps: Vec<([u32; 2], K::Weights)>,
}

impl<K: Kind> Walk<K> {
    fn new(kind: K, ring: &Ring) -> Self {
        let [_, right, down, _] = corner_distances(kind.pixels(), ring);
        assert_eq!(right, 1, "magnitudes are not taken in volumes");
        let taps = ring.taps.iter().map(|tap| {
            let top = kind.pixels().distance(tap.corner);
            (
                [top, if tap.place == Place::Pixel { top } else { top + down as isize }]
                    .map(|row| row as u32),
                kind.weights(tap, 0.0),
            )
        });
        Self { kind, taps: taps.collect() }
    }

    /// Returns the sums of the magnitudes of one vector of pixels, and passes each tap's to `keep`.
    #[inline(always)]
    fn sum<S: Simd>(
        &self,
        simd: S,
        [pixels, floors]: [&[K::Pixel]; 2],
        at: usize,
        mut keep: impl FnMut(usize, [S::f32s; 4]),
    ) -> [S::f32s; 4] {
        let (centre, floor) =
            (Held::new(&pixels[at..][..S::u8s::LEN]), Held::new(&floors[at..][..S::u8s::LEN]));
        let mut sums = [S::f32s::splat(simd, 0.0); 4];
        for (p, (rows, weights)) in self.taps.iter().enumerate() {
            let row = inlined!(|k: usize| {
                let start = (at as u32).wrapping_add(rows[k]) as usize;
                &pixels[start..start + S::u8s::LEN + 1]
            });
            let corners = [row(0), &row(0)[1..], row(1), &row(1)[1..]];
            // The slack is a placeholder, since the bits go unused.
            let window = Window { centre: &centre.0, floor: &floor.0, corners, slack: &centre.0 };
            let Sample { magnitudes, .. } = if rows[0] == rows[1] {
                K::on_pixel(simd, window, weights)
            } else {
                K::between(simd, window, weights)
            };
            for k in 0..4 {
                sums[k] += magnitudes[k];
            }
            keep(p, magnitudes);
        }
        sums
    }

    #[inline(always)]
    fn write_sums<S: Simd>(&self, simd: S, run: Range<usize>, out: &mut [f32]) {
        let (n, rasters) = (S::f32s::LEN, [&self.kind.pixels()[..], &self.kind.floors()[..]]);
        for (at, out) in run.step_by(4 * n).zip(out.chunks_exact_mut(4 * n)) {
            Self::write::<S>(self.sum(simd, rasters, at, inlined!(|_, _| ())), out);
        }
    }

    /// Writes the run's patterns to planes that lie `stride` words apart. `kept` holds each tap's
    /// magnitudes until their mean is known.
    #[inline(always)]
    fn compare_with_means<S: Simd>(
        &self,
        simd: S,
        run: Range<usize>,
        kept: &mut [[f32; BLOCK]],
        words: &mut [u64],
        stride: usize,
    ) {
        let (n, rasters) = (S::f32s::LEN, [&self.kind.pixels()[..], &self.kind.floors()[..]]);
        // This is 1 / P, lowered so that equal magnitudes reach their own mean in spite of rounding.
        let share = lowered(1.0 / self.taps.len() as f64) as f32;
        let (kept, mut means) = (&mut kept[..self.taps.len()], Held([0.0; BLOCK]));
        for (index, block) in run.step_by(BLOCK).enumerate() {
            for at in (0..BLOCK).step_by(4 * n) {
                let keep = inlined!(|p: usize, magnitudes| Self::write::<S>(magnitudes, &mut kept[p][at..]));
                let [a, b, c, d] = self.sum(simd, rasters, block + at, keep);
                Self::write::<S>([a * share, b * share, c * share, d * share], &mut means.0[at..]);
            }
            for (p, magnitudes) in kept.iter().enumerate() {
                let vector = inlined!(|values, at| load::<S, S::f32s>(simd, values, at));
                words[p * stride + index] = word_of_comparisons::<S>(inlined!(
                    |at| vector(magnitudes, at).simd_ge(vector(&means.0, at))
                ));
            }
        }
    }

    /// Writes the magnitudes of one [`Sample`], or their sums, in the order of their pixels.
    #[inline(always)]
    fn write<S: Simd>(magnitudes: [S::f32s; 4], out: &mut [f32]) {
        for (k, vector) in K::in_order::<S>(magnitudes).into_iter().enumerate() {
            store(vector, out, k * S::f32s::LEN);
        }
    }
}
