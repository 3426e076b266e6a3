//! Borrowed views of images, and the buffers that tiles are read into.

mod buffer;
mod mask;
mod padding;
mod pixel;
mod plane;
mod raster;
mod rect;

pub use buffer::{Buffer, room_for, zeros};
pub use mask::Mask;
pub use padding::{Border, Patch};
pub use pixel::{Dtype, Value};
pub use plane::Plane;
pub use raster::{BLOCK, Raster};
pub use rect::{Offset, Rect};
