//! From samples to bits, and on to rasters of codes.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::flags::Flags;
use super::lanes::{Pixels, Sample};
use super::patterns::{Bit, Code, Method, Patterns, RUN};
use super::ring::Ring;
use super::simd::{inlined, level, load, store};
use crate::error::Result;
use crate::image::{Raster, Rect};

/// Gives a sample one bit in each of `N` codes. A tuple of rules shares the sampling.
pub trait Rule<const N: usize>: Copy {
    fn bits<S: Simd>(self, sample: &Sample<S>) -> [Flags<S>; N];
}

/// The sign bit of LBP: `d >= 0`.
#[derive(Clone, Copy)]
pub struct AtLeast;

impl Rule<1> for AtLeast {
    #[inline(always)]
    fn bits<S: Simd>(self, sample: &Sample<S>) -> [Flags<S>; 1] {
        [sample.at_least]
    }
}

/// `d > 0`.
#[derive(Clone, Copy)]
pub struct Above;

impl Rule<1> for Above {
    #[inline(always)]
    fn bits<S: Simd>(self, sample: &Sample<S>) -> [Flags<S>; 1] {
        [sample.above]
    }
}

/// `|d| >= threshold`.
#[derive(Clone, Copy)]
pub struct Magnitude(f32);

impl Magnitude {
    /// The threshold is lowered by a relative 1e-5, so that equal magnitudes, as on a ramp, reach
    /// their own mean in spite of rounding.
    pub fn at_least(mean: f64) -> Self {
        Self((mean * (1.0 - 1e-5)) as f32)
    }
}

impl Rule<1> for Magnitude {
    #[inline(always)]
    fn bits<S: Simd>(self, sample: &Sample<S>) -> [Flags<S>; 1] {
        [sample.satisfies(inlined!(|d| d.abs().simd_ge(self.0)))]
    }
}

impl<A: Rule<1>, B: Rule<1>> Rule<2> for (A, B) {
    #[inline(always)]
    fn bits<S: Simd>(self, sample: &Sample<S>) -> [Flags<S>; 2] {
        [self.0.bits(sample)[0], self.1.bits(sample)[0]]
    }
}

impl<A: Rule<1>, B: Rule<1>, C: Rule<1>> Rule<3> for (A, B, C) {
    #[inline(always)]
    fn bits<S: Simd>(self, sample: &Sample<S>) -> [Flags<S>; 3] {
        [self.0.bits(sample)[0], self.1.bits(sample)[0], self.2.bits(sample)[0]]
    }
}

/// `N` results, or the first error.
fn try_array<T, const N: usize>(mut make: impl FnMut() -> Result<T>) -> Result<[T; N]> {
    let results: [Result<T>; N] = std::array::from_fn(|_| make());
    if let Some(error) = results.iter().find_map(|result| result.as_ref().err()) {
        return Err(error.clone());
    }
    Ok(results.map(|result| result.expect("errors have been returned")))
}

/// The codes of `area`, which lies a margin inside the pixels. The rest of each raster is arbitrary.
pub fn codes<T: Code, const N: usize>(
    pixels: &Pixels,
    ring: &Ring,
    rule: impl Rule<N>,
    method: Method,
    area: Rect,
) -> Result<[Raster<T>; N]> {
    let mut codes: [Raster<T>; N] = try_array(|| Raster::new(pixels.rect()))?;
    let mut patterns: [Patterns; N] = try_array(|| Patterns::new(ring.points()))?;
    for run in codes[0].runs(area, RUN) {
        set_bits(pixels, ring, rule, run.clone(), &mut patterns);
        for (patterns, codes) in patterns.iter().zip(&mut codes) {
            patterns.map(method, &mut codes[run.clone()])?;
        }
    }
    Ok(codes)
}

fn set_bits<const N: usize>(
    pixels: &Pixels,
    ring: &Ring,
    rule: impl Rule<N>,
    run: Range<usize>,
    patterns: &mut [Patterns; N],
) {
    patterns.iter_mut().for_each(|patterns| patterns.clear(run.len()));
    dispatch!(level(), simd => {
        for (p, tap) in ring.taps.iter().enumerate() {
            let mut bits: [Bit; N] = std::array::from_fn(|_| Bit::default());
            for (bit, patterns) in bits.iter_mut().zip(&mut *patterns) {
                *bit = patterns.bit(p, run.len());
            }
            pixels.sweep(simd, tap, run.clone(), inlined!(move |at, [first, second]| {
                let (first, second) = (rule.bits(&first), rule.bits(&second));
                for k in 0..N {
                    bits[k].set(simd, at, [first[k], second[k]]);
                }
            }));
        }
        for patterns in patterns {
            patterns.put_in_order(simd, pixels.rounds());
        }
    });
}

/// For each pixel of `area`, the sum of `|d|` round the ring.
pub fn magnitudes(pixels: &Pixels, ring: &Ring, area: Rect) -> Result<Raster<f32>> {
    #[inline(always)]
    fn add<S: Simd>(simd: S, sample: Sample<S>, sums: &mut [f32], at: usize) {
        for (half, d) in sample.differences.into_iter().enumerate() {
            let at = at + half * S::f32s::LEN;
            store(load::<S, S::f32s>(simd, sums, at) + d.abs(), sums, at);
        }
    }
    let mut raster = Raster::new(pixels.rect())?;
    for run in raster.runs(area, RUN) {
        let sums = &mut raster[run.clone()];
        sums.fill(0.0);
        dispatch!(level(), simd => {
            for tap in &ring.taps {
                let sums = &mut sums[..run.len()];
                pixels.sweep(simd, tap, run.clone(), inlined!(move |at, [first, second]| {
                    add(simd, first, sums, at);
                    add(simd, second, sums, at + first.pixels());
                }));
            }
            pixels.put_in_order(simd, sums);
        });
    }
    Ok(raster)
}
