//! The steps from a region of an image to its features, which every descriptor shares.
//!
//! A [`Descriptor`] declares its tables and statistics in a [`Layout`], and says how a [`Tile`] becomes
//! codes. A [`Region`] makes passes over the tiles, and their results build up its [`Knowledge`]. In a
//! last pass the descriptor hands its codes to a [`Counter`], which puts them in [`cells`]: those of a
//! grid, labels, or sliding windows.

mod batch;
pub mod cells;
mod counter;
mod descriptor;
mod grid;
mod knowledge;
pub mod labels;
mod layout;
mod region;
pub mod statistics;
mod survey;
mod tile;
pub mod volume;
mod votes;

pub use batch::{Outcome, describe, describe_batch};
pub use counter::Counter;
pub use descriptor::{Descriptor, Finisher, Gauge, as_float, pool, shares};
pub use grid::Grid;
pub use knowledge::Knowledge;
pub use layout::{Averages, Block, Layout, Names, Spread, Statistic, Table};
pub use region::Region;
pub use statistics::Statistics;
pub use survey::Survey;
pub use tile::Tile;
