//! Median filters, as sorting networks that take minima and maxima of whole vectors.
//!
//! The network sorts each column of the window, and then merges the sorted columns in pairs.
//! Neighbouring windows overlap, so a comparison that recurs further along the row is done once and
//! read with a shift. Comparisons that the median does not depend on are dropped.

use std::cell::Cell;
use std::collections::HashMap;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use crate::error::Result;
use crate::image::{BLOCK, Buffer, Raster, Rect};
use crate::simd::{inlined, level};

/// Pixels filtered at a time. The intermediate values then stay in the L1 cache.
const CHUNK: usize = 2 * BLOCK;

/// An input of a comparator: the values of `node`, read `shift` pixels further along the row. A node
/// has a value for each pixel. The first `side` nodes are the image's rows under the window.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Wire {
    node: usize,
    shift: usize,
}

/// A sorting network under construction. Comparator `k` makes node `side + 2k`, the minimum of its
/// inputs, and node `side + 2k + 1`, their maximum.
struct Network {
    side: usize,
    comparators: Vec<[Wire; 2]>,
    known: HashMap<[Wire; 2], usize>,
}

impl Network {
    fn compare(&mut self, a: Wire, b: Wire) -> [Wire; 2] {
        let shift = a.shift.min(b.shift);
        let inputs = [a, b].map(|wire| Wire { shift: wire.shift - shift, ..wire });
        let index = *self.known.entry(inputs).or_insert_with(|| {
            self.comparators.push(inputs);
            self.comparators.len() - 1
        });
        [0, 1].map(|k| Wire { node: self.side + 2 * index + k, shift })
    }

    /// Batcher's odd-even merge of two sorted lists.
    fn merge(&mut self, a: &[Wire], b: &[Wire]) -> Vec<Wire> {
        match (a, b) {
            ([], rest) | (rest, []) => rest.to_vec(),
            (&[a], &[b]) => self.compare(a, b).to_vec(),
            _ => {
                let half = |list: &[Wire], from: usize| {
                    list.iter().copied().skip(from).step_by(2).collect::<Vec<_>>()
                };
                let (even, odd) =
                    (self.merge(&half(a, 0), &half(b, 0)), self.merge(&half(a, 1), &half(b, 1)));
                let mut merged = vec![even[0]];
                for k in 0..even.len() {
                    match (odd.get(k), even.get(k + 1)) {
                        (Some(&a), Some(&b)) => merged.extend(self.compare(a, b)),
                        (a, b) => merged.extend(a.or(b)),
                    }
                }
                merged
            }
        }
    }

    /// Merges sorted lists. They are grouped by powers of two, so that the same groups recur at
    /// different shifts and share their comparators.
    fn merge_all(&mut self, lists: &[Vec<Wire>]) -> Vec<Wire> {
        if let [only] = lists {
            return only.clone();
        }
        let (first, second) = lists.split_at(lists.len().next_power_of_two() / 2);
        let (first, second) = (self.merge_all(first), self.merge_all(second));
        self.merge(&first, &second)
    }
}

/// A comparator whose inputs and outputs are offsets into the scratch memory. An unused output is
/// `None`.
struct Step {
    inputs: [usize; 2],
    outputs: [Option<usize>; 2],
}

pub struct Median {
    side: usize,
    steps: Vec<Step>,
    result: usize,
    scratch: usize,
}

impl Median {
    /// Builds the filter for a square window. `side` must be odd, and at most [`BLOCK`].
    pub fn new(side: usize) -> Self {
        let mut network = Network { side, comparators: Vec::new(), known: HashMap::new() };
        let column =
            network.merge_all(&(0..side).map(|node| vec![Wire { node, shift: 0 }]).collect::<Vec<_>>());
        let shifted = |shift| column.iter().map(|&wire| Wire { shift, ..wire }).collect();
        let median = network.merge_all(&(0..side).map(shifted).collect::<Vec<_>>())[side * side / 2];

        // Give each node a slot of scratch memory. Walking the network backwards, a node takes a slot
        // at its last use and frees it at the comparator that makes it. The image's rows have the first
        // slots.
        let mut slots: HashMap<usize, usize> = (0..side).map(|row| (row, row)).collect();
        let (mut free, mut used, stride) = (Vec::new(), side, Self::stride(side));
        let mut place = |wire: Wire, slots: &mut HashMap<usize, usize>, free: &mut Vec<usize>| {
            let fresh = || {
                used += 1;
                used - 1
            };
            *slots.entry(wire.node).or_insert_with(|| free.pop().unwrap_or_else(fresh)) * stride + wire.shift
        };
        let result = place(median, &mut slots, &mut free);
        let mut steps = Vec::new();
        for (index, inputs) in network.comparators.iter().enumerate().rev() {
            let outputs = [0, 1].map(|k| slots.remove(&(side + 2 * index + k)));
            if outputs != [None; 2] {
                // An output may share a slot with an input, because each vector is read before it is
                // written.
                free.extend(outputs.into_iter().flatten());
                let inputs = inputs.map(|wire| place(wire, &mut slots, &mut free));
                steps.push(Step { inputs, outputs: outputs.map(|slot| slot.map(|slot| slot * stride)) });
            }
        }
        steps.reverse();
        Self { side, steps, result, scratch: used * stride + BLOCK }
    }

    /// The length of a slot: a chunk plus the overhang of its windows, rounded up to whole vectors.
    fn stride(side: usize) -> usize {
        (CHUNK + side - 1).next_multiple_of(16)
    }

    pub fn reach(&self) -> usize {
        self.side / 2
    }

    /// The medians in `area`, which must lie at least [`Self::reach`] pixels inside the image.
    pub fn apply(&self, image: &Raster<f32>, area: Rect) -> Result<Raster<f32>> {
        let (mut medians, mut scratch) = (Raster::new(image.rect)?, Buffer::<f32>::new(self.scratch)?);
        let (reach, stride, scratch) = (self.reach() as isize, Self::stride(self.side), &mut scratch[..]);
        dispatch!(level(), simd => for run in image.runs(area, CHUNK) {
            let len = run.len() + self.side - 1;
            for (slot, dy) in scratch.chunks_mut(stride).zip(-reach..=reach) {
                let start = run.start.wrapping_add_signed(image.distance([dy, -reach]));
                slot[..len].copy_from_slice(&image[start..][..len]);
            }
            for step in &self.steps {
                step.run(simd, scratch, len);
            }
            medians[run.clone()].copy_from_slice(&scratch[self.result..][..run.len()]);
        });
        Ok(medians)
    }
}

impl Step {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, scratch: &mut [f32], len: usize) {
        let (n, cells) = (S::f32s::LEN, Cell::from_mut(scratch).as_slice_of_cells());
        let vectors = inlined!(|start: usize| cells[start..][..len.next_multiple_of(n)].chunks_exact(n));
        let read = inlined!(|cells: &[Cell<f32>]| S::f32s::from_fn(simd, inlined!(|lane| cells[lane].get())));
        let write = inlined!(
            |cells: &[Cell<f32>], values: S::f32s| (0..n).for_each(|lane| cells[lane].set(values[lane]))
        );
        let inputs = vectors(self.inputs[0]).zip(vectors(self.inputs[1]));
        match self.outputs {
            [Some(least), Some(greatest)] => {
                for ((a, b), (least, greatest)) in inputs.zip(vectors(least).zip(vectors(greatest))) {
                    let (a, b) = (read(a), read(b));
                    write(least, a.min(b));
                    write(greatest, a.max(b));
                }
            }
            [Some(least), None] => {
                for ((a, b), least) in inputs.zip(vectors(least)) {
                    write(least, read(a).min(read(b)));
                }
            }
            [None, greatest] => {
                for ((a, b), greatest) in inputs.zip(vectors(greatest.unwrap_or_default())) {
                    write(greatest, read(a).max(read(b)));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_network_finds_each_windows_median() {
        let mut image = Raster::<f32>::new(Rect::of_shape([20, 45])).unwrap();
        image
            .iter_mut()
            .zip(0u32..)
            .for_each(|(value, at)| *value = ((at * at).wrapping_mul(0x9e37_79b9) >> 24) as f32);
        for side in [1, 3, 5, 7, 9, 17] {
            let area = image.rect.shrink(side / 2);
            let medians = Median::new(side).apply(&image, area).unwrap();
            for (y, x) in area.rows().flat_map(|y| (area.left..area.right).map(move |x| (y, x))) {
                let window = Rect::new(y..y + 1, x..x + 1).grow(side / 2);
                let mut values: Vec<f32> =
                    window.rows().flat_map(|y| image.row(y, window)).copied().collect();
                values.sort_by(f32::total_cmp);
                assert_eq!(medians[image.index(y, x)], values[side * side / 2], "{side}");
            }
        }
    }
}
