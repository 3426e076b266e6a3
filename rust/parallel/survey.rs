//! A first look at a region's values, which decides how its tiles are read.

use bytemuck::Pod;

use super::{Tiling, Workers};
use crate::error::{Error, Result};
use crate::image::{Dtype, Mask, Plane, Raster, Rect, Value};
use crate::kernels::lanes::{Float, Pixels, Reals, Singles};
use crate::kernels::sums::extremes;

/// Bounds on the keys of a region. They choose the fastest way to the codes, and change none that
/// underflow would not.
#[derive(Clone, Copy)]
pub struct Survey {
    dtype: Dtype,
    least: i64,
    greatest: i64,
}

impl Survey {
    /// Fails on NaN and infinity.
    pub fn new(plane: &Plane, mask: Option<&Mask>, area: Rect, workers: Workers) -> Result<Self> {
        const NONE: [i64; 2] = [i64::MAX, i64::MIN];
        let dtype = plane.dtype;
        let look = |tile: Rect| {
            let inside = mask.map(|mask| mask.read(tile)).transpose()?;
            Ok(extremes(&plane.read(tile, |value| value.key)?, inside.as_ref(), NONE))
        };
        let [least, greatest] = match dtype {
            Dtype::Bool | Dtype::U8 | Dtype::U16 => [0, u16::MAX.into()],
            Dtype::I8 | Dtype::I16 => [i16::MIN.into(), i16::MAX.into()],
            _ => extremes_of_tiles(area, NONE, workers, look)?,
        };
        // An empty region has no bounds of its own.
        let [least, greatest] = if least <= greatest { [least, greatest] } else { [0, 0] };
        match [greatest, least].map(|key| dtype.real(key)).into_iter().find(|value| !value.is_finite()) {
            Some(value) => Err(Error::NotFinite { value }),
            None => Ok(Self { dtype, least, greatest }),
        }
    }

    pub fn join(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), greatest: self.greatest.max(other.greatest), ..self }
    }

    fn largest(self) -> f64 {
        self.dtype.real(self.least).abs().max(self.dtype.real(self.greatest).abs())
    }

    /// What differences and values are multiplied by. For floats it is the power of two that
    /// brings the largest to about 2^60: float32 then holds their sums, and far smaller ones too.
    fn scale(self) -> f64 {
        if !self.dtype.is_float() || self.largest() == 0.0 {
            return 1.0;
        }
        2f64.powi((60.0 - self.largest().log2().ceil()).min(1000.0) as i32)
    }

    pub fn pixels(self, plane: &Plane, area: Rect) -> Result<Pixels> {
        Ok(match (self.dtype, self.greatest.abs_diff(self.least)) {
            (Dtype::F64, _) => {
                Pixels::Doubles { reals: self.reals(plane, area)?, signed: self.dtype.real(self.least) < 0.0 }
            }
            (Dtype::F32 | Dtype::F16, _) => Pixels::Singles(Singles::new(self.reals(plane, area)?)?),
            (_, ..=0xffff) => {
                let middle = (self.least as i16).wrapping_sub(i16::MIN);
                Pixels::Words(plane.read(area, move |value| (value.key as i16).wrapping_sub(middle))?)
            }
            (_, ..Pixels::WHOLE_SPAN) => {
                Pixels::Whole(plane.read(area, move |value| self.above_least(value) as f64)?)
            }
            _ => Pixels::Longs(plane.read(area, move |value| self.above_least(value))?),
        })
    }

    fn reals<T: Float>(self, plane: &Plane, area: Rect) -> Result<Reals<T>> {
        // Scaling up is exact, and lifts subnormal numbers. Scaling down could lose small ones, so
        // only the very largest floats get it, whose differences would overflow.
        let most = 2f64.powi(T::MAX_EXP - 2);
        let lift = if self.largest() > most { 0.25 } else { self.scale().clamp(1.0, most) };
        let (scale, lift) = (self.scale() / lift, T::narrow(lift));
        let pixels = plane.read(area, move |value| T::narrow(value.real) * lift)?;
        Ok(Reals { pixels, scale })
    }

    /// A function of the pixels less a constant, in the unit of their samples' differences.
    pub fn values<T: Pod>(self, plane: &Plane, area: Rect, f: impl Fn(f64) -> T + Copy) -> Result<Raster<T>> {
        if matches!(self.dtype, Dtype::I64 | Dtype::U64) {
            return plane.read(area, move |value| f(self.above_least(value) as f64));
        }
        let scale = self.scale();
        let origin = self.dtype.real(self.least) * scale;
        plane.read(area, move |value| f(value.real * scale - origin))
    }

    #[inline(always)]
    fn above_least(self, integer: Value) -> u64 {
        integer.key.wrapping_sub(self.least) as u64
    }
}

/// The least and greatest of what `look` finds in the tiles of `area`, and of `start`.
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
