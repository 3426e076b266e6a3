//! One descriptor on one region: its passes over the tiles, from statistics to features.

use super::tile::Memory;
use super::{Counter, Grid, Item, Mean, Moments, Survey, Tile, Tiling, Workers};
use crate::descriptors::{Counts, Descriptor, Layout, Spread, Statistics};
use crate::error::{Error, Result};
use crate::image::{Mask, Plane, Rect, zeros};
use crate::kernels::erosion::bounding_box;

/// Surface LBP and LETRIST remember about 3.5 MB for each tile. This many, and a tile's scratch,
/// stay under the 32 MB that the manual allows a worker.
const KEPT_TILES: usize = 6;

pub(super) struct Region<'a> {
    pub plane: Plane<'a>,
    pub mask: Option<Mask<'a>>,
    /// The mask's bounding box. Tiles are cut from it, so a rectangular mask equals a crop exactly.
    pub bounds: Rect,
    pub survey: Survey,
    pub layout: &'a Layout,
    pub memories: [Memory; KEPT_TILES],
}

/// Writes each cell's features to `out`, and returns the number of pixels coded at the widest margin.
pub(super) fn describe(
    descriptor: &dyn Descriptor,
    item: &Item,
    grid: Grid,
    out: &mut [f64],
    workers: Workers,
) -> Result<usize> {
    let layout = descriptor.layout();
    let too_small = |rect: Rect| rect.height().min(rect.width()) < layout.least_size();
    if too_small(item.plane.rect) {
        return Err(Error::ImageTooSmall { shape: item.plane.rect.shape(), least: layout.least_size() });
    }
    let mask_too_small = Error::MaskTooSmall { least: layout.least_size() };
    let bounds = item.bounds.map_or_else(|| bounds_of(item, workers), Ok)?;
    if too_small(bounds) {
        return Err(mask_too_small);
    }
    let survey = Survey::new(&item.plane, item.mask.as_ref(), bounds, workers)?;
    let region =
        Region { plane: item.plane, mask: item.mask, bounds, survey, layout, memories: Default::default() };
    let passes = Passes::new(&region, workers)?;

    let mut statistics = Statistics::default();
    if let Some(spread) = layout.spread {
        statistics.moments = passes.moments(spread)?;
    }
    if layout.measures {
        let parts = passes.parts(layout.halo(), |tile| descriptor.measure(tile, statistics.moments))?;
        let mean = |index: usize| parts.iter().map(|means| means[index]).sum::<Mean>().value();
        statistics.means = (0..parts.first().map_or(0, Vec::len)).map(mean).collect();
    }
    if statistics.means.iter().any(|mean| mean.is_nan()) {
        return Err(mask_too_small);
    }
    let frames = passes.frames(grid)?;
    let (counts, coded) = passes.fold(
        layout.halo(),
        || Ok((zeros::<u64>(grid.cells() * layout.counts)?, 0)),
        |(counts, coded), _, tile| {
            *coded += tile.count_coded(layout.margin())?;
            descriptor.count(tile, &statistics, &mut Counter { tile, layout, grid, frames: &frames, counts })
        },
        |(counts, coded), (more_counts, more_coded)| {
            counts.iter_mut().zip(more_counts).for_each(|(count, more)| *count += more);
            *coded += more_coded;
        },
    )?;
    for (counts, out) in counts.chunks_exact(layout.counts).zip(out.chunks_exact_mut(layout.bins)) {
        descriptor.finish(&Counts { layout, counts }, out);
    }
    // Features are NaN where there was nothing to count. Only a cell of a grid may be that empty.
    let empty = grid.cells() == 1 && layout.needs_pairs && out.iter().any(|feature| feature.is_nan());
    if coded == 0 || empty { Err(mask_too_small) } else { Ok(coded) }
}

fn bounds_of(item: &Item, workers: Workers) -> Result<Rect> {
    let Some(mask) = &item.mask else {
        return Ok(item.plane.rect);
    };
    let look = |bounds: &mut Rect, tile: Rect| {
        if tile.intersect(*bounds) != tile {
            *bounds = bounds.union(bounding_box(&mask.read(tile)?, tile));
        }
        Ok(())
    };
    let tiles = Tiling::new(item.plane.rect, 0).outside_in();
    workers.fold(tiles, || Ok(Rect::default()), look, |bounds, other| *bounds = bounds.union(other))
}

struct Passes<'a> {
    region: &'a Region<'a>,
    workers: Workers<'a>,
    tiling: Tiling,
    /// A region of one tile is read once, for all its passes.
    only: Option<Tile<'a>>,
}

impl<'a> Passes<'a> {
    fn new(region: &'a Region<'a>, workers: Workers<'a>) -> Result<Self> {
        let tiling = Tiling::new(region.bounds, region.layout.halo());
        let only =
            if tiling.tiles().len() == 1 { Tile::new(region, (0, region.bounds), 0, workers)? } else { None };
        Ok(Self { region, workers, tiling, only })
    }

    /// As [`Workers::fold`], over the index and contents of each tile that meets the region.
    fn fold<S: Send>(
        &self,
        halo: usize,
        start: impl Fn() -> Result<S> + Sync,
        work: impl Fn(&mut S, usize, &Tile) -> Result<()> + Sync,
        merge: impl FnMut(&mut S, S),
    ) -> Result<S> {
        if let Some(tile) = &self.only {
            let mut state = start()?;
            return work(&mut state, 0, tile).map(|()| state);
        }
        let (region, workers) = (self.region, self.workers);
        let visit = |state: &mut S, (index, core)| match Tile::new(region, (index, core), halo, workers)? {
            Some(tile) => work(state, index, &tile),
            None => Ok(()),
        };
        workers.fold(self.tiling.tiles().enumerate(), start, visit, merge)
    }

    /// What `measure` gives for each tile: in the order of the tiles, whichever thread did it.
    fn parts<T: Send>(&self, halo: usize, measure: impl Fn(&Tile) -> Result<T> + Sync) -> Result<Vec<T>> {
        let keep =
            |parts: &mut Vec<_>, index, tile: &Tile| measure(tile).map(|part| parts.push((index, part)));
        let mut parts = self.fold(halo, || Ok(Vec::new()), keep, |parts, more| parts.extend(more))?;
        parts.sort_unstable_by_key(|&(index, _)| index);
        Ok(parts.into_iter().map(|(_, part)| part).collect())
    }

    fn moments(&self, spread: Spread) -> Result<Moments> {
        let parts = self.parts(0, |tile| {
            let values = tile.values(|value| value)?;
            let sum = tile.mean(&values, 0, |value| value)?;
            let mean = sum.value();
            let squares = match spread {
                Spread::Standard => {
                    tile.mean(&values, 0, move |value| (value - mean) * (value - mean))?.total
                }
                Spread::MeanAbsolute => 0.0,
            };
            Ok((sum, squares))
        })?;
        let all: Mean = parts.iter().map(|&(sum, _)| sum).sum();
        let mean = all.value();
        let spread = match spread {
            // A tile's squares are about its own mean, and move to the region's.
            Spread::Standard => {
                let moved =
                    |&(sum, squares): &(Mean, f64)| squares + sum.count as f64 * (sum.value() - mean).powi(2);
                (parts.iter().map(moved).sum::<f64>() / (all.count - 1) as f64).sqrt()
            }
            Spread::MeanAbsolute => {
                let deviations = |tile: &Tile| {
                    tile.mean(&tile.values(|value| value)?, 0, move |value| (value - mean).abs())
                };
                self.parts(0, deviations)?.into_iter().sum::<Mean>().value()
            }
        };
        Ok(Moments { mean, spread })
    }

    /// For each table, the rectangle that the grid cuts up.
    fn frames(&self, grid: Grid) -> Result<Vec<Rect>> {
        let layout = self.region.layout;
        let margins = || layout.tables.iter().map(|table| table.margin);
        if self.region.mask.is_none() || grid.cells() == 1 {
            return Ok(margins().map(|margin| self.region.bounds.shrink(margin)).collect());
        }
        let widen = |frames: &mut Vec<Rect>, _, tile: &Tile| {
            for (frame, margin) in frames.iter_mut().zip(margins()) {
                if tile.own(margin).intersect(*frame) != tile.own(margin) {
                    *frame = frame.union(tile.coded_box(margin)?);
                }
            }
            Ok(())
        };
        let merge = |frames: &mut Vec<Rect>, more: Vec<Rect>| {
            frames.iter_mut().zip(more).for_each(|(frame, more)| *frame = frame.union(more));
        };
        self.fold(layout.margin(), || Ok(vec![Rect::default(); layout.tables.len()]), widen, merge)
    }
}
