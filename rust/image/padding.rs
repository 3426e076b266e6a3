//! Padding, which gives values to the pixels beyond the edge of an image.

use std::ops::Range;

use super::{Buffer, Plane, Rect};
use crate::error::Result;

/// The modes of `numpy.pad`.
#[derive(Clone, Copy)]
pub enum Border<'a> {
    /// Holds the constant as one pixel of the image's type, in native byte order.
    Constant(&'a [u8]),
    Edge,
    Symmetric,
    Reflect,
    Wrap,
}

/// A part of a padded axis. Positions `start..start + len` are copied from the image's positions
/// `source`, `source + step` and so on.
struct Segment {
    start: isize,
    len: isize,
    source: isize,
    step: isize,
}

impl Border<'_> {
    /// Cuts `range` into segments, for an image whose axis is `0..n`. A constant border has no source,
    /// so it gets no segments.
    fn segments(self, range: Range<isize>, n: isize) -> Vec<Segment> {
        let mut segments = Vec::new();
        let mut at = range.start;
        while at < range.end {
            let mirrored = |period: isize, last: isize| match at.rem_euclid(period) {
                phase if phase < n => (phase, 1, n - phase),
                phase => (last - phase, -1, period - phase),
            };
            let (source, step, len) = match self {
                _ if (0..n).contains(&at) => (at, 1, n - at),
                Self::Wrap => mirrored(n, 0),
                Self::Symmetric => mirrored(2 * n, 2 * n - 1),
                Self::Reflect if n > 1 => mirrored(2 * n - 2, 2 * n - 2),
                _ if at < 0 => (0, 0, -at),
                _ => (n - 1, 0, range.end - at),
            };
            let len = len.min(range.end - at);
            if step != 0 || !matches!(self, Self::Constant(_)) {
                segments.push(Segment { start: at, len, source, step });
            }
            at += len;
        }
        segments
    }
}

/// A rectangle of a padded image. It borrows the image if the rectangle lies inside, and otherwise
/// holds a padded copy.
pub struct Patch<'a> {
    source: Plane<'a>,
    copy: Option<(Buffer<u8>, Rect)>,
}

impl<'a> Patch<'a> {
    /// `source` must have its top left pixel at `(0, 0)`.
    pub fn new(source: Plane<'a>, area: Rect, border: Border) -> Result<Self> {
        if area.intersect(source.rect) == area {
            return Ok(Self { source, copy: None });
        }
        let size = source.dtype.size();
        let stride = area.width() * size;
        let mut bytes = Buffer::new(area.height() * stride)?;
        if let Border::Constant(pixel) = border {
            let (first, rest) = bytes.split_at_mut(stride);
            first.iter_mut().zip(pixel.iter().cycle()).for_each(|(out, &byte)| *out = byte);
            rest.chunks_exact_mut(stride).for_each(|row| row.copy_from_slice(first));
        }
        let columns = border.segments(area.left..area.right, source.rect.right);
        for rows in border.segments(area.top..area.bottom, source.rect.bottom) {
            for cols in &columns {
                let piece = Plane {
                    start: source.position(rows.source, cols.source),
                    strides: [source.strides[0] * rows.step, source.strides[1] * cols.step],
                    rect: Rect::new(0..rows.len, 0..cols.len),
                    ..source
                };
                let at = (rows.start - area.top) as usize * stride + (cols.start - area.left) as usize * size;
                piece.copy_to(piece.rect, &mut bytes[at..], stride);
            }
        }
        Ok(Self { source, copy: Some((bytes, area)) })
    }

    pub fn plane(&self) -> Plane<'_> {
        match &self.copy {
            Some((bytes, area)) => Plane::packed(bytes, *area, self.source.dtype),
            None => self.source,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::Dtype;

    #[test]
    fn borders_wider_than_the_image_follow_numpy() {
        let source = Plane::packed(&[1, 2, 3], Rect::of_shape([1, 3]), Dtype::U8);
        let area = Rect::new(0..1, -4..7);
        for (border, expected) in [
            (Border::Constant(&[9]), [9, 9, 9, 9, 1, 2, 3, 9, 9, 9, 9]),
            (Border::Edge, [1, 1, 1, 1, 1, 2, 3, 3, 3, 3, 3]),
            (Border::Symmetric, [3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1]),
            (Border::Reflect, [1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3]),
            (Border::Wrap, [3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1]),
        ] {
            assert_eq!(Patch::new(source, area, border).unwrap().plane().bytes, expected);
        }
    }
}
