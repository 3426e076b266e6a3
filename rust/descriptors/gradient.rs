//! Local Gradient Patterns (Jun and Kim, 2012): bit p says if `|d_p|` reaches its own ring's mean.

use super::{Descriptor, Layout, Rings, Statistics, bin_names, samples};
use crate::error::Result;
use crate::kernels::patterns::Method::Uniform;
use crate::kernels::sampling::relative_codes;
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
            tile.check()?;
            let mut codes = relative_codes::<u16>(tile.pixels()?, ring, Uniform, tile.area(ring.margin()))?;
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
