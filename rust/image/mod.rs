//! Borrowed views of images, and the buffers that tiles are read into.

mod buffer;
mod code;
mod item;
mod padding;
mod pixel;
mod plane;
mod raster;
mod rect;
mod stack;

pub use buffer::{Buffer, room_for, zeros};
pub use code::Code;
pub(crate) use code::with_code;
pub use item::{Item, Label, Mask};
pub use padding::{Border, Patch};
pub use pixel::{Dtype, Value, float_key};
pub use plane::Plane;
pub use raster::{ANY_LENGTH, BLOCK, Raster, pitch, runs, write_row};
pub use rect::{Offset, Rect};
pub use stack::{Cuboid, Stack};
