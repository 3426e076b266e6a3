//! Votes: codes in a form that cells of any shape can count. A pixel's vote is the bin that it adds to.

use std::ops::Range;

use super::Table;
use crate::error::Result;
use crate::image::{ANY_LENGTH, Code, Offset, Raster, Rect};
use crate::simd::{inlined, vectorized};

/// At most one vote from each pixel of an area, for a range of one table's bins.
pub struct Votes {
    pub table: Table,
    /// The bin of the table that a vote of 0 stands for.
    pub first: usize,
    /// Each pixel's vote, or [`Votes::NONE`]. The raster is arbitrary outside the area.
    pub bins: Raster<u16>,
    pub area: Rect,
    /// For pairs that count only if both pixels lie in the same cell, the offset to the second pixel.
    /// Otherwise it is zero.
    pub partner: Offset,
    /// What each vote adds, if that is not 1.
    pub weights: Option<Raster<u32>>,
}

impl Votes {
    pub const NONE: u16 = u16::MAX;

    /// The counters of a cell that the votes can reach. [`Self::NONE`] is past their end.
    pub fn counters(&self) -> Range<usize> {
        let start = self.table.start + self.first;
        start..start + (self.table.len - self.first).min(Self::NONE.into())
    }

    /// The bytes that the rasters take.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.bins[..]) + self.weights.as_deref().map_or(0, size_of_val)
    }

    /// The votes of single codes. A code equal to the table's length casts none.
    pub fn of_codes<T: Code>(
        table: Table,
        codes: &Raster<T>,
        area: Rect,
    ) -> impl Iterator<Item = Result<Self>> {
        parts(table.len).map(move |(first, len)| {
            let bins = codes.map(move |code| vote(code.into() as u32, first, len))?;
            Ok(Self { table, first: first as usize, bins, area, partner: [0, 0], weights: None })
        })
    }

    /// The votes of pairs, for the `levels` x `levels` matrix that starts at the table's bin `start`.
    /// A pair is a code of `firsts`, and the code of `seconds` that lies `offset` away. It casts no
    /// vote if either is `levels`.
    pub fn of_pairs(
        (table, start): (Table, usize),
        [firsts, seconds]: [&Raster<u16>; 2],
        levels: usize,
        (offset, area): (Offset, Rect),
    ) -> impl Iterator<Item = Result<Self>> {
        parts(levels * levels).map(move |(first, len)| {
            let (mut bins, levels) = (Raster::new(firsts.rect)?, levels as u32);
            for run in firsts.runs(area, ANY_LENGTH) {
                let partners = &seconds[run.start.wrapping_add_signed(firsts.distance(offset))..];
                let (codes, bins) = (&firsts[run.clone()], &mut bins[run]);
                vectorized(inlined!(move || {
                    for ((bin, &a), &b) in bins.iter_mut().zip(codes).zip(partners) {
                        // A first code of `levels` gives a bin beyond the matrix, so it needs no test.
                        let vote = vote(u32::from(a) * levels + u32::from(b), first, len);
                        *bin = if b == levels as u16 { Self::NONE } else { vote };
                    }
                }));
            }
            Ok(Self { table, first: start + first as usize, bins, area, partner: offset, weights: None })
        })
    }
}

/// Each pixel's contribution to one of a table's averages. It is zero at the pixels of the area that
/// are not coded.
pub struct Amounts {
    pub table: Table,
    /// The value's place in the table.
    pub index: usize,
    pub values: Raster<u16>,
    pub area: Rect,
}

/// Cuts `len` bins into ranges that 16-bit votes can index, and gives the first bin and length of each.
fn parts(len: usize) -> impl Iterator<Item = (u32, u32)> {
    let (len, most) = (len as u32, u32::from(Votes::NONE));
    (0..len).step_by(most as usize).map(move |first| (first, most.min(len - first)))
}

#[inline(always)]
fn vote(bin: u32, first: u32, len: u32) -> u16 {
    let vote = bin.wrapping_sub(first);
    if vote < len { vote as u16 } else { Votes::NONE }
}
