//! The drop-in replacement for scikit-image's `local_binary_pattern`: cuts the image into strips, and
//! shares them among threads.

use ndarray::ArrayViewMut2;

use crate::error::Result;
use crate::image::{Border, Buffer, Patch, Plane, Rect, with_code, write_row};
use crate::kernels::drop_in::{Circle, HEIGHT, Strip, WIDTH};
use crate::kernels::patterns::Method;
use crate::parallel::{Tiling, Workers};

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
        let mut values = Buffer::<f64>::new(HEIGHT * WIDTH)?;
        for (area, mut out) in strips.split(out) {
            let strip = Strip::new(circle, &patch.plane(), area)?;
            match method {
                Some(method) => with_code!(method.largest_code(circle.points()), Code => {
                    strip.codes::<Code>(method, &mut values)?;
                }),
                None => strip.variances(&mut values)?,
            }
            for (out, values) in out.rows_mut().into_iter().zip(values.chunks(WIDTH)) {
                write_row(out, &values[..area.width()]);
            }
        }
        Ok(())
    })
}
