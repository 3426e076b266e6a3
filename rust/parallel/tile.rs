//! What a descriptor sees of an image: one tile of one region.

use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::iter::Sum;
use std::rc::Rc;
use std::sync::OnceLock;

use bytemuck::Pod;

use super::Workers;
use super::region::Region;
use crate::error::Result;
use crate::image::{Raster, Rect};
use crate::kernels::erosion::{bounding_box, erode};
use crate::kernels::filter::{Filter, Smoother};
use crate::kernels::lanes::{Level, Pixels};
use crate::kernels::patterns::{Code, Method};
use crate::kernels::ring::Ring;
use crate::kernels::rules::Rule;
use crate::kernels::sampling;
use crate::kernels::sums;

/// A tile's part of a mean over the region.
#[derive(Clone, Copy, Default)]
pub struct Mean {
    pub total: f64,
    pub count: usize,
}

impl Mean {
    pub fn value(self) -> f64 {
        self.total / self.count as f64
    }
}

impl Sum for Mean {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |all, part| Self {
            total: all.total + part.total,
            count: all.count + part.count,
        })
    }
}

/// The centre and the spread of a region's [`Tile::values`].
#[derive(Clone, Copy, Default)]
pub struct Moments {
    pub mean: f64,
    pub spread: f64,
}

/// The pixels of `core` are this tile's to count. Its rasters also hold a halo around them.
///
/// A pixel is *coded* at some margin if the square of that half-width around it lies in the region.
pub struct Tile<'a> {
    region: &'a Region<'a>,
    workers: Workers<'a>,
    pub(super) core: Rect,
    bounds: Rect,
    /// `None` if all of `bounds` is inside.
    mask: Option<Rc<Raster<u8>>>,
    eroded: RefCell<Vec<(usize, Rc<Raster<u8>>)>>,
    pixels: OnceCell<Pixels>,
    /// The region's, for a tile that it keeps.
    kept: Option<&'a Memory>,
    memory: Memory,
}

/// What [`Tile::remember`] has made.
pub(super) type Memory = OnceLock<Box<dyn Any + Send + Sync>>;

impl<'a> Tile<'a> {
    /// `None` if the tile lies outside the region.
    pub(super) fn new(
        region: &'a Region<'a>,
        (index, core): (usize, Rect),
        halo: usize,
        workers: Workers<'a>,
    ) -> Result<Option<Self>> {
        let bounds = core.grow(halo).intersect(region.bounds);
        let mut mask = None;
        if let Some(source) = &region.mask {
            let raster = source.read(bounds)?;
            match sums::count(&raster, bounds) {
                0 => return Ok(None),
                inside if inside < bounds.area() => mask = Some(Rc::new(raster)),
                _ => {}
            }
        }
        let (eroded, pixels, memory) = Default::default();
        Ok(Some(Self {
            region,
            workers: workers.alone(),
            core,
            bounds,
            mask,
            eroded,
            pixels,
            kept: region.memories.get(index),
            memory,
        }))
    }

    /// Fails once the call is to stop.
    pub fn check(&self) -> Result<()> {
        self.workers.check()
    }

    /// The image itself, ready to be sampled.
    pub fn pixels(&self) -> Result<&Pixels> {
        match self.pixels.get() {
            Some(pixels) => Ok(pixels),
            None => self
                .region
                .survey
                .pixels(&self.region.plane, self.bounds)
                .map(|made| self.pixels.get_or_init(|| made)),
        }
    }

    /// A function of the image less a constant, in the unit of its samples' differences.
    pub fn values<T: Pod>(&self, f: impl Fn(f64) -> T + Copy) -> Result<Raster<T>> {
        self.region.survey.values(&self.region.plane, self.bounds, f)
    }

    /// The image less its mean, in units of its spread, and zero outside the region.
    pub fn standardised(&self, Moments { mean, spread }: Moments) -> Result<Raster<f32>> {
        let gain = if spread > 0.0 { spread.recip() } else { 0.0 };
        let mut image = self.values(move |value| ((value - mean) * gain) as f32)?;
        if let Some(mask) = &self.mask {
            image.fill_outside(mask, 0.0);
        }
        Ok(image)
    }

    /// 1 where the pixel is at least the region's mean, and 0 elsewhere.
    pub fn centre_bits(&self, Moments { mean, spread }: Moments) -> Result<Raster<u8>> {
        let floor = mean + spread * f64::from(Level::floor(0.0));
        self.values(move |value| u8::from(value >= floor))
    }

    /// What a descriptor needs both to measure and to count. Those passes have the same halo,
    /// so the region's first tiles make it only once.
    pub fn remember<T: Any + Send + Sync>(&self, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        let memory = self.kept.unwrap_or(&self.memory);
        let made = match memory.get() {
            Some(made) => made,
            None => make().map(|made| memory.get_or_init(|| Box::new(made)))?,
        };
        Ok(made.downcast_ref().expect("a descriptor remembers one thing"))
    }

    /// Smooths with `filter`, renormalised over the region.
    pub fn smoother<'f>(&self, filter: &'f Filter) -> Result<Smoother<'f>> {
        let mut inside = Raster::new(self.bounds)?;
        inside.fill(1.0);
        if let Some(mask) = &self.mask {
            inside.update(mask, |_, inside| f32::from(inside));
        }
        Smoother::new(filter, &inside)
    }

    /// Where values that reach `margin` around a pixel are needed and can be had.
    pub fn area(&self, margin: usize) -> Rect {
        self.core.grow(self.region.layout.pair_reach).intersect(self.bounds.shrink(margin))
    }

    /// `N` codes for each pixel, from one round of sampling.
    pub fn codes<T: Code, const N: usize>(
        &self,
        pixels: &Pixels,
        ring: &Ring,
        rule: impl Rule<N>,
        method: Method,
    ) -> Result<[Raster<T>; N]> {
        self.check()?;
        sampling::codes(pixels, ring, rule, method, self.area(ring.margin()))
    }

    /// This tile's part of the mean of `|d|` over every sample of every coded pixel.
    pub fn mean_magnitude(&self, pixels: &Pixels, ring: &Ring) -> Result<Mean> {
        self.check()?;
        let sums = sampling::add_magnitudes(pixels, ring, self.own(ring.margin()))?;
        let Mean { total, count } = self.mean(&sums, ring.margin(), f64::from)?;
        Ok(Mean { total, count: count * ring.points() })
    }

    /// This tile's part of the mean of `term` over the coded pixels.
    pub fn mean<T: Pod>(&self, values: &Raster<T>, margin: usize, term: impl Fn(T) -> f64) -> Result<Mean> {
        let total = sums::sum(values, self.coded(margin)?.as_deref(), self.own(margin), term);
        Ok(Mean { total, count: self.count_coded(margin)? })
    }

    /// The part of the core that would be coded if there were no mask.
    pub(super) fn own(&self, margin: usize) -> Rect {
        self.core.intersect(self.bounds.shrink(margin))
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
