//! Discriminative Robust LBP and LTP (Satpathy, Jiang and Eng, 2014). Each pixel's vote is weighted by
//! its gradient magnitude. The features are the sums and the absolute differences of the votes for each
//! code and for its opposite, which is the code that the image's negative would give.

use std::sync::Arc;

use crate::error::Result;
use crate::kernels::patterns::Method;
use crate::kernels::ring::Ring;
use crate::kernels::rules::{AtLeast, Beyond, lowered};
use crate::kernels::slopes::slopes;
use crate::pipeline::{Block, Counter, Descriptor, Layout, Names, Spread, Statistics, Table, Tile};

pub struct Discriminative {
    /// A ring of eight samples.
    ring: Arc<Ring>,
    /// The threshold of ternary codes, in standard deviations of the region, or `None` for binary
    /// codes.
    threshold: Option<f64>,
    table: Table,
    pairs: Vec<Pair>,
    /// The features: all the sums, and then all the differences.
    block: Block,
    layout: Layout,
}

/// A code and its opposite, and a bin that their sum and their difference go to.
struct Pair {
    codes: [u16; 2],
    bin: u8,
}

/// The number whose digits in base 3 are these eight bits.
#[inline(always)]
fn in_base_three(bits: u8) -> u16 {
    let bits = u16::from(bits);
    // Each pair of bits makes one digit in base 9. The two halves of the byte are converted at once.
    let (even, odd) = ((bits & 0x11) + 3 * (bits >> 1 & 0x11), (bits >> 2 & 0x11) + 3 * (bits >> 3 & 0x11));
    (even & 15) + 9 * (odd & 15) + 81 * ((even >> 4) + 9 * (odd >> 4))
}

impl Discriminative {
    /// With a `threshold` the codes are ternary.
    pub fn new(ring: Arc<Ring>, threshold: Option<f64>) -> Self {
        let uniform = (0..=u8::MAX).filter(|bits| (bits ^ bits.rotate_left(1)).count_ones() <= 2);
        // A histogram has a bin for each of its uniform patterns, and a last one for all others.
        let (low, nonzero): (Vec<_>, Vec<_>) =
            (uniform.clone().take(29).collect(), uniform.skip(1).collect());
        let bin = |patterns: &[u8], bits: u8| patterns.binary_search(&bits).unwrap_or(patterns.len()) as u8;
        let mut pairs = Vec::new();
        let (name, len, parts) = if threshold.is_some() {
            // A ternary code is an upper pattern (its +1 digits) and a lower one (its -1 digits), and
            // its opposite swaps them. Each pair is listed once, under the code with the greater upper
            // pattern.
            for upper in 0..=u8::MAX {
                for lower in (0..=upper).filter(|lower| upper & lower == 0) {
                    let codes = [[upper, lower], [lower, upper]]
                        .map(|[a, b]| in_base_three(a) + 2 * in_base_three(b));
                    pairs.extend((upper > 0).then(|| Pair { codes, bin: bin(&nonzero, upper) }));
                    pairs.push(Pair { codes, bin: 58 + bin(&low, lower) });
                }
            }
            ("drltp", 3usize.pow(8), vec![("_upper", nonzero), ("_lower", low)])
        } else {
            pairs.extend(
                (0..128u8).map(|bits| Pair { codes: [bits, !bits].map(u16::from), bin: bin(&low, bits) }),
            );
            ("drlbp", 256, vec![("", low)])
        };
        let mut names = Vec::new();
        for half in ["sum", "difference"] {
            for (part, patterns) in &parts {
                let bins = patterns.iter().map(u8::to_string).chain(["other".to_owned()]);
                names.extend(bins.map(|bin| format!("{name}_{half}{part}_{bin}")));
            }
        }
        let mut layout = Layout::new(40);
        layout.spread = Some(Spread::Standard);
        let (table, block) =
            (layout.table(1, len), layout.block(Names::listed(names.len(), move || names.clone())));
        Self { ring, threshold, table, pairs, block, layout }
    }
}

impl Descriptor for Discriminative {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()> {
        let (pixels, ring) = (tile.pixels()?, &self.ring);
        let mut codes = if let Some(threshold) = self.threshold {
            let rule = Beyond(lowered(threshold * statistics.moments.spread));
            let [upper, lower] = tile.codes::<u8, 2>(pixels, ring, rule, Method::Default)?;
            let mut codes = upper.map(in_base_three)?;
            codes.update(&lower, |code, lower| code + 2 * in_base_three(lower));
            codes
        } else {
            let [codes] = tile.codes::<u16, 1>(pixels, ring, AtLeast, Method::Default)?;
            codes
        };
        counter.weighted(
            self.table,
            &mut codes,
            &slopes(&tile.standardised(statistics.moments)?, tile.area(1))?,
        )
    }

    /// The sums and the differences are normalised together, because the differences may all be zero.
    fn finish(&self, counts: &[u64], features: &mut [f64]) {
        let (counts, out, mut totals) = (&counts[self.table], &mut features[self.block], [[0u64; 256]; 2]);
        for &Pair { codes, bin } in &self.pairs {
            let [a, b] = codes.map(|code| counts[usize::from(code)]);
            // The ternary code of all zeros is its own opposite, and counts once.
            totals[0][usize::from(bin)] += if codes[0] == codes[1] { a } else { a + b };
            totals[1][usize::from(bin)] += a.abs_diff(b);
        }
        let half = out.len() / 2;
        let totals = || totals.iter().flat_map(|totals| &totals[..half]).map(|&total| total as f64);
        let all: f64 = totals().sum();
        out.iter_mut().zip(totals()).for_each(|(out, total)| *out = total / all);
    }
}
