//! Co-occurrences of adjacent 4-bit LBPs: CoALBP (Nosaka, Ohkawa and Fukui, 2011) and its
//! rotation-invariant form, RIC-LBP (Nosaka, Suryanto and Fukui, 2012).

use std::f64::consts::SQRT_2;

use crate::error::Result;
use crate::image::Offset;
use crate::kernels::patterns::Method;
use crate::kernels::ring::Ring;
use crate::kernels::rules::Above;
use crate::pipeline::{Block, Counter, Descriptor, Layout, Names, Statistics, Table, Tile, pool, shares};

/// The number of pairs of 4-bit codes. The pair (a, b) is numbered `16a + b`.
const PAIRS: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Variant {
    /// CoALBP, with codes from the four pixels at the radius along the axes.
    Plus,
    /// CoALBP, with codes from the four pixels at the radius along the diagonals.
    Cross,
    /// RIC-LBP.
    RotationInvariant,
}

pub struct Adjacent {
    scales: Vec<Scale>,
    /// For RIC-LBP, the feature that each counter of a table is added to.
    pooling: Option<Vec<u8>>,
    layout: Layout,
}

struct Scale {
    /// The four directions of pairing, in two couples. Each couple has the four pixels that make its
    /// codes, and the offsets of its two directions.
    couples: [(Ring, [Offset; 2]); 2],
    /// A 16x16 matrix of pair counts for each of the four directions.
    table: Table,
    block: Block,
}

impl Adjacent {
    /// Each setting is the radius of the codes, and the distance between the two codes of a pair.
    pub fn new(settings: Vec<[usize; 2]>, variant: Variant) -> Self {
        let mut layout = Layout::new(24 * settings.len());
        layout.pair_reach = settings.iter().map(|&[_, distance]| distance).max().unwrap_or(0);
        let declare = |[radius, distance]: [usize; 2]| {
            let [s, d] = [radius, distance].map(|length| length as isize);
            let [t, e] = [s, d].map(|length| (length as f64 / SQRT_2).ceil() as isize);
            // Four pixels, each a quarter turn anticlockwise from the last.
            let ring = |[y, x]: Offset| Ring::of_pixels([[y, x], [-x, y], [-y, -x], [x, -y]], radius);
            let upright = |first, name| {
                let couples =
                    [[[0, d], [-d, d]], [[-d, 0], [-d, -d]]].map(|directions| (ring(first), directions));
                (couples, Names::shaped(format!("coalbp_R{s}_D{d}_{name}"), &[4, 16, 16]))
            };
            let (couples, names) = match variant {
                Variant::Plus => upright([0, s], "plus"),
                Variant::Cross => upright([-s, s], "cross"),
                // Bit 0 lies opposite the couple's first direction, which is east or south-east.
                Variant::RotationInvariant => {
                    let name = move |pair| format!("riclbp_R{s}_D{d}_{}_{}", pair / 16, pair % 16);
                    let names = Names::listed(representatives().count(), move || {
                        representatives().map(name).collect()
                    });
                    ([(ring([0, -s]), [[0, d], [d, 0]]), (ring([-t, -t]), [[e, e], [e, -e]])], names)
                }
            };
            Scale { couples, table: layout.table(radius + distance, 4 * PAIRS), block: layout.block(names) }
        };
        let scales = settings.into_iter().map(declare).collect();
        Self { scales, pooling: (variant == Variant::RotationInvariant).then(pooling), layout }
    }
}

/// A 4-bit code as seen from a frame turned clockwise by this many quarters.
const fn turned(code: usize, quarters: usize) -> usize {
    (code << quarters | code >> (4 - quarters)) & 15
}

/// A pair of codes is equivalent to the same pair seen from its other end, which swaps the codes and
/// turns both by half a turn. Returns the lesser of the two pairs' numbers.
fn representative(pair: usize) -> usize {
    pair.min(16 * turned(pair % 16, 2) + turned(pair / 16, 2))
}

fn representatives() -> impl Iterator<Item = usize> {
    (0..PAIRS).filter(|&pair| representative(pair) == pair)
}

fn pooling() -> Vec<u8> {
    let all: Vec<_> = representatives().collect();
    let feature = |counter: usize| {
        // A couple's second direction is a quarter turn from its first, so its codes are turned to
        // match.
        let (quarters, a, b) = (counter / PAIRS % 2, counter / 16 % 16, counter % 16);
        let pair = representative(16 * turned(a, quarters) + turned(b, quarters));
        all.partition_point(|&other| other < pair) as u8
    };
    (0..4 * PAIRS).map(feature).collect()
}

impl Descriptor for Adjacent {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn count(&self, tile: &Tile, _: &Statistics, counter: &mut Counter) -> Result<()> {
        let codes = |ring| tile.codes(tile.pixels()?, ring, Above, Method::Default).map(|[codes]| codes);
        for Scale { couples: [first, second], table, .. } in &self.scales {
            let mut current = codes(&first.0)?;
            counter.pairs_from_coded((*table, 0), &current, 16, first.1)?;
            // CoALBP pairs the same codes in all four directions.
            if self.pooling.is_some() {
                current = codes(&second.0)?;
            }
            counter.pairs_from_coded((*table, 2 * PAIRS), &current, 16, second.1)?;
        }
        Ok(())
    }

    fn finish(&self, counts: &[u64], features: &mut [f64]) {
        for scale in &self.scales {
            let (counts, out) = (&counts[scale.table], &mut features[scale.block]);
            match &self.pooling {
                Some(pooling) => pool(counts, |counter| pooling[counter].into(), out),
                None => counts
                    .chunks(PAIRS)
                    .zip(out.chunks_mut(PAIRS))
                    .for_each(|(counts, out)| shares(counts, out)),
            }
        }
    }
}
