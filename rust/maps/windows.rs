//! Texture maps: the histogram of codes in a sliding window.

use std::ops::Range;

use ndarray::{ArrayViewMut3, s};

use super::codes::Coder;
use super::write_row;
use crate::error::Result;
use crate::image::{Buffer, Raster, Rect};
use crate::kernels::bins::Bins;
use crate::kernels::patterns::{Code, Method, with_code};
use crate::kernels::ring::Ring;
use crate::kernels::sliding::Columns;
use crate::parallel::{Tiling, Workers};

#[derive(Clone, Copy)]
pub struct Window {
    pub size: usize,
    pub step: usize,
    /// The least share of the clipped window that must have codes.
    pub min_valid: f64,
    /// The centre of the first window.
    pub origin: [isize; 2],
}

impl Window {
    /// The pixels of entry `index` along an axis of `len`.
    fn span(self, axis: usize, index: isize, len: isize) -> Range<isize> {
        let start = self.centre(axis, index) - self.size as isize / 2;
        start.max(0)..(start + self.size as isize).min(len)
    }

    fn centre(self, axis: usize, index: isize) -> isize {
        self.origin[axis] + index * self.step as isize
    }
}

/// One ring on one channel: a block of each entry's bins.
pub struct Block<'a> {
    pub coder: &'a Coder<'a>,
    pub ring: &'a Ring,
    pub method: Method,
    pub bins: &'a Bins,
}

pub fn fill(blocks: &[Block], window: Window, out: ArrayViewMut3<f32>, workers: Workers) -> Result<()> {
    /// A task's height and width in pixels. Wide ones write whole pages of the result, which other
    /// threads then need not wait for. Coding a task's border again costs little at eight windows.
    const SHAPE: [usize; 2] = [256, 4096];
    /// A task's column histograms stay near this many counters.
    const COUNTERS: usize = 1 << 16;
    let (rows, cols, bins) = out.dim();
    let shape =
        [SHAPE[0], SHAPE[1].min(COUNTERS / bins)].map(|side| side.max(8 * window.size).div_ceil(window.step));
    let tiling = Tiling::with_shape(Rect::of_shape([rows, cols]), shape);
    workers.for_each(tiling.split(out), |(entries, mut out)| {
        let mut first = 0;
        for block in blocks {
            let out = out.slice_mut(s![.., .., first..first + block.bins.size()]);
            with_code!(block.method.largest_code(block.ring.points()) + 1, Code => {
                slide::<Code>(block, window, entries, out, workers)?;
            });
            first += block.bins.size();
        }
        Ok(())
    })
}

/// Moves the window down `entries`, keeping a histogram of each column of pixels in it.
fn slide<T: Code>(
    block: &Block,
    window: Window,
    entries: Rect,
    mut out: ArrayViewMut3<f32>,
    workers: Workers,
) -> Result<()> {
    let (item, bins) = (block.coder.item, block.bins.size());
    let rows_of = |i| window.span(0, i, item.plane.rect.bottom);
    let cols_of = |j| window.span(1, j, item.plane.rect.right);
    let area = Rect::new(
        rows_of(entries.top).start..rows_of(entries.bottom - 1).end,
        cols_of(entries.left).start..cols_of(entries.right - 1).end,
    );
    let within = |span: Range<isize>| (span.start - area.left) as usize..(span.end - area.left) as usize;
    let spans: Vec<_> = (entries.left..entries.right).map(|j| within(cols_of(j))).collect();
    let mut columns = Columns::new(area.width(), bins, &spans)?;
    let mut codes = Rows::<T> { block, area, bands: Vec::new(), held: 0..0 };
    let mut gains = Buffer::<f32>::new(spans.len())?;
    let mut row = Buffer::<f32>::new(spans.len() * bins)?;
    let mut gains_are_for = 0;
    for (i, mut out) in entries.rows().zip(out.outer_iter_mut()) {
        let rows = rows_of(i);
        codes.advance(rows.clone(), &mut columns, workers)?;
        if let Some(mask) = item.mask {
            let y = window.centre(0, i);
            let centres = mask.read(Rect { top: y, bottom: y + 1, ..area })?;
            let blanks = columns.blanks_before();
            for ((gain, span), j) in gains.iter_mut().zip(&spans).zip(entries.left..) {
                let pixels = rows.len() * span.len();
                let coded = pixels - (blanks[span.end] - blanks[span.start]);
                let valid = centres[centres.index(y, window.centre(1, j))] != 0
                    && coded as f64 >= window.min_valid * pixels as f64;
                *gain = if valid { Columns::gain(coded) } else { f32::NAN };
            }
        } else if gains_are_for != rows.len() {
            gains
                .iter_mut()
                .zip(&spans)
                .for_each(|(gain, span)| *gain = Columns::gain(rows.len() * span.len()));
            gains_are_for = rows.len();
        }
        if let Some(out) = out.as_slice_mut() {
            columns.histograms(&gains, out);
        } else {
            columns.histograms(&gains, &mut row);
            out.rows_mut().into_iter().zip(row.chunks(bins)).for_each(|(out, entry)| write_row(out, entry));
        }
    }
    Ok(())
}

/// The rows of bin indices in `area`, coded a band at a time. A pixel without a code gets the
/// number of bins.
struct Rows<'a, T> {
    block: &'a Block<'a>,
    area: Rect,
    bands: Vec<(Raster<T>, Rect)>,
    /// The rows in the window.
    held: Range<isize>,
}

impl<T: Code> Rows<'_, T> {
    /// Moves the window down to `rows`.
    fn advance(&mut self, rows: Range<isize>, columns: &mut Columns, workers: Workers) -> Result<()> {
        /// A taller window codes its rows again as they leave, so as not to hold them all.
        const MOST_KEPT: usize = 512;
        if rows.start >= self.held.end {
            columns.clear();
            self.held = rows.start..rows.start;
        }
        let (entering, leaving) = (self.held.end..rows.end, self.held.start..rows.start);
        for (y, amount) in leaving.map(|y| (y, -1)).chain(entering.map(|y| (y, 1))) {
            let known = self.bands.iter().position(|(_, band)| band.rows().contains(&y));
            if known.is_none() {
                workers.check()?;
                let wanted = |band: &Rect| {
                    band.bottom > rows.start
                        && (band.top <= rows.start || rows.len() <= MOST_KEPT || band.bottom > rows.end)
                };
                self.bands.retain(|(_, band)| wanted(band));
                self.bands.push(self.band(y)?);
            }
            let (codes, band) = &self.bands[known.unwrap_or(self.bands.len() - 1)];
            columns.add(codes.row(y, *band), amount);
        }
        self.held = rows;
        Ok(())
    }

    fn band(&self, top: isize) -> Result<(Raster<T>, Rect)> {
        let Block { coder, ring, method, bins } = *self.block;
        let height = (8 * ring.margin() as isize).clamp(32, 128);
        let band = Rect { top, bottom: self.area.bottom.min(top + height), ..self.area };
        let (mut codes, coded) = coder.codes::<T>(ring, method, band)?;
        bins.index(&mut codes, band);
        if let Some(coded) = coded {
            codes.fill_outside(&coded, T::truncate(bins.size() as u64));
        }
        Ok((codes, band))
    }
}
