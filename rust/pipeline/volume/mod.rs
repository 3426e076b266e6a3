//! LBP on Three Orthogonal Planes (Zhao and Pietikäinen, 2007), for volumes and video.
//!
//! A volume is read in bricks, as an image is read in tiles. The counts go into a [`Tally`], or a
//! [`Ledger`] for labels, as an image's do.

mod brick;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use brick::Volume;
use brick::{Brick, cores};

use super::cells::grid::Tally;
use super::cells::labels::Ledger;
use super::labels::Outline;
use super::statistics::Findings;
use super::votes::Votes;
use super::{Finisher, Grid, Layout, Names, Outcome, Table};
use crate::error::{Error, Result, check_bins};
use crate::image::{Code, Cuboid, Plane, Raster, Rect, Stack, with_code};
use crate::kernels::bins::Bins;
use crate::kernels::erosion::bounding_box;
use crate::kernels::lanes::Pixels;
use crate::kernels::patterns::Method;
use crate::kernels::ring::Ring;
use crate::kernels::{counting, sums};
use crate::parallel::Workers;

/// For each plane: the volume's axes that serve as its rows and columns, and its name.
const PLANES: [([usize; 2], &str); 3] = [([1, 2], "yx"), ([0, 2], "zx"), ([0, 1], "zy")];

pub struct Top {
    scales: Vec<Scale>,
    method: Method,
    pub layout: Layout,
}

struct Scale {
    /// A voxel is coded if the box of these half-widths around it lies in the region.
    margins: [usize; 3],
    bins: Arc<Bins>,
    /// The ring and the table of each of [`PLANES`].
    planes: [(Ring, Table); 3],
}

impl Top {
    /// Each ring is its number of samples, the radius that its feature names show, and its radius in
    /// voxels along each axis.
    pub fn new(rings: &[(usize, f64, [f64; 3])], method: Method, normalize: bool) -> Result<Self> {
        check_bins(rings.iter().map(|ring| 3.0 * Bins::count(method, ring.0)).sum())?;
        let mut layout = Layout::new(rings.iter().map(|ring| 6 * ring.0).sum());
        let declare = |&(points, radius, radii): &(usize, f64, [f64; 3])| {
            let bins = Arc::new(Bins::new(method, points)?);
            let planes = PLANES.map(|(axes, plane)| {
                let names = Names::of_codes(
                    format!("top_P{points}_R{radius}_{plane}_{}", method.name()),
                    bins.clone(),
                );
                let table = if normalize { layout.histogram(0, names) } else { layout.tally(0, names) };
                (Ring::ellipse(points, axes.map(|axis| radii[axis])), table)
            });
            Ok(Scale { margins: radii.map(|radius| radius.ceil() as usize), bins, planes })
        };
        Ok(Self { scales: rings.iter().map(declare).collect::<Result<_>>()?, method, layout })
    }

    /// The widest margin along each axis.
    pub fn halo(&self) -> [usize; 3] {
        [0, 1, 2].map(|axis| self.scales.iter().map(|scale| scale.margins[axis]).max().unwrap_or(0))
    }

    /// Fails if a volume of this shape is too small to have every feature.
    pub fn check_shape(&self, shape: [usize; 3]) -> Result<()> {
        let least = self.halo().map(|margin| 2 * margin + 1);
        if (0..3).any(|axis| shape[axis] < least[axis]) {
            Err(Error::VolumeTooSmall { shape, least })
        } else {
            Ok(())
        }
    }

    /// Writes the features of each cell of a whole volume.
    pub fn describe(&self, volume: &Volume, grid: [usize; 3], out: &mut [f64], workers: Workers) -> Outcome {
        if volume.label.is_none() {
            self.check_shape(volume.bounds.shape())?;
        }
        let frames = match volume.is_masked() && grid != [1; 3] {
            true => self.find_frames(volume, volume.bounds, workers)?.boxes,
            false => self.frames(volume.bounds),
        };
        self.count(volume, volume.bounds, (grid, &frames), workers)?.finish(&self.finisher(), out)
    }

    pub fn finisher(&self) -> Finisher<'_> {
        let error = Error::VolumeMaskTooSmall { least: self.halo().map(|margin| 2 * margin + 1) };
        Finisher { layout: &self.layout, descriptor: None, too_small: error }
    }

    /// The frames of a region that fills `bounds`. A frame is the bounding box of one scale's coded
    /// voxels. It is stored as two rectangles: the first has its rows and columns, and the second is
    /// one column wide and has its slices as rows.
    pub fn frames(&self, bounds: Cuboid) -> Vec<Rect> {
        let frames = self.scales.iter().map(|scale| bounds.shrink(scale.margins));
        frames.flat_map(|frame| [frame.rect, Rect::new(frame.front..frame.back, 0..1)]).collect()
    }

    /// Finds the part of each frame that lies in `core`.
    pub fn find_frames(&self, volume: &Volume, core: Cuboid, workers: Workers) -> Result<Findings> {
        let look = |found: &mut Findings, brick: &Brick| {
            for (index, scale) in self.scales.iter().enumerate() {
                let (own, coded) = (brick.own(scale.margins), brick.coded(scale.margins)?);
                for z in own.slices() {
                    let [dy, dx] = brick.shift(z);
                    let rect = coded.as_ref().map_or(own.rect, |coded| {
                        bounding_box(coded, own.rect.shift([dy, dx])).shift([-dy, -dx])
                    });
                    found.add_box(2 * index, rect);
                    found.add_box(2 * index + 1, Rect::new(z..z + 1, 0..isize::from(!rect.is_empty())));
                }
            }
            Ok(())
        };
        let mut found =
            self.fold(volume, core, || Ok(Findings::default()), look, Findings::merge, workers)?;
        found.boxes.resize(2 * self.scales.len(), Rect::default());
        Ok(found)
    }

    /// Counts the voxels of `core` in the cells of a grid.
    pub fn count(
        &self,
        volume: &Volume,
        core: Cuboid,
        (grid, frames): ([usize; 3], &[Rect]),
        workers: Workers,
    ) -> Result<Tally> {
        let (layers, flat, len) = (Grid([grid[0], 1]), Grid([grid[1], grid[2]]), self.layout.counts);
        let add = |tally: &mut Tally, brick: &Brick| {
            let pixels = brick.pixels(volume, workers)?;
            for (scale, frame) in self.scales.iter().zip(frames.chunks(2)) {
                let (own, coded) = (brick.own(scale.margins), brick.coded(scale.margins)?);
                if std::ptr::eq(scale, self.widest()) {
                    let in_slice = |z| {
                        coded.as_ref().map_or(own.rect.area(), |coded| {
                            sums::count(coded, own.rect.shift(brick.shift(z)))
                        })
                    };
                    tally.coded += own.slices().map(in_slice).sum::<usize>();
                }
                with_code!(self.method.largest_code(scale.planes[0].0.points()) + 1, Code => {
                    for (axes, plane) in PLANES.iter().zip(&scale.planes) {
                        workers.check()?;
                        let codes = self.bins::<Code>(brick, &pixels, scale, (&plane.0, axes.0), coded.as_ref())?;
                        for (layer, slices) in layers.meeting(frame[1], Rect::new(own.slices(), 0..1)) {
                            for (index, cell) in flat.meeting(frame[0], own.rect) {
                                let counts = &mut tally.counts[(layer * flat.cells() + index) * len..][plane.1];
                                let slices = Cuboid::new(slices.rows(), cell).intersect(own).slices();
                                let areas: Vec<_> = slices.map(|z| cell.intersect(own.rect).shift(brick.shift(z))).collect();
                                counting::histogram_of_areas(&codes, &areas, counts)?;
                            }
                        }
                    }
                });
            }
            Ok(())
        };
        self.fold(
            volume,
            core,
            || Tally::new(grid.iter().product::<usize>() * len),
            add,
            Tally::merge,
            workers,
        )
    }

    /// Writes the features of each label, whose voxels take their codes from the whole region.
    pub fn describe_labels(
        &self,
        volume: &Volume,
        labels: &Stack,
        bodies: &[Body],
        out: &mut [f64],
        workers: Workers,
    ) -> Result<Vec<Outcome>> {
        let ledger = Ledger::new(self.finisher(), bodies.iter().map(|body| (body.key, body.voxels)), out)?;
        let add = |(): &mut (), brick: &Brick| {
            let (pixels, labels) = (brick.pixels(volume, workers)?, brick.copy(labels)?);
            let labels = Plane::packed(&labels.0, brick.rect, labels.1);
            let areas = |own: Cuboid| own.slices().map(move |z| own.rect.shift(brick.shift(z)));
            ledger.count(&labels, areas(brick.core), brick.rect, |members| {
                let whole = brick.span(brick.core);
                for scale in &self.scales {
                    let coded = brick.coded_everywhere(scale.margins)?;
                    if std::ptr::eq(scale, self.widest()) {
                        members.add_coded(whole, Some(&coded))?;
                    }
                    for (axes, (ring, table)) in PLANES.iter().zip(&scale.planes) {
                        workers.check()?;
                        let codes = self.bins::<u32>(brick, &pixels, scale, (ring, axes.0), Some(&coded))?;
                        Votes::of_codes(*table, &codes, whole).try_for_each(|votes| members.add(votes?))?;
                    }
                }
                Ok(())
            })
        };
        self.fold(volume, volume.bounds, || Ok(()), add, |(), ()| {}, workers)?;
        ledger.close()
    }

    fn widest(&self) -> &Scale {
        self.scales.iter().max_by_key(|scale| scale.margins).unwrap_or(&self.scales[0])
    }

    /// Each voxel's bin for the ring in one plane. A voxel that is 0 in `coded` gets the number of
    /// bins.
    fn bins<T: Code>(
        &self,
        brick: &Brick,
        pixels: &Pixels,
        scale: &Scale,
        ring: (&Ring, [usize; 2]),
        coded: Option<&Raster<u8>>,
    ) -> Result<Raster<T>> {
        let own = brick.own(scale.margins);
        let mut codes = brick.codes(pixels, ring, self.method, own)?;
        scale.bins.index(&mut codes, brick.span(own));
        if let Some(coded) = coded {
            codes.fill_outside(coded, T::truncate(scale.bins.size() as u64));
        }
        Ok(codes)
    }

    /// As [`Workers::fold`], over each brick of `core` that overlaps the region.
    fn fold<S: Send>(
        &self,
        volume: &Volume,
        core: Cuboid,
        start: impl Fn() -> Result<S> + Sync,
        work: impl Fn(&mut S, &Brick) -> Result<()> + Sync,
        merge: impl FnMut(&mut S, S),
        workers: Workers,
    ) -> Result<S> {
        let read = |state: &mut S, core| {
            Brick::new(volume, core, self.halo())?.map_or(Ok(()), |brick| work(state, &brick))
        };
        workers.fold(cores(volume, core, self.halo()), start, read, merge)
    }
}

/// Where one label's voxels are.
#[derive(Clone, Copy)]
pub struct Body {
    pub key: i64,
    pub voxels: usize,
    pub bounds: Cuboid,
}

impl Body {
    /// The body of each positive label, in ascending order.
    pub fn all(labels: &Stack, workers: Workers) -> Result<Vec<Self>> {
        let add = |bodies: &mut BTreeMap<i64, Self>, part: Self| {
            let body = bodies.entry(part.key).or_insert(Self { voxels: 0, ..part });
            (body.voxels, body.bounds) = (body.voxels + part.voxels, body.bounds.union(part.bounds));
        };
        let scan = |bodies: &mut BTreeMap<_, _>, z: isize| {
            for Outline { key, pixels, bounds, .. } in Outline::all(&labels.plane(z), workers.alone())? {
                add(bodies, Self { key, voxels: pixels, bounds: Cuboid::new(z..z + 1, bounds) });
            }
            Ok(())
        };
        let merge = |bodies: &mut BTreeMap<_, _>, more: BTreeMap<_, _>| {
            more.into_values().for_each(|part| add(bodies, part))
        };
        Ok(workers
            .fold(labels.cuboid().slices(), || Ok(BTreeMap::new()), scan, merge)?
            .into_values()
            .collect())
    }
}
