//! Maps each pixel's pattern to its code.
//!
//! A *pattern* has one bit for each sample of a ring. A [`Method`] maps it to a *code*, the number that
//! is counted. Pixels are coded a *run* at a time, which is a range of consecutive positions in a
//! raster. A *run of ones* is different: it is a stretch of set bits round the ring. A pattern is
//! *uniform* if it has at most one run of ones.

use bytemuck::Pod;
use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::flags::{Flags, flags, unweaving};
use crate::error::Result;
use crate::image::{Buffer, Code, Raster};
use crate::simd::{inlined, level, load, store, vectorized};

/// The most pixels in a run: enough to repay the set-up of each tap, and few enough for the L1 cache.
pub const RUN: usize = 2048;

/// The mappings from patterns to codes, named and numbered as in scikit-image.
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

/// The patterns of a run of pixels. A plane has one byte for each pixel, and bit `p` of a pattern is
/// bit `p % 8` of the pixel's byte in plane `p / 8`.
pub struct Patterns {
    planes: Buffer<u8>,
    points: usize,
    len: usize,
}

impl Patterns {
    pub fn new(points: usize) -> Result<Self> {
        Ok(Self { planes: Buffer::new(points.div_ceil(8) * RUN)?, points, len: 0 })
    }

    /// Starts a run of `len` pixels, with every bit 0. `len` is whole blocks, and at most [`RUN`].
    pub fn clear(&mut self, len: usize) {
        self.len = len;
        self.planes[..self.points.div_ceil(8) * len].fill(0);
    }

    /// Returns a writer for bit `p` of the first `len` pixels.
    #[inline(always)]
    pub fn bit(&mut self, p: usize, len: usize) -> Bit<'_> {
        Bit { plane: &mut self.planes[p / 8 * self.len..][..len], weight: 1 << (p % 8) }
    }

    /// Puts the pixels back in order after `rounds` of weaving: see [`super::flags`]. Call this once,
    /// after every bit has been set.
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

    /// Writes the run's codes to the start of `out`. This may overwrite the patterns.
    pub fn map<T: Code>(&mut self, method: Method, out: &mut [T]) -> Result<()> {
        let (out, points) = (&mut out[..self.len], self.points);
        let mut starts = (method == Method::NriUniform).then(|| Buffer::new(self.len)).transpose()?;
        let planes = match &mut starts {
            Some(starts) => self.count_ones::<true>(starts),
            None if method == Method::Uniform => self.count_ones::<false>(&mut []),
            None => points.div_ceil(8),
        };
        vectorized(inlined!(|| {
            join(&self.planes[..planes * self.len], out);
            if let Some(starts) = &starts {
                number_runs(out, starts, points as u16);
            } else if method == Method::Ror {
                least_rotations(out, points);
            }
        }));
        Ok(())
    }

    /// Replaces each uniform pattern by its number of ones, and any other by `points + 1`. With
    /// `STARTS`, also writes to `starts` the bit at which a uniform pattern's run of ones starts.
    /// Returns the number of planes that the counts occupy.
    fn count_ones<const STARTS: bool>(&mut self, starts: &mut [u16]) -> usize {
        // With a constant number of planes, the compiler unrolls their loop.
        dispatch!(level(), simd => match self.points.div_ceil(8) {
            1 => self.count_in_planes::<_, STARTS>(simd, 1, starts),
            2 => self.count_in_planes::<_, STARTS>(simd, 2, starts),
            3 => self.count_in_planes::<_, STARTS>(simd, 3, starts),
            count => self.count_in_planes::<_, STARTS>(simd, count, starts),
        })
    }

    #[inline(always)]
    fn count_in_planes<S: Simd, const STARTS: bool>(
        &mut self,
        simd: S,
        count: usize,
        starts: &mut [u16],
    ) -> usize {
        let (len, wide) = (self.len, 8 * count >= 256);
        let planes = &mut self.planes[..count * len];
        let (zero, top) = (S::u8s::splat(simd, 0), 1 << ((self.points - 1) % 8));
        let other = (self.points as u16 + 1).to_le_bytes();
        for vector in 0..len / S::u8s::LEN {
            let at = vector * S::u8s::LEN;
            let plane = inlined!(|index: usize| load::<S, S::u8s>(simd, &planes[index * len..][..len], at));
            let mut carry = (plane(count - 1) & top).min(1);
            // A rising bit starts a run of ones. `rises` collects the rising bits of all planes,
            // `again` marks those that rise in more than one plane, and `place` is the last plane that
            // has one.
            let (mut rises, mut again, mut place) = (zero, zero, zero);
            let (mut low, mut high) = (zero, zero);
            for index in 0..count {
                let bits = plane(index);
                let (rising, ones) = (bits & !((bits + bits) | carry), bits.count_ones());
                (carry, again, rises) = (bits >> 7, again | rises & rising, rises | rising);
                place = rising.simd_eq(zero).select(place, zero + index as u8);
                low += ones;
                high -= flags::<S>(low.simd_lt(ones));
            }
            let uniform = (again | rises & (rises - 1)).simd_eq(zero);
            store(uniform.select(low, zero + other[0]), planes, at);
            if wide {
                store(uniform.select(high, zero + other[1]), planes, len + at);
            }
            if STARTS {
                let (place, bit) = (place.widen(), ((rises - 1).count_ones() & 7).widen());
                store(place.0 << 3 | bit.0, starts, at);
                store(place.1 << 3 | bit.1, starts, at + S::u16s::LEN);
            }
        }
        1 + usize::from(wide)
    }
}

/// Returns the codes of a raster that already holds a pattern in each pixel. `pattern` extracts the
/// `points` bits from a pixel's value.
#[inline(always)]
pub fn codes_of_patterns<V: Pod, T: Code>(
    values: &Raster<V>,
    pattern: impl Fn(V) -> u32 + Copy,
    points: usize,
    method: Method,
) -> Result<Raster<T>> {
    let (mut codes, mut patterns) = (Raster::new(values.rect)?, Patterns::new(points)?);
    for run in values.runs(values.rect, RUN) {
        patterns.len = run.len();
        for (plane, byte) in patterns.planes.chunks_mut(run.len()).zip(0..points.div_ceil(8)) {
            let values = &values[run.clone()];
            vectorized(inlined!(move || {
                for (bits, &value) in plane.iter_mut().zip(values) {
                    *bits = (pattern(value) >> (8 * byte)) as u8;
                }
            }));
        }
        patterns.map(method, &mut codes[run])?;
    }
    Ok(codes)
}

/// Assembles each code from its byte in each plane, lowest first. Planes beyond the width of `T` are
/// skipped, so they must be zero.
#[inline(always)]
fn join<T: Code>(planes: &[u8], codes: &mut [T]) {
    for (index, plane) in planes.chunks_exact(codes.len()).take(size_of::<T>()).enumerate() {
        for (code, &byte) in codes.iter_mut().zip(plane) {
            let byte = T::truncate(byte.into());
            *code = if index == 0 { byte } else { *code | byte << (8 * index) };
        }
    }
}

/// Turns the results of `count_ones` into `nri_uniform` codes. Code 0 has no ones. Then each length of
/// a run of ones has `points` codes, one for each rotation. The last two codes are for all ones and for
/// the patterns that are not uniform.
#[inline(always)]
fn number_runs<T: Code>(codes: &mut [T], starts: &[u16], points: u16) {
    let [zero, one, points] = [0, 1, points.into()].map(T::truncate);
    for (code, &start) in codes.iter_mut().zip(starts) {
        // Everything is done in the codes' own type, so that small codes never need wider lanes.
        let (ones, start) = (*code, T::truncate(start.into()));
        let turn = if (start == zero) | (ones > points) {
            ones.max(points).minus(points)
        } else {
            points.minus(start)
        };
        *code = ones.min(points).max(one).minus(one) * points + turn + ones.min(one);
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

/// A writer for one bit of every pattern in a run.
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

    fn codes(method: Method, points: usize, bit: impl Fn(usize, usize) -> bool) -> Vec<u64> {
        let (mut patterns, mut codes) = (Patterns::new(points).unwrap(), vec![0; RUN]);
        patterns.clear(RUN);
        for p in 0..points {
            let Bit { plane, weight } = patterns.bit(p, RUN);
            (0..RUN).for_each(|at| plane[at] |= weight * u8::from(bit(at, p)));
        }
        patterns.map(method, &mut codes).unwrap();
        codes
    }

    #[test]
    fn every_pattern_gets_the_code_of_the_definition() {
        for (points, method) in (1..=11).flat_map(|points| Method::ALL.map(|method| (points, method))) {
            let expected = (0..RUN as u64).map(|at| naive(method, at % (1 << points), points));
            assert!(expected.eq(codes(method, points, |at, p| at >> p & 1 == 1)), "{method:?} {points}");
        }
    }

    #[test]
    fn counts_of_ones_may_pass_a_byte() {
        for points in [247, 248, 249, 254, 255, 256, 1024] {
            let run = |at: usize, p: usize| (p + 7 * at) % points < at % (points + 1);
            let lengths = (0..RUN).map(|at| (at % (points + 1)) as u64);
            assert!(lengths.eq(codes(Method::Uniform, points, run)), "{points}");
            // Two runs of ones that start at the same bit of different planes.
            assert_eq!(codes(Method::Uniform, points, |_, p| p == 3 || p == 11)[0], points as u64 + 1);
        }
    }
}
