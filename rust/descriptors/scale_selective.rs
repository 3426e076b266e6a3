//! Scale-selective LBP (Guo, Wang, Zhou and You, 2016). It counts CLBP's patterns at several *levels*
//! of Gaussian smoothing. A feature is the frequency of one learnt, dominant pattern, at the level
//! where that is highest.
//!
//! Each ring has two *channels*: its sign pattern S and its magnitude pattern M, each joined with the
//! centre bit C.

use std::sync::Arc;

use crate::error::Result;
use crate::image::{Item, Raster};
use crate::kernels::dictionaries::Selection;
use crate::kernels::filter::Filter;
use crate::kernels::lanes::{Pixels, Smoothed};
use crate::kernels::patterns::Method::Ror;
use crate::kernels::ring::{Ring, Rings, samples};
use crate::kernels::rules::{AtLeast, Magnitude, lowered};
use crate::parallel::Workers;
use crate::pipeline::cells::sparse::{self, Take};
use crate::pipeline::{
    Block, Counter, Descriptor, Gauge, Layout, Names, Region, Spread, Statistic, Statistics, Table, Tile,
};

pub struct ScaleSelective {
    /// For each level, each ring's statistics and tables. The first level is the image itself.
    levels: Vec<Vec<Scale>>,
    gaussian: Filter,
    /// The kept codes and the features of each channel: S/C and then M/C, ring by ring. Every level has
    /// a table for each channel, in the same order.
    channels: Vec<(Selection, Block)>,
    layout: Layout,
}

struct Scale {
    ring: Arc<Ring>,
    mean_magnitude: Statistic,
    mean_centre: Statistic,
    tables: [Table; 2],
}

impl ScaleSelective {
    /// `count` is the number of levels, and rings have at most 24 samples. `kept` lists the codes that
    /// each channel keeps, as `2 * pattern + C`.
    pub fn new(rings: Rings, count: usize, gaussian: Filter, kept: Vec<Vec<u32>>) -> Self {
        let mut layout = Layout::new(6 * count * samples(&rings));
        (layout.spread, layout.smoothing_reach) = (Some(Spread::Standard), (count - 1) * gaussian.reach());
        let mut declare = |(ring, kept): (&Arc<Ring>, &[Vec<u32>])| Scale {
            ring: ring.clone(),
            mean_magnitude: layout.mean(0),
            mean_centre: layout.mean(0),
            tables: [0, 1].map(|k| layout.table(ring.margin(), kept[k].len() + 1)),
        };
        let levels =
            (0..count).map(|_| rings.iter().zip(kept.chunks(2)).map(&mut declare).collect()).collect();
        let channels = kept.into_iter().enumerate().map(|(k, codes)| {
            let (prefix, selection) =
                (format!("sslbp_{}_{}", rings[k / 2].name(), ["S", "M"][k % 2]), Selection::new(&codes));
            let name = move |code: &u32| format!("{prefix}_{}_{}", code / 2, code % 2);
            (selection, layout.block(Names::listed(codes.len(), move || codes.iter().map(&name).collect())))
        });
        Self { levels, gaussian, channels: channels.collect(), layout }
    }

    /// Calls `visit` for each ring at each level, with that level's image both as values and ready for
    /// sampling.
    fn each_scale(
        &self,
        tile: &Tile,
        statistics: &Statistics,
        mut visit: impl FnMut(&Scale, &Raster<f32>, &Pixels) -> Result<()>,
    ) -> Result<()> {
        let mut image = tile.standardised(statistics.moments)?;
        self.levels[0].iter().try_for_each(|scale| visit(scale, &image, tile.pixels()?))?;
        let smoother = tile.smoother(&self.gaussian)?;
        for scales in &self.levels[1..] {
            image = smoother.smooth(&image)?;
            let pixels = Pixels::Smoothed(Smoothed::new(image.map(|value| value)?)?);
            scales.iter().try_for_each(|scale| visit(scale, &image, &pixels))?;
        }
        Ok(())
    }

    fn code(&self, tile: &Tile, statistics: &Statistics, take: &mut Take) -> Result<()> {
        self.each_scale(tile, statistics, |scale, image, pixels| {
            let rules = (AtLeast, Magnitude(lowered(statistics[scale.mean_magnitude])));
            let floor = Smoothed::floor(statistics[scale.mean_centre] as f32);
            for (table, mut codes) in
                scale.tables.into_iter().zip(tile.codes(pixels, &scale.ring, rules, Ror)?)
            {
                codes.update(image, move |code: u32, centre| code << 1 | u32::from(centre >= floor));
                take(table, codes)?;
            }
            Ok(())
        })
    }

    /// The input for learning which codes to keep. For each channel, returns every code that occurs in
    /// the item, with its greatest share of the pixels at any level.
    pub fn shares_of_all(&self, item: &Item, workers: Workers) -> Result<Vec<Vec<(u32, f64)>>> {
        let region = Region::whole(self, item, workers)?;
        let tables = sparse::count(&region, |tile, statistics, take| self.code(tile, statistics, take))?;
        let mut channels = vec![Vec::new(); self.channels.len()];
        for (index, counts) in tables.into_iter().enumerate() {
            let total = counts.iter().map(|&(_, count)| count).sum::<u64>() as f64;
            let shares = counts.into_iter().map(|(code, count)| (code, count as f64 / total));
            sparse::merge(&mut channels[index % self.channels.len()], shares, f64::max);
        }
        Ok(channels)
    }
}

impl Descriptor for ScaleSelective {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn measure(&self, _: usize, tile: &Tile, statistics: &Statistics, gauge: &mut Gauge) -> Result<()> {
        self.each_scale(tile, statistics, |scale, image, pixels| {
            gauge.add(scale.mean_magnitude, tile.sum_magnitudes(pixels, &scale.ring)?);
            gauge.add(scale.mean_centre, tile.sum(image, scale.ring.margin(), f64::from)?);
            Ok(())
        })
    }

    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()> {
        self.code(tile, statistics, &mut |table, codes| {
            let (selection, _) = &self.channels[table.index % self.channels.len()];
            counter.histogram(table, &mut selection.bins(&codes, tile.area(table.margin))?)
        })
    }

    /// Each feature is the square root of its code's greatest share at any level. A table's last bin
    /// holds the codes that are not kept, and counts only towards the total.
    fn finish(&self, counts: &[u64], features: &mut [f64]) {
        for &table in &self.layout.tables {
            let (_, block) = self.channels[table.index % self.channels.len()];
            let (total, is_first) =
                (counts[table].iter().sum::<u64>() as f64, table.index < self.channels.len());
            for (feature, &count) in features[block].iter_mut().zip(&counts[table]) {
                let root = (count as i64 as f64 / total).sqrt();
                *feature = if is_first || root > *feature { root } else { *feature };
            }
        }
    }
}
