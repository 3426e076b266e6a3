//! Images of LBP codes. They come from the descriptors' kernels, so samples that equal their centres
//! are recognised as ties.

use ndarray::ArrayViewMut3;

use crate::error::Result;
use crate::image::{Border, Code, Item, Mask, Patch, Plane, Raster, Rect, room_for};
use crate::kernels::erosion::erode;
use crate::kernels::patterns::Method;
use crate::kernels::ring::Ring;
use crate::kernels::rules::AtLeast;
use crate::kernels::sampling;
use crate::parallel::{Tiling, Workers};
use crate::pipeline::Survey;

/// An image with endless padding, which can give the codes of any rectangle.
pub struct Coder<'a> {
    item: Item<'a>,
    border: Border<'a>,
    survey: Survey,
}

impl<'a> Coder<'a> {
    /// Makes a coder for each item. All the items are surveyed first, so that bad pixels are reported
    /// before any result has been written.
    pub fn of_items(
        items: impl ExactSizeIterator<Item = Item<'a>>,
        border: Border<'a>,
        workers: Workers,
    ) -> Result<Vec<Self>> {
        let mut coders = room_for(items.len())?;
        for item in items {
            workers.check()?;
            let mut survey = Survey::of(&item, workers)?;
            if let Border::Constant(bytes) = border {
                let key = Plane::packed(bytes, Rect::of_shape([1, 1]), item.plane.dtype).key_at(0, 0);
                survey = survey.including(key);
            }
            coders.push(Self { item, border, survey });
        }
        Ok(coders)
    }

    /// Returns the codes of `area` and, if there is a mask, a raster that is 1 where they are valid.
    /// The mask is padded as the image is, except that a constant border counts as inside the mask.
    fn codes<T: Code>(
        &self,
        ring: &Ring,
        method: Method,
        area: Rect,
    ) -> Result<(Raster<T>, Option<Raster<u8>>)> {
        let bounds = area.grow(ring.margin());
        let pixels =
            self.survey.pixels(&Patch::new(self.item.plane, bounds, self.border)?.plane(), bounds)?;
        let [codes] = sampling::codes(&pixels, ring, AtLeast, method, area)?;
        let coded = |mask: Mask| {
            let border =
                if let Border::Constant(_) = self.border { Border::Constant(&[1]) } else { self.border };
            let patch = Patch::new(mask.0, bounds, border)?;
            erode(&Mask(patch.plane()).read(bounds)?, ring.margin())
        };
        Ok((codes.raster()?, self.item.mask.map(coded).transpose()?))
    }
}

/// Writes the codes of `area` in each image. Where a mask leaves a pixel without a code, `out` is 0 and
/// `missing` is 1.
pub fn fill<T: Code>(
    coders: &[Coder],
    (ring, method): (&Ring, Method),
    area: Rect,
    mut out: ArrayViewMut3<T>,
    mut missing: Option<ArrayViewMut3<u8>>,
    workers: Workers,
) -> Result<()> {
    let tiling = Tiling::new(area, ring.margin());
    let mut missing =
        missing.iter_mut().flat_map(|missing| missing.outer_iter_mut()).flat_map(|plane| tiling.split(plane));
    let tiles = coders
        .iter()
        .zip(out.outer_iter_mut())
        .flat_map(|(coder, out)| tiling.split(out).map(move |tile| (coder, tile)));
    workers.for_each(tiles.map(|tile| (tile, missing.next())), |((coder, (tile, out)), missing)| {
        let (mut codes, coded) = coder.codes::<T>(ring, method, tile)?;
        if let (Some(coded), Some((_, missing))) = (coded, missing) {
            codes.fill_outside(&coded, T::zeroed());
            coded.map(|coded| coded ^ 1)?.write_to(tile, missing);
        }
        codes.write_to(tile, out);
        Ok(())
    })
}
