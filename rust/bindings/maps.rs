//! Code images and texture maps.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::arrays::{Array, Images, Stack, writable};
use super::call::run;
use super::plans::{self, PyRing, PyRings, shared};
use crate::image::{Border, room_for};
use crate::kernels::bins::Bins;
use crate::kernels::drop_in::Circle;
use crate::kernels::patterns::with_code;
use crate::maps::codes::{self, Coder};
use crate::maps::drop_in;
use crate::maps::windows::{self, Block, Window};

#[pyfunction]
pub fn local_binary_pattern(
    py: Python,
    image: Array,
    points: usize,
    radius: f64,
    method: &str,
    out: Array,
    workers: Option<usize>,
) -> PyResult<()> {
    let plane = Stack::new(&image)?.first;
    let method = (method != "var").then(|| plans::method(method)).transpose()?;
    let mut out = writable(&out)?;
    let out = out.as_array_mut();
    run(py, workers, plane.rect.area() * 3 * points, |workers| {
        drop_in::fill(plane, &Circle::new(points, radius), method, out, workers)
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

/// `window` is the size, the step, the least valid share and the first window's centre.
#[pyfunction]
pub fn window_histograms(
    image: Array,
    mask: Option<Array>,
    rings: PyRings,
    method: &str,
    window: (usize, usize, f64, [isize; 2]),
    out: Array,
    workers: Option<usize>,
) -> PyResult<()> {
    let (images, rings, method) =
        (Images::new(&image, mask.as_ref())?, shared(&rings), plans::method(method)?);
    let window = Window { size: window.0, step: window.1, min_valid: window.2, origin: window.3 };
    let mut out = writable(&out)?;
    let out = out.as_array_mut();
    run(image.py(), workers, images.pixels() * 64 * rings.len(), |workers| {
        let (coders, bins) =
            (Coder::of_items(images.items(), Border::Edge, workers)?, Bins::of_rings(method, &rings)?);
        let blocks =
            |coder| rings.iter().zip(&bins).map(move |(ring, bins)| Block { coder, ring, method, bins });
        let mut all = room_for(coders.len() * rings.len())?;
        all.extend(coders.iter().flat_map(blocks));
        windows::fill(&all, window, out, workers)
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
