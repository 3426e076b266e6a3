//! The bounding box of each label in a label image.

use std::collections::HashMap;

use crate::error::Result;
use crate::image::{Plane, Rect};
use crate::parallel::{Tiling, Workers};

/// The key and bounding box of each positive label, in ascending order. Labels may be sparse.
pub fn boxes(labels: &Plane, workers: Workers) -> Result<Vec<(i64, Rect)>> {
    let background = labels.dtype.zero_key();
    let widen = |boxes: &mut HashMap<i64, Rect>, (key, rect): (i64, Rect)| {
        boxes.entry(key).and_modify(|known| *known = known.union(rect)).or_insert(rect);
    };
    let scan = |boxes: &mut HashMap<i64, Rect>, tile: Rect| {
        let keys = labels.read(tile, |value| value.key)?;
        for y in tile.rows() {
            let mut x = tile.left;
            for run in keys.row(y, tile).chunk_by(|a, b| a == b) {
                let end = x + run.len() as isize;
                if run[0] > background {
                    widen(boxes, (run[0], Rect::new(y..y + 1, x..end)));
                }
                x = end;
            }
        }
        Ok(())
    };
    let merge = |boxes: &mut HashMap<_, _>, more: HashMap<_, _>| {
        more.into_iter().for_each(|entry| widen(boxes, entry))
    };
    let boxes = workers.fold(Tiling::new(labels.rect, 0).tiles(), || Ok(HashMap::new()), scan, merge)?;
    let mut boxes: Vec<_> = boxes.into_iter().collect();
    boxes.sort_unstable_by_key(|&(key, _)| key);
    Ok(boxes)
}
