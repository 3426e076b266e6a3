//! Multi-scale co-occurrence LBP (Qi, Shen, Zhao, Li and Pietikäinen, 2015): the `nri_uniform`
//! codes of two rings at one pixel, pooled over the rotations of both together.

use std::sync::Arc;

use crate::error::Result;
use crate::image::with_code;
use crate::kernels::patterns::Method::NriUniform;
use crate::kernels::ring::Ring;
use crate::kernels::rules::AtLeast;
use crate::pipeline::{Block, Counter, Descriptor, Layout, Names, Spread, Statistics, Table, Tile, pool};

pub struct Multiscale {
    /// The two rings, which have the same number of samples.
    rings: [Arc<Ring>; 2],
    /// The number of codes of one ring.
    levels: usize,
    /// For each pair of codes, its group. Pairs that are rotations of one another share a group.
    groups: Vec<usize>,
    /// Whether CLBP's centre bit splits each bin in two.
    centre: bool,
    table: Table,
    block: Block,
    layout: Layout,
}

impl Multiscale {
    pub fn new(rings: [Arc<Ring>; 2], centre: bool) -> Self {
        let points = rings[0].points();
        let levels = NriUniform.largest_code(points) as usize + 1;
        // The code after turning by one sample. Codes 1 to P(P - 1) form cycles of length P. The other
        // three (no ones, all ones and non-uniform) do not change.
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
        let prefix = format!("mclbp_{}_R{}", rings[0].name(), rings[1].radius);
        let halves: &[&str] = if centre { &["_0", "_1"] } else { &[""] };
        let names = Names::listed(halves.len() * firsts.len(), move || {
            let bins = firsts.iter().flat_map(|pair| halves.iter().map(move |half| (pair, half)));
            bins.map(|(pair, half)| format!("{prefix}_{}_{}{half}", pair / levels, pair % levels)).collect()
        });
        let mut layout = Layout::new(5 * points);
        layout.spread = centre.then_some(Spread::Standard);
        let table = layout.table(rings[0].margin().max(rings[1].margin()), halves.len() * groups.len());
        Self { rings, levels, groups, centre, table, block: layout.block(names), layout }
    }
}

impl Descriptor for Multiscale {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()> {
        with_code!(self.table.len, Code => {
            let codes = |ring| tile.codes::<Code, 1>(tile.pixels()?, ring, AtLeast, NriUniform);
            let ([mut codes], [outer]) = (codes(&self.rings[0])?, codes(&self.rings[1])?);
            codes.join(&outer, self.levels);
            if self.centre {
                codes.join(&tile.centre_bits(statistics.moments)?, 2);
            }
            counter.histogram(self.table, &mut codes)
        })
    }

    fn finish(&self, counts: &[u64], features: &mut [f64]) {
        let bits = usize::from(self.centre);
        pool(
            &counts[self.table],
            |joint| self.groups[joint >> bits] << bits | joint & bits,
            &mut features[self.block],
        );
    }
}
