//! Gradient LBP (He and Sang, 2011). Bit `p` is 1 if the absolute difference between sample `p` and the
//! centre is at most the local gradient. That is the mean of the horizontal and the vertical absolute
//! difference across the ring.

use std::sync::Arc;

use fearless_simd::prelude::*;

use crate::error::Result;
use crate::image::with_code;
use crate::kernels::bins::Bins;
use crate::kernels::patterns::{Method, codes_of_patterns};
use crate::kernels::readings::{Around, Reading, read};
use crate::kernels::ring::{Ring, Rings, samples};
use crate::kernels::rules::lowered;
use crate::pipeline::{Counter, Descriptor, Layout, Names, Spread, Statistics, Table, Tile};
use crate::simd::inlined;

pub struct GradientThreshold {
    rings: Vec<(Arc<Ring>, Arc<Bins>, Table)>,
    method: Method,
    layout: Layout,
}

impl GradientThreshold {
    /// Each ring has a multiple of 4 samples, and at most 32.
    pub fn new(rings: Rings, method: Method) -> Result<Self> {
        let (all_bins, mut layout) = (Bins::of_rings(method, &rings)?, Layout::new(3 * samples(&rings)));
        layout.spread = Some(Spread::Standard);
        let declare = |(ring, bins): (Arc<Ring>, Arc<Bins>)| {
            let names = Names::of_codes(format!("glbp_{}_{}", ring.name(), method.name()), bins.clone());
            let table = layout.histogram(ring.margin(), names);
            (ring, bins, table)
        };
        Ok(Self { rings: rings.into_iter().zip(all_bins).map(declare).collect(), method, layout })
    }
}

struct WithinGradient;

impl Reading<1> for WithinGradient {
    type Value = u32;

    #[inline(always)]
    fn read<S: Simd>(&self, ring: Around<S>) -> [S::u32s; 1] {
        let quarter = ring.points() / 4;
        let across = inlined!(|p: usize| (ring.d(p) - ring.d(p + 2 * quarter)).abs());
        let limit = (across(0) + across(quarter)) * (0.5 / lowered(1.0)) as f32 + ring.slack();
        [ring.pattern(inlined!(|p| ring.d(p).abs().simd_le(limit)))]
    }
}

impl Descriptor for GradientThreshold {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()> {
        let image = tile.standardised(statistics.moments)?;
        for (ring, bins, table) in &self.rings {
            tile.check()?;
            let area = tile.area(ring.margin());
            let [bits] = read(&image, &[ring], area, WithinGradient)?;
            with_code!(self.method.largest_code(ring.points()) + 1, Code => {
                let mut codes = codes_of_patterns::<_, Code>(&bits, u32::from, ring.points(), self.method)?;
                bins.index(&mut codes, area);
                counter.histogram(*table, &mut codes)?;
            });
        }
        Ok(())
    }
}
