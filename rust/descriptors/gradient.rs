//! Local Gradient Patterns (Jun and Kim, 2012): bit p says if `|d_p|` reaches its own ring's mean.

use super::{Descriptor, Layout, Rings, Statistics, bin_names, samples};
use crate::error::Result;
use crate::kernels::patterns::Method::Uniform;
use crate::kernels::rules::RingMagnitude;
use crate::parallel::{Counter, Tile};

pub struct Gradient {
    rings: Rings,
    layout: Layout,
}

impl Gradient {
    pub fn new(rings: Rings) -> Self {
        let layout =
            Layout::new(3 * samples(&rings), rings.iter().map(|ring| (ring.margin(), ring.points() + 2)));
        Self { rings, layout }
    }
}

impl Descriptor for Gradient {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn count(&self, tile: &Tile, _: &Statistics, counter: &mut Counter) -> Result<()> {
        for (table, ring) in self.rings.iter().enumerate() {
            let rule = RingMagnitude::new(tile.pixels()?, ring, tile.area(ring.margin()))?;
            let [mut codes] = tile.codes::<u16, 1>(tile.pixels()?, ring, &rule, Uniform)?;
            counter.histogram(table, &mut codes)?;
        }
        Ok(())
    }

    fn names(&self) -> Vec<String> {
        self.rings
            .iter()
            .flat_map(|ring| bin_names(format!("lgp_{}", ring.name()), &[ring.points() + 2]))
            .collect()
    }
}
