//! The passes over the tiles of a region, or of one piece of it.

use std::cell::OnceCell;

use super::knowledge::Pass;
use super::statistics::wild::{self, Wild};
use super::statistics::{Census, Findings};
use super::tile::{Cache, Source};
use super::{Descriptor, Gauge, Knowledge, Spread, Tile};
use crate::error::Result;
use crate::image::{Item, Rect};
use crate::kernels::erosion::bounding_box;
use crate::parallel::{Tiling, Workers};

/// How many tiles keep their cache between passes. Surface LBP and LETRIST cache about 3.5 MB for each
/// tile. These caches and one tile's scratch memory stay under the 32 MB that the manual allows a
/// worker.
const CACHED_TILES: usize = 6;

/// A region of one tile is split between two threads if it has at least this many pixels.
const SHARED_PIXELS: usize = 1 << 15;

/// A region, cut into tiles for one descriptor's passes.
pub struct Region<'a> {
    pub descriptor: &'a dyn Descriptor,
    pub(super) source: Source<'a>,
    /// The pixels to measure and count: all of the region's bounding box, or a piece of it.
    core: Rect,
    tiling: Tiling,
    caches: [Cache; CACHED_TILES],
    /// The tile of a region that has only one. It is read once, and serves every pass.
    only: OnceCell<Option<Tile<'a>>>,
}

impl<'a> Region<'a> {
    /// The whole region of an item. Tiles are cut from its bounding box, so a rectangular mask gives
    /// exactly what a crop does.
    pub fn whole(descriptor: &'a dyn Descriptor, item: &'a Item, workers: Workers<'a>) -> Result<Self> {
        let bounds = bounds_of(item, workers)?;
        Ok(Self::piece(descriptor, item, bounds, bounds, workers))
    }

    /// The piece `core` of a region that lies within `bounds`. The item needs to hold only that piece
    /// and the next pass's halo around it.
    pub fn piece(
        descriptor: &'a dyn Descriptor,
        item: &'a Item,
        bounds: Rect,
        core: Rect,
        workers: Workers<'a>,
    ) -> Self {
        let (layout, (caches, only)) = (descriptor.layout(), Default::default());
        let mut tiling = Tiling::new(core, layout.halo());
        let may_share = tiling.tiles().len() == 1
            && core.area() >= SHARED_PIXELS
            && core.height() >= 8 * layout.halo().max(1);
        let half = core.height().div_ceil(2);
        if may_share && workers.threads() > 1 {
            tiling = Tiling::with_shape(core, [half, core.width()]);
        }
        let source =
            Source { item, bounds, seam: may_share.then_some(core.top + half as isize), layout, workers };
        Self { descriptor, source, core, tiling, caches, only }
    }

    /// Switches to square tiles, each of which overlaps fewer labels than a wide one. If every tile has
    /// a cache, the tiles are left as they are, so that the caches stay valid.
    pub(super) fn in_squares(&mut self) {
        if self.tiling.tiles().len() > CACHED_TILES {
            (self.tiling, self.caches) = (Tiling::square(self.core), Default::default());
        }
    }

    /// Makes every pass that comes before counting, over a whole region. `has_cells` says whether it
    /// will be cut into a grid or windows, which need its frames.
    pub fn study(&self, has_cells: bool) -> Result<Knowledge> {
        let Source { item, bounds, layout, .. } = self.source;
        let guess = (layout.clips() && !bounds.is_empty()).then(|| wild::guess(item, bounds));
        let mut known =
            Knowledge::new(layout, item.plane.dtype, bounds, has_cells && item.is_masked(), guess)?;
        while known.next_pass().is_some() {
            known.learn(layout, self.gather(&known)?)?;
        }
        Ok(known)
    }

    /// Makes the next pass.
    pub fn gather(&self, known: &Knowledge) -> Result<Findings> {
        let Some(pass) = known.next_pass() else {
            return Ok(Findings::default());
        };
        let (descriptor, Source { item, layout, .. }) = (self.descriptor, self.source);
        let (statistics, mean) = (&known.statistics, known.statistics.moments.mean);
        let census = |found: &mut Findings, part: Result<Census>| part.map(|part| found.census.merge(part));
        match (pass, known.wild) {
            (Pass::Tails, Wild::Searching(searches)) => {
                self.scan(|found, area| Wild::count(searches, item, area, found))
            }
            (Pass::Objects, _) => self.scan(|found, area| {
                let area = Rect { bottom: area.bottom + 1, right: area.right + 1, ..area };
                census(found, wild::objects(item, area.intersect(item.plane.rect)))
            }),
            (Pass::Tame, Wild::Fenced(fences)) => {
                self.scan(|found, area| census(found, Census::within(item, area, fences)))
            }
            (Pass::Census | Pass::Tails | Pass::Tame, _) => {
                self.scan(|found, area| census(found, Census::of(item, area, known.guess)))
            }
            (Pass::Mean, _) => self.visit(known, pass, |found, tile| {
                let parts = tile.moments(layout.spread == Some(Spread::Standard))?;
                parts.into_iter().for_each(|sum| found.add_sum(0, sum));
                Ok(())
            }),
            (Pass::Deviation, _) => self.visit(known, pass, |found, tile| {
                let sum = tile.sum(&tile.values(|value| value)?, 0, move |value| (value - mean).abs());
                sum.map(|sum| found.add_sum(0, sum))
            }),
            (Pass::Measure(index), _) => self.visit(known, pass, |findings, tile| {
                descriptor.measure(
                    index,
                    tile,
                    statistics,
                    &mut Gauge { tile, searches: &known.searches, findings },
                )
            }),
            (Pass::Frames, _) => self.visit(known, pass, |found, tile| {
                for table in &layout.tables {
                    let (own, frame) = (tile.own(table.margin), found.boxes.get(table.index));
                    if frame.is_none_or(|&frame| own.intersect(frame) != own) {
                        found.add_box(table.index, tile.coded_box(table.margin)?);
                    }
                }
                Ok(())
            }),
        }
    }

    /// Makes a pass that reads the item directly. It cannot use a [`Tile`], which needs the finished
    /// survey.
    fn scan(&self, look: impl Fn(&mut Findings, Rect) -> Result<()> + Sync) -> Result<Findings> {
        let Source { item, workers, .. } = self.source;
        let look = |found: &mut Findings, area| match item.crop(area) {
            area if area.is_empty() => Ok(()),
            area => look(found, area),
        };
        workers.fold(Tiling::new(self.core, 0).tiles(), || Ok(Findings::default()), look, Findings::merge)
    }

    fn visit(
        &self,
        known: &Knowledge,
        pass: Pass,
        look: impl Fn(&mut Findings, &Tile) -> Result<()> + Sync,
    ) -> Result<Findings> {
        let halo = if pass.has_halo() { self.source.layout.halo() } else { 0 };
        self.fold(known, halo, || Ok(Findings::default()), look, Findings::merge)
    }

    /// As [`Workers::fold`], over each tile that overlaps the region, read with at least this halo.
    pub(super) fn fold<S: Send>(
        &self,
        known: &Knowledge,
        halo: usize,
        start: impl Fn() -> Result<S> + Sync,
        work: impl Fn(&mut S, &Tile) -> Result<()> + Sync,
        merge: impl FnMut(&mut S, S),
    ) -> Result<S> {
        let (source, survey, caches) = (self.source, known.survey, &self.caches);
        let visit =
            |state: &mut S, tile: &Option<Tile>| tile.as_ref().map_or(Ok(()), |tile| work(state, tile));
        if self.tiling.tiles().len() == 1 {
            let tile = match self.only.get() {
                Some(tile) => tile,
                None => Tile::new(source, survey, (self.core, source.layout.halo()), None)
                    .map(|tile| self.only.get_or_init(|| tile.map(Tile::kept)))?,
            };
            let mut state = start()?;
            return visit(&mut state, tile).map(|()| state);
        }
        let read = |state: &mut S, (index, core)| {
            visit(state, &Tile::new(source, survey, (core, halo), caches.get(index))?)
        };
        source.workers.fold(self.tiling.tiles().enumerate(), start, read, merge)
    }
}

/// The bounding box of an item's region.
fn bounds_of(item: &Item, workers: Workers) -> Result<Rect> {
    if item.mask.is_none() {
        return Ok(item.extent());
    }
    let look = |bounds: &mut Rect, tile: Rect| {
        let tile = item.crop(tile);
        if !tile.is_empty()
            && tile.intersect(*bounds) != tile
            && let Some(inside) = item.inside(tile)?
        {
            *bounds = bounds.union(bounding_box(&inside, tile));
        }
        Ok(())
    };
    let tiles = Tiling::new(item.extent(), 0).outside_in();
    workers.fold(tiles, || Ok(Rect::default()), look, |bounds, other| *bounds = bounds.union(other))
}
