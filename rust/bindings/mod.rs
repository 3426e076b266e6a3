//! The extension module `sklbp._core`: borrows NumPy's arrays, and works with the GIL released.
//!
//! Its callers in `sklbp.feature` have checked every argument.

mod arrays;
mod call;
mod color;
mod describe;
mod learning;
mod maps;
mod matrices;
mod pieces;
mod plans;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::parallel::Crew;
use crate::simd;

/// The vector instruction sets that this CPU has, best first.
#[pyfunction]
fn simd_levels() -> Vec<&'static str> {
    simd::level_names()
}

/// Switches the whole process to one of `simd_levels()`.
#[pyfunction]
fn use_simd_level(name: &str) -> PyResult<()> {
    let unknown = || PyValueError::new_err(format!("this CPU has {:?}, not {name:?}", simd::level_names()));
    simd::choose_level(name).ok_or_else(unknown)
}

/// The most threads that a call with this `workers` argument may use.
#[pyfunction]
fn thread_count(workers: Option<usize>) -> usize {
    Crew::allowed(workers)
}

// The thread pool needs the GIL: it ensures that no thread forks while the pool's lock is held.
#[pymodule(gil_used = true)]
mod _core {
    #[pymodule_export]
    use super::color::{gain_to_bytes, split_color};
    #[pymodule_export]
    use super::describe::{describe, describe_labels, describe_windows};
    #[pymodule_export]
    use super::learning::{scale_selective_shares, tame_extremes};
    #[pymodule_export]
    use super::maps::{lbp_codes, local_binary_pattern, pattern_codes};
    #[pymodule_export]
    use super::matrices::{chi2_distances, chi2_neighbors, cooccurrence_matrix};
    #[pymodule_export]
    use super::pieces::{count, finish, gather, learn, merge, next_pass, piece_windows, start};
    #[pymodule_export]
    use super::plans::{Plan, PyRing};
    #[pymodule_export]
    use super::{simd_levels, thread_count, use_simd_level};

    #[pymodule_export]
    #[expect(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
