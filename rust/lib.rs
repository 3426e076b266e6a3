//! The core of scikit-lbp.
//!
//! Data goes one way. `bindings` borrows NumPy's arrays as [`image`] views and releases the GIL. The
//! [`pipeline`] takes one of the [`descriptors`] through its passes over a region, a tile at a time,
//! on the threads of [`parallel`]. For each tile the descriptor calls the vectorised [`kernels`].
//! [`maps`], [`color`] and [`distances`] use the same kernels and threads for jobs that give arrays.
//!
//! Python has checked every argument by then. Only faults in the data are found here.

#[cfg(target_endian = "big")]
compile_error!("the kernels pair neighbouring lanes in little-endian order");

#[cfg(feature = "python")]
mod bindings;
pub mod color;
pub mod descriptors;
pub mod distances;
pub mod error;
pub mod image;
pub mod kernels;
pub mod maps;
pub mod parallel;
pub mod pipeline;
pub mod simd;
