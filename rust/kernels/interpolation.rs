//! Bilinear interpolation of a ring's samples from a raster. See [`super::ring`] for taps and corners.

use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::ring::{Ring, Tap};
use crate::error::Result;
use crate::image::{Buffer, Raster, Rect};
use crate::simd::{inlined, level, load};

/// The slices that one tap reads for a run of pixels. At each index, `centre` holds a pixel and
/// `corners` hold the four pixels that its sample is interpolated from.
pub(super) struct Window<'a, T> {
    pub centre: &'a [T],
    pub corners: [&'a [T]; 4],
}

impl<'a, T: Pod> Window<'a, T> {
    #[inline(always)]
    pub fn new(pixels: &'a Raster<T>, tap: &Tap, run: &Range<usize>) -> Self {
        let (all, len) = (&pixels[..], run.len());
        let first = run.start.wrapping_add_signed(pixels.distance(tap.corner));
        let step =
            inlined!(|axis: usize| if tap.exact { 0 } else { pixels.distance(tap.steps[axis]) as usize });
        let (down, right) = (step(0), step(1));
        let from = inlined!(|start: usize| &all[start..][..len]);
        let corners = [from(first), from(first + right), from(first + down), from(first + down + right)];
        Self { centre: from(run.start), corners }
    }

    /// The four corners of the vector of pixels at `at`, each multiplied by its weight.
    #[inline(always)]
    pub fn terms<S: Simd, V: SimdBase<S, Element = T>>(&self, simd: S, at: usize, weights: [T; 4]) -> [V; 4]
    where
        T: SimdElement,
    {
        let [a, b, c, d] = self.corners;
        [
            load::<S, V>(simd, a, at) * weights[0],
            load::<S, V>(simd, b, at) * weights[1],
            load::<S, V>(simd, c, at) * weights[2],
            load::<S, V>(simd, d, at) * weights[3],
        ]
    }

    /// The weighted sum of `corner - centre`. Subtracting first makes it exactly 0 in a flat area.
    #[inline(always)]
    pub fn steps<S: Simd, V: SimdBase<S, Element = T>>(&self, simd: S, at: usize, weights: [T; 4]) -> V
    where
        T: SimdElement,
    {
        let centre: V = load(simd, self.centre, at);
        let term = inlined!(|k: usize| (load::<S, V>(simd, self.corners[k], at) - centre) * weights[k]);
        sum([term(0), term(1), term(2), term(3)])
    }
}

/// Adds opposite corners first, so that the sum rounds in the same way if the image is turned or
/// flipped.
#[inline(always)]
pub(super) fn sum<S: Simd, V: SimdBase<S>>([a, b, c, d]: [V; 4]) -> V {
    (a + d) + (b + c)
}

/// Writes `finish(weighted sum of the corners, centre)` for each pixel of `run`.
#[inline(always)]
fn fill<S: Simd>(
    simd: S,
    image: &Raster<f32>,
    tap: &Tap,
    run: &Range<usize>,
    out: &mut [f32],
    finish: impl Fn(S::f32s, S::f32s) -> S::f32s,
) {
    let (window, weights, out) =
        (Window::new(image, tap, run), tap.weights.map(|weight| weight as f32), &mut out[..run.len()]);
    let vectors = inlined!(|values| <[f32]>::chunks_exact(values, S::f32s::LEN)
        .map(inlined!(|lanes| S::f32s::from_slice(simd, lanes))));
    let (outs, [a, b, c, d]) =
        (out.chunks_exact_mut(S::f32s::LEN).zip(vectors(window.centre)), window.corners);
    if tap.exact {
        for ((out, centre), sample) in outs.zip(vectors(a)) {
            finish(sample, centre).store_slice(out);
        }
    } else {
        for ((out, centre), ((a, b), (c, d))) in
            outs.zip(vectors(a).zip(vectors(b)).zip(vectors(c).zip(vectors(d))))
        {
            finish(sum([a * weights[0], b * weights[1], c * weights[2], d * weights[3]]), centre)
                .store_slice(out);
        }
    }
}

/// The sample of `tap` at each pixel of `area`. The centre must not be one of the tap's corners,
/// because its weight would be left out.
pub fn interpolated(image: &Raster<f32>, tap: &Tap, area: Rect) -> Result<Raster<f32>> {
    let mut values = Raster::new(image.rect)?;
    dispatch!(level(), simd => for run in image.runs(area, usize::MAX / 2) {
        fill(simd, image, tap, &run, &mut values[run.clone()], inlined!(|sample, _| sample));
    });
    Ok(values)
}

/// Calls `f(centre, differences)` at each pixel of `area`, and returns a raster of each of its two
/// results. The differences are the ring's `P` samples minus the centre. Wrap `f` in `inlined!`, so
/// that the compiler vectorises it.
pub fn map_ring<const P: usize, A: Pod, B: Pod>(
    image: &Raster<f32>,
    ring: &Ring,
    area: Rect,
    f: impl Fn(f32, [f32; P]) -> (A, B),
) -> Result<(Raster<A>, Raster<B>)> {
    /// The differences of this many pixels stay in the L1 cache.
    const CHUNK: usize = 512;
    #[inline(always)]
    fn apply<const P: usize, A, B>(
        centres: &[f32],
        samples: &[[f32; CHUNK]],
        a: &mut [A],
        b: &mut [B],
        f: impl Fn(f32, [f32; P]) -> (A, B),
    ) {
        let (len, samples) = (centres.len().min(CHUNK), &samples[..P]);
        let (a, b) = (&mut a[..len], &mut b[..len]);
        for at in 0..len {
            let mut d = [0.0; P];
            for p in 0..P {
                d[p] = samples[p][at];
            }
            (a[at], b[at]) = f(centres[at], d);
        }
    }
    let (mut a, mut b, mut samples) =
        (Raster::new(image.rect)?, Raster::new(image.rect)?, Buffer::<f32>::new(P * CHUNK)?);
    let (samples, _) = samples.as_chunks_mut::<CHUNK>();
    dispatch!(level(), simd => for run in image.runs(area, CHUNK) {
        for (tap, out) in ring.taps.iter().zip(&mut *samples) {
            let share = tap.share as f32;
            fill(simd, image, tap, &run, out, inlined!(|sample, centre| (sample - centre) * share));
        }
        let (a, b) = (&mut a[run.clone()], &mut b[run.clone()]);
        apply(&image[run], samples, a, b, inlined!(|centre, d| f(centre, d)));
    });
    Ok((a, b))
}
