//! Surface LBP: at each scale, eight samples give a pixel's patterns and the shape of the grey
//! surface around it.

use std::f32::consts::FRAC_1_SQRT_2;
use std::sync::Arc;

use bytemuck::Pod;

use crate::error::Result;
use crate::image::Raster;
use crate::kernels::filter::Filter;
use crate::kernels::interpolation::map_ring;
use crate::kernels::lanes::Smoothed;
use crate::kernels::patterns::Method::{NriUniform, Uniform};
use crate::kernels::patterns::codes_of_patterns;
use crate::kernels::ring::{Ring, Rings};
use crate::kernels::rules::lowered;
use crate::pipeline::{
    Block, Counter, Descriptor, Gauge, Layout, Names, Spread, Statistic, Statistics, Table, Tile, shares,
};
use crate::simd::{inlined, vectorized};

pub struct Surface {
    scales: Vec<Scale>,
    layout: Layout,
}

struct Scale {
    /// A ring of eight samples, with an integer radius.
    ring: Arc<Ring>,
    /// The mean of the contrast's square root.
    root_contrast: Statistic,
    order: (Table, Block),
    shape: (Table, Block),
    /// The counts of the signs' `nri_uniform` codes, and the measures of direction made from them.
    direction: (Table, Block),
}

/// What [`describe_pixel`] gives for each pixel at one scale.
type Pixels = (Raster<u32>, Raster<f32>);

impl Surface {
    pub fn new(rings: Rings) -> Self {
        let mut layout = Layout::new(120 * rings.len());
        layout.spread = Some(Spread::MeanAbsolute);
        layout.smoothing_reach = rings.iter().map(|ring| ring.margin()).max().unwrap_or(0);
        let declare = |ring: Arc<Ring>| {
            let mut part = |name: &str, counters: usize, shape: &[usize]| {
                let names = Names::shaped(format!("surface_R{}_{name}", ring.radius), shape);
                (layout.table(ring.margin(), counters), layout.block(names))
            };
            let (order, shape) =
                (part("order", 10 * 9 * 2, &[10, 9, 2]), part("shape", 6 * 4 * 4, &[6, 4, 4]));
            let direction = part("direction", 59, &[7, 2]);
            Scale { ring, root_contrast: layout.mean(0), order, shape, direction }
        };
        Self { scales: rings.into_iter().map(declare).collect(), layout }
    }

    /// Describes each pixel at each scale.
    fn pixels(&self, tile: &Tile, statistics: &Statistics) -> Result<Arc<Vec<Pixels>>> {
        tile.remember(|| {
            let image = tile.standardised(statistics.moments)?;
            self.scales
                .iter()
                .map(|scale| scale.map(tile, &image, inlined!(|centre, d| describe_pixel(centre, d))))
                .collect()
        })
    }
}

impl Scale {
    /// Smooths the image in proportion to the radius, and applies `f` to each pixel and its differences.
    fn map<T: Pod>(
        &self,
        tile: &Tile,
        image: &Raster<f32>,
        f: impl Fn(f32, [f32; 8]) -> (T, f32),
    ) -> Result<(Raster<T>, Raster<f32>)> {
        let (ring, smoothed) = (&self.ring, smoothed_for(&self.ring, tile, image)?);
        map_ring(smoothed.as_ref().unwrap_or(image), ring, tile.area(ring.margin()), f)
    }
}

#[inline(always)]
fn mean_of(d: [f32; 8]) -> f32 {
    (((d[0] + d[4]) + (d[2] + d[6])) + ((d[1] + d[5]) + (d[3] + d[7]))) / 8.0
}

/// The mean of `|d|`, or 0 if that is within rounding error of zero.
#[inline(always)]
fn contrast(centre: f32, mut d: [f32; 8]) -> f32 {
    d.iter_mut().for_each(|d| *d = d.abs());
    if mean_of(d) > Smoothed::slack(centre) { mean_of(d) } else { 0.0 }
}

/// The image, smoothed in proportion to the ring's radius, or `None` for a radius of 1, which needs
/// none.
pub(super) fn smoothed_for(ring: &Ring, tile: &Tile, image: &Raster<f32>) -> Result<Option<Raster<f32>>> {
    tile.check()?;
    let gaussian = Filter::gaussian(ring.radius / 3.0, ring.margin());
    (ring.margin() > 1).then(|| tile.smoother(&gaussian)?.smooth(image)).transpose()
}

/// The pattern whose bit `p` is `d[p] >= floor`.
#[inline(always)]
pub(super) fn pattern(d: [f32; 8], floor: f32) -> u32 {
    let mut bits = 0;
    for (p, d) in d.into_iter().enumerate() {
        bits |= u32::from(d >= floor) << p;
    }
    bits
}

/// How many of the `edges`, each times `unit`, are at most `value`.
#[inline(always)]
pub(super) fn quantise<const N: usize>(value: f32, unit: f32, edges: [f32; N]) -> u32 {
    let mut level = 0;
    for edge in edges {
        level += u32::from(value >= edge * unit);
    }
    level
}

/// Returns four bytes packed in a `u32`, and the contrast. From the lowest, the bytes are: the pattern
/// of samples that reach the centre, the pattern of those that reach the ring's mean, the shape code
/// without its contrast, and whether the centre reaches the region's mean.
#[inline(always)]
fn describe_pixel(centre: f32, d: [f32; 8]) -> (u32, f32) {
    let tie = Smoothed::slack(centre);
    let length = inlined!(|x: f32, y: f32| (x * x + y * y).sqrt());
    let mean = mean_of(d);
    let order = pattern(d, -tie) | pattern(d, mean - tie) << 8 | u32::from(centre >= -tie) << 24;

    // Harmonics 0, 1 and 2 round the ring measure the surface's mean curvature, its slope, and how
    // saddle-shaped it is.
    let (rising, falling) = (d[1] - d[5], d[3] - d[7]);
    let slope = length(
        d[0] - d[4] + FRAC_1_SQRT_2 * (rising - falling),
        d[2] - d[6] + FRAC_1_SQRT_2 * (rising + falling),
    ) / 4.0;
    let saddle = length((d[0] + d[4]) - (d[2] + d[6]), (d[1] + d[5]) - (d[3] + d[7])) / 4.0;
    let shape = quantise(mean + tie, saddle, [-2.0, -1.0, 0.0, 1.0, 2.0]);
    let bend = quantise(length(saddle, mean) + tie, slope, [0.25, 0.5, 1.0]);
    (order | (shape * 4 + bend) << 16, contrast(centre, d))
}

impl Descriptor for Surface {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn measure(&self, _: usize, tile: &Tile, statistics: &Statistics, gauge: &mut Gauge) -> Result<()> {
        let mut add = |scale: &Scale, contrasts: &Raster<f32>| {
            let sum = tile.sum(contrasts, scale.ring.margin(), |contrast| contrast.sqrt().into());
            sum.map(|sum| gauge.add(scale.root_contrast, sum))
        };
        if tile.has_memory() {
            let pixels = self.pixels(tile, statistics)?;
            return self
                .scales
                .iter()
                .zip(pixels.iter())
                .try_for_each(|(scale, (_, contrasts))| add(scale, contrasts));
        }
        // This tile cannot cache its codes for the counting pass, so only the contrast is computed.
        let image = tile.standardised(statistics.moments)?;
        let contrast = inlined!(|centre, d| (0u8, contrast(centre, d)));
        self.scales.iter().try_for_each(|scale| add(scale, &scale.map(tile, &image, contrast)?.1))
    }

    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()> {
        for ((bytes, contrasts), scale) in self.pixels(tile, statistics)?.iter().zip(&self.scales) {
            let mut turned = codes_of_patterns::<_, u8>(bytes, |bytes| bytes, 8, NriUniform)?;
            let mut order = codes_of_patterns::<_, u8>(bytes, |bytes| bytes >> 8, 8, Uniform)?;
            order.update(&turned, |to_mean, turned| {
                // Eight `nri_uniform` codes share each `uniform` code from 1 to 7.
                let to_centre = turned.min(58).div_ceil(8) + u8::from(turned == 58);
                // Some sample always reaches the ring's mean, so that pattern's code is never 0.
                9 * to_centre + to_mean.clamp(1, 9) - 1
            });
            order.update(bytes, |code, bytes| (2 * code).wrapping_add((bytes >> 24) as u8));
            counter.histogram(scale.order.0, &mut order)?;

            // The typical contrast is the squared mean of its square root, which a few strong edges
            // cannot dominate.
            let typical = lowered(statistics[scale.root_contrast].powi(2)) as f32;
            let mut shape =
                contrasts.map(move |contrast| quantise(contrast, typical, [0.5, 1.0, 2.0]) as u8)?;
            shape.update(bytes, |strength, bytes| ((bytes >> 16) as u8) << 2 | strength);
            counter.histogram(scale.shape.0, &mut shape)?;
            counter.histogram(scale.direction.0, &mut turned)?;
        }
        Ok(())
    }

    /// The features are square roots of shares, so that Euclidean distances suit them. Coarse scales
    /// have fewer independent pixels, and so get less weight.
    fn finish(&self, counts: &[u64], features: &mut [f64]) {
        for scale in &self.scales {
            let weight = scale.ring.radius.sqrt().sqrt().recip();
            for (table, block) in [scale.order, scale.shape] {
                let out = &mut features[block];
                shares(&counts[table], out);
                vectorized(inlined!(move || out.iter_mut().for_each(|share| *share = share.sqrt() * weight)));
            }
            let (counts, out) = (&counts[scale.direction.0], &mut features[scale.direction.1]);
            vectorized(inlined!(move || directions(counts, weight, out)));
        }
    }
}

/// For each length of a run of ones, writes how strongly such patterns prefer one axis, and how
/// strongly two perpendicular axes, whichever those are. The two measures are the magnitudes of
/// harmonics 2 and 4 of the square roots of the shares of the pattern's eight rotations.
#[inline(always)]
fn directions(counts: &[u64], weight: f64, out: &mut [f64]) {
    let total = counts.iter().sum::<u64>() as f64;
    for (harmonics, ones) in out.chunks_mut(2).zip(1..) {
        let count = |start: usize| counts[8 * ones - 7 + (8 - start) % 8];
        let mut roots = [0.0; 8];
        roots.iter_mut().zip(0..).for_each(|(root, start)| *root = count(start) as i64 as f64);
        roots.iter_mut().for_each(|root| *root = (*root / total).sqrt());
        let (a, b, c, d) =
            (roots[0] + roots[4], roots[1] + roots[5], roots[2] + roots[6], roots[3] + roots[7]);
        let (second, fourth) = (((a - c).powi(2) + (b - d).powi(2)).sqrt(), ((a + c) - (b + d)).abs());
        harmonics.copy_from_slice(&[second, fourth].map(|size| size * 1.5 / 8f64.sqrt() * weight));
    }
}
