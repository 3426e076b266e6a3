//! The pipeline's stages as separate calls, for an image that is in memory only a piece at a time.
//!
//! `start` plans the passes. For as long as `next_pass` names one, it calls `gather` on every piece,
//! `merge` on the results and then `learn`. After the last pass come `count` on every piece, `merge` and `finish`, or else
//! `piece_windows`.
//!
//! The state between calls is passed as bytes, so that any scheduler can send it anywhere. It is never
//! stored, and its format may change between releases. Each call uses one thread.

use numpy::PyArrayMethods;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::arrays::{Array, Vector, empty, stack, writable};
use super::call::run;
use super::describe::{Faults, faults, sides};
use super::plans::{Kind, Plan};
use crate::image::{Cuboid, Item, Mask, Rect, Stack};
use crate::pipeline::cells::grid::Tally;
use crate::pipeline::cells::windows::Windows;
use crate::pipeline::statistics::Findings;
use crate::pipeline::volume::Volume;
use crate::pipeline::{Grid, Knowledge, Region};

/// The result of `gather` or of `count` for some of the pieces.
#[derive(Serialize, Deserialize)]
enum Partial {
    Findings(Findings),
    Tally(Tally),
}

fn pack(value: &impl Serialize) -> PyResult<Vec<u8>> {
    postcard::to_allocvec(value).map_err(|error| PyValueError::new_err(error.to_string()))
}

fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> PyResult<T> {
    postcard::from_bytes(bytes).map_err(|error| PyValueError::new_err(error.to_string()))
}

fn out_of_turn() -> PyErr {
    PyValueError::new_err("these results come from different stages")
}

/// The box with these `[start, end]` ranges along two or three axes. A plane is taken as slice 0 of a
/// volume.
fn cuboid(ranges: &[[isize; 2]]) -> Cuboid {
    let axis = |from_end: usize| ranges.iter().nth_back(from_end).map_or(0..1, |&[start, end]| start..end);
    Cuboid::new(axis(2), Rect::new(axis(1), axis(0)))
}

/// Part of an image, and the same part of its mask.
#[derive(FromPyObject)]
pub struct Piece<'py>(
    Array<'py>,
    Option<Array<'py>>,
    /// The ranges that those arrays cover in the whole image.
    Vec<[isize; 2]>,
    /// The ranges of the piece's core: the pixels to measure or count, without the halo.
    Vec<[isize; 2]>,
);

impl Piece<'_> {
    fn stacks(&self) -> PyResult<(Stack<'_>, Option<Stack<'_>>)> {
        let Cuboid { front, rect, .. } = cuboid(&self.2);
        let placed = |array| stack(array).map(|stack| stack.placed([front, rect.top, rect.left]));
        Ok((placed(&self.0)?, self.1.as_ref().map(placed).transpose()?))
    }

    fn item(&self) -> PyResult<Item<'_>> {
        let (image, mask) = self.stacks()?;
        Ok(Item { plane: image.first, mask: mask.map(|mask| Mask(mask.first)), label: None })
    }

    /// The piece as a volume. Its own edges can serve as the bounds, because wherever the whole volume
    /// goes on, they lie a full halo away from the core.
    fn volume(&self) -> PyResult<Volume<'_>> {
        let (voxels, mask) = self.stacks()?;
        Ok(Volume { voxels, mask, label: None, bounds: voxels.cuboid() })
    }
}

/// Plans the passes over an image that has the dtype of `sample` and covers the ranges `whole`. Returns
/// the initial `Knowledge`.
#[pyfunction]
pub fn start(plan: &Plan, sample: Array, whole: Vec<[isize; 2]>, finds_frames: bool) -> PyResult<Vec<u8>> {
    let (whole, dtype) = (cuboid(&whole), stack(&sample)?.first.dtype);
    let known = match &plan.0 {
        Kind::Planes(descriptor) => {
            descriptor.layout().check_shape(whole.rect.shape())?;
            Knowledge::new(descriptor.layout(), dtype, whole.rect, finds_frames, None)?
        }
        Kind::Volume(top) => {
            top.check_shape(whole.shape())?;
            Knowledge::of_frames(top.frames(whole), finds_frames)?
        }
    };
    pack(&known)
}

/// Whether the pieces of the next pass need a halo, or `None` if no pass is left. In that case
/// [`gather`] finds nothing and [`learn`] changes nothing, so the planes of a stack can go in step.
#[pyfunction]
pub fn next_pass(known: &[u8]) -> PyResult<Option<bool>> {
    Ok(unpack::<Knowledge>(known)?.next_pass().map(|pass| pass.has_halo()))
}

/// Makes the next pass over one piece.
#[pyfunction]
pub fn gather(py: Python, plan: &Plan, known: &[u8], piece: Piece) -> PyResult<Vec<u8>> {
    let (known, core, item, volume): (Knowledge, _, _, _) =
        (unpack(known)?, cuboid(&piece.3), piece.item()?, piece.volume()?);
    let findings = run(py, Some(1), 0, |workers| match &plan.0 {
        Kind::Planes(descriptor) => {
            Region::piece(&**descriptor, &item, known.bounds, core.rect, workers).gather(&known)
        }
        Kind::Volume(top) => top.find_frames(&volume, core, workers),
    })?;
    pack(&Partial::Findings(findings))
}

/// Counts one piece, once every pass has been made.
#[pyfunction]
pub fn count(py: Python, plan: &Plan, known: &[u8], piece: Piece, grid: Vec<usize>) -> PyResult<Vec<u8>> {
    let (known, core, item, volume): (Knowledge, _, _, _) =
        (unpack(known)?, cuboid(&piece.3), piece.item()?, piece.volume()?);
    plan.layout().check_size(grid.iter().product())?;
    let tally = run(py, Some(1), 0, |workers| match &plan.0 {
        Kind::Planes(descriptor) => Tally::of(
            &Region::piece(&**descriptor, &item, known.bounds, core.rect, workers),
            &known,
            Grid(sides(&grid)),
        ),
        Kind::Volume(top) => top.count(&volume, core, (sides(&grid), &known.frames), workers),
    })?;
    pack(&Partial::Tally(tally))
}

/// Merges two results of [`gather`], or two of [`count`].
#[pyfunction]
pub fn merge(first: &[u8], second: &[u8]) -> PyResult<Vec<u8>> {
    let mut all = unpack(first)?;
    match (&mut all, unpack(second)?) {
        (Partial::Findings(all), Partial::Findings(more)) => all.merge(more),
        (Partial::Tally(all), Partial::Tally(more)) => all.merge(more),
        _ => return Err(out_of_turn()),
    }
    pack(&all)
}

/// Ends a pass, given the merged findings of every piece.
#[pyfunction]
pub fn learn(plan: &Plan, known: &[u8], findings: &[u8]) -> PyResult<Vec<u8>> {
    let (mut known, Partial::Findings(findings)): (Knowledge, _) = (unpack(known)?, unpack(findings)?) else {
        return Err(out_of_turn());
    };
    known.learn(plan.layout(), findings)?;
    pack(&known)
}

/// Turns the merged counts of every piece into features.
#[pyfunction]
pub fn finish<'py>(py: Python<'py>, plan: &Plan, tally: &[u8]) -> PyResult<(Vector<'py, f64>, Faults)> {
    let Partial::Tally(tally) = unpack(tally)? else {
        return Err(out_of_turn());
    };
    let finisher = match &plan.0 {
        Kind::Planes(descriptor) => descriptor.finisher(),
        Kind::Volume(top) => top.finisher(),
    };
    let features = empty(py, tally.counts.len() / plan.layout().counts * plan.layout().bins)?;
    let outcome = tally.finish(&finisher, features.readwrite().as_slice_mut()?);
    Ok((features, faults(&[outcome])))
}

/// Writes the windows whose centres lie in the piece's core. The first window is centred on the core's
/// first pixel.
#[pyfunction]
pub fn piece_windows(
    plan: &Plan,
    known: &[u8],
    piece: Piece,
    windows: (usize, usize, f64),
    out: Array,
) -> PyResult<()> {
    let (known, core, item): (Knowledge, _, _) = (unpack(known)?, cuboid(&piece.3).rect, piece.item()?);
    let (descriptor, (size, step, min_valid), mut array) = (&**plan.of_planes()?, windows, writable(&out)?);
    let array = array.as_array_mut();
    run(out.py(), Some(1), 0, |workers| {
        let region = Region::piece(descriptor, &item, known.bounds, core, workers);
        Windows { size, step, min_valid, origin: [core.top, core.left] }.describe(&region, &known, array)
    })
}
