//! Wild values: hot pixels and no-data markers, which would dominate any mean over the region.
//!
//! The *tails* of a region are its quantiles at 2% and 98%. If they are equal, no pixel is wild.
//! Otherwise a *fence* lies outside each tail, by 8 times the distance between the tails, and a pixel
//! beyond a fence is wild. Wild pixels are clipped to the extremes of the others.
//!
//! A fence moves out to spare rare *objects*, such as stars or nuclei. An object shows as a 2x2 square
//! with no three equal pixels: a hot pixel or column is too thin for that, and a marker is constant. The
//! fence lies beyond every such square, by 8 times its distance from the middle of the tails.
//!
//! Finding the tails takes extra passes, which nearly every image avoids. A small sample gives a guess
//! at two values between the tails, and from that the [`Census`] can usually prove that no pixel is
//! wild.

use std::ops::{Add, Mul, Sub};

use serde::{Deserialize, Serialize};

use super::{Census, Findings, Search};
use crate::error::Result;
use crate::image::{Dtype, Item, Rect, float_key};
use crate::parallel::Workers;
use crate::pipeline::{Counter, Descriptor, Layout, Region, Statistics, Tile};
use crate::simd::{inlined, vectorized};

/// A fence lies outside its tail by this many times the distance between the tails.
const REACH: i32 = 8;

/// The rank of the lower tail among `pixels` values. The upper is as far from the other end, so an
/// image and its negative have the same wild pixels.
fn tail_rank(pixels: u64) -> u64 {
    pixels.saturating_sub(1) / 50
}

/// The fences for these tails and the bounds of [`objects`], which hold the tails. All are keys. There
/// are none if the tails are equal.
fn fences(dtype: Dtype, tails: [i64; 2], objects: [i64; 2]) -> Option<[i64; 2]> {
    /// The upper fence, in a type in which none of these steps can wrap round.
    fn upper<T>([low, high, object]: [T; 3]) -> T
    where
        T: Copy + PartialOrd + From<i32> + Add<Output = T> + Sub<Output = T> + Mul<Output = T>,
    {
        let plain = high + T::from(REACH) * (high - low);
        let sparing = object + T::from(REACH / 2) * ((object - low) + (object - high));
        if sparing > plain { sparing } else { plain }
    }
    // The lower fence is the upper fence of the negative image.
    let (above, below) = ([tails[0], tails[1], objects[1]], [tails[1], tails[0], objects[0]]);
    if dtype.is_float() {
        let (above, below) = (above.map(|key| dtype.real(key)), below.map(|key| -dtype.real(key)));
        // A lower fence of zero comes out as -0.0, so that both zeros lie inside it.
        (above[0] < above[1]).then(|| [-upper(below), upper(above)].map(float_key))
    } else {
        let fences = [-upper(below.map(|key| -i128::from(key))), upper(above.map(i128::from))];
        (tails[0] < tails[1]).then(|| fences.map(|key| key.clamp(i64::MIN.into(), i64::MAX.into()) as i64))
    }
}

/// Guesses two keys that lie a little inside the tails, from a sample of the pixels in `bounds`.
/// A bad guess costs time, and changes no result.
pub fn guess(item: &Item, bounds: Rect) -> [i64; 2] {
    /// With this many, the guess falls outside a tail for about one image in a hundred.
    const SAMPLES: usize = 128;
    let (mut keys, mut len) = ([0; SAMPLES], 0);
    let wanted = (bounds.area() / 16).clamp(1, SAMPLES) as u64;
    for k in 1..=wanted {
        // Stepping by irrational fractions of the height and the width covers the rectangle evenly.
        let along =
            |step: u64, side: usize| ((u128::from(k.wrapping_mul(step)) * side as u128) >> 64) as isize;
        let y = bounds.top + along(0xc13f_a9a9_02a6_328f, bounds.height());
        let x = bounds.left + along(0x91e1_0da5_c79e_7b1c, bounds.width());
        if item.holds(y, x) {
            (keys[len], len) = (item.plane.key_at(y, x), len + 1);
        }
    }
    let keys = &mut keys[..len.max(1)];
    let (last, rank) = (keys.len() - 1, (keys.len() / 16 + 2).min((keys.len() - 1) / 2));
    let mut pair = |rank: usize| [rank, last - rank].map(|rank| *keys.select_nth_unstable(rank).1);
    // If the two keys are equal, as on a mostly blank page, use the sample's extremes.
    Some(pair(rank)).filter(|[low, high]| low < high).unwrap_or_else(|| pair(0))
}

/// Looks at the 2x2 squares of `area` that lie in the region and have no three equal pixels. The
/// result's extremes are the least of their maxima and the greatest of their minima.
pub fn objects(item: &Item, area: Rect) -> Result<Census> {
    let keys = item.plane.read(area, |value| value.key)?;
    let inside = item.inside(area)?.map_or_else(|| keys.map(|_| 1), Ok)?;
    let extremes = vectorized(inlined!(|| {
        let [mut darkest, mut brightest] = Census::default().extremes;
        for y in area.top..area.bottom - 1 {
            let (upper, lower) = (keys.row(y, area), keys.row(y + 1, area));
            let (upper_inside, lower_inside) = (inside.row(y, area), inside.row(y + 1, area));
            for x in 1..area.width() {
                let [a, b, c, d] = [upper[x - 1], upper[x], lower[x - 1], lower[x]];
                let is_inside = upper_inside[x - 1] & upper_inside[x] & lower_inside[x - 1] & lower_inside[x];
                let has_three_equal = (a == b) & ((a == c) | (a == d)) | (c == d) & ((a == c) | (b == c));
                let counts = (is_inside != 0) & !has_three_equal;
                darkest = darkest.min(if counts { a.max(b).max(c).max(d) } else { i64::MAX });
                brightest = brightest.max(if counts { a.min(b).min(c).min(d) } else { i64::MIN });
            }
        }
        [darkest, brightest]
    }));
    Ok(Census { extremes, ..Census::default() })
}

/// The least and the greatest key of an item's region that is not wild. Both are zero if it is empty.
pub fn tame_extremes(item: &Item, workers: Workers) -> Result<[i64; 2]> {
    /// A descriptor that counts nothing, and asks only for wild values to be clipped.
    struct Clipping(Layout);

    impl Descriptor for Clipping {
        fn layout(&self) -> &Layout {
            &self.0
        }

        fn count(&self, _: &Tile, _: &Statistics, _: &mut Counter) -> Result<()> {
            Ok(())
        }
    }

    let mut clipping = Clipping(Layout::default());
    clipping.0.always_clips = true;
    let region = Region::whole(&clipping, item, workers)?;
    if region.source.bounds.is_empty() {
        return Ok([item.plane.dtype.zero_key(); 2]);
    }
    Ok(region.study(false)?.extremes)
}

/// How far the search for wild values has come.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Wild {
    /// The tails are being searched for, among keys with their [`Dtype::spare_bits`] shifted out.
    Searching([Search; 2]),
    /// Some pixels lie beyond the fences of these tails, but they may belong to objects.
    Suspected([i64; 2]),
    /// The pixels beyond these fences are wild.
    Fenced([i64; 2]),
    None,
}

impl Wild {
    /// Starts the search among keys that lie between the `extremes`.
    pub fn new(dtype: Dtype, extremes: [i64; 2], digit: u32) -> Self {
        Self::Searching([Search::new(extremes.map(|key| key >> dtype.spare_bits()), digit); 2])
    }

    /// As [`Self::new`], unless the census proves that no pixel is wild. If the guess lies between the
    /// tails, its fences lie inside the true ones. No pixel is then wild if the extremes are inside the
    /// guess's fences.
    pub fn after_census(dtype: Dtype, census: Census, guess: Option<[i64; 2]>, digit: u32) -> Self {
        let [least, greatest] = census.extremes;
        let is_inside_tails =
            census.tails.iter().all(|&count| count as u64 > tail_rank(census.pixels as u64));
        match guess.and_then(|guess| fences(dtype, guess, guess)) {
            _ if least >= greatest => Self::None,
            Some([low, high]) if is_inside_tails && low <= least && greatest <= high => Self::None,
            _ => Self::new(dtype, census.extremes, digit),
        }
    }

    /// Counts the region's pixels in `area` for both searches. While those have the same range, as in
    /// the first pass, they share one histogram.
    pub fn count(searches: [Search; 2], item: &Item, area: Rect, findings: &mut Findings) -> Result<()> {
        let (inside, spare) = (item.inside(area)?, item.plane.dtype.spare_bits());
        for (index, search) in
            searches.into_iter().enumerate().take(if searches[0] == searches[1] { 1 } else { 2 })
        {
            let bins = item.plane.read(area, move |value| search.bin(value.key >> spare))?;
            findings.add_bins(index, search, bins, inside.as_ref(), area)?;
        }
        Ok(())
    }

    /// The next state, once [`Self::count`] has seen a whole region whose keys lie between the `extremes`.
    pub fn narrow(searches: [Search; 2], findings: &Findings, dtype: Dtype, extremes: [i64; 2]) -> Self {
        let shared = searches[0] == searches[1];
        let lower = searches[0].narrow(findings.histogram(0), tail_rank);
        let upper = searches[1].narrow(findings.histogram(usize::from(!shared)), |n| n - 1 - tail_rank(n));
        let (Some(lower), Some(upper)) = (lower, upper) else {
            return Self::None;
        };
        let (Some(low), Some(high)) = (lower.found(), upper.found()) else {
            return Self::Searching([lower, upper]);
        };
        // Restore a key's spare bits, which are ones for a negative float.
        let key = |short: i64| short << dtype.spare_bits() | short >> 63 & ((1 << dtype.spare_bits()) - 1);
        let tails = [key(low), key(high)];
        // Without a census, the `extremes` are only those of the type. The histogram has the true ones.
        let extremes = searches[0].extremes(findings.histogram(0)).map_or(extremes, |ends| ends.map(key));
        crossed_fences(dtype, tails, tails, extremes).map_or(Self::None, |_| Self::Suspected(tails))
    }

    /// The next state, once [`objects`] has seen the whole region and given these `bounds`.
    pub fn after_objects(dtype: Dtype, tails: [i64; 2], bounds: [i64; 2], extremes: [i64; 2]) -> Self {
        let objects = [tails[0].min(bounds[0]), tails[1].max(bounds[1])];
        crossed_fences(dtype, tails, objects, extremes).map_or(Self::None, Self::Fenced)
    }
}

/// The [`fences`], if one of the `extremes` lies beyond them.
fn crossed_fences(dtype: Dtype, tails: [i64; 2], objects: [i64; 2], extremes: [i64; 2]) -> Option<[i64; 2]> {
    fences(dtype, tails, objects).filter(|&[low, high]| extremes[0] < low || high < extremes[1])
}
