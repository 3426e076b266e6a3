//! What a descriptor sees of an image: one tile of one region.
//!
//! A tile counts the pixels of its *core*. To code them it also reads a *halo* around the core, which
//! stops at the region's bounding box. A pixel is *coded* at a *margin* if the square of that
//! half-width around it lies in the region. The manual's page on architecture has a drawing.

use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};

use bytemuck::Pod;

use super::statistics::{Moments, Sum};
use super::{Layout, Survey};
use crate::error::{Result, try_array};
use crate::image::{Code, Item, Raster, Rect};
use crate::kernels::bit_planes::BitPlanes;
use crate::kernels::erosion::{bounding_box, erode};
use crate::kernels::filter::{Filter, Smoother};
use crate::kernels::lanes::{Pixels, Smoothed};
use crate::kernels::patterns::Method;
use crate::kernels::ring::Ring;
use crate::kernels::rules::Rule;
use crate::kernels::{magnitudes, sampling, sums};
use crate::parallel::Workers;

/// What all the tiles of a region have in common.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub item: &'a Item<'a>,
    /// The region's bounding box.
    pub bounds: Rect,
    /// For a region of one tile that two threads may share: the first row of its lower half.
    pub seam: Option<isize>,
    pub layout: &'a Layout,
    pub workers: Workers<'a>,
}

/// The values that [`Tile::remember`] has made, one of each type.
pub type Cache = Mutex<Vec<Arc<dyn Any + Send + Sync>>>;

pub struct Tile<'a> {
    source: Source<'a>,
    survey: Survey,
    pub(super) core: Rect,
    /// The core and its halo. Every raster of the tile covers this rectangle.
    pub(super) bounds: Rect,
    /// 1 inside the region and 0 outside, or `None` if all of `bounds` is inside.
    mask: Option<Rc<Raster<u8>>>,
    /// The mask, eroded by each margin that has been asked for.
    eroded: RefCell<Vec<(usize, Rc<Raster<u8>>)>>,
    pixels: OnceCell<Pixels>,
    /// A cache that outlives the tile, shared by the measuring and counting passes. Only a region's
    /// first few tiles have one; the others use their own, and recompute in each pass.
    shared_cache: Option<&'a Cache>,
    own_cache: Cache,
    /// Whether this tile is kept for every pass, as a region's only tile is.
    is_kept: bool,
}

impl<'a> Tile<'a> {
    /// Returns `None` if the tile lies outside the region.
    pub(super) fn new(
        source: Source<'a>,
        survey: Survey,
        (core, halo): (Rect, usize),
        shared_cache: Option<&'a Cache>,
    ) -> Result<Option<Self>> {
        let core = source.item.crop(core);
        if core.is_empty() {
            return Ok(None);
        }
        let bounds = core.grow(halo).intersect(source.bounds).intersect(source.item.plane.rect);
        let mut mask = None;
        if let Some(raster) = source.item.inside(bounds)? {
            match sums::count(&raster, bounds) {
                0 => return Ok(None),
                inside if inside < bounds.area() => mask = Some(Rc::new(raster)),
                _ => {}
            }
        }
        let (eroded, pixels, own_cache) = Default::default();
        Ok(Some(Self {
            source,
            survey,
            core,
            bounds,
            mask,
            eroded,
            pixels,
            shared_cache,
            own_cache,
            is_kept: false,
        }))
    }

    /// Marks a tile that will serve every pass.
    pub(super) fn kept(self) -> Self {
        Self { is_kept: true, ..self }
    }

    /// Returns an error once the call has been asked to stop.
    pub fn check(&self) -> Result<()> {
        self.source.workers.check()
    }

    /// The image itself, ready to be sampled.
    pub fn pixels(&self) -> Result<&Pixels> {
        match self.pixels.get() {
            Some(pixels) => Ok(pixels),
            None => self
                .survey
                .pixels(&self.source.item.plane, self.bounds)
                .map(|made| self.pixels.get_or_init(|| made)),
        }
    }

    /// Reads `f(value)` for each pixel. A value is the pixel minus a constant, in the same unit as the
    /// differences of ring samples.
    pub fn values<T: Pod>(&self, f: impl Fn(f64) -> T + Copy) -> Result<Raster<T>> {
        self.survey.values(&self.source.item.plane, self.bounds, f)
    }

    /// The image less its mean, in units of its spread, and zero outside the region.
    pub fn standardised(&self, Moments { mean, spread }: Moments) -> Result<Raster<f32>> {
        let gain = if spread > 0.0 { spread.recip() } else { 0.0 };
        self.values(move |value| ((value - mean) * gain) as f32).map(|image| self.zero_outside(image))
    }

    /// As [`Self::standardised`], for moments that come from other images and are in the pixels' own
    /// units. Values are clamped to a million spreads, so that their sums stay finite.
    pub fn standardised_by(&self, Moments { mean, spread }: Moments) -> Result<Raster<f32>> {
        const MOST: f64 = 1e6;
        let (plane, gain) = (&self.source.item.plane, spread.recip());
        let image =
            plane.read(self.bounds, move |value| ((value.real - mean) * gain).clamp(-MOST, MOST) as f32);
        image.map(|image| self.zero_outside(image))
    }

    fn zero_outside(&self, mut image: Raster<f32>) -> Raster<f32> {
        if let Some(mask) = &self.mask {
            image.fill_outside(mask, 0.0);
        }
        image
    }

    /// 1 where the pixel is at least the region's mean, and 0 elsewhere.
    pub fn centre_bits(&self, Moments { mean, spread }: Moments) -> Result<Raster<u8>> {
        let floor = mean + spread * f64::from(Smoothed::floor(0.0));
        self.values(move |value| u8::from(value >= floor))
    }

    /// Makes a value that a descriptor needs in several passes, or returns the one of the same type
    /// that an earlier pass made for this tile.
    pub fn remember<T: Any + Send + Sync>(&self, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let cache =
            || self.shared_cache.unwrap_or(&self.own_cache).lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(made) = cache().iter().find_map(|made| made.clone().downcast().ok()) {
            return Ok(made);
        }
        let made = Arc::new(make()?);
        cache().push(made.clone());
        Ok(made)
    }

    /// Whether what [`Self::remember`] stores now will still be there in a later pass.
    pub fn has_memory(&self) -> bool {
        self.shared_cache.is_some() || self.is_kept
    }

    /// Smooths with `filter`, renormalised over the region.
    pub fn smoother<'f>(&self, filter: &'f Filter) -> Result<Smoother<'f>> {
        Smoother::new(filter, self.bounds, self.mask.as_deref())
    }

    /// The pixels to code: the core, grown to include pair partners, less those within `margin` of the
    /// tile's edge.
    pub fn area(&self, margin: usize) -> Rect {
        self.core.grow(self.source.layout.pair_reach).intersect(self.bounds.shrink(margin))
    }

    /// Samples the ring once, and returns a raster of codes for each of the rule's `N` bits.
    pub fn codes<T: Code, const N: usize>(
        &self,
        pixels: &Pixels,
        ring: &Ring,
        rule: impl Rule<N>,
        method: Method,
    ) -> Result<[Raster<T>; N]> {
        self.check()?;
        let mut codes = sampling::codes(pixels, ring, rule, method, self.area(ring.margin()))?.into_iter();
        try_array(|| codes.next().expect("there are N of them").raster())
    }

    /// As [`Self::codes`], for `uniform` codes that will be counted as they are.
    pub fn uniform<const N: usize>(
        &self,
        pixels: &Pixels,
        ring: &Ring,
        rule: impl Rule<N>,
    ) -> Result<[BitPlanes; N]> {
        self.check()?;
        let codes = sampling::codes(pixels, ring, rule, Method::Uniform, self.area(ring.margin()))?;
        Ok(codes.map(|codes| codes.planes))
    }

    /// This tile's part of the mean of `|d|` over every sample of every coded pixel.
    pub fn sum_magnitudes(&self, pixels: &Pixels, ring: &Ring) -> Result<Sum> {
        self.check()?;
        let sums = magnitudes::sums(pixels, ring, self.own(ring.margin()))?;
        let sum = self.sum(&sums, ring.margin(), f64::from)?;
        Ok(Sum { count: sum.count * ring.points(), ..sum })
    }

    /// This tile's part of the mean of `term` over the coded pixels.
    pub fn sum<T: Pod>(
        &self,
        values: &Raster<T>,
        margin: usize,
        term: impl Fn(T) -> f64 + Copy,
    ) -> Result<Sum> {
        let coded = self.coded(margin)?;
        let total =
            self.halves(self.own(margin)).map(|half| sums::sum(values, coded.as_deref(), half, term)).sum();
        Ok(Sum { total, count: self.count_coded(margin)?, squares: 0.0 })
    }

    /// This tile's parts of the mean and the variance of the region's [`Self::values`].
    pub(super) fn moments(&self, with_squares: bool) -> Result<Vec<Sum>> {
        let mask = self.mask.as_deref();
        let count = |half: Rect| mask.map_or(half.area(), |mask| sums::count(mask, half));
        if self.survey.dtype.short_range().is_some()
            && let Pixels::Integers16(pixels) = self.pixels()?
        {
            // Sums of short integers are exact, and far quicker than those of their float64 values.
            let part = |half: Rect| {
                let (count, [total, squares]) =
                    (count(half), sums::powers(pixels, mask, half).map(u128::from));
                let squares = (count as u128 * squares - total * total) as f64 / count as f64;
                Sum { total: total as f64, count, squares }
            };
            return Ok(self.halves(self.core).map(part).collect());
        }
        let values = self.values(|value| value)?;
        let part = |half: Rect| {
            let count = count(half);
            let total = sums::sum(&values, mask, half, |value| value);
            let mean = total / count as f64;
            let squares = with_squares
                .then(|| sums::sum(&values, mask, half, move |value| (value - mean) * (value - mean)));
            Sum { total, count, squares: squares.unwrap_or(0.0) }
        };
        Ok(self.halves(self.core).map(part).collect())
    }

    /// Cuts `area` at the seam. Each half is summed separately, as it is when two threads share the
    /// region, so the result does not depend on the number of threads.
    fn halves(&self, area: Rect) -> impl Iterator<Item = Rect> {
        let seam = self.source.seam.unwrap_or(area.bottom).max(area.top).min(area.bottom);
        [Rect { bottom: seam, ..area }, Rect { top: seam, ..area }]
            .into_iter()
            .filter(|half| !half.is_empty())
    }

    /// The part of the core that would be coded if there were no mask.
    pub(super) fn own(&self, margin: usize) -> Rect {
        self.core.intersect(self.bounds.shrink(margin))
    }

    /// The pixels of the whole region that would be coded if there were no mask.
    pub(super) fn codable(&self, margin: usize) -> Rect {
        self.source.bounds.shrink(margin)
    }

    /// 1 at the coded pixels of [`Self::area`], or `None` if they all are.
    pub(super) fn coded(&self, margin: usize) -> Result<Option<Rc<Raster<u8>>>> {
        let Some(mask) = self.mask.as_ref().filter(|_| margin > 0) else {
            return Ok(self.mask.clone());
        };
        let mut eroded = self.eroded.borrow_mut();
        let nearest = eroded.iter().filter(|(known, _)| *known <= margin).max_by_key(|(known, _)| *known);
        let (known, source) = nearest.map_or((0, mask), |(known, raster)| (*known, raster));
        if known == margin {
            return Ok(Some(source.clone()));
        }
        let coded = Rc::new(erode(source, margin - known)?);
        eroded.push((margin, coded.clone()));
        Ok(Some(coded))
    }

    /// The number of the core's pixels that are coded at this margin.
    pub(super) fn count_coded(&self, margin: usize) -> Result<usize> {
        let own = self.own(margin);
        Ok(self.coded(margin)?.map_or(own.area(), |coded| sums::count(&coded, own)))
    }

    /// The bounding box of the core's coded pixels.
    pub(super) fn coded_box(&self, margin: usize) -> Result<Rect> {
        let own = self.own(margin);
        Ok(self.coded(margin)?.map_or(own, |coded| bounding_box(&coded, own)))
    }
}
