//! Histograms of codes and of pairs of codes.
//!
//! Codes lie in `0..levels`. A pixel without one holds `levels`, and is counted nowhere.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u16x16, u32x16};

use super::bit_planes::{BitPlanes, digits_of};
use super::populations::{self, DECODING, paired_increments};
use super::tally::{GROUP, TABLE, add, copies, groups, in_batches, increment_within, joint};
use crate::error::Result;
use crate::image::{BLOCK, Buffer, Code, Offset, Raster, Rect};
use crate::simd::{inlined, level, load, vectorized};

/// Adds the codes of `area` to `counts`, which has a bin for each level.
pub fn histogram<T: Code>(codes: &Raster<T>, area: Rect, counts: &mut [u64]) -> Result<()> {
    histogram_of_areas(codes, &[area], counts)
}

/// As [`histogram`], for several areas of the same shape.
pub fn histogram_of_areas<T: Code>(codes: &Raster<T>, areas: &[Rect], counts: &mut [u64]) -> Result<()> {
    /// With at most this many bins, comparing whole vectors with each bin is faster than a store for each
    /// pixel.
    const FEW: usize = 48;
    /// With at most this many pixels it is also faster than population counts, which take longer to set up.
    const SMALL: usize = 1 << 14;
    let (levels, side) = (counts.len(), counts.len() + 1);
    let pixels: usize = areas.iter().map(|area| area.area()).sum();
    if levels <= FEW && pixels <= SMALL {
        return areas
            .iter()
            .try_for_each(|&area| dispatch!(level(), simd => compare_each(simd, codes, area, counts)));
    }
    // Converting the codes to planes costs as much again as decoding them.
    if levels <= u8::MAX.into()
        && populations::pays(levels + 2 * DECODING, [pixels], paired_increments(pixels))
    {
        let planes = packed_planes(codes, areas, digits_of(levels))?;
        return populations::histogram(&planes, planes.area, counts);
    }
    // Each code of an area's upper half is counted together with one of its lower half, which halves
    // the increments. That pays only if the table of pairs is small.
    if let Some(half) = areas.first().map(|area| area.height() as isize / 2).filter(|&half| half > 0)
        && copies(side.saturating_mul(side).min(TABLE), pixels / 2) > 1
    {
        let uppers: Vec<_> = areas.iter().map(|&area| Rect { bottom: area.top + half, ..area }).collect();
        let add_both = inlined!(|table: &[u32]| {
            for (upper, row) in table.chunks_exact(side).take(side).enumerate() {
                add(counts, row);
                if let Some(count) = counts.get_mut(upper) {
                    *count += u64::from(row.iter().sum::<u32>());
                }
            }
        });
        joint([(codes, [0, 0]), (codes, [half, 0])], levels, &uppers, add_both)?;
        for area in areas.iter().filter(|area| area.height() % 2 == 1) {
            increment_within(codes.row(area.bottom - 1, *area), counts);
        }
    } else if copies(side, pixels) > 1 {
        joint([(codes, [0, 0])], levels, areas, inlined!(|table| add(counts, table)))?;
    } else {
        for &area in areas {
            area.rows().for_each(|y| increment_within(codes.row(y, area), counts));
        }
    }
    Ok(())
}

/// As [`histogram`], where each code adds its weight.
#[inline(never)]
pub fn weighted<T: Code>(codes: &Raster<T>, weights: &Raster<u32>, area: Rect, counts: &mut [u64]) {
    let mut add = |(&code, &weight): (&T, &u32)| {
        if let Some(count) = counts.get_mut(code.into() as usize) {
            *count += u64::from(weight);
        }
    };
    for y in area.rows() {
        let (codes, weights) = (codes.row(y, area).as_chunks::<8>(), weights.row(y, area).as_chunks::<8>());
        for (codes, weights) in codes.0.iter().zip(weights.0) {
            (0..8).for_each(|k| add((&codes[k], &weights[k])));
        }
        codes.1.iter().zip(weights.1).for_each(&mut add);
    }
}

#[inline(always)]
fn compare_each<S: Simd, T: Code>(simd: S, codes: &Raster<T>, area: Rect, counts: &mut [u64]) -> Result<()> {
    let n = S::u8s::LEN;
    let fill = inlined!(|at: usize, out: &mut [u8]| {
        for (out, codes) in out.chunks_exact_mut(n).zip(codes[at..].chunks_exact(n)) {
            S::u8s::from_fn(simd, inlined!(|lane| codes[lane].into() as u8)).store_slice(out);
        }
    });
    in_batches(
        codes.rect,
        area,
        n,
        fill,
        inlined!(|batch, len| {
            batch[len..][..BLOCK].fill(u8::MAX);
            // A byte lane counts up to 255 vectors. Two bins share each load.
            for piece in batch[..len.next_multiple_of(n)].chunks(255 * n) {
                for (counts, bin) in counts.chunks_mut(2).zip((0u8..).step_by(2)) {
                    let mut tallies = [S::i8s::splat(simd, 0); 2];
                    for vector in piece.chunks_exact(n) {
                        let vector = S::u8s::from_slice(simd, vector);
                        tallies[0] -= vector.simd_eq(bin).to_vector();
                        tallies[1] -= vector.simd_eq(bin + 1).to_vector();
                    }
                    for (count, tally) in counts.iter_mut().zip(tallies) {
                        *count += u64::from(tally.cast_unsigned().pairwise_widening_add().reduce_sum());
                    }
                }
            }
        }),
    )
}

/// The codes of `areas`, which must fit a byte, as one long row of planes.
fn packed_planes<T: Code>(codes: &Raster<T>, areas: &[Rect], digits: usize) -> Result<BitPlanes> {
    #[inline(always)]
    fn narrow<T: Code>(codes: &[T], bytes: &mut [u8]) {
        for (bytes, codes) in bytes.as_chunks_mut::<BLOCK>().0.iter_mut().zip(codes.as_chunks::<BLOCK>().0) {
            (0..BLOCK).for_each(|at| bytes[at] = codes[at].into() as u8);
        }
    }
    let row = Rect::of_shape([1, areas.iter().map(|area| area.area()).sum()]);
    let (mut planes, mut bytes) = (BitPlanes::new(digits, row, row)?, Buffer::new(row.width() + 8 * BLOCK)?);
    let (values, bytes, mut filled) = (&codes[..], &mut bytes[..], 0);
    vectorized(inlined!(|| for area in areas {
        for y in area.rows() {
            narrow(
                &values[codes.index(y, area.left)..],
                &mut bytes[filled..][..area.width().next_multiple_of(BLOCK)],
            );
            filled += area.width();
        }
    }));
    planes.set_from_bytes(0, 0, bytes, row.width());
    Ok(planes)
}

/// Counts pairs of codes in the `levels` x `levels` matrix at the start of `counts`. A pair is a code
/// of `first` in `area`, and the code of `second` that lies `offset` away. The rasters must have the
/// same shape.
pub fn pairs(
    [first, second]: [&Raster<u16>; 2],
    offset: Offset,
    area: Rect,
    levels: usize,
    counts: &mut [u64],
) -> Result<()> {
    let (side, counts) = (levels + 1, &mut counts[..levels * levels]);
    if copies(side * side, area.area()) > 1 {
        return joint(
            [(first, [0, 0]), (second, offset)],
            levels,
            &[area],
            inlined!(|table| {
                for (counts, row) in counts.chunks_exact_mut(levels).zip(table.chunks_exact(side)) {
                    add(counts, row);
                }
            }),
        );
    }
    let (members, levels) = ([(&first[..], 0), (&second[..], first.distance(offset))], levels as u32);
    dispatch!(level(), simd => {
        let fill = inlined!(move |at: usize, out: &mut [u32]| {
            let [a, b] = groups(members, at, out.len());
            for ((out, a), b) in out.as_chunks_mut().0.iter_mut().zip(a).zip(b) {
                let widen = inlined!(|codes: &[u16; GROUP]| {
                    let (low, high) = u16x16::load_array_ref(simd, codes).widen();
                    low.combine(high)
                });
                // A first code of `levels` gives a bin beyond the matrix, so it needs no test.
                let (a, b) = (widen(a), widen(b));
                b.simd_eq(levels).select(u32x16::splat(simd, u32::MAX), a * levels + b).store_array(out);
            }
        });
        let consume = inlined!(|bins: &mut [u32], len| increment_within(&bins[..len], counts));
        in_batches(first.rect, area, GROUP, fill, consume)
    })
}

/// As [`pairs`], for two offsets that each have their own area. Where it pays, a pixel and both its
/// partners are counted as one triple, which halves the increments. The second offset's matrix starts
/// `gap` bins after the first, and a `gap` of 0 adds them together.
pub fn two_pairs(
    [first, second]: [&Raster<u16>; 2],
    targets: [(Offset, Rect); 2],
    levels: usize,
    counts: &mut [u64],
    gap: usize,
) -> Result<()> {
    let shared = targets[0].1.intersect(targets[1].1);
    // Clearing and summing the table of triples costs about one increment for every two entries.
    let worthwhile = (levels + 1).pow(3) <= TABLE.min(2 * shared.area());
    if worthwhile {
        let members = [(second, targets[0].0), (second, targets[1].0), (first, [0, 0])];
        joint(
            members,
            levels,
            &[shared],
            |table| dispatch!(level(), simd => marginal_sums(simd, table, levels, counts, gap)),
        )?;
    }
    for ((offset, area), start) in targets.into_iter().zip([0, gap]) {
        let rest = if worthwhile { &area.around(shared)[..] } else { &[area] };
        for &area in rest.iter().filter(|area| !area.is_empty()) {
            pairs([first, second], offset, area, levels, &mut counts[start..])?;
        }
    }
    Ok(())
}

/// Sums a table of triples (b, c, a) into the matrices (a, b) and (a, c). `a` is the table's last axis,
/// so both are sums of contiguous vectors.
#[inline(always)]
fn marginal_sums<S: Simd>(simd: S, table: &[u32], levels: usize, counts: &mut [u64], gap: usize) {
    let side = levels + 1;
    for (start, [outer, inner]) in [(0, [side * side, side]), (gap, [side, side * side])] {
        for kept in 0..levels {
            for first in (0..levels).step_by(GROUP) {
                let mut sums = u32x16::splat(simd, 0);
                for summed in 0..side {
                    sums += load::<S, u32x16<S>>(simd, table, kept * outer + summed * inner + first);
                }
                for (a, sum) in (first..levels).zip(sums.to_array()) {
                    counts[start + a * levels + kept] += u64::from(sum);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Codes in `0..=levels`, flat in the top rows.
    fn codes(shape: [usize; 2], levels: usize) -> Raster<u16> {
        let mut codes = Raster::new(Rect::of_shape(shape)).unwrap();
        let scramble = |at: usize| at.wrapping_mul(0x9e37_79b9) >> 11;
        for (at, code) in codes.iter_mut().enumerate() {
            *code = if at < 3 * shape[1] { 1 } else { scramble(at * at) % (levels + 1) } as u16;
        }
        codes
    }

    #[test]
    fn every_path_counts_as_a_plain_loop_does() {
        for shape in [[3, 3], [9, 40], [120, 131], [14, 4500], [201, 210]] {
            for levels in [2, 10, 26, 39, 59, 255, 300] {
                let codes = codes(shape, levels);
                let targets = [[0, 1], [1, -2]]
                    .map(|[dy, dx]| ([dy, dx], codes.rect.intersect(codes.rect.shift([-dy, -dx]))));
                let size = levels * levels;
                let (mut singles, mut expected) = (vec![0; levels], vec![0; 2 * size]);
                let area = codes.rect.shrink(1);
                for &code in
                    area.rows().flat_map(|y| codes.row(y, area)).filter(|&&code| usize::from(code) < levels)
                {
                    singles[usize::from(code)] += 1;
                }
                for (k, ([dy, dx], area)) in targets.into_iter().enumerate() {
                    for (y, x) in area.rows().flat_map(|y| (area.left..area.right).map(move |x| (y, x))) {
                        let [a, b] =
                            [codes.index(y, x), codes.index(y + dy, x + dx)].map(|at| usize::from(codes[at]));
                        if a.max(b) < levels {
                            expected[k * size + a * levels + b] += 1;
                        }
                    }
                }
                let mut counts = vec![0; 2 * size];
                two_pairs([&codes; 2], targets, levels, &mut counts, size).unwrap();
                assert_eq!(counts, expected, "{shape:?} {levels}");
                let mut counts = vec![0; levels];
                histogram(&codes, area, &mut counts).unwrap();
                assert_eq!(counts, singles, "{shape:?} {levels}");
            }
        }
    }
}
