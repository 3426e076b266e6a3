//! A file for each descriptor: what it declares, which kernels it runs on a tile, and how its counts
//! become features.
//!
//! Masks, grids, labels, windows, batches and threads are the business of [`crate::pipeline`].

mod adjacent;
mod completed;
mod completed_inversion;
mod dense;
mod discriminative;
mod dominant_side;
mod gradient;
mod gradient_threshold;
mod grouped_order;
mod histogram;
mod letrist;
mod local_cooccurrence;
mod median_robust;
mod multiscale;
mod non_redundant;
mod projected;
mod scale_selective;
mod selection;
mod sorted;
mod sorted_gradient;
mod surface;
mod ternary;
mod values;

pub use adjacent::{Adjacent, Variant};
pub use completed::Completed;
pub use completed_inversion::CompletedInversion;
pub use dense::{Dense, Parts};
pub use discriminative::Discriminative;
pub use gradient::Gradient;
pub use gradient_threshold::GradientThreshold;
pub use grouped_order::GroupedOrder;
pub use histogram::Histogram;
pub use letrist::Letrist;
pub use local_cooccurrence::LocalCooccurrence;
pub use median_robust::MedianRobust;
pub use multiscale::Multiscale;
pub use non_redundant::NonRedundant;
pub use projected::Projected;
pub use scale_selective::ScaleSelective;
pub use selection::Selection;
pub use sorted::Sorted;
pub use sorted_gradient::SortedGradient;
pub use surface::Surface;
pub use ternary::Ternary;
pub use values::Values;
