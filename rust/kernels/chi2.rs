//! The chi-square distance: the sum of `(a - b)^2 / (a + b)`, with 0/0 = 0.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, f64x8};

use super::lanes::Float;
use crate::simd::{inlined, level};

/// A float type that distances are computed in. Its `Wide` vectors have 512 bits on every CPU, so the
/// terms are always added in the same order.
pub trait Real: Float + Send + Sync + Into<f64> {
    type Wide<S: Simd>: SimdFloat<S, Element = Self>;
    /// Rows are scaled so that their largest value is about `2^TOP`. The products of three values in
    /// [`distances`] then stay finite, and the squares of far smaller values do not become subnormal.
    const TOP: i32;
    /// Scaling is safe only if the largest value is at most `2^SPAN` times the least positive one.
    const SPAN: i32;
    /// Stands in for a denominator of zero. Its square is a normal number.
    const TINY: Self;
}

impl Real for f32 {
    type Wide<S: Simd> = f32x16<S>;
    const TOP: i32 = 39;
    const SPAN: i32 = 47;
    const TINY: Self = 2e-19;
}

impl Real for f64 {
    type Wide<S: Simd> = f64x8<S>;
    const TOP: i32 = 330;
    const SPAN: i32 = 500;
    const TINY: Self = 2e-154;
}

/// Rows are padded with zeros to a multiple of this many values.
pub const STEP: usize = 32;

/// Writes the distance from `row` to each of the rows packed in `others`.
///
/// `scale` is the factor that the rows were multiplied by, if they were scaled as [`Real`] asks.
/// Division is the slowest step, so two terms of scaled rows share one division:
/// `p/q + r/s = (ps + rq) / qs`. The results are divided by `scale` again.
pub fn distances<T: Real>(row: &[T], others: &[T], scale: Option<f64>, out: &mut [T]) {
    #[inline(always)]
    fn distance<S: Simd, T: Real, const SCALED: bool>(simd: S, a: &[T], b: &[T]) -> T {
        let n = T::Wide::<S>::LEN;
        let zero = T::Wide::<S>::splat(simd, T::default());
        let mut sums = zero;
        for (a, b) in a.chunks_exact(2 * n).zip(b.chunks_exact(2 * n)) {
            let term = inlined!(|at: usize| {
                let (a, b) =
                    (T::Wide::from_slice(simd, &a[at..at + n]), T::Wide::from_slice(simd, &b[at..at + n]));
                (a - b, a + b)
            });
            let ((d, q), (e, s)) = (term(0), term(n));
            if SCALED {
                let (q, s) = (q.max(T::TINY), s.max(T::TINY));
                sums += (d * d * s + e * e * q) / (q * s);
            } else {
                sums += d / q.simd_eq(zero).select(zero + T::TINY, q) * d
                    + e / s.simd_eq(zero).select(zero + T::TINY, s) * e;
            }
        }
        let mut sums = sums.to_array();
        let (sums, mut half) = (sums.as_mut(), n / 2);
        while half > 0 {
            for lane in 0..half {
                let other = sums[lane + half];
                sums[lane] += other;
            }
            half /= 2;
        }
        sums[0]
    }
    let unscale = scale.map(f64::recip);
    dispatch!(level(), simd => for (out, other) in out.iter_mut().zip(others.chunks_exact(row.len())) {
        *out = match unscale {
            Some(unscale) => T::narrow(distance::<_, T, true>(simd, row, other).into() * unscale),
            None => distance::<_, T, false>(simd, row, other),
        };
    });
}
