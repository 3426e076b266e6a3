//! Bilinear interpolation of a ring's samples from a raster. See [`super::ring`] for taps and corners.

use std::ops::{Add, Range};

use bytemuck::Pod;

use super::ring::{Place, Ring, Tap};
use crate::error::Result;
use crate::image::{ANY_LENGTH, Raster, Rect};
use crate::simd::{inlined, vectorized};

/// The slices that one tap reads for a run of pixels. At each index, `centre` holds a pixel and
/// `corners` hold the four pixels that its sample is interpolated from.
#[derive(Clone, Copy)]
struct Lines<'a> {
    centre: &'a [f32],
    corners: [&'a [f32]; 4],
    weights: [f32; 4],
    share: f32,
}

impl<'a> Lines<'a> {
    fn new(image: &'a Raster<f32>, tap: &Tap, run: &Range<usize>) -> Self {
        let first = run.start.wrapping_add_signed(image.distance(tap.corner));
        let (down, right) = if tap.place == Place::Pixel { (0, 0) } else { (image.rect.width(), 1) };
        Self {
            centre: &image[run.start..],
            corners: [0, right, down, down + right].map(|corner| &image[first + corner..]),
            weights: tap.weights.map(|weight| weight as f32),
            share: tap.share as f32,
        }
    }

    /// The first `len` pixels. A loop over those needs no further checks of bounds.
    #[inline(always)]
    fn first(self, len: usize) -> Self {
        let [a, b, c, d] = self.corners;
        Self { centre: &self.centre[..len], corners: [&a[..len], &b[..len], &c[..len], &d[..len]], ..self }
    }

    #[inline(always)]
    fn sample(&self, at: usize) -> f32 {
        let term = inlined!(|k: usize| self.corners[k][at] * self.weights[k]);
        sum([term(0), term(1), term(2), term(3)])
    }
}

/// Adds opposite corners first, so that the sum rounds in the same way if the image is turned or
/// flipped.
#[inline(always)]
pub(super) fn sum<V: Add<Output = V>>([a, b, c, d]: [V; 4]) -> V {
    (a + d) + (b + c)
}

/// The sample of `tap` at each pixel of `area`. The centre must not be one of the tap's corners,
/// because its weight would be left out.
pub fn interpolated(image: &Raster<f32>, tap: &Tap, area: Rect) -> Result<Raster<f32>> {
    #[inline(always)]
    fn fill(lines: Lines, values: &mut [f32]) {
        let lines = lines.first(values.len());
        for at in 0..values.len() {
            values[at] = lines.sample(at);
        }
    }
    let mut values = Raster::new(image.rect)?;
    for run in image.runs(area, ANY_LENGTH) {
        let (lines, values) = (Lines::new(image, tap, &run), &mut values[run]);
        vectorized(inlined!(|| if tap.place == Place::Pixel {
            values.copy_from_slice(&lines.corners[0][..values.len()])
        } else {
            fill(lines, values)
        }));
    }
    Ok(values)
}

/// Calls `f(centre, differences)` at each pixel of `area`, and returns a raster of each of its two
/// results. The differences are the ring's samples minus the centre. The ring must have eight samples and
/// a whole radius. Wrap `f` in `inlined!`, so that the compiler vectorises it.
pub fn map_ring<A: Pod, B: Pod>(
    image: &Raster<f32>,
    ring: &Ring,
    area: Rect,
    f: impl Fn(f32, [f32; 8]) -> (A, B),
) -> Result<(Raster<A>, Raster<B>)> {
    /// The even taps fall on pixels. With that known, all eight samples stay in registers.
    #[inline(always)]
    fn apply<A, B>(taps: [Lines; 8], a: &mut [A], b: &mut [B], f: impl Fn(f32, [f32; 8]) -> (A, B)) {
        let (len, mut taps) = (a.len(), taps);
        for lines in &mut taps {
            *lines = lines.first(len);
        }
        let b = &mut b[..len];
        for at in 0..len {
            let (centre, mut d) = (taps[0].centre[at], [0.0; 8]);
            for p in [0, 2, 4, 6] {
                d[p] = taps[p].corners[0][at] - centre;
                d[p + 1] = (taps[p + 1].sample(at) - centre) * taps[p + 1].share;
            }
            (a[at], b[at]) = f(centre, d);
        }
    }
    assert!(ring.points() == 8 && ring.radius.fract() == 0.0);
    let (mut a, mut b) = (Raster::new(image.rect)?, Raster::new(image.rect)?);
    for run in image.runs(area, ANY_LENGTH) {
        let taps = std::array::from_fn(|p| Lines::new(image, &ring.taps[p], &run));
        let (a, b) = (&mut a[run.clone()], &mut b[run]);
        vectorized(inlined!(|| apply(taps, a, b, inlined!(|centre, d| f(centre, d)))));
    }
    Ok((a, b))
}
