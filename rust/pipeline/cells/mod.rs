//! The cells that a region's codes are counted in: those of a grid, labels, or sliding windows. Each
//! cell gets features of its own. [`sparse`] counts a whole region, for learning.

pub mod grid;
pub mod labels;
mod readout;
pub mod sparse;
pub mod windows;
