//! CGRI-LBP (Song, Xin, Luo and Gao, 2018): a form of CLBP that gives an image and its negative the
//! same features. As in CLBP, S is the code of the signs, M that of the magnitudes, and C the centre
//! bit.

use std::sync::Arc;

use super::dominant_side::DominantSide;
use crate::error::Result;
use crate::image::{Code, with_code};
use crate::kernels::patterns::Method::Uniform;
use crate::kernels::ring::{Ring, Rings, samples};
use crate::kernels::rules::{AtLeast, Magnitude, lowered};
use crate::pipeline::{
    Counter, Descriptor, Gauge, Layout, Names, Spread, Statistic, Statistics, Table, Tile,
};

pub struct CompletedInversion {
    /// Each ring, its mean magnitude, and the joint counts of S, M and C.
    rings: Vec<(Arc<Ring>, Statistic, Table)>,
    side: DominantSide,
    layout: Layout,
}

impl CompletedInversion {
    pub fn new(rings: Rings) -> Self {
        let mut layout = Layout::new(3 * samples(&rings));
        layout.spread = Some(Spread::Standard);
        let side = DominantSide::new(&mut layout);
        let declare = |ring: Arc<Ring>| {
            let shape = [ring.points() / 2 + 2, ring.points() + 2, 2];
            let table =
                layout.histogram(ring.margin(), Names::shaped(format!("cgri_{}", ring.name()), &shape));
            (ring, layout.mean(0), table)
        };
        Self { rings: rings.into_iter().map(declare).collect(), side, layout }
    }
}

impl Descriptor for CompletedInversion {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn measure(&self, _: usize, tile: &Tile, statistics: &Statistics, gauge: &mut Gauge) -> Result<()> {
        for (ring, mean_magnitude, _) in &self.rings {
            gauge.add(*mean_magnitude, tile.sum_magnitudes(tile.pixels()?, ring)?);
        }
        self.side.measure(&*tile.remember(|| tile.standardised(statistics.moments))?, tile, gauge)
    }

    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()> {
        let sides = self.side.bits(&*tile.remember(|| tile.standardised(statistics.moments))?, statistics)?;
        for (ring, mean_magnitude, table) in &self.rings {
            let (rules, points) =
                ((AtLeast, Magnitude(lowered(statistics[*mean_magnitude]))), ring.points() as u16);
            // A sign code shares a bin with its complement. The non-uniform code has the last bin.
            let folded = move |s: u16| if s <= points { s.min(points - s) } else { points / 2 + 1 };
            with_code!(table.len, T => {
                let [signs, magnitudes] = tile.codes::<T, 2>(tile.pixels()?, ring, rules, Uniform)?;
                let mut codes = signs.map(move |s| T::truncate(folded(Into::<u64>::into(s) as u16).into()))?;
                codes.join(&magnitudes, ring.points() + 2);
                codes.join(&sides, 2);
                counter.histogram(*table, &mut codes)?;
            });
        }
        Ok(())
    }
}
