//! Samples of integer pixels. They use the integer weights [`Tap::whole`], so ties need no tolerance.

use fearless_simd::prelude::*;

use super::floats::{Gap, Weights};
use super::{Bits, Kind, Sample, Window};
use crate::image::Raster;
use crate::kernels::interpolation::sum;
use crate::kernels::ring::{Place, Tap};
use crate::simd::{inlined, load};

/// A pairwise dot product weighs two neighbouring pixels and adds them in a 32-bit lane. One load thus
/// serves every other pixel, so the even and the odd pixels are computed separately. `ADJACENT` says
/// whether a quad's left and right corners are neighbours in memory. In a volume's zy plane they are
/// not.
#[derive(Clone, Copy)]
pub struct Integers16<'a, const ADJACENT: bool>(pub &'a Raster<i16>);

/// Each `i32` that weighs pixels is a pair of `i16`.
pub struct PairedWeights {
    top: i32,
    bottom: i32,
    /// The weights of an even and of an odd centre: minus the sum of the corners' weights.
    centre: [i32; 2],
    /// The threshold in the unit of the weighted sum, rounded down and saturated. That suits a test of
    /// `magnitude > limit`.
    limit: i32,
    /// What turns the weighted sum into `d`.
    gain: f32,
}

impl<const ADJACENT: bool> Kind for Integers16<'_, ADJACENT> {
    type Pixel = i16;
    type Weights = PairedWeights;

    fn pixels(&self) -> &Raster<i16> {
        self.0
    }

    fn weights(self, tap: &Tap, threshold: f64) -> PairedWeights {
        let pair = |left: i16, right: i16| i32::from(right) << 16 | i32::from(left.cast_unsigned());
        let most = if tap.place == Place::Pixel { u16::MAX.into() } else { i32::MAX };
        PairedWeights {
            top: pair(tap.whole[0], tap.whole[1]),
            bottom: pair(tap.whole[2], tap.whole[3]),
            centre: [pair(-tap.whole_sum(), 0), pair(0, -tap.whole_sum())],
            limit: most.min((threshold * tap.whole_unit) as i32),
            gain: tap.whole_unit.recip() as f32,
        }
    }

    #[inline(always)]
    fn on_pixel<S: Simd>(simd: S, window: Window<i16>, weights: &PairedWeights) -> Sample<S> {
        Sample::from_halves(inlined!(|half: usize| {
            let vector = inlined!(|pixels| load::<S, S::i16s>(simd, pixels, half * S::i16s::LEN));
            let (g, c) = (vector(window.corners[0]), vector(window.centre));
            let magnitude = (g.max(c) - g.min(c)).cast_unsigned();
            let bits = Bits {
                below: g.simd_lt(c),
                negative: g.simd_lt(c),
                above: g.simd_gt(c),
                large: magnitude.simd_gt(weights.limit as u16),
            };
            let pairs: S::u32s = magnitude.bitcast();
            (bits, [(pairs & 0xffff).cast_signed().to_float(), (pairs >> 16).cast_signed().to_float()])
        }))
    }

    #[inline(always)]
    fn between<S: Simd>(simd: S, window: Window<i16>, weights: &PairedWeights) -> Sample<S> {
        let Window { centre, corners, .. } = window;
        let vector = inlined!(|pixels, half: usize| load::<S, S::i16s>(simd, pixels, half * S::i16s::LEN));
        let dot = inlined!(|pairs: S::i16s, weights: i32| {
            pairs.pairwise_dot_product(S::i32s::splat(simd, weights).bitcast::<S::i16s>())
        });
        // The left and right corners of row 0 or 1 of the quads, side by side for every other pixel.
        let pairs = inlined!(|half, row: usize, odd: usize| {
            let [left, right] = [vector(corners[2 * row], half), vector(corners[2 * row + 1], half)];
            match (ADJACENT, odd) {
                (true, _) => [left, right][odd],
                (false, 0) => {
                    upper_halves::<S>(left.bitcast::<S::i32s>() << 16, right.bitcast::<S::i32s>() << 16)
                }
                (false, _) => upper_halves::<S>(left.bitcast(), right.bitcast()),
            }
        });
        Sample::from_halves(inlined!(|half| {
            let difference = inlined!(|odd: usize| {
                dot(vector(centre, half), weights.centre[odd])
                    + dot(pairs(half, 0, odd), weights.top)
                    + dot(pairs(half, 1, odd), weights.bottom)
            });
            let (even, odd): (S::i32s, S::i32s) = (difference(0), difference(1));
            let limit = S::i32s::splat(simd, weights.limit);
            let bits = Bits {
                below: upper_halves::<S>(even, odd).simd_lt(0),
                negative: upper_halves::<S>(even, odd).simd_lt(0),
                above: upper_halves::<S>(-even, -odd).simd_lt(0),
                large: upper_halves::<S>(limit - even.abs(), limit - odd.abs()).simd_lt(0),
            };
            let magnitude = inlined!(|d: S::i32s| d.abs().to_float::<S::f32s>() * weights.gain);
            (bits, [magnitude(even), magnitude(odd)])
        }))
    }

    #[inline(always)]
    fn in_order<S: Simd>([a, b, c, d]: [S::f32s; 4]) -> [S::f32s; 4] {
        let ((a, b), (c, d)) = (a.interleave(b), c.interleave(d));
        [a, b, c, d]
    }
}

/// Takes the upper half of each lane, which holds its sign, from `even` and `odd` in turn.
#[inline(always)]
fn upper_halves<S: Simd>(even: S::i32s, odd: S::i32s) -> S::i16s {
    ((even.cast_unsigned() >> 16) | (odd.cast_unsigned() & 0xffff_0000)).bitcast()
}

/// The tap's integer weights, for lanes that hold float64.
fn wide_weights(tap: &Tap, threshold: f64) -> Weights<f64> {
    Weights::new(tap, tap.whole.map(f64::from), tap.whole_unit.recip(), threshold)
}

/// Integers of up to 37 bits. With weights of 15 bits, their weighted sums are exact in float64.
#[derive(Clone, Copy)]
pub struct Integers37<'a>(pub &'a Raster<f64>);

impl Kind for Integers37<'_> {
    type Pixel = f64;
    /// The corners' weights, and their sum.
    type Weights = (Weights<f64>, f64);

    fn pixels(&self) -> &Raster<f64> {
        self.0
    }

    fn weights(self, tap: &Tap, threshold: f64) -> Self::Weights {
        (wide_weights(tap, threshold), tap.whole_sum().into())
    }

    #[inline(always)]
    fn on_pixel<S: Simd>(simd: S, window: Window<f64>, (weights, _): &Self::Weights) -> Sample<S> {
        weights.of_pixel(simd, window)
    }

    #[inline(always)]
    fn between<S: Simd>(simd: S, window: Window<f64>, (weights, total): &Self::Weights) -> Sample<S> {
        weights.sample(inlined!(|at| {
            let centre: S::f64s = load(simd, window.centre, at);
            Gap::exact(sum(window.terms(simd, at, weights.corners)) - centre * *total, weights.gain)
        }))
    }
}

/// Integers too wide for exact products in float64. Each pixel is split into two 32-bit halves, so that
/// the centre is subtracted before anything is rounded.
#[derive(Clone, Copy)]
pub struct Integers64<'a>(pub &'a Raster<u64>);

impl Kind for Integers64<'_> {
    type Pixel = u64;
    type Weights = Weights<f64>;

    fn pixels(&self) -> &Raster<u64> {
        self.0
    }

    fn weights(self, tap: &Tap, threshold: f64) -> Weights<f64> {
        wide_weights(tap, threshold)
    }

    #[inline(always)]
    fn on_pixel<S: Simd>(simd: S, window: Window<u64>, weights: &Weights<f64>) -> Sample<S> {
        weights.sample::<S>(inlined!(|at| Gap::exact(step(simd, window, 0, at), weights.gain)))
    }

    #[inline(always)]
    fn between<S: Simd>(simd: S, window: Window<u64>, weights: &Weights<f64>) -> Sample<S> {
        weights.sample::<S>(inlined!(|at| {
            let term = inlined!(|k: usize| step(simd, window, k, at) * weights.corners[k]);
            Gap::exact(sum([term(0), term(1), term(2), term(3)]), weights.gain)
        }))
    }
}

/// Corner `k` less the centre, for the vector of pixels at `at`.
#[inline(always)]
fn step<S: Simd>(simd: S, window: Window<u64>, k: usize, at: usize) -> S::f64s {
    // Placing the halves in the mantissas of 2^84 and 2^52 converts them to floats exactly, plus those
    // powers of two. The powers cancel when the centre is subtracted.
    let split = inlined!(|pixels: &[u64]| -> [S::f64s; 2] {
        let pixels: S::u64s = load(simd, pixels, at);
        let (high, low) = (2f64.powi(84).to_bits(), 2f64.powi(52).to_bits());
        [(pixels >> 32 | high).bitcast(), (pixels & 0xffff_ffff | low).bitcast()]
    });
    let ([high, low], centre) = (split(window.corners[k]), split(window.centre));
    (high - centre[0]) + (low - centre[1])
}
