//! An image, and which of its pixels belong to the region that is described.

use super::{Plane, Raster, Rect};
use crate::error::Result;

/// A plane of any type, whose non-zero pixels are inside the region.
#[derive(Clone, Copy)]
pub struct Mask<'a>(pub Plane<'a>);

impl Mask<'_> {
    /// Returns 1 for the pixels of `area` that are inside, and 0 for the others.
    pub fn read(&self, area: Rect) -> Result<Raster<u8>> {
        let zero = self.0.dtype.zero_key();
        match self.0.dtype.size() {
            _ if self.0.dtype.is_float() => self.0.read(area, |value| u8::from(value.real != 0.0)),
            // Comparing with a constant lets the compiler stay in the pixels' own width.
            ..8 => self.0.read(area, |value| u8::from(value.key != 0)),
            _ => self.0.read(area, move |value| u8::from(value.key != zero)),
        }
    }
}

/// The pixels of a label image that have one label. `key` is that label, as a [`super::Value::key`].
#[derive(Clone, Copy)]
pub struct Label<'a> {
    pub plane: Plane<'a>,
    pub key: i64,
    /// The bounding box of those pixels.
    pub bounds: Rect,
    /// Small boxes that together cover those pixels, sorted by band. The image is cut into bands of
    /// [`Self::BAND`] rows from row 0, and no box crosses from one band to the next.
    pub boxes: &'a [Rect],
}

impl Label<'_> {
    pub const BAND: usize = 32;

    fn read(&self, area: Rect) -> Result<Raster<u8>> {
        let key = self.key;
        match self.plane.dtype.size() {
            // Comparing in the labels' own width fills the vectors.
            1 => self.plane.read(area, move |value| u8::from(value.key as u8 == key as u8)),
            2 | 4 => self.plane.read(area, move |value| u8::from(value.key as u32 == key as u32)),
            _ => self.plane.read(area, move |value| u8::from(value.key == key)),
        }
    }
}

/// A plane and its region: the pixels that are in the mask and have the label, if those are given.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub plane: Plane<'a>,
    pub mask: Option<Mask<'a>>,
    pub label: Option<Label<'a>>,
}

impl Item<'_> {
    /// Whether the region may be less than the whole plane.
    pub fn is_masked(&self) -> bool {
        self.mask.is_some() || self.label.is_some()
    }

    /// A rectangle that holds the region, found without reading any pixel.
    pub fn extent(&self) -> Rect {
        self.label.map_or(self.plane.rect, |label| label.bounds)
    }

    /// Returns a part of `area` that holds all of its pixels that are in the region. A thin, slanting
    /// label then costs time for its own pixels, and not for its whole bounding box.
    pub fn crop(&self, area: Rect) -> Rect {
        let Some(Label { boxes, .. }) = self.label else {
            return area;
        };
        let band = |y: isize| y / Label::BAND as isize;
        let first = boxes.partition_point(|part| band(part.top) < band(area.top));
        let near = boxes[first..].iter().take_while(|part| band(part.top) <= band(area.bottom - 1));
        near.fold(Rect::default(), |all, part| all.union(part.intersect(area)))
    }

    /// Whether one pixel is in the region.
    pub fn holds(&self, y: isize, x: isize) -> bool {
        self.mask.is_none_or(|Mask(plane)| plane.dtype.real(plane.key_at(y, x)) != 0.0)
            && self.label.is_none_or(|label| label.plane.key_at(y, x) == label.key)
    }

    /// Returns 1 for the pixels of `area` that are in the region and 0 for the others, or `None` if
    /// the item has neither a mask nor a label.
    pub fn inside(&self, area: Rect) -> Result<Option<Raster<u8>>> {
        let in_mask = self.mask.map(|mask| mask.read(area)).transpose()?;
        let Some(label) = self.label else {
            return Ok(in_mask);
        };
        let mut inside = label.read(area)?;
        if let Some(in_mask) = in_mask {
            inside.fill_outside(&in_mask, 0);
        }
        Ok(Some(inside))
    }
}
