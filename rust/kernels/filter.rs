//! Separable filters in float32: Gaussian smoothing within a region, and Gaussian derivatives.
//!
//! A filter's reach is the number of pixels that it reads on each side of its centre.

use std::f64::consts::PI;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use crate::error::{Result, try_array};
use crate::image::{ANY_LENGTH, Offset, Raster, Rect};
use crate::simd::{inlined, level, load, store, vectorized};

/// A one-dimensional filter. It is symmetric about its centre, or antisymmetric if it is a first
/// derivative, so only half of it is stored.
pub struct Filter {
    /// The weights from the centre forwards.
    half: Vec<f32>,
}

impl Filter {
    /// A Gaussian cut off at `reach`, whose weights sum to 1.
    pub fn gaussian(sigma: f64, reach: usize) -> Self {
        let half: Vec<f64> = (0..=reach).map(|x| (-0.5 * (x as f64 / sigma).powi(2)).exp()).collect();
        let total = 2.0 * half.iter().sum::<f64>() - half[0];
        // Weights this small change no sum, and their products would be slow subnormal numbers.
        let half = half.iter().map(|weight| (weight / total) as f32).take_while(|&weight| weight > 1e-12);
        Self { half: half.collect() }
    }

    pub fn reach(&self) -> usize {
        self.half.len() - 1
    }
}

/// A Gaussian of unit mass and its first two derivatives, cut off at three sigmas. The derivative of
/// order `n` is multiplied by `sigma^n`. Filters that read the same image are applied in one pass.
pub struct Derivatives([Filter; 3]);

impl Derivatives {
    pub fn new(sigma: f64) -> Self {
        let weight = |order: usize, x: f64| {
            [1.0, -x, x * x - 1.0][order] * (-0.5 * x * x).exp() / (sigma * (2.0 * PI).sqrt())
        };
        let half =
            |order| (0..=(3.0 * sigma) as usize).map(|x| weight(order, x as f64 / sigma) as f32).collect();
        Self([0, 1, 2].map(|order| Filter { half: half(order) }))
    }

    pub fn reach(&self) -> usize {
        self.0[0].reach()
    }

    /// Returns the derivatives x, y, xx, xy and yy in `area`, which must lie at least [`Self::reach`]
    /// pixels inside the image. The rest of each result is arbitrary.
    pub fn of(&self, image: &Raster<f32>, area: Rect) -> Result<[Raster<f32>; 5]> {
        let [smooth, first, second] = along::<0, 3>(&self.0, image, widened(area, self.reach()), [1, 0])?;
        let [x, xx] = along::<1, 2>(&self.0, &smooth, area, [0, 1])?;
        let [y, xy] = along::<0, 2>(&self.0, &first, area, [0, 1])?;
        let [yy] = along::<0, 1>(&self.0, &second, area, [0, 1])?;
        Ok([x, y, xx, xy, yy])
    }
}

/// The rectangle that a horizontal filter reads to fill `area`.
fn widened(area: Rect, reach: usize) -> Rect {
    let reach = if area.is_empty() { 0 } else { reach as isize };
    Rect { left: area.left - reach, right: area.right + reach, ..area }
}

/// Correlates `area` with each of `filters[FIRST..FIRST + N]`, in the direction of `step`.
fn along<const FIRST: usize, const N: usize>(
    filters: &[Filter],
    image: &Raster<f32>,
    area: Rect,
    step: Offset,
) -> Result<[Raster<f32>; N]> {
    let (mut results, step) = (try_array(|| Raster::new(image.rect))?, image.distance(step));
    dispatch!(level(), simd => for run in image.runs(area, ANY_LENGTH) {
        let line = |k: isize| &image[run.start.wrapping_add_signed(k * step)..];
        apply::<_, FIRST, N>(simd, filters, line, results.each_mut().map(|result| &mut result[run.clone()]));
    });
    Ok(results)
}

/// Applies `filters[FIRST..FIRST + N]` to one run, and writes a result to each of `outs`. The filters
/// must have the same reach. Those with an odd index are taken to be antisymmetric. `line(k)` is the
/// input, shifted by `k` steps along the filter.
#[inline(always)]
fn apply<'a, S: Simd, const FIRST: usize, const N: usize>(
    simd: S,
    filters: &[Filter],
    line: impl Fn(isize) -> &'a [f32],
    outs: [&mut [f32]; N],
) {
    let (n, len) = (S::f32s::LEN, outs[0].len());
    // Independent sums hide the latency of addition, as long as they fit the registers.
    let vectors = if N > 2 { 2 } else { 4 };
    let weights = |k: usize| -> [f32; N] { std::array::from_fn(|f| filters[FIRST + f].half[k]) };
    let lines: Vec<_> = (1..=filters[0].reach())
        .map(|k| (&line(k as isize)[..len], &line(-(k as isize))[..len], weights(k)))
        .collect();
    let (centre, own) = (&line(0)[..len], weights(0));
    for block in 0..len / (vectors * n) {
        let span = block * vectors * n..(block + 1) * vectors * n;
        let vector = inlined!(|line: &[f32], i: usize| load::<S, S::f32s>(simd, &line[span.clone()], i * n));
        let mut sums = [[S::f32s::splat(simd, 0.0); N]; 4];
        for &(after, before, weights) in lines.iter().rev() {
            for (i, sums) in sums[..vectors].iter_mut().enumerate() {
                let (a, b) = (vector(after, i), vector(before, i));
                for f in 0..N {
                    sums[f] += if (FIRST + f) % 2 == 1 { a - b } else { a + b } * weights[f];
                }
            }
        }
        for (i, sums) in sums[..vectors].iter().enumerate() {
            for f in 0..N {
                store(sums[f] + vector(centre, i) * own[f], &mut outs[f][span.clone()], i * n);
            }
        }
    }
}

/// Correlates each column and then each row, with zeros beyond the raster. The result's rectangle is
/// the image's, grown by at least the filter's reach, and the values in that border are arbitrary.
fn separable(image: &Raster<f32>, filter: &Filter) -> Result<Raster<f32>> {
    let (rect, filters) = (image.rect, std::slice::from_ref(filter));
    // With rows of whole cache lines, no load of the vertical pass crosses one.
    let grown = rect.grow(filter.reach());
    let mut padded =
        Raster::new(Rect { right: grown.left + grown.width().next_multiple_of(16) as isize, ..grown })?;
    let (mut end, values) = (0, padded.len());
    for y in rect.rows() {
        let start = padded.index(y, rect.left);
        padded[end..start].fill(0.0);
        padded.row_mut(y, rect).copy_from_slice(image.row(y, rect));
        end = start + rect.width();
    }
    padded[end..values].fill(0.0);
    let [columns] = along::<0, 1>(filters, &padded, widened(rect, filter.reach()), [1, 0])?;
    drop(padded);
    along::<0, 1>(filters, &columns, rect, [0, 1]).map(|[rows]| rows)
}

/// Smoothing that ignores the pixels outside a region. For image `I`, mask `m` and filter `G`, the
/// result is the normalised convolution `G * (I m) / (G * m)` inside the region, and zero outside.
pub struct Smoother<'a> {
    filter: &'a Filter,
    /// `m / (G * m)`. Without a mask, all the rows whose filter reaches neither the top nor the bottom
    /// edge are equal, and only one of them is stored.
    gain: Raster<f32>,
}

impl<'a> Smoother<'a> {
    /// `mask` is 1 in the region and 0 outside it. Without one, the region is all of `rect`.
    pub fn new(filter: &'a Filter, rect: Rect, mask: Option<&Raster<u8>>) -> Result<Self> {
        let mut gain = match mask {
            Some(mask) => mask.map(f32::from)?,
            None => {
                let mut ones = Raster::new(Rect {
                    bottom: rect.bottom.min(rect.top + 2 * filter.reach() as isize + 1),
                    ..rect
                })?;
                ones.fill(1.0);
                ones
            }
        };
        let (cover, rect) = (separable(&gain, filter)?, gain.rect);
        vectorized(inlined!(|| {
            for y in rect.rows() {
                for (gain, &cover) in gain.row_mut(y, rect).iter_mut().zip(cover.row(y, rect)) {
                    *gain = if *gain == 0.0 { 0.0 } else { 1.0 / cover };
                }
            }
        }));
        Ok(Self { filter, gain })
    }

    /// `image` must be zero outside the region.
    pub fn smooth(&self, image: &Raster<f32>) -> Result<Raster<f32>> {
        let (sums, rect, mut smoothed) =
            (separable(image, self.filter)?, image.rect, Raster::new(image.rect)?);
        let (middle, left_out) =
            (rect.top + self.filter.reach() as isize, rect.bottom - self.gain.rect.bottom);
        vectorized(inlined!(|| {
            for y in rect.rows() {
                let gains = self.gain.row(y.min(middle).max(y - left_out), rect);
                for ((out, &sum), &gain) in
                    smoothed.row_mut(y, rect).iter_mut().zip(sums.row(y, rect)).zip(gains)
                {
                    *out = sum * gain;
                }
            }
        }));
        Ok(smoothed)
    }
}
