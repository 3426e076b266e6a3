//! What makes a sample's bit 1, given its difference `d` from the centre.

use fearless_simd::prelude::*;

use super::flags::Flags;
use super::lanes::{Pixels, Sample};
use super::ring::Ring;
use super::sampling::add_magnitudes;
use super::simd::{inlined, load};
use crate::error::Result;
use crate::image::{Raster, Rect};

/// Gives a sample one bit in each of `N` codes. A tuple of rules shares the sampling.
pub trait Rule<const N: usize>: Copy {
    /// `at` is the position of the sample's first pixel.
    fn bits<S: Simd>(self, sample: &Sample<S>, at: usize) -> [Flags<S>; N];
}

/// A threshold less a relative 1e-5, so that equal differences, as on a ramp, reach their own mean
/// in spite of rounding.
pub fn lowered(threshold: f64) -> f32 {
    (threshold * (1.0 - 1e-5)) as f32
}

macro_rules! rules {
    ($($(#[$doc:meta])* $name:ident $(($threshold:ident))? => |$sample:ident| $bit:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name $((pub rules!(@type $threshold)))?;

        impl Rule<1> for $name {
            #[inline(always)]
            fn bits<S: Simd>(self, $sample: &Sample<S>, _: usize) -> [Flags<S>; 1] {
                $(let $threshold = self.0;)?
                [$bit]
            }
        }
    )*};
    (@type $threshold:ident) => { f32 };
}

rules! {
    /// The sign bit of LBP: `d >= 0`.
    AtLeast => |sample| sample.at_least;
    /// `d > 0`.
    Above => |sample| sample.above;
    /// `|d| >= t`.
    Magnitude(t) => |sample| sample.satisfies(inlined!(|d, _| d.abs().simd_ge(t)));
    /// `d >= t`.
    Rise(t) => |sample| sample.satisfies(inlined!(|d, _| d.simd_ge(t)));
    /// `d <= -t`.
    Fall(t) => |sample| sample.satisfies(inlined!(|d, _| d.simd_le(-t)));
}

/// `|d|` is at least its mean round the same ring.
pub struct RingMagnitude {
    /// In the order of [`Sample::differences`].
    sums: Raster<f32>,
    share: f32,
}

impl RingMagnitude {
    /// For coding the same `area`, and so in the same runs.
    pub fn new(pixels: &Pixels, ring: &Ring, area: Rect) -> Result<Self> {
        Ok(Self {
            sums: add_magnitudes(pixels, ring, area, false)?,
            share: lowered(1.0 / ring.points() as f64),
        })
    }
}

impl Rule<1> for &RingMagnitude {
    #[inline(always)]
    fn bits<S: Simd>(self, sample: &Sample<S>, at: usize) -> [Flags<S>; 1] {
        [sample.satisfies(inlined!(|d: S::f32s, first| d
            .abs()
            .simd_ge(load::<S, S::f32s>(d.token(), &self.sums, at + first) * self.share)))]
    }
}

impl<A: Rule<1>, B: Rule<1>> Rule<2> for (A, B) {
    #[inline(always)]
    fn bits<S: Simd>(self, sample: &Sample<S>, at: usize) -> [Flags<S>; 2] {
        [self.0.bits(sample, at)[0], self.1.bits(sample, at)[0]]
    }
}

impl<A: Rule<1>, B: Rule<1>, C: Rule<1>> Rule<3> for (A, B, C) {
    #[inline(always)]
    fn bits<S: Simd>(self, sample: &Sample<S>, at: usize) -> [Flags<S>; 3] {
        [self.0.bits(sample, at)[0], self.1.bits(sample, at)[0], self.2.bits(sample, at)[0]]
    }
}
