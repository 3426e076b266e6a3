//! Code images.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::arrays::{Array, Images, stack, writable};
use super::call::run;
use super::plans::{self, PyRing};
use crate::image::{Border, with_code};
use crate::kernels::bins::Bins;
use crate::kernels::drop_in::Circle;
use crate::maps::codes::{self, Coder};
use crate::maps::drop_in;

#[pyfunction]
pub fn local_binary_pattern(
    py: Python,
    image: Array,
    ring: (usize, f64),
    method: &str,
    tolerant: bool,
    out: Array,
    workers: Option<usize>,
) -> PyResult<()> {
    let (plane, (points, radius)) = (stack(&image)?.first, ring);
    let method = (method != "var").then(|| plans::method(method)).transpose()?;
    let mut out = writable(&out)?;
    let out = out.as_array_mut();
    run(py, workers, plane.rect.area() * 3 * points, |workers| {
        drop_in::fill(plane, &Circle::new(points, radius, tolerant), method, out, workers)
    })
}

/// `border` is a mode's name, and the bytes of the constant.
#[pyfunction]
#[expect(clippy::too_many_arguments)]
pub fn lbp_codes(
    image: Array,
    mask: Option<Array>,
    ring: &PyRing,
    method: &str,
    border: (String, Vec<u8>),
    out: Array,
    missing: Option<Array>,
    workers: Option<usize>,
) -> PyResult<()> {
    let (images, ring, method) = (Images::new(&image, mask.as_ref())?, &*ring.0, plans::method(method)?);
    let area = images.planes.first.rect.shrink(if border.0 == "valid" { ring.margin() } else { 0 });
    let border = match &*border.0 {
        "constant" => Border::Constant(&border.1),
        "symmetric" => Border::Symmetric,
        "reflect" => Border::Reflect,
        "wrap" => Border::Wrap,
        _ => Border::Edge,
    };
    let mut missing = missing.as_ref().map(writable).transpose()?;
    let missing = missing.as_mut().map(|missing| missing.as_array_mut());
    with_code!(method.largest_code(ring.points()), Code => {
        let mut out = writable::<Code, _>(&out)?;
        let out = out.as_array_mut();
        run(image.py(), workers, images.pixels() * ring.points(), |workers| {
            let coders = Coder::of_items(images.items(), border, workers)?;
            codes::fill(&coders, (ring, method), area, out, missing, workers)
        })
    })
}

#[pyfunction]
pub fn pattern_codes<'py>(
    py: Python<'py>,
    points: usize,
    method: &str,
) -> PyResult<Bound<'py, PyArray1<u32>>> {
    Ok(Bins::new(plans::method(method)?, points)?.codes().into_pyarray(py))
}
