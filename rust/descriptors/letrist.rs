//! LETRIST (Song, Li, Meng, Wu and Cai, 2018): quantised Gaussian derivatives, joined across scales.

use std::f64::consts::PI;

use super::{Descriptor, Layout, Spread, Statistics, bin_names};
use crate::error::Result;
use crate::image::Raster;
use crate::kernels::filter::Derivatives;
use crate::kernels::lanes::Level;
use crate::parallel::{Counter, Mean, Moments, Tile};

pub struct Letrist {
    /// Ascending.
    sigmas: Vec<f64>,
    filters: Vec<Derivatives>,
    ratio: f32,
    threshold: f64,
    /// A table for each two neighbouring scales, and then one for all.
    layout: Layout,
}

/// At one scale: the gradient g, the difference d of the curvatures, and their sum.
struct Responses([Raster<f32>; 3]);

impl Letrist {
    pub fn new(sigmas: Vec<f64>, ratio: f64, threshold: f64) -> Self {
        let filters: Vec<_> = sigmas.iter().map(|&sigma| Derivatives::new(sigma)).collect();
        let all = (filters[filters.len() - 1].reach(), 5usize.pow(sigmas.len() as u32));
        let tables = filters[1..].iter().map(|filters| (filters.reach(), 144)).chain([all]);
        let layout = Layout {
            spread: Some(Spread::Standard),
            measures: true,
            ..Layout::new(200 * sigmas.len(), tables)
        };
        Self { filters, sigmas, ratio: ratio as f32, threshold, layout }
    }

    fn responses<'t>(&self, tile: &'t Tile, moments: Moments) -> Result<&'t Vec<Responses>> {
        tile.remember(|| {
            let image = tile.standardised(moments)?;
            self.filters.iter().map(|filters| Responses::new(&image, filters, tile)).collect()
        })
    }
}

impl Responses {
    fn new(image: &Raster<f32>, filters: &Derivatives, tile: &Tile) -> Result<Self> {
        tile.check()?;
        let [mut g, y, mut sum, mut d, yy] = filters.of(image, tile.area(filters.reach()))?;
        // What is within rounding of zero is zero, or flat areas would give noise.
        let snap = |value: f32, centre: f32| {
            if value.abs() > Level::slack(centre) { value } else { 0.0 }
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

    fn measure(&self, tile: &Tile, moments: Moments) -> Result<Vec<Mean>> {
        let scales = self.responses(tile, moments)?.iter().zip(&self.filters);
        scales
            .flat_map(|(Responses([g, d, _]), filters)| {
                [g, d].map(|values| tile.mean(values, filters.reach(), f64::from))
            })
            .collect()
    }

    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()> {
        // The levels of an arctangent are found by comparing with the tangents of their edges.
        let (shape_edge, ratio) = ((PI / 6.0).tan() as f32, self.ratio);
        let ratio_edges = [1.0, 2.0, 3.0, 4.0].map(|k| (k * PI / 10.0).tan() as f32);
        let responses = self.responses(tile, statistics.moments)?;
        let (mut ratios, mut finer) = (responses[0].0[0].map(|_| 0u32)?, None::<Raster<u16>>);
        for (scale, Responses([g, d, sum])) in responses.iter().enumerate() {
            let [g_edge, d_edge] = [0, 1].map(|k| (self.threshold * statistics.means[2 * scale + k]) as f32);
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
                counter.histogram(scale - 1, &mut finer)?;
            }
            finer = Some(codes);
        }
        counter.histogram(responses.len() - 1, &mut ratios)
    }

    fn names(&self) -> Vec<String> {
        let pairs = self
            .sigmas
            .windows(2)
            .flat_map(|two| bin_names(format!("letrist_S{}_S{}", two[0], two[1]), &[3, 2, 2, 3, 2, 2]));
        pairs.chain(bin_names("letrist_ratio".to_owned(), &vec![5; self.sigmas.len()])).collect()
    }
}
