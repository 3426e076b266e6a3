//! 2DLBP, 2D-MLBP and 2D-CoLBP (Bi, Yuan, Xiao, Li and Gao, 2021). Equation numbers are the paper's.

use super::{Counts, Descriptor, Layout, Rings, Spread, Statistics, bin_names, samples};
use crate::error::Result;
use crate::image::Offset;
use crate::kernels::filter::Filter;
use crate::kernels::lanes::{Level, Pixels};
use crate::kernels::patterns::Method;
use crate::kernels::rules::AtLeast;
use crate::parallel::{Counter, Tile};

pub struct LocalCooccurrence {
    rings: Rings,
    scales: usize,
    gaussian: Filter,
    /// Half of the window. The other half gives the transposed matrix, and its centre the diagonal.
    offsets: Vec<Offset>,
    /// Eq. 12, for each difference between two codes.
    weights: Vec<f64>,
    pool: bool,
    /// For each scale and ring, a table of pairs and then one of single codes.
    layout: Layout,
}

impl LocalCooccurrence {
    pub fn new(
        rings: Rings,
        scales: usize,
        gaussian: Filter,
        pair_reach: usize,
        exponent: f64,
        pool: bool,
    ) -> Self {
        let reach = pair_reach as isize;
        let window = (0..=reach).flat_map(|dy| (-reach..=reach).map(move |dx| [dy, dx]));
        let offsets: Vec<_> = window.filter(|&offset| offset > [0, 0]).collect();
        let levels = || rings.iter().map(|ring| (ring.margin(), ring.points() + 2));
        let tables =
            (0..scales).flat_map(|_| levels()).flat_map(|(margin, n)| [(margin, n * n), (margin, n)]);
        let layout = Layout {
            bins: levels().map(|(_, n)| n * n).sum::<usize>() * if pool { 1 } else { scales },
            pair_reach,
            smoothing_reach: (scales - 1) * gaussian.reach(),
            spread: (scales > 1).then_some(Spread::MeanAbsolute),
            ..Layout::new(scales * (2 * samples(&rings) + 4 * offsets.len()), tables)
        };
        let most = levels().map(|(_, n)| n).max().unwrap_or(0);
        let weights = (0..most).map(|difference| (difference.max(1) as f64).powf(exponent)).collect();
        Self { rings, scales, gaussian, offsets, weights, pool, layout }
    }

    /// Eqs. 4 to 7: the pairs of `uniform` codes in one level of the scale space.
    fn count_level(&self, scale: usize, pixels: &Pixels, tile: &Tile, counter: &mut Counter) -> Result<()> {
        for (ring, table) in self.rings.iter().zip((2 * scale * self.rings.len()..).step_by(2)) {
            let [mut codes] = tile.codes(pixels, ring, AtLeast, Method::Uniform)?;
            counter.pairs(table, &mut codes, ring.points() + 2, &self.offsets)?;
            counter.histogram(table + 1, &mut codes)?;
        }
        Ok(())
    }
}

impl Descriptor for LocalCooccurrence {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()> {
        self.count_level(0, tile.pixels()?, tile, counter)?;
        if self.scales > 1 {
            // Eq. 8: each level is the last one, smoothed.
            let smoother = tile.smoother(&self.gaussian)?;
            let mut next = Some(smoother.smooth(&tile.standardised(statistics.moments)?)?);
            for scale in 1..self.scales {
                let Some(level) = next.take() else { break };
                if scale + 1 < self.scales {
                    next = Some(smoother.smooth(&level)?);
                }
                self.count_level(scale, &Pixels::Level(Level::new(level)?), tile, counter)?;
            }
        }
        Ok(())
    }

    fn finish(&self, counts: &Counts, out: &mut [f64]) {
        let mut start = 0;
        for block in 0..self.scales * self.rings.len() {
            let (pairs, singles) = (counts.table(2 * block), counts.table(2 * block + 1));
            let n = singles.len();
            let total = (2 * pairs.iter().sum::<u64>() + singles.iter().sum::<u64>()) as f64;
            let pooled = self.pool && block >= self.rings.len();
            for (i, row) in out[start..][..n * n].chunks_exact_mut(n).enumerate() {
                for (j, feature) in row.iter_mut().enumerate() {
                    let count = pairs[i * n + j] + pairs[j * n + i] + if i == j { singles[i] } else { 0 };
                    // Eq. 11 weighs the bin, and Eq. 13 keeps its maximum over the levels.
                    let weighted = count as i64 as f64 / total * self.weights[i.abs_diff(j)];
                    *feature = if pooled && *feature > weighted { *feature } else { weighted };
                }
            }
            start = (start + n * n) % out.len();
        }
    }

    fn names(&self) -> Vec<String> {
        let prefixes = match self.pool {
            true => vec!["colbp".to_owned()],
            false => (0..self.scales).map(|scale| format!("mlbp_S{scale}")).collect(),
        };
        let blocks = prefixes.iter().flat_map(|prefix| self.rings.iter().map(move |ring| (prefix, ring)));
        blocks
            .flat_map(|(prefix, ring)| {
                bin_names(format!("{prefix}_{}", ring.name()), &[ring.points() + 2; 2])
            })
            .collect()
    }
}
