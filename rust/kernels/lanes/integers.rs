//! Samples of integer pixels. They use the integer weights [`Tap::whole`], so ties need no tolerance.

use fearless_simd::prelude::*;

use super::floats::Gap;
use super::{Bits, Sample, Sweep, Visit};
use crate::image::Raster;
use crate::kernels::flags::flags;
use crate::kernels::interpolation::{Window, sum};
use crate::kernels::ring::Tap;
use crate::simd::{inlined, load};

impl<S: Simd, F: Visit<S>> Sweep<'_, S, F> {
    #[inline(always)]
    pub(super) fn integers16(self, pixels: &Raster<i16>) {
        let (simd, tap, n) = (self.simd, self.tap, S::i16s::LEN);
        let Window { centre, corners } = Window::new(pixels, tap, &self.run);
        let vector = inlined!(|pixels, at| load::<S, S::i16s>(simd, pixels, at));
        // The casts below round this limit down and saturate it, which suits a test of
        // `magnitude > limit`.
        let limit = self.threshold * tap.whole_unit;
        if tap.exact {
            let half = inlined!(|at| {
                let (g, c) = (vector(corners[0], at), vector(centre, at));
                let magnitude = (g.max(c) - g.min(c)).cast_unsigned();
                let bits = Bits {
                    at_least: flags(g.simd_ge(c)),
                    above: flags(g.simd_gt(c)),
                    large: flags(magnitude.simd_gt(limit as u16)),
                };
                let pairs: S::u32s = magnitude.bitcast();
                (bits, [(pairs & 0xffff).cast_signed().to_float(), (pairs >> 16).cast_signed().to_float()])
            });
            return self.each(inlined!(|at| Sample::from_halves(inlined!(|k| half(at + k * n)))));
        }
        // A pairwise dot product weighs two neighbouring pixels and adds them in a 32-bit lane. One
        // load thus serves every other pixel, so the even and the odd pixels are computed separately.
        let pair = inlined!(|left: i16, right: i16| -> S::i16s {
            S::i32s::splat(simd, i32::from(right) << 16 | i32::from(left)).bitcast()
        });
        let (top, bottom) = (pair(tap.whole[0], tap.whole[1]), pair(tap.whole[2], tap.whole[3]));
        let (totals, gain) =
            ([pair(tap.whole_sum(), 0), pair(0, tap.whole_sum())], tap.whole_unit.recip() as f32);
        let dot = inlined!(|pixels, at, weights: S::i16s| vector(pixels, at).pairwise_dot_product(weights));
        let quarter = inlined!(|at, odd: usize, g: S::i32s| {
            let c = dot(centre, at, totals[odd]);
            let magnitude = (g - c).abs();
            let bits = Bits {
                at_least: !flags::<S>(g.simd_lt(c)),
                above: flags(g.simd_gt(c)),
                large: flags(magnitude.simd_gt(limit as i32)),
            };
            (bits, magnitude.to_float::<S::f32s>() * gain)
        });
        if tap.steps[1] == Tap::UPRIGHT[1] {
            let sample = inlined!(|at, odd: usize| quarter(
                at,
                odd,
                dot(corners[odd], at, top) + dot(corners[2 + odd], at, bottom)
            ));
            return self
                .each(inlined!(|at| Sample::from_quarters(inlined!(|k| sample(at + k / 2 * n, k % 2)))));
        }
        // In this plane of a volume a tap's corners are not neighbours in memory, so each corner needs
        // a dot product of its own.
        let term = inlined!(|at, odd: usize, k: usize| {
            dot(corners[k], at, if odd == 0 { pair(tap.whole[k], 0) } else { pair(0, tap.whole[k]) })
        });
        let sample = inlined!(|at, odd| quarter(
            at,
            odd,
            sum([term(at, odd, 0), term(at, odd, 1), term(at, odd, 2), term(at, odd, 3)])
        ));
        self.each(inlined!(|at| Sample::from_quarters(inlined!(|k| sample(at + k / 2 * n, k % 2)))));
    }

    #[inline(always)]
    pub(super) fn integers37(self, pixels: &Raster<f64>) {
        let (simd, tap, window) = (self.simd, self.tap, Window::new(pixels, self.tap, &self.run));
        let (weights, total) = (tap.whole.map(f64::from), f64::from(tap.whole_sum()));
        self.gaps::<f64>(
            tap.whole_unit,
            inlined!(|at| {
                let g: S::f64s = sum(window.terms(simd, at, weights));
                Gap::exact(g - load::<S, S::f64s>(simd, window.centre, at) * total, tap.whole_unit)
            }),
        );
    }

    /// Sweeps integers too wide for exact products in float64. Each pixel is split into two 32-bit
    /// halves, so that the centre is subtracted before anything is rounded.
    #[inline(always)]
    pub(super) fn integers64(self, pixels: &Raster<u64>) {
        let (simd, tap, window) = (self.simd, self.tap, Window::new(pixels, self.tap, &self.run));
        // Placing the halves in the mantissas of 2^84 and 2^52 converts them to floats exactly, plus
        // those powers of two. The powers cancel when the centre is subtracted.
        let split = inlined!(|pixels: &[u64], at: usize| -> [S::f64s; 2] {
            let pixels: S::u64s = load(simd, pixels, at);
            let (high, low) = (2f64.powi(84).to_bits(), 2f64.powi(52).to_bits());
            [(pixels >> 32 | high).bitcast(), (pixels & 0xffff_ffff | low).bitcast()]
        });
        let weights = tap.whole.map(f64::from);
        self.gaps::<f64>(
            tap.whole_unit,
            inlined!(|at| {
                let term = inlined!(|k: usize| {
                    let ([high, low], centre) = (split(window.corners[k], at), split(window.centre, at));
                    ((high - centre[0]) + (low - centre[1])) * weights[k]
                });
                Gap::exact(sum([term(0), term(1), term(2), term(3)]), tap.whole_unit)
            }),
        );
    }
}
