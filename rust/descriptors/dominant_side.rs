//! A centre bit that is the same for an image and its negative, for CGRI-LBP and SLGP.

use crate::error::Result;
use crate::image::Raster;
use crate::kernels::lanes::Smoothed;
use crate::pipeline::{Gauge, Layout, Statistic, Statistics, Tile};

/// The region's mean splits its pixels into a bright side and a dark side. Pixels of the side that has
/// more get the bit 1. The others, and any at the mean, get 0. If both sides have equally many pixels,
/// the side that lies closer to the mean gets 1.
pub struct DominantSide {
    /// The fraction of the pixels that are above the mean, minus the fraction that are below it.
    excess: Statistic,
    /// The mean of `v * |v|` over the standardised values. It has the sign of the side that lies
    /// farther from the mean.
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
