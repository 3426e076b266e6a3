//! CBFD (Lu, Liong, Zhou and Zhou, 2015) and CA-LBFL (Duan, Lu, Feng and Zhou, 2018), which differ only
//! in how they are learnt.
//!
//! The differences between a pixel and the others in its window are projected onto learnt directions.
//! The signs of the projections make a binary code, which votes for the nearest word of a learnt
//! dictionary.

use fearless_simd::prelude::*;

use crate::error::Result;
use crate::kernels::dictionaries::Words;
use crate::kernels::readings::{Around, Reading, read};
use crate::kernels::ring::Ring;
use crate::pipeline::{Block, Counter, Descriptor, Layout, Names, Spread, Statistics, Table, Tile, shares};

/// This many projections are summed at once, which hides the latency of addition.
const TOGETHER: usize = 5;

pub struct Projected {
    /// Every pixel of the window but its centre, row by row.
    window: Ring,
    /// The weights, for each group of `TOGETHER` projections and then for each sample. The last group
    /// is padded with zeros.
    weights: Vec<[f32; TOGETHER]>,
    words: Words,
    table: Table,
    block: Block,
    layout: Layout,
}

impl Projected {
    /// `projections` has a row of weights for each bit, and `words` a row of coordinates for each word.
    pub fn new(name: String, radius: usize, projections: &[f64], words: &[f64]) -> Result<Self> {
        let r = radius as isize;
        let pixels = (-r..=r).flat_map(|dy| (-r..=r).map(move |dx| [dy, dx]));
        let window = Ring::of_pixels(pixels.filter(|&offset| offset != [0, 0]), radius);
        let (points, mut weights) = (window.points(), Vec::new());
        for group in projections.chunks(TOGETHER * points) {
            let weight = |k: usize, p: usize| group.get(k * points + p).map_or(0.0, |&weight| weight as f32);
            weights.extend((0..points).map(|p| std::array::from_fn(|k| weight(k, p))));
        }
        let (bits, mut layout) = (projections.len() / points, Layout::new(projections.len() / 4));
        layout.spread = Some(Spread::Standard);
        let count = words.len() / bits;
        let (table, block) = (layout.table(radius, count), layout.block(Names::shaped(name, &[count])));
        Ok(Self { window, weights, words: Words::new(words, bits)?, table, block, layout })
    }
}

/// Bit k says if projection k is positive.
struct Signs<'a>(&'a [[f32; TOGETHER]]);

impl Reading<1> for Signs<'_> {
    type Value = u32;

    #[inline(always)]
    fn read<S: Simd>(&self, window: Around<S>) -> [S::u32s; 1] {
        let (mut bits, mut rest) = (S::i32s::splat(window.simd, 0), self.0);
        while let Some(start) = rest.len().checked_sub(window.points()) {
            let mut sums = [S::f32s::splat(window.simd, 0.0); TOGETHER];
            for (p, weights) in rest[start..].iter().enumerate() {
                let d = window.d(p);
                for k in 0..TOGETHER {
                    sums[k] += d * weights[k];
                }
            }
            for k in (0..TOGETHER).rev() {
                bits = bits + bits - sums[k].simd_gt(0.0).to_vector();
            }
            rest = &rest[..start];
        }
        [bits.cast_unsigned()]
    }
}

impl Descriptor for Projected {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()> {
        let (image, area) = (tile.standardised(statistics.moments)?, tile.area(self.table.margin));
        let [codes] = read(&image, &[&self.window], area, Signs(&self.weights))?;
        counter.histogram(self.table, &mut self.words.bins(&codes, area)?)
    }

    fn finish(&self, counts: &[u64], features: &mut [f64]) {
        shares(&counts[self.table], &mut features[self.block]);
        features[self.block].iter_mut().for_each(|share| *share = share.sqrt());
    }
}
