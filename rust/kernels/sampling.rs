//! Computes rasters of codes: samples a ring, turns the samples into bits by a rule, and maps each
//! pixel's bits to its code. `d` is a sample minus its centre, and `|d|` is its magnitude.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::flags::{flags, weave_quarters};
use super::lanes::{Pixels, Sample};
use super::patterns::{Bit, Method, Patterns, RUN};
use super::ring::Ring;
use super::rules::{Rule, lowered};
use crate::error::{Result, try_array};
use crate::image::{Buffer, Code, Raster, Rect};
use crate::simd::{inlined, level, load, store};

/// Returns a raster of codes for each of the rule's `N` bits. `area` must lie at least the ring's
/// margin inside the pixels. Values outside `area` are arbitrary.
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
        for (patterns, codes) in patterns.iter_mut().zip(&mut codes) {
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
            pixels.sweep(simd, tap, rule.threshold(), run.clone(), inlined!(move |at, sample| {
                let flags = rule.bits(sample.bits);
                for k in 0..N {
                    bits[k].set(simd, at, flags[k]);
                }
            }));
        }
        for patterns in patterns {
            patterns.put_in_order(simd, pixels.rounds());
        }
    });
}

/// As [`codes`], where a sample's bit says whether its `|d|` reaches the mean `|d|` of that pixel's
/// ring.
pub fn relative_codes<T: Code>(
    pixels: &Pixels,
    ring: &Ring,
    method: Method,
    area: Rect,
) -> Result<Raster<T>> {
    /// Pixels in a run. All their magnitudes are stored until the means are known, so that the ring is
    /// sampled only once.
    const KEPT: usize = RUN / 4;
    let (mut codes, mut patterns) = (Raster::new(pixels.rect())?, Patterns::new(ring.points())?);
    let mut magnitudes = Buffer::<f32>::new((ring.points() + 1) * KEPT)?;
    for run in codes.runs(area, KEPT) {
        let (sums, magnitudes) = magnitudes.split_at_mut(run.len());
        patterns.clear(run.len());
        dispatch!(level(), simd => {
            add_magnitudes::<_, true>(simd, pixels, ring, run.clone(), sums, magnitudes);
            compare_magnitudes(simd, sums, &magnitudes[..ring.points() * run.len()], &mut patterns);
            // Packing 32-bit comparisons into bytes interleaves the pixels twice (see `flags`), which
            // must be undone. Magnitudes of 16-bit pixels come as all the even pixels and then all the
            // odd ones, so for those the first interleaving has already restored the order.
            patterns.put_in_order(simd, if pixels.alternates() { 1 } else { 2 });
        });
        patterns.map(method, &mut codes[run])?;
    }
    Ok(codes)
}

#[inline(always)]
fn compare_magnitudes<S: Simd>(simd: S, sums: &mut [f32], magnitudes: &[f32], patterns: &mut Patterns) {
    let (len, n) = (sums.len(), S::f32s::LEN);
    // This is 1 / P, lowered so that equal magnitudes reach their own mean in spite of rounding.
    let share = lowered(len as f64 / magnitudes.len() as f64) as f32;
    sums.iter_mut().for_each(|sum| *sum *= share);
    for (p, magnitudes) in magnitudes.chunks_exact(len).enumerate() {
        let mut bit = patterns.bit(p, len);
        for (vector, (magnitudes, means)) in
            magnitudes.chunks_exact(4 * n).zip(sums.chunks_exact(4 * n)).enumerate()
        {
            let quarter = inlined!(|k: usize| {
                let (magnitude, mean): (S::f32s, S::f32s) =
                    (load(simd, magnitudes, k * n), load(simd, means, k * n));
                flags(magnitude.simd_ge(mean))
            });
            bit.set(simd, vector * 4 * n, weave_quarters::<S>(quarter));
        }
    }
}

/// For each pixel of `area`, the sum of `|d|` round the ring.
pub fn magnitude_sums(pixels: &Pixels, ring: &Ring, area: Rect) -> Result<Raster<f32>> {
    #[inline(always)]
    fn interleave<S: Simd>(simd: S, sums: &mut [f32]) {
        let n = S::f32s::LEN;
        for sums in sums.chunks_exact_mut(2 * n) {
            let (first, second) =
                load::<S, S::f32s>(simd, sums, 0).interleave(load::<S, S::f32s>(simd, sums, n));
            store(first, sums, 0);
            store(second, sums, n);
        }
    }
    let mut raster = Raster::new(pixels.rect())?;
    for run in raster.runs(area, RUN) {
        let sums = &mut raster[run.clone()];
        dispatch!(level(), simd => {
            add_magnitudes::<_, false>(simd, pixels, ring, run, sums, &mut []);
            if pixels.alternates() {
                interleave(simd, sums);
            }
        });
    }
    Ok(raster)
}

/// Writes each pixel's sum of `|d|` to `sums`, with the pixels in the order of `Sample::magnitudes`.
/// With `KEEP`, also writes the magnitudes themselves to `kept`, one tap after another.
#[inline(always)]
fn add_magnitudes<S: Simd, const KEEP: bool>(
    simd: S,
    pixels: &Pixels,
    ring: &Ring,
    run: Range<usize>,
    sums: &mut [f32],
    kept: &mut [f32],
) {
    let (len, n) = (run.len(), S::f32s::LEN);
    sums.fill(0.0);
    for (p, tap) in ring.taps.iter().enumerate() {
        let (sums, kept) = (&mut sums[..len], if KEEP { &mut kept[p * len..][..len] } else { &mut [] });
        let add = inlined!(move |at: usize, sample: Sample<S>| {
            for k in 0..4 {
                store(load::<S, S::f32s>(simd, sums, at + k * n) + sample.magnitudes[k], sums, at + k * n);
                if KEEP {
                    store(sample.magnitudes[k], kept, at + k * n);
                }
            }
        });
        pixels.sweep(simd, tap, 0.0, run.clone(), add);
    }
}
