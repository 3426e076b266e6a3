//! Counting a tile's codes into the cells of a grid, by the rule for regions.

use super::Tile;
use crate::descriptors::{Layout, Table};
use crate::error::Result;
use crate::image::{Offset, Raster, Rect};
use crate::kernels::counting;
use crate::kernels::patterns::Code;

/// Rows and columns of cells.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Grid(pub [usize; 2]);

impl Grid {
    pub fn cells(self) -> usize {
        self.0[0].saturating_mul(self.0[1])
    }

    /// The index and rectangle of each cell of `frame` that `area` meets.
    /// Cell `i` of `n` along a length `len` starts at `floor(i len / n)`.
    fn meeting(self, frame: Rect, area: Rect) -> impl Iterator<Item = (usize, Rect)> {
        let area = area.intersect(frame);
        let along = move |n: usize, start: isize, len: usize, from: isize, to: isize| {
            let cell = move |at: isize| ((at - start + 1) as usize * n - 1) / len;
            let edge = move |i: usize| start + (i * len / n) as isize;
            let cells = if area.is_empty() { 0..0 } else { cell(from)..cell(to - 1) + 1 };
            cells.map(move |i| (i, edge(i)..edge(i + 1)))
        };
        let [rows, cols] = self.0;
        along(rows, frame.top, frame.height(), area.top, area.bottom).flat_map(move |(i, ys)| {
            along(cols, frame.left, frame.width(), area.left, area.right)
                .map(move |(j, xs)| (i * cols + j, Rect::new(ys.clone(), xs)))
        })
    }
}

/// Adds one tile's codes to a descriptor's tables. Only coded pixels count, and a pair only if both
/// its pixels are coded and lie in one cell.
pub struct Counter<'a> {
    pub(super) tile: &'a Tile<'a>,
    pub(super) layout: &'a Layout,
    pub(super) grid: Grid,
    /// For each table, the bounding box of the region's coded pixels.
    pub(super) frames: &'a [Rect],
    /// Every table of the first cell, then of the next.
    pub(super) counts: &'a mut [u64],
}

impl Counter<'_> {
    /// Counts codes below the table's length. `T` holds that length too.
    pub fn histogram<T: Code>(&mut self, table: usize, codes: &mut Raster<T>) -> Result<()> {
        let Table { margin, start, len } = self.layout.tables[table];
        self.blank_uncoded(codes, margin, len)?;
        let own = self.tile.own(margin);
        for (index, cell) in self.grid.meeting(self.frames[table], own) {
            let counts = &mut self.counts[index * self.layout.counts + start..][..len];
            counting::histogram(codes, own.intersect(cell), counts)?;
        }
        Ok(())
    }

    /// Counts the ordered pairs (code at `t`, code at `t + offset`), for codes below `levels`.
    /// The table holds one matrix for all the offsets, or one for each.
    pub fn pairs(
        &mut self,
        table: usize,
        codes: &mut Raster<u16>,
        levels: usize,
        offsets: &[Offset],
    ) -> Result<()> {
        let Table { margin, start, len } = self.layout.tables[table];
        self.blank_uncoded(codes, margin, levels)?;
        let gap = if len == levels * levels { 0 } else { levels * levels };
        let own = self.tile.own(margin);
        for (couple, offsets) in offsets.chunks(2).enumerate() {
            if couple % 16 == 15 {
                self.tile.check()?;
            }
            for (index, cell) in self.grid.meeting(self.frames[table], own) {
                let counts = &mut self.counts[index * self.layout.counts + start..][2 * couple * gap..len];
                let anchors = |[dy, dx]: Offset| own.intersect(cell).intersect(cell.shift([-dy, -dx]));
                match *offsets {
                    [a, b] => counting::two_pairs(
                        [codes; 2],
                        [(a, anchors(a)), (b, anchors(b))],
                        levels,
                        counts,
                        gap,
                    )?,
                    _ => counting::pairs([codes; 2], offsets[0], anchors(offsets[0]), levels, counts)?,
                }
            }
        }
        Ok(())
    }

    /// As [`Self::pairs`], where the table's margin reaches past both pixels. A pair then counts if
    /// its first pixel is coded, in that pixel's cell.
    pub fn pairs_from_coded(
        &mut self,
        table: usize,
        codes: &Raster<u16>,
        levels: usize,
        offsets: &[[Offset; 2]],
    ) -> Result<()> {
        let Table { margin, start, len } = self.layout.tables[table];
        let mut blanked = self.tile.coded(margin)?.map(|_| codes.map(|code| code)).transpose()?;
        if let Some(firsts) = &mut blanked {
            self.blank_uncoded(firsts, margin, levels)?;
        }
        let (members, own) = ([blanked.as_ref().unwrap_or(codes), codes], self.tile.own(margin));
        for (index, cell) in self.grid.meeting(self.frames[table], own) {
            let counts = &mut self.counts[index * self.layout.counts + start..][..len];
            for (offsets, counts) in offsets.iter().zip(counts.chunks_mut(2 * levels * levels)) {
                let targets = offsets.map(|offset| (offset, own.intersect(cell)));
                counting::two_pairs(members, targets, levels, counts, levels * levels)?;
            }
        }
        Ok(())
    }

    fn blank_uncoded<T: Code>(&self, codes: &mut Raster<T>, margin: usize, levels: usize) -> Result<()> {
        if let Some(coded) = self.tile.coded(margin)? {
            codes.fill_outside(&coded, T::truncate(levels as u64));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_start_at_the_floor_of_their_share() {
        let frame = Rect::new(2..3, 10..20);
        let cells: Vec<_> = Grid([1, 4]).meeting(frame, Rect::new(0..9, 12..18)).collect();
        assert_eq!(
            cells,
            [(1, Rect::new(2..3, 12..15)), (2, Rect::new(2..3, 15..17)), (3, Rect::new(2..3, 17..20))]
        );
    }
}
