//! Rules, which decide whether a sample's bit is 1 from `d`, the sample minus its centre.

use std::ops::{BitAnd, BitOr, Not};

use super::lanes::Bits;

/// A rule gives each sample one bit in each of `N` patterns. A tuple of rules is a rule too, and lets
/// them share one pass of sampling. That pass has only one threshold, so every rule of a tuple but the
/// last must be a [`Sign`].
pub trait Rule<const N: usize>: Copy {
    /// What [`Bits::large`] compares `|d|` with.
    fn threshold(self) -> f64 {
        0.0
    }

    /// The comparisons that the rule needs.
    fn pick(sample: Bits) -> [u64; N];

    /// Turns those into its bits. This comes later, when a vector holds the bits of many samples.
    #[inline(always)]
    fn combine<V: Logic>(self, picked: [V; N]) -> [V; N] {
        picked
    }
}

pub trait Logic: Copy + Not<Output = Self> + BitAnd<Output = Self> + BitOr<Output = Self> {}
impl<V: Copy + Not<Output = V> + BitAnd<Output = V> + BitOr<Output = V>> Logic for V {}

/// A rule that needs no threshold.
pub trait Sign: Rule<1> {}

/// Lowers a threshold by a relative 1e-5. A threshold is often a mean of differences. If those are all
/// equal, as on a ramp, they must reach their own mean in spite of rounding.
pub fn lowered(threshold: f64) -> f64 {
    threshold * (1.0 - 1e-5)
}

macro_rules! signs {
    ($($(#[$doc:meta])* $name:ident => |$comparison:ident| $bit:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name;

        impl Sign for $name {}

        impl Rule<1> for $name {
            #[inline(always)]
            fn pick(sample: Bits) -> [u64; 1] {
                [sample.$comparison]
            }

            #[inline(always)]
            fn combine<V: Logic>(self, [$comparison]: [V; 1]) -> [V; 1] {
                [$bit]
            }
        }
    )*};
}

signs! {
    /// The sign bit of LBP: `d >= 0`.
    AtLeast => |below| !below;
    /// `d > 0`.
    Above => |above| above;
    /// `d <= 0`.
    AtMost => |above| !above;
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
    fn pick(sample: Bits) -> [u64; 1] {
        [sample.large]
    }

    #[inline(always)]
    fn combine<V: Logic>(self, [large]: [V; 1]) -> [V; 1] {
        [if self.0 == 0.0 { large | !large } else { large }]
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
    fn pick(sample: Bits) -> [u64; 2] {
        [sample.large, sample.negative]
    }

    #[inline(always)]
    fn combine<V: Logic>(self, [large, negative]: [V; 2]) -> [V; 2] {
        [large & !negative, large & negative]
    }
}

impl<A: Sign, B: Rule<1>> Rule<2> for (A, B) {
    fn threshold(self) -> f64 {
        self.1.threshold()
    }

    #[inline(always)]
    fn pick(sample: Bits) -> [u64; 2] {
        [A::pick(sample)[0], B::pick(sample)[0]]
    }

    #[inline(always)]
    fn combine<V: Logic>(self, [a, b]: [V; 2]) -> [V; 2] {
        [self.0.combine([a])[0], self.1.combine([b])[0]]
    }
}

impl<A: Sign, B: Sign, C: Rule<1>> Rule<3> for (A, B, C) {
    fn threshold(self) -> f64 {
        self.2.threshold()
    }

    #[inline(always)]
    fn pick(sample: Bits) -> [u64; 3] {
        [A::pick(sample)[0], B::pick(sample)[0], C::pick(sample)[0]]
    }

    #[inline(always)]
    fn combine<V: Logic>(self, [a, b, c]: [V; 3]) -> [V; 3] {
        [self.0.combine([a])[0], self.1.combine([b])[0], self.2.combine([c])[0]]
    }
}
