//! Interpolates a vector of samples and compares them with their centres, for each kind of pixel.
//!
//! To *sweep* a tap (one sample position of a ring) is to compute it at every pixel of a run (a range
//! of consecutive positions in a raster). `d` is a sample minus its centre. A *tie* is a sample that
//! counts as equal to its centre: exactly for integers, and within rounding error for floats.
//!
//! Every kind of pixel yields the same [`Sample`], so the rules and loops that use it are written once.
//! Nothing here fuses a multiply with an add, because that would round differently from CPU to CPU.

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

/// A tile's pixels, converted to the form in which they are sampled.
pub enum Pixels {
    /// Integers whose range fits 16 bits, shifted into the range of `i16`.
    Integers16(Raster<i16>),
    /// Integers whose range fits 37 bits, minus the least value.
    Integers37(Raster<f64>),
    /// Any other integers, minus the least value.
    Integers64(Raster<u64>),
    Singles(Singles),
    /// Float64 pixels. `signed` says whether any of them may be negative.
    Doubles {
        reals: Reals<f64>,
        signed: bool,
    },
    Smoothed(Smoothed),
}

impl Pixels {
    /// For integers whose range is below this, sums of pixels times integer weights are exact in
    /// float64.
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

    /// Prepares for taps with these [`Tap::steps`]. New pixels are ready for [`Tap::UPRIGHT`].
    pub fn orient(&mut self, steps: [Offset; 2]) {
        if let Self::Singles(singles) = self {
            singles.orient(steps);
        }
    }

    /// How many rounds of weaving a sample's bits have been through: see [`super::flags`].
    pub fn rounds(&self) -> u32 {
        match self {
            Self::Integers16(_) => 1,
            Self::Singles(_) | Self::Smoothed(_) => 2,
            Self::Integers37(_) | Self::Integers64(_) | Self::Doubles { .. } => 3,
        }
    }

    /// Whether the four vectors of [`Sample::magnitudes`] hold the even and the odd pixels of the first
    /// half, and then those of the second half. Otherwise the pixels are in order.
    pub fn alternates(&self) -> bool {
        matches!(self, Self::Integers16(_))
    }

    /// Computes `tap` at every position of `run`, and passes each vector of samples to `visit`. `run`
    /// must be a whole number of blocks, and at most [`RUN`] long. `threshold` is for [`Bits::large`].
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

/// A callback that takes a position, counted from the start of the run, and the samples that start
/// there.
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

/// The comparisons that rules can use, of the difference `d` between a sample and its centre. A tie
/// counts as `d = 0`.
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

/// One tap's results at as many consecutive pixels as a vector has bytes. Once this is inlined, the
/// compiler drops the work for any field that goes unused.
#[derive(Clone, Copy)]
pub struct Sample<S: Simd> {
    pub bits: Bits<S>,
    /// `|d|`.
    pub magnitudes: [S::f32s; 4],
}

impl<S: Simd> Sample<S> {
    /// Joins two halves. `half(k)` gives a half's bits, in 16-bit lanes, and its magnitudes.
    #[inline(always)]
    fn from_halves(half: impl Fn(usize) -> (Bits<S>, [S::f32s; 2])) -> Self {
        let ((first, [a, b]), (second, [c, d])) = (half(0), half(1));
        Self { bits: first.weave::<1>(second), magnitudes: [a, b, c, d] }
    }

    /// Joins four quarters. `quarter(k)` gives a quarter's bits, in 32-bit lanes, and its magnitudes.
    #[inline(always)]
    fn from_quarters(quarter: impl Fn(usize) -> (Bits<S>, S::f32s)) -> Self {
        Self::from_halves(inlined!(|half| {
            let ((first, a), (second, b)) = (quarter(2 * half), quarter(2 * half + 1));
            (first.weave::<2>(second), [a, b])
        }))
    }
}
