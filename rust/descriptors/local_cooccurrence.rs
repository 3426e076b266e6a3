//! 2DLBP, 2D-MLBP and 2D-CoLBP (Bi, Yuan, Xiao, Li and Gao, 2021). Equation numbers are the paper's.

use crate::error::Result;
use crate::image::Offset;
use crate::kernels::filter::Filter;
use crate::kernels::lanes::{Pixels, Smoothed};
use crate::kernels::ring::{Rings, samples};
use crate::kernels::rules::AtLeast;
use crate::pipeline::{Block, Counter, Descriptor, Layout, Names, Spread, Statistics, Table, Tile};

pub struct LocalCooccurrence {
    rings: Rings,
    /// For each scale, a matrix for each ring. The first scale is the image itself.
    scales: Vec<Vec<Matrix>>,
    gaussian: Filter,
    /// The offsets of half of the window. The opposite offsets would give the transposed matrix, and
    /// the zero offset a diagonal of single codes' counts, so `finish` adds both.
    offsets: Vec<Offset>,
    /// The weight of Eq. 12, indexed by the difference between two codes.
    weights: Vec<f64>,
    /// Whether the scales are pooled into one set of features, each the maximum over the scales.
    pool: bool,
    layout: Layout,
}

struct Matrix {
    pairs: Table,
    singles: Table,
    block: Block,
}

impl LocalCooccurrence {
    pub fn new(
        rings: Rings,
        count: usize,
        gaussian: Filter,
        pair_reach: usize,
        exponent: f64,
        pool: bool,
    ) -> Self {
        let reach = pair_reach as isize;
        let window = (0..=reach).flat_map(|dy| (-reach..=reach).map(move |dx| [dy, dx]));
        let offsets: Vec<_> = window.filter(|&offset| offset > [0, 0]).collect();
        let mut layout = Layout::new(count * (2 * samples(&rings) + 4 * offsets.len()));
        layout.pair_reach = pair_reach;
        layout.smoothing_reach = (count - 1) * gaussian.reach();
        layout.spread = (count > 1).then_some(Spread::MeanAbsolute);
        let mut scales: Vec<Vec<Matrix>> = Vec::new();
        for scale in 0..count {
            let prefix = if pool { "colbp".to_owned() } else { format!("mlbp_S{scale}") };
            let matrices = rings.iter().enumerate().map(|(index, ring)| {
                let (margin, n) = (ring.margin(), ring.points() + 2);
                let block = match scales.first().filter(|_| pool) {
                    Some(first) => first[index].block,
                    None => layout.block(Names::shaped(format!("{prefix}_{}", ring.name()), &[n, n])),
                };
                Matrix { pairs: layout.table(margin, n * n), singles: layout.table(margin, n), block }
            });
            scales.push(matrices.collect());
        }
        let most = rings.iter().map(|ring| ring.points() + 2).max().unwrap_or(0);
        let weights = (0..most).map(|difference| (difference.max(1) as f64).powf(exponent)).collect();
        Self { rings, scales, gaussian, offsets, weights, pool, layout }
    }

    /// Eqs. 4 to 7: the pairs of `uniform` codes at one scale.
    fn count_scale(
        &self,
        matrices: &[Matrix],
        pixels: &Pixels,
        tile: &Tile,
        counter: &mut Counter,
    ) -> Result<()> {
        for (ring, matrix) in self.rings.iter().zip(matrices) {
            let [mut codes] = tile.uniform(pixels, ring, AtLeast)?;
            counter.pairs_of_planes(matrix.pairs, &mut codes, ring.points() + 2, &self.offsets)?;
            counter.histogram_of_planes(matrix.singles, &mut codes)?;
        }
        Ok(())
    }
}

impl Descriptor for LocalCooccurrence {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()> {
        self.count_scale(&self.scales[0], tile.pixels()?, tile, counter)?;
        if self.scales.len() > 1 {
            // Eq. 8: each scale is the previous one, smoothed.
            let smoother = tile.smoother(&self.gaussian)?;
            let mut next = Some(smoother.smooth(&tile.standardised(statistics.moments)?)?);
            for (scale, matrices) in self.scales.iter().enumerate().skip(1) {
                let Some(image) = next.take() else { break };
                if scale + 1 < self.scales.len() {
                    next = Some(smoother.smooth(&image)?);
                }
                self.count_scale(matrices, &Pixels::Smoothed(Smoothed::new(image)?), tile, counter)?;
            }
        }
        Ok(())
    }

    fn finish(&self, counts: &[u64], features: &mut [f64]) {
        for (scale, matrices) in self.scales.iter().enumerate() {
            for matrix in matrices {
                let (pairs, singles, pooled) =
                    (&counts[matrix.pairs], &counts[matrix.singles], self.pool && scale > 0);
                let (n, out) = (singles.len(), &mut features[matrix.block]);
                let total = (2 * pairs.iter().sum::<u64>() + singles.iter().sum::<u64>()) as f64;
                // The matrix is symmetric, so each bin above the diagonal is computed once and
                // mirrored.
                for i in 0..n {
                    for j in i..n {
                        let count = pairs[i * n + j] + pairs[j * n + i] + if i == j { singles[i] } else { 0 };
                        // Eq. 11 weighs the bin, and Eq. 13 keeps its maximum over the scales.
                        let (weighted, old) =
                            (count as i64 as f64 / total * self.weights[j - i], out[i * n + j]);
                        let feature = if pooled && old > weighted { old } else { weighted };
                        (out[i * n + j], out[j * n + i]) = (feature, feature);
                    }
                }
            }
        }
    }
}
