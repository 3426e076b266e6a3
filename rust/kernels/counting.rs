//! Histograms of codes and of pairs of codes.
//!
//! Codes lie in `0..levels`. A pixel without one holds `levels`, and is counted nowhere.
//!
//! Counting is bound by stores, one for each increment. So vectors compute the bins, a small table
//! takes the increments, and one increment serves two pairs. No call counts 2^32 pixels.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u16x16, u32x16};

use super::patterns::Code;
use super::simd::{inlined, level, load};
use crate::error::Result;
use crate::image::{BLOCK, Buffer, Offset, Raster, Rect};

/// Bins that a 16-bit index reaches. Counters are 32 bits wide: narrower ones take twice as long.
const TABLE: usize = 1 << 16;
/// Pixels whose bins are computed before they are counted.
const BATCH: usize = 2048;
/// Bins computed at a time. More would be wasted on the short rows of small cells.
const GROUP: usize = 16;
/// Neighbours often share a bin, and would wait for each other's stores. So they take turns at
/// this many copies of a table.
const COPIES: usize = 4;

/// Whether the copies are small beside both the area and the caches.
fn has_room_for_copies(size: usize, area: Rect) -> bool {
    COPIES * size <= (area.area() / 2).min(TABLE / 2)
}

/// Packs the rows of `area` into batches: `fill(at, out)` writes whole blocks for the pixels from
/// raster position `at` on, and `consume` takes the packed values and their number.
#[inline(always)]
fn in_batches<T: Code>(
    raster: Rect,
    area: Rect,
    vector: usize,
    fill: impl Fn(usize, &mut [T]),
    mut consume: impl FnMut(&mut [T], usize),
) -> Result<()> {
    let mut batch = Buffer::<T>::new(2 * BATCH + BLOCK)?;
    let (batch, mut filled) = (&mut batch[..], 0);
    for y in area.rows() {
        for first in (0..area.width()).step_by(BATCH) {
            let len = BATCH.min(area.width() - first);
            fill(
                (y - raster.top) as usize * raster.width() + (area.left - raster.left) as usize + first,
                &mut batch[filled..][..len.next_multiple_of(vector)],
            );
            filled += len;
            if filled >= BATCH || (y + 1 == area.bottom && first + len == area.width()) {
                consume(batch, std::mem::take(&mut filled));
            }
        }
    }
    Ok(())
}

/// Adds the codes of `area` to `counts`, which has a bin for each level.
pub fn histogram<T: Code>(codes: &Raster<T>, area: Rect, counts: &mut [u64]) -> Result<()> {
    /// Up to here, one comparison of a whole vector for each bin beats one store for each pixel.
    const FEW: usize = 48;
    let levels = counts.len();
    if levels <= FEW {
        return dispatch!(level(), simd => compare_each(simd, codes, area, counts));
    }
    if has_room_for_copies(levels + 1, area) {
        return joint([(codes, [0, 0])], levels, area, inlined!(|table| add(counts, table)));
    }
    area.rows().for_each(|y| increment_within(codes.row(y, area), counts));
    Ok(())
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

#[inline(always)]
fn add(counts: &mut [u64], table: &[u32]) {
    counts.iter_mut().zip(table).for_each(|(count, &n)| *count += u64::from(n));
}

/// Counts tuples of codes, each read at an offset from a pixel of `area`, and hands `flush` their
/// table. It has `levels + 1` entries along each axis, and at least a [`BLOCK`] to spare.
#[inline(always)]
fn joint<T: Code, const N: usize>(
    members: [(&Raster<T>, Offset); N],
    levels: usize,
    area: Rect,
    flush: impl FnOnce(&[u32]),
) -> Result<()> {
    let side = levels + 1;
    let size = side.pow(N as u32);
    let copies = if has_room_for_copies(size, area) { COPIES } else { 1 };
    let mut table = Buffer::<u32>::new(TABLE + BLOCK)?;
    let table = &mut table[..];
    table[..copies * size].fill(0);
    let rect = members[0].0.rect;
    let members = members.map(|(codes, offset)| (&codes[..], codes.distance(offset)));
    dispatch!(level(), simd => {
        let copy = u16x16::from_fn(simd, |lane| (lane % copies * size) as u16);
        let fill = inlined!(move |at, out: &mut [u16]| {
            let groups = groups(members, at, out.len());
            let out = &mut out.as_chunks_mut().0[..groups[0].len()];
            for index in 0..groups[0].len() {
                let mut bin = u16x16::splat(simd, 0);
                for groups in groups {
                    let codes = groups[index];
                    bin = bin * side as u16 + u16x16::from_fn(simd, inlined!(|lane| codes[lane].into() as u16));
                }
                (bin + copy).store_array(&mut out[index]);
            }
        });
        in_batches(rect, area, GROUP, fill, inlined!(|batch, len| tally(simd, &batch[..len], table)))?;
        let (first, rest) = table[..copies * size].split_at_mut(size);
        for copy in rest.chunks_exact(size) {
            first.iter_mut().zip(copy).for_each(|(sum, &n)| *sum += n);
        }
        flush(table);
        Ok(())
    })
}

/// The `len` codes of each member, from its distance past `at`.
#[inline(always)]
fn groups<T, const N: usize>(members: [(&[T], isize); N], at: usize, len: usize) -> [&[[T; GROUP]]; N] {
    let mut groups: [&[_]; N] = [&[]; N];
    for (groups, (codes, distance)) in groups.iter_mut().zip(members) {
        *groups = &codes[at.wrapping_add_signed(distance)..].as_chunks().0[..len / GROUP];
    }
    groups
}

#[inline(always)]
fn tally<S: Simd>(simd: S, bins: &[u16], table: &mut [u32]) {
    // Apart from the vector code, or the compiler would pick each bin out of a vector.
    #[inline(never)]
    fn increment(bins: &[u16], table: &mut [u32; TABLE]) {
        let (eights, rest) = bins.as_chunks::<8>();
        for &eight in eights {
            eight.iter().for_each(|&bin| table[usize::from(bin)] += 1);
        }
        rest.iter().for_each(|&bin| table[usize::from(bin)] += 1);
    }
    let table: &mut [u32; TABLE] = table.first_chunk_mut().expect("the table is that long");
    let (n, mut done) = (S::u16s::LEN, 0);
    for (index, group) in bins.as_chunks::<BLOCK>().0.iter().enumerate() {
        // In a flat area every increment would wait for the last.
        let repeats = inlined!(|at: usize| load::<S, S::u16s>(simd, group, at).simd_eq(load::<S, S::u16s>(
            simd,
            group,
            at + COPIES
        )));
        let mut flat = repeats(BLOCK - COPIES - n);
        for vector in 0..BLOCK / n - 1 {
            flat &= repeats(vector * n);
        }
        if flat.all_true() {
            increment(&bins[done..index * BLOCK], table);
            group[..COPIES].iter().for_each(|&bin| table[usize::from(bin)] += (BLOCK / COPIES) as u32);
            done = (index + 1) * BLOCK;
        }
    }
    increment(&bins[done..], table);
}

/// Adds to the `levels` x `levels` matrix at the start of `counts` each pair of a code in `area` of
/// `first` and the code `offset` further on in `second`. The rasters have the same shape.
pub fn pairs(
    [first, second]: [&Raster<u16>; 2],
    offset: Offset,
    area: Rect,
    levels: usize,
    counts: &mut [u64],
) -> Result<()> {
    let (side, counts) = (levels + 1, &mut counts[..levels * levels]);
    if has_room_for_copies(side * side, area) {
        return joint(
            [(first, [0, 0]), (second, offset)],
            levels,
            area,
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
                // A blank first code leads past the matrix as it is.
                let (a, b) = (widen(a), widen(b));
                b.simd_eq(levels).select(u32x16::splat(simd, u32::MAX), a * levels + b).store_array(out);
            }
        });
        in_batches(first.rect, area, GROUP, fill, inlined!(|bins, len| increment_within(&bins[..len], counts)))
    })
}

/// Passes over the bins that `counts` lacks.
#[inline(never)]
fn increment_within<T: Code>(bins: &[T], counts: &mut [u64]) {
    let mut increment =
        |&bin: &T| counts.get_mut(bin.into() as usize).into_iter().for_each(|count| *count += 1);
    let (eights, rest) = bins.as_chunks::<8>();
    for &eight in eights {
        eight.iter().for_each(&mut increment);
    }
    rest.iter().for_each(increment);
}

/// As [`pairs`], for two offsets, each with its own area. `counts` gets the
/// matrix of the second offset `gap` bins after that of the first, or in the same place.
pub fn two_pairs(
    [first, second]: [&Raster<u16>; 2],
    targets: [(Offset, Rect); 2],
    levels: usize,
    counts: &mut [u64],
    gap: usize,
) -> Result<()> {
    let shared = targets[0].1.intersect(targets[1].1);
    // Clearing and summing the table of triples costs an increment for every second entry.
    let worthwhile = (levels + 1).pow(3) <= TABLE.min(2 * shared.area());
    if worthwhile {
        let members = [(second, targets[0].0), (second, targets[1].0), (first, [0, 0])];
        joint(
            members,
            levels,
            shared,
            |table| dispatch!(level(), simd => margins(simd, table, levels, counts, gap)),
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

/// Sums a table of triples (b, c, a) into the matrices (a, b) and (a, c). With `a` along the rows,
/// both are sums of whole rows.
#[inline(always)]
fn margins<S: Simd>(simd: S, table: &[u32], levels: usize, counts: &mut [u64], gap: usize) {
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
        for shape in [[3, 3], [9, 40], [120, 131], [14, 4500]] {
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
