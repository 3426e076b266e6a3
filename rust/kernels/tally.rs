//! The inner loops of histogram counting.
//!
//! Counting is limited by stores, since each increment needs one. So vector code computes a batch of
//! bin indices, and a scalar loop then increments a small table of 32-bit counters. Those cannot
//! overflow, because no call counts as many as 2^32 pixels.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u16x16};

use crate::error::Result;
use crate::image::{BLOCK, Buffer, Code, Offset, Raster, Rect};
use crate::simd::{inlined, level, load};

/// The number of counters in a table: all that a 16-bit index can reach. Counters are 32 bits wide,
/// because narrower ones take twice as long to increment.
pub const TABLE: usize = 1 << 16;
/// Pixels whose bins are computed before they are counted.
const BATCH: usize = 2048;
/// Bin indices computed at a time. More would be wasted on the short rows of small cells.
pub const GROUP: usize = 16;
/// Neighbouring pixels often share a bin, and their increments would wait for each other. So
/// consecutive pixels count into different copies of the table, up to this many.
const COPIES: usize = 4;

/// How many copies to use of a table of `size` counters. Copies have to be cleared and added up, so
/// together they may have one counter for every two pixels. They also crowd the cache, and each further
/// copy gains less: two may take 64 kB in all, and four only 32 kB.
pub fn copies(size: usize, pixels: usize) -> usize {
    let fits = |&copies: &usize| copies * size <= (pixels / 2).min(TABLE / 2 / copies);
    [COPIES, COPIES / 2].into_iter().find(fits).unwrap_or(1)
}

/// Packs the rows of `area` into batches, so that short rows are counted together. `fill(at, out)`
/// writes a value for each pixel from position `at` of the raster on, and `out` is a multiple of
/// `vector` long. `consume` takes each batch and the number of values in it.
#[inline(always)]
pub fn in_batches<T: Code>(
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

#[inline(always)]
pub fn add(counts: &mut [u64], table: &[u32]) {
    counts.iter_mut().zip(table).for_each(|(count, &n)| *count += u64::from(n));
}

/// Counts the joint histogram of `N` codes over `area`, and passes the table to `flush`. Each member is
/// a raster of codes and the offset at which it is read. The table has `levels + 1` entries along each
/// axis, the last for pixels without a code, and at least a [`BLOCK`] of spare room at its end.
#[inline(always)]
pub fn joint<T: Code, const N: usize>(
    members: [(&Raster<T>, Offset); N],
    levels: usize,
    areas: &[Rect],
    flush: impl FnOnce(&[u32]),
) -> Result<()> {
    let side = levels + 1;
    let size = side.pow(N as u32);
    let copies = copies(size, areas.iter().map(|area| area.area()).sum());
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
                    let codes = u16x16::from_fn(simd, inlined!(|lane| codes[lane].into() as u16));
                    bin = bin * side as u16 + codes;
                }
                (bin + copy).store_array(&mut out[index]);
            }
        });
        for &area in areas {
            in_batches(rect, area, GROUP, fill, inlined!(|batch, len| tally(simd, &batch[..len], table)))?;
        }
        let (first, rest) = table[..copies * size].split_at_mut(size);
        for copy in rest.chunks_exact(size) {
            first.iter_mut().zip(copy).for_each(|(sum, &n)| *sum += n);
        }
        flush(table);
        Ok(())
    })
}

/// For each member `(codes, distance)`, the `len` codes from position `at + distance` on, in groups.
#[inline(always)]
pub fn groups<T, const N: usize>(members: [(&[T], isize); N], at: usize, len: usize) -> [&[[T; GROUP]]; N] {
    let mut groups: [&[_]; N] = [&[]; N];
    for (groups, (codes, distance)) in groups.iter_mut().zip(members) {
        *groups = &codes[at.wrapping_add_signed(distance)..].as_chunks().0[..len / GROUP];
    }
    groups
}

#[inline(always)]
fn tally<S: Simd>(simd: S, bins: &[u16], table: &mut [u32]) {
    // This is kept out of line, or the compiler would extract each bin from a vector register.
    #[inline(never)]
    fn increment(bins: &[u16], table: &mut [u32; TABLE]) {
        let (eights, rest) = bins.as_chunks::<8>();
        for eight in eights {
            // The core can issue only a few loads in a cycle, and each increment needs one. Reading
            // two bins with one load leaves more of them for the counters.
            for two in bytemuck::cast::<_, [u32; 4]>(*eight) {
                table[usize::from(two as u16)] += 1;
                table[(two >> 16) as usize] += 1;
            }
        }
        rest.iter().for_each(|&bin| table[usize::from(bin)] += 1);
    }
    let table: &mut [u32; TABLE] = table.first_chunk_mut().expect("the table is that long");
    let (n, mut done) = (S::u16s::LEN, 0);
    for (index, group) in bins.as_chunks::<BLOCK>().0.iter().enumerate() {
        // In a flat area each increment would wait for an earlier one. So a block that only repeats its
        // first `COPIES` bins is counted with one addition for each of them.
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

/// Increments `counts` at each of `bins`, and ignores any bin that is out of range.
#[inline(never)]
pub fn increment_within<T: Code>(bins: &[T], counts: &mut [u64]) {
    let mut increment =
        |&bin: &T| counts.get_mut(bin.into() as usize).into_iter().for_each(|count| *count += 1);
    let (eights, rest) = bins.as_chunks::<8>();
    for &eight in eights {
        eight.iter().for_each(&mut increment);
    }
    rest.iter().for_each(increment);
}
