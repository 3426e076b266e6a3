//! Binary erosion, which finds the pixels whose whole square neighbourhood lies in the region.

use crate::error::Result;
use crate::image::{Raster, Rect};
use crate::simd::{inlined, vectorized};

/// 1 where the square of half-width `margin` is all ones in `mask`, and 0 elsewhere.
/// Within `margin` of the raster's edge the result is arbitrary.
pub fn erode(mask: &Raster<u8>, margin: usize) -> Result<Raster<u8>> {
    erode_along(mask, [(mask.rect.width(), margin), (1, margin)])
}

/// As [`erode`], with a box of any number of axes in place of the square. Each axis is given as
/// `(stride in the raster, margin)`.
pub fn erode_along(mask: &Raster<u8>, axes: impl IntoIterator<Item = (usize, usize)>) -> Result<Raster<u8>> {
    let mut eroded = None;
    for (unit, margin) in axes {
        // `reach` is the half-width that has been eroded so far. A pass combines three shifted copies,
        // which makes the window up to three times as long.
        let mut reach = 0;
        while reach < margin {
            let step = (2 * reach + 1).min(margin - reach);
            eroded = Some(and_neighbours(eroded.as_ref().unwrap_or(mask), step * unit)?);
            reach += step;
        }
    }
    eroded.map_or_else(|| mask.map(|inside| inside), Ok)
}

fn and_neighbours(mask: &Raster<u8>, distance: usize) -> Result<Raster<u8>> {
    let mut result = Raster::new(mask.rect)?;
    if 2 * distance < mask.len() {
        let (out, before, here, after) =
            (&mut result[distance..], &mask[..], &mask[distance..], &mask[2 * distance..]);
        vectorized(inlined!(move || {
            for (((out, a), b), c) in out.iter_mut().zip(before).zip(here).zip(after) {
                *out = a & b & c;
            }
        }));
    }
    Ok(result)
}

/// The bounding box of the ones in `area`.
pub fn bounding_box(mask: &Raster<u8>, area: Rect) -> Rect {
    let mut columns = vec![0u8; area.width()];
    let mut rows = None;
    vectorized(inlined!(|| {
        for y in area.rows() {
            let mut any = 0;
            for (column, &inside) in columns.iter_mut().zip(mask.row(y, area)) {
                *column |= inside;
                any |= inside;
            }
            if any != 0 {
                rows.get_or_insert(y..y).end = y + 1;
            }
        }
    }));
    let left = columns.iter().take_while(|&&inside| inside == 0).count() as isize;
    let right = columns.iter().rev().take_while(|&&inside| inside == 0).count() as isize;
    rows.map_or_else(Rect::default, |rows| Rect::new(rows, area.left + left..area.right - right))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hole_grows_into_a_square() {
        let mut mask = Raster::<u8>::new(Rect::of_shape([70, 71])).unwrap();
        mask.fill(1);
        let hole = mask.index(33, 36);
        mask[hole] = 0;
        for margin in 0..16 {
            let (area, square) = (mask.rect.shrink(margin), Rect::new(33..34, 36..37).grow(margin));
            let holes = erode(&mask, margin).unwrap().map(|inside| inside ^ 1).unwrap();
            assert_eq!(bounding_box(&holes, area), square);
            assert!(square.rows().all(|y| !holes.row(y, square).contains(&0)));
        }
    }
}
