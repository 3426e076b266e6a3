//! Which histogram bin each code falls in.
//!
//! For most methods a code is its own bin. The codes of `ror` are the *necklaces*, the patterns that
//! are the least of their rotations. They skip numbers, so a code's bin is its rank among them.

use std::sync::Arc;

use super::patterns::Method;
use super::ring::Ring;
use crate::error::{Result, check_bins};
use crate::image::{Code, Raster, Rect, zeros};
use crate::simd::{inlined, vectorized};

/// The possible codes of a method, ascending: one for each bin.
pub struct Bins {
    len: usize,
    /// For `ror`, a bit set of the numbers that are codes.
    necklaces: Option<Vec<RankedWord>>,
    /// For `ror` codes that fit a byte, each code's bin, which a single load then finds.
    of_byte: Option<Box<[u8; 256]>>,
}

/// One word of that bit set: which of 32 consecutive numbers are codes, and how many codes come before
/// them.
#[derive(Clone, Copy, bytemuck::Zeroable)]
struct RankedWord {
    present: u32,
    before: u32,
}

impl Bins {
    /// The number of bins, without building anything.
    pub fn count(method: Method, points: usize) -> f64 {
        let gcd = |k: usize| (1..=points).rev().find(|d| k.is_multiple_of(*d) && points.is_multiple_of(*d));
        match method {
            Method::Default => 2f64.powi(points as i32),
            // Burnside's lemma: the mean number of patterns that a rotation leaves alone.
            Method::Ror => {
                (0..points).filter_map(gcd).map(|period| 2f64.powi(period as i32)).sum::<f64>()
                    / points as f64
            }
            _ => method.largest_code(points) as f64 + 1.0,
        }
    }

    pub fn of_rings(method: Method, rings: &[Arc<Ring>]) -> Result<Vec<Arc<Self>>> {
        check_bins(rings.iter().map(|ring| Self::count(method, ring.points())).sum())?;
        rings.iter().map(|ring| Self::new(method, ring.points()).map(Arc::new)).collect()
    }

    pub fn new(method: Method, points: usize) -> Result<Self> {
        let bins = Self::count(method, points);
        check_bins(bins)?;
        let necklaces = (method == Method::Ror).then(|| necklaces(points)).transpose()?;
        let mut bins = Self { len: bins as usize, necklaces, of_byte: None };
        if method == Method::Ror && points <= 8 {
            let mut of_byte = Box::new(std::array::from_fn(|code| code as u8));
            bins.rank(&mut of_byte[..1 << points]);
            bins.of_byte = Some(of_byte);
        }
        Ok(bins)
    }

    pub fn size(&self) -> usize {
        self.len
    }

    pub fn codes(&self) -> Vec<u32> {
        let Some(words) = &self.necklaces else {
            return (0..self.len as u32).collect();
        };
        let codes_in = |(word, index): (&RankedWord, u32)| {
            let present = word.present;
            (0..32 - present.leading_zeros())
                .filter(move |bit| present >> bit & 1 == 1)
                .map(move |bit| 32 * index + bit)
        };
        words.iter().zip(0..).flat_map(codes_in).collect()
    }

    /// Replaces the codes of `area` by the indices of their bins.
    pub fn index<T: Code>(&self, codes: &mut Raster<T>, area: Rect) {
        if self.necklaces.is_some() {
            area.rows().for_each(|y| self.rank(codes.row_mut(y, area)));
        }
    }

    fn rank<T: Code>(&self, codes: &mut [T]) {
        if let Some(of_byte) = &self.of_byte {
            codes
                .iter_mut()
                .for_each(|code| *code = T::truncate(of_byte[usize::from((*code).into() as u8)].into()));
        } else if let Some(words) = &self.necklaces {
            vectorized(inlined!(|| {
                for code in codes {
                    let number: u64 = (*code).into();
                    let word = words[(number / 32) as usize];
                    let rank = word.before + (word.present & ((1 << (number % 32)) - 1)).count_ones();
                    *code = T::truncate(rank.into());
                }
            }));
        }
    }
}

/// Marks the patterns that are the least of their rotations, by the algorithm of Fredricksen,
/// Kessler and Maiorana: set the last zero, repeat the prefix up to it, and keep the result if the
/// prefix fits a whole number of times.
fn necklaces(points: usize) -> Result<Vec<RankedWord>> {
    let mut words = zeros::<RankedWord>((1usize << points).div_ceil(32))?;
    let (mut pattern, mut period) = (0u64, 1);
    loop {
        if points.is_multiple_of(period) {
            words[(pattern / 32) as usize].present |= 1 << (pattern % 32);
        }
        let tail = pattern.trailing_ones() as usize;
        if tail == points {
            break;
        }
        period = points - tail;
        let prefix = (pattern >> tail | 1) << tail;
        pattern = (0..points).step_by(period).fold(0, |all, shift| all | prefix >> shift);
    }
    let mut before = 0;
    for word in &mut words {
        word.before = before;
        before += word.present.count_ones();
    }
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ror_bins_are_the_least_rotations_in_order() {
        for points in 1..=13 {
            let all = (1u32 << points) - 1;
            let is_least =
                |&code: &u32| (1..points).all(|k| code <= (code >> k | code << (points - k)) & all);
            let mut expected: Vec<_> = (0..=all).filter(is_least).collect();
            let bins = Bins::new(Method::Ror, points).unwrap();
            assert_eq!((bins.codes(), bins.size()), (expected.clone(), expected.len()));
            bins.rank(&mut expected);
            assert!(expected.into_iter().eq(0..bins.size() as u32));
        }
    }
}
