//! Running a job without the GIL, and turning its errors into exceptions.

use std::sync::OnceLock;

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyValueError};
use pyo3::prelude::*;

use crate::error::{Error, Result};
use crate::parallel::{Crew, Watch, Workers};

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
            Error::OutOfMemory { .. } => PyMemoryError::new_err(error.to_string()),
            _ => PyValueError::new_err(error.to_string()),
        }
    }
}

/// Runs `job` on up to `threads` threads, until it ends or a signal handler raises.
///
/// `effort` estimates the job's size, as the number of ring samples of an 8-bit image that would take
/// as long. It decides how many threads are worth waking.
pub fn run<T: Send>(
    py: Python,
    threads: Option<usize>,
    effort: usize,
    job: impl FnOnce(Workers) -> Result<T> + Send,
) -> PyResult<T> {
    const NANOSECONDS_FOR_A_SAMPLE: f64 = 0.07;
    let crew = Crew::new(threads, effort as f64 * NANOSECONDS_FOR_A_SAMPLE);
    let raised = OnceLock::new();
    let should_stop = || {
        let error = Python::try_attach(|py| py.check_signals().err()).flatten();
        error.is_some_and(|error| raised.set(error).is_ok())
    };
    let result = py.detach(|| job(Workers::new(&crew, &Watch::new(&should_stop))));
    match raised.into_inner() {
        Some(error) => Err(error),
        None => Ok(result?),
    }
}
