//! The magnitude of the gradient, in fixed point, so that it can weight the votes of a histogram.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use crate::error::Result;
use crate::image::{ANY_LENGTH, Raster, Rect};
use crate::simd::{level, load, store};

/// The integer that stands for a slope of 1. On a standardised image, 31 bits then cover everything
/// from the gentlest shading to a single mark on a blank page of 100 megapixels.
const UNITS: f32 = (1 << 18) as f32;

/// The gradient's magnitude, from central differences, at each pixel of `area`. `area` must lie at
/// least one pixel inside the image. The least result is 1, so that the pixels of a flat area still
/// vote.
pub fn slopes(image: &Raster<f32>, area: Rect) -> Result<Raster<u32>> {
    #[inline(always)]
    fn fill<S: Simd>(simd: S, [left, right, up, down]: [&[f32]; 4], out: &mut [u32]) {
        for vector in 0..out.len() / S::f32s::LEN {
            let at = vector * S::f32s::LEN;
            let x = load::<S, S::f32s>(simd, right, at) - load::<S, S::f32s>(simd, left, at);
            let y = load::<S, S::f32s>(simd, down, at) - load::<S, S::f32s>(simd, up, at);
            let units = ((x * x + y * y).sqrt() * (UNITS / 2.0) + 0.5).max(1.0).min(2e9);
            store(units.to_int::<S::i32s>().cast_unsigned(), out, at);
        }
    }
    let mut slopes = Raster::new(image.rect)?;
    for run in image.runs(area, ANY_LENGTH) {
        let sides = [[0, -1], [0, 1], [-1, 0], [1, 0]]
            .map(|side| &image[run.start.wrapping_add_signed(image.distance(side))..][..run.len()]);
        dispatch!(level(), simd => fill(simd, sides, &mut slopes[run]));
    }
    Ok(slopes)
}
