//! Interpolates a vector of samples and compares them with their centres, for each kind of pixel.
//!
//! `d` is a sample minus its centre. A *tie* is a sample that counts as equal to its centre: exactly
//! for integers, and within rounding error for floats.
//!
//! Every [`Kind`] of pixel yields the same [`Sample`], so the rules and loops that use it are written
//! once. Nothing here fuses a multiply with an add, because that would round differently from CPU to
//! CPU.

mod floats;
mod integers;

use bytemuck::Pod;
use fearless_simd::prelude::*;
pub(super) use floats::{Doubles, Singles};
pub use floats::{Float, Reals, Smoothed};
pub(super) use integers::{Integers16, Integers37, Integers64};

use super::ring::{Ring, Tap};
use crate::image::{BLOCK, Raster, Rect};
use crate::simd::inlined;

/// A tile's pixels, converted to the form in which they are sampled.
pub enum Pixels {
    /// Integers whose range fits 16 bits, shifted into the range of `i16`.
    Integers16(Raster<i16>),
    /// Integers whose range fits 37 bits, minus the least value.
    Integers37(Raster<f64>),
    /// Any other integers, minus the least value.
    Integers64(Raster<u64>),
    Singles(Reals<f32>),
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
            Self::Singles(reals) => reals.pixels.rect,
            Self::Doubles { reals, .. } => reals.pixels.rect,
            Self::Smoothed(image) => image.pixels.rect,
        }
    }
}

/// Evaluates `$body` with `$kind` bound to the [`Kind`] that samples `$ring` from `$pixels`.
macro_rules! with_kind {
    ($pixels:expr, $ring:expr, $kind:ident => $body:expr) => {{
        use $crate::kernels::lanes::*;
        with_kind!(@ $pixels, $kind, $body;
            Pixels::Integers16(pixels) if $ring.steps[1] == [0, 1] => Integers16::<true>(pixels),
            Pixels::Integers16(pixels) => Integers16::<false>(pixels),
            Pixels::Integers37(pixels) => Integers37(pixels),
            Pixels::Integers64(pixels) => Integers64(pixels),
            Pixels::Singles(reals) => Singles(reals),
            Pixels::Doubles { reals, signed: true } => Doubles::<true>(reals),
            Pixels::Doubles { reals, signed: false } => Doubles::<false>(reals),
            Pixels::Smoothed(image) => image)
    }};
    (@ $pixels:expr, $kind:ident, $body:expr; $($pattern:pat $(if $guard:expr)? => $value:expr),*) => {
        match $pixels {
            $($pattern $(if $guard)? => {
                let $kind = $value;
                $body
            })*
        }
    };
}
pub(super) use with_kind;

/// How one form of [`Pixels`] is sampled.
pub(super) trait Kind: Copy {
    type Pixel: Pod;
    /// A tap's weights and limits, converted to the types of the lanes.
    type Weights;

    fn pixels(&self) -> &Raster<Self::Pixel>;

    /// For each pixel, the least value that ties with it, if this kind stores such values.
    fn floors(&self) -> &Raster<Self::Pixel> {
        self.pixels()
    }

    /// For a block of quads, writes the part of the slack for ties that all taps share, if any.
    #[inline(always)]
    fn write_slacks<S: Simd>(_: S, _corners: [&[Self::Pixel]; 4], _slacks: &mut [Self::Pixel]) {}

    /// `threshold` is for [`Bits::large`].
    fn weights(self, tap: &Tap, threshold: f64) -> Self::Weights;

    /// The sample of a tap that falls on its top left corner. This must be `#[inline(always)]`.
    fn on_pixel<S: Simd>(simd: S, window: Window<Self::Pixel>, weights: &Self::Weights) -> Sample<S>;

    /// The sample of any other tap. This too must be `#[inline(always)]`.
    fn between<S: Simd>(simd: S, window: Window<Self::Pixel>, weights: &Self::Weights) -> Sample<S>;

    /// Puts the pixels of [`Sample::magnitudes`] in order.
    #[inline(always)]
    fn in_order<S: Simd>(magnitudes: [S::f32s; 4]) -> [S::f32s; 4] {
        magnitudes
    }
}

/// What one [`Sample`] is computed from. At each index, `centre` holds a pixel and `corners` hold its
/// tap's quad: the top left, top right, bottom left and bottom right corners.
#[derive(Clone, Copy)]
pub(super) struct Window<'a, T> {
    pub centre: &'a [T],
    /// The centres' [`Kind::floors`].
    pub floor: &'a [T],
    pub corners: [&'a [T]; 4],
    /// What [`Kind::write_slacks`] gives. Only [`Sample::bits`] depend on it.
    pub slack: &'a [T],
}

/// The distances from a quad's top left corner to each of its corners.
pub(super) fn corner_distances<T: Pod>(pixels: &Raster<T>, ring: &Ring) -> [usize; 4] {
    let [down, right] = ring.steps.map(|step| pixels.distance(step) as usize);
    [0, right, down, down + right]
}

/// A copy of some pixels that all the taps of a ring share. The compiler keeps it in registers or, where
/// those run out, in memory that is aligned and so quick to load.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Held<T>(pub [T; BLOCK]);

impl<T: Pod> Held<T> {
    /// Copies at most a block of `values`.
    #[inline(always)]
    pub fn new(values: &[T]) -> Self {
        let mut held = Self([T::zeroed(); BLOCK]);
        held.0[..values.len()].copy_from_slice(values);
        held
    }
}

/// The comparisons that rules can use, of the difference `d` between a sample and its centre. A tie
/// counts as `d = 0`. Each is a vector's mask, or a number with a bit for each pixel.
#[derive(Clone, Copy)]
pub struct Bits<M = u64> {
    /// `d < 0`.
    pub below: M,
    /// `d > 0`.
    pub above: M,
    /// `|d|` is above the threshold.
    pub large: M,
    /// `d < 0` with no slack, which costs less than `below`. It is meaningful only where `large` is set.
    pub negative: M,
}

impl<M> Bits<M> {
    #[inline(always)]
    fn join<N>(self, other: Self, f: impl Fn(M, M) -> N) -> Bits<N> {
        Bits {
            below: f(self.below, other.below),
            above: f(self.above, other.above),
            large: f(self.large, other.large),
            negative: f(self.negative, other.negative),
        }
    }
}

/// One tap's results at as many consecutive pixels as a vector has bytes. Once this is inlined, the
/// compiler drops the work for any field that goes unused.
#[derive(Clone, Copy)]
pub(super) struct Sample<S: Simd> {
    pub bits: Bits,
    /// `|d|`, with the pixels in any order: see [`Kind::in_order`].
    pub magnitudes: [S::f32s; 4],
}

impl<S: Simd> Sample<S> {
    /// Joins two halves. `half(k)` gives a half's bits and its magnitudes.
    #[inline(always)]
    fn from_halves(half: impl Fn(usize) -> (Bits<S::mask16s>, [S::f32s; 2])) -> Self {
        let ((first, [a, b]), (second, [c, d])) = (half(0), half(1));
        let bits = first.join(second, inlined!(|low: S::mask16s, high| low.narrow(high).to_bitmask()));
        Self { bits, magnitudes: [a, b, c, d] }
    }

    /// Joins four quarters. `quarter(k)` gives a quarter's bits and its magnitudes.
    #[inline(always)]
    fn from_quarters(quarter: impl Fn(usize) -> (Bits<S::mask32s>, S::f32s)) -> Self {
        Self::from_halves(inlined!(|half| {
            let ((first, a), (second, b)) = (quarter(2 * half), quarter(2 * half + 1));
            (first.join(second, inlined!(|low: S::mask32s, high| low.narrow(high))), [a, b])
        }))
    }
}
