//! The histogram of LBP codes (Ojala, Pietikäinen and Mäenpää, 2002).

use std::sync::Arc;

use crate::error::Result;
use crate::image::with_code;
use crate::kernels::bins::Bins;
use crate::kernels::patterns::Method;
use crate::kernels::ring::{Ring, Rings, samples};
use crate::kernels::rules::AtLeast;
use crate::pipeline::{Counter, Descriptor, Layout, Names, Statistics, Table, Tile};

pub struct Histogram {
    rings: Vec<(Arc<Ring>, Arc<Bins>, Table)>,
    method: Method,
    layout: Layout,
}

impl Histogram {
    pub fn new(rings: Rings, method: Method, normalize: bool) -> Result<Self> {
        let (all_bins, mut layout) = (Bins::of_rings(method, &rings)?, Layout::new(samples(&rings)));
        let declare = |(ring, bins): (Arc<Ring>, Arc<Bins>)| {
            let names = Names::of_codes(format!("lbp_{}_{}", ring.name(), method.name()), bins.clone());
            let table = if normalize {
                layout.histogram(ring.margin(), names)
            } else {
                layout.tally(ring.margin(), names)
            };
            (ring, bins, table)
        };
        Ok(Self { rings: rings.into_iter().zip(all_bins).map(declare).collect(), method, layout })
    }
}

impl Descriptor for Histogram {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn count(&self, tile: &Tile, _: &Statistics, counter: &mut Counter) -> Result<()> {
        for (ring, bins, table) in &self.rings {
            if self.method == Method::Uniform {
                let [mut codes] = tile.uniform(tile.pixels()?, ring, AtLeast)?;
                counter.histogram_of_planes(*table, &mut codes)?;
                continue;
            }
            with_code!(self.method.largest_code(ring.points()) + 1, Code => {
                let [mut codes] = tile.codes::<Code, 1>(tile.pixels()?, ring, AtLeast, self.method)?;
                bins.index(&mut codes, tile.area(ring.margin()));
                counter.histogram(*table, &mut codes)?;
            });
        }
        Ok(())
    }
}
