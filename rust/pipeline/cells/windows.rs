//! Sliding windows as cells, at a cost that does not grow with their size.
//!
//! The result has an *entry* for each window, and each task fills a rectangle of entries. It moves a
//! row of windows down the image, and keeps the counts of each strip of columns by adding the rows of
//! votes that enter and subtracting those that leave. A [`Readout`] then slides along those strips. A
//! pair belongs to the windows that hold its first pixel.

use std::ops::Range;
use std::rc::Rc;

use ndarray::ArrayViewMut3;

use super::readout::{Reach, Readout};
use crate::error::Result;
use crate::image::{Buffer, Offset, Raster, Rect, write_row};
use crate::parallel::{Tiling, even_cut};
use crate::pipeline::votes::{Amounts, Votes};
use crate::pipeline::{Counter, Knowledge, Region, Tile};

#[derive(Clone, Copy)]
pub struct Windows {
    /// A window's side, which is below 2^15.
    pub size: usize,
    pub step: usize,
    /// The least share of a window's pixels that must have codes.
    pub min_valid: f64,
    /// The pixel that the first entry of the result is centred on.
    pub origin: Offset,
}

impl Windows {
    /// Writes the features of each window. `known` must have completed all its passes.
    pub fn describe(self, region: &Region, known: &Knowledge, out: ArrayViewMut3<f32>) -> Result<()> {
        /// A task's counters stay near this many bytes, so that they fit the L2 cache.
        const COUNTER_BYTES: usize = 1 << 18;
        /// The limits of a task's width, in pixels. Narrower tasks would spend much of their time on
        /// halos.
        const WIDTHS: Range<usize> = 512..4096;
        let (source, (rows, cols, _)) = (region.source, out.dim());
        let width = COUNTER_BYTES * self.step / Readout::bytes_for_a_strip(source.layout);
        // Neighbouring tasks both code the pixels where their windows overlap. That costs little if a
        // task is at least eight windows wide.
        let width = width.clamp(WIDTHS.start, WIDTHS.end).max(8 * self.size).div_ceil(self.step);
        let height = match source.workers.threads() {
            1 => rows,
            threads => rows
                .div_ceil(4 * threads)
                .max((8 * self.size).div_ceil(self.step).min(rows.div_ceil(threads))),
        };
        let tasks = Tiling::with_shape(Rect::of_shape([rows, cols]), [height.max(1), even_cut(cols, width)]);
        let (descriptor, statistics) = (region.descriptor, &known.statistics);
        source.workers.for_each(tasks.split(out), |(entries, mut out)| {
            let mut frames: Vec<Frame> = Vec::new();
            for (table, &rect) in source.layout.tables.iter().zip(&known.frames) {
                if frames.iter().all(|frame| frame.margin != table.margin) {
                    frames.push(Frame::new(self, table.margin, rect, entries));
                }
            }
            let area = frames.iter().fold(Rect::default(), |all, frame| all.union(frame.area));
            let margins: Vec<_> = frames.iter().map(|frame| frame.margin).collect();
            let code = |core: Rect| {
                let Some(tile) = Tile::new(source, known.survey, (core, source.layout.halo()), None)? else {
                    return Ok(Coded { core, ..Coded::default() });
                };
                let (mut votes, mut amounts) = (Vec::new(), Vec::new());
                let mut keep = |more| {
                    votes.push(more);
                    Ok(())
                };
                let mut counter = Counter::of_votes(&tile, &mut keep);
                counter.amounts = source.layout.is_all_means().then_some(&mut amounts);
                descriptor.count(&tile, statistics, &mut counter)?;
                let inside = margins.iter().map(|&margin| Ok((tile.own(margin), tile.coded(margin)?)));
                Ok(Coded { core, votes, amounts, inside: inside.collect::<Result<_>>()? })
            };
            let mut bands =
                Bands { tiling: Tiling::new(area, source.layout.halo()), code: &code, held: Vec::new() };
            let reaches: Vec<_> = frames.iter().map(|frame| frame.reach(entries)).collect();
            let mut readout = Readout::new(descriptor, &reaches, self.size)?;
            let mut row = Buffer::<f32>::new(entries.width() * source.layout.bins)?;
            for (i, mut out) in entries.rows().zip(out.outer_iter_mut()) {
                source.workers.check()?;
                let y = self.centre(0, i);
                let centres =
                    Rect::new(y..y + 1, self.centre(1, entries.left)..self.centre(1, entries.right - 1) + 1);
                let inside = source.item.inside(centres)?;
                bands.advance(&mut frames, i, &mut readout, inside.is_some())?;
                frames
                    .iter_mut()
                    .zip(&reaches)
                    .for_each(|(frame, reach)| frame.count_coded(i, entries, reach, inside.as_ref()));
                let coded: Vec<_> = frames.iter().map(|frame| (&frame.coded[..], frame.is_new)).collect();
                if let Some(out) = out.as_slice_mut() {
                    readout.write(&coded, out);
                } else {
                    readout.write(&coded, &mut row);
                    out.rows_mut()
                        .into_iter()
                        .zip(row.chunks(source.layout.bins))
                        .for_each(|(out, entry)| write_row(out, entry));
                }
            }
            Ok(())
        })
    }

    /// The row or column of pixels that an entry is centred on.
    fn centre(self, axis: usize, index: isize) -> isize {
        self.origin[axis] + index * self.step as isize
    }
}

/// One task's windows for the tables of one margin. A window that would reach outside the frame,
/// `rect`, is moved inwards until it fits.
struct Frame {
    windows: Windows,
    margin: usize,
    /// The bounding box of the region's coded pixels.
    rect: Rect,
    /// The entries whose centres lie within `margin` of `rect`. The others have no window at this
    /// margin.
    entries: Rect,
    /// The bounding box of those entries' windows.
    area: Rect,
    /// The rows of the current windows.
    rows: Range<isize>,
    /// With a mask: for each column of `area`, how many pixels in those rows are coded.
    columns: Vec<u32>,
    /// For each of the current windows, its number of coded pixels, or 0 if it is not valid.
    coded: Vec<u32>,
    /// Whether `coded` may have changed since the previous row of entries.
    is_new: bool,
    /// Without a mask: the height of the windows that `coded` was made for.
    coded_height: Option<usize>,
}

impl Frame {
    fn new(windows: Windows, margin: usize, rect: Rect, task: Rect) -> Self {
        let near = if rect.is_empty() { Rect::default() } else { rect.grow(margin) };
        let index = |axis: usize, at: isize| -(windows.origin[axis] - at).div_euclid(windows.step as isize);
        let entries = task.intersect(Rect::new(
            index(0, near.top)..index(0, near.bottom),
            index(1, near.left)..index(1, near.right),
        ));
        let (columns, coded, area) = (Vec::new(), vec![0; task.width()], Rect::default());
        let mut frame = Self {
            windows,
            margin,
            rect,
            entries,
            area,
            rows: 0..0,
            columns,
            coded,
            is_new: true,
            coded_height: None,
        };
        if !entries.is_empty() {
            let extent = |axis, first, last| frame.span(axis, first).start..frame.span(axis, last).end;
            frame.area = Rect::new(
                extent(0, entries.top, entries.bottom - 1),
                extent(1, entries.left, entries.right - 1),
            );
            (frame.rows, frame.columns) = (frame.area.top..frame.area.top, vec![0; frame.area.width()]);
        }
        frame
    }

    /// The rows or columns of an entry's window. An entry without a window gets that of the nearest
    /// entry.
    fn span(&self, axis: usize, index: isize) -> Range<isize> {
        if self.entries.is_empty() {
            return 0..0;
        }
        let along = |rect: Rect| [rect.top..rect.bottom, rect.left..rect.right][axis].clone();
        let (frame, entries) = (along(self.rect), along(self.entries));
        let start = self.windows.centre(axis, index.clamp(entries.start, entries.end - 1))
            - self.windows.size as isize / 2;
        let len = self.windows.size.min(frame.len()) as isize;
        let start = start.clamp(frame.start, frame.end - len);
        start..start + len
    }

    fn reach(&self, task: Rect) -> Reach {
        let within =
            |span: Range<isize>| (span.start - self.area.left) as usize..(span.end - self.area.left) as usize;
        let spans = (task.left..task.right).map(|j| within(self.span(1, j))).collect();
        Reach { margin: self.margin, area: self.area, spans }
    }

    /// Fills `coded` for row `i` of the entries. `centres` is the mask along the row of pixels that
    /// they are centred on.
    fn count_coded(&mut self, i: isize, task: Rect, reach: &Reach, centres: Option<&Raster<u8>>) {
        let height = if self.entries.rows().contains(&i) { self.rows.len() } else { 0 };
        self.is_new = centres.is_some() || self.coded_height.replace(height) != Some(height);
        if !self.is_new {
            return;
        }
        let mut total = 0u32;
        let running = self.columns.iter().map(|&count| {
            total = total.wrapping_add(count);
            total
        });
        let before: Vec<_> = [0].into_iter().chain(running).collect();
        for ((coded, span), k) in self.coded.iter_mut().zip(&reach.spans).zip(0..) {
            let pixels = if self.entries.contains([i, task.left + k as isize]) {
                (height * span.len()) as u32
            } else {
                0
            };
            *coded = centres.map_or(pixels, |centres| {
                let count = before[span.end].wrapping_sub(before[span.start]);
                let is_valid = centres[k * self.windows.step] != 0
                    && f64::from(count) >= self.windows.min_valid * f64::from(pixels);
                if is_valid { count.min(pixels) } else { 0 }
            });
        }
    }

    /// Adds `sign` to `columns` for each coded pixel of these rows.
    fn add_coded(&mut self, rows: &Range<isize>, (own, coded): &(Rect, Option<Rc<Raster<u8>>>), sign: i32) {
        let part = own.intersect(Rect { top: rows.start, bottom: rows.end, ..self.area });
        for y in part.rows() {
            let columns = &mut self.columns[(part.left - self.area.left) as usize..][..part.width()];
            match coded {
                Some(coded) => columns.iter_mut().zip(coded.row(y, part)).for_each(|(count, &is)| {
                    *count = count.wrapping_add_signed(if is == 0 { 0 } else { sign });
                }),
                None => columns.iter_mut().for_each(|count| *count = count.wrapping_add_signed(sign)),
            }
        }
    }
}

/// The votes and averaged values that the descriptor gave for one tile.
#[derive(Default)]
struct Coded {
    core: Rect,
    votes: Vec<Votes>,
    amounts: Vec<Amounts>,
    /// For each frame, [`Tile::own`] and [`Tile::coded`] at its margin.
    inside: Vec<(Rect, Option<Rc<Raster<u8>>>)>,
}

/// The bands, or rows of tiles, that a task's windows cover. Each is coded when it is first needed.
struct Bands<'a> {
    tiling: Tiling,
    code: &'a dyn Fn(Rect) -> Result<Coded>,
    held: Vec<Vec<Coded>>,
}

impl Bands<'_> {
    /// Moves every frame's windows down to the row of entries `i`.
    fn advance(
        &mut self,
        frames: &mut [Frame],
        i: isize,
        readout: &mut Readout,
        is_masked: bool,
    ) -> Result<()> {
        let mut moves = Vec::new();
        for (index, frame) in frames.iter_mut().enumerate() {
            let rows = frame.span(0, i);
            let old = std::mem::replace(&mut frame.rows, rows.clone());
            moves.extend([
                (index, old.start..rows.start.min(old.end), -1),
                (index, old.end.max(rows.start)..rows.end, 1),
            ]);
        }
        // Bands are visited from the top down. So rows leave before others enter, and no band is coded
        // twice in one move.
        while let Some(y) =
            moves.iter().filter(|(_, rows, _)| !rows.is_empty()).map(|(_, rows, _)| rows.start).min()
        {
            let band = self.band(y, frames)?;
            for (index, rows, sign) in
                moves.iter_mut().filter(|(_, rows, _)| rows.start < rows.end.min(band[0].core.bottom))
            {
                for tile in band {
                    let votes = tile.votes.iter().filter(|votes| votes.table.margin == frames[*index].margin);
                    votes.for_each(|votes| readout.add(votes, rows, *sign));
                    let amounts =
                        tile.amounts.iter().filter(|each| each.table.margin == frames[*index].margin);
                    amounts.for_each(|amounts| readout.add_amounts(amounts, rows, *sign));
                    if let Some(inside) = tile.inside.get(*index).filter(|_| is_masked) {
                        frames[*index].add_coded(rows, inside, *sign);
                    }
                }
                rows.start = band[0].core.bottom;
            }
        }
        Ok(())
    }

    /// Returns the band that holds pixel row `y`, and codes it if it is not held. Before that, it drops
    /// the bands that the windows have left behind.
    fn band(&mut self, y: isize, frames: &[Frame]) -> Result<&[Coded]> {
        /// Above this many bytes of votes, only the bands at the windows' edges are kept. The others
        /// are coded again when their rows leave the windows.
        const MOST_BYTES: usize = 48 << 20;
        if let Some(index) = self.held.iter().position(|band| band[0].core.rows().contains(&y)) {
            return Ok(&self.held[index]);
        }
        let tops = || frames.iter().filter(|frame| !frame.rows.is_empty()).map(|frame| frame.rows.start);
        let bytes_of = |tile: &Coded| {
            let amounts = tile.amounts.iter().map(|each| size_of_val(&each.values[..]));
            tile.votes.iter().map(Votes::bytes).chain(amounts).sum::<usize>()
        };
        let bytes: usize = self.held.iter().flatten().map(bytes_of).sum();
        self.held.retain(|band| {
            let rows = band[0].core.rows();
            let is_at_an_edge =
                frames.iter().any(|frame| rows.contains(&frame.rows.start) || rows.contains(&frame.rows.end));
            is_at_an_edge || (bytes <= MOST_BYTES && tops().any(|top| top < rows.end))
        });
        self.held.push(self.tiling.band(y).map(self.code).collect::<Result<_>>()?);
        Ok(&self.held[self.held.len() - 1])
    }
}
