//! The histogram of LBP codes (Ojala, Pietikäinen and Mäenpää, 2002).

use super::{Counts, Descriptor, Layout, Rings, Statistics, samples};
use crate::error::Result;
use crate::kernels::bins::Bins;
use crate::kernels::patterns::{Method, with_code};
use crate::kernels::rules::AtLeast;
use crate::parallel::{Counter, Tile};

pub struct Histogram {
    rings: Rings,
    bins: Vec<Bins>,
    method: Method,
    normalize: bool,
    layout: Layout,
}

impl Histogram {
    pub fn new(rings: Rings, method: Method, normalize: bool) -> Result<Self> {
        let bins = Bins::of_rings(method, &rings)?;
        let layout = Layout::new(
            samples(&rings),
            rings.iter().zip(&bins).map(|(ring, bins)| (ring.margin(), bins.size())),
        );
        Ok(Self { rings, bins, method, normalize, layout })
    }
}

impl Descriptor for Histogram {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn count(&self, tile: &Tile, _: &Statistics, counter: &mut Counter) -> Result<()> {
        for (table, (ring, bins)) in self.rings.iter().zip(&self.bins).enumerate() {
            with_code!(self.method.largest_code(ring.points()) + 1, Code => {
                let [mut codes] = tile.codes::<Code, 1>(tile.pixels()?, ring, AtLeast, self.method)?;
                bins.index(&mut codes, tile.area(ring.margin()));
                counter.histogram(table, &mut codes)?;
            });
        }
        Ok(())
    }

    fn finish(&self, counts: &Counts, out: &mut [f64]) {
        if self.normalize {
            counts.normalise_each(out);
        } else {
            out.iter_mut().zip(counts.counts).for_each(|(out, &count)| *out = count as f64);
        }
    }

    fn names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for (ring, bins) in self.rings.iter().zip(&self.bins) {
            let prefix = format!("lbp_{}_{}", ring.name(), self.method.name());
            names.extend(bins.codes().iter().map(|code| format!("{prefix}_{code}")));
        }
        names
    }
}
