//! Histograms of codes and of pairs of codes.
//!
//! Codes lie in `0..levels`. A pixel without one holds `levels`, and is counted nowhere.
//!
//! Counting is bound by stores, one for each increment. So vectors compute the bins, a table of
//! 16-bit counters in the first cache takes the increments, and one increment serves two pairs.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::patterns::Code;
use super::simd::{inlined, level, store};
use crate::error::Result;
use crate::image::{BLOCK, Buffer, Offset, Raster, Rect};

/// The most pixels that one call may count: a 16-bit counter cannot overflow.
pub const MOST_PIXELS: usize = u16::MAX as usize;
/// Bins that a 16-bit index reaches.
const TABLE: usize = 1 << 16;
/// Pixels whose bins are computed before they are counted.
const BATCH: usize = 2048;

/// Packs the rows of `area` into batches: `fill(at, out)` writes whole blocks for the pixels from
/// raster position `at` on, and `consume` takes the packed values and their number.
#[inline(always)]
fn in_batches<T: Code, U: Code>(
    codes: &Raster<U>,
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
            fill(codes.index(y, area.left) + first, &mut batch[filled..][..len.next_multiple_of(vector)]);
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
    if levels < TABLE.min(area.area()) {
        return joint([(codes, [0, 0])], levels, area, inlined!(|table| add(counts, table)));
    }
    for y in area.rows() {
        for &code in codes.row(y, area) {
            if let Some(count) = counts.get_mut(code.into() as usize) {
                *count += 1;
            }
        }
    }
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
        codes,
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
fn add(counts: &mut [u64], table: &[u16]) {
    counts.iter_mut().zip(table).for_each(|(count, &n)| *count += u64::from(n));
}

/// Counts tuples of codes, each read at an offset from a pixel of `area`, and hands `flush` their
/// table. It has `levels + 1` entries along each axis, at most [`TABLE`] in all.
#[inline(always)]
fn joint<T: Code, const N: usize>(
    members: [(&Raster<T>, Offset); N],
    levels: usize,
    area: Rect,
    flush: impl FnOnce(&[u16]),
) -> Result<()> {
    debug_assert!(area.area() <= MOST_PIXELS);
    let side = levels + 1;
    let size = side.pow(N as u32);
    // Neighbours often share a bin, and would wait for each other's stores: give them copies.
    let copies =
        [4, 2].into_iter().find(|copies| copies * size <= (area.area() / 2).min(TABLE / 4)).unwrap_or(1);
    let mut table = Buffer::<u16>::new(TABLE)?;
    let table: &mut [u16; TABLE] = table.first_chunk_mut().expect("the buffer is that long");
    table[..copies * size].fill(0);
    dispatch!(level(), simd => {
        let n = 2 * lanes(simd);
        let fill = inlined!(|at: usize, out: &mut [u16]| {
            let sources = members.map(|(codes, offset)| &codes[at.wrapping_add_signed(codes.distance(offset))..][..out.len()]);
            bins(simd, sources, side as u16, (copies, size), out);
        });
        in_batches(members[0].0, area, n, fill, inlined!(|batch, len| tally(&batch[..len], table)))?;
        let (first, rest) = table[..copies * size].split_at_mut(size);
        for copy in rest.chunks_exact(size) {
            first.iter_mut().zip(copy).for_each(|(sum, &n)| *sum += n);
        }
        flush(first);
        Ok(())
    })
}

#[inline(always)]
fn lanes<S: Simd>(_: S) -> usize {
    S::u16s::LEN
}

#[inline(always)]
fn bins<S: Simd, T: Code, const N: usize>(
    simd: S,
    sources: [&[T]; N],
    side: u16,
    (copies, size): (usize, usize),
    out: &mut [u16],
) {
    let n = S::u16s::LEN;
    let copy = S::u16s::from_fn(simd, inlined!(|lane| lane as u16)) & (copies as u16 - 1);
    let copy = copy * size as u16;
    for vector in 0..out.len() / n {
        let mut bin = S::u16s::splat(simd, 0);
        for source in sources {
            let codes = &source[vector * n..][..n];
            bin = bin * side + S::u16s::from_fn(simd, inlined!(|lane| codes[lane].into() as u16));
        }
        store(bin + copy, out, vector * n);
    }
}

#[inline(always)]
fn tally(bins: &[u16], table: &mut [u16; TABLE]) {
    /// The pattern of copies repeats after this many pixels.
    const PERIOD: usize = 4;
    const GROUP: usize = 32;
    let (groups, rest) = bins.as_chunks::<GROUP>();
    for group in groups {
        // In a flat area every increment would wait for the last.
        let words: [u64; GROUP / PERIOD] = bytemuck::cast(*group);
        if words.iter().fold(0, |differ, word| differ | (word ^ words[0])) == 0 {
            group[..PERIOD].iter().for_each(|&bin| table[usize::from(bin)] += (GROUP / PERIOD) as u16);
        } else {
            group.iter().for_each(|&bin| table[usize::from(bin)] += 1);
        }
    }
    rest.iter().for_each(|&bin| table[usize::from(bin)] += 1);
}

/// Adds to the `levels` x `levels` matrix `counts` each pair of a code in `area` of `first` and the
/// code `offset` away in `second`. The rasters are equally wide, and `offset` is between their
/// corresponding positions.
pub fn pairs<T: Code>(
    [first, second]: [&Raster<T>; 2],
    offset: Offset,
    area: Rect,
    levels: usize,
    counts: &mut [u64],
) -> Result<()> {
    let side = levels + 1;
    if side * side <= TABLE.min(area.area()) {
        return joint(
            [(first, [0, 0]), (second, offset)],
            levels,
            area,
            inlined!(|table| {
                for (counts, row) in counts.chunks_exact_mut(levels).zip(table.chunks_exact(side)).take(levels) {
                    add(counts, row);
                }
            }),
        );
    }
    let (distance, width) = (first.distance(offset), area.width());
    let (a, b) = (&first[..], &second[..]);
    for y in area.rows() {
        let at = first.index(y, area.left);
        for (&a, &b) in a[at..][..width].iter().zip(&b[at.wrapping_add_signed(distance)..]) {
            let (a, b) = (a.into() as usize, b.into() as usize);
            if a.max(b) < levels {
                counts[a * levels + b] += 1;
            }
        }
    }
    Ok(())
}

/// As [`pairs`], for two offsets within one raster, each with its own area. `counts` gets the
/// matrix of the second offset `gap` bins after that of the first, or in the same place.
pub fn two_pairs<T: Code>(
    codes: &Raster<T>,
    targets: [(Offset, Rect); 2],
    levels: usize,
    counts: &mut [u64],
    gap: usize,
) -> Result<()> {
    let side = levels + 1;
    let shared = targets[0].1.intersect(targets[1].1);
    // Summing the table of triples costs about as much as an increment for every sixth entry.
    let worthwhile = side.pow(3) <= TABLE.min(6 * shared.area());
    if worthwhile {
        let members = [(codes, [0, 0]), (codes, targets[0].0), (codes, targets[1].0)];
        joint(members, levels, shared, inlined!(|table| margins(table, levels, counts, gap)))?;
    }
    for ((offset, area), start) in targets.into_iter().zip([0, gap]) {
        let rest = if worthwhile { &area.around(shared)[..] } else { &[area] };
        for &area in rest {
            pairs([codes; 2], offset, area, levels, &mut counts[start..])?;
        }
    }
    Ok(())
}

/// Sums a table of triples (a, b, c) into the matrices (a, b) and (a, c).
#[inline(always)]
fn margins(table: &[u16], levels: usize, counts: &mut [u64], gap: usize) {
    /// The longest side of a cube that fits [`TABLE`], in whole vectors.
    const SIDE: usize = 48;
    let side = levels + 1;
    let keep: [u16; SIDE] = std::array::from_fn(|c| if c < side { u16::MAX } else { 0 });
    for a in 0..levels {
        let mut columns = [0; SIDE];
        for b in 0..side {
            let rest = &table[(a * side + b) * side..];
            let mut row = [0; SIDE];
            match rest.first_chunk::<SIDE>() {
                Some(entries) => (0..SIDE).for_each(|c| row[c] = entries[c] & keep[c]),
                None => row[..side].copy_from_slice(&rest[..side]),
            }
            (0..SIDE).for_each(|c| columns[c] += row[c]);
            if b < levels {
                counts[a * levels + b] += u64::from(row.iter().sum::<u16>());
            }
        }
        add(&mut counts[gap + a * levels..][..levels], &columns);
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
                two_pairs(&codes, targets, levels, &mut counts, size).unwrap();
                assert_eq!(counts, expected, "{shape:?} {levels}");
                let mut counts = vec![0; levels];
                histogram(&codes, area, &mut counts).unwrap();
                assert_eq!(counts, singles, "{shape:?} {levels}");
            }
        }
    }
}
