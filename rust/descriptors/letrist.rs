//! LETRIST (Song, Li, Meng, Wu and Cai, 2018): quantised Gaussian derivatives, joined across scales.

use std::f64::consts::PI;
use std::sync::Arc;

use crate::error::Result;
use crate::image::Raster;
use crate::kernels::filter::Derivatives;
use crate::kernels::lanes::Smoothed;
use crate::pipeline::{
    Counter, Descriptor, Gauge, Layout, Names, Spread, Statistic, Statistics, Table, Tile,
};

pub struct Letrist {
    /// The filters of each scale, from fine to coarse, with the region's means of g and d: see
    /// [`Responses`].
    scales: Vec<(Derivatives, [Statistic; 2])>,
    ratio: f32,
    threshold: f64,
    /// For each pair of neighbouring scales, the joint counts of their quantised shape index, g and d.
    shapes: Vec<Table>,
    /// The joint counts of the quantised ratio of d to g at all scales.
    ratios: Table,
    layout: Layout,
}

/// The responses at one scale: the gradient magnitude g, the difference d of the two principal
/// curvatures, and the sum of those curvatures.
struct Responses([Raster<f32>; 3]);

impl Letrist {
    /// There are at least two `sigmas`, in ascending order.
    pub fn new(sigmas: Vec<f64>, ratio: f64, threshold: f64) -> Self {
        let mut layout = Layout::new(200 * sigmas.len());
        layout.spread = Some(Spread::Standard);
        let scales: Vec<_> =
            sigmas.iter().map(|&sigma| (Derivatives::new(sigma), [layout.mean(0), layout.mean(0)])).collect();
        let declare = |(two, (coarser, _)): (&[f64], &(Derivatives, _))| {
            layout.histogram(
                coarser.reach(),
                Names::shaped(format!("letrist_S{}_S{}", two[0], two[1]), &[3, 2, 2, 3, 2, 2]),
            )
        };
        let shapes = sigmas.windows(2).zip(&scales[1..]).map(declare).collect();
        let names = Names::shaped("letrist_ratio".to_owned(), &vec![5; scales.len()]);
        let ratios = layout.histogram(scales[scales.len() - 1].0.reach(), names);
        Self { scales, ratio: ratio as f32, threshold, shapes, ratios, layout }
    }

    fn responses(&self, tile: &Tile, statistics: &Statistics) -> Result<Arc<Vec<Responses>>> {
        tile.remember(|| {
            let image = tile.standardised(statistics.moments)?;
            self.scales.iter().map(|(filters, _)| Responses::new(&image, filters, tile)).collect()
        })
    }
}

impl Responses {
    fn new(image: &Raster<f32>, filters: &Derivatives, tile: &Tile) -> Result<Self> {
        tile.check()?;
        let [mut g, y, mut sum, mut d, yy] = filters.of(image, tile.area(filters.reach()))?;
        // A response within rounding error of zero is set to zero. Otherwise flat areas would get noisy
        // codes.
        let snap = |value: f32, centre: f32| {
            if value.abs() > Smoothed::slack(centre) { value } else { 0.0 }
        };
        g.update_with([&y, image], |x, [y, centre]| snap((x * x + y * y).sqrt(), centre));
        d.update_with([&sum, &yy, image], |xy, [xx, yy, centre]| {
            snap(((xx - yy) * (xx - yy) + 4.0 * xy * xy).sqrt(), centre)
        });
        sum.update_with([&yy, image], |xx, [yy, centre]| snap(xx + yy, centre));
        Ok(Self([g, d, sum]))
    }
}

impl Descriptor for Letrist {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn measure(&self, _: usize, tile: &Tile, statistics: &Statistics, gauge: &mut Gauge) -> Result<()> {
        for (Responses([g, d, _]), (filters, means)) in
            self.responses(tile, statistics)?.iter().zip(&self.scales)
        {
            gauge.add(means[0], tile.sum(g, filters.reach(), f64::from)?);
            gauge.add(means[1], tile.sum(d, filters.reach(), f64::from)?);
        }
        Ok(())
    }

    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()> {
        // The shape index and the ratio are arctangents. They are quantised without computing those, by
        // comparing their arguments with the tangents of the bins' edges.
        let (shape_edge, ratio) = ((PI / 6.0).tan() as f32, self.ratio);
        let ratio_edges = [1.0, 2.0, 3.0, 4.0].map(|k| (k * PI / 10.0).tan() as f32);
        let responses = self.responses(tile, statistics)?;
        let (mut ratios, mut finer) = (responses[0].0[0].map(|_| 0u32)?, None::<Raster<u16>>);
        for (scale, Responses([g, d, sum])) in responses.iter().enumerate() {
            let [g_edge, d_edge] =
                self.scales[scale].1.map(|mean| (self.threshold * statistics[mean]) as f32);
            let mut codes = Raster::new(g.rect)?;
            codes.update_with([g, d, sum], move |_, [g, d, sum]| {
                let shape = u16::from(sum > -d * shape_edge) + u16::from(sum > d * shape_edge);
                4 * shape + 2 * u16::from(g > g_edge) + u16::from(d > d_edge)
            });
            ratios.update_with([g, d], move |code, [g, d]| {
                5 * code + ratio_edges.iter().map(|edge| u32::from(ratio * d > g * edge)).sum::<u32>()
            });
            if let Some(mut finer) = finer {
                finer.join(&codes, 12);
                counter.histogram(self.shapes[scale - 1], &mut finer)?;
            }
            finer = Some(codes);
        }
        counter.histogram(self.ratios, &mut ratios)
    }
}
