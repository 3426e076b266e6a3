//! The range of a region's values, which decides how its tiles are read.

use bytemuck::Pod;
use serde::{Deserialize, Serialize};

use super::statistics::Census;
use crate::error::{Error, Result};
use crate::image::{Dtype, Item, Plane, Raster, Rect, Value};
use crate::kernels::lanes::{Float, Pixels, Reals};
use crate::parallel::{Tiling, Workers};

/// Bounds on the keys of a region, which select the fastest form of [`Pixels`] that holds them. Wider
/// bounds would give the same codes, except where very small floats underflow.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Survey {
    pub dtype: Dtype,
    least: i64,
    greatest: i64,
    /// Whether the region has wild pixels beyond the bounds, which are clipped as they are read.
    clips: bool,
}

impl Survey {
    /// The survey of a region with these extremes. Fails on NaN and infinity.
    pub fn new(dtype: Dtype, extremes: [i64; 2]) -> Result<Self> {
        // An empty region has no extremes of its own.
        let own = if extremes[0] <= extremes[1] { extremes } else { [0, 0] };
        let [least, greatest] = dtype.short_range().unwrap_or(own);
        match [greatest, least].map(|key| dtype.real(key)).into_iter().find(|value| !value.is_finite()) {
            Some(value) => Err(Error::NotFinite { value }),
            None => Ok(Self { dtype, least, greatest, clips: false }),
        }
    }

    /// The survey of an item. It reads the pixels unless their type has at most 16 bits.
    pub fn of(item: &Item, workers: Workers) -> Result<Self> {
        let (dtype, mut census) = (item.plane.dtype, Census::default());
        if dtype.short_range().is_none() {
            let add = |all: &mut Census, tile| Census::of(item, tile, None).map(|part| all.merge(part));
            census =
                workers.fold(Tiling::new(item.plane.rect, 0).tiles(), || Ok(census), add, Census::merge)?;
        }
        Self::new(dtype, census.extremes)
    }

    pub fn extremes(self) -> [i64; 2] {
        [self.least, self.greatest]
    }

    /// The survey of the same region with its pixels clipped to this range of keys.
    pub fn clipped(self, [least, greatest]: [i64; 2]) -> Self {
        Self { least, greatest, clips: true, ..self }
    }

    /// Calls `read` on the plane or, if there are wild pixels, on a clipped copy of `area`.
    fn tamed<T>(self, plane: &Plane, area: Rect, read: impl FnOnce(&Plane) -> Result<T>) -> Result<T> {
        let copy = self.clips.then(|| plane.clipped(area, self.extremes())).transpose()?;
        read(&copy.as_ref().map_or(*plane, |bytes| Plane::packed(bytes, area, self.dtype)))
    }

    /// The survey, widened to include one more key.
    pub fn including(self, key: i64) -> Self {
        Self { least: self.least.min(key), greatest: self.greatest.max(key), ..self }
    }

    fn largest(self) -> f64 {
        self.dtype.real(self.least).abs().max(self.dtype.real(self.greatest).abs())
    }

    /// The factor that differences and values are multiplied by. It is 1 for integers. For floats it is
    /// the power of two that brings the largest magnitude to about 2^60. Float32 can then hold sums of
    /// the values without overflow, and far smaller values without underflow.
    fn scale(self) -> f64 {
        if !self.dtype.is_float() || self.largest() == 0.0 {
            return 1.0;
        }
        2f64.powi((60.0 - self.largest().log2().ceil()).min(1000.0) as i32)
    }

    /// Reads `area` into the narrowest lanes that hold the region's values.
    pub fn pixels(self, plane: &Plane, area: Rect) -> Result<Pixels> {
        self.tamed(plane, area, |plane| self.lanes(plane, area))
    }

    fn lanes(self, plane: &Plane, area: Rect) -> Result<Pixels> {
        Ok(match (self.dtype, self.greatest.abs_diff(self.least)) {
            (Dtype::F64, _) => {
                Pixels::Doubles { reals: self.reals(plane, area)?, signed: self.dtype.real(self.least) < 0.0 }
            }
            (Dtype::F32 | Dtype::F16, _) => Pixels::Singles(self.reals(plane, area)?),
            (_, ..=0xffff) => {
                let middle = (self.least as i16).wrapping_sub(i16::MIN);
                Pixels::Integers16(plane.read(area, move |value| (value.key as i16).wrapping_sub(middle))?)
            }
            (_, ..Pixels::SPAN_37) => {
                Pixels::Integers37(plane.read(area, move |value| self.above_least(value) as f64)?)
            }
            _ => Pixels::Integers64(plane.read(area, move |value| self.above_least(value))?),
        })
    }

    fn reals<T: Float>(self, plane: &Plane, area: Rect) -> Result<Reals<T>> {
        // Scaling the pixels up is exact, and makes subnormal numbers normal. Scaling down could lose
        // small values, so it is done only where differences would overflow. The rest of the scale is
        // applied to the differences.
        let most = 2f64.powi(T::MAX_EXP - 2);
        let lift = if self.largest() > most { 0.25 } else { self.scale().clamp(1.0, most) };
        let (scale, lift) = (self.scale() / lift, T::narrow(lift));
        let pixels = plane.read(area, move |value| T::narrow(value.real) * lift)?;
        Ok(Reals { pixels, scale })
    }

    /// Reads `f(value)` for each pixel of `area`. A value is the pixel minus the survey's lower bound,
    /// in the same unit as the differences of ring samples.
    pub fn values<T: Pod>(self, plane: &Plane, area: Rect, f: impl Fn(f64) -> T + Copy) -> Result<Raster<T>> {
        self.tamed(plane, area, |plane| {
            if matches!(self.dtype, Dtype::I64 | Dtype::U64) {
                return plane.read(area, move |value| f(self.above_least(value) as f64));
            }
            let scale = self.scale();
            let origin = self.dtype.real(self.least) * scale;
            plane.read(area, move |value| f(value.real * scale - origin))
        })
    }

    #[inline(always)]
    fn above_least(self, integer: Value) -> u64 {
        integer.key.wrapping_sub(self.least) as u64
    }
}
