//! What learning needs from an image, besides its features.

use numpy::IntoPyArray;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use super::arrays::{Array, Images, Vector};
use super::call::run;
use super::plans::{PyRings, scale_selective};
use crate::error::Result;
use crate::pipeline::Descriptor;
use crate::pipeline::statistics::wild;

/// For each plane, the least and the greatest value of the region that is not wild.
#[pyfunction]
pub fn tame_extremes<'py>(
    planes: Array<'py>,
    mask: Option<Array<'py>>,
) -> PyResult<Vec<(Bound<'py, PyAny>, Bound<'py, PyAny>)>> {
    let (py, images) = (planes.py(), Images::new(&planes, mask.as_ref())?);
    let extremes: Vec<_> = run(py, Some(1), 0, |workers| {
        images.items().map(|item| wild::tame_extremes(&item, workers)).collect::<Result<_>>()
    })?;
    let dtype = images.planes.first.dtype;
    let value = |key: i64| match dtype.is_float() {
        true => dtype.real(key).into_bound_py_any(py),
        false => (i128::from(key) - i128::from(dtype.zero_key())).into_bound_py_any(py),
    };
    extremes.into_iter().map(|[least, greatest]| Ok((value(least)?, value(greatest)?))).collect()
}

/// For each channel of SSLBP, returns the codes that occur in one plane, and each code's greatest share
/// of the pixels at any level of smoothing.
#[pyfunction]
pub fn scale_selective_shares<'py>(
    rings: PyRings,
    smoothing: (usize, f64, usize),
    images: (Array<'py>, Option<Array<'py>>),
    workers: Option<usize>,
) -> PyResult<Vec<(Vector<'py, u32>, Vector<'py, f64>)>> {
    let descriptor = scale_selective(&rings, smoothing, vec![Vec::new(); 2 * rings.len()]);
    let (py, images) = (images.0.py(), Images::new(&images.0, images.1.as_ref())?);
    let effort = images.pixels().saturating_mul(descriptor.layout().effort);
    let channels = run(py, workers, effort, |workers| descriptor.shares_of_all(&images.item(0), workers))?;
    let arrays = |channel: Vec<(u32, f64)>| {
        let (codes, shares): (Vec<_>, Vec<_>) = channel.into_iter().unzip();
        (codes.into_pyarray(py), shares.into_pyarray(py))
    };
    Ok(channels.into_iter().map(arrays).collect())
}
