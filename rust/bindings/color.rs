//! Converts colour images, given as three planes. Each call uses one thread, because the
//! Python callers already convert several images in parallel.

use numpy::prelude::*;
use pyo3::prelude::*;

use super::arrays::{Array, Images, writable};
use super::call::run;
use crate::color::{self, Colors};

/// Takes any number of planes.
#[pyfunction]
pub fn gain_to_bytes(planes: Array, mask: Option<Array>) -> PyResult<Option<f64>> {
    let items: Vec<_> = Images::new(&planes, mask.as_ref())?.items().collect();
    run(planes.py(), Some(1), 0, |workers| color::gain_to_bytes(&items, workers))
}

/// `gray` is uint8 if there is a `gain`, and otherwise float32 or float64.
#[pyfunction]
pub fn split_color(planes: Array, gain: Option<f64>, gray: Array, hues: Option<Array>) -> PyResult<()> {
    let images = Images::new(&planes, None)?;
    let colors = Colors([0, 1, 2].map(|index| images.item(index).plane));
    let mut hues = hues.as_ref().map(writable).transpose()?;
    let hues = hues.as_mut().map(|hues| hues.as_array_mut());
    macro_rules! split {
        ($narrow:expr) => {{
            let mut gray = writable(&gray)?;
            let gray = (gray.as_array_mut(), $narrow);
            run(planes.py(), Some(1), 0, |workers| colors.split(gain, gray, hues, workers))
        }};
    }
    match gray.dtype().itemsize() {
        // Adding 2^52 puts a whole number in the low bits of the float. A cast would not be vectorised.
        1 => split!(|level: f64| (level + 2f64.powi(52)).to_bits() as u8),
        4 => split!(|level: f64| level as f32),
        _ => split!(|level: f64| level),
    }
}
