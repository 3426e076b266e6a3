//! Median Robust Extended LBP (Liu, Lao, Fieguth, Guo, Wang and Pietikäinen, 2016).
//!
//! Rings sample median-filtered images, and each pixel gets three codes. NI compares the samples with
//! their mean, RD compares them with the next ring inwards, and CI compares the centre with its mean
//! over the region.

use std::sync::Arc;

use crate::error::Result;
use crate::image::Raster;
use crate::kernels::interpolation::interpolated;
use crate::kernels::lanes::Smoothed;
use crate::kernels::median::Median;
use crate::kernels::patterns::{Method::Uniform, codes_of_patterns};
use crate::kernels::ring::{Ring, Rings};
use crate::pipeline::{
    Counter, Descriptor, Gauge, Layout, Names, Spread, Statistic, Statistics, Table, Tile,
};

pub struct MedianRobust {
    scales: Vec<Scale>,
    /// The 3x3 median filter, whose result replaces the centre pixel.
    centre: Median,
    /// Whether non-uniform codes are told apart by their number of ones.
    num: bool,
    /// The number of codes of one ring.
    levels: usize,
    layout: Layout,
}

struct Scale {
    ring: Arc<Ring>,
    /// The filter whose result the ring samples.
    median: Median,
    mean_centre: Statistic,
    /// The joint counts of NI, RD and CI.
    table: Table,
}

impl MedianRobust {
    /// The rings must have even, ascending radii, and the same number of samples, at most 16.
    pub fn new(rings: Rings, num: bool) -> Self {
        let points = rings[0].points();
        let (levels, method) = if num { (2 * (points - 1), "num") } else { (points + 2, "uniform") };
        let mut layout = Layout::new(300 * rings.len());
        layout.spread = Some(Spread::Standard);
        let declare = |ring: Arc<Ring>| {
            let (median, names) =
                (Median::new(ring.margin() + 1), format!("mrelbp_{}_{method}", ring.name()));
            let table =
                layout.histogram(ring.margin() + median.reach(), Names::shaped(names, &[levels, levels, 2]));
            Scale { ring, median, mean_centre: layout.mean(0), table }
        };
        Self { scales: rings.into_iter().map(declare).collect(), centre: Median::new(3), num, levels, layout }
    }

    /// Returns the code of the pattern whose bit `p` is `samples[p] >= references[p]`.
    fn codes<'a>(
        &self,
        samples: &[Raster<f32>],
        references: impl Iterator<Item = &'a Raster<f32>>,
    ) -> Result<Raster<u16>> {
        let mut bits = Raster::<u16>::new(samples[0].rect)?;
        bits.fill(0);
        for (sample, reference) in samples.iter().zip(references) {
            bits.update_with([sample, reference], |bits, [sample, reference]| {
                bits << 1 | u16::from(sample >= Smoothed::floor(reference))
            });
        }
        let points = samples.len() as u16;
        let mut codes = codes_of_patterns(&bits, u32::from, samples.len(), Uniform)?;
        if self.num {
            codes.update(
                &bits,
                move |code, bits| if code > points { points + bits.count_ones() as u16 - 1 } else { code },
            );
        }
        Ok(codes)
    }
}

impl Descriptor for MedianRobust {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn measure(&self, _: usize, tile: &Tile, statistics: &Statistics, gauge: &mut Gauge) -> Result<()> {
        let centres = self.centre.apply(&tile.standardised(statistics.moments)?, tile.area(1))?;
        for scale in &self.scales {
            gauge.add(scale.mean_centre, tile.sum(&centres, scale.table.margin, f64::from)?);
        }
        Ok(())
    }

    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()> {
        let image = tile.standardised(statistics.moments)?;
        let centres = self.centre.apply(&image, tile.area(1))?;
        let mut inner: Vec<Raster<f32>> = Vec::new();
        for Scale { ring, median, mean_centre, table } in &self.scales {
            tile.check()?;
            let area = tile.area(table.margin);
            let filtered =
                median.apply(&image, if area.is_empty() { area } else { area.grow(ring.margin()) })?;
            let samples =
                ring.taps.iter().map(|tap| interpolated(&filtered, tap, area)).collect::<Result<Vec<_>>>()?;
            let mut mean = samples[0].map(|_| 0.0)?;
            let share = 1.0 / samples.len() as f32;
            samples.iter().for_each(|sample| mean.update(sample, |mean, sample| mean + sample * share));

            // Join NI, RD and CI, in that order. The innermost ring's RD compares with the centre.
            let mut codes = self.codes(&samples, std::iter::repeat(&mean))?;
            codes.join(&self.codes(&samples, inner.iter().chain(std::iter::repeat(&centres)))?, self.levels);
            let floor = Smoothed::floor(statistics[*mean_centre] as f32);
            codes.update(&centres, move |code, centre| code.wrapping_mul(2) + u16::from(centre >= floor));
            counter.histogram(*table, &mut codes)?;
            inner = samples;
        }
        Ok(())
    }
}
