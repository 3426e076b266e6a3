//! A centre bit that inverting the grey scale leaves alone, for CGRI-LBP and SLGP.

use crate::error::Result;
use crate::image::Raster;
use crate::kernels::lanes::Smoothed;
use crate::pipeline::{Gauge, Layout, Statistic, Statistics, Tile};

/// The region's mean splits its pixels. Those of the larger side get 1; the rest, and any at the
/// mean, get 0. If the sides are equally large, the one that lies closer to the mean is taken.
pub struct DominantSide {
    /// The share of the pixels above the mean, less that of those below.
    excess: Statistic,
    /// The mean of `v |v|`, which has the sign of the side that reaches farther.
    reach: Statistic,
}

impl DominantSide {
    pub fn new(layout: &mut Layout) -> Self {
        Self { excess: layout.mean(0), reach: layout.mean(0) }
    }

    /// `image` is the standardised tile.
    pub fn measure(&self, image: &Raster<f32>, tile: &Tile, gauge: &mut Gauge) -> Result<()> {
        let tie = Smoothed::slack(0.0);
        let sides = image.map(move |v| f32::from(i8::from(v > tie) - i8::from(v < -tie)))?;
        gauge.add(self.excess, tile.sum(&sides, 0, f64::from)?);
        gauge.add(self.reach, tile.sum(image, 0, |v| f64::from(v * v.abs()))?);
        Ok(())
    }

    pub fn bits(&self, image: &Raster<f32>, statistics: &Statistics) -> Result<Raster<u8>> {
        let (excess, tie) = (statistics[self.excess], Smoothed::slack(0.0));
        let is_dark = if excess == 0.0 { statistics[self.reach] > tie.into() } else { excess < 0.0 };
        let sign = if is_dark { -1.0 } else { 1.0 };
        image.map(move |v| u8::from(sign * v > tie))
    }
}
