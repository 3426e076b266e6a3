//! A tile's values, row after row in one buffer.

use std::ops::{Deref, DerefMut, Range};

use bytemuck::Pod;
use ndarray::{ArrayViewMut1, ArrayViewMut2, aview1};

use super::{Buffer, Code, Offset, Rect};
use crate::error::Result;
use crate::simd::{inlined, vectorized};

/// Kernels work in whole blocks of this many pixels: the bytes of the widest vector.
pub const BLOCK: usize = 64;

/// The `longest` of [`runs`] that need not be cut.
pub const ANY_LENGTH: usize = usize::MAX / 2;

/// One value for each pixel of `rect`, addressed by the image's own coordinates.
///
/// Rows follow one another without a gap, so a neighbour lies at a constant distance in the slice
/// and a kernel can run across row ends. No kernel needs a scalar tail, because two spare blocks follow
/// the values: a run overshoots by up to one block, and the quads that it samples by another. One more
/// comes before the values, and only [`Self::with_lead`] shows it.
pub struct Raster<T> {
    values: Buffer<T>,
    pub rect: Rect,
}

impl<T: Pod> Raster<T> {
    /// A raster whose initial values are arbitrary.
    pub fn new(rect: Rect) -> Result<Self> {
        Ok(Self { values: Buffer::new(rect.area() + 3 * BLOCK)?, rect })
    }

    /// The values with a spare block before them, so that each lies [`BLOCK`] further on.
    #[inline(always)]
    pub fn with_lead(&self) -> &[T] {
        &self.values
    }

    #[inline(always)]
    pub fn index(&self, y: isize, x: isize) -> usize {
        self.distance([y - self.rect.top, x - self.rect.left]) as usize
    }

    /// How far apart in the slice two pixels lie, given the offset between them.
    #[inline(always)]
    pub fn distance(&self, offset: Offset) -> isize {
        self.rect.distance(offset)
    }

    /// The part of row `y` that lies in the columns of `area`.
    #[inline(always)]
    pub fn row(&self, y: isize, area: Rect) -> &[T] {
        &self[self.index(y, area.left)..][..area.width()]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, y: isize, area: Rect) -> &mut [T] {
        let start = self.index(y, area.left);
        &mut self[start..][..area.width()]
    }

    /// Copies `area` to an array of the same shape.
    pub fn write_to(&self, area: Rect, mut out: ArrayViewMut2<T>) {
        for (out, y) in out.rows_mut().into_iter().zip(area.rows()) {
            write_row(out, self.row(y, area));
        }
    }

    /// As [`runs`], in this raster.
    pub fn runs(&self, area: Rect, longest: usize) -> impl Iterator<Item = Range<usize>> + use<T> {
        runs(self.rect, area, longest)
    }

    /// Applies a function that the compiler can vectorise to every value.
    #[inline(always)]
    pub fn map<U: Pod>(&self, f: impl Fn(T) -> U) -> Result<Raster<U>> {
        let mut result = Raster::new(self.rect)?;
        result.update(self, inlined!(move |_, value| f(value)));
        Ok(result)
    }

    /// Replaces each value by `f(value, other's value)`. `other` must have the same rectangle.
    #[inline(always)]
    pub fn update<U: Pod>(&mut self, other: &Raster<U>, f: impl Fn(T, U) -> T) {
        self.update_with([other], inlined!(move |value, [other]| f(value, other)));
    }

    /// Puts `blank` wherever `inside` is 0.
    pub fn fill_outside(&mut self, inside: &Raster<u8>, blank: T) {
        self.update(inside, move |value, inside| if inside != 0 { value } else { blank });
    }

    /// As [`Self::update`], with several other rasters.
    #[inline(always)]
    pub fn update_with<U: Pod, const N: usize>(
        &mut self,
        others: [&Raster<U>; N],
        f: impl Fn(T, [U; N]) -> T,
    ) {
        #[inline(always)]
        fn apply<T: Pod, U: Pod, const N: usize>(
            values: &mut [T],
            others: [&Raster<U>; N],
            f: impl Fn(T, [U; N]) -> T,
        ) {
            let mut slices: [&[U]; N] = [&[]; N];
            for k in 0..N {
                slices[k] = &others[k][..values.len()];
            }
            for (at, value) in values.iter_mut().enumerate() {
                let mut given = [U::zeroed(); N];
                for k in 0..N {
                    given[k] = slices[k][at];
                }
                *value = f(*value, given);
            }
        }
        vectorized(inlined!(move || apply(self, others, f)));
    }
}

/// Cuts `area` into runs, in ascending order. A run is a range of positions in a raster of `rect` that a
/// kernel processes in one go. It is a whole number of blocks, as `longest` must be, and no longer than
/// that. Runs cover `area`, and may also include pixels outside it.
pub fn runs(rect: Rect, area: Rect, longest: usize) -> impl Iterator<Item = Range<usize>> {
    let (stride, width, height) = (rect.width(), area.width(), area.height());
    let (spans, len) = match area.is_empty() {
        true => (0, 0),
        false if pitch(rect, area) == stride => (1, (height - 1) * stride + width),
        false => (height, width),
    };
    let first = rect.distance([area.top - rect.top, area.left - rect.left]) as usize;
    (0..spans).flat_map(move |span| {
        let start = first + span * stride;
        let end = start + len.next_multiple_of(BLOCK);
        (start..end).step_by(longest).map(move |from| from..end.min(from + longest))
    })
}

/// How far apart the rows of `area` start if its [`runs`] are laid end to end.
pub fn pitch(rect: Rect, area: Rect) -> usize {
    // If few pixels lie between the area's rows, processing them costs less than a run for each row.
    if rect.width() <= area.width() + area.width().max(2 * BLOCK) {
        rect.width()
    } else {
        area.width().next_multiple_of(BLOCK)
    }
}

/// Copies `values` to an array of the same length, which may be strided.
pub fn write_row<T: Copy>(mut out: ArrayViewMut1<T>, values: &[T]) {
    match out.as_slice_mut() {
        Some(out) => out.copy_from_slice(values),
        None => out.assign(&aview1(values)),
    }
}

impl<T: Code> Raster<T> {
    /// Replaces each code by the joint code `code * levels + other`, where `other` is below `levels`.
    pub fn join<U: Code>(&mut self, other: &Raster<U>, levels: usize) {
        let levels = levels as u32;
        self.update(other, move |code, other| {
            T::truncate((code.into() as u32).wrapping_mul(levels).wrapping_add(other.into() as u32).into())
        });
    }
}

impl<T: Pod> Deref for Raster<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.values[BLOCK..]
    }
}

impl<T: Pod> DerefMut for Raster<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.values[BLOCK..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_cover_the_area_in_whole_blocks() {
        for (width, margin) in [(3, 1), (70, 2), (500, 100), (5000, 3)] {
            let raster = Raster::<u8>::new(Rect::new(-4..300, 5..5 + width)).unwrap();
            let area = raster.rect.shrink(margin);
            let mut seen = vec![false; raster.len()];
            for run in raster.runs(area, 2 * BLOCK) {
                assert!(run.len() == BLOCK || run.len() == 2 * BLOCK);
                seen[run].fill(true);
            }
            assert!(area.rows().all(|y| (area.left..area.right).all(|x| seen[raster.index(y, x)])));
        }
    }
}
