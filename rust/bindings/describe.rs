//! Descriptors on batches of images, and on the labels of one.

use numpy::{IntoPyArray, PyArray1, PyArrayMethods};
use pyo3::prelude::*;

use super::arrays::{Array, Images, Stack, empty};
use super::call::run;
use super::plans::Plan;
use crate::image::{Mask, zeros};
use crate::maps::labels;
use crate::parallel::{Grid, Item, Outcome, describe_batch};

type Vector<'py, T> = Bound<'py, PyArray1<T>>;
/// For each plane that could not be described: its index, why, and whether it was only too small.
type Faults = Vec<(usize, String, bool)>;

fn faults(outcomes: &[Outcome]) -> Faults {
    let errors =
        outcomes.iter().enumerate().filter_map(|(index, outcome)| Some((index, outcome.as_ref().err()?)));
    errors.map(|(index, error)| (index, error.to_string(), error.is_too_small())).collect()
}

/// The features of every plane of every stack, end to end: NaN for the planes at fault.
#[pyfunction]
pub fn describe<'py>(
    py: Python<'py>,
    plan: &Plan,
    stacks: Vec<(Array<'py>, Option<Array<'py>>)>,
    grid: [usize; 2],
    workers: Option<usize>,
) -> PyResult<(Vector<'py, f64>, Faults)> {
    let (layout, grid) = (plan.0.layout(), Grid(grid));
    layout.check_size(grid.cells())?;
    let stacks =
        stacks.iter().map(|(image, mask)| Images::new(image, mask.as_ref())).collect::<PyResult<Vec<_>>>()?;
    let (mut starts, mut count, mut pixels) = (Vec::new(), 0, 0usize);
    for stack in &stacks {
        starts.push(count);
        count += stack.planes.len;
        pixels = pixels.saturating_add(stack.pixels());
    }
    let item = |index: usize| {
        let stack = starts.partition_point(|&start| start <= index) - 1;
        stacks[stack].item(index - starts[stack])
    };
    let features = empty(py, count.saturating_mul(grid.cells() * layout.bins))?;
    let mut out = features.readwrite();
    let out = out.as_slice_mut()?;
    let outcomes = run(py, workers, pixels.saturating_mul(layout.effort), |workers| {
        describe_batch(&*plan.0, count, item, grid, out, workers)
    })?;
    Ok((features, faults(&outcomes)))
}

/// The positive labels; then, for each label and plane, the count of coded pixels and the features.
#[pyfunction]
#[expect(clippy::type_complexity)]
pub fn describe_labels<'py>(
    py: Python<'py>,
    plan: &Plan,
    image: Array<'py>,
    label_image: Array<'py>,
    grid: [usize; 2],
    workers: Option<usize>,
) -> PyResult<(Vector<'py, u64>, Vector<'py, i64>, Vector<'py, f64>, Faults)> {
    let (planes, label_planes, layout) = (Stack::new(&image)?, Stack::new(&label_image)?, plan.0.layout());
    let grid = Grid(grid);
    layout.check_size(grid.cells())?;
    let effort = (planes.first.rect.area() * planes.len).saturating_mul(layout.effort);
    let (boxes, out, outcomes) = run(py, workers, effort, |workers| {
        let boxes = labels::boxes(&label_planes.first, workers)?;
        let item = |index: usize| {
            let ((label, bounds), channel) = (boxes[index / planes.len], index % planes.len);
            Item {
                plane: planes.plane(channel),
                mask: Some(Mask { plane: label_planes.first, label }),
                bounds: Some(bounds),
            }
        };
        let count = boxes.len() * planes.len;
        let mut out = zeros(count.saturating_mul(grid.cells() * layout.bins))?;
        let outcomes = describe_batch(&*plan.0, count, item, grid, &mut out, workers)?;
        Ok((boxes, out, outcomes))
    })?;
    let zero = label_planes.first.dtype.zero_key();
    let labels: Vec<_> = boxes.iter().map(|(key, _)| key.abs_diff(zero)).collect();
    let coded: Vec<_> = outcomes.iter().map(|outcome| *outcome.as_ref().unwrap_or(&0) as i64).collect();
    Ok((labels.into_pyarray(py), coded.into_pyarray(py), out.into_pyarray(py), faults(&outcomes)))
}
