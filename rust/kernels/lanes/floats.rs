//! Samples of float pixels, computed in the pixels' own precision.
//!
//! Interpolation rounds, so a sample that should equal its centre can miss it slightly. A sample
//! therefore ties if it is within a *slack* of the centre: a bound on that rounding error. Each kind of
//! pixel has its own formula for the slack.

use bytemuck::Pod;
use fearless_simd::prelude::*;

use super::{Bits, Kind, Sample, Window};
use crate::error::Result;
use crate::image::{BLOCK, Raster};
use crate::kernels::interpolation::sum;
use crate::kernels::ring::{Place, Tap};
use crate::simd::{inlined, load, store};

type Mask<S, T> = <<T as Float>::Vector<S> as SimdBase<S>>::Mask;

pub trait Float: Pod + SimdFloatElement {
    type Vector<S: Simd>: SimdFloat<S, Element = Self>;
    const MAX_EXP: i32;

    fn narrow(value: f64) -> Self;

    /// Returns the bits and the differences of one quarter of a sample, in 32-bit lanes. `part(at)`
    /// gives those of the vector of `Self` that starts at pixel `at`. Float64 needs two such vectors.
    fn quarter<S: Simd>(
        at: usize,
        part: impl Fn(usize) -> (Bits<Mask<S, Self>>, Self::Vector<S>),
    ) -> (Bits<S::mask32s>, S::f32s);
}

impl Float for f32 {
    type Vector<S: Simd> = S::f32s;
    const MAX_EXP: i32 = Self::MAX_EXP;

    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value as Self
    }

    #[inline(always)]
    fn quarter<S: Simd>(
        at: usize,
        part: impl Fn(usize) -> (Bits<S::mask32s>, S::f32s),
    ) -> (Bits<S::mask32s>, S::f32s) {
        part(at)
    }
}

impl Float for f64 {
    type Vector<S: Simd> = S::f64s;
    const MAX_EXP: i32 = Self::MAX_EXP;

    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn quarter<S: Simd>(
        at: usize,
        part: impl Fn(usize) -> (Bits<S::mask64s>, S::f64s),
    ) -> (Bits<S::mask32s>, S::f32s) {
        let ((first, a), (second, b)) = (part(at), part(at + S::f64s::LEN));
        (first.join(second, inlined!(|low: S::mask64s, high| low.narrow(high))), a.narrow(b))
    }
}

impl<T: Float> Window<'_, T> {
    /// The four corners of the vector of pixels at `at`, each multiplied by its weight.
    #[inline(always)]
    pub(super) fn terms<S: Simd>(self, simd: S, at: usize, weights: [T; 4]) -> [T::Vector<S>; 4] {
        let term = inlined!(|k: usize| load::<S, T::Vector<S>>(simd, self.corners[k], at) * weights[k]);
        [term(0), term(1), term(2), term(3)]
    }

    /// The weighted sum of `corner - centre`. Subtracting first makes it exactly 0 in a flat area.
    #[inline(always)]
    fn steps<S: Simd>(self, simd: S, at: usize, weights: [T; 4]) -> T::Vector<S> {
        let vector = inlined!(|pixels| load::<S, T::Vector<S>>(simd, pixels, at));
        let term = inlined!(|k: usize| (vector(self.corners[k]) - vector(self.centre)) * weights[k]);
        sum([term(0), term(1), term(2), term(3)])
    }
}

/// A vector of differences between samples and their centres.
pub(super) struct Gap<S: Simd, T: Float> {
    /// The difference that decides the bits. Its unit depends on the pixels and the weights.
    difference: T::Vector<S>,
    /// The largest `|difference|` that is a tie.
    slack: T::Vector<S>,
    below: Mask<S, T>,
    /// The difference in the unit of [`Sample::magnitudes`]. It is exactly 0 in a flat area.
    d: T::Vector<S>,
}

impl<S: Simd, T: Float> Gap<S, T> {
    #[inline(always)]
    fn within(slack: T::Vector<S>, difference: T::Vector<S>, d: T::Vector<S>) -> Self {
        Self { difference, slack, below: difference.simd_lt(-slack), d }
    }

    /// A gap with no slack, for a `difference` whose sign is exact.
    #[inline(always)]
    pub(super) fn exact(difference: T::Vector<S>, gain: T) -> Self {
        Self::within(T::Vector::splat(difference.token(), T::default()), difference, difference * gain)
    }
}

/// The [`Kind::Weights`] of lanes that hold floats.
pub struct Weights<T> {
    place: Place,
    pub(super) corners: [T; 4],
    /// What turns a [`Gap::difference`] into `d`.
    pub(super) gain: T,
    /// The threshold, in the unit of a [`Gap::difference`].
    limit: T,
}

impl<T: Float> Weights<T> {
    pub(super) fn new(tap: &Tap, corners: [f64; 4], gain: f64, threshold: f64) -> Self {
        let limit = T::narrow(threshold * gain.recip());
        Self { place: tap.place, corners: corners.map(T::narrow), gain: T::narrow(gain), limit }
    }

    /// Assembles a sample. `gap(at)` computes the vector that starts at pixel `at` of its window.
    #[inline(always)]
    pub(super) fn sample<S: Simd>(&self, gap: impl Fn(usize) -> Gap<S, T>) -> Sample<S> {
        let part = inlined!(|at| {
            let Gap { difference, slack, below, d } = gap(at);
            let large = difference.abs().simd_gt(slack.max(self.limit));
            (
                Bits {
                    below,
                    above: difference.simd_gt(slack),
                    large,
                    negative: difference.simd_lt(T::default()),
                },
                d,
            )
        });
        Sample::from_quarters(inlined!(|k| {
            let (bits, d) = T::quarter::<S>(k * S::f32s::LEN, part);
            (bits, d.abs())
        }))
    }

    /// The sample of a tap that falls on a pixel. Nothing is interpolated, so there is no slack.
    #[inline(always)]
    pub(super) fn of_pixel<S: Simd>(&self, simd: S, window: Window<T>) -> Sample<S> {
        let vector = inlined!(|pixels, at| load::<S, T::Vector<S>>(simd, pixels, at));
        self.sample(inlined!(|at| Gap::exact(
            vector(window.corners[0], at) - vector(window.centre, at),
            self.gain
        )))
    }
}

/// The pixels of a float image. An interpolated sample ties with its centre if rounding could explain
/// their difference. A sample that falls on a pixel is compared exactly.
pub struct Reals<T> {
    pub pixels: Raster<T>,
    /// A power of two that brings differences into float32's range.
    pub scale: f64,
}

/// Float32 pixels, which have little precision to spare. The centre is subtracted from each corner
/// before interpolating. A large baseline then adds no error but that of storing the pixels.
#[derive(Clone, Copy)]
pub struct Singles<'a>(pub &'a Reals<f32>);

impl Kind for Singles<'_> {
    type Pixel = f32;
    type Weights = Weights<f32>;

    fn pixels(&self) -> &Raster<f32> {
        &self.0.pixels
    }

    fn weights(self, tap: &Tap, threshold: f64) -> Weights<f32> {
        Weights::new(tap, tap.weights, tap.share * self.0.scale, threshold)
    }

    #[inline(always)]
    fn on_pixel<S: Simd>(simd: S, window: Window<f32>, weights: &Weights<f32>) -> Sample<S> {
        weights.of_pixel(simd, window)
    }

    #[inline(always)]
    fn between<S: Simd>(simd: S, window: Window<f32>, weights: &Weights<f32>) -> Sample<S> {
        let within = inlined!(|at, slack| {
            let difference = window.steps(simd, at, weights.corners);
            Gap::<S, f32>::within(slack, difference, difference * weights.gain)
        });
        // Only two corners determine a sample on a row or a column. The others must not widen its slack.
        let towards = inlined!(|k: usize| weights.sample(inlined!(|at| {
            let (a, b): (S::f32s, S::f32s) =
                (load(simd, window.corners[0], at), load(simd, window.corners[k], at));
            within(at, single_slack::<S>(a.min(b), a.max(b)))
        })));
        match weights.place {
            Place::Row => towards(1),
            Place::Column => towards(2),
            _ => weights.sample(inlined!(|at| within(at, load(simd, window.slack, at)))),
        }
    }

    #[inline(always)]
    fn write_slacks<S: Simd>(simd: S, corners: [&[f32]; 4], slacks: &mut [f32]) {
        for vector in 0..BLOCK / S::f32s::LEN {
            let at = vector * S::f32s::LEN;
            let corner = inlined!(|k: usize| load::<S, S::f32s>(simd, corners[k], at));
            let (a, b, c, d) = (corner(0), corner(1), corner(2), corner(3));
            store(single_slack::<S>(a.min(b).min(c.min(d)), a.max(b).max(c.max(d))), slacks, at);
        }
    }
}

/// The largest difference that is a tie, for float32 corners that range from `low` to `high`. The first
/// term allows half an epsilon each for storing the corners and the centre. The second allows for
/// rounding in the subtractions, weights, products and sums, which grows with the corners' range.
#[inline(always)]
fn single_slack<S: Simd>(low: S::f32s, high: S::f32s) -> S::f32s {
    high.max(-low) * f32::EPSILON + (high - low) * (2.0 * f32::EPSILON)
}

/// Float64 pixels. The slack is proportional to `sum(weight * |corner|)`. Unless the pixels are
/// `SIGNED`, that sum is the sample itself, and costs nothing more.
#[derive(Clone, Copy)]
pub struct Doubles<'a, const SIGNED: bool>(pub &'a Reals<f64>);

impl<const SIGNED: bool> Kind for Doubles<'_, SIGNED> {
    type Pixel = f64;
    /// The corners' weights, and the same multiplied by the gain.
    type Weights = (Weights<f64>, [f64; 4]);

    fn pixels(&self) -> &Raster<f64> {
        &self.0.pixels
    }

    fn weights(self, tap: &Tap, threshold: f64) -> Self::Weights {
        let gain = tap.share * self.0.scale;
        (Weights::new(tap, tap.weights, gain, threshold), tap.weights.map(|weight| weight * gain))
    }

    #[inline(always)]
    fn on_pixel<S: Simd>(simd: S, window: Window<f64>, (weights, _): &Self::Weights) -> Sample<S> {
        weights.of_pixel(simd, window)
    }

    #[inline(always)]
    fn between<S: Simd>(simd: S, window: Window<f64>, (weights, scaled): &Self::Weights) -> Sample<S> {
        /// The slack, relative to `sum(weight * |corner|)`. It allows for rounding in the stored
        /// pixels, in the weights, products and sums, and in a few steps of the script that made the
        /// image.
        const TOLERANCE: f64 = 9.0 * f64::EPSILON;
        weights.sample(inlined!(|at| {
            let terms @ [a, b, c, d]: [S::f64s; 4] = window.terms(simd, at, weights.corners);
            let bulk = sum(if SIGNED { [a.abs(), b.abs(), c.abs(), d.abs()] } else { terms });
            let difference = sum(terms) - load::<S, S::f64s>(simd, window.centre, at);
            let gap = Gap::<S, f64>::within(bulk * TOLERANCE, difference, window.steps(simd, at, *scaled));
            // This saves negating the slack.
            Gap { below: difference.simd_lt(bulk * -TOLERANCE), ..gap }
        }))
    }
}

/// A filtered, standardised image in float32. A sample ties if it is within [`Smoothed::slack`].
pub struct Smoothed {
    pub(super) pixels: Raster<f32>,
    floors: Raster<f32>,
}

impl Smoothed {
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

    /// The gap between `sample` and the vector of centres at `at`.
    #[inline(always)]
    fn gap<S: Simd>(sample: S::f32s, window: Window<f32>, at: usize, gain: f32) -> Gap<S, f32> {
        let simd = sample.token();
        let (centre, floor): (S::f32s, S::f32s) =
            (load(simd, window.centre, at), load(simd, window.floor, at));
        let (difference, slack) = (sample - centre, centre - floor);
        let d = difference.abs().simd_gt(slack).select(difference * gain, S::f32s::splat(simd, 0.0));
        Gap { difference, slack, below: sample.simd_lt(floor), d }
    }
}

impl Kind for &Smoothed {
    type Pixel = f32;
    type Weights = Weights<f32>;

    fn pixels(&self) -> &Raster<f32> {
        &self.pixels
    }

    fn floors(&self) -> &Raster<f32> {
        &self.floors
    }

    fn weights(self, tap: &Tap, threshold: f64) -> Weights<f32> {
        Weights::new(tap, tap.weights, tap.share, threshold)
    }

    #[inline(always)]
    fn on_pixel<S: Simd>(simd: S, window: Window<f32>, weights: &Weights<f32>) -> Sample<S> {
        weights.sample(inlined!(|at| Smoothed::gap::<S>(
            load(simd, window.corners[0], at),
            window,
            at,
            weights.gain
        )))
    }

    #[inline(always)]
    fn between<S: Simd>(simd: S, window: Window<f32>, weights: &Weights<f32>) -> Sample<S> {
        let sample = inlined!(|at| sum(window.terms(simd, at, weights.corners)));
        weights.sample(inlined!(|at| Smoothed::gap::<S>(sample(at), window, at, weights.gain)))
    }
}
