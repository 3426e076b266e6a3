//! How a vector of samples is interpolated and compared with its centres, for each kind of pixel.
//!
//! Every kind yields the same [`Sample`], so the rules and loops that use it are written once.
//! Nothing here fuses a multiply with an add: that would round differently from CPU to CPU.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::flags::{Flags, flags, unweaving, weave};
use super::interpolation::{Window, sum};
use super::patterns::RUN;
use super::ring::Tap;
use super::simd::{inlined, load, store};
use crate::error::Result;
use crate::image::{Raster, Rect};

/// One tap at as many pixels as a vector has 16-bit lanes. The compiler drops unused fields.
///
/// The lanes are in the order that suits the kind of pixel: see [`super::flags`].
#[derive(Clone, Copy)]
pub struct Sample<S: Simd> {
    /// Where the sample is above the centre, or ties with it.
    pub at_least: Flags<S>,
    /// Where the sample is above the centre.
    pub above: Flags<S>,
    /// Sample less centre, zero for a tie: in the even lanes, and in the odd ones.
    pub differences: [S::f32s; 2],
}

impl<S: Simd> Sample<S> {
    #[inline(always)]
    pub fn pixels(&self) -> usize {
        S::u16s::LEN
    }

    /// Where `test` passes. It takes each vector of differences, and the number of those before it.
    #[inline(always)]
    pub fn satisfies(&self, test: impl Fn(S::f32s, usize) -> S::mask32s) -> Flags<S> {
        words::<S>(test(self.differences[0], 0), test(self.differences[1], S::f32s::LEN))
    }
}

#[inline(always)]
fn words<S: Simd>(even: S::mask32s, odd: S::mask32s) -> Flags<S> {
    weave::<S, 2>(flags(even), flags(odd))
}

/// Takes the samples of one tap, a vector of byte lanes at a time: the position in the run, and
/// the two halves.
pub trait Visit<S: Simd>: FnMut(usize, [Sample<S>; 2]) {}
impl<S: Simd, F: FnMut(usize, [Sample<S>; 2])> Visit<S> for F {}

/// A tile, ready to be sampled.
pub enum Pixels {
    Words(Words),
    Longs(Longs),
    Reals(Reals),
    Level(Level),
}

impl Pixels {
    pub fn rect(&self) -> Rect {
        match self {
            Self::Words(words) => words.0.rect,
            Self::Longs(longs) => longs.low.rect,
            Self::Reals(reals) => reals.pixels.rect,
            Self::Level(level) => level.pixels.rect,
        }
    }

    /// How many times the two halves of a visit have been woven, once they are joined.
    pub fn rounds(&self) -> u32 {
        match self {
            Self::Words(_) => 1,
            Self::Level(_) => 2,
            Self::Longs(_) | Self::Reals(_) => 3,
        }
    }

    /// Takes values that are stored as [`Sample::differences`] are, to the order of the pixels.
    #[inline(always)]
    pub fn put_in_order<S: Simd>(&self, simd: S, values: &mut [f32]) {
        let (n, halves) = (S::f32s::LEN, unweaving(simd, 1, size_of::<f32>()));
        for values in values.chunks_exact_mut(2 * n) {
            let (even, odd): (S::f32s, S::f32s) = (load(simd, values, 0), load(simd, values, n));
            let (first, second) = match self {
                Self::Words(_) => even.interleave(odd),
                Self::Level(_) => (even, odd),
                Self::Longs(_) | Self::Reals(_) => (even.swizzle_dyn(halves), odd.swizzle_dyn(halves)),
            };
            store(first, values, 0);
            store(second, values, n);
        }
    }

    /// Visits `tap` at every position of `run`, which is whole blocks and at most [`RUN`] long.
    #[inline(always)]
    pub fn sweep<S: Simd>(&self, simd: S, tap: &Tap, run: Range<usize>, visit: impl Visit<S>) {
        match self {
            Self::Words(words) => words.sweep(simd, tap, run, visit),
            Self::Longs(longs) => longs.sweep(simd, tap, run, visit),
            Self::Reals(reals) => reals.sweep(simd, tap, run, visit),
            Self::Level(level) => level.sweep(simd, tap, run, visit),
        }
    }
}

#[inline(always)]
fn each_vector<S: Simd>(len: usize, mut visit: impl Visit<S>, sample: impl Fn(usize) -> Sample<S>) {
    // In this form the compiler sees that every load is within bounds.
    let mut at = 0;
    while at < RUN && at + S::u8s::LEN <= len {
        visit(at, [sample(at), sample(at + S::u16s::LEN)]);
        at += S::u8s::LEN;
    }
}

/// Integers that span at most 16 bits: exact dot products with the whole weights.
pub struct Words(pub Raster<i16>);

impl Words {
    #[inline(always)]
    fn sweep<S: Simd>(&self, simd: S, tap: &Tap, run: Range<usize>, visit: impl Visit<S>) {
        let Window { centre, corners } = Window::new(&self.0, tap, &run);
        // A dot product of neighbouring lanes serves every other pixel.
        let pair = inlined!(|left: i16, right: i16| -> S::i16s {
            S::i32s::splat(simd, i32::from(right) << 16 | i32::from(left)).bitcast()
        });
        let total = tap.whole_sum();
        let (even, odd) = (pair(total, 0), pair(0, total));
        let gain = (tap.share / f64::from(total)) as f32;
        let scaled = inlined!(|d: S::i32s| d.to_float::<S::f32s>() * gain);
        if tap.exact {
            return each_vector(
                run.len(),
                visit,
                inlined!(|at| {
                    let (g, c): (S::i16s, S::i16s) = (load(simd, corners[0], at), load(simd, centre, at));
                    let d = inlined!(|lane: S::i16s| {
                        (g.pairwise_dot_product(lane) - c.pairwise_dot_product(lane)).to_float()
                    });
                    Sample {
                        at_least: flags(g.simd_ge(c)),
                        above: flags(g.simd_gt(c)),
                        differences: [d(even), d(odd)],
                    }
                }),
            );
        }
        let (top, bottom) = (pair(tap.whole[0], tap.whole[1]), pair(tap.whole[2], tap.whole[3]));
        each_vector(
            run.len(),
            visit,
            inlined!(|at| {
                let dot = inlined!(|row: &[i16], weights: S::i16s| {
                    load::<S, S::i16s>(simd, row, at).pairwise_dot_product(weights)
                });
                let g = [
                    dot(corners[0], top) + dot(corners[2], bottom),
                    dot(corners[1], top) + dot(corners[3], bottom),
                ];
                let c = [dot(centre, even), dot(centre, odd)];
                Sample {
                    at_least: !words::<S>(g[0].simd_lt(c[0]), g[1].simd_lt(c[1])),
                    above: words::<S>(g[0].simd_gt(c[0]), g[1].simd_gt(c[1])),
                    differences: [scaled(g[0] - c[0]), scaled(g[1] - c[1])],
                }
            }),
        );
    }
}

/// Joins four vectors of (at least, above, difference) in float64 lanes.
#[inline(always)]
fn from_doubles<S: Simd>(
    at: usize,
    gain: f32,
    part: impl Fn(usize) -> (S::mask64s, S::mask64s, S::f64s),
) -> Sample<S> {
    let n = S::f64s::LEN;
    let (a, b, c, d) = (part(at), part(at + n), part(at + 2 * n), part(at + 3 * n));
    let join = inlined!(|[a, b, c, d]: [S::mask64s; 4]| weave::<S, 2>(
        weave::<S, 4>(flags(a), flags(b)),
        weave::<S, 4>(flags(c), flags(d))
    ));
    let (even, odd) = a.2.narrow(c.2).interleave(b.2.narrow(d.2));
    Sample {
        at_least: join([a.0, b.0, c.0, d.0]),
        above: join([a.1, b.1, c.1, d.1]),
        differences: [even * gain, odd * gain],
    }
}

/// Wider integers, as the sum of two floats, so that differences are taken before any rounding.
/// The weights are those of [`Words`], and so are the results.
pub struct Longs {
    pub high: Raster<f64>,
    pub low: Raster<f64>,
}

impl Longs {
    #[inline(always)]
    fn sweep<S: Simd>(&self, simd: S, tap: &Tap, run: Range<usize>, visit: impl Visit<S>) {
        let (high, low) = (Window::new(&self.high, tap, &run), Window::new(&self.low, tap, &run));
        let weights = tap.whole.map(f64::from);
        let gain = (tap.share / f64::from(tap.whole_sum())) as f32;
        each_vector(
            run.len(),
            visit,
            inlined!(|at| {
                from_doubles(
                    at,
                    gain,
                    inlined!(|at| {
                        let part = inlined!(|window: &Window<f64>, k: usize| {
                            load::<S, S::f64s>(simd, window.corners[k], at)
                                - load::<S, S::f64s>(simd, window.centre, at)
                        });
                        let term = inlined!(|k: usize| (part(&high, k) + part(&low, k)) * weights[k]);
                        let d = sum([term(0), term(1), term(2), term(3)]);
                        (d.simd_ge(0.0), d.simd_gt(0.0), d)
                    }),
                )
            }),
        );
    }
}

/// Floats, in float64. A sample ties if it is within `tolerance * sum(weight * |corner|)`.
pub struct Reals {
    pub pixels: Raster<f64>,
    pub tolerance: f64,
    /// A power of two that brings differences into float32's range.
    pub scale: f64,
    /// Without negative pixels the sum in the tolerance is the sample, and costs nothing.
    pub signed: bool,
}

impl Reals {
    #[inline(always)]
    fn sweep<S: Simd>(&self, simd: S, tap: &Tap, run: Range<usize>, visit: impl Visit<S>) {
        let window = Window::new(&self.pixels, tap, &run);
        let (weights, tolerance, scale) = (tap.weights, self.tolerance, self.scale);
        let compare = inlined!(|at: usize, g: S::f64s, slack: S::f64s| {
            let d = g - load::<S, S::f64s>(simd, window.centre, at);
            (
                d.simd_ge(-slack),
                d.simd_gt(slack),
                d.abs().simd_gt(slack).select(d * scale, S::f64s::splat(simd, 0.0)),
            )
        });
        macro_rules! sweep {
            (|$at:ident| $part:expr) => {
                each_vector(
                    run.len(),
                    visit,
                    inlined!(|at| { from_doubles(at, tap.share as f32, inlined!(|$at| $part)) }),
                )
            };
        }
        if tap.exact {
            sweep!(|at| {
                let g = load(simd, window.corners[0], at);
                compare(at, g, S::f64s::splat(simd, 0.0))
            });
        } else if self.signed {
            sweep!(|at| {
                let [a, b, c, d]: [S::f64s; 4] = window.terms(simd, at, weights);
                let (g, slack) = (sum([a, b, c, d]), sum([a.abs(), b.abs(), c.abs(), d.abs()]) * tolerance);
                compare(at, g, slack)
            });
        } else {
            sweep!(|at| {
                let g: S::f64s = sum(window.terms(simd, at, weights));
                compare(at, g, g * tolerance)
            });
        }
    }
}

/// A filtered, standardised image in float32. A sample ties if it is within `TIE * (1 + |centre|)`.
pub struct Level {
    pub pixels: Raster<f32>,
    /// The least sample that ties with each pixel.
    floors: Raster<f32>,
}

impl Level {
    pub const TIE: f32 = 1.0 / (1 << 20) as f32;

    pub fn new(pixels: Raster<f32>) -> Result<Self> {
        Ok(Self { floors: pixels.map(Self::floor)?, pixels })
    }

    /// The least value that ties with `centre`.
    #[inline(always)]
    pub fn floor(centre: f32) -> f32 {
        centre - Self::TIE * (1.0 + centre.abs())
    }

    #[inline(always)]
    fn sweep<S: Simd>(&self, simd: S, tap: &Tap, run: Range<usize>, visit: impl Visit<S>) {
        let window = Window::new(&self.pixels, tap, &run);
        let floors = &self.floors[run.start..][..run.len()];
        let (weights, share) = (tap.weights.map(|weight| weight as f32), tap.share as f32);
        let compare = inlined!(|at: usize, g: [S::f32s; 2]| {
            let part = inlined!(|at: usize, g: S::f32s| {
                let (c, floor): (S::f32s, S::f32s) = (load(simd, window.centre, at), load(simd, floors, at));
                let (at_least, above) = (g.simd_ge(floor), (g - c).simd_gt(c - floor));
                (at_least, above, (above | !at_least).select((g - c) * share, S::f32s::splat(simd, 0.0)))
            });
            let (a, b) = (part(at, g[0]), part(at + S::f32s::LEN, g[1]));
            Sample { at_least: words::<S>(a.0, b.0), above: words::<S>(a.1, b.1), differences: [a.2, b.2] }
        });
        let n = S::f32s::LEN;
        if tap.exact {
            each_vector(
                run.len(),
                visit,
                inlined!(|at| {
                    compare(at, [load(simd, window.corners[0], at), load(simd, window.corners[0], at + n)])
                }),
            );
        } else {
            each_vector(
                run.len(),
                visit,
                inlined!(|at| {
                    compare(
                        at,
                        [sum(window.terms(simd, at, weights)), sum(window.terms(simd, at + n, weights))],
                    )
                }),
            );
        }
    }
}
