//! Finding the labels of a label image, which may be sparse and of any shape.

use std::collections::HashMap;

use crate::error::Result;
use crate::image::{Label, Plane, Rect};
use crate::parallel::{TILE_PIXELS, Tiling, Workers};

/// Neighbouring pixels of one row that have the same label.
#[derive(Clone, Copy)]
pub struct Run {
    /// The label's index in [`Runs::keys`].
    pub slot: usize,
    pub y: isize,
    pub left: isize,
    pub right: isize,
}

/// The positive labels in some rectangles, and their runs. Both are in the order in which a scan row by
/// row meets them.
#[derive(Default)]
pub struct Runs {
    pub keys: Vec<i64>,
    pub runs: Vec<Run>,
}

impl Runs {
    pub fn of(labels: &Plane, areas: impl IntoIterator<Item = Rect>) -> Result<Self> {
        /// The size of a cache of slots, indexed by a key's low bits. It spares most runs the hash map.
        const RECENT: usize = 1 << 9;
        let (mut found, mut slots, mut recent) = (Self::default(), HashMap::new(), [0u32; RECENT]);
        let background = labels.dtype.zero_key();
        let mut add = |y: isize, left: isize, right: isize| {
            let key = labels.key_at(y, left);
            if key > background {
                let slot = &mut recent[key as usize % RECENT];
                if found.keys.get(*slot as usize) != Some(&key) {
                    *slot = *slots.entry(key).or_insert_with(|| {
                        found.keys.push(key);
                        found.keys.len() as u32 - 1
                    });
                }
                found.runs.push(Run { slot: *slot as usize, y, left, right });
            }
        };
        for area in areas {
            let inner = Rect { left: area.left + 1, ..area };
            let starts = labels.differs(inner, [0, -1], area)?;
            for y in area.rows() {
                let mut left = area.left;
                // `starts` flags each pixel that differs from its left neighbour. Test 32 flags at
                // once, and ignore those past the end of the row, which are arbitrary.
                let flags = &starts[starts.index(y, inner.left)..][..inner.width().next_multiple_of(32)];
                for (words, first) in flags.as_chunks::<32>().0.iter().zip((inner.left..).step_by(32)) {
                    let words: [u64; 4] = bytemuck::cast(*words);
                    if words != [0; 4] {
                        for (mut word, first) in words.into_iter().zip((first..).step_by(8)) {
                            while word != 0 {
                                let x = first + word.trailing_zeros() as isize / 8;
                                if x < area.right {
                                    add(y, std::mem::replace(&mut left, x), x);
                                }
                                word &= word - 1;
                            }
                        }
                    }
                }
                add(y, left, area.right);
            }
        }
        Ok(found)
    }
}

/// Where one label's pixels are.
pub struct Outline {
    pub key: i64,
    pub pixels: usize,
    pub bounds: Rect,
    /// See [`Label::boxes`].
    boxes: Vec<Rect>,
}

impl Outline {
    /// The outline of each positive label, in ascending order.
    pub fn all(labels: &Plane, workers: Workers) -> Result<Vec<Self>> {
        let scan = |parts: &mut Vec<(i64, Rect, usize)>, tile: Rect| {
            let Runs { keys, runs } = Runs::of(labels, [tile])?;
            let first = parts.len();
            parts.extend(keys.iter().map(|&key| (key, Rect::default(), 0)));
            for Run { slot, y, left, right } in runs {
                let (_, rect, pixels) = &mut parts[first + slot];
                *rect = rect.union(Rect::new(y..y + 1, left..right));
                *pixels += (right - left) as usize;
            }
            Ok(())
        };
        let tiles = Tiling::with_shape(labels.rect, [Label::BAND, TILE_PIXELS / Label::BAND]).tiles();
        let mut parts = workers.fold(tiles, || Ok(Vec::new()), scan, |parts, more| parts.extend(more))?;
        parts.sort_unstable_by_key(|&(key, rect, _)| (key, rect.top));
        let outline = |parts: &[(i64, Rect, usize)]| Self {
            key: parts[0].0,
            pixels: parts.iter().map(|part| part.2).sum(),
            bounds: parts.iter().fold(Rect::default(), |all, part| all.union(part.1)),
            boxes: parts.iter().map(|part| part.1).collect(),
        };
        Ok(parts.chunk_by(|a, b| a.0 == b.0).map(outline).collect())
    }

    /// This label as the region of an item.
    pub fn label<'a>(&'a self, plane: Plane<'a>) -> Label<'a> {
        Label { plane, key: self.key, bounds: self.bounds, boxes: &self.boxes }
    }
}
