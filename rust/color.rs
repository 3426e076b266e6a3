//! From RGB to grey and to hue codes, and the test for 8-bit data that both depend on.

use bytemuck::Pod;
use ndarray::ArrayViewMut2;

use crate::error::Result;
use crate::image::{Dtype, Item, Plane, Raster, Rect, Value};
use crate::kernels::sums::count;
use crate::parallel::{Tiling, Workers};
use crate::simd::inlined;

/// Detects 8-bit data stored in another type. Returns the factor (255, 1 or 1/257) that restores whole
/// values from 0 to 255 in every item. Only floats and booleans can have a white of 1.
pub fn gain_to_bytes(items: &[Item], workers: Workers) -> Result<Option<f64>> {
    let is_integer = |item: &Item| !item.plane.dtype.is_float() && item.plane.dtype != Dtype::Bool;
    'gains: for &gain in &[255.0, 1.0, 1.0 / 257.0][usize::from(items.iter().any(is_integer))..] {
        let is_other = inlined!(move |value: Value| {
            let (level, whole) = (value.real * gain, (value.real * gain).round_ties_even());
            // The tolerance is for float32, and lets no negative value pass.
            u8::from(!(((level - whole).abs() <= 2e-7 * level) & (whole <= 255.0)))
        });
        for item in items {
            for tile in tiling(item.plane.rect).tiles() {
                workers.check()?;
                let mut others = item.plane.read(tile, is_other)?;
                if let Some(inside) = item.inside(tile)? {
                    others.fill_outside(&inside, 0);
                }
                if count(&others, tile) > 0 {
                    continue 'gains;
                }
            }
        }
        return Ok(Some(gain));
    }
    Ok(None)
}

fn tiling(rect: Rect) -> Tiling {
    /// Three planes of this many pixels stay in the L2 cache.
    const PIXELS: usize = 1 << 12;
    Tiling::with_shape(rect, [PIXELS.div_ceil(rect.width()), PIXELS])
}

/// An image's red, green and blue.
pub struct Colors<'a>(pub [Plane<'a>; 3]);

impl Colors<'_> {
    /// Writes the grey image and, if `hues` is given, the hue codes. `gain` comes from
    /// [`gain_to_bytes`].
    pub fn split<T: Pod + Send>(
        &self,
        gain: Option<f64>,
        (gray, narrow): (ArrayViewMut2<T>, impl Fn(f64) -> T + Copy),
        hues: Option<ArrayViewMut2<u8>>,
        workers: Workers,
    ) -> Result<()> {
        // Whole-valued colours give a whole-valued grey. Otherwise the channels' quantisation noise
        // would turn the ties of every smooth area into small differences.
        let has_levels = gain.is_some() || !self.0[0].dtype.is_float();
        let rounded = inlined!(move |luma: f64| if has_levels { (luma + 0.5).floor() } else { luma });
        let tiling = || tiling(self.0[0].rect);
        let mut hues = hues.map(|hues| tiling().split(hues));
        for (tile, gray) in tiling().split(gray) {
            workers.check()?;
            let colors = self.read(tile, gain)?;
            combined(&colors, inlined!(move |rgb| narrow(rounded(luma(rgb)))))?.write_to(tile, gray);
            if let Some((_, hues)) = hues.as_mut().and_then(Iterator::next) {
                combined(&colors, inlined!(|rgb| hue(rgb)))?.write_to(tile, hues);
            }
        }
        Ok(())
    }

    fn read(&self, tile: Rect, gain: Option<f64>) -> Result<[Raster<f64>; 3]> {
        let [r, g, b] = self.0.map(|plane| {
            plane.read(tile, move |value| {
                gain.map_or(value.real, |gain| (value.real * gain).round_ties_even())
            })
        });
        Ok([r?, g?, b?])
    }
}

fn combined<T: Pod>(colors: &[Raster<f64>; 3], f: impl Fn([f64; 3]) -> T) -> Result<Raster<T>> {
    let mut result = Raster::new(colors[0].rect)?;
    result.update_with(colors.each_ref(), inlined!(move |_, rgb| f(rgb)));
    Ok(result)
}

/// The grey value, with BT.601's weights 0.299, 0.587 and 0.114 in units of 2^-16, as in Pillow's mode
/// "L". This form is exact for integers of up to 32 bits, and leaves any grey pixel as it is.
#[inline(always)]
fn luma([red, green, blue]: [f64; 3]) -> f64 {
    green + (red - green) * (19595.0 / 65536.0) + (blue - green) * (7471.0 / 65536.0)
}

/// The least and the greatest channel. Negative values count as zero.
#[inline(always)]
fn range([red, green, blue]: [f64; 3]) -> [f64; 2] {
    [red.min(green).min(blue).max(0.0), red.max(green).max(blue).max(0.0)]
}

/// The hue code: 0 for a nearly grey pixel, and 1 to 48 for twelve hues at four saturations each.
#[inline(always)]
fn hue(rgb @ [red, green, blue]: [f64; 3]) -> u8 {
    let ([low, high], [red, green, blue]) = (range(rgb), [red.max(0.0), green.max(0.0), blue.max(0.0)]);
    let bit = inlined!(|holds: bool| u64::from(holds));
    let reaches = inlined!(|share: f64| bit(share * (high - low) >= high));
    let saturation = reaches(16.0) + reaches(8.0) + reaches(4.0) + reaches(2.0);
    // The order of the three channels gives one of six sectors of hue. The middle channel gives the
    // half of that sector, by whether it is nearer to the greatest channel or to the least.
    let sector = (4 * bit(red >= green) + 2 * bit(green >= blue) + bit(blue > red)).wrapping_sub(1);
    let half = bit(2.0 * (red + green + blue) >= 3.0 * (high + low));
    if low < high && saturation > 0 { (4 * (2 * sector + half) + saturation) as u8 } else { 0 }
}
