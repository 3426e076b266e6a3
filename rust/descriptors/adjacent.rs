//! Co-occurrences of adjacent 4-bit LBPs: CoALBP (Nosaka, Ohkawa and Fukui, 2011) and its
//! rotation-invariant form, RIC-LBP (Nosaka, Suryanto and Fukui, 2012).

use std::f64::consts::SQRT_2;

use super::{Counts, Descriptor, Layout, Statistics, bin_names, pool};
use crate::error::Result;
use crate::image::Offset;
use crate::kernels::patterns::Method;
use crate::kernels::ring::Ring;
use crate::kernels::rules::Above;
use crate::parallel::{Counter, Tile};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Variant {
    /// CoALBP on the four nearest pixels along the axes...
    Plus,
    /// ...or along the diagonals.
    Cross,
    RotationInvariant,
}

pub struct Adjacent {
    /// The radius of the codes, and the distance between the two of a pair.
    settings: Vec<[usize; 2]>,
    variant: Variant,
    /// The rings of each setting, with their four directions, two at a time.
    frames: Vec<(Ring, Vec<[Offset; 2]>)>,
    /// For each frame, a 16x16 matrix for each direction.
    layout: Layout,
}

impl Adjacent {
    pub fn new(settings: Vec<[usize; 2]>, variant: Variant) -> Self {
        let frames = |&[radius, distance]: &[usize; 2]| {
            let [s, d] = [radius, distance].map(|length| length as isize);
            let [t, e] = [s, d].map(|length| (length as f64 / SQRT_2).ceil() as isize);
            // Four pixels, each a quarter turn anticlockwise from the last.
            let ring = |[y, x]: Offset| Ring::of_pixels([[y, x], [-x, y], [-y, -x], [x, -y]], radius);
            let first = if variant == Variant::Cross { [-s, s] } else { [0, s] };
            match variant {
                // Bit 0 lies behind the first direction: east, or south-east.
                Variant::RotationInvariant => {
                    vec![(ring([0, -s]), vec![[[0, d], [d, 0]]]), (ring([-t, -t]), vec![[[e, e], [e, -e]]])]
                }
                _ => vec![(ring(first), vec![[[0, d], [-d, d]], [[-d, 0], [-d, -d]]])],
            }
        };
        let with_tables = |setting: &[usize; 2]| {
            let margin = setting[0] + setting[1];
            frames(setting).into_iter().map(move |frame| ((margin, 512 * frame.1.len()), frame))
        };
        let (tables, frames): (Vec<_>, Vec<_>) = settings.iter().flat_map(with_tables).unzip();
        let layout = Layout {
            bins: settings.len() * if variant == Variant::RotationInvariant { 136 } else { 1024 },
            pair_reach: settings.iter().map(|&[_, distance]| distance).max().unwrap_or(0),
            ..Layout::new(24 * settings.len(), tables)
        };
        Self { frames, settings, variant, layout }
    }
}

/// A 4-bit code as seen from a frame turned clockwise by this many quarters.
const fn turned(code: usize, quarters: usize) -> usize {
    (code << quarters | code >> (4 - quarters)) & 15
}

/// A pair (a, b), numbered `16a + b`, is the same as the one seen from its other end.
fn representative(pair: usize) -> usize {
    pair.min(16 * turned(pair % 16, 2) + turned(pair / 16, 2))
}

fn representatives() -> impl Iterator<Item = usize> {
    (0..256).filter(|&pair| representative(pair) == pair)
}

impl Descriptor for Adjacent {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn count(&self, tile: &Tile, _: &Statistics, counter: &mut Counter) -> Result<()> {
        for (table, (ring, directions)) in self.frames.iter().enumerate() {
            let [codes] = tile.codes(tile.pixels()?, ring, Above, Method::Default)?;
            counter.pairs_from_coded(table, &codes, 16, directions)?;
        }
        Ok(())
    }

    fn finish(&self, counts: &Counts, mut out: &mut [f64]) {
        if self.variant != Variant::RotationInvariant {
            for matrix in counts.counts.chunks(256) {
                out = pool(matrix, |pair| pair, 256, out);
            }
            return;
        }
        let mut bins = [0; 256];
        representatives().enumerate().for_each(|(bin, pair)| bins[pair] = bin);
        for matrices in counts.counts.chunks(1024) {
            // The second direction of a frame is a quarter turn from the first.
            let bin = |at: usize| {
                bins[representative(16 * turned(at / 16 % 16, at / 256 % 2) + turned(at % 16, at / 256 % 2))]
            };
            out = pool(matrices, bin, 136, out);
        }
    }

    fn names(&self) -> Vec<String> {
        let names = |&[s, d]: &[usize; 2]| match self.variant {
            Variant::Plus => bin_names(format!("coalbp_R{s}_D{d}_plus"), &[4, 16, 16]),
            Variant::Cross => bin_names(format!("coalbp_R{s}_D{d}_cross"), &[4, 16, 16]),
            Variant::RotationInvariant => representatives()
                .map(|pair| format!("riclbp_R{s}_D{d}_{}_{}", pair / 16, pair % 16))
                .collect(),
        };
        self.settings.iter().flat_map(names).collect()
    }
}
