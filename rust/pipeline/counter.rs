//! Takes a tile's codes from a descriptor and counts them into cells, so that the descriptor need not
//! know what kind of cells there are.

use super::votes::{Amounts, Votes};
use super::{Averages, Grid, Table, Tile};
use crate::error::Result;
use crate::image::{Code, Offset, Raster, Rect, with_code};
use crate::kernels::bit_planes::BitPlanes;
use crate::kernels::counting;
use crate::kernels::populations::{self, DECODING, paired_increments};

/// Takes one tile's codes for a descriptor's tables. Only coded pixels count, and a pair only if
/// both of its pixels are coded.
pub struct Counter<'a> {
    tile: &'a Tile<'a>,
    sink: Sink<'a>,
    /// Collects the values to be averaged, if the cells can sum them directly. Otherwise they are
    /// counted as the weights of votes.
    pub(super) amounts: Option<&'a mut Vec<Amounts>>,
}

enum Sink<'a> {
    /// The cells of a grid are rectangles, which the counting kernels take directly.
    Grid(Rectangles<'a>),
    /// Cells of any other shape get a vote from each pixel.
    Votes(&'a mut dyn FnMut(Votes) -> Result<()>),
}

struct Rectangles<'a> {
    grid: Grid,
    /// For each table, the rectangle that the grid cuts up.
    frames: &'a [Rect],
    /// The counters of every table of the first cell, then those of the next cell, and so on.
    counts: &'a mut [u64],
}

impl Rectangles<'_> {
    /// Calls `count` for each cell that overlaps `area`, with the cell's rectangle and its counters of
    /// `table`.
    fn each(
        &mut self,
        table: Table,
        area: Rect,
        mut count: impl FnMut(Rect, &mut [u64]) -> Result<()>,
    ) -> Result<()> {
        let len = self.counts.len() / self.grid.cells();
        let mut cells = self.grid.meeting(self.frames[table.index], area);
        cells.try_for_each(|(index, cell)| count(cell, &mut self.counts[index * len..][table]))
    }
}

impl<'a> Counter<'a> {
    pub(super) fn of_grid(tile: &'a Tile<'a>, grid: Grid, frames: &'a [Rect], counts: &'a mut [u64]) -> Self {
        Self { tile, sink: Sink::Grid(Rectangles { grid, frames, counts }), amounts: None }
    }

    pub(super) fn of_votes(tile: &'a Tile<'a>, take: &'a mut dyn FnMut(Votes) -> Result<()>) -> Self {
        Self { tile, sink: Sink::Votes(take), amounts: None }
    }

    /// Counts codes, which must be below the table's length. `T` must hold that length too, because
    /// pixels that are not coded are set to it.
    pub fn histogram<T: Code>(&mut self, table: Table, codes: &mut Raster<T>) -> Result<()> {
        let own = self.blank_uncoded(codes, table.margin, table.len)?;
        match &mut self.sink {
            Sink::Grid(cells) => {
                cells.each(table, own, |cell, counts| counting::histogram(codes, own.intersect(cell), counts))
            }
            Sink::Votes(take) => Votes::of_codes(table, codes, own).try_for_each(|votes| take(votes?)),
        }
    }

    /// As [`Self::histogram`], for codes from [`Tile::uniform`].
    pub fn histogram_of_planes(&mut self, table: Table, codes: &mut BitPlanes) -> Result<()> {
        /// In cells narrower than this, the work for each row outweighs a histogram's population counts.
        const NARROW: usize = 128;
        let own = self.tile.own(table.margin);
        let is_narrow =
            |cells: &Rectangles| cells.grid.0[1] > (cells.frames[table.index].width() / NARROW).max(1);
        if !matches!(&self.sink, Sink::Grid(cells) if is_narrow(cells))
            && let Some(cells) = self.cells_for_planes(table, codes, table.len + DECODING, own.area())?
        {
            return cells
                .each(table, own, |cell, counts| populations::histogram(codes, own.intersect(cell), counts));
        }
        with_code!(table.len, T => self.histogram(table, &mut codes.numbers::<T>(0..codes.digits)?))
    }

    /// As [`Self::pairs`], for codes from [`Tile::uniform`].
    pub fn pairs_of_planes(
        &mut self,
        table: Table,
        codes: &mut BitPlanes,
        levels: usize,
        offsets: &[Offset],
    ) -> Result<()> {
        let (tile, own, bins) = (self.tile, self.tile.own(table.margin), levels * levels);
        // Decoding a level's indicator costs about as much as three bins.
        let Some(cells) =
            self.cells_for_planes(table, codes, bins + 3 * levels, paired_increments(own.area()))?
        else {
            return self.pairs(table, &mut codes.numbers(0..codes.digits)?, levels, offsets);
        };
        let gap = gap(table, levels);
        for (index, offsets) in offsets.chunks(32).enumerate() {
            tile.check()?;
            cells.each(table, own, |cell, counts| {
                let targets = offsets.iter().map(|&offset| pairs_within(own, cell, offset));
                populations::pairs(codes, targets, levels, &mut counts[32 * index * gap..], gap)
            })?;
        }
        Ok(())
    }

    /// Returns the grid's cells, if population counts of `bins` bins are quicker in them than this many
    /// `increments`. In that case it also sets every digit of the pixels that are not coded.
    fn cells_for_planes(
        &mut self,
        table: Table,
        codes: &mut BitPlanes,
        bins: usize,
        increments: usize,
    ) -> Result<Option<&mut Rectangles<'a>>> {
        let (Sink::Grid(cells), own) = (&mut self.sink, self.tile.own(table.margin)) else {
            return Ok(None);
        };
        let parts = cells.grid.meeting(cells.frames[table.index], own).map(|(_, cell)| own.intersect(cell));
        let spans = parts.filter(|part| !part.is_empty()).map(|part| {
            codes.cropped_pitch(part).map_or_else(|| codes.span(part).len(), |pitch| pitch * part.height())
        });
        if !populations::pays(bins, spans, increments) {
            return Ok(None);
        }
        if let Some(coded) = self.tile.coded(table.margin)? {
            codes.fill_outside(&coded)?;
        }
        Ok(Some(cells))
    }

    /// As [`Self::histogram`], where each code adds its weight. Weights are whole numbers, so that
    /// their sums do not depend on the order of adding.
    pub fn weighted<T: Code>(
        &mut self,
        table: Table,
        codes: &mut Raster<T>,
        weights: &Raster<u32>,
    ) -> Result<()> {
        let own = self.blank_uncoded(codes, table.margin, table.len)?;
        match &mut self.sink {
            Sink::Grid(cells) => cells.each(table, own, |cell, counts| {
                counting::weighted(codes, weights, own.intersect(cell), counts);
                Ok(())
            }),
            Sink::Votes(take) => Votes::of_codes(table, codes, own)
                .try_for_each(|votes| take(Votes { weights: Some(weights.map(|weight| weight)?), ..votes? })),
        }
    }

    /// Adds each raster of `values` to its own sum in the table. The values come from
    /// [`Averages::encode`].
    pub fn averages(
        &mut self,
        Averages { table, .. }: Averages,
        values: impl IntoIterator<Item = Result<Raster<u16>>>,
    ) -> Result<()> {
        let (coded, area, rect) =
            (self.tile.coded(table.margin)?, self.tile.own(table.margin), self.tile.bounds);
        let all_in = |bin: usize| {
            let mut bins = Raster::new(rect)?;
            bins.fill(bin as u16);
            Ok(bins)
        };
        for (index, values) in values.into_iter().enumerate() {
            let mut values = values?;
            if let Some(amounts) = &mut self.amounts {
                coded.iter().for_each(|coded| values.fill_outside(coded, 0));
                amounts.push(Amounts { table, index, values, area });
            } else {
                self.weighted(table, &mut all_in(index)?, &values.map(u32::from)?)?;
            }
        }
        if self.amounts.is_some() { Ok(()) } else { self.histogram(table, &mut all_in(table.len - 1)?) }
    }

    /// Counts the ordered pairs (code at `t`, code at `t + offset`) that lie within one cell, for codes
    /// below `levels`. The table holds one matrix for all the offsets, or one for each.
    fn pairs(
        &mut self,
        table: Table,
        codes: &mut Raster<u16>,
        levels: usize,
        offsets: &[Offset],
    ) -> Result<()> {
        let own = self.blank_uncoded(codes, table.margin, levels)?;
        let (gap, members) = (gap(table, levels), [&*codes; 2]);
        let target = |offset: Offset, cell: Rect| pairs_within(own, cell, offset);
        for (couple, offsets) in offsets.chunks(2).enumerate() {
            if couple % 16 == 15 {
                self.tile.check()?;
            }
            let start = 2 * couple * gap;
            match &mut self.sink {
                Sink::Grid(cells) => cells.each(table, own, |cell, counts| match *offsets {
                    [a, b] => counting::two_pairs(
                        members,
                        [target(a, cell), target(b, cell)],
                        levels,
                        &mut counts[start..],
                        gap,
                    ),
                    _ => counting::pairs(
                        members,
                        offsets[0],
                        target(offsets[0], cell).1,
                        levels,
                        &mut counts[start..],
                    ),
                })?,
                Sink::Votes(take) => {
                    for (&offset, start) in offsets.iter().zip([start, start + gap]) {
                        let target = target(offset, self.tile.codable(table.margin));
                        Votes::of_pairs((table, start), members, levels, target)
                            .try_for_each(|votes| take(votes?))?;
                    }
                }
            }
        }
        Ok(())
    }

    /// As [`Self::pairs`], for a table whose margin is wide enough to cover both pixels of a pair. A
    /// pair then counts if its first pixel is coded, and in that pixel's cell. The two offsets'
    /// matrices follow one another from bin `start` of the table.
    pub fn pairs_from_coded(
        &mut self,
        (table, start): (Table, usize),
        codes: &Raster<u16>,
        levels: usize,
        offsets: [Offset; 2],
    ) -> Result<()> {
        let mut blanked = self.tile.coded(table.margin)?.map(|_| codes.map(|code| code)).transpose()?;
        if let Some(firsts) = &mut blanked {
            self.blank_uncoded(firsts, table.margin, levels)?;
        }
        let (members, own, gap) =
            ([blanked.as_ref().unwrap_or(codes), codes], self.tile.own(table.margin), levels * levels);
        match &mut self.sink {
            Sink::Grid(cells) => cells.each(table, own, |cell, counts| {
                let targets = offsets.map(|offset| (offset, own.intersect(cell)));
                counting::two_pairs(members, targets, levels, &mut counts[start..], gap)
            }),
            Sink::Votes(take) => offsets
                .into_iter()
                .zip([start, start + gap])
                .flat_map(|(offset, start)| Votes::of_pairs((table, start), members, levels, (offset, own)))
                .try_for_each(|votes| take(Votes { partner: [0, 0], ..votes? })),
        }
    }

    /// Gives the pixels without a code the value `levels`, and returns the area to count.
    fn blank_uncoded<T: Code>(&self, codes: &mut Raster<T>, margin: usize, levels: usize) -> Result<Rect> {
        if let Some(coded) = self.tile.coded(margin)? {
            codes.fill_outside(&coded, T::truncate(levels as u64));
        }
        Ok(self.tile.own(margin))
    }
}

/// Returns `offset`, and the pixels of `own` that lie in `cell` and have a partner there at that offset.
fn pairs_within(own: Rect, cell: Rect, offset @ [dy, dx]: Offset) -> (Offset, Rect) {
    (offset, own.intersect(cell).intersect(cell.shift([-dy, -dx])))
}

/// The distance from one offset's matrix to the next one's, which is 0 if all offsets share a matrix.
fn gap(table: Table, levels: usize) -> usize {
    if table.len == levels * levels { 0 } else { levels * levels }
}
