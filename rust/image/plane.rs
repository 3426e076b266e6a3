//! A borrowed image of any element type and memory layout.

use bytemuck::Pod;

use super::pixel::{Pixel, with_pixel};
use super::{Buffer, Dtype, Offset, Raster, Rect, Value};
use crate::error::Result;
use crate::simd::{inlined, vectorized};

/// A two-dimensional view. It is read as bytes, so it needs no alignment.
#[derive(Clone, Copy)]
pub struct Plane<'a> {
    pub bytes: &'a [u8],
    /// Where in `bytes` the top left pixel of `rect` starts.
    pub start: usize,
    /// The bytes from one row to the next, and from one column to the next. They may be zero or
    /// negative.
    pub strides: Offset,
    /// The coordinates of the plane's pixels. A plane that is part of a larger image keeps that image's
    /// coordinates.
    pub rect: Rect,
    pub dtype: Dtype,
    /// Whether the byte order is not the machine's.
    pub swapped: bool,
}

impl<'a> Plane<'a> {
    /// A view of packed rows in native byte order.
    pub fn packed(bytes: &'a [u8], rect: Rect, dtype: Dtype) -> Self {
        let size = dtype.size() as isize;
        let strides = [size * rect.width() as isize, size];
        Self { bytes, start: 0, strides, rect, dtype, swapped: false }
    }

    #[inline(always)]
    pub(super) fn position(&self, y: isize, x: isize) -> usize {
        let [down, across] = self.strides;
        self.start.wrapping_add_signed((y - self.rect.top) * down + (x - self.rect.left) * across)
    }

    /// Reads `area`, which must lie in the plane, into a raster. `convert` is applied to each pixel,
    /// and should be simple enough for the compiler to vectorise.
    pub fn read<T: Pod>(&self, area: Rect, convert: impl Fn(Value) -> T + Copy) -> Result<Raster<T>> {
        let size = self.dtype.size();
        if self.swapped || self.strides[1] != size as isize {
            let mut bytes = Buffer::new(area.area() * size)?;
            self.copy_to(area, &mut bytes, area.width() * size);
            return Plane::packed(&bytes, area, self.dtype).read(area, convert);
        }
        let mut raster = Raster::new(area)?;
        with_pixel!(self.dtype, P => self.convert_rows::<P, T>(&mut raster, convert));
        Ok(raster)
    }

    fn convert_rows<P: Pixel, T: Pod>(&self, raster: &mut Raster<T>, convert: impl Fn(Value) -> T) {
        /// Each row is rounded up to a multiple of this many pixels, where the source has the bytes for
        /// it. Short rows then need no scalar tail.
        const STEP: usize = 32;
        let (area, size) = (raster.rect, size_of::<P>());
        let packed = self.strides[0] == (area.width() * size) as isize;
        let (rows, len) = if packed { (1, area.area()) } else { (area.height(), area.width()) };
        let values = &mut raster[..];
        vectorized(inlined!(move || {
            for row in 0..rows {
                let source = &self.bytes[self.position(area.top + row as isize, area.left)..];
                let out = &mut values[row * len..][..len.next_multiple_of(STEP)];
                for (out, bytes) in out.iter_mut().zip(source.chunks_exact(size_of::<P>())) {
                    *out = convert(bytemuck::pod_read_unaligned::<P>(bytes).value());
                }
            }
        }));
    }

    /// The key of one pixel.
    #[inline]
    pub fn key_at(&self, y: isize, x: isize) -> i64 {
        with_pixel!(self.dtype, P => {
            let mut pixel: P = bytemuck::pod_read_unaligned(&self.bytes[self.position(y, x)..][..size_of::<P>()]);
            if self.swapped {
                bytemuck::bytes_of_mut(&mut pixel).reverse();
            }
            pixel.value().key
        })
    }

    /// Returns the pixels of `area` as packed bytes, clipped to the range from `keys[0]` to `keys[1]`.
    pub fn clipped(&self, area: Rect, keys: [i64; 2]) -> Result<Buffer<u8>> {
        let mut bytes = Buffer::new(area.area() * self.dtype.size())?;
        self.copy_to(area, &mut bytes, area.width() * self.dtype.size());
        with_pixel!(self.dtype, P => {
            let [least, greatest] = keys.map(P::from_key);
            for pixel in bytemuck::cast_slice_mut::<_, P>(&mut bytes) {
                let key = pixel.value().key;
                *pixel = if key < keys[0] { least } else if key > keys[1] { greatest } else { *pixel };
            }
        });
        Ok(bytes)
    }

    /// Marks with 1 each pixel of `area` that differs from the pixel `offset` away. Both pixels must
    /// lie in the plane. The result covers `rect`, and is arbitrary outside `area`.
    pub fn differs(&self, area: Rect, offset: Offset, rect: Rect) -> Result<Raster<u8>> {
        let size = self.dtype.size();
        if self.strides[1] != size as isize {
            let both = area.union(area.shift(offset));
            let mut bytes = Buffer::new(both.area() * size)?;
            self.copy_to(both, &mut bytes, both.width() * size);
            return Plane::packed(&bytes, both, self.dtype).differs(area, offset, rect);
        }
        let mut flags = Raster::new(rect)?;
        with_pixel!(self.dtype, P => vectorized(inlined!(|| {
            let row = inlined!(|y, x| self.bytes[self.position(y, x)..].chunks_exact(size_of::<P>()));
            let pixel = inlined!(|bytes| bytemuck::pod_read_unaligned::<P>(bytes));
            for y in area.rows() {
                let pairs = row(y, area.left).zip(row(y + offset[0], area.left + offset[1]));
                for (flag, (a, b)) in flags.row_mut(y, area).iter_mut().zip(pairs) {
                    let (a, b) = (pixel(a), pixel(b));
                    // Only booleans can be equal although their bytes are not.
                    *flag = u8::from(if size_of::<P>() == 1 { a.value().key != b.value().key } else { bytemuck::bytes_of(&a) != bytemuck::bytes_of(&b) });
                }
            }
        })));
        Ok(flags)
    }

    /// Copies `area` in native byte order into rows that start `stride` bytes apart.
    pub fn copy_to(&self, area: Rect, out: &mut [u8], stride: usize) {
        match self.dtype.size() {
            1 => self.gather::<1>(area, out, stride),
            2 => self.gather::<2>(area, out, stride),
            4 => self.gather::<4>(area, out, stride),
            _ => self.gather::<8>(area, out, stride),
        }
    }

    fn gather<const N: usize>(&self, area: Rect, out: &mut [u8], stride: usize) {
        /// A transposed image is copied this many columns at a time, so that the cache lines which one
        /// row reads are still there for the next.
        const COLUMNS: usize = 64;
        let [down, across] = self.strides;
        let by_columns = down.abs() < across.abs();
        let span = if by_columns { COLUMNS } else { area.width().max(1) };
        for first in (0..area.width()).step_by(span) {
            let len = span.min(area.width() - first);
            for (row, y) in area.rows().enumerate() {
                let from = self.position(y, area.left + first as isize);
                let (out, _) = out[row * stride + first * N..][..len * N].as_chunks_mut::<N>();
                self.gather_row(from, out);
                if self.swapped {
                    out.iter_mut().for_each(|pixel| pixel.reverse());
                }
            }
        }
    }

    #[inline(always)]
    fn gather_row<const N: usize>(&self, from: usize, out: &mut [[u8; N]]) {
        let across = self.strides[1];
        if across == N as isize {
            out.copy_from_slice(self.bytes[from..][..size_of_val(out)].as_chunks().0);
            return;
        }
        let mut done = 0;
        if across == 3 * N as isize {
            // One channel of RGB. With a constant step the compiler shuffles whole vectors.
            let (pixels, _) = self.bytes[from..].as_chunks::<N>().0.as_chunks::<3>();
            done = pixels.len().min(out.len());
            vectorized(inlined!(|| out.iter_mut().zip(pixels).for_each(|(out, pixel)| *out = pixel[0])));
        }
        for (x, pixel) in out.iter_mut().enumerate().skip(done) {
            let at = from.wrapping_add_signed(x as isize * across);
            pixel.copy_from_slice(&self.bytes[at..at + N]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reversed_transposed_swapped_view_reads_as_its_values() {
        let bytes: Vec<u8> =
            [0].into_iter().chain((0..6u16).flat_map(|v| v.swap_bytes().to_ne_bytes())).collect();
        let rect = Rect::of_shape([3, 2]);
        let plane =
            Plane { bytes: &bytes, start: 5, strides: [-2, 6], rect, dtype: Dtype::U16, swapped: true };
        assert_eq!(plane.read(rect, |value| value.key).unwrap()[..6], [2, 5, 1, 4, 0, 3]);
    }
}
