//! Numbers stored as bit planes: one plane for each binary digit, with one bit in it for each pixel.
//!
//! A vector then holds one digit of eight times as many pixels as it has bytes, and a logical operation
//! acts on them all. Patterns are mapped to codes, and codes are counted, in this form.

use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use crate::error::Result;
use crate::image::{ANY_LENGTH, BLOCK, Buffer, Code, Offset, Raster, Rect, pitch, runs};
use crate::simd::{inlined, level, load, store};

/// The words of the widest vector. A word holds a bit for each pixel of a block.
pub const WORDS: usize = BLOCK / 8;
/// Pixels that are converted to or from bytes at a time, in the L1 cache.
const CHUNK: usize = 4096;

/// A number for each pixel in the [`runs`] of `area`, which are laid end to end. Digit 0 is the lowest.
pub struct BitPlanes {
    words: Buffer<u64>,
    /// The distance from one plane to the next. It leaves room to overshoot by two vectors.
    stride: usize,
    pub digits: usize,
    /// The words of a plane that hold pixels.
    pub len: usize,
    /// The rectangle of the rasters that the numbers come from, or go to.
    pub rect: Rect,
    pub area: Rect,
}

/// How many binary digits `number` has.
pub fn digits_of(number: usize) -> usize {
    (usize::BITS - number.leading_zeros()) as usize
}

impl BitPlanes {
    /// Planes whose initial bits are arbitrary.
    pub fn new(digits: usize, rect: Rect, area: Rect) -> Result<Self> {
        let len = runs(rect, area, ANY_LENGTH).map(|run| run.len() / BLOCK).sum::<usize>();
        // With an odd number of cache lines in each, the planes do not compete for one set of the cache.
        let stride = (len + 2 * WORDS).next_multiple_of(WORDS) | WORDS;
        Ok(Self { words: Buffer::new(digits * stride)?, stride, digits, len, rect, area })
    }

    /// The lowest `digits` of `number(value)`, for each value in `area`. Wrap `number` in `inlined!`.
    pub fn of_raster<V: Pod>(
        values: &Raster<V>,
        area: Rect,
        digits: usize,
        number: impl Fn(V) -> u32,
    ) -> Result<Self> {
        #[inline(always)]
        fn extract<V: Pod>(values: &[V], bytes: &mut [u8], byte: impl Fn(V) -> u8) {
            bytes.iter_mut().zip(values).for_each(|(out, &value)| *out = byte(value));
        }
        let (mut planes, mut bytes) = (Self::new(digits, values.rect, area)?, Buffer::new(CHUNK)?);
        for (words, run) in planes.runs(CHUNK) {
            for first in (0..digits).step_by(8) {
                let byte = inlined!(|value| (number(value) >> first) as u8);
                dispatch!(level(), _simd => extract(&values[run.clone()], &mut bytes, byte));
                planes.set_from_bytes(first, words.start, &bytes, run.len());
            }
        }
        Ok(planes)
    }

    /// Sets up to eight digits, from `first` on, for the `len` pixels from `word` on. `len` is rounded
    /// up to a multiple of 512: `bytes` must be that long, and the extra pixels are overwritten.
    pub fn set_from_bytes(&mut self, first: usize, word: usize, bytes: &[u8], len: usize) {
        let (stride, count) = (self.stride, (self.digits - first).min(8));
        let words = &mut self.words[first * stride + word..];
        #[inline(always)]
        fn set<S: Simd>(simd: S, bytes: &[u8], len: usize, words: &mut [u64], stride: usize, count: usize) {
            let n = S::u8s::LEN;
            for (index, bytes) in bytes[..len.next_multiple_of(8 * n)].chunks_exact(8 * n).enumerate() {
                let mut vectors = [S::u8s::splat(simd, 0); 8];
                for k in 0..8 {
                    vectors[k] = load(simd, bytes, k * n);
                }
                for _ in 0..3 {
                    let before = vectors;
                    for k in 0..4 {
                        (vectors[k], vectors[k + 4]) = before[2 * k].deinterleave(before[2 * k + 1]);
                    }
                }
                for (digit, vector) in transpose::<S>(vectors).into_iter().enumerate() {
                    if digit < count {
                        store(vector.bitcast::<S::u64s>(), words, digit * stride + index * S::u64s::LEN);
                    }
                }
            }
        }
        dispatch!(level(), simd => set(simd, bytes, len, words, stride, count));
    }

    /// The reverse of [`Self::set_from_bytes`], for at most eight `digits`.
    fn write_bytes(&self, digits: Range<usize>, word: usize, bytes: &mut [u8], len: usize) {
        #[inline(always)]
        fn write<S: Simd>(simd: S, words: &[u64], stride: usize, count: usize, bytes: &mut [u8], len: usize) {
            let n = S::u8s::LEN;
            for (index, bytes) in bytes[..len.next_multiple_of(8 * n)].chunks_exact_mut(8 * n).enumerate() {
                let mut vectors = [S::u8s::splat(simd, 0); 8];
                for digit in 0..8 {
                    if digit < count {
                        vectors[digit] =
                            load::<S, S::u64s>(simd, words, digit * stride + index * S::u64s::LEN).to_bytes();
                    }
                }
                vectors = transpose::<S>(vectors);
                for _ in 0..3 {
                    let before = vectors;
                    for k in 0..4 {
                        (vectors[2 * k], vectors[2 * k + 1]) = before[k].interleave(before[k + 4]);
                    }
                }
                for k in 0..8 {
                    store(vectors[k], bytes, k * n);
                }
            }
        }
        let words = &self.words[digits.start * self.stride + word..];
        dispatch!(level(), simd => write(simd, words, self.stride, digits.len(), bytes, len));
    }

    /// A raster of the numbers that these `digits` form, truncated to `T`. It is arbitrary outside the
    /// area.
    pub fn numbers<T: Code>(&self, digits: Range<usize>) -> Result<Raster<T>> {
        #[inline(always)]
        fn insert<T: Code>(numbers: &mut [T], bytes: &[u8], shift: usize) {
            for (number, &byte) in numbers.iter_mut().zip(bytes) {
                let byte = T::truncate(byte.into());
                *number = if shift == 0 { byte } else { *number | byte << shift };
            }
        }
        let (mut numbers, mut bytes) = (Raster::new(self.rect)?, Buffer::new(CHUNK)?);
        for (words, run) in self.runs(CHUNK) {
            for first in digits.clone().step_by(8).take(size_of::<T>()) {
                self.write_bytes(first..digits.end.min(first + 8), words.start, &mut bytes, run.len());
                dispatch!(level(), _simd => insert(&mut numbers[run.clone()], &bytes, first - digits.start));
            }
        }
        Ok(numbers)
    }

    /// The area's [`runs`], each with the words of a plane that hold it.
    pub fn runs(&self, longest: usize) -> impl Iterator<Item = (Range<usize>, Range<usize>)> + use<> {
        runs(self.rect, self.area, longest).scan(0..0, |words, run| {
            *words = words.end..words.end + run.len() / BLOCK;
            Some((words.clone(), run))
        })
    }

    /// How far apart in a plane the bits of two pixels lie, given the offset between them.
    #[inline(always)]
    pub fn distance(&self, [dy, dx]: Offset) -> isize {
        dy * pitch(self.rect, self.area) as isize + dx
    }

    /// The range of a plane's bits from the first pixel of `part` to its last. `part` must lie in the
    /// area, and not be empty.
    pub fn span(&self, part: Rect) -> Range<usize> {
        let first = self.distance([part.top - self.area.top, part.left - self.area.left]) as usize;
        first..first + self.distance([part.height() as isize - 1, part.width() as isize]) as usize
    }

    /// The distance between the rows of `part` in a copy of its own, if they lie so much further apart
    /// here that a copy is worth making.
    pub fn cropped_pitch(&self, part: Rect) -> Option<usize> {
        Some(part.width().next_multiple_of(BLOCK)).filter(|&own| 3 * own <= 2 * pitch(self.rect, self.area))
    }

    /// A copy of `part`, if it has a [`Self::cropped_pitch`].
    pub fn cropped(&self, part: Rect) -> Result<Option<Self>> {
        let Some(own) = self.cropped_pitch(part) else { return Ok(None) };
        let mut copy = Self::new(self.digits, Rect { right: part.left + own as isize, ..part }, part)?;
        let (first, pitch, len) = (self.span(part).start, pitch(self.rect, self.area), own / BLOCK);
        #[inline(always)]
        fn copy_row<S: Simd>(simd: S, from: &[u64], start: usize, to: &mut [u64], len: usize) {
            for at in (0..len).step_by(S::u64s::LEN) {
                store(shifted(simd, from, start / BLOCK + at, (start % BLOCK) as u32), to, at);
            }
        }
        dispatch!(level(), simd => for (digit, to) in copy.words.chunks_exact_mut(copy.stride).enumerate() {
            let from = self.plane(digit);
            for row in 0..part.height() {
                copy_row(simd, from, first + row * pitch, &mut to[row * len..], len);
            }
        });
        Ok(Some(copy))
    }

    #[inline(always)]
    pub fn plane(&self, digit: usize) -> &[u64] {
        &self.words[digit * self.stride..][..self.stride]
    }

    /// The words of every plane, and the distance from one plane to the next.
    #[inline(always)]
    pub fn words(&self) -> (&[u64], usize) {
        (&self.words, self.stride)
    }

    #[inline(always)]
    pub fn words_mut(&mut self) -> (&mut [u64], usize) {
        (&mut self.words, self.stride)
    }

    /// Sets every digit to 1 wherever `inside` is 0.
    pub fn fill_outside(&mut self, inside: &Raster<u8>) -> Result<()> {
        let inside = Self::of_raster(inside, self.area, 1, u32::from)?;
        dispatch!(level(), _simd => for plane in self.words.chunks_exact_mut(self.stride) {
            plane.iter_mut().zip(inside.plane(0)).for_each(|(word, inside)| *word |= !inside);
        });
        Ok(())
    }
}

/// A word with a bit for each pixel of a block. `compare(at)` gives those of the vector of 32-bit lanes
/// that starts at pixel `at`.
#[inline(always)]
pub fn word_of_comparisons<S: Simd>(compare: impl Fn(usize) -> S::mask32s) -> u64 {
    let (n, mut word) = (S::f32s::LEN, 0);
    for vector in 0..BLOCK / (4 * n) {
        let two = inlined!(|at: usize| compare(at).narrow(compare(at + n)));
        let at = vector * 4 * n;
        word |= two(at).narrow(two(at + 2 * n)).to_bitmask() << at;
    }
    word
}

/// The vector of bits that starts `shift` bits into word `at`. `shift` must be under 64.
#[inline(always)]
pub fn shifted<S: Simd>(simd: S, words: &[u64], at: usize, shift: u32) -> S::u64s {
    let words = &words[at..at + S::u64s::LEN + 1];
    load::<S, S::u64s>(simd, words, 0) >> shift | load::<S, S::u64s>(simd, words, 1) << 1 << (63 - shift)
}

/// Transposes many 8x8 matrices of bits at once: bit `i` of a byte of vector `j` swaps with bit `j` of
/// the same byte of vector `i`.
#[inline(always)]
fn transpose<S: Simd>(mut vectors: [S::u8s; 8]) -> [S::u8s; 8] {
    let mut swap = inlined!(|step: usize, lower: u16| for pair in 0..4 {
        let k = pair / step * 2 * step + pair % step;
        let (a, b): (S::u16s, S::u16s) = (vectors[k].bitcast(), vectors[k + step].bitcast());
        let differ = (a >> step as u32 ^ b) & lower;
        (vectors[k], vectors[k + step]) = ((a ^ differ << step as u32).to_bytes(), (b ^ differ).to_bytes());
    });
    swap(4, 0x0f0f);
    swap(2, 0x3333);
    swap(1, 0x5555);
    vectors
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn planes_hold_each_digit_and_give_the_numbers_back() {
        for (shape, margin, digits) in [([3, 3], 1, 1), ([40, 333], 2, 11), ([190, 300], 90, 20)] {
            let mut values = Raster::<u32>::new(Rect::of_shape(shape)).unwrap();
            for (value, at) in values.iter_mut().zip(0u32..) {
                *value = at.wrapping_mul(0x9e37_79b9) >> (32 - digits);
            }
            let area = values.rect.shrink(margin);
            let planes = BitPlanes::of_raster(&values, area, digits, |value| value).unwrap();
            let numbers = planes.numbers::<u32>(0..digits).unwrap();
            for y in area.rows() {
                assert_eq!(numbers.row(y, area), values.row(y, area));
                let bits = planes.span(Rect::new(y..y + 1, area.left..area.right));
                let highest = bits.map(|bit| (planes.plane(digits - 1)[bit / 64] >> (bit % 64) & 1) as u32);
                assert!(highest.eq(values.row(y, area).iter().map(|value| value >> (digits - 1))));
            }
        }
    }
}
