//! Learnt dictionaries, which map a large number of possible codes to a few histogram bins.

use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use crate::error::Result;
use crate::image::{Raster, Rect, zeros};
use crate::simd::{inlined, vectorized};

/// Returns `bin(code)` for each code in `area`. The rest of the result is arbitrary.
#[inline(always)]
fn look_up(codes: &Raster<u32>, area: Rect, bin: impl Fn(u32) -> u16) -> Result<Raster<u16>> {
    let mut bins = Raster::new(codes.rect)?;
    for y in area.rows() {
        bins.row_mut(y, area).iter_mut().zip(codes.row(y, area)).for_each(|(out, &code)| *out = bin(code));
    }
    Ok(bins)
}

/// A dictionary in which each selected code has a bin of its own, and all other codes share one more.
pub struct Selection {
    /// A hash table of `(code, bin)`, with linear probing. Its length is a power of two.
    slots: Vec<(u32, u16)>,
    /// The bin of the codes that were not selected. A slot that holds this bin is free.
    other: u16,
}

impl Selection {
    /// `codes[k]` gets bin `k`. There must be fewer than 2^16 codes, all different.
    pub fn new(codes: &[u32]) -> Self {
        // With at least 16 slots for each code, nearly every search ends at its first slot.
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
        // Go on while the slot holds another code and is not free. Multiplying the two tests leaves a
        // single branch, which is predictable although each test is not.
        while u64::from(self.slots[slot].0 ^ code) * u64::from(self.slots[slot].1 ^ self.other) > 0 {
            slot = (slot + 1) & last;
        }
        slot
    }

    pub fn bins(&self, codes: &Raster<u32>, area: Rect) -> Result<Raster<u16>> {
        look_up(codes, area, |code| self.slots[self.slot(code)].1)
    }
}

/// A dictionary of words: cluster centres in the unit cube whose corners are the binary codes. A code's
/// bin is the index of its nearest word, or the lowest index if several are equally near.
pub struct Words {
    count: usize,
    /// Squared distances over eight bits at a time, in units of 2^-26. The table is indexed by the
    /// byte's place in the code, then by the byte's value, then by the word.
    distances: Vec<u32>,
    /// A cache of each code's bin plus one, with 0 for a code that has not been seen yet. It is filled
    /// on demand because an image has few of the possible codes. Threads that race for an entry write
    /// the same value.
    known: Vec<AtomicU16>,
}

impl Words {
    /// `words` holds fewer than 2^16 words, each as `bits` coordinates from 0 to 1. `bits` is at most
    /// 24.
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
