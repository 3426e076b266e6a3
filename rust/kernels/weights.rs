//! Interpolation weights as 16-bit integers, chosen so that integer images keep their exact ties.

use crate::simd::{inlined, vectorized};

/// The largest scale that is tried. Even after rounding, the sum of the weights then fits an `i16`, and
/// a weighted difference of 16-bit pixels fits an `i32`.
const LARGEST_SUM: usize = 32760;

/// Returns integers in nearly the proportions of `weights`, which must sum to 1.
///
/// Rounding at a fixed scale would err by up to half a unit, and a sample that equals its centre could
/// come out above or below it. But only proportions matter, so this tries every scale and keeps the one
/// with the least relative error. The weights then fall within about 1/30 of a unit of integers, or one
/// part in a million.
///
/// A tie means `sum(n * weight) = 0`, where the integers `n` are the corners minus the centre. With the
/// rounded weights, that sum is an integer of magnitude at most `sum(|n|) / 30`. So it is still zero
/// for the small `n` that a ring's geometry gives, and hence for all their multiples and sums.
pub fn whole_weights(weights: [f64; 4]) -> [i16; 4] {
    let errors: Vec<f64> = vectorized(inlined!(|| {
        let mut errors = vec![0.0; LARGEST_SUM];
        for (error, scale) in errors.iter_mut().zip(1i32..) {
            let miss = |weight: f64| {
                let scaled = weight * f64::from(scale);
                (scaled - scaled.round_ties_even()).abs()
            };
            let [a, b, c, d] = weights;
            *error = (miss(a) + miss(b) + miss(c) + miss(d)) / f64::from(scale);
        }
        errors
    }));
    // Among equally good scales, take the largest, so that the smallest weight has the most units.
    let best = (0..LARGEST_SUM).rev().min_by(|&a, &b| errors[a].total_cmp(&errors[b]));
    let scale = best.map_or(1.0, |index| index as f64 + 1.0);
    // A positive weight never rounds to 0, so its corner still decides the sign when the others tie.
    weights.map(|weight| ((weight * scale).round() as i16).max(i16::from(weight > 0.0)))
}
