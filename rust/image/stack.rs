//! Planes that lie at equal distances in memory: a batch of images, their channels, or a volume.

use std::ops::Range;

use super::{Plane, Rect};

#[derive(Clone, Copy)]
pub struct Stack<'a> {
    pub first: Plane<'a>,
    /// The index of the first plane. It need not be 0 if the stack is part of a larger volume.
    pub front: isize,
    pub len: usize,
    /// The bytes from one plane to the next. It may be zero or negative.
    pub stride: isize,
}

impl<'a> Stack<'a> {
    /// The plane at `index`. A stack of one plane is broadcast: it gives that plane at every index.
    pub fn plane(&self, index: isize) -> Plane<'a> {
        let steps = if self.len == 1 { 0 } else { index - self.front };
        Plane { start: self.first.start.wrapping_add_signed(steps * self.stride), ..self.first }
    }

    pub fn cuboid(&self) -> Cuboid {
        Cuboid::new(self.front..self.front + self.len as isize, self.first.rect)
    }

    /// The same pixels, with their coordinates moved so that the first one is at `[front, top, left]`.
    pub fn placed(self, [front, top, left]: [isize; 3]) -> Self {
        let rect = Rect::of_shape(self.first.rect.shape()).shift([top, left]);
        Self { first: Plane { rect, ..self.first }, front, ..self }
    }
}

/// A rectangle in each of the slices `front..back` of a volume.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Cuboid {
    pub front: isize,
    pub back: isize,
    pub rect: Rect,
}

impl Cuboid {
    pub fn new(slices: Range<isize>, rect: Rect) -> Self {
        Self { front: slices.start, back: slices.end, rect }
    }

    pub fn is_empty(self) -> bool {
        self.back <= self.front || self.rect.is_empty()
    }

    /// The range of slices, which is empty if the rectangle is.
    pub fn slices(self) -> Range<isize> {
        if self.is_empty() { 0..0 } else { self.front..self.back }
    }

    pub fn shape(self) -> [usize; 3] {
        [(self.front..self.back).len(), self.rect.height(), self.rect.width()]
    }

    pub fn voxels(self) -> usize {
        self.shape().iter().product()
    }

    pub fn grow(self, by: [usize; 3]) -> Self {
        self.widen(by.map(|by| by as isize))
    }

    pub fn shrink(self, by: [usize; 3]) -> Self {
        self.widen(by.map(|by| -(by as isize)))
    }

    fn widen(self, [dz, dy, dx]: [isize; 3]) -> Self {
        let Rect { top, left, bottom, right } = self.rect;
        Self::new(self.front - dz..self.back + dz, Rect::new(top - dy..bottom + dy, left - dx..right + dx))
    }

    pub fn intersect(self, other: Self) -> Self {
        Self::new(self.front.max(other.front)..self.back.min(other.back), self.rect.intersect(other.rect))
    }

    /// The bounding box of both.
    pub fn union(self, other: Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => {
                Self::new(self.front.min(other.front)..self.back.max(other.back), self.rect.union(other.rect))
            }
        }
    }
}
