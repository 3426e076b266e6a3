//! Local Ternary Patterns (Tan and Triggs, 2010).

use std::sync::Arc;

use crate::error::Result;
use crate::kernels::ring::{Ring, Rings, samples};
use crate::kernels::rules::{AtLeast, AtMost, Beyond, lowered};
use crate::pipeline::{Counter, Descriptor, Layout, Names, Spread, Statistics, Table, Tile};

pub struct Ternary {
    /// Each ring, with the tables of its upper and its lower codes.
    rings: Vec<(Arc<Ring>, [Table; 2])>,
    /// The threshold, in standard deviations of the region.
    threshold: f64,
    layout: Layout,
}

impl Ternary {
    pub fn new(rings: Rings, threshold: f64) -> Self {
        let mut layout = Layout::new(2 * samples(&rings));
        layout.spread = Some(Spread::Standard);
        let declare = |ring: Arc<Ring>| {
            let names = |half| Names::shaped(format!("ltp_{}_{half}", ring.name()), &[ring.points() + 2]);
            let tables = ["upper", "lower"].map(|half| layout.histogram(ring.margin(), names(half)));
            (ring, tables)
        };
        Self { rings: rings.into_iter().map(declare).collect(), threshold, layout }
    }
}

impl Descriptor for Ternary {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()> {
        let t = lowered(self.threshold * statistics.moments.spread);
        for (ring, tables) in &self.rings {
            let [mut upper, mut lower] = match t > 0.0 {
                true => tile.uniform(tile.pixels()?, ring, Beyond(t))?,
                false => tile.uniform(tile.pixels()?, ring, (AtLeast, AtMost))?,
            };
            counter.histogram_of_planes(tables[0], &mut upper)?;
            counter.histogram_of_planes(tables[1], &mut lower)?;
        }
        Ok(())
    }
}
