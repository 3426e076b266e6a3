//! Sorted Local Gradient Patterns (Song, Xin, Gao, Zhang and Zhang, 2018).
//!
//! Each sample has two gradients. The central one is its absolute difference from the centre, and the
//! radial one its absolute difference from the sample on the next ring inwards. Each gives a pattern,
//! by comparison with its mean over the region.

use std::sync::Arc;

use fearless_simd::prelude::*;

use super::dominant_side::DominantSide;
use crate::error::Result;
use crate::image::Raster;
use crate::kernels::patterns::{Method::Uniform, codes_of_patterns};
use crate::kernels::readings::{Around, Reading, read};
use crate::kernels::ring::Ring;
use crate::kernels::rules::lowered;
use crate::pipeline::{
    Counter, Descriptor, Gauge, Layout, Names, Spread, Statistic, Statistics, Table, Tile,
};
use crate::simd::inlined;

pub struct SortedGradient {
    scales: Vec<Scale>,
    side: DominantSide,
    layout: Layout,
}

struct Scale {
    /// The ring, and then the next ring inwards. If there is no second ring, the centre takes its
    /// place.
    rings: Vec<Arc<Ring>>,
    /// For the central and the radial gradient, the region's mean of its sum round the ring.
    sums: [Statistic; 2],
    table: Table,
}

impl SortedGradient {
    /// Each scale has one or two rings, of equally many samples: at most 32.
    pub fn new(scales: Vec<Vec<Arc<Ring>>>) -> Self {
        let mut layout = Layout::new(4 * scales.iter().flatten().map(|ring| ring.points()).sum::<usize>());
        layout.spread = Some(Spread::Standard);
        let side = DominantSide::new(&mut layout);
        let declare = |rings: Vec<Arc<Ring>>| {
            let n = rings[0].points() + 2;
            let names = Names::shaped(format!("slgp_{}", rings[0].name()), &[n, n, 2]);
            Scale {
                sums: [layout.mean(0), layout.mean(0)],
                table: layout.histogram(rings[0].margin(), names),
                rings,
            }
        };
        Self { scales: scales.into_iter().map(declare).collect(), side, layout }
    }
}

impl Scale {
    fn read<R: Reading<2>>(
        &self,
        image: &Raster<f32>,
        tile: &Tile,
        reading: R,
    ) -> Result<[Raster<R::Value>; 2]> {
        tile.check()?;
        let rings: Vec<_> = self.rings.iter().map(Arc::as_ref).collect();
        read(image, &rings, tile.area(self.table.margin), reading)
    }
}

/// Splits the samples into the ring's `points`, and the inner ring's if there is one.
#[inline(always)]
fn split<S: Simd>(around: Around<S>, points: usize) -> (Around<S>, Option<Around<S>>) {
    (around.part(0, points), if around.points() > points { Some(around.part(points, points)) } else { None })
}

/// Gives the sums of the central and the radial gradients round a ring. The field is its number of
/// samples.
struct Sums(usize);

impl Reading<2> for Sums {
    type Value = f32;

    #[inline(always)]
    fn read<S: Simd>(&self, around: Around<S>) -> [S::u32s; 2] {
        let (ring, inner) = split(around, self.0);
        let central = ring.sum(inlined!(|p| ring.d(p).abs())).to_bits();
        let Some(inner) = inner else { return [central; 2] };
        [central, ring.sum(inlined!(|p| (ring.d(p) - inner.d(p)).abs())).to_bits()]
    }
}

/// Gives the patterns of the central and the radial gradients that reach their thresholds. The fields
/// are the ring's number of samples and those two thresholds.
struct Patterns(usize, [f32; 2]);

impl Reading<2> for Patterns {
    type Value = u32;

    #[inline(always)]
    fn read<S: Simd>(&self, around: Around<S>) -> [S::u32s; 2] {
        let (ring, inner) = split(around, self.0);
        let floors = [-ring.slack() + self.1[0], -ring.slack() + self.1[1]];
        let central = ring.pattern(inlined!(|p| ring.d(p).abs().simd_ge(floors[0])));
        let Some(inner) = inner else { return [central; 2] };
        [central, ring.pattern(inlined!(|p| (ring.d(p) - inner.d(p)).abs().simd_ge(floors[1])))]
    }
}

impl Descriptor for SortedGradient {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn measure(&self, _: usize, tile: &Tile, statistics: &Statistics, gauge: &mut Gauge) -> Result<()> {
        let image = tile.remember(|| tile.standardised(statistics.moments))?;
        for scale in &self.scales {
            for (sums, mean) in
                scale.read(&image, tile, Sums(scale.rings[0].points()))?.iter().zip(scale.sums)
            {
                gauge.add(mean, tile.sum(sums, scale.table.margin, f64::from)?);
            }
        }
        self.side.measure(&image, tile, gauge)
    }

    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()> {
        let image = tile.remember(|| tile.standardised(statistics.moments))?;
        let sides = self.side.bits(&image, statistics)?;
        for scale in &self.scales {
            let points = scale.rings[0].points();
            let means = scale.sums.map(|sum| lowered(statistics[sum] / points as f64) as f32);
            let [central, radial] = scale.read(&image, tile, Patterns(points, means))?;
            let uniform = |bits| codes_of_patterns::<u32, u16>(bits, u32::from, points, Uniform);
            let mut codes = uniform(&central)?;
            codes.join(&uniform(&radial)?, points + 2);
            codes.join(&sides, 2);
            counter.histogram(scale.table, &mut codes)?;
        }
        Ok(())
    }
}
