//! How a vector of samples is interpolated and compared with its centres, for each kind of pixel.
//!
//! Every kind yields the same [`Sample`], so the rules and loops that use it are written once.
//! Nothing here fuses a multiply with an add: that would round differently from CPU to CPU.

mod floats;
mod integers;

use std::ops::Range;

use fearless_simd::prelude::*;
pub use floats::{Float, Reals, Singles, Smoothed};

use super::flags::{Flags, weave};
use super::patterns::RUN;
use super::ring::Tap;
use crate::image::{Offset, Raster, Rect};
use crate::simd::inlined;

/// A tile, ready to be sampled.
pub enum Pixels {
    /// Integers whose values span at most 16 bits, centred on zero.
    Integers16(Raster<i16>),
    /// Integers whose values span at most 37 bits, less their least.
    Integers37(Raster<f64>),
    /// Any other integers, less their least.
    Integers64(Raster<u64>),
    Singles(Singles),
    /// `signed` if any pixel may be negative.
    Doubles {
        reals: Reals<f64>,
        signed: bool,
    },
    Smoothed(Smoothed),
}

impl Pixels {
    /// Up to here, sums of pixels times whole weights are exact in float64.
    pub const SPAN_37: u64 = 1 << 37;

    pub fn rect(&self) -> Rect {
        match self {
            Self::Integers16(pixels) => pixels.rect,
            Self::Integers64(pixels) => pixels.rect,
            Self::Integers37(pixels) => pixels.rect,
            Self::Singles(singles) => singles.reals.pixels.rect,
            Self::Doubles { reals, .. } => reals.pixels.rect,
            Self::Smoothed(image) => image.pixels.rect,
        }
    }

    /// Prepares for taps with these [`Tap::steps`], if they are not the upright ones.
    pub fn orient(&mut self, steps: [Offset; 2]) {
        if let Self::Singles(singles) = self {
            singles.orient(steps);
        }
    }

    /// How many times the bits of a sample have been woven: see [`super::flags`].
    pub fn rounds(&self) -> u32 {
        match self {
            Self::Integers16(_) => 1,
            Self::Singles(_) | Self::Smoothed(_) => 2,
            Self::Integers37(_) | Self::Integers64(_) | Self::Doubles { .. } => 3,
        }
    }

    /// Whether [`Sample::magnitudes`] are of the even and then the odd pixels of each half. Otherwise
    /// they are in order.
    pub fn alternates(&self) -> bool {
        matches!(self, Self::Integers16(_))
    }

    /// Visits `tap` at every position of `run`, which is whole blocks and at most [`RUN`] long.
    /// `threshold` is for [`Bits::large`].
    #[inline(always)]
    pub fn sweep<S: Simd>(
        &self,
        simd: S,
        tap: &Tap,
        threshold: f64,
        run: Range<usize>,
        visit: impl Visit<S>,
    ) {
        let sweep = Sweep { simd, tap, threshold, run, visit };
        match self {
            Self::Integers16(pixels) => sweep.integers16(pixels),
            Self::Integers37(pixels) => sweep.integers37(pixels),
            Self::Integers64(pixels) => sweep.integers64(pixels),
            Self::Singles(singles) => sweep.singles(singles),
            Self::Doubles { reals, signed } => sweep.doubles(reals, *signed),
            Self::Smoothed(image) => sweep.smoothed(image),
        }
    }
}

/// Takes the samples of one tap, each with its position in the run.
pub trait Visit<S: Simd>: FnMut(usize, Sample<S>) {}
impl<S: Simd, F: FnMut(usize, Sample<S>)> Visit<S> for F {}

/// The arguments of [`Pixels::sweep`]. It has a method for each kind of pixel.
struct Sweep<'a, S, F> {
    simd: S,
    tap: &'a Tap,
    threshold: f64,
    run: Range<usize>,
    visit: F,
}

impl<S: Simd, F: Visit<S>> Sweep<'_, S, F> {
    #[inline(always)]
    fn each(mut self, sample: impl Fn(usize) -> Sample<S>) {
        // In this form the compiler sees that every load is within bounds.
        let (len, mut at) = (self.run.len(), 0);
        while at < RUN && at + S::u8s::LEN <= len {
            (self.visit)(at, sample(at));
            at += S::u8s::LEN;
        }
    }
}

/// What can be asked of the difference `d` between a sample and its centre. A tie has `d = 0`.
#[derive(Clone, Copy)]
pub struct Bits<S: Simd> {
    /// `d >= 0`.
    pub at_least: Flags<S>,
    /// `d > 0`.
    pub above: Flags<S>,
    /// `|d|` is above the threshold.
    pub large: Flags<S>,
}

impl<S: Simd> Bits<S> {
    #[inline(always)]
    fn weave<const BYTES: usize>(self, other: Self) -> Self {
        Self {
            at_least: weave::<S, BYTES>(self.at_least, other.at_least),
            above: weave::<S, BYTES>(self.above, other.above),
            large: weave::<S, BYTES>(self.large, other.large),
        }
    }
}

/// One tap at as many pixels as a vector has bytes. The compiler drops whatever goes unused.
#[derive(Clone, Copy)]
pub struct Sample<S: Simd> {
    pub bits: Bits<S>,
    /// `|d|`.
    pub magnitudes: [S::f32s; 4],
}

impl<S: Simd> Sample<S> {
    /// From the bits, in 16-bit lanes, and the magnitudes of each half.
    #[inline(always)]
    fn from_halves(half: impl Fn(usize) -> (Bits<S>, [S::f32s; 2])) -> Self {
        let ((first, [a, b]), (second, [c, d])) = (half(0), half(1));
        Self { bits: first.weave::<1>(second), magnitudes: [a, b, c, d] }
    }

    /// From the bits, in 32-bit lanes, and the magnitudes of each quarter.
    #[inline(always)]
    fn from_quarters(quarter: impl Fn(usize) -> (Bits<S>, S::f32s)) -> Self {
        Self::from_halves(inlined!(|half| {
            let ((first, a), (second, b)) = (quarter(2 * half), quarter(2 * half + 1));
            (first.weave::<2>(second), [a, b])
        }))
    }
}
