//! Maps each pixel's pattern to its code.
//!
//! A *pattern* has one bit for each sample of a ring. A [`Method`] maps it to a *code*, the number that
//! is counted. A *run of ones* is a stretch of set bits round the ring, and a pattern is *uniform* if it
//! has at most one. Patterns are held in [`BitPlanes`], where digit `p` is the bit of sample `p`.

use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::bit_planes::{BitPlanes, digits_of};
use crate::error::Result;
use crate::image::{ANY_LENGTH, BLOCK, Code, Raster, Rect};
use crate::simd::{inlined, level, load, store, vectorized};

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

/// Codes in bit planes, which are filled in from patterns a run at a time.
pub struct Codes {
    /// For `default` and `ror`, the patterns themselves. For `uniform`, the codes. For `nri_uniform`, the
    /// `uniform` codes and then their turns: see [`count_ones`].
    pub planes: BitPlanes,
    method: Method,
    points: usize,
}

/// The digits of a `uniform` code. The number with all of them set exceeds every code, so it can mark the
/// pixels that have none.
fn uniform_digits(points: usize) -> usize {
    digits_of(points + 2)
}

impl Codes {
    pub fn new(method: Method, points: usize, rect: Rect, area: Rect) -> Result<Self> {
        let digits = match method {
            Method::Default | Method::Ror => points,
            Method::Uniform => uniform_digits(points),
            Method::NriUniform => 2 * uniform_digits(points),
        };
        Ok(Self { planes: BitPlanes::new(digits, rect, area)?, method, points })
    }

    /// The codes of all these patterns.
    pub fn of(patterns: &BitPlanes, method: Method) -> Result<Self> {
        let mut codes = Self::new(method, patterns.digits, patterns.rect, patterns.area)?;
        codes.fill(0..patterns.len, patterns);
        Ok(codes)
    }

    /// Room for the patterns of one run. All the patterns of a wide ring would take far more memory than
    /// their codes.
    pub fn scratch(&self) -> Result<BitPlanes> {
        const BITS: usize = 1 << 21;
        let longest = BLOCK * (BITS / BLOCK / self.points).min(self.planes.len).max(1);
        let row = Rect::of_shape([1, longest]);
        BitPlanes::new(self.points, row, row)
    }

    /// Fills these `words` from the first words of `patterns`. Up to a vector of later words may be
    /// overwritten.
    pub fn fill(&mut self, words: Range<usize>, patterns: &BitPlanes) {
        let (out, stride) = self.planes.words_mut();
        let (out, len) = (&mut out[words.start..], words.len());
        match self.method {
            Method::Uniform => count_ones::<false>(patterns, len, out, stride),
            Method::NriUniform => count_ones::<true>(patterns, len, out, stride),
            _ => (0..self.points)
                .for_each(|p| out[p * stride..][..len].copy_from_slice(&patterns.plane(p)[..len])),
        }
    }

    /// A raster of the codes. It is arbitrary outside their area.
    pub fn raster<T: Code>(&self) -> Result<Raster<T>> {
        let Self { ref planes, method, points } = *self;
        let digits = if method == Method::NriUniform { planes.digits / 2 } else { planes.digits };
        let mut codes = planes.numbers(0..digits)?;
        if method == Method::Ror {
            vectorized(inlined!(|| for run in codes.runs(planes.area, ANY_LENGTH) {
                least_rotations(&mut codes[run], points);
            }));
        } else if method == Method::NriUniform {
            let [one, points] = [1, points as u64].map(T::truncate);
            // Code 0 has no ones. Then each length of a run of ones has `points` codes, one for each
            // turn. The last two codes are for all ones and for the patterns that are not uniform.
            codes.update(&planes.numbers(digits..2 * digits)?, move |ones: T, turn: T| {
                (ones.min(points).max(one).minus(one) * points + ones.min(one)).plus(turn)
            });
        }
        Ok(codes)
    }
}

/// Returns the codes of a raster that already holds a pattern in each pixel. `pattern` extracts the
/// `points` bits from a pixel's value.
pub fn codes_of_patterns<V: Pod, T: Code>(
    values: &Raster<V>,
    pattern: impl Fn(V) -> u32 + Copy,
    points: usize,
    method: Method,
) -> Result<Raster<T>> {
    Codes::of(&BitPlanes::of_raster(values, values.rect, points, pattern)?, method)?.raster()
}

/// Gives each uniform pattern its number of ones, and any other `points + 1`. With `TURNS`, as many digits
/// again follow, for the pattern's *turn*: `points` less the bit at which its run of ones starts, or 0 if
/// that is bit 0, or 1 if the pattern is not uniform.
///
/// The first `len` words are written, to planes that lie `stride` words apart in `out`.
fn count_ones<const TURNS: bool>(patterns: &BitPlanes, len: usize, out: &mut [u64], stride: usize) {
    // With a constant number of digits, the counters stay in registers.
    dispatch!(level(), simd => match uniform_digits(patterns.digits) {
        ..=4 => count_in_digits::<_, 4, TURNS>(simd, patterns, len, out, stride),
        5 => count_in_digits::<_, 5, TURNS>(simd, patterns, len, out, stride),
        _ => count_in_digits::<_, 11, TURNS>(simd, patterns, len, out, stride),
    });
}

/// The codes must have at most `MOST` digits.
#[inline(always)]
fn count_in_digits<S: Simd, const MOST: usize, const TURNS: bool>(
    simd: S,
    patterns: &BitPlanes,
    len: usize,
    out: &mut [u64],
    stride: usize,
) {
    let increment = inlined!(|counter: &mut [S::u64s; MOST], mut carry: S::u64s| for digit in counter {
        (*digit, carry) = (*digit ^ carry, *digit & carry);
    });
    let (zero, points) = (S::u64s::splat(simd, 0), patterns.digits);
    let ((words, pattern_stride), digits) = (patterns.words(), uniform_digits(points));
    for at in (0..len).step_by(S::u64s::LEN) {
        let bit = inlined!(|p: usize| load::<S, S::u64s>(simd, words, p * pattern_stride + at));
        let (mut ones, mut turn, mut previous) = ([zero; MOST], [zero; MOST], bit(0));
        ones[0] = previous;
        // A rising bit starts a run of ones. `rose` marks the pixels where one has been seen after bit 0,
        // and `again` those where two have.
        let (mut rose, mut again) = (zero, zero);
        for p in 1..points {
            let rising = bit(p) & !previous;
            (again, rose, previous) = (again | rose & rising, rose | rising, bit(p));
            increment(&mut ones, previous);
            if TURNS {
                increment(&mut turn, rose);
            }
        }
        again |= rose & bit(0) & !previous;
        for digit in 0..MOST {
            if digit < digits {
                let code =
                    if (points + 1) >> digit & 1 == 1 { ones[digit] | again } else { ones[digit] & !again };
                store(code, out, digit * stride + at);
                if TURNS {
                    let turn = if digit == 0 { turn[0] | again } else { turn[digit] & !again };
                    store(turn, out, (digits + digit) * stride + at);
                }
            }
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    const PIXELS: usize = 2048;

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
        let rect = Rect::of_shape([1, PIXELS]);
        let mut patterns = BitPlanes::new(points, rect, rect).unwrap();
        let (words, stride) = patterns.words_mut();
        words.fill(0);
        for (p, at) in (0..points).flat_map(|p| (0..PIXELS).map(move |at| (p, at))) {
            words[p * stride + at / 64] |= u64::from(bit(at, p)) << (at % 64);
        }
        Codes::of(&patterns, method).unwrap().raster().unwrap()[..PIXELS].to_vec()
    }

    #[test]
    fn every_pattern_gets_the_code_of_the_definition() {
        for (points, method) in (1..=11).flat_map(|points| Method::ALL.map(|method| (points, method))) {
            let expected = (0..PIXELS as u64).map(|at| naive(method, at % (1 << points), points));
            assert!(expected.eq(codes(method, points, |at, p| at >> p & 1 == 1)), "{method:?} {points}");
        }
    }

    #[test]
    fn counts_of_ones_may_pass_a_byte() {
        for points in [247, 248, 249, 254, 255, 256, 1024] {
            let run = |at: usize, p: usize| (p + 7 * at) % points < at % (points + 1);
            let lengths = (0..PIXELS).map(|at| (at % (points + 1)) as u64);
            assert!(lengths.eq(codes(Method::Uniform, points, run)), "{points}");
            // Two runs of ones that start at the same bit of different bytes.
            assert_eq!(codes(Method::Uniform, points, |_, p| p == 3 || p == 11)[0], points as u64 + 1);
        }
    }
}
