//! Threads, tiles, regions and batches: written once, for every descriptor.

mod batch;
mod counter;
mod region;
mod survey;
mod tile;
mod tiling;
mod workers;

pub use batch::{Item, Outcome, describe_batch};
pub use counter::{Counter, Grid};
pub use survey::{Survey, extremes_of_tiles};
pub use tile::{Mean, Moments, Tile};
pub use tiling::Tiling;
pub use workers::{Crew, Watch, Workers};
