//! Samples of float pixels, computed in the pixels' own precision.
//!
//! Interpolation rounds, so a sample that should equal its centre can miss it slightly. A sample
//! therefore ties if it is within a *slack* of the centre: a bound on that rounding error. Each kind of
//! pixel has its own formula for the slack.

use bytemuck::Pod;
use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::{Bits, Sample, Sweep, Visit};
use crate::error::Result;
use crate::image::{Offset, Raster};
use crate::kernels::flags::flags;
use crate::kernels::interpolation::{Window, sum};
use crate::kernels::ring::Tap;
use crate::simd::{inlined, level, load, store};

pub trait Float: Pod + SimdFloatElement {
    type Vector<S: Simd>: SimdFloat<S, Element = Self, Mask: SimdMask<S, Ints: SimdBase<S, ByteVector = S::u8s>>>;
    const MAX_EXP: i32;

    fn narrow(value: f64) -> Self;

    /// Returns the bits and the differences of one quarter of a [`Sample`], in 32-bit lanes. `part(at)`
    /// gives those of the vector of `Self` that starts at pixel `at`. Float64 needs two such vectors.
    fn quarter<S: Simd>(at: usize, part: impl Fn(usize) -> (Bits<S>, Self::Vector<S>)) -> (Bits<S>, S::f32s);
}

impl Float for f32 {
    type Vector<S: Simd> = S::f32s;
    const MAX_EXP: i32 = Self::MAX_EXP;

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

/// The pixels of a float image. An interpolated sample ties with its centre if rounding could explain
/// their difference. A sample that falls on a pixel is compared exactly.
pub struct Reals<T> {
    pub pixels: Raster<T>,
    /// A power of two that brings differences into float32's range.
    pub scale: f64,
}

/// Float32 pixels, which have little precision to spare. The centre is subtracted from each corner
/// before interpolating. A large baseline then adds no error but that of storing the pixels.
pub struct Singles {
    pub(super) reals: Reals<f32>,
    /// For each pixel, [`Self::slack`] of the 2x2 square that has that pixel at its top left.
    slacks: Raster<f32>,
    /// The [`Tap::steps`] that `slacks` was computed for.
    steps: [Offset; 2],
}

impl Singles {
    pub fn new(reals: Reals<f32>) -> Result<Self> {
        let mut singles = Self { slacks: Raster::new(reals.pixels.rect)?, reals, steps: [[0; 2]; 2] };
        singles.orient(Tap::UPRIGHT);
        Ok(singles)
    }

    /// Recomputes the slacks for taps with these [`Tap::steps`], if the steps have changed.
    pub(super) fn orient(&mut self, steps: [Offset; 2]) {
        #[inline(always)]
        fn fill<S: Simd>(simd: S, pixels: &[f32], [down, right]: [usize; 2], slacks: &mut [f32]) {
            let len = pixels.len().saturating_sub(down + right) / S::f32s::LEN * S::f32s::LEN;
            let corner = inlined!(|start: usize| &pixels[start.min(pixels.len())..][..len]);
            let [a, b, c, d] = [corner(0), corner(right), corner(down), corner(down + right)];
            for at in (0..len).step_by(S::f32s::LEN) {
                let [a, b, c, d]: [S::f32s; 4] =
                    [load(simd, a, at), load(simd, b, at), load(simd, c, at), load(simd, d, at)];
                store(Singles::slack::<S>(a.min(b).min(c.min(d)), a.max(b).max(c.max(d))), slacks, at);
            }
        }
        if std::mem::replace(&mut self.steps, steps) != steps {
            let (pixels, slacks) = (&self.reals.pixels, &mut self.slacks);
            let steps = steps.map(|step| pixels.distance(step) as usize);
            dispatch!(level(), simd => fill(simd, pixels, steps, slacks));
        }
    }

    /// The largest difference that is a tie, for corners that range from `low` to `high`. The first
    /// term allows half an epsilon each for storing the corners and the centre. The second allows for
    /// rounding in the subtractions, weights, products and sums, which grows with the corners' range.
    #[inline(always)]
    fn slack<S: Simd>(low: S::f32s, high: S::f32s) -> S::f32s {
        high.max(-low) * f32::EPSILON + (high - low) * (2.0 * f32::EPSILON)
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
}

/// A vector of differences between samples and their centres.
pub(super) struct Gap<S: Simd, T: Float> {
    /// The difference that decides the bits. Its unit depends on the pixels and the weights.
    difference: T::Vector<S>,
    /// The largest `|difference|` that is a tie.
    slack: T::Vector<S>,
    at_least: <T::Vector<S> as SimdBase<S>>::Mask,
    /// The difference in the unit of [`Sample::magnitudes`]. It is exactly 0 in a flat area.
    d: T::Vector<S>,
}

impl<S: Simd, T: Float> Gap<S, T> {
    #[inline(always)]
    fn within(slack: T::Vector<S>, difference: T::Vector<S>, d: T::Vector<S>) -> Self {
        Self { difference, slack, at_least: difference.simd_ge(-slack), d }
    }

    /// A gap with no slack, for a `difference` whose sign is exact. `difference` is `unit` times `d`.
    #[inline(always)]
    pub(super) fn exact(difference: T::Vector<S>, unit: f64) -> Self {
        let slack = T::Vector::splat(difference.token(), T::default());
        Self::within(slack, difference, difference * T::narrow(unit.recip()))
    }
}

impl<S: Simd, F: Visit<S>> Sweep<'_, S, F> {
    /// Visits the samples of the run. `gap(at)` computes the vector that starts at position `at`, and
    /// its `difference` must be `unit` times its `d`.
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

    /// Sweeps a tap that falls on a pixel. Nothing is interpolated, so there is no slack.
    #[inline(always)]
    fn pixel<T: Float>(self, reals: &Reals<T>) {
        let (simd, window, unit) =
            (self.simd, Window::new(&reals.pixels, self.tap, &self.run), reals.scale.recip());
        let vector = inlined!(|pixels, at| load::<S, T::Vector<S>>(simd, pixels, at));
        self.gaps::<T>(
            unit,
            inlined!(|at| Gap::exact(vector(window.corners[0], at) - vector(window.centre, at), unit)),
        );
    }

    #[inline(always)]
    pub(super) fn singles(self, Singles { reals, slacks, .. }: &Singles) {
        if self.tap.exact {
            return self.pixel(reals);
        }
        let (simd, tap, window) = (self.simd, self.tap, Window::new(&reals.pixels, self.tap, &self.run));
        let (weights, gain) = (tap.weights.map(f32::narrow), tap.share * reals.scale);
        let gap = inlined!(|at, slack| {
            let difference: S::f32s = window.steps(simd, at, weights);
            Gap::<S, f32>::within(slack, difference, difference * gain as f32)
        });
        let mut weighted = (0..4).filter(|&k| tap.weights[k] > 0.0).map(|k| window.corners[k]);
        if let [Some(first), second, None] = std::array::from_fn(|_| weighted.next()) {
            // Only two pixels determine this sample, as when it lies on a row or a column. The corners
            // that have no weight must not widen its slack.
            let second = second.unwrap_or(window.centre);
            self.gaps(
                gain.recip(),
                inlined!(|at| {
                    let (a, b): (S::f32s, S::f32s) = (load(simd, first, at), load(simd, second, at));
                    gap(at, Singles::slack::<S>(a.min(b), a.max(b)))
                }),
            );
        } else {
            let slacks = Window::new(slacks, tap, &self.run).corners[0];
            self.gaps(gain.recip(), inlined!(|at| gap(at, load(simd, slacks, at))));
        }
    }

    /// Sweeps float64 pixels. The slack is proportional to `sum(weight * |corner|)`. Unless the pixels
    /// are `signed`, that sum is the sample itself, and costs nothing more.
    #[inline(always)]
    pub(super) fn doubles(self, reals: &Reals<f64>, signed: bool) {
        /// The slack, relative to `sum(weight * |corner|)`. It allows for rounding in the stored
        /// pixels, in the weights, products and sums, and in a few steps of the script that made the
        /// image.
        const TOLERANCE: f64 = 9.0 * f64::EPSILON;
        if self.tap.exact {
            return self.pixel(reals);
        }
        let (simd, tap, window) = (self.simd, self.tap, Window::new(&reals.pixels, self.tap, &self.run));
        let (weights, gain) = (tap.weights, tap.share * reals.scale);
        let scaled = weights.map(|weight| weight * gain);
        let terms = inlined!(|at| window.terms::<S, S::f64s>(simd, at, weights));
        let gap = inlined!(|at, bulk: S::f64s| {
            let difference = sum(terms(at)) - load::<S, S::f64s>(simd, window.centre, at);
            Gap::<S, f64>::within(bulk * TOLERANCE, difference, window.steps(simd, at, scaled))
        });
        if signed {
            self.gaps(
                gain.recip(),
                inlined!(|at| {
                    let [a, b, c, d] = terms(at);
                    gap(at, sum([a.abs(), b.abs(), c.abs(), d.abs()]))
                }),
            );
        } else {
            self.gaps(gain.recip(), inlined!(|at| gap(at, sum(terms(at)))));
        }
    }

    #[inline(always)]
    pub(super) fn smoothed(self, image: &Smoothed) {
        let (simd, tap, window) = (self.simd, self.tap, Window::new(&image.pixels, self.tap, &self.run));
        let floors = &image.floors[self.run.start..][..self.run.len()];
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
