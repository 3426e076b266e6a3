//! Co-occurrence matrices and chi-square distances.

use numpy::prelude::*;
use numpy::{Element, IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::arrays::{Array, Images, stack, writable};
use super::call::run;
use crate::distances::Comparison;
use crate::image::Offset;
use crate::kernels::chi2::Real;
use crate::maps::cooccurrence;

/// Returns the matrices, concatenated in one flat array, and their number of levels.
#[pyfunction]
pub fn cooccurrence_matrix<'py>(
    codes: Array<'py>,
    mask: Option<Array<'py>>,
    offsets: Vec<Offset>,
    levels: Option<usize>,
    workers: Option<usize>,
) -> PyResult<(Bound<'py, PyArray1<u64>>, usize)> {
    let item = Images::new(&codes, mask.as_ref())?.item(0);
    let (counts, levels) =
        run(codes.py(), workers, item.plane.rect.area().saturating_mul(6 * offsets.len()), |workers| {
            let levels = cooccurrence::levels(&item, levels, workers)?;
            Ok((cooccurrence::count(&item, &offsets, levels, workers)?, levels))
        })?;
    Ok((counts.into_pyarray(codes.py()), levels))
}

/// Writes all the distances to `out` or, if `indices` is given, only those of the nearest neighbours.
/// The arithmetic is done in `out`'s float type.
fn compare(
    x: &Array,
    y: &Array,
    out: &Array,
    indices: Option<&Array>,
    workers: Option<usize>,
) -> PyResult<()> {
    fn typed<T: Real + Element>(
        x: &Array,
        y: &Array,
        out: &Array,
        indices: Option<&Array>,
        workers: Option<usize>,
    ) -> PyResult<()> {
        let (py, x, y) = (x.py(), stack(x)?.first, stack(y)?.first);
        let (mut out, mut indices) = (writable::<T, _>(out)?, indices.map(writable).transpose()?);
        let (out, indices) = (out.as_array_mut(), indices.as_mut().map(|indices| indices.as_array_mut()));
        run(py, workers, x.rect.area().saturating_mul(2 * y.rect.height()), |workers| {
            let comparison = Comparison::new::<T>(x, y, workers)?;
            match indices {
                Some(indices) => comparison.neighbours(out, indices, workers),
                None => comparison.distances(out, workers),
            }
        })
    }
    let typed = if out.dtype().itemsize() == 4 { typed::<f32> } else { typed::<f64> };
    typed(x, y, out, indices, workers)
}

#[pyfunction]
pub fn chi2_distances(x: Array, y: Array, out: Array, workers: Option<usize>) -> PyResult<()> {
    compare(&x, &y, &out, None, workers)
}

#[pyfunction]
pub fn chi2_neighbors(
    x: Array,
    y: Array,
    distances: Array,
    indices: Array,
    workers: Option<usize>,
) -> PyResult<()> {
    compare(&x, &y, &distances, Some(&indices), workers)
}
