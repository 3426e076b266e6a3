//! First- and second-order Sorted LBP, with LBPM (Song, Han, Feng, Wang and Gao, 2020).

use super::{Counts, Descriptor, Layout, Rings, Statistics, bin_names, normalise, samples};
use crate::error::Result;
use crate::image::{Offset, Raster};
use crate::kernels::fractions::sign_of_sum;
use crate::kernels::patterns::Method::Uniform;
use crate::kernels::rules::{Above, AtLeast, Magnitude, lowered};
use crate::parallel::{Counter, Mean, Moments, Tile};

pub struct Sorted {
    rings: Rings,
    /// Four of the eight directions, for the second order. The others give their transposes.
    offsets: Option<[Offset; 4]>,
    /// For each ring, whether each of its blocks is of signs. The others are of magnitudes.
    blocks: Vec<bool>,
    /// Whether signs are counted with `>` as well as `>=`.
    split: bool,
    layout: Layout,
}

impl Sorted {
    pub fn new(rings: Rings, distance: Option<usize>, sign: bool, magnitude: bool, split: bool) -> Self {
        let offsets = distance.map(|d| d as isize).map(|d| [[0, d], [d, -d], [d, 0], [d, d]]);
        let blocks: Vec<_> =
            [sign.then_some(true), magnitude.then_some(false)].into_iter().flatten().collect();
        let directions = offsets.map_or(1, |offsets| offsets.len());
        let len = |points: usize| (points + 2).pow(if offsets.is_some() { 2 } else { 1 }) * directions;
        let tables = rings.iter().flat_map(|ring| blocks.iter().map(|_| (ring.margin(), len(ring.points()))));
        let layout = Layout::new(5 * samples(&rings), tables);
        let layout = Layout {
            bins: layout.counts / directions,
            pair_reach: distance.unwrap_or(0),
            needs_pairs: true,
            measures: magnitude,
            ..layout
        };
        Self { rings, offsets, blocks, split, layout }
    }
}

impl Descriptor for Sorted {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn measure(&self, tile: &Tile, _: Moments) -> Result<Vec<Mean>> {
        self.rings.iter().map(|ring| tile.mean_magnitude(tile.pixels()?, ring)).collect()
    }

    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()> {
        let pixels = tile.pixels()?;
        for (index, ring) in self.rings.iter().enumerate() {
            let first = index * self.blocks.len();
            let mut add = |table: usize, mut codes: Raster<u16>| match &self.offsets {
                Some(offsets) => counter.pairs(table, &mut codes, ring.points() + 2, offsets),
                None => counter.histogram(table, &mut codes),
            };
            let magnitude = || Magnitude(lowered(statistics.means[index]));
            if self.split && self.blocks.len() == 2 {
                // The default takes its three codes from one round of sampling.
                let codes = tile.codes(pixels, ring, (AtLeast, Above, magnitude()), Uniform)?;
                [first, first, first + 1]
                    .into_iter()
                    .zip(codes)
                    .try_for_each(|(table, codes)| add(table, codes))?;
                continue;
            }
            for (table, &sign) in (first..).zip(&self.blocks) {
                let codes: Vec<_> = match (sign, self.split) {
                    (true, true) => tile.codes(pixels, ring, (AtLeast, Above), Uniform)?.into(),
                    (true, false) => tile.codes(pixels, ring, AtLeast, Uniform)?.into(),
                    (false, _) => tile.codes(pixels, ring, magnitude(), Uniform)?.into(),
                };
                codes.into_iter().try_for_each(|codes| add(table, codes))?;
            }
        }
        Ok(())
    }

    fn finish(&self, counts: &Counts, mut out: &mut [f64]) {
        let blocks = self.rings.iter().flat_map(|ring| self.blocks.iter().map(|&sign| (ring.points(), sign)));
        for (table, (points, sign)) in blocks.enumerate() {
            let order = if self.offsets.is_some() { second_order } else { first_order };
            let len = order(counts.table(table), points, sign, out);
            out = &mut out[len..];
        }
    }

    fn names(&self) -> Vec<String> {
        let order = if self.offsets.is_some() { 2 } else { 1 };
        let blocks = self.rings.iter().flat_map(|ring| self.blocks.iter().map(move |&sign| (ring, sign)));
        blocks
            .flat_map(|(ring, sign)| {
                let prefix = format!("{}_{}", if sign { "slbp" } else { "lbpm" }, ring.name());
                bin_names(prefix, &[ring.points() + 2; 2][..order])
            })
            .collect()
    }
}

/// The code that inverting the grey scale turns `code` into.
fn complement(code: usize, points: usize) -> usize {
    points.checked_sub(code).unwrap_or(code)
}

/// Of each bin and its complement, the larger goes first. Returns the number of features.
fn first_order(counts: &[u64], points: usize, sort: bool, out: &mut [f64]) -> usize {
    normalise(counts, out);
    for code in 0..if sort { points.div_ceil(2) } else { 0 } {
        if out[code] < out[complement(code, points)] {
            out.swap(code, complement(code, points));
        }
    }
    counts.len()
}

/// Algorithm 1. G has a row for each direction and a column for each pair of codes. Of each column
/// and its complement, the one with the larger sum goes first; then each keeps its maximum.
fn second_order(counts: &[u64], points: usize, sort: bool, out: &mut [f64]) -> usize {
    let n = points + 2;
    let rows: [&[u64]; 4] = std::array::from_fn(|k| &counts[k * n * n..][..n * n]);
    let totals = rows.map(|row| row.iter().sum::<u64>());
    if totals.contains(&0) {
        out[..n * n].fill(f64::NAN);
        return n * n;
    }
    let cells = || (0..n).flat_map(|i| (0..n).map(move |j| (i, j)));
    let wholes = totals.map(|total| total as f64);
    for i in 0..n {
        for j in i..n {
            let mut most = 0.0;
            for (row, whole) in rows.iter().zip(wholes) {
                let share = row[i * n + j].max(row[j * n + i]) as i64 as f64 / whole;
                most = if share > most { share } else { most };
            }
            (out[i * n + j], out[j * n + i]) = (most, most);
        }
    }
    for (i, j) in cells().filter(|_| sort) {
        let (ci, cj) = (complement(i, points), complement(j, points));
        let (first, second) = (i * n + j, ci * n + cj);
        if first < second && out[first] != out[second] {
            let excess = rows
                .map(|row| (row[first] + row[j * n + i]) as i64 - (row[second] + row[cj * n + ci]) as i64);
            if sign_of_sum(excess, totals).then(out[first].total_cmp(&out[second])).is_lt() {
                out.swap(first, second);
            }
        }
    }
    n * n
}
