//! Reductions over a rectangle, whose results do not depend on the vector width.

use std::ops::AddAssign;

use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8, u64x8};

use crate::image::{Raster, Rect};
use crate::simd::{inlined, level, vectorized};

/// Partial sums kept side by side: enough to fill the adders at any vector width.
const LANES: usize = 16;

/// The sum of `term` over the pixels of `area` that are 1 in `mask`, added in a fixed order. The result
/// is exactly the same if `area` is cropped by rows or columns that are all 0 in the mask.
pub fn sum<T: Pod>(
    values: &Raster<T>,
    mask: Option<&Raster<u8>>,
    area: Rect,
    term: impl Fn(T) -> f64,
) -> f64 {
    let mut sums = dispatch!(level(), simd => partial_sums(simd, values, mask, area, term));
    // Which lane a column falls in depends on where the area starts. Sorting the lanes before they are
    // added makes the total independent of that.
    sums.sort_unstable_by(f64::total_cmp);
    sums.iter().sum()
}

#[inline(always)]
fn partial_sums<S: Simd, T: Pod>(
    simd: S,
    values: &Raster<T>,
    mask: Option<&Raster<u8>>,
    area: Rect,
    term: impl Fn(T) -> f64,
) -> [f64; LANES] {
    let (whole, rest, zero) = (area.width() / LANES, area.width() % LANES, f64x8::splat(simd, 0.0));
    let (all, masks, mut sums) = (&values[..], mask.map(|mask| &mask[..]), [zero; 2]);
    let mut add =
        inlined!(|values: &[T; LANES], inside: Option<&[u8; LANES]>, len: usize| for half in 0..2 {
            let mut terms = f64x8::from_fn(simd, inlined!(|lane| term(values[8 * half + lane])));
            if let Some(inside) = inside {
                terms = u64x8::from_fn(simd, inlined!(|lane| inside[8 * half + lane].into()))
                    .simd_eq(0)
                    .select(zero, terms);
            }
            let lanes = f64x8::from_fn(simd, inlined!(|lane| (8 * half + lane) as f64));
            sums[half] += if len < LANES { lanes.simd_lt(len as f64).select(terms, zero) } else { terms };
        });
    for y in area.rows() {
        let start = values.index(y, area.left);
        let (row, _) = all[start..][..(whole + 1) * LANES].as_chunks();
        if let Some(mask) = masks {
            let (inside, _) = mask[start..][..(whole + 1) * LANES].as_chunks();
            for (values, inside) in row[..whole].iter().zip(inside) {
                add(values, Some(inside), LANES);
            }
            add(&row[whole], Some(&inside[whole]), rest);
        } else {
            for values in &row[..whole] {
                add(values, None, LANES);
            }
            add(&row[whole], None, rest);
        }
    }
    bytemuck::cast([sums[0].to_array(), sums[1].to_array()])
}

/// The exact sum of `pixel - i16::MIN` over the pixels of `area` that are 1 in `mask`, and the sum of
/// its squares. Both fit, because a tile has far fewer than 2^32 pixels.
pub fn powers(pixels: &Raster<i16>, mask: Option<&Raster<u8>>, area: Rect) -> [u64; 2] {
    let packed = area.width() == pixels.rect.width();
    let (rows, len) = if packed { (1, area.area()) } else { (area.height(), area.width()) };
    vectorized(inlined!(move || {
        let (mut total, mut squares) = (0, 0);
        for y in area.rows().take(rows) {
            let start = pixels.index(y, area.left);
            let values = pixels[start..][..len].iter().map(|&pixel| pixel.abs_diff(i16::MIN));
            let mut add = inlined!(|value: u16| {
                total += u64::from(value);
                squares += u64::from(value) * u64::from(value);
            });
            match mask {
                Some(mask) => {
                    for (value, &inside) in values.zip(&mask[start..][..len]) {
                        add(if inside != 0 { value } else { 0 });
                    }
                }
                None => {
                    for value in values {
                        add(value);
                    }
                }
            }
        }
        [total, squares]
    }))
}

/// How many pixels of `area` are 1 in `mask`.
pub fn count(mask: &Raster<u8>, area: Rect) -> usize {
    vectorized(inlined!(|| {
        let mut total = 0;
        let packed = area.width() == mask.rect.width();
        let (rows, len) = if packed { (1, area.area()) } else { (area.height(), area.width()) };
        for y in area.rows().take(rows) {
            // The count of one piece fits 16 bits, which vectorises better than a wider sum.
            for piece in mask[mask.index(y, area.left)..][..len].chunks(1 << 15) {
                total += usize::from(piece.iter().fold(0, |sum, &inside| sum + u16::from(inside)));
            }
        }
        total
    }))
}

/// The least and greatest key among the pixels that are 1 in `mask`. `none` must be the type's
/// `[MAX, MIN]`, and is returned if there are no such pixels.
pub fn extremes<T: Pod + Ord>(keys: &Raster<T>, mask: Option<&Raster<u8>>, none: [T; 2]) -> [T; 2] {
    let keys = &keys[..keys.rect.area()];
    vectorized(inlined!(|| {
        let [mut least, mut greatest] = none;
        if let Some(mask) = mask {
            for (&key, &inside) in keys.iter().zip(&mask[..]) {
                least = least.min(if inside != 0 { key } else { none[0] });
                greatest = greatest.max(if inside != 0 { key } else { none[1] });
            }
        } else {
            for &key in keys {
                (least, greatest) = (least.min(key), greatest.max(key));
            }
        }
        [least, greatest]
    }))
}

/// Among the pixels that are 1 in `mask`, counts those at most `low` and those at least `high`.
pub fn count_tails<T>(keys: &Raster<T>, mask: Option<&Raster<u8>>, [low, high]: [T; 2]) -> [usize; 2]
where
    T: Pod + Ord + AddAssign + From<bool> + Into<i64>,
{
    /// The counters have the keys' own type, so that both fill the same vectors. A count of this many
    /// pixels fits a key of 16 bits or more.
    const PIECE: usize = 1 << 14;
    let mut totals = [0; 2];
    for (index, keys) in keys[..keys.rect.area()].chunks(PIECE).enumerate() {
        let counts = vectorized(inlined!(move || {
            let (mut below, mut above) = (T::zeroed(), T::zeroed());
            if let Some(mask) = mask {
                for (&key, &inside) in keys.iter().zip(&mask[index * PIECE..]) {
                    below += T::from((key <= low) & (inside != 0));
                    above += T::from((key >= high) & (inside != 0));
                }
            } else {
                for &key in keys {
                    below += T::from(key <= low);
                    above += T::from(key >= high);
                }
            }
            [below, above]
        }));
        totals = [0, 1].map(|tail| totals[tail] + counts[tail].into() as usize);
    }
    totals
}
