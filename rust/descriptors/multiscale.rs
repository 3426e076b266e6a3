//! Multi-scale co-occurrence LBP (Qi, Shen, Zhao, Li and Pietikäinen, 2015): the `nri_uniform`
//! codes of two rings at one pixel, pooled over the rotations of both together.

use std::sync::Arc;

use super::{Counts, Descriptor, Layout, Spread, Statistics, pool};
use crate::error::Result;
use crate::kernels::patterns::{Method::NriUniform, with_code};
use crate::kernels::ring::Ring;
use crate::kernels::rules::AtLeast;
use crate::parallel::{Counter, Tile};

pub struct Multiscale {
    /// With equally many samples.
    rings: [Arc<Ring>; 2],
    levels: usize,
    /// The group of each pair of codes.
    groups: Vec<usize>,
    /// The first pair of each group.
    firsts: Vec<usize>,
    /// Whether CLBP's centre bit splits the histogram.
    centre: bool,
    layout: Layout,
}

impl Multiscale {
    pub fn new(rings: [Arc<Ring>; 2], centre: bool) -> Self {
        let points = rings[0].points();
        let levels = NriUniform.largest_code(points) as usize + 1;
        // Codes 1 to P(P - 1) go round in cycles of P. Turning leaves the other three alone.
        let turned = |code: usize| match code {
            _ if code == 0 || code > levels - 3 => code,
            _ => code - (code - 1) % points + code % points,
        };
        let (mut groups, mut firsts) = (vec![usize::MAX; levels * levels], Vec::new());
        for first in 0..groups.len() {
            if groups[first] == usize::MAX {
                let orbit = std::iter::successors(Some(first), |pair| {
                    Some(turned(pair / levels) * levels + turned(pair % levels))
                });
                orbit.take(points).for_each(|pair| groups[pair] = firsts.len());
                firsts.push(first);
            }
        }
        let (halves, margin) = (1 + usize::from(centre), rings[0].margin().max(rings[1].margin()));
        let layout = Layout {
            bins: halves * firsts.len(),
            spread: centre.then_some(Spread::Standard),
            ..Layout::new(5 * points, [(margin, halves * groups.len())])
        };
        Self { rings, levels, groups, firsts, centre, layout }
    }
}

impl Descriptor for Multiscale {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()> {
        with_code!(self.layout.counts, Code => {
            let codes = |ring| tile.codes::<Code, 1>(tile.pixels()?, ring, AtLeast, NriUniform);
            let ([mut codes], [outer]) = (codes(&self.rings[0])?, codes(&self.rings[1])?);
            codes.join(&outer, self.levels);
            if self.centre {
                codes.join(&tile.centre_bits(statistics.moments)?, 2);
            }
            counter.histogram(0, &mut codes)
        })
    }

    fn finish(&self, counts: &Counts, out: &mut [f64]) {
        let bits = usize::from(self.centre);
        pool(counts.counts, |joint| self.groups[joint >> bits] << bits | joint & bits, out.len(), out);
    }

    fn names(&self) -> Vec<String> {
        let prefix = format!("mclbp_{}_R{}", self.rings[0].name(), self.rings[1].radius);
        let halves: &[&str] = if self.centre { &["_0", "_1"] } else { &[""] };
        let cells = self
            .firsts
            .iter()
            .flat_map(|pair| halves.iter().map(move |half| (pair / self.levels, pair % self.levels, half)));
        cells.map(|(inner, outer, half)| format!("{prefix}_{inner}_{outer}{half}")).collect()
    }
}
