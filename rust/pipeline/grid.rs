//! How a grid cuts a frame, the bounding box of a region's coded pixels, into cells.

use crate::image::Rect;

/// Rows and columns of cells.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Grid(pub [usize; 2]);

impl Grid {
    pub fn cells(self) -> usize {
        self.0[0].saturating_mul(self.0[1])
    }

    /// The index and rectangle of each cell of `frame` that overlaps `area`. Along an axis of length
    /// `len` with `n` cells, cell `i` starts at `floor(i * len / n)`.
    pub fn meeting(self, frame: Rect, area: Rect) -> impl Iterator<Item = (usize, Rect)> {
        let area = area.intersect(frame);
        let along = move |n: usize, start: isize, len: usize, from: isize, to: isize| {
            // A single cell is the usual case, and for a small image the divisions would show.
            let cell = move |at: isize| if n == 1 { 0 } else { ((at - start + 1) as usize * n - 1) / len };
            let edge = move |i: usize| start + if n == 1 { i * len } else { i * len / n } as isize;
            let cells = if area.is_empty() { 0..0 } else { cell(from)..cell(to - 1) + 1 };
            cells.map(move |i| (i, edge(i)..edge(i + 1)))
        };
        let [rows, cols] = self.0;
        along(rows, frame.top, frame.height(), area.top, area.bottom).flat_map(move |(i, ys)| {
            along(cols, frame.left, frame.width(), area.left, area.right)
                .map(move |(j, xs)| (i * cols + j, Rect::new(ys.clone(), xs)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_start_at_the_floor_of_their_share() {
        let frame = Rect::new(2..3, 10..20);
        let cells: Vec<_> = Grid([1, 4]).meeting(frame, Rect::new(0..9, 12..18)).collect();
        assert_eq!(
            cells,
            [(1, Rect::new(2..3, 12..15)), (2, Rect::new(2..3, 15..17)), (3, Rect::new(2..3, 17..20))]
        );
    }
}
