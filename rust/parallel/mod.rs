//! Threads, and the tiles that they take in turn.

mod cpus;
mod tiling;
mod workers;

pub use tiling::{TILE_PIXELS, Tiling, even_cut, extremes_of_tiles};
pub use workers::{Crew, Watch, Workers};
