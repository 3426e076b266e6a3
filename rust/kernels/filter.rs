//! Separable filters in float32.

use std::f64::consts::PI;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use crate::error::{Result, try_array};
use crate::image::{BLOCK, Buffer, Offset, Raster, Rect};
use crate::simd::{inlined, level, load, store};

/// A one-dimensional filter that is even about its centre, or odd if it is a first derivative.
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

/// A Gaussian of unit mass and its first two derivatives, times powers of sigma, cut off at three
/// sigmas. Filters that read the same image share its loads.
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

    /// The derivatives x, y, xx, xy and yy of `area`. That lies [`Self::reach`] inside the image, and
    /// the rest of each result is arbitrary.
    pub fn of(&self, image: &Raster<f32>, area: Rect) -> Result<[Raster<f32>; 5]> {
        let reach = if area.is_empty() { 0 } else { self.reach() as isize };
        let wider = Rect { left: area.left - reach, right: area.right + reach, ..area };
        let [smooth, first, second] = self.along::<0, 3>(image, wider, [1, 0])?;
        let [x, xx] = self.along::<1, 2>(&smooth, area, [0, 1])?;
        let [y, xy] = self.along::<0, 2>(&first, area, [0, 1])?;
        let [yy] = self.along::<0, 1>(&second, area, [0, 1])?;
        Ok([x, y, xx, xy, yy])
    }

    fn along<const FIRST: usize, const N: usize>(
        &self,
        image: &Raster<f32>,
        area: Rect,
        step: Offset,
    ) -> Result<[Raster<f32>; N]> {
        let (mut results, step) = (try_array(|| Raster::new(image.rect))?, image.distance(step));
        dispatch!(level(), simd => for run in image.runs(area, usize::MAX / 2) {
            let line = |k: isize| &image[run.start.wrapping_add_signed(k * step)..];
            apply::<_, FIRST, N>(simd, &self.0, line, results.each_mut().map(|result| &mut result[run.clone()]));
        });
        Ok(results)
    }
}

/// Writes whole blocks of `N` filters, from the `FIRST` on. They have the same reach, and those at
/// odd places are odd. `line(k)` is the input, moved `k` steps.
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

/// Correlates each column and then each row, with zeros beyond the raster.
fn separable(image: &Raster<f32>, filter: &Filter) -> Result<Raster<f32>> {
    let (rect, width) = (image.rect, image.rect.width());
    let (len, pad) = (width.next_multiple_of(BLOCK), filter.reach().next_multiple_of(BLOCK));
    let (zeros, mut row) = (Buffer::filled(len, 0.0)?, Buffer::filled(len + 2 * pad, 0.0)?);
    let (mut result, filters) = (Raster::new(rect)?, std::slice::from_ref(filter));
    dispatch!(level(), simd => for y in rect.rows() {
        let line = inlined!(|k: isize| match rect.rows().contains(&(y + k)) {
            true => &image[image.index(y + k, rect.left)..],
            false => &zeros[..],
        });
        apply::<_, 0, 1>(simd, filters, line, [&mut row[pad..][..len]]);
        row[pad + width..pad + len].fill(0.0);
        let out = &mut result[image.index(y, rect.left)..][..len];
        apply::<_, 0, 1>(simd, filters, |k| &row[pad.wrapping_add_signed(k)..], [out]);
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
        let mut gain = separable(inside, filter)?;
        gain.update(inside, |cover, inside| if inside == 0.0 { 0.0 } else { 1.0 / cover });
        Ok(Self { filter, gain })
    }

    /// `image` is zero outside the region.
    pub fn smooth(&self, image: &Raster<f32>) -> Result<Raster<f32>> {
        let mut smoothed = separable(image, self.filter)?;
        smoothed.update(&self.gain, |value, gain| value * gain);
        Ok(smoothed)
    }
}
