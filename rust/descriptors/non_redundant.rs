//! Non-redundant LBP (Nguyen, Zong, Ogunbona and Li, 2010), in its rotation-invariant form.

use super::{Counts, Descriptor, Layout, Rings, Statistics, bin_names, pool, samples};
use crate::error::Result;
use crate::kernels::patterns::Method::Uniform;
use crate::kernels::rules::AtLeast;
use crate::parallel::{Counter, Tile};

pub struct NonRedundant {
    rings: Rings,
    layout: Layout,
}

impl NonRedundant {
    pub fn new(rings: Rings) -> Self {
        let tables = rings.iter().map(|ring| (ring.margin(), ring.points() + 2));
        let bins = rings.iter().map(|ring| ring.points() / 2 + 2).sum();
        Self { layout: Layout { bins, ..Layout::new(samples(&rings), tables) }, rings }
    }
}

impl Descriptor for NonRedundant {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn count(&self, tile: &Tile, _: &Statistics, counter: &mut Counter) -> Result<()> {
        for (table, ring) in self.rings.iter().enumerate() {
            let [mut codes] = tile.codes::<u16, 1>(tile.pixels()?, ring, AtLeast, Uniform)?;
            counter.histogram(table, &mut codes)?;
        }
        Ok(())
    }

    /// A code and its complement share a bin. The non-uniform code keeps the last.
    fn finish(&self, counts: &Counts, mut out: &mut [f64]) {
        for (table, points) in self.rings.iter().map(|ring| ring.points()).enumerate() {
            let bin = |code: usize| if code <= points { code.min(points - code) } else { points / 2 + 1 };
            out = pool(counts.table(table), bin, points / 2 + 2, out);
        }
    }

    fn names(&self) -> Vec<String> {
        self.rings
            .iter()
            .flat_map(|ring| bin_names(format!("nrlbp_{}", ring.name()), &[ring.points() / 2 + 2]))
            .collect()
    }
}
