//! Describes one region, or a batch of regions that threads share.

use super::cells::grid::Tally;
use super::{Descriptor, Grid, Region};
use crate::error::{Error, Result};
use crate::image::{Item, room_for};
use crate::parallel::{TILE_PIXELS, Workers};

/// The number of pixels coded at the widest margin, or what is wrong with the item.
pub type Outcome = Result<usize>;

/// Writes the features of each cell of one item. If the region is too small for some features, it still
/// writes the others, and then returns an error.
pub fn describe(
    descriptor: &dyn Descriptor,
    item: &Item,
    grid: Grid,
    out: &mut [f64],
    workers: Workers,
) -> Outcome {
    if item.label.is_none() {
        descriptor.layout().check_shape(item.plane.rect.shape())?;
    }
    let region = Region::whole(descriptor, item, workers)?;
    Tally::of(&region, &region.study(grid.cells() > 1)?, grid)?.finish(&descriptor.finisher(), out)
}

/// Calls `describe` with the index of each of `count` items, and that item's equal part of `out`.
/// `pixels` gives an item's size. A fault in one item becomes its outcome, and its undefined features
/// are NaN. Any other error ends the batch.
pub fn describe_batch(
    count: usize,
    pixels: impl Fn(usize) -> usize + Sync,
    describe: impl Fn(usize, &mut [f64], Workers) -> Outcome + Sync,
    out: &mut [f64],
    workers: Workers,
) -> Result<Vec<Outcome>> {
    let len = (out.len() / count.max(1)).max(1);
    let one = |index: usize, out: &mut [f64], workers: Workers| match describe(index, out, workers) {
        outcome @ (Ok(_) | Err(Error::MaskTooSmall { .. } | Error::VolumeMaskTooSmall { .. })) => Ok(outcome),
        Err(error) if error.is_of_item() => {
            out.fill(f64::NAN);
            Ok(Err(error))
        }
        Err(error) => Err(error),
    };
    // Each small item is described on one thread. An item so large that the other threads would end up
    // waiting for it is described afterwards, with its tiles shared among them all.
    let total: usize = (0..count).map(&pixels).sum();
    let is_large =
        |index: usize| count == 1 || pixels(index) > TILE_PIXELS.max(total / (4 * workers.threads()));
    let group = (count * TILE_PIXELS / (8 * total).max(1)).max(1);

    let mut outcomes: Vec<Outcome> = room_for(count)?;
    outcomes.resize(count, Ok(0));
    let groups = out.chunks_mut(group * len).zip(outcomes.chunks_mut(group)).enumerate();
    workers.for_each(groups, |(number, (out, outcomes))| {
        for ((out, outcome), index) in out.chunks_mut(len).zip(outcomes).zip(number * group..) {
            if !is_large(index) {
                *outcome = one(index, out, workers.alone())?;
            }
        }
        Ok(())
    })?;
    for ((out, outcome), index) in out.chunks_mut(len).zip(&mut outcomes).zip(0..) {
        if is_large(index) {
            *outcome = one(index, out, workers)?;
        }
    }
    Ok(outcomes)
}
