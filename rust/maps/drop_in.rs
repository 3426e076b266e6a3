//! The drop-in replacement for scikit-image's `local_binary_pattern`: cuts the image into strips, and
//! shares them among threads.

use ndarray::ArrayViewMut2;

use crate::error::Result;
use crate::image::{Border, Patch, Plane, Raster, Rect, with_code};
use crate::kernels::bit_planes::BitPlanes;
use crate::kernels::drop_in::{Circle, HEIGHT, Strip, WIDTH};
use crate::kernels::patterns::{Codes, Method};
use crate::parallel::{Tiling, Workers};
use crate::simd::{inlined, vectorized};

/// The number of strips, side by side, that make one task.
const STRIPS: usize = 16;

/// Writes each pixel's code, or its samples' variance if there is no method.
pub fn fill(
    plane: Plane,
    circle: &Circle,
    method: Option<Method>,
    out: ArrayViewMut2<f64>,
    workers: Workers,
) -> Result<()> {
    let tiling = Tiling::with_shape(plane.rect, [HEIGHT, STRIPS * WIDTH]);
    workers.for_each(tiling.split(out), |(tile, out)| {
        let strips = Tiling::with_shape(tile, [HEIGHT, WIDTH]);
        let reach = strips.tiles().fold(Rect::default(), |all, strip| all.union(Strip::reach(circle, strip)));
        let patch = Patch::new(plane, reach, Border::Constant(&[0]))?;
        let strip = |area| Strip::new(circle, &patch.plane(), area);
        let mut values = Raster::<f64>::new(Rect::of_shape([HEIGHT, WIDTH]))?;
        let Some(method) = method else {
            for (area, out) in strips.split(out) {
                strip(area)?.variances(&mut values)?;
                values.write_to(Rect::of_shape(area.shape()), out);
            }
            return Ok(());
        };
        // The strips' patterns are stacked, so that they are all mapped to codes in one go.
        let stack = Rect::of_shape([strips.tiles().len() * tile.height(), WIDTH]);
        let mut patterns = BitPlanes::new(circle.points(), stack, stack)?;
        for (index, area) in strips.tiles().enumerate() {
            strip(area)?.write_patterns(&mut patterns, index * tile.height())?;
        }
        with_code!(method.largest_code(circle.points()), T => {
            let codes = Codes::of(&patterns, method)?.raster::<T>()?;
            for ((area, out), codes) in strips.split(out).zip(codes.chunks(tile.height() * WIDTH)) {
                let floats = values.iter_mut().zip(codes);
                vectorized(inlined!(|| floats.for_each(|(value, &code)| *value = code as f64)));
                values.write_to(Rect::of_shape(area.shape()), out);
            }
        });
        Ok(())
    })
}
