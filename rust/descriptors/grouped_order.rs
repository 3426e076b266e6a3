//! LGONBP (Song, Feng, Luo, Gao and Li, 2021), which has two parts. LGOP codes the order of the samples
//! within groups of four. NLBP compares the samples with three *anchors*: the means of the darkest,
//! middle and brightest third of the region's values.
//!
//! Both sample J, the image averaged over a square. Each label is joined with a centre bit C, which
//! says whether the pixel of J reaches the mean of J.

use std::sync::Arc;

use fearless_simd::prelude::*;

use crate::error::Result;
use crate::image::Raster;
use crate::kernels::filter::Filter;
use crate::kernels::lanes::Smoothed;
use crate::kernels::readings::{Around, Reading, read};
use crate::kernels::ring::Ring;
use crate::pipeline::{
    Block, Counter, Descriptor, Gauge, Layout, Names, Spread, Statistic, Statistics, Table, Tile, pool,
};
use crate::simd::inlined;

const POINTS: usize = 24;
/// Group k is the samples k, k + 6, k + 12 and k + 18.
const GROUPS: usize = POINTS / 4;

pub struct GroupedOrder {
    scales: Vec<Scale>,
    /// [`Labels`] numbers a group's order by the place of each member, and the features by the member
    /// in each place. The two permutations are inverses, and this table converts their lexicographic
    /// ranks.
    ranks: [usize; 24],
    layout: Layout,
}

struct Scale {
    ring: Arc<Ring>,
    /// The box filter that gives J.
    filter: Filter,
    margin: usize,
    mean: Statistic,
    /// For each third of the sorted values of J: its largest value, and the mean of J capped at that
    /// value.
    thirds: [(Statistic, Statistic); 3],
    groups: [(Table, Block); GROUPS],
    anchors: [Table; 3],
}

/// The rank of the last value of the `K`th third, when `values` sorted values are cut into equal
/// thirds.
fn end_of_run<const K: u64>(values: u64) -> u64 {
    (values / 3 * K).saturating_sub(1)
}

/// The place of a permutation of four in lexicographic order.
fn lexicographic_rank(order: [usize; 4]) -> usize {
    (0..3).map(|i| [6, 2, 1][i] * order[i + 1..].iter().filter(|&&later| later < order[i]).count()).sum()
}

impl GroupedOrder {
    /// Each scale is a ring of 24 samples, and the side of its box filter, which must be odd.
    pub fn new(scales: Vec<(Arc<Ring>, usize)>) -> Self {
        let mut layout = Layout::new(200 * scales.len());
        layout.spread = Some(Spread::Standard);
        let declare = |(ring, side): (Arc<Ring>, usize)| {
            let (margin, radius) = (ring.margin() + side / 2, ring.radius);
            let names =
                |part: &str, k, labels| Names::shaped(format!("{part}_R{radius}_W{side}_{k}"), &[labels, 2]);
            Scale {
                ring,
                filter: Filter::gaussian(f64::INFINITY, side / 2),
                margin,
                mean: layout.mean(1),
                thirds: [end_of_run::<1>, end_of_run::<2>, end_of_run::<3>]
                    .map(|rank| (layout.quantile(0, rank), layout.mean(1))),
                groups: std::array::from_fn(|k| {
                    (layout.table(margin, 48), layout.block(names("lgop", k, 24)))
                }),
                anchors: std::array::from_fn(|k| layout.histogram(margin, names("nlbp", k, 30))),
            }
        };
        let (scales, mut ranks) = (scales.into_iter().map(declare).collect(), [0; 24]);
        for order in (0..256).map(|digits| [0, 2, 4, 6].map(|shift| digits >> shift & 3)) {
            if let [Some(a), Some(b), Some(c), Some(d)] =
                [0, 1, 2, 3].map(|i| order.iter().position(|&k| k == i))
            {
                ranks[lexicographic_rank([a, b, c, d])] = lexicographic_rank(order);
            }
        }
        Self { scales, ranks, layout }
    }

    /// The smoothed image J of each scale.
    fn smoothed(&self, tile: &Tile, statistics: &Statistics) -> Result<Arc<Vec<Raster<f32>>>> {
        tile.remember(|| {
            let image = tile.standardised(statistics.moments)?;
            let smooth = |Scale { filter, .. }: &Scale| match filter.reach() {
                0 => image.map(|value| value),
                _ => tile.smoother(filter)?.smooth(&image),
            };
            self.scales.iter().map(smooth).collect()
        })
    }
}

impl Scale {
    /// The mean of each third of the sorted values. With fewer than three pixels the thirds are empty,
    /// and the overall mean is used for all three.
    fn anchors(&self, statistics: &Statistics) -> [f64; 3] {
        let count = statistics.count(self.mean);
        let (all, run) = (count as f64, (count / 3) as f64);
        // The sum of the first `k` thirds. Capping at their largest value leaves them unchanged and
        // sets every other value to the cap, so those copies of the cap are subtracted.
        let sum_of_runs = |k: usize| {
            let (last, capped) = self.thirds[k - 1];
            statistics[capped] * all - statistics[last] * (all - k as f64 * run)
        };
        let sums = [0.0, sum_of_runs(1), sum_of_runs(2), sum_of_runs(3)];
        [0, 1, 2].map(|k| if count < 3 { statistics[self.mean] } else { (sums[k + 1] - sums[k]) / run })
    }
}

/// Computes nine bytes for each pixel, packed three to a `u32`: six for the groups, and then three for
/// the anchors. Each byte is `2 * label + C`. The fields are the mean of J and the anchors, lowered by
/// their slack so that a tie reaches them.
struct Labels {
    mean: f32,
    anchors: [f32; 3],
}

impl Reading<3> for Labels {
    type Value = u32;

    #[inline(always)]
    fn read<S: Simd>(&self, around: Around<S>) -> [S::u32s; 3] {
        let (ring, slack) = (around.part(0, POINTS), around.slack());
        let number = inlined!(|value: usize| S::u32s::splat(ring.simd, value as u32));
        let turned =
            inlined!(|bits: S::u32s, by: S::u32s| (bits >> by | bits << (number(POINTS) - by)) & 0xff_ffff);

        // For rotation invariance, the ring starts at the first sample that is furthest from its mean.
        let mean = ring.sum(inlined!(|p| ring.d(p))) * (1.0 / POINTS as f32);
        let distance = inlined!(|p| (ring.d(p) - mean).abs());
        let mut most = distance(0);
        for p in 1..POINTS {
            most = most.max(distance(p));
        }
        let furthest = ring.pattern(inlined!(|p| distance(p).simd_ge(most - slack)));
        let start = (!furthest & (furthest - 1)).count_ones().min(POINTS as u32);

        // Bit `p` says whether the member of its group that is `places` further on is above sample `p`.
        let outranked = inlined!(|places: usize| {
            let is_above = inlined!(|p| ring.d((p + places * GROUPS) % POINTS).simd_gt(ring.d(p) + slack));
            turned(ring.pattern(is_above), start)
        });
        let (next, second, third) = (outranked(1), outranked(2), outranked(3));

        let mut values = [ring.centre.simd_ge(self.mean).select(number(0x01_0101), number(0)); 3];
        for k in 0..GROUPS {
            // Count, for each member of the group, the later members that are above it. These counts
            // are the digits of the lexicographic rank.
            let bit = inlined!(|bits: S::u32s, member: usize| bits >> (k + member * GROUPS) as u32 & 1);
            let (first, middle) =
                (bit(next, 0) + bit(second, 0) + bit(third, 0), bit(next, 1) + bit(second, 1));
            values[k / 3] |= (first * 6 + middle * 2 + bit(next, 2)) << (8 * (k % 3) + 1) as u32;
        }
        for (k, anchor) in self.anchors.into_iter().enumerate() {
            let floor = -ring.centre + anchor;
            let bits = ring.pattern(inlined!(|p| ring.d(p).simd_ge(floor)));
            let runs = (bits & !turned(bits, number(1))).count_ones();
            values[2] |= runs.simd_le(1).select(bits.count_ones(), runs.min(6) + 23) << (8 * k + 1) as u32;
        }
        values
    }
}

impl Descriptor for GroupedOrder {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn measure(&self, pass: usize, tile: &Tile, statistics: &Statistics, gauge: &mut Gauge) -> Result<()> {
        for (scale, image) in self.scales.iter().zip(self.smoothed(tile, statistics)?.iter()) {
            if pass == 0 {
                gauge.rank(&scale.thirds.map(|(last, _)| last), image, scale.margin)?;
                continue;
            }
            gauge.add(scale.mean, tile.sum(image, scale.margin, f64::from)?);
            for (last, capped) in scale.thirds {
                let cap = statistics[last] as f32;
                gauge.add(
                    capped,
                    tile.sum(image, scale.margin, move |v| f64::from(if v < cap { v } else { cap }))?,
                );
            }
        }
        Ok(())
    }

    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()> {
        for (scale, image) in self.scales.iter().zip(self.smoothed(tile, statistics)?.iter()) {
            tile.check()?;
            let floor = |mean: f64| Smoothed::floor(mean as f32);
            let labels =
                Labels { mean: floor(statistics[scale.mean]), anchors: scale.anchors(statistics).map(floor) };
            let values = read(image, &[&scale.ring], tile.area(scale.margin), labels)?;
            for (k, table) in scale.groups.iter().map(|group| group.0).chain(scale.anchors).enumerate() {
                counter
                    .histogram(table, &mut values[k / 3].map(move |bytes| (bytes >> (8 * (k % 3))) as u8)?)?;
            }
        }
        Ok(())
    }

    fn finish(&self, counts: &[u64], features: &mut [f64]) {
        for &(table, block) in self.scales.iter().flat_map(|scale| &scale.groups) {
            pool(&counts[table], |code| 2 * self.ranks[code / 2] + code % 2, &mut features[block]);
        }
    }
}
