//! The first pass over a region. It finds the extremes of the values, and counts the pixels beyond a
//! guess at the tails, which usually proves that none is wild: see [`super::wild`].

use std::ops::AddAssign;

use bytemuck::Pod;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::image::{Item, Raster, Rect};
use crate::kernels::sums::{count, count_tails, extremes};

/// All values are keys: see [`crate::image::Value`].
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Census {
    /// The least and the greatest key. If there are no pixels, the first is above the second.
    pub extremes: [i64; 2],
    pub pixels: usize,
    /// How many pixels are at most the lower key of the guess, and how many at least the upper.
    pub tails: [usize; 2],
}

impl Default for Census {
    fn default() -> Self {
        Self { extremes: [i64::MAX, i64::MIN], pixels: 0, tails: [0; 2] }
    }
}

impl Census {
    /// Looks at the pixels of `area` that are in the item's region.
    pub fn of(item: &Item, area: Rect, guess: Option<[i64; 2]>) -> Result<Self> {
        let (plane, inside) = (&item.plane, item.inside(area)?);
        let Some([least, _]) = plane.dtype.short_range() else {
            let keys = plane.read(area, |value| value.key)?;
            return Ok(Self::of_keys(&keys, inside.as_ref(), guess, Self::default().extremes, |key| key));
        };
        // Shifted into the range of `i16`, four times as many keys fit a vector.
        let middle = least - i64::from(i16::MIN);
        let centred = move |key: i64| (key as i16).wrapping_sub(middle as i16);
        let (keys, guess) =
            (plane.read(area, move |value| centred(value.key))?, guess.map(|keys| keys.map(centred)));
        Ok(Self::of_keys(&keys, inside.as_ref(), guess, [i16::MAX, i16::MIN], |key| i64::from(key) + middle))
    }

    /// As [`Self::of`], for those pixels whose keys lie between the `fences`.
    pub fn within(item: &Item, area: Rect, [low, high]: [i64; 2]) -> Result<Self> {
        let keys = item.plane.read(area, |value| value.key)?;
        let mut counted = keys.map(move |key| u8::from((low..=high).contains(&key)))?;
        if let Some(inside) = item.inside(area)? {
            counted.fill_outside(&inside, 0);
        }
        Ok(Self::of_keys(&keys, Some(&counted), None, Self::default().extremes, |key| key))
    }

    fn of_keys<T: Pod + Ord + AddAssign + From<bool> + Into<i64>>(
        keys: &Raster<T>,
        inside: Option<&Raster<u8>>,
        guess: Option<[T; 2]>,
        none: [T; 2],
        widen: impl Fn(T) -> i64,
    ) -> Self {
        Self {
            extremes: extremes(keys, inside, none).map(widen),
            pixels: inside.map_or(keys.rect.area(), |inside| count(inside, keys.rect)),
            tails: guess.map_or([0; 2], |guess| count_tails(keys, inside, guess)),
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.extremes = [self.extremes[0].min(other.extremes[0]), self.extremes[1].max(other.extremes[1])];
        self.pixels += other.pixels;
        self.tails = [0, 1].map(|tail| self.tails[tail] + other.tails[tail]);
    }
}
