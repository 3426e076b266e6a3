//! The jobs that give arrays rather than features: code images, texture maps, matrices, grey.

pub mod codes;
pub mod color;
pub mod cooccurrence;
pub mod distances;
pub mod drop_in;
pub mod labels;
pub mod windows;

use ndarray::{ArrayViewMut1, ArrayViewMut2, aview1};

use crate::image::{Raster, Rect};

fn write_row<T: Copy>(mut out: ArrayViewMut1<T>, values: &[T]) {
    match out.as_slice_mut() {
        Some(out) => out.copy_from_slice(values),
        None => out.assign(&aview1(values)),
    }
}

fn write_area<T: bytemuck::Pod>(mut out: ArrayViewMut2<T>, raster: &Raster<T>, area: Rect) {
    for (out, y) in out.rows_mut().into_iter().zip(area.rows()) {
        write_row(out, raster.row(y, area));
    }
}
