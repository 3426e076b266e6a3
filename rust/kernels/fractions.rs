//! Exact comparison of sums of fractions.

use std::cmp::Ordering;

/// The exact sign of `sum(numerators / denominators)`.
pub fn sign_of_sum(numerators: [i64; 4], denominators: [u64; 4]) -> Ordering {
    // The question is whether `a / b`, the sum of the first two terms, exceeds `c / d`, the negated sum
    // of the others. Where cross-multiplying would overflow, a step of Euclid's algorithm compares the
    // whole parts, and then goes on with the reciprocals of the remainders.
    let half = |k: usize| {
        let (p, q) = (i128::from(denominators[k]), i128::from(denominators[k + 1]));
        (i128::from(numerators[k]) * q + i128::from(numerators[k + 1]) * p, p * q)
    };
    let ((mut a, mut b), (c, mut d)) = (half(0), half(2));
    let mut c = -c;
    loop {
        if let (Some(left), Some(right)) = (a.checked_mul(d), c.checked_mul(b)) {
            return left.cmp(&right);
        }
        let (rest_a, rest_c) = (a.rem_euclid(b), c.rem_euclid(d));
        if a.div_euclid(b) != c.div_euclid(d) || rest_a == 0 || rest_c == 0 {
            return (a.div_euclid(b), rest_a).cmp(&(c.div_euclid(d), rest_c));
        }
        (a, b, c, d) = (d, rest_c, b, rest_a);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_that_floats_cannot_tell_apart_are_ordered() {
        let (p, q) = (3_000_000_000_019i64, 7_000_000_000_003i64);
        let denominators = [p as u64, q as u64, 3 * p as u64, 5 * q as u64];
        assert!(sign_of_sum([p - 1, 11, 3 - 3 * p, -55], denominators).is_eq());
        assert!(sign_of_sum([p - 1, 11, 3 - 3 * p, -54], denominators).is_gt());
        assert!(sign_of_sum([p - 1, 11, 2 - 3 * p, -55], denominators).is_lt());
    }
}
