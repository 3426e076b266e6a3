//! Surface LBP: at each scale, eight samples give a pixel's patterns and the shape of the grey
//! surface around it.

use std::f32::consts::FRAC_1_SQRT_2;
use std::sync::Arc;

use super::{Counts, Descriptor, Layout, Rings, Spread, Statistics, bin_names, normalise};
use crate::error::Result;
use crate::image::Raster;
use crate::kernels::filter::Filter;
use crate::kernels::interpolation::map_ring;
use crate::kernels::lanes::Level;
use crate::kernels::ring::Ring;
use crate::kernels::rules::lowered;
use crate::kernels::simd::inlined;
use crate::parallel::{Counter, Mean, Moments, Tile};

const ORDER: [usize; 3] = [10, 9, 2];
const SURFACE: [usize; 3] = [6, 4, 4];
/// Each length of a run of ones, and the harmonics 2 and 4 of its direction.
const DIRECTION: [usize; 2] = [7, 2];
const BINS: [usize; 3] = [180, 96, 14];

pub struct Surface {
    /// Of eight samples and a whole radius.
    rings: Rings,
    /// For each ring, tables of order codes, surface codes and sign patterns.
    layout: Layout,
}

impl Surface {
    pub fn new(rings: Rings) -> Self {
        let tables = rings.iter().flat_map(|ring| [BINS[0], BINS[1], 256].map(|len| (ring.margin(), len)));
        let layout = Layout {
            bins: rings.len() * BINS.iter().sum::<usize>(),
            smoothing_reach: rings.iter().map(|ring| ring.margin()).max().unwrap_or(0),
            spread: Some(Spread::MeanAbsolute),
            measures: true,
            ..Layout::new(120 * rings.len(), tables)
        };
        Self { rings, layout }
    }

    /// For each ring, what [`describe_pixel`] gives on that ring's level.
    fn scales<'t>(&self, tile: &'t Tile, moments: Moments) -> Result<&'t Vec<(Raster<u32>, Raster<f32>)>> {
        tile.remember(|| {
            let image = tile.standardised(moments)?;
            let scale = |ring: &Arc<Ring>| {
                tile.check()?;
                let gaussian = Filter::gaussian(ring.radius / 3.0, ring.margin());
                let level =
                    (ring.margin() > 1).then(|| tile.smoother(&gaussian)?.smooth(&image)).transpose()?;
                map_ring(
                    level.as_ref().unwrap_or(&image),
                    ring,
                    tile.area(ring.margin()),
                    inlined!(|centre, d| describe_pixel(centre, d)),
                )
            };
            self.rings.iter().map(scale).collect()
        })
    }
}

/// The bits `[d_p >= floor]`, and their `uniform` code.
#[inline(always)]
fn pattern(d: [f32; 8], floor: f32) -> (u32, u32) {
    let (mut bits, mut ones, mut rises) = (0, 0, 0);
    for p in 0..8 {
        let (on, last) = (d[p] >= floor, d[(p + 7) % 8] >= floor);
        bits |= u32::from(on) << p;
        ones += u32::from(on);
        rises += u32::from(on & !last);
    }
    (bits, if rises <= 1 { ones } else { 9 })
}

/// How many of the `edges`, each times `unit`, are at most `value`.
#[inline(always)]
fn quantise<const N: usize>(value: f32, unit: f32, edges: [f32; N]) -> u32 {
    let mut level = 0;
    for edge in edges {
        level += u32::from(value >= edge * unit);
    }
    level
}

/// In three bytes the order code, the surface code so far, and the sign pattern; and the contrast.
#[inline(always)]
fn describe_pixel(centre: f32, d: [f32; 8]) -> (u32, f32) {
    let tie = Level::slack(centre);
    let mean_of =
        inlined!(|d: [f32; 8]| (((d[0] + d[4]) + (d[2] + d[6])) + ((d[1] + d[5]) + (d[3] + d[7]))) / 8.0);
    let length = inlined!(|x: f32, y: f32| (x * x + y * y).sqrt());
    let mean = mean_of(d);
    let ((signs, above_centre), (_, above_mean)) = (pattern(d, -tie), pattern(d, mean - tie));
    // Some sample always reaches the mean.
    let order = (above_centre * 9 + above_mean.max(1) - 1) * 2 + u32::from(centre >= -tie);

    // The ring's harmonics 0, 1 and 2 are the surface's mean curvature, its slope and its saddle.
    let (rising, falling) = (d[1] - d[5], d[3] - d[7]);
    let slope = length(
        d[0] - d[4] + FRAC_1_SQRT_2 * (rising - falling),
        d[2] - d[6] + FRAC_1_SQRT_2 * (rising + falling),
    ) / 4.0;
    let saddle = length((d[0] + d[4]) - (d[2] + d[6]), (d[1] + d[5]) - (d[3] + d[7])) / 4.0;
    let shape = quantise(mean + tie, saddle, [-2.0, -1.0, 0.0, 1.0, 2.0]);
    let bend = quantise(length(saddle, mean) + tie, slope, [0.25, 0.5, 1.0]);
    let mut magnitudes = d;
    magnitudes.iter_mut().for_each(|d| *d = d.abs());
    let contrast = mean_of(magnitudes);
    (order | (shape * 4 + bend) << 8 | signs << 16, if contrast > tie { contrast } else { 0.0 })
}

impl Descriptor for Surface {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The typical contrast is the square of its mean root, so that no hot pixel decides it.
    fn measure(&self, tile: &Tile, moments: Moments) -> Result<Vec<Mean>> {
        let scales = self.scales(tile, moments)?.iter().zip(&self.rings);
        scales
            .map(|((_, contrasts), ring)| {
                tile.mean(contrasts, ring.margin(), |contrast| contrast.sqrt().into())
            })
            .collect()
    }

    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()> {
        for (scale, (codes, contrasts)) in self.scales(tile, statistics.moments)?.iter().enumerate() {
            let byte = |index: u32| codes.map(move |code| (code >> (8 * index) & 0xff) as u16);
            let (mut surface, typical) = (byte(1)?, lowered(statistics.means[scale].powi(2)) as f32);
            surface.update(contrasts, move |code, contrast| {
                4 * code + quantise(contrast, typical, [0.5, 1.0, 2.0]) as u16
            });
            counter.histogram(3 * scale, &mut byte(0)?)?;
            counter.histogram(3 * scale + 1, &mut surface)?;
            counter.histogram(3 * scale + 2, &mut byte(2)?)?;
        }
        Ok(())
    }

    /// Square roots of shares, so that Euclidean distances suit them. Coarse scales have fewer
    /// independent pixels, and weigh less.
    fn finish(&self, counts: &Counts, out: &mut [f64]) {
        for (scale, (ring, out)) in self.rings.iter().zip(out.chunks_mut(BINS.iter().sum())).enumerate() {
            let (histograms, directions) = out.split_at_mut(BINS[0] + BINS[1]);
            let mut patterns = [0.0; 256];
            normalise(counts.table(3 * scale), histograms);
            normalise(counts.table(3 * scale + 1), &mut histograms[BINS[0]..]);
            normalise(counts.table(3 * scale + 2), &mut patterns);
            histograms.iter_mut().for_each(|share| *share = share.sqrt());
            // How strongly each run of ones prefers one axis, or two, whichever they are.
            for (harmonics, ones) in directions.chunks_mut(2).zip(1..) {
                let root =
                    |turn: u32| patterns[usize::from((u8::MAX >> (8 - ones)).rotate_left(turn))].sqrt();
                let [a, b, c, d] = [0, 1, 2, 3].map(|turn| root(turn) + root(turn + 4));
                let (second, fourth) =
                    (((a - c).powi(2) + (b - d).powi(2)).sqrt(), ((a + c) - (b + d)).abs());
                harmonics.copy_from_slice(&[second, fourth].map(|size| size * 1.5 / 8f64.sqrt()));
            }
            let weight = ring.radius.sqrt().sqrt().recip();
            out.iter_mut().for_each(|feature| *feature *= weight);
        }
    }

    fn names(&self) -> Vec<String> {
        let parts: [(_, &[usize]); 3] = [("order", &ORDER), ("shape", &SURFACE), ("direction", &DIRECTION)];
        let blocks = self.rings.iter().flat_map(|ring| parts.map(|(part, shape)| (ring.radius, part, shape)));
        blocks
            .flat_map(|(radius, part, shape)| bin_names(format!("surface_R{radius}_{part}"), shape))
            .collect()
    }
}
