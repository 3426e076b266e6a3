//! Computes codes: samples a ring, turns the samples into bits by a rule, and maps each pixel's bits to
//! its code.
//!
//! Most vector loads from a raster cross a cache line, and those limit the speed. So the loop runs over
//! quads, the 2x2 squares that samples are interpolated from, and not over centres. Each quad serves
//! every tap, for a different centre each time. Its four corners are loaded once, and a tap loads only
//! its centre. A tap's bits come out in the order of its quads, which is that of its centres shifted by
//! a constant distance. Undoing that shift costs next to nothing, since a word holds 64 pixels.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::bit_planes::{BitPlanes, shifted};
use super::lanes::{Held, Kind, Pixels, Window, corner_distances, with_kind};
use super::patterns::{Codes, Method};
use super::ring::{Place, Ring, Tap};
use super::rules::Rule;
use crate::error::{Result, try_array};
use crate::image::{BLOCK, Rect};
use crate::simd::{inlined, level, store};

/// Returns the codes of each of the rule's `N` bits. `area` must lie at least the ring's margin inside the
/// pixels.
pub fn codes<const N: usize>(
    pixels: &Pixels,
    ring: &Ring,
    rule: impl Rule<N>,
    method: Method,
    area: Rect,
) -> Result<[Codes; N]> {
    let mut codes: [Codes; N] = try_array(|| Codes::new(method, ring.points(), pixels.rect(), area))?;
    let mut patterns: [BitPlanes; N] = try_array(|| codes[0].scratch())?;
    let stride = patterns[0].words().1;
    for (words, run) in codes[0].planes.runs(patterns[0].len * BLOCK) {
        let mut planes = patterns.each_mut().map(|planes| planes.words_mut().0);
        with_kind!(pixels, ring, kind => {
            sample::<_, _, N, true>(kind, ring, rule, run.clone(), &mut planes, stride);
            sample::<_, _, N, false>(kind, ring, rule, run.clone(), &mut planes, stride);
        });
        dispatch!(level(), simd => for (p, tap) in ring.taps.iter().enumerate() {
            let shift = first_quad(pixels.rect(), tap, &run) % BLOCK;
            finish(simd, rule, &mut planes, p * stride..p * stride + words.len(), shift as u32);
        });
        for (codes, patterns) in codes.iter_mut().zip(&patterns) {
            codes.fill(words.clone(), patterns);
        }
    }
    Ok(codes)
}

/// The position of the tap's quad for the first pixel of `run`, in a raster of `rect`.
#[inline(always)]
fn first_quad(rect: Rect, tap: &Tap, run: &Range<usize>) -> usize {
    run.start.wrapping_add_signed(rect.distance(tap.corner))
}

/// What the loop over quads needs to know of a tap. Its distances wrap round if they are negative.
struct Visitor<W> {
    /// The first block of quads that the tap needs.
    first: usize,
    /// From a quad's position to that of its centre in [`crate::image::Raster::with_lead`].
    to_centre: u32,
    /// From the index of a block to that of the word that takes its bits.
    to_word: usize,
    weights: W,
}

/// Samples the taps that fall `ON_PIXEL`, or those that do not. For each of the rule's bits, tap `p` fills
/// the words from `p * stride` on, with one for each block of quads that `run` needs.
fn sample<K: Kind, R: Rule<N>, const N: usize, const ON_PIXEL: bool>(
    kind: K,
    ring: &Ring,
    rule: R,
    run: Range<usize>,
    planes: &mut [&mut [u64]; N],
    stride: usize,
) {
    let (pixels, words) = (kind.pixels(), run.len() / BLOCK + 1);
    let mut visitors = Vec::with_capacity(ring.points());
    for &p in ring.in_raster_order.iter().filter(|&&p| (ring.taps[p].place == Place::Pixel) == ON_PIXEL) {
        let first = first_quad(pixels.rect, &ring.taps[p], &run) / BLOCK;
        visitors.push(Visitor {
            first,
            to_centre: (BLOCK as isize - pixels.distance(ring.taps[p].corner)) as u32,
            to_word: (p * stride).wrapping_sub(first),
            weights: kind.weights(&ring.taps[p], rule.threshold()),
        });
    }
    let corners = if ON_PIXEL { [0; 4] } else { corner_distances(pixels, ring) };
    let (mut done, mut begun, mut block) = (0, 0, 0);
    // The visitors that need a block are always consecutive, since all need equally many.
    dispatch!(level(), simd => while let Some(oldest) = visitors.get(done) {
        block = block.max(oldest.first);
        begun += visitors[begun..].iter().take_while(|visitor| visitor.first <= block).count();
        let end = visitors.get(begun).map_or(usize::MAX, |next| next.first).min(oldest.first + words);
        visit::<_, K, R, N, ON_PIXEL>(simd, kind, corners, block..end, &visitors[done..begun], planes);
        block = end;
        done += visitors[done..begun].iter().take_while(|visitor| visitor.first + words <= block).count();
    });
}

/// Samples some blocks of quads for each of `visitors`.
#[inline(always)]
fn visit<S: Simd, K: Kind, R: Rule<N>, const N: usize, const ON_PIXEL: bool>(
    simd: S,
    kind: K,
    corners: [usize; 4],
    blocks: Range<usize>,
    visitors: &[Visitor<K::Weights>],
    planes: &mut [&mut [u64]; N],
) {
    let (n, pixels, centres) = (S::u8s::LEN, &kind.pixels()[..], kind.pixels().with_lead());
    let (floors, len) = (&kind.floors().with_lead()[..centres.len()], planes[0].len());
    let planes = planes.each_mut().map(|plane| &mut plane[..len]);
    let corner = inlined!(
        |k: usize| &pixels[blocks.start * BLOCK + corners[k]..].as_chunks::<BLOCK>().0[..blocks.len()]
    );
    let quads = [corner(0), corner(1), corner(2), corner(3)];
    for index in 0..blocks.len() {
        let held = inlined!(|k: usize| Held::new(&quads[k][index]));
        let ([a, b, c, d], mut slack, block) =
            ([held(0), held(1), held(2), held(3)], held(0), blocks.start + index);
        // Narrow vectors of wide pixels seldom cross a cache line, so a copy would not repay its cost.
        let [a, b, c, d] = match size_of::<K::Pixel>() == 8 && n < BLOCK {
            true => [&quads[0][index], &quads[1][index], &quads[2][index], &quads[3][index]],
            false => [&a.0, &b.0, &c.0, &d.0],
        };
        K::write_slacks(simd, [a, b, c, d], &mut slack.0);
        for Visitor { to_centre, to_word, weights, .. } in visitors {
            // With 32 bits the end of the range cannot overflow, which saves a check.
            let centre = ((block * BLOCK) as u32).wrapping_add(*to_centre) as usize;
            let (centre, floor) = (&centres[centre..centre + BLOCK], &floors[centre..centre + BLOCK]);
            let (mut bits, word) = ([0; N], block.wrapping_add(*to_word));
            for vector in 0..BLOCK / n {
                let at = vector * n;
                let corners = [&a[at..], &b[at..], &c[at..], &d[at..]];
                let window =
                    Window { centre: &centre[at..], floor: &floor[at..], corners, slack: &slack.0[at..] };
                let sample = if ON_PIXEL {
                    K::on_pixel(simd, window, weights)
                } else {
                    K::between(simd, window, weights)
                };
                for k in 0..N {
                    bits[k] |= R::pick(sample.bits)[k] << at;
                }
            }
            for k in 0..N {
                planes[k][word] = bits[k];
            }
        }
    }
}

/// Moves one tap's comparisons down by `shift` places, so that they fill these `words`, and turns them
/// into the rule's bits.
#[inline(always)]
fn finish<S: Simd, const N: usize>(
    simd: S,
    rule: impl Rule<N>,
    planes: &mut [&mut [u64]; N],
    words: Range<usize>,
    shift: u32,
) {
    for at in words.step_by(S::u64s::LEN) {
        let mut picked = [S::u64s::splat(simd, 0); N];
        for k in 0..N {
            picked[k] = shifted(simd, planes[k], at, shift);
        }
        for (bits, plane) in rule.combine(picked).into_iter().zip(&mut *planes) {
            store(bits, plane, at);
        }
    }
}
