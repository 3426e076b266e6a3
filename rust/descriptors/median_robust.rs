//! Median Robust Extended LBP (Liu, Lao, Fieguth, Guo, Wang and Pietikäinen, 2016).

use super::{Descriptor, Layout, Rings, Spread, Statistics, bin_names};
use crate::error::Result;
use crate::image::Raster;
use crate::kernels::interpolation::interpolated;
use crate::kernels::lanes::Level;
use crate::kernels::median::Median;
use crate::parallel::{Counter, Mean, Moments, Tile};

pub struct MedianRobust {
    /// Of even, ascending radii, with equally many samples: at most 16.
    rings: Rings,
    centre: Median,
    medians: Vec<Median>,
    /// Whether non-uniform codes are told apart by their number of ones.
    num: bool,
    levels: usize,
    layout: Layout,
}

impl MedianRobust {
    pub fn new(rings: Rings, num: bool) -> Self {
        let points = rings[0].points();
        let levels = if num { 2 * (points - 1) } else { points + 2 };
        let tables = rings.iter().map(|ring| (ring.margin() * 3 / 2, 2 * levels * levels));
        let layout = Layout {
            spread: Some(Spread::Standard),
            measures: true,
            ..Layout::new(300 * rings.len(), tables)
        };
        let medians = rings.iter().map(|ring| Median::new(ring.margin() + 1)).collect();
        Self { rings, centre: Median::new(3), medians, num, levels, layout }
    }

    /// The label of the bits `[sample >= reference]`.
    fn labels<'a>(
        &self,
        samples: &[Raster<f32>],
        references: impl Iterator<Item = &'a Raster<f32>>,
    ) -> Result<Raster<u16>> {
        let mut bits = Raster::<u16>::new(samples[0].rect)?;
        bits.fill(0);
        for (sample, reference) in samples.iter().zip(references) {
            bits.update_with([sample, reference], |bits, [sample, reference]| {
                bits << 1 | u16::from(sample >= Level::floor(reference))
            });
        }
        let (points, num) = (samples.len() as u16, self.num);
        bits.map(move |bits| {
            let (ones, rises) =
                (bits.count_ones() as u16, (bits & !(bits << 1 | bits >> (points - 1))).count_ones());
            if rises <= 1 {
                ones
            } else if num {
                points + ones - 1
            } else {
                points + 1
            }
        })
    }
}

impl Descriptor for MedianRobust {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn measure(&self, tile: &Tile, moments: Moments) -> Result<Vec<Mean>> {
        let centres = self.centre.apply(&tile.standardised(moments)?, tile.area(1))?;
        self.layout.tables.iter().map(|table| tile.mean(&centres, table.margin, f64::from)).collect()
    }

    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()> {
        let image = tile.standardised(statistics.moments)?;
        let centres = self.centre.apply(&image, tile.area(1))?;
        let mut inner: Vec<Raster<f32>> = Vec::new();
        for (table, (ring, median)) in self.rings.iter().zip(&self.medians).enumerate() {
            tile.check()?;
            let area = tile.area(self.layout.tables[table].margin);
            let filtered =
                median.apply(&image, if area.is_empty() { area } else { area.grow(ring.margin()) })?;
            let samples =
                ring.taps.iter().map(|tap| interpolated(&filtered, tap, area)).collect::<Result<Vec<_>>>()?;
            let mut mean = samples[0].map(|_| 0.0)?;
            let share = 1.0 / samples.len() as f32;
            samples.iter().for_each(|sample| mean.update(sample, |mean, sample| mean + sample * share));

            // NI compares with the ring's mean, RD with the ring inside it, and CI is the centre bit.
            let mut codes = self.labels(&samples, std::iter::repeat(&mean))?;
            codes.join(&self.labels(&samples, inner.iter().chain(std::iter::repeat(&centres)))?, self.levels);
            let floor = Level::floor(statistics.means[table] as f32);
            codes.update(&centres, move |code, centre| code.wrapping_mul(2) + u16::from(centre >= floor));
            counter.histogram(table, &mut codes)?;
            inner = samples;
        }
        Ok(())
    }

    fn names(&self) -> Vec<String> {
        let method = if self.num { "num" } else { "uniform" };
        self.rings
            .iter()
            .flat_map(|ring| {
                bin_names(format!("mrelbp_{}_{method}", ring.name()), &[self.levels, self.levels, 2])
            })
            .collect()
    }
}
