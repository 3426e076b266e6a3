//! A brick: one box of a volume, laid out as a single raster. It is to a volume what a tile is to an
//! image.
//!
//! A brick's slices follow one another down the raster. A step along any of the three axes is then a
//! constant distance in the raster, so the two-dimensional kernels can sample rings in every plane, and
//! nothing is transposed.

use std::ops::Range;

use crate::error::Result;
use crate::image::{Buffer, Code, Cuboid, Dtype, Item, Label, Mask, Offset, Plane, Raster, Rect, Stack};
use crate::kernels::erosion::erode_along;
use crate::kernels::lanes::Pixels;
use crate::kernels::patterns::Method;
use crate::kernels::ring::Ring;
use crate::kernels::rules::AtLeast;
use crate::kernels::{sampling, sums};
use crate::parallel::{Tiling, Workers, even_cut};
use crate::pipeline::Survey;

/// A volume and its region: the voxels that are in the mask and have the label, if those are given.
#[derive(Clone, Copy)]
pub struct Volume<'a> {
    pub voxels: Stack<'a>,
    pub mask: Option<Stack<'a>>,
    /// A volume of labels, and one label's key.
    pub label: Option<(Stack<'a>, i64)>,
    /// A box that holds the region. `voxels` may be only a piece of it.
    pub bounds: Cuboid,
}

impl Volume<'_> {
    pub fn is_masked(&self) -> bool {
        self.mask.is_some() || self.label.is_some()
    }

    fn slice(&self, z: isize) -> Item<'_> {
        let label = self.label.map(|(labels, key)| Label {
            plane: labels.plane(z),
            key,
            bounds: self.bounds.rect,
            boxes: &[],
        });
        Item { plane: self.voxels.plane(z), mask: self.mask.map(|mask| Mask(mask.plane(z))), label }
    }
}

/// Cuts `whole` into the cores of bricks that will be read with this halo.
pub fn cores(
    volume: &Volume,
    whole: Cuboid,
    halo: [usize; 3],
) -> impl Iterator<Item = Cuboid> + Send + use<> {
    /// A brick of this many voxels, and its codes, stay in the L2 cache.
    const VOXELS: usize = 1 << 17;
    let [slices, rows, cols] = whole.shape();
    let mut least = halo.map(|halo| (8 * halo).min(64));
    // In Fortran order one cache line spans many slices. A deep brick reads each line only once.
    if volume.voxels.stride.abs() < volume.voxels.first.strides[1].abs() {
        least[0] = 64;
    }
    let (depth, width) =
        (even_cut(slices, least[0]), even_cut(cols, (VOXELS / (4 * least[0] * least[1])).max(least[2])));
    let tiling =
        Tiling::with_shape(whole.rect, [even_cut(rows, (VOXELS / (depth * width)).max(least[1])), width]);
    whole.slices().step_by(depth).flat_map(move |front| {
        tiling.tiles().map(move |rect| Cuboid::new(front..whole.back.min(front + depth as isize), rect))
    })
}

pub struct Brick {
    /// The voxels that this brick counts.
    pub core: Cuboid,
    /// The core and its halo.
    bounds: Cuboid,
    /// The rectangle of every raster of the brick.
    pub rect: Rect,
    /// 1 inside the region and 0 outside, or `None` if all of `bounds` is inside.
    inside: Option<Raster<u8>>,
}

impl Brick {
    /// Reads the brick's mask, but not yet its voxels. Returns `None` if the brick lies outside the
    /// region.
    pub fn new(volume: &Volume, core: Cuboid, halo: [usize; 3]) -> Result<Option<Self>> {
        let bounds = core.grow(halo).intersect(volume.bounds).intersect(volume.voxels.cuboid());
        let [slices, rows, cols] = bounds.shape();
        let mut brick = Self { core, bounds, rect: Rect::of_shape([slices * rows, cols]), inside: None };
        if volume.is_masked() {
            let mut inside = Raster::new(brick.rect)?;
            for (z, part) in bounds.slices().zip(inside.chunks_exact_mut(rows * cols)) {
                if let Some(slice) = volume.slice(z).inside(bounds.rect)? {
                    part.copy_from_slice(&slice[..rows * cols]);
                }
            }
            match sums::count(&inside, brick.rect) {
                0 => return Ok(None),
                count if count < brick.rect.area() => brick.inside = Some(inside),
                _ => {}
            }
        }
        Ok(Some(brick))
    }

    /// Copies the brick's part of `stack`. Returns packed bytes in the layout of the brick's rasters,
    /// and their type.
    pub fn copy(&self, stack: &Stack) -> Result<(Buffer<u8>, Dtype)> {
        let (dtype, area) = (stack.first.dtype, self.bounds.rect);
        let mut bytes = Buffer::new(self.rect.area() * dtype.size())?;
        for (z, part) in self.bounds.slices().zip(bytes.chunks_exact_mut(area.area() * dtype.size())) {
            stack.plane(z).copy_to(area, part, area.width() * dtype.size());
        }
        Ok((bytes, dtype))
    }

    /// Reads the voxels. Fails on NaN and infinity in the region.
    pub fn pixels(&self, volume: &Volume, workers: Workers) -> Result<Pixels> {
        let (bytes, dtype) = self.copy(&volume.voxels)?;
        let mask = self.inside.as_ref().map(|inside| Mask(Plane::packed(inside, self.rect, Dtype::U8)));
        let item = Item { plane: Plane::packed(&bytes, self.rect, dtype), mask, label: None };
        Survey::of(&item, workers.alone())?.pixels(&item.plane, self.rect)
    }

    /// The offset from a voxel's row and column in slice `z` to its coordinates in the brick's rasters.
    pub fn shift(&self, z: isize) -> Offset {
        let area = self.bounds.rect;
        [(z - self.bounds.front) * area.height() as isize - area.top, -area.left]
    }

    /// The part of the core that would be coded at these margins if there were no mask.
    pub fn own(&self, margins: [usize; 3]) -> Cuboid {
        self.core.intersect(self.bounds.shrink(margins))
    }

    /// The bounding box, in the brick's rasters, of all the slices of `part`.
    pub fn span(&self, part: Cuboid) -> Rect {
        let Range { start, end } = part.slices();
        if part.is_empty() {
            Rect::default()
        } else {
            part.rect.shift(self.shift(start)).union(part.rect.shift(self.shift(end - 1)))
        }
    }

    /// 1 at the voxels of [`Self::own`] whose whole box lies in the region, or `None` if all do.
    pub fn coded(&self, margins: [usize; 3]) -> Result<Option<Raster<u8>>> {
        let (area, inside) = (self.bounds.rect, self.inside.as_ref());
        inside
            .map(|inside| erode_along(inside, [area.area(), area.width(), 1].into_iter().zip(margins)))
            .transpose()
    }

    /// As [`Self::coded`], and 0 outside [`Self::own`].
    pub fn coded_everywhere(&self, margins: [usize; 3]) -> Result<Raster<u8>> {
        let (own, mut flags) = (self.own(margins), Raster::new(self.rect)?);
        flags.fill(0);
        for area in own.slices().map(|z| own.rect.shift(self.shift(z))) {
            area.rows().for_each(|y| flags.row_mut(y, area).fill(1));
        }
        if let Some(coded) = self.coded(margins)? {
            flags.fill_outside(&coded, 0);
        }
        Ok(flags)
    }

    /// The codes of `own`, for a ring whose rows and columns run along these two axes of the volume.
    pub fn codes<T: Code>(
        &self,
        pixels: &Pixels,
        (ring, axes): (&Ring, [usize; 2]),
        method: Method,
        own: Cuboid,
    ) -> Result<Raster<T>> {
        let steps = axes.map(|axis| [[self.bounds.rect.height() as isize, 0], [1, 0], [0, 1]][axis]);
        sampling::codes(pixels, &ring.along(steps), AtLeast, method, self.span(own))?[0].raster()
    }
}
