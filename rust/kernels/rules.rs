//! Rules, which decide whether a sample's bit is 1 from `d`, the sample minus its centre.

use fearless_simd::prelude::*;

use super::flags::Flags;
use super::lanes::Bits;

/// A rule gives each sample one bit in each of `N` patterns. A tuple of rules is a rule too, and lets
/// them share one pass of sampling. That pass has only one threshold, so every rule of a tuple but the
/// last must be a [`Sign`].
pub trait Rule<const N: usize>: Copy {
    /// What [`Bits::large`] compares `|d|` with.
    fn threshold(self) -> f64 {
        0.0
    }

    fn bits<S: Simd>(self, sample: Bits<S>) -> [Flags<S>; N];
}

/// A rule that needs no threshold.
pub trait Sign: Rule<1> {}

/// Lowers a threshold by a relative 1e-5. A threshold is often a mean of differences. If those are all
/// equal, as on a ramp, they must reach their own mean in spite of rounding.
pub fn lowered(threshold: f64) -> f64 {
    threshold * (1.0 - 1e-5)
}

macro_rules! signs {
    ($($(#[$doc:meta])* $name:ident => |$sample:ident| $bit:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name;

        impl Sign for $name {}

        impl Rule<1> for $name {
            #[inline(always)]
            fn bits<S: Simd>(self, $sample: Bits<S>) -> [Flags<S>; 1] {
                [$bit]
            }
        }
    )*};
}

signs! {
    /// The sign bit of LBP: `d >= 0`.
    AtLeast => |sample| sample.at_least;
    /// `d > 0`.
    Above => |sample| sample.above;
    /// `d <= 0`.
    AtMost => |sample| !sample.above;
}

/// `|d|` reaches a threshold, which must have been [`lowered`] already. The bit is 1 if `|d|` is above
/// the value held here, and always 1 if that value is 0.
#[derive(Clone, Copy)]
pub struct Magnitude(pub f64);

impl Rule<1> for Magnitude {
    fn threshold(self) -> f64 {
        self.0
    }

    #[inline(always)]
    fn bits<S: Simd>(self, sample: Bits<S>) -> [Flags<S>; 1] {
        [sample.large | u8::from(self.0 == 0.0).wrapping_neg()]
    }
}

/// Two bits: `d > t` and `d < -t`, where the threshold `t` must have been [`lowered`] already.
#[derive(Clone, Copy)]
pub struct Beyond(pub f64);

impl Rule<2> for Beyond {
    fn threshold(self) -> f64 {
        self.0
    }

    #[inline(always)]
    fn bits<S: Simd>(self, sample: Bits<S>) -> [Flags<S>; 2] {
        [sample.large & sample.above, sample.large & !sample.above]
    }
}

impl<A: Sign, B: Rule<1>> Rule<2> for (A, B) {
    fn threshold(self) -> f64 {
        self.1.threshold()
    }

    #[inline(always)]
    fn bits<S: Simd>(self, sample: Bits<S>) -> [Flags<S>; 2] {
        [self.0.bits(sample)[0], self.1.bits(sample)[0]]
    }
}

impl<A: Sign, B: Sign, C: Rule<1>> Rule<3> for (A, B, C) {
    fn threshold(self) -> f64 {
        self.2.threshold()
    }

    #[inline(always)]
    fn bits<S: Simd>(self, sample: Bits<S>) -> [Flags<S>; 3] {
        [self.0.bits(sample)[0], self.1.bits(sample)[0], self.2.bits(sample)[0]]
    }
}
