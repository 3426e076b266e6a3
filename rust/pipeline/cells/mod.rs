//! The three kinds of cell that a region's codes are counted in. Each gives every cell its features.

pub mod grid;
pub mod labels;
mod readout;
pub mod sparse;
pub mod windows;
