//! Non-redundant LBP (Nguyen, Zong, Ogunbona and Li, 2010), in its rotation-invariant form.

use std::sync::Arc;

use crate::error::Result;
use crate::kernels::ring::{Ring, Rings, samples};
use crate::kernels::rules::AtLeast;
use crate::pipeline::{Block, Counter, Descriptor, Layout, Names, Statistics, Table, Tile, pool};

pub struct NonRedundant {
    /// Each ring, the counts of its `uniform` codes, and its features.
    rings: Vec<(Arc<Ring>, Table, Block)>,
    layout: Layout,
}

impl NonRedundant {
    pub fn new(rings: Rings) -> Self {
        let mut layout = Layout::new(samples(&rings));
        let declare = |ring: Arc<Ring>| {
            let table = layout.table(ring.margin(), ring.points() + 2);
            let block =
                layout.block(Names::shaped(format!("nrlbp_{}", ring.name()), &[ring.points() / 2 + 2]));
            (ring, table, block)
        };
        Self { rings: rings.into_iter().map(declare).collect(), layout }
    }
}

impl Descriptor for NonRedundant {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn count(&self, tile: &Tile, _: &Statistics, counter: &mut Counter) -> Result<()> {
        for (ring, table, _) in &self.rings {
            let [mut codes] = tile.uniform(tile.pixels()?, ring, AtLeast)?;
            counter.histogram_of_planes(*table, &mut codes)?;
        }
        Ok(())
    }

    /// A code and its complement share a bin. The non-uniform code has the last bin.
    fn finish(&self, counts: &[u64], features: &mut [f64]) {
        for (ring, table, block) in &self.rings {
            let points = ring.points();
            let bin = |code: usize| if code <= points { code.min(points - code) } else { points / 2 + 1 };
            pool(&counts[*table], bin, &mut features[*block]);
        }
    }
}
