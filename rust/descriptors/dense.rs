//! Features for small windows: brightness, contrast, orientation and pattern at several scales.
//!
//! Unlike the other descriptors, this one measures nothing over the region. Its units come from
//! reference images, so an image that is darker or flatter than those gets different features. Wild
//! pixels are not clipped.

use std::sync::Arc;

use super::surface::{pattern, quantise, smoothed_for};
use crate::error::Result;
use crate::image::Raster;
use crate::kernels::interpolation::map_ring;
use crate::kernels::lanes::Smoothed;
use crate::kernels::patterns::{Method, codes_of_patterns};
use crate::kernels::ring::{Ring, Rings};
use crate::pipeline::statistics::Moments;
use crate::pipeline::{Averages, Counter, Descriptor, Layout, Names, Statistics, Table, Tile};
use crate::simd::inlined;

/// The least value of a signed average, which centres its 16-bit range on zero.
const LEAST: f32 = -32768.0 * Averages::STEP;

/// The optional features. Every scale also has its level and its extremes.
#[derive(Clone, Copy)]
pub struct Parts {
    pub differences: bool,
    pub patterns: bool,
}

pub struct Dense {
    moments: Moments,
    scales: Vec<Scale>,
    layout: Layout,
}

struct Scale {
    /// A ring of eight samples, with an integer radius.
    ring: Arc<Ring>,
    /// The unit of differences: the reference images' typical contrast, after they are standardised.
    contrast: f32,
    /// The smoothed image.
    level: Averages,
    /// The least and the greatest difference of a sample from the centre.
    extremes: Averages,
    /// The absolute first differences along four axes, and then the absolute second differences.
    differences: Option<Averages>,
    /// The `nri_uniform` codes, and the `uniform` codes joined with four grades of contrast.
    patterns: Option<[Table; 2]>,
}

impl Dense {
    pub fn new(rings: Rings, moments: Moments, contrasts: &[f32], parts: Parts) -> Self {
        let mut layout = Layout::new(120 * rings.len());
        layout.smoothing_reach = rings.iter().map(|ring| ring.margin()).max().unwrap_or(0);
        let declare = |(ring, &contrast): (Arc<Ring>, &f32)| {
            let (margin, radius) = (ring.margin(), ring.radius);
            let names = |name: &str, shape: &[usize]| Names::shaped(format!("dense_R{radius}_{name}"), shape);
            Scale {
                ring,
                contrast,
                level: layout.averages(0, names("level", &[]), LEAST),
                extremes: layout.averages(margin, names("extreme", &[2]), LEAST),
                differences: parts
                    .differences
                    .then(|| layout.averages(margin, names("difference", &[2, 4]), 0.0)),
                patterns: parts.patterns.then(|| {
                    [names("pattern", &[59]), names("strength", &[10, 4])]
                        .map(|names| layout.histogram(margin, names))
                }),
            }
        };
        Self { moments, scales: rings.into_iter().zip(contrasts).map(declare).collect(), layout }
    }
}

impl Scale {
    /// `image` must already be smoothed for this scale.
    fn count(&self, image: &Raster<f32>, tile: &Tile, counter: &mut Counter) -> Result<()> {
        let Self { ref ring, contrast, level, extremes, .. } = *self;
        let (area, gain) = (tile.area(ring.margin()), contrast.recip());
        counter.averages(level, [image.map(move |value| level.encode(value))])?;

        let described = inlined!(move |centre, d| {
            let ([least, greatest], tie) = (extremes_of(d), Smoothed::slack(centre));
            let field = inlined!(|d: f32| u32::from(extremes.encode(d * gain)));
            let grade = quantise(greatest - least + tie, contrast, [0.5, 1.0, 2.0]);
            (field(least) | field(greatest) << 16, pattern(d, -tie) | grade << 8)
        });
        let (both, bytes) = map_ring(image, ring, area, described)?;
        counter.averages(extremes, [0, 16].map(|shift| both.map(move |both| (both >> shift) as u16)))?;

        if let Some([turned, graded]) = self.patterns {
            let codes = |method| codes_of_patterns::<_, u16>(&bytes, |bytes| bytes, 8, method);
            counter.histogram(turned, &mut codes(Method::NriUniform)?)?;
            let mut joint = codes(Method::Uniform)?;
            joint.update(&bytes, |code, bytes| (4 * code).wrapping_add((bytes >> 8) as u16));
            counter.histogram(graded, &mut joint)?;
        }

        if let Some(table) = self.differences {
            // The ring is sampled once, and each kind of difference gets four 16-bit fields.
            let packed = inlined!(move |_, d: [f32; 8]| {
                let field = inlined!(|twice: f32| u64::from(table.encode(twice.abs() * (gain / 2.0))));
                let (mut first, mut second) = (0, 0);
                for axis in 0..4 {
                    first |= field(d[axis] - d[axis + 4]) << (16 * axis);
                    second |= field(d[axis] + d[axis + 4]) << (16 * axis);
                }
                (first, second)
            });
            let kinds: [Raster<u64>; 2] = map_ring(image, ring, area, packed)?.into();
            let field = |k: usize| kinds[k / 4].map(move |fields| (fields >> (16 * (k % 4))) as u16);
            counter.averages(table, (0..8).map(field))?;
        }
        Ok(())
    }
}

#[inline(always)]
fn extremes_of(d: [f32; 8]) -> [f32; 2] {
    let [mut least, mut greatest] = [d[0]; 2];
    for d in d {
        // Each of these compiles to one vector instruction, which `min` and `max` do not.
        least = if d < least { d } else { least };
        greatest = if d > greatest { d } else { greatest };
    }
    [least, greatest]
}

impl Descriptor for Dense {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn count(&self, tile: &Tile, _: &Statistics, counter: &mut Counter) -> Result<()> {
        let image = tile.standardised_by(self.moments)?;
        self.scales.iter().try_for_each(|scale| {
            scale.count(smoothed_for(&scale.ring, tile, &image)?.as_ref().unwrap_or(&image), tile, counter)
        })
    }
}
