//! Descriptors on arrays in memory: on batches, on the labels of an image, and in windows.

use ndarray::Axis;
use numpy::{IntoPyArray, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::arrays::{Array, Images, Vector, empty, stack, volumes, writable};
use super::call::run;
use super::plans::{Kind, Plan};
use crate::error::Result;
use crate::image::{Item, room_for};
use crate::parallel::Workers;
use crate::pipeline::cells::{labels, windows::Windows};
use crate::pipeline::labels::Outline;
use crate::pipeline::volume::{Body, Top, Volume};
use crate::pipeline::{self, Descriptor, Grid, Outcome, Region, describe_batch};

/// For each item that could not be described: its index, why, and whether it was only too small.
pub type Faults = Vec<(usize, String, bool)>;
/// The result for a label image: its positive labels; for each plane and label, the number of coded
/// pixels and the features; and the faults.
type Rows<'py> = (Vector<'py, u64>, Vector<'py, i64>, Vector<'py, f64>, Faults);

/// Given a plane's index, writes a row of features for each of its labels.
type Fill<'a> = dyn Fn(usize, &mut [f64]) -> Result<Vec<Outcome>> + 'a;

pub fn faults(outcomes: &[Outcome]) -> Faults {
    let errors =
        outcomes.iter().enumerate().filter_map(|(index, outcome)| Some((index, outcome.as_ref().err()?)));
    errors.map(|(index, error)| (index, error.to_string(), error.is_too_small())).collect()
}

/// The number of cells along each of `N` axes. An empty `grid` means a single cell.
pub fn sides<const N: usize>(grid: &[usize]) -> [usize; N] {
    grid.try_into().unwrap_or([1; N])
}

/// Allocates `count` rows of features, and lets `fill` write them without the GIL.
fn rows<'py>(
    py: Python<'py>,
    (plan, grid): (&Plan, &[usize]),
    (count, pixels): (usize, usize),
    workers: Option<usize>,
    fill: impl FnOnce(&mut [f64], Workers) -> Result<Vec<Outcome>> + Send,
) -> PyResult<(Vector<'py, f64>, Vec<Outcome>)> {
    let (layout, cells) =
        (plan.layout(), grid.iter().fold(1usize, |cells, &side| cells.saturating_mul(side)));
    layout.check_size(cells)?;
    let features = empty(py, count.saturating_mul(cells * layout.bins))?;
    let mut out = features.readwrite();
    let out = out.as_slice_mut()?;
    let outcomes = run(py, workers, pixels.saturating_mul(layout.effort), |workers| fill(out, workers))?;
    Ok((features, outcomes))
}

/// The features of every plane, or volume, of every stack, concatenated in one flat array.
#[pyfunction]
pub fn describe<'py>(
    py: Python<'py>,
    plan: &Plan,
    stacks: Vec<(Array<'py>, Option<Array<'py>>)>,
    grid: Vec<usize>,
    workers: Option<usize>,
) -> PyResult<(Vector<'py, f64>, Faults)> {
    let pixels = stacks.iter().fold(0usize, |pixels, (image, _)| pixels.saturating_add(image.len()));
    let (features, outcomes) = match &plan.0 {
        Kind::Planes(descriptor) => {
            let stacks = stacks
                .iter()
                .map(|(image, mask)| Images::new(image, mask.as_ref()))
                .collect::<PyResult<Vec<_>>>()?;
            let (mut starts, mut count) = (Vec::new(), 0);
            for stack in &stacks {
                starts.push(count);
                count += stack.planes.len;
            }
            let item = |index: usize| {
                let stack = starts.partition_point(|&start| start <= index) - 1;
                stacks[stack].item(index - starts[stack])
            };
            rows(py, (plan, &grid), (count, pixels), workers, |out, workers| {
                describe_items(&**descriptor, count, item, &grid, out, workers)
            })?
        }
        Kind::Volume(top) => {
            let mut all = Vec::new();
            for (image, mask) in &stacks {
                all.extend(volumes(image, mask.as_ref())?);
            }
            rows(py, (plan, &grid), (all.len(), pixels), workers, |out, workers| {
                describe_volumes(top, all.len(), |index| all[index], &grid, out, workers)
            })?
        }
    };
    Ok((features, faults(&outcomes)))
}

fn describe_items<'a>(
    descriptor: &dyn Descriptor,
    count: usize,
    item: impl Fn(usize) -> Item<'a> + Sync,
    grid: &[usize],
    out: &mut [f64],
    workers: Workers,
) -> Result<Vec<Outcome>> {
    let grid = Grid(sides(grid));
    describe_batch(
        count,
        |index| item(index).extent().area(),
        |index, out, workers| pipeline::describe(descriptor, &item(index), grid, out, workers),
        out,
        workers,
    )
}

fn describe_volumes<'a>(
    top: &Top,
    count: usize,
    volume: impl Fn(usize) -> Volume<'a> + Sync,
    grid: &[usize],
    out: &mut [f64],
    workers: Workers,
) -> Result<Vec<Outcome>> {
    describe_batch(
        count,
        |index| volume(index).bounds.voxels(),
        |index, out, workers| top.describe(&volume(index), sides(grid), out, workers),
        out,
        workers,
    )
}

/// Describes each label. With `context`, codes and statistics come from the whole plane, and a label
/// only selects the pixels that are counted. Without it, each label is a region of its own.
#[pyfunction]
pub fn describe_labels<'py>(
    plan: &Plan,
    images: (Array<'py>, Option<Array<'py>>),
    label_image: Array<'py>,
    grid: Vec<usize>,
    context: bool,
    workers: Option<usize>,
) -> PyResult<Rows<'py>> {
    let (py, labels, (image, mask)) =
        (label_image.py(), stack(&label_image)?, (&images.0, images.1.as_ref()));
    let (pixels, search) = (image.len(), 8 * labels.cuboid().voxels());
    // With `context`, the planes are described one after another, each with all its labels.
    let in_turn = |count: usize, out: &mut [f64], describe: &Fill| {
        let parts =
            out.chunks_mut((out.len() / count).max(1)).enumerate().map(|(index, out)| describe(index, out));
        Ok(parts.collect::<Result<Vec<_>>>()?.concat())
    };
    let (keys, (features, outcomes)): (Vec<_>, _) = match &plan.0 {
        Kind::Planes(descriptor) => {
            let (images, outlines) = (
                Images::new(image, mask)?,
                run(py, workers, search, |workers| Outline::all(&labels.first, workers))?,
            );
            let (count, len) = (images.planes.len * outlines.len(), outlines.len());
            let item = |index: usize| Item {
                label: Some(outlines[index % len].label(labels.first)),
                ..images.item(index / len)
            };
            let rows = rows(py, (plan, &grid), (count, pixels), workers, |out, workers| match context {
                true => in_turn(images.planes.len, out, &|plane, out| {
                    labels::describe(
                        Region::whole(&**descriptor, &images.item(plane), workers)?,
                        &labels.first,
                        &outlines,
                        out,
                    )
                }),
                false => describe_items(&**descriptor, count, item, &grid, out, workers),
            })?;
            (outlines.iter().map(|outline| outline.key).collect(), rows)
        }
        Kind::Volume(top) => {
            let (all, bodies) =
                (volumes(image, mask)?, run(py, workers, search, |workers| Body::all(&labels, workers))?);
            let (count, len) = (all.len() * bodies.len(), bodies.len());
            let volume = |index: usize| {
                let Body { key, bounds, .. } = bodies[index % len];
                Volume { label: Some((labels, key)), bounds, ..all[index / len] }
            };
            let rows = rows(py, (plan, &grid), (count, pixels), workers, |out, workers| match context {
                true => in_turn(all.len(), out, &|channel, out| {
                    top.describe_labels(&all[channel], &labels, &bodies, out, workers)
                }),
                false => describe_volumes(top, count, volume, &grid, out, workers),
            })?;
            (bodies.iter().map(|body| body.key).collect(), rows)
        }
    };
    let zero = labels.first.dtype.zero_key();
    let labels: Vec<_> = keys.iter().map(|key| key.abs_diff(zero)).collect();
    let coded: Vec<_> = outcomes.iter().map(|outcome| *outcome.as_ref().unwrap_or(&0) as i64).collect();
    Ok((labels.into_pyarray(py), coded.into_pyarray(py), features, faults(&outcomes)))
}

/// Writes the features of sliding windows. `windows` is `(size, step, min_valid)`. The planes' features
/// are concatenated along the last axis of `out`.
#[pyfunction]
pub fn describe_windows(
    plan: &Plan,
    images: (Array, Option<Array>),
    windows: (usize, usize, f64),
    out: Array,
    workers: Option<usize>,
) -> PyResult<()> {
    let (py, descriptor, images) =
        (out.py(), &**plan.of_planes()?, Images::new(&images.0, images.1.as_ref())?);
    let (layout, (size, step, min_valid)) = (descriptor.layout(), windows);
    layout.check_shape(images.planes.first.rect.shape())?;
    let mut out = writable(&out)?;
    let mut out = out.as_array_mut();
    run(py, workers, images.pixels().saturating_mul(layout.effort + 64), |workers| {
        // Study every plane first, so that bad data is reported before anything is written.
        let mut studies = room_for(images.planes.len)?;
        for item in images.items() {
            studies.push(Region::whole(descriptor, &item, workers)?.study(true)?);
        }
        for ((item, known), out) in
            images.items().zip(&studies).zip(out.axis_chunks_iter_mut(Axis(2), layout.bins))
        {
            let region = Region::piece(descriptor, &item, known.bounds, known.bounds, workers);
            Windows { size, step, min_valid, origin: [0, 0] }.describe(&region, known, out)?;
        }
        Ok(())
    })
}
