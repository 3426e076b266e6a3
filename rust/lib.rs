//! The core of scikit-lbp.
//!
//! Data goes one way. `bindings` borrows NumPy's arrays as [`image`] views and releases the GIL.
//! [`parallel`] cuts the views into tiles and spreads them over threads. For each tile, one of the
//! [`descriptors`] (features out) or [`maps`] (arrays out) calls the vectorised [`kernels`].
//!
//! Python has checked every argument by then. Only faults in the data are found here.

#[cfg(target_endian = "big")]
compile_error!("the kernels pair neighbouring lanes in little-endian order");

#[cfg(feature = "python")]
mod bindings;
pub mod descriptors;
pub mod error;
pub mod image;
pub mod kernels;
pub mod maps;
pub mod parallel;
