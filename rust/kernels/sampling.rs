//! From samples to bits, and on to rasters of codes.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::lanes::{Pixels, Sample};
use super::patterns::{Bit, Code, Method, Patterns, RUN};
use super::ring::Ring;
use super::rules::Rule;
use super::simd::{inlined, level, load, store};
use crate::error::Result;
use crate::image::{Raster, Rect};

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
                let second = rule.bits(&second, run.start + at + first.pixels());
                let first = rule.bits(&first, run.start + at);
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

/// For each pixel of `area`, the sum of `|d|` round the ring: `in_order`, or as samples are.
pub fn add_magnitudes(pixels: &Pixels, ring: &Ring, area: Rect, in_order: bool) -> Result<Raster<f32>> {
    #[inline(always)]
    fn add<S: Simd>(simd: S, sample: Sample<S>, sums: &mut [f32], at: usize) {
        let ([a, b], n) = (sample.differences, S::f32s::LEN);
        let sums = &mut sums[at..at + 2 * n];
        store(load::<S, S::f32s>(simd, sums, 0) + a.abs(), sums, 0);
        store(load::<S, S::f32s>(simd, sums, n) + b.abs(), sums, n);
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
            if in_order {
                pixels.put_in_order(simd, sums);
            }
        });
    }
    Ok(raster)
}
