//! First- and second-order Sorted LBP, with LBPM (Song, Han, Feng, Wang and Gao, 2020).
//!
//! The first order counts single codes, and the second order pairs of codes. Inverting an image swaps
//! each bin with its complement, so sorting every such pair of bins makes the features invariant to
//! that.

use std::sync::Arc;

use crate::error::Result;
use crate::image::Offset;
use crate::kernels::bit_planes::BitPlanes;
use crate::kernels::fractions::sign_of_sum;
use crate::kernels::ring::{Ring, Rings, samples};
use crate::kernels::rules::{Above, AtLeast, Magnitude, lowered};
use crate::pipeline::{
    Block, Counter, Descriptor, Gauge, Layout, Names, Statistic, Statistics, Table, Tile, as_float, shares,
};
use crate::simd::{inlined, vectorized};

pub struct Sorted {
    scales: Vec<Scale>,
    /// For the second order, four of the eight directions of pairing. The opposite directions would
    /// give the transposed matrices.
    offsets: Option<[Offset; 4]>,
    /// Whether each pixel votes twice, once with `>=` and once with `>`, which splits ties evenly.
    split: bool,
    layout: Layout,
}

struct Scale {
    ring: Arc<Ring>,
    /// SLBP, whose features are sorted.
    signs: Option<(Table, Block)>,
    /// LBPM, whose bits compare each magnitude with their mean.
    magnitudes: Option<(Table, Block, Statistic)>,
}

impl Sorted {
    /// Without a `distance` between the pixels of a pair, single codes are counted.
    pub fn new(rings: Rings, distance: Option<usize>, sign: bool, magnitude: bool, split: bool) -> Self {
        let offsets = distance.map(|d| d as isize).map(|d| [[0, d], [d, -d], [d, 0], [d, d]]);
        let mut layout = Layout::new(5 * samples(&rings));
        (layout.pair_reach, layout.needs_pairs) = (distance.unwrap_or(0), true);
        let declare = |ring: Arc<Ring>| {
            let n = ring.points() + 2;
            let (shape, len) = offsets.map_or((vec![n], n), |offsets| (vec![n, n], offsets.len() * n * n));
            let mut part = |name: &str| {
                let names = Names::shaped(format!("{name}_{}", ring.name()), &shape);
                (layout.table(ring.margin(), len), layout.block(names))
            };
            let (signs, magnitudes) = (sign.then(|| part("slbp")), magnitude.then(|| part("lbpm")));
            Scale { signs, magnitudes: magnitudes.map(|(table, block)| (table, block, layout.mean(0))), ring }
        };
        Self { scales: rings.into_iter().map(declare).collect(), offsets, split, layout }
    }
}

impl Descriptor for Sorted {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn measure(&self, _: usize, tile: &Tile, _: &Statistics, gauge: &mut Gauge) -> Result<()> {
        for scale in &self.scales {
            if let Some((_, _, mean)) = scale.magnitudes {
                gauge.add(mean, tile.sum_magnitudes(tile.pixels()?, &scale.ring)?);
            }
        }
        Ok(())
    }

    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()> {
        let pixels = tile.pixels()?;
        for Scale { ring, signs, magnitudes } in &self.scales {
            let mut add = |table: Table, mut codes: BitPlanes| match &self.offsets {
                Some(offsets) => counter.pairs_of_planes(table, &mut codes, ring.points() + 2, offsets),
                None => counter.histogram_of_planes(table, &mut codes),
            };
            let signs = signs.map(|(table, _)| table);
            let magnitudes = magnitudes.map(|(table, _, mean)| (table, Magnitude(lowered(statistics[mean]))));
            if let (Some(signs), Some((magnitudes, rule)), true) = (signs, magnitudes, self.split) {
                // The default options need all three codes, which one pass of sampling can give.
                let codes = tile.uniform(pixels, ring, (AtLeast, Above, rule))?;
                [signs, signs, magnitudes]
                    .into_iter()
                    .zip(codes)
                    .try_for_each(|(table, codes)| add(table, codes))?;
                continue;
            }
            if let Some(table) = signs {
                let codes: Vec<_> = match self.split {
                    true => tile.uniform(pixels, ring, (AtLeast, Above))?.into(),
                    false => tile.uniform(pixels, ring, AtLeast)?.into(),
                };
                codes.into_iter().try_for_each(|codes| add(table, codes))?;
            }
            if let Some((table, rule)) = magnitudes {
                let [codes] = tile.uniform(pixels, ring, rule)?;
                add(table, codes)?;
            }
        }
        Ok(())
    }

    fn finish(&self, counts: &[u64], features: &mut [f64]) {
        let finish = if self.offsets.is_some() { second_order } else { first_order };
        for scale in &self.scales {
            if let Some((table, block)) = scale.signs {
                finish(&counts[table], scale.ring.points(), true, &mut features[block]);
            }
            if let Some((table, block, _)) = scale.magnitudes {
                finish(&counts[table], scale.ring.points(), false, &mut features[block]);
            }
        }
    }
}

/// The code that inverting the grey scale turns `code` into.
fn complement(code: usize, points: usize) -> usize {
    points.checked_sub(code).unwrap_or(code)
}

/// Writes the counts' shares. With `sort`, the larger of each bin and its complement goes first.
fn first_order(counts: &[u64], points: usize, sort: bool, out: &mut [f64]) {
    shares(counts, out);
    for code in 0..if sort { points.div_ceil(2) } else { 0 } {
        if out[code] < out[complement(code, points)] {
            out.swap(code, complement(code, points));
        }
    }
}

/// The paper's Algorithm 1. Its matrix G has a row for each direction and a column for each pair of
/// codes. With `sort`, of each column and its complement, the one with the larger sum goes first. Each
/// feature is then the maximum of its column.
fn second_order(counts: &[u64], points: usize, sort: bool, out: &mut [f64]) {
    let n = points + 2;
    let rows: [&[u64]; 4] = std::array::from_fn(|k| &counts[k * n * n..][..n * n]);
    let totals = rows.map(|row| row.iter().sum::<u64>());
    if totals.contains(&0) {
        return out.fill(f64::NAN);
    }
    // For each pair of codes: its largest share in the four directions, and the sum of those shares.
    let mut sums = vec![0.0; n * n];
    out.fill(0.0);
    vectorized(inlined!(|| {
        for (row, total) in rows.into_iter().zip(totals) {
            for ((most, sum), &count) in out.iter_mut().zip(&mut sums).zip(row) {
                let share = as_float(count) / total as f64;
                (*most, *sum) = (if share > *most { share } else { *most }, *sum + share);
            }
        }
    }));
    // The other four directions give the transposed matrices.
    for i in 0..n {
        for j in i..n {
            let (upper, lower) = (i * n + j, j * n + i);
            let (most, sum) = (out[upper].max(out[lower]), sums[upper] + sums[lower]);
            (out[upper], out[lower], sums[upper], sums[lower]) = (most, most, sum, sum);
        }
    }
    // Each column and its complement are met once, from the lower of their indices.
    for i in (0..n).filter(|&i| sort && i <= complement(i, points)) {
        let ci = complement(i, points);
        for j in 0..n {
            let cj = complement(j, points);
            let (first, second) = (i * n + j, ci * n + cj);
            if first >= second {
                continue;
            }
            // Rounding could decide between sums this close, so they are compared as fractions.
            let (gap, pair) = (sums[first] - sums[second], [out[first], out[second]]);
            let mut swaps = gap < 0.0;
            if (gap.abs() <= 1e-12 * sums[first]) & (pair[0] != pair[1]) {
                let excess = |row: &[u64]| {
                    (row[first] + row[j * n + i]) as i64 - (row[second] + row[cj * n + ci]) as i64
                };
                swaps = sign_of_sum(rows.map(excess), totals).then(pair[0].total_cmp(&pair[1])).is_lt();
            }
            (out[first], out[second]) = (pair[usize::from(swaps)], pair[usize::from(!swaps)]);
        }
    }
}
