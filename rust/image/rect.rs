//! Rectangles of pixels.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A displacement in (rows, columns).
pub type Offset = [isize; 2];

/// Rows `top..bottom` of columns `left..right`. It may be empty, or reach outside an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rect {
    pub top: isize,
    pub left: isize,
    pub bottom: isize,
    pub right: isize,
}

impl Rect {
    pub fn new(rows: Range<isize>, cols: Range<isize>) -> Self {
        Self { top: rows.start, left: cols.start, bottom: rows.end, right: cols.end }
    }

    pub fn of_shape([rows, cols]: [usize; 2]) -> Self {
        Self::new(0..rows as isize, 0..cols as isize)
    }

    pub fn height(self) -> usize {
        (self.bottom - self.top).max(0) as usize
    }

    pub fn width(self) -> usize {
        (self.right - self.left).max(0) as usize
    }

    pub fn shape(self) -> [usize; 2] {
        [self.height(), self.width()]
    }

    pub fn area(self) -> usize {
        self.height() * self.width()
    }

    /// How far apart two pixels lie in a raster of this rectangle, given the offset between them.
    #[inline(always)]
    pub fn distance(self, [dy, dx]: Offset) -> isize {
        dy * (self.right - self.left) + dx
    }

    pub fn is_empty(self) -> bool {
        self.bottom <= self.top || self.right <= self.left
    }

    /// The range of rows, which is empty if the rectangle has no columns.
    pub fn rows(self) -> Range<isize> {
        if self.is_empty() { 0..0 } else { self.top..self.bottom }
    }

    pub fn contains(self, [y, x]: Offset) -> bool {
        (self.top..self.bottom).contains(&y) && (self.left..self.right).contains(&x)
    }

    pub fn grow(self, by: usize) -> Self {
        let by = by as isize;
        Self::new(self.top - by..self.bottom + by, self.left - by..self.right + by)
    }

    pub fn shrink(self, by: usize) -> Self {
        let by = by as isize;
        Self::new(self.top + by..self.bottom - by, self.left + by..self.right - by)
    }

    pub fn shift(self, [dy, dx]: Offset) -> Self {
        Self::new(self.top + dy..self.bottom + dy, self.left + dx..self.right + dx)
    }

    pub fn intersect(self, other: Self) -> Self {
        Self::new(
            self.top.max(other.top)..self.bottom.min(other.bottom),
            self.left.max(other.left)..self.right.min(other.right),
        )
    }

    /// The bounding box of both.
    pub fn union(self, other: Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => Self::new(
                self.top.min(other.top)..self.bottom.max(other.bottom),
                self.left.min(other.left)..self.right.max(other.right),
            ),
        }
    }

    /// The parts of the rectangle above, below, left and right of `hole`, which must lie inside it and
    /// not be empty.
    pub fn around(self, hole: Self) -> [Self; 4] {
        [
            Self { bottom: hole.top, ..self },
            Self { top: hole.bottom, ..self },
            Self { left: self.left, right: hole.left, ..hole },
            Self { left: hole.right, right: self.right, ..hole },
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pieces_around_a_hole_make_up_the_rest() {
        let (whole, hole) = (Rect::new(-2..7, 1..9), Rect::new(0..7, 2..5));
        let pieces = whole.around(hole);
        assert_eq!(pieces.iter().map(|piece| piece.area()).sum::<usize>(), 72 - 21);
        assert!(pieces.iter().all(|piece| piece.intersect(hole).is_empty()));
    }

    #[test]
    fn an_empty_rectangle_adds_nothing_to_a_union() {
        let rect = Rect::new(3..5, 4..6);
        assert_eq!(rect.shrink(1).union(rect), rect);
        assert_eq!(rect.union(Rect::default()), rect);
    }
}
