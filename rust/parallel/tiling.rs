//! How a rectangle is cut into tiles.

use ndarray::{ArrayViewMut, Axis, Dimension};

use super::Workers;
use crate::error::Result;
use crate::image::Rect;

/// The most pixels in the core of a tile. Its rasters then stay in the L2 cache.
pub const TILE_PIXELS: usize = 1 << 16;

/// Tiles of equal shape, but for the last row and column.
///
/// The cut depends on the rectangle and the halo alone. Sums of floats over tiles are therefore
/// the same for any number of workers.
#[derive(Clone, Copy)]
pub struct Tiling {
    rect: Rect,
    shape: [usize; 2],
}

impl Tiling {
    pub fn new(rect: Rect, halo: usize) -> Self {
        if rect.area() <= TILE_PIXELS {
            return Self { rect, shape: rect.shape().map(|side| side.max(1)) };
        }
        // Wide tiles read memory fastest, but a halo is cheapest around a square.
        let height = (8 * halo).clamp(32, 160).min(rect.height()).max(1);
        let width = even_cut(rect.width(), TILE_PIXELS / height);
        let mut rows = rect.height().div_ceil(TILE_PIXELS / width).max(1);
        if rows > 1 {
            // With an even number of rows of tiles, two threads finish together.
            rows = rows.next_multiple_of(2);
        }
        Self { rect, shape: [rect.height().div_ceil(rows).max(1), width] }
    }

    /// Tiles that are as nearly square as the rectangle allows.
    pub fn square(rect: Rect) -> Self {
        let height = even_cut(rect.height(), TILE_PIXELS.isqrt().max(TILE_PIXELS / rect.width().max(1)));
        Self { rect, shape: [height, even_cut(rect.width(), TILE_PIXELS / height)] }
    }

    pub fn with_shape(rect: Rect, shape: [usize; 2]) -> Self {
        Self { rect, shape }
    }

    fn counts(self) -> [usize; 2] {
        [self.rect.height().div_ceil(self.shape[0]), self.rect.width().div_ceil(self.shape[1])]
    }

    /// The tiles, row by row and from left to right.
    pub fn tiles(self) -> impl ExactSizeIterator<Item = Rect> + Send {
        let [rows, cols] = self.counts();
        (0..rows * cols).map(move |index| self.tile(index / cols, index % cols))
    }

    /// The tiles, with their rows in the order first, last, second, and so on. A search for a bounding
    /// box finds its extremes early in this order, and can then skip the tiles between them.
    pub fn outside_in(self) -> impl ExactSizeIterator<Item = Rect> + Send {
        let [rows, cols] = self.counts();
        let row = move |turn: usize| if turn.is_multiple_of(2) { turn / 2 } else { rows - 1 - turn / 2 };
        (0..rows * cols).map(move |index| self.tile(row(index / cols), index % cols))
    }

    /// The row of tiles that contains pixel row `y`.
    pub fn band(self, y: isize) -> impl Iterator<Item = Rect> {
        let row = (y - self.rect.top) as usize / self.shape[0];
        (0..self.counts()[1]).map(move |col| self.tile(row, col))
    }

    fn tile(self, row: usize, col: usize) -> Rect {
        let corner =
            [self.rect.top + (row * self.shape[0]) as isize, self.rect.left + (col * self.shape[1]) as isize];
        Rect::of_shape(self.shape).shift(corner).intersect(self.rect)
    }

    /// Each tile with its own part of `out`, whose first two axes have the rectangle's shape.
    pub fn split<'a, T: Send, D: Dimension>(
        self,
        out: ArrayViewMut<'a, T, D>,
    ) -> impl ExactSizeIterator<Item = (Rect, ArrayViewMut<'a, T, D>)> + Send {
        let (mut below, mut band) = (Some(out), None);
        let cut = |rest: &mut Option<ArrayViewMut<'a, T, D>>, axis: usize, len: usize| {
            let (first, second) = rest.take().expect("the tiles cover the array").split_at(Axis(axis), len);
            *rest = Some(second);
            first
        };
        self.tiles().map(move |tile| {
            if tile.left == self.rect.left {
                band = Some(cut(&mut below, 0, tile.height()));
            }
            (tile, cut(&mut band, 1, tile.width()))
        })
    }
}

/// Returns the overall `[least, greatest]` of `start` and of the ranges that `look` finds in each tile
/// of `area`.
pub fn extremes_of_tiles<T: Copy + Ord + Send + Sync>(
    area: Rect,
    start: [T; 2],
    workers: Workers,
    look: impl Fn(Rect) -> Result<[T; 2]> + Sync,
) -> Result<[T; 2]> {
    let join = |all: &mut [T; 2], other: [T; 2]| *all = [all[0].min(other[0]), all[1].max(other[1])];
    let add = |all: &mut [T; 2], tile| look(tile).map(|found| join(all, found));
    workers.fold(Tiling::new(area, 0).tiles(), || Ok(start), add, join)
}

/// Cuts `len` as evenly as possible into the fewest pieces of at most `longest`, and returns the length
/// of a piece. The last piece may be shorter.
pub fn even_cut(len: usize, longest: usize) -> usize {
    len.div_ceil(len.div_ceil(longest).max(1)).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiles_are_small_and_cover_everything_once() {
        for shape in [[1, 1], [255, 257], [256, 256], [1, 200_000], [200_000, 3], [700, 2500]] {
            for halo in [0, 3, 16, 1000] {
                let mut visits = ndarray::Array2::<u8>::zeros(shape);
                for (tile, mut part) in
                    Tiling::new(Rect::of_shape(shape).shift([5, -7]), halo).split(visits.view_mut())
                {
                    assert!(tile.area() <= TILE_PIXELS && part.shape() == tile.shape());
                    part += 1;
                }
                assert!(visits.iter().all(|&n| n == 1));
            }
        }
    }
}
