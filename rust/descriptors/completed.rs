//! Completed LBP (Guo, Zhang and Zhang, 2010): codes of the signs S, the magnitudes M and the centre C.

use super::{Counts, Descriptor, Layout, Rings, Spread, Statistics, bin_names, pool, samples};
use crate::error::Result;
use crate::kernels::patterns::{Method::Uniform, with_code};
use crate::kernels::rules::{AtLeast, Magnitude, lowered};
use crate::parallel::{Counter, Mean, Moments, Tile};

const PARTS: [char; 3] = ['S', 'M', 'C'];

pub struct Completed {
    rings: Rings,
    /// Each ring's histograms, by the parts that they join: "S" and "MC" for S_M/C.
    histograms: Vec<String>,
    /// For each ring, the joint table of all three parts.
    layout: Layout,
}

impl Completed {
    pub fn new(rings: Rings, scheme: &str) -> Self {
        let histograms: Vec<_> = scheme.split('_').map(|parts| parts.replace('/', "")).collect();
        let bins =
            |points| histograms.iter().map(move |parts| shape(parts, points).iter().product::<usize>());
        let layout = Layout {
            bins: rings.iter().flat_map(|ring| bins(ring.points())).sum(),
            spread: Some(Spread::Standard),
            measures: true,
            ..Layout::new(
                3 * samples(&rings),
                rings.iter().map(|ring| (ring.margin(), 2 * (ring.points() + 2).pow(2))),
            )
        };
        Self { rings, histograms, layout }
    }
}

/// The levels of S, M and C in a histogram: 1 for a part that it lacks.
fn shape(parts: &str, points: usize) -> [usize; 3] {
    PARTS.map(|part| {
        if !parts.contains(part) {
            1
        } else if part == 'C' {
            2
        } else {
            points + 2
        }
    })
}

impl Descriptor for Completed {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn measure(&self, tile: &Tile, _: Moments) -> Result<Vec<Mean>> {
        self.rings.iter().map(|ring| tile.mean_magnitude(tile.pixels()?, ring)).collect()
    }

    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()> {
        let centres = tile.centre_bits(statistics.moments)?;
        for (table, (ring, &mean)) in self.rings.iter().zip(&statistics.means).enumerate() {
            let rules = (AtLeast, Magnitude(lowered(mean)));
            with_code!(self.layout.tables[table].len, Code => {
                let [mut codes, magnitudes] = tile.codes::<Code, 2>(tile.pixels()?, ring, rules, Uniform)?;
                codes.join(&magnitudes, ring.points() + 2);
                codes.join(&centres, 2);
                counter.histogram(table, &mut codes)?;
            });
        }
        Ok(())
    }

    fn finish(&self, counts: &Counts, mut out: &mut [f64]) {
        for (table, ring) in self.rings.iter().enumerate() {
            let n = ring.points() + 2;
            for parts in &self.histograms {
                let [signs, magnitudes, centres] = shape(parts, ring.points());
                let bin = |joint: usize| {
                    (joint / 2 / n % signs * magnitudes + joint / 2 % n % magnitudes) * centres
                        + joint % centres
                };
                out = pool(counts.table(table), bin, signs * magnitudes * centres, out);
            }
        }
    }

    fn names(&self) -> Vec<String> {
        let blocks =
            self.rings.iter().flat_map(|ring| self.histograms.iter().map(move |parts| (ring, parts)));
        blocks
            .flat_map(|(ring, parts)| {
                let shape: Vec<_> =
                    shape(parts, ring.points()).into_iter().filter(|&levels| levels > 1).collect();
                bin_names(format!("clbp_{}_{parts}", ring.name()), &shape)
            })
            .collect()
    }
}
