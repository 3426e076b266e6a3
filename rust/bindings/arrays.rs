//! Borrows NumPy's arrays as the core's image views, and allocates arrays for results.

use ndarray::Dimension;
use numpy::prelude::*;
use numpy::{Element, PyArray, PyArray1, PyReadwriteArray, PyUntypedArray};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::image::{Dtype, Item, Mask, Plane, Rect, Stack, room_for};
use crate::pipeline::volume::Volume;

pub type Array<'py> = Bound<'py, PyUntypedArray>;
pub type Vector<'py, T> = Bound<'py, PyArray1<T>>;

/// Views the last three axes of an array as a stack of planes. A two-dimensional array gives one plane.
pub fn stack<'a>(array: &'a Array) -> PyResult<Stack<'a>> {
    let descr = array.dtype();
    let dtype = match (descr.kind(), descr.itemsize()) {
        (b'b', 1) => Dtype::Bool,
        (b'u', 1) => Dtype::U8,
        (b'i', 1) => Dtype::I8,
        (b'u', 2) => Dtype::U16,
        (b'i', 2) => Dtype::I16,
        (b'u', 4) => Dtype::U32,
        (b'i', 4) => Dtype::I32,
        (b'u', 8) => Dtype::U64,
        (b'i', 8) => Dtype::I64,
        (b'f', 2) => Dtype::F16,
        (b'f', 4) => Dtype::F32,
        (b'f', 8) => Dtype::F64,
        _ => return Err(PyTypeError::new_err(format!("unsupported dtype {descr}"))),
    };
    let ([len, rows, cols], [stride, down, across]) = match (array.shape(), array.strides()) {
        (&[rows, cols], &[down, across]) => ([1, rows, cols], [0, down, across]),
        (&[.., len, rows, cols], &[.., stride, down, across]) => ([len, rows, cols], [stride, down, across]),
        _ => return Err(PyValueError::new_err("expected at least two dimensions")),
    };
    let ((bytes, start), swapped) = (memory(array), descr.is_native_byteorder() == Some(false));
    let first =
        Plane { bytes, start, strides: [down, across], rect: Rect::of_shape([rows, cols]), dtype, swapped };
    Ok(Stack { first, front: 0, len, stride })
}

/// The volumes along the first axis of a four-dimensional array. A three-dimensional array gives one
/// volume. `mask` holds one mask for them all, or one for each.
pub fn volumes<'a>(image: &'a Array, mask: Option<&'a Array>) -> PyResult<Vec<Volume<'a>>> {
    let at = |array: &'a Array, index: usize| {
        let (stack, step) =
            (stack(array)?, if array.ndim() == 4 && array.shape()[0] > 1 { array.strides()[0] } else { 0 });
        let start = stack.first.start.wrapping_add_signed(index as isize * step);
        PyResult::Ok(Stack { first: Plane { start, ..stack.first }, ..stack })
    };
    let count = if image.ndim() == 4 { image.shape()[0] } else { 1 };
    let mut volumes = room_for(count)?;
    for index in 0..count {
        let (voxels, mask) = (at(image, index)?, mask.map(|mask| at(mask, index)).transpose()?);
        volumes.push(Volume { voxels, mask, label: None, bounds: voxels.cuboid() });
    }
    Ok(volumes)
}

/// Returns the bytes from the array's lowest address to its highest, and the offset in them of the
/// element at index 0.
#[expect(unsafe_code, reason = "the numpy crate has no view of unaligned or byte-swapped arrays")]
fn memory<'a>(array: &'a Array) -> (&'a [u8], usize) {
    if array.is_empty() {
        return (&[], 0);
    }
    let extents =
        || array.shape().iter().zip(array.strides()).map(|(&len, &stride)| (len as isize - 1) * stride);
    let below: usize = extents().filter(|&extent| extent < 0).map(isize::unsigned_abs).sum();
    let len = extents().map(isize::unsigned_abs).sum::<usize>() + array.dtype().itemsize();
    // SAFETY: NumPy keeps all of an array's elements in one allocation, which lives as long as the
    // borrowed reference. Nothing here writes to it, since an `out` within these bounds is refused.
    // As with NumPy's own functions, the caller must not write to an array that a call is reading.
    (
        unsafe {
            std::slice::from_raw_parts((*array.as_array_ptr()).fields.data.cast::<u8>().sub(below), len)
        },
        below,
    )
}

/// A stack of images, with one mask for all or one for each.
#[derive(Clone, Copy)]
pub struct Images<'a> {
    pub planes: Stack<'a>,
    masks: Option<Stack<'a>>,
}

impl<'a> Images<'a> {
    pub fn new(image: &'a Array, mask: Option<&'a Array>) -> PyResult<Self> {
        Ok(Self { planes: stack(image)?, masks: mask.map(stack).transpose()? })
    }

    pub fn item(&self, index: usize) -> Item<'a> {
        let mask = self.masks.map(|masks| Mask(masks.plane(index as isize)));
        Item { plane: self.planes.plane(index as isize), mask, label: None }
    }

    pub fn items(&self) -> impl ExactSizeIterator<Item = Item<'a>> {
        (0..self.planes.len).map(|index| self.item(index))
    }

    pub fn pixels(&self) -> usize {
        self.planes.len * self.planes.first.rect.area()
    }
}

/// Borrows an aligned array of exactly this type and dimension for writing.
pub fn writable<'py, T: Element, D: Dimension>(array: &Array<'py>) -> PyResult<PyReadwriteArray<'py, T, D>> {
    let busy = |error| PyValueError::new_err(format!("out cannot be written: {error}"));
    array.cast::<PyArray<T, D>>()?.try_readwrite().map_err(busy)
}

/// Allocates with `numpy.empty`, which asks for huge pages and raises `MemoryError` on failure. The
/// numpy crate's own constructor would panic.
pub fn empty(py: Python<'_>, len: usize) -> PyResult<Vector<'_, f64>> {
    /// For a longer array NumPy would raise `ValueError`. Asking for this length gives `MemoryError`.
    const LONGEST: usize = isize::MAX as usize / size_of::<f64>();
    static EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    Ok(EMPTY.import(py, "numpy", "empty")?.call1((len.min(LONGEST),))?.cast_into()?)
}
