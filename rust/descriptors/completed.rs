//! Completed LBP (Guo, Zhang and Zhang, 2010): codes of the signs S, the magnitudes M and the centre C.

use std::sync::Arc;

use crate::error::Result;
use crate::image::with_code;
use crate::kernels::patterns::Method::Uniform;
use crate::kernels::ring::{Ring, Rings, samples};
use crate::kernels::rules::{AtLeast, Magnitude, lowered};
use crate::pipeline::{
    Block, Counter, Descriptor, Gauge, Layout, Names, Spread, Statistic, Statistics, Table, Tile, pool,
    shares,
};

pub struct Completed {
    scales: Vec<Scale>,
    layout: Layout,
}

struct Scale {
    ring: Arc<Ring>,
    mean_magnitude: Statistic,
    /// The joint counts of S, M and C.
    joint: Table,
    /// The histograms that the scheme asks for. Each has its number of levels of S, M and C, with 1 for
    /// a part that it leaves out.
    histograms: Vec<([usize; 3], Block)>,
}

impl Completed {
    /// In `scheme`, `_` separates histograms and `/` joins the parts of one. `S_M/C` is a histogram of
    /// S and a joint histogram of M and C.
    pub fn new(rings: Rings, scheme: &str) -> Self {
        let mut layout = Layout::new(3 * samples(&rings));
        layout.spread = Some(Spread::Standard);
        let declare = |ring: Arc<Ring>| {
            let n = ring.points() + 2;
            let (mean_magnitude, joint) = (layout.mean(0), layout.table(ring.margin(), n * n * 2));
            let histogram = |parts: &str| {
                let shape = [('S', n), ('M', n), ('C', 2)]
                    .map(|(part, levels)| if parts.contains(part) { levels } else { 1 });
                let axes: Vec<_> = shape.into_iter().filter(|&levels| levels > 1).collect();
                (
                    shape,
                    layout.block(Names::shaped(
                        format!("clbp_{}_{}", ring.name(), parts.replace('/', "")),
                        &axes,
                    )),
                )
            };
            let histograms = scheme.split('_').map(histogram).collect();
            Scale { ring, mean_magnitude, joint, histograms }
        };
        Self { scales: rings.into_iter().map(declare).collect(), layout }
    }
}

impl Descriptor for Completed {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn measure(&self, _: usize, tile: &Tile, _: &Statistics, gauge: &mut Gauge) -> Result<()> {
        for scale in &self.scales {
            gauge.add(scale.mean_magnitude, tile.sum_magnitudes(tile.pixels()?, &scale.ring)?);
        }
        Ok(())
    }

    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()> {
        let centres = tile.centre_bits(statistics.moments)?;
        for Scale { ring, mean_magnitude, joint, .. } in &self.scales {
            let rules = (AtLeast, Magnitude(lowered(statistics[*mean_magnitude])));
            with_code!(joint.len, Code => {
                let [mut codes, magnitudes] = tile.codes::<Code, 2>(tile.pixels()?, ring, rules, Uniform)?;
                codes.join(&magnitudes, ring.points() + 2);
                codes.join(&centres, 2);
                counter.histogram(*joint, &mut codes)?;
            });
        }
        Ok(())
    }

    fn finish(&self, counts: &[u64], features: &mut [f64]) {
        for scale in &self.scales {
            let n = scale.ring.points() + 2;
            for &([signs, magnitudes, centres], block) in &scale.histograms {
                let bin = |joint: usize| {
                    let (s, m, c) = (joint / 2 / n, joint / 2 % n, joint % 2);
                    (s % signs * magnitudes + m % magnitudes) * centres + c % centres
                };
                if signs * magnitudes * centres == scale.joint.len {
                    shares(&counts[scale.joint], &mut features[block]);
                } else {
                    pool(&counts[scale.joint], bin, &mut features[block]);
                }
            }
        }
    }
}
