//! From codes to the bins that were learnt for them.

use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use crate::error::Result;
use crate::image::{Raster, Rect, zeros};
use crate::simd::{inlined, vectorized};

/// Gives each code of `area` its bin. The rest of the result is arbitrary.
#[inline(always)]
fn look_up(codes: &Raster<u32>, area: Rect, bin: impl Fn(u32) -> u16) -> Result<Raster<u16>> {
    let mut bins = Raster::new(codes.rect)?;
    for y in area.rows() {
        bins.row_mut(y, area).iter_mut().zip(codes.row(y, area)).for_each(|(out, &code)| *out = bin(code));
    }
    Ok(bins)
}

/// A few codes out of millions, each with a bin of its own. All the others share one more bin.
pub struct Selection {
    /// A hash table of codes and their bins, with linear probing. Its length is a power of two.
    slots: Vec<(u32, u16)>,
    /// The bin of the other codes, which also marks a free slot.
    other: u16,
}

impl Selection {
    /// There are fewer than 2^16 `codes`, all different.
    pub fn new(codes: &[u32]) -> Self {
        // So empty a table ends nearly every search at its first slot.
        let (len, other) = ((16 * codes.len()).next_power_of_two(), codes.len() as u16);
        let mut selection = Self { slots: vec![(0, other); len], other };
        for (&code, bin) in codes.iter().zip(0..) {
            let slot = selection.slot(code);
            selection.slots[slot] = (code, bin);
        }
        selection
    }

    /// The slot that holds a code, or the free one where it would go.
    #[inline(always)]
    fn slot(&self, code: u32) -> usize {
        let last = self.slots.len() - 1;
        let mut slot = (u64::from(code).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize & last;
        // A product needs only one branch, and that one is predictable.
        while u64::from(self.slots[slot].0 ^ code) * u64::from(self.slots[slot].1 ^ self.other) > 0 {
            slot = (slot + 1) & last;
        }
        slot
    }

    pub fn bins(&self, codes: &Raster<u32>, area: Rect) -> Result<Raster<u16>> {
        look_up(codes, area, |code| self.slots[self.slot(code)].1)
    }
}

/// Points in the cube of binary codes. A code's bin is its nearest word, or the first of those.
pub struct Words {
    count: usize,
    /// For each byte of a code, each of its values and each word: the squared distance over those
    /// eight bits, in units of 2^-26.
    distances: Vec<u32>,
    /// For each code, its bin plus one, or 0 until it is first seen: an image has few of the codes.
    /// Threads that race for an entry write the same value.
    known: Vec<AtomicU16>,
}

impl Words {
    /// Each of the fewer than 2^16 `words` has `bits` coordinates from 0 to 1: at most 24.
    pub fn new(words: &[f64], bits: usize) -> Result<Self> {
        let count = words.len() / bits;
        let mut distances = zeros(3 * 256 * count)?;
        for (index, word) in words.chunks_exact(bits).enumerate() {
            for (byte, part) in word.chunks(8).enumerate() {
                for value in 0..256 {
                    let squares = part.iter().zip(0..).map(|(x, k)| (x - (value >> k & 1) as f64).powi(2));
                    let units = squares.sum::<f64>() * f64::from(1 << 26);
                    distances[(256 * byte + value) * count + index] = units.round() as u32;
                }
            }
        }
        Ok(Self { count, distances, known: zeros(1 << bits)? })
    }

    #[cold]
    fn nearest(&self, code: u32) -> u16 {
        let row = |byte: usize| 256 * byte + usize::from(code.to_le_bytes()[byte]);
        let [a, b, c] = [0, 1, 2].map(|byte| &self.distances[row(byte) * self.count..][..self.count]);
        let bin = vectorized(inlined!(move || {
            let (mut least, mut first) = (u32::MAX, u32::MAX);
            for word in 0..a.len() {
                least = least.min(a[word] + b[word] + c[word]);
            }
            for word in 0..a.len() {
                first = first.min(if a[word] + b[word] + c[word] == least { word as u32 } else { u32::MAX });
            }
            first as u16
        }));
        self.known[code as usize].store(bin + 1, Relaxed);
        bin
    }

    pub fn bins(&self, codes: &Raster<u32>, area: Rect) -> Result<Raster<u16>> {
        look_up(codes, area, |code| {
            self.known[code as usize].load(Relaxed).checked_sub(1).unwrap_or_else(|| self.nearest(code))
        })
    }
}
