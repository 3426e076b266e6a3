//! From a pixel's bits to its code.

use std::ops::{BitAnd, BitOr, Shl, Shr};

use bytemuck::Pod;
use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::flags::{Flags, unweaving};
use super::simd::{inlined, level, load, store, vectorized};
use crate::error::Result;
use crate::image::Buffer;

/// Pixels coded at a time: long enough to hide each tap's set-up, short enough for the first cache.
pub const RUN: usize = 2048;

/// scikit-image's mappings, with its numbering.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Default,
    Ror,
    Uniform,
    NriUniform,
}

impl Method {
    pub const ALL: [Self; 4] = [Self::Default, Self::Ror, Self::Uniform, Self::NriUniform];

    pub fn name(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::Ror => "ror",
            Self::Uniform => "uniform",
            Self::NriUniform => "nri_uniform",
        }
    }

    pub fn largest_code(self, points: usize) -> u64 {
        let p = points as u64;
        match self {
            Self::Default | Self::Ror => u64::MAX >> (64 - p.min(64)),
            Self::Uniform => p + 1,
            Self::NriUniform => p * (p - 1) + 2,
        }
    }
}

/// An unsigned integer that holds codes.
pub trait Code:
    Pod
    + Ord
    + Send
    + Sync
    + Into<u64>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + Shl<usize, Output = Self>
    + Shr<usize, Output = Self>
{
    fn truncate(value: u64) -> Self;
}

macro_rules! codes {
    ($($type:ty),*) => {$(
        impl Code for $type {
            #[inline(always)]
            fn truncate(value: u64) -> Self {
                value as Self
            }
        }
    )*};
}
codes!(u8, u16, u32, u64);

/// Evaluates `$body` with `$code` naming the smallest [`Code`] that holds `$largest`.
macro_rules! with_code {
    ($largest:expr, $code:ident => $body:expr) => {
        with_code!($largest, $code, $body;
            0..=0xff => u8, 0x100..=0xffff => u16, 0x1_0000..=0xffff_ffff => u32, _ => u64)
    };
    ($largest:expr, $code:ident, $body:expr; $($range:pat => $type:ty),*) => {
        match $largest {
            $($range => {
                type $code = $type;
                $body
            })*
        }
    };
}
pub(crate) use with_code;

/// The bits of a run of pixels, in planes of bytes: bit `p` is bit `p % 8` of plane `p / 8`.
pub struct Patterns {
    planes: Buffer<u8>,
    points: usize,
    len: usize,
}

impl Patterns {
    pub fn new(points: usize) -> Result<Self> {
        Ok(Self { planes: Buffer::new(points.div_ceil(8) * RUN)?, points, len: 0 })
    }

    /// Starts a run of `len` pixels: whole blocks, and at most [`RUN`].
    pub fn clear(&mut self, len: usize) {
        self.len = len;
        self.planes[..self.points.div_ceil(8) * len].fill(0);
    }

    /// Bit `p` of the first `len` pixels.
    #[inline(always)]
    pub fn bit(&mut self, p: usize, len: usize) -> Bit<'_> {
        Bit { plane: &mut self.planes[p / 8 * self.len..][..len], weight: 1 << (p % 8) }
    }

    /// Undoes the weaving, once every bit is set.
    #[inline(always)]
    pub fn put_in_order<S: Simd>(&mut self, simd: S, rounds: u32) {
        let order = match rounds {
            1 => unweaving(simd, 1),
            2 => unweaving(simd, 2),
            _ => unweaving(simd, 3),
        };
        for bits in self.planes[..self.points.div_ceil(8) * self.len].chunks_exact_mut(S::u8s::LEN) {
            S::u8s::from_slice(simd, bits).swizzle_dyn(order).store_slice(bits);
        }
    }

    #[inline(always)]
    fn planes(&self) -> std::slice::ChunksExact<'_, u8> {
        self.planes[..self.points.div_ceil(8) * self.len].chunks_exact(self.len)
    }

    /// Writes the run's codes to the start of `out`.
    pub fn map<T: Code>(&self, method: Method, out: &mut [T]) -> Result<()> {
        let (out, points) = (&mut out[..self.len], self.points);
        if matches!(method, Method::Default | Method::Ror) {
            vectorized(inlined!(move || {
                self.join(out);
                if method == Method::Ror {
                    least_rotations(out, points);
                }
            }));
            return Ok(());
        }
        let mut scratch = Buffer::<u16>::new(2 * self.len)?;
        let (ones, starts) = scratch.split_at_mut(self.len);
        dispatch!(level(), simd => if method == Method::Uniform {
            self.runs_of_ones::<_, false>(simd, ones, starts);
            for (code, &n) in out.iter_mut().zip(&*ones) {
                *code = T::truncate(n.into());
            }
        } else {
            self.runs_of_ones::<_, true>(simd, ones, starts);
            number_runs(ones, starts, points as u32, out);
        });
        Ok(())
    }

    #[inline(always)]
    fn join<T: Code>(&self, out: &mut [T]) {
        out.fill(T::zeroed());
        for (index, plane) in self.planes().enumerate() {
            for (code, &byte) in out.iter_mut().zip(plane) {
                *code = *code | T::truncate(byte.into()) << (8 * index);
            }
        }
    }

    /// The count of ones where they form at most one run, and `points + 1` elsewhere.
    /// With `STARTS`, also the bit at which that run starts.
    #[inline(always)]
    fn runs_of_ones<S: Simd, const STARTS: bool>(&self, simd: S, ones: &mut [u16], starts: &mut [u16]) {
        let (len, count) = (self.len, self.points.div_ceil(8));
        let planes = &self.planes[..count * len];
        let (zero, wide_zero) = (S::u8s::splat(simd, 0), S::u16s::splat(simd, 0));
        let other = S::u16s::splat(simd, self.points as u16 + 1);
        for vector in 0..len / S::u8s::LEN {
            let at = vector * S::u8s::LEN;
            let last: S::u8s = load(simd, planes, (count - 1) * len + at);
            let mut carry = (last & (1 << ((self.points - 1) % 8))).simd_eq(zero).select(zero, zero + 1);
            let (mut rises, mut n, mut start) = (zero, [wide_zero; 2], [wide_zero; 2]);
            for index in 0..count {
                let bits: S::u8s = load(simd, planes, index * len + at);
                let rising = bits & !((bits + bits) | carry);
                carry = bits >> 7;
                rises = rises.saturating_add(rising.count_ones());
                let (low, high) = bits.count_ones().widen();
                n = [n[0] + low, n[1] + high];
                if STARTS {
                    let (low, high) = (rising - 1).count_ones().widen();
                    let first = 8 * index as u16;
                    start = [
                        low.simd_eq(8).select(start[0], low + first),
                        high.simd_eq(8).select(start[1], high + first),
                    ];
                }
            }
            let (low, high) = rises.simd_le(1).widen();
            for (half, uniform) in [(0, low), (1, high)] {
                store(uniform.select(n[half], other), ones, at + half * S::u16s::LEN);
                if STARTS {
                    store(start[half], starts, at + half * S::u16s::LEN);
                }
            }
        }
    }
}

/// `nri_uniform`: 0 for no ones; then each length of run at each turn; then all ones, and the rest.
#[inline(always)]
fn number_runs<T: Code>(ones: &[u16], starts: &[u16], points: u32, codes: &mut [T]) {
    for ((code, &ones), &start) in codes.iter_mut().zip(ones).zip(starts) {
        let (ones, start) = (u32::from(ones), u32::from(start));
        let turn = if start == 0 || ones > points {
            ones.saturating_sub(points)
        } else {
            points.wrapping_sub(start)
        };
        let number = (ones.min(points) * points + 1).wrapping_add(turn).saturating_sub(points);
        *code = T::truncate((number * ones.min(1)).into());
    }
}

#[inline(always)]
fn least_rotations<T: Code>(codes: &mut [T], points: usize) {
    let all = T::truncate(Method::Default.largest_code(points));
    for block in codes.as_chunks_mut::<32>().0 {
        let mut least = *block;
        for turn in 1..points {
            for (least, &code) in least.iter_mut().zip(&*block) {
                *least = (*least).min((code >> turn | code << (points - turn)) & all);
            }
        }
        *block = least;
    }
}

/// One bit of every pixel in a run.
#[derive(Default)]
pub struct Bit<'a> {
    plane: &'a mut [u8],
    weight: u8,
}

impl Bit<'_> {
    /// Sets the bit in the vector of pixels that starts at `at`, where `flags` are set.
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, simd: S, at: usize, flags: Flags<S>) {
        let bits: S::u8s = load(simd, self.plane, at);
        store(bits | (flags & self.weight), self.plane, at);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn naive(method: Method, bits: u64, points: usize) -> u64 {
        let bit = |p: usize| bits >> (p % points) & 1;
        let (p, n) = (points as u64, u64::from(bits.count_ones()));
        let starts: Vec<_> = (0..points).filter(|&k| bit(k) > bit(k + points - 1)).collect();
        match (method, &starts[..]) {
            (Method::Default, _) => bits,
            (Method::Ror, _) => {
                (0..points).map(|k| (0..points).map(|p| bit(p + k) << p).sum()).min().unwrap()
            }
            (Method::Uniform, [] | [_]) => n,
            (Method::Uniform, _) => p + 1,
            (_, []) => {
                if n == 0 {
                    0
                } else {
                    p * (p - 1) + 1
                }
            }
            (_, &[k]) => 1 + (n - 1) * p + (p - k as u64) % p,
            _ => p * (p - 1) + 2,
        }
    }

    #[test]
    fn every_pattern_gets_the_code_of_the_definition() {
        for points in 1..=11 {
            let mut patterns = Patterns::new(points).unwrap();
            patterns.clear(RUN);
            let bits = |at: usize| at % (1 << points);
            for p in 0..points {
                let Bit { plane, weight } = patterns.bit(p, RUN);
                (0..RUN).for_each(|at| plane[at] |= weight * (bits(at) >> p & 1) as u8);
            }
            for method in Method::ALL {
                let mut codes = vec![0u64; RUN];
                patterns.map(method, &mut codes).unwrap();
                assert!(
                    (0..RUN).all(|at| codes[at] == naive(method, bits(at) as u64, points)),
                    "{method:?} {points}"
                );
            }
        }
    }
}
