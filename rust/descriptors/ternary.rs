//! Local Ternary Patterns (Tan and Triggs, 2010).

use super::{Descriptor, Layout, Rings, Spread, Statistics, bin_names, samples};
use crate::error::Result;
use crate::kernels::patterns::{Method::Uniform, with_code};
use crate::kernels::rules::{AtLeast, AtMost, Beyond, lowered};
use crate::parallel::{Counter, Tile};

pub struct Ternary {
    rings: Rings,
    /// In standard deviations of the region.
    threshold: f64,
    layout: Layout,
}

impl Ternary {
    pub fn new(rings: Rings, threshold: f64) -> Self {
        let tables = rings.iter().flat_map(|ring| [(ring.margin(), ring.points() + 2); 2]);
        let layout = Layout { spread: Some(Spread::Standard), ..Layout::new(2 * samples(&rings), tables) };
        Self { rings, threshold, layout }
    }
}

impl Descriptor for Ternary {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()> {
        let t = lowered(self.threshold * statistics.moments.spread);
        for (index, ring) in self.rings.iter().enumerate() {
            with_code!(ring.points() + 2, Code => {
                let [mut upper, mut lower] = match t > 0.0 {
                    true => tile.codes::<Code, 2>(tile.pixels()?, ring, Beyond(t), Uniform)?,
                    false => tile.codes(tile.pixels()?, ring, (AtLeast, AtMost), Uniform)?,
                };
                counter.histogram(2 * index, &mut upper)?;
                counter.histogram(2 * index + 1, &mut lower)?;
            });
        }
        Ok(())
    }

    fn names(&self) -> Vec<String> {
        let blocks = self.rings.iter().flat_map(|ring| [(ring, "upper"), (ring, "lower")]);
        blocks
            .flat_map(|(ring, half)| bin_names(format!("ltp_{}_{half}", ring.name()), &[ring.points() + 2]))
            .collect()
    }
}
