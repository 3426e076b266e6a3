//! Interpolation weights as 16-bit whole numbers.

use crate::simd::{inlined, vectorized};

/// With room for rounding, a sum of weights fits an `i16`, and a weighted difference of 16-bit
/// pixels an `i32`.
const LARGEST_SUM: usize = 32760;

/// Whole numbers in nearly the proportions of `weights`, which sum to 1.
///
/// Rounding to a fixed scale would err by up to half a unit, and miss ties. But only proportions
/// matter, so this tries every scale and keeps the one where all four weights fall nearest to whole
/// numbers: within about 1/30 of a unit, or one part in a million. A tie is a relation
/// `sum(n * weight) = 0` with whole `n`. In the rounded weights that sum is a whole number of at
/// most `sum(|n|) / 30`, and so is zero too for the small `n` of a ring's geometry, and for all
/// their multiples and sums.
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
    // Of equally good scales the largest is taken, which leaves most room below the least weight.
    let best = (0..LARGEST_SUM).rev().min_by(|&a, &b| errors[a].total_cmp(&errors[b]));
    let scale = best.map_or(1.0, |index| index as f64 + 1.0);
    // A corner that counts at all must still break a tie between the others.
    weights.map(|weight| ((weight * scale).round() as i16).max(i16::from(weight > 0.0)))
}
