//! Separable filters in float32.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::simd::{level, load, store};
use crate::error::Result;
use crate::image::{BLOCK, Buffer, Offset, Raster, Rect};

/// A one-dimensional filter that is even or odd about its centre.
pub struct Filter {
    /// The weights from the centre forwards.
    pub half: Vec<f32>,
    pub odd: bool,
}

impl Filter {
    /// A Gaussian cut off at `reach`, whose weights sum to 1.
    pub fn gaussian(sigma: f64, reach: usize) -> Self {
        let half: Vec<f64> = (0..=reach).map(|x| (-0.5 * (x as f64 / sigma).powi(2)).exp()).collect();
        let total = 2.0 * half.iter().sum::<f64>() - half[0];
        // Weights this small change no sum, and their products would be slow subnormal numbers.
        let half = half.iter().map(|weight| (weight / total) as f32).take_while(|&weight| weight > 1e-12);
        Self { half: half.collect(), odd: false }
    }

    pub fn reach(&self) -> usize {
        self.half.len() - 1
    }

    /// Correlates the columns, as far as [`Self::across`] then needs for `area`. That lies
    /// [`Self::reach`] inside the image, and the rest of the result is arbitrary.
    pub fn down(&self, image: &Raster<f32>, area: Rect) -> Result<Raster<f32>> {
        let reach = if area.is_empty() { 0 } else { self.reach() as isize };
        self.along(image, Rect { left: area.left - reach, right: area.right + reach, ..area }, [1, 0])
    }

    /// Correlates the rows in `area`.
    pub fn across(&self, image: &Raster<f32>, area: Rect) -> Result<Raster<f32>> {
        self.along(image, area, [0, 1])
    }

    fn along(&self, image: &Raster<f32>, area: Rect, step: Offset) -> Result<Raster<f32>> {
        let (mut result, step) = (Raster::new(image.rect)?, image.distance(step));
        dispatch!(level(), simd => for run in image.runs(area, usize::MAX / 2) {
            self.apply(simd, |k| &image[run.start.wrapping_add_signed(k * step)..], &mut result[run.clone()]);
        });
        Ok(result)
    }

    /// Filters whole blocks into `out`. `line(k)` is the input, moved `k` steps.
    #[inline(always)]
    fn apply<'a, S: Simd>(&self, simd: S, line: impl Fn(isize) -> &'a [f32], out: &mut [f32]) {
        /// Independent sums hide the latency of addition.
        const SUMS: usize = 4;
        let (n, len) = (S::f32s::LEN, out.len());
        let centre = &line(0)[..len];
        let lines: Vec<_> =
            (1..).zip(&self.half[1..]).map(|(k, &weight)| (line(k), line(-k), weight)).collect();
        for (block, out) in out.chunks_exact_mut(SUMS * n).enumerate() {
            let span = block * SUMS * n..(block + 1) * SUMS * n;
            let mut sums = [S::f32s::splat(simd, 0.0); SUMS];
            for &(after, before, weight) in lines.iter().rev() {
                let (after, before) = (&after[span.clone()], &before[span.clone()]);
                for (i, sum) in sums.iter_mut().enumerate() {
                    let (a, b): (S::f32s, S::f32s) = (load(simd, after, i * n), load(simd, before, i * n));
                    *sum += if self.odd { a - b } else { a + b } * weight;
                }
            }
            for (i, sum) in sums.into_iter().enumerate() {
                store(
                    sum + load::<S, S::f32s>(simd, &centre[span.clone()], i * n) * self.half[0],
                    out,
                    i * n,
                );
            }
        }
    }
}

/// Correlates each column with `down` and each row with `across`, with zeros beyond the raster.
pub fn separable(image: &Raster<f32>, down: &Filter, across: &Filter) -> Result<Raster<f32>> {
    let (rect, width) = (image.rect, image.rect.width());
    let (len, pad) = (width.next_multiple_of(BLOCK), across.reach().next_multiple_of(BLOCK));
    let (zeros, mut row) = (Buffer::filled(len, 0.0)?, Buffer::filled(len + 2 * pad, 0.0)?);
    let mut result = Raster::new(rect)?;
    dispatch!(level(), simd => for y in rect.rows() {
        let line = |k: isize| match rect.rows().contains(&(y + k)) {
            true => &image[image.index(y + k, rect.left)..],
            false => &zeros[..],
        };
        down.apply(simd, line, &mut row[pad..][..len]);
        row[pad + width..pad + len].fill(0.0);
        let out = &mut result[image.index(y, rect.left)..][..len];
        across.apply(simd, |k| &row[pad.wrapping_add_signed(k)..], out);
    });
    Ok(result)
}

/// Smoothing within a region: `G * (I m) / (G * m)` inside it, and zero outside.
pub struct Smoother<'a> {
    filter: &'a Filter,
    /// `m / (G * m)`.
    gain: Raster<f32>,
}

impl<'a> Smoother<'a> {
    /// `inside` is 1 in the region and 0 outside it.
    pub fn new(filter: &'a Filter, inside: &Raster<f32>) -> Result<Self> {
        let mut gain = separable(inside, filter, filter)?;
        gain.update(inside, |cover, inside| if inside == 0.0 { 0.0 } else { 1.0 / cover });
        Ok(Self { filter, gain })
    }

    /// `image` is zero outside the region.
    pub fn smooth(&self, image: &Raster<f32>) -> Result<Raster<f32>> {
        let mut smoothed = separable(image, self.filter, self.filter)?;
        smoothed.update(&self.gain, |value, gain| value * gain);
        Ok(smoothed)
    }
}
