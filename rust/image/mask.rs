//! Which pixels of an image belong to a region.

use super::{Plane, Raster, Rect};
use crate::error::Result;

/// The pixels of `plane` that have the key `label`: 1 for a boolean mask.
#[derive(Clone, Copy)]
pub struct Mask<'a> {
    pub plane: Plane<'a>,
    pub label: i64,
}

impl Mask<'_> {
    /// 1 inside and 0 outside.
    pub fn read(&self, area: Rect) -> Result<Raster<u8>> {
        let label = self.label;
        match self.plane.dtype.size() {
            // Comparing in the labels' own width fills the vectors.
            1 => self.plane.read(area, move |value| u8::from(value.key as u8 == label as u8)),
            2 | 4 => self.plane.read(area, move |value| u8::from(value.key as u32 == label as u32)),
            _ => self.plane.read(area, move |value| u8::from(value.key == label)),
        }
    }
}
