//! Samples of floats, in their own precision, and what counts as a tie among them.

use bytemuck::Pod;
use fearless_simd::prelude::*;

use super::{Bits, Sample, Sweep, Visit};
use crate::error::Result;
use crate::image::Raster;
use crate::kernels::flags::flags;
use crate::kernels::interpolation::{Window, sum};
use crate::kernels::simd::{inlined, load};

pub trait Float: Pod + SimdFloatElement {
    type Vector<S: Simd>: SimdFloat<S, Element = Self, Mask: SimdMask<S, Ints: SimdBase<S, ByteVector = S::u8s>>>;
    const MAX_EXP: i32;
    /// Relative to `sum(weight * |corner|)`. The sample and the centre were each rounded by half an
    /// epsilon when they were stored. Weights, products and two sums add as much each. In float64
    /// there is room for the roundings of the script that made the image, too.
    const TOLERANCE: Self;

    fn narrow(value: f64) -> Self;

    /// A quarter of a sample, from the bits and differences of the vector that starts at each pixel.
    fn quarter<S: Simd>(at: usize, part: impl Fn(usize) -> (Bits<S>, Self::Vector<S>)) -> (Bits<S>, S::f32s);
}

impl Float for f32 {
    type Vector<S: Simd> = S::f32s;
    const MAX_EXP: i32 = Self::MAX_EXP;
    const TOLERANCE: Self = 3.0 * Self::EPSILON;

    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value as Self
    }

    #[inline(always)]
    fn quarter<S: Simd>(at: usize, part: impl Fn(usize) -> (Bits<S>, S::f32s)) -> (Bits<S>, S::f32s) {
        part(at)
    }
}

impl Float for f64 {
    type Vector<S: Simd> = S::f64s;
    const MAX_EXP: i32 = Self::MAX_EXP;
    const TOLERANCE: Self = 9.0 * Self::EPSILON;

    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn quarter<S: Simd>(at: usize, part: impl Fn(usize) -> (Bits<S>, S::f64s)) -> (Bits<S>, S::f32s) {
        let ((first, a), (second, b)) = (part(at), part(at + S::f64s::LEN));
        (first.weave::<4>(second), a.narrow(b))
    }
}

/// Floats. A sample that is not a pixel ties if it is within [`Float::TOLERANCE`].
pub struct Reals<T> {
    pub pixels: Raster<T>,
    /// A power of two that brings differences into float32's range.
    pub scale: f64,
    /// Without negative pixels the sum in the tolerance is the sample, and costs nothing.
    pub signed: bool,
}

/// A filtered, standardised image in float32. A sample ties if it is within [`Level::slack`].
pub struct Level {
    pub(super) pixels: Raster<f32>,
    floors: Raster<f32>,
}

impl Level {
    pub fn new(pixels: Raster<f32>) -> Result<Self> {
        Ok(Self { floors: pixels.map(Self::floor)?, pixels })
    }

    /// How far from `centre` a value still ties with it.
    #[inline(always)]
    pub fn slack(centre: f32) -> f32 {
        (1.0 + centre.abs()) / (1 << 20) as f32
    }

    /// The least value that ties with `centre`.
    #[inline(always)]
    pub fn floor(centre: f32) -> f32 {
        centre - Self::slack(centre)
    }
}

/// Samples less their centres.
pub(super) struct Gap<S: Simd, T: Float> {
    /// For the bits, in the unit of the pixels and the weights.
    difference: T::Vector<S>,
    /// The greatest difference that is a tie.
    slack: T::Vector<S>,
    at_least: <T::Vector<S> as SimdBase<S>>::Mask,
    /// For the sizes: `d` itself, which is 0 in a flat area.
    d: T::Vector<S>,
}

impl<S: Simd, T: Float> Gap<S, T> {
    /// For a `difference` that has not been rounded, and is `unit` times `d`.
    #[inline(always)]
    pub(super) fn exact(difference: T::Vector<S>, unit: f64) -> Self {
        let slack = T::Vector::splat(difference.token(), T::default());
        Self {
            difference,
            slack,
            at_least: difference.simd_ge(slack),
            d: difference * T::narrow(unit.recip()),
        }
    }
}

impl<S: Simd, F: Visit<S>> Sweep<'_, S, F> {
    /// Visits the `gap` at each position. Its difference is `unit` times `d`.
    #[inline(always)]
    pub(super) fn gaps<T: Float>(self, unit: f64, gap: impl Fn(usize) -> Gap<S, T>) {
        let limit = T::narrow(self.threshold * unit);
        let part = inlined!(|at| {
            let Gap { difference, slack, at_least, d } = gap(at);
            let (above, large) = (difference.simd_gt(slack), difference.abs().simd_gt(slack.max(limit)));
            (Bits { at_least: flags(at_least), above: flags(above), large: flags(large) }, d)
        });
        let quarter = inlined!(|at| {
            let (bits, d) = T::quarter(at, part);
            (bits, d.abs())
        });
        self.each(inlined!(|at| Sample::from_quarters(inlined!(|k| quarter(at + k * S::f32s::LEN)))));
    }

    #[inline(always)]
    pub(super) fn reals<T: Float>(self, reals: &Reals<T>) {
        let (simd, tap, window) = (self.simd, self.tap, Window::new(&reals.pixels, self.tap, &self.run));
        let gain = tap.share * reals.scale;
        let (weights, scaled) =
            (tap.weights.map(T::narrow), tap.weights.map(|weight| T::narrow(weight * gain)));
        let centres = inlined!(|at| load::<S, T::Vector<S>>(simd, window.centre, at));
        let step =
            inlined!(|at, k: usize| load::<S, T::Vector<S>>(simd, window.corners[k], at) - centres(at));
        let terms = inlined!(|at| window.terms::<S, T::Vector<S>>(simd, at, weights));
        let gap = inlined!(|at, bulk: T::Vector<S>| {
            let (difference, slack) = (sum(terms(at)) - centres(at), bulk * T::TOLERANCE);
            let term = inlined!(|k| step(at, k) * scaled[k]);
            let d = sum([term(0), term(1), term(2), term(3)]);
            Gap::<S, T> { difference, slack, at_least: difference.simd_ge(-slack), d }
        });
        let unit = gain.recip();
        if tap.exact {
            self.gaps::<T>(unit, inlined!(|at| Gap::exact(step(at, 0), unit)));
        } else if reals.signed {
            self.gaps(
                unit,
                inlined!(|at| {
                    let [a, b, c, d] = terms(at);
                    gap(at, sum([a.abs(), b.abs(), c.abs(), d.abs()]))
                }),
            );
        } else {
            self.gaps(unit, inlined!(|at| gap(at, sum(terms(at)))));
        }
    }

    #[inline(always)]
    pub(super) fn level(self, level: &Level) {
        let (simd, tap, window) = (self.simd, self.tap, Window::new(&level.pixels, self.tap, &self.run));
        let floors = &level.floors[self.run.start..][..self.run.len()];
        let (weights, unit) = (tap.weights.map(f32::narrow), tap.share.recip());
        let gap = inlined!(|at, g: S::f32s| {
            let (c, floor): (S::f32s, S::f32s) = (load(simd, window.centre, at), load(simd, floors, at));
            let (difference, slack) = (g - c, c - floor);
            let d = difference
                .abs()
                .simd_gt(slack)
                .select(difference * tap.share as f32, S::f32s::splat(simd, 0.0));
            Gap::<S, f32> { difference, slack, at_least: g.simd_ge(floor), d }
        });
        if tap.exact {
            self.gaps(unit, inlined!(|at| gap(at, load(simd, window.corners[0], at))));
        } else {
            self.gaps(unit, inlined!(|at| gap(at, sum(window.terms(simd, at, weights)))));
        }
    }
}
