//! Local Gradient Patterns (Jun and Kim, 2012). Bit `p` is 1 if the absolute difference between sample
//! `p` and the centre is at least the mean of those differences round the same ring.

use std::sync::Arc;

use crate::error::Result;
use crate::kernels::magnitudes::relative_codes;
use crate::kernels::patterns::Method::Uniform;
use crate::kernels::ring::{Ring, Rings, samples};
use crate::pipeline::{Counter, Descriptor, Layout, Names, Statistics, Table, Tile};

pub struct Gradient {
    rings: Vec<(Arc<Ring>, Table)>,
    layout: Layout,
}

impl Gradient {
    pub fn new(rings: Rings) -> Self {
        let mut layout = Layout::new(3 * samples(&rings));
        // Magnitudes are float32, on a scale set by the largest pixel. One wild pixel could make all
        // the others underflow to 0.
        layout.always_clips = true;
        let declare = |ring: Arc<Ring>| {
            let table = layout.histogram(
                ring.margin(),
                Names::shaped(format!("lgp_{}", ring.name()), &[ring.points() + 2]),
            );
            (ring, table)
        };
        Self { rings: rings.into_iter().map(declare).collect(), layout }
    }
}

impl Descriptor for Gradient {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn count(&self, tile: &Tile, _: &Statistics, counter: &mut Counter) -> Result<()> {
        for (ring, table) in &self.rings {
            tile.check()?;
            let mut codes = relative_codes(tile.pixels()?, ring, Uniform, tile.area(ring.margin()))?.planes;
            counter.histogram_of_planes(*table, &mut codes)?;
        }
        Ok(())
    }
}
