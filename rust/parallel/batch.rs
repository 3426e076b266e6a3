//! One descriptor on many regions.

use super::region::describe;
use super::tiling::TILE_PIXELS;
use super::{Grid, Workers};
use crate::descriptors::Descriptor;
use crate::error::Result;
use crate::image::{Mask, Plane, Rect, room_for};

#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub plane: Plane<'a>,
    pub mask: Option<Mask<'a>>,
    /// The mask's bounding box, if it is known.
    pub bounds: Option<Rect>,
}

impl Item<'_> {
    pub fn pixels(&self) -> usize {
        self.bounds.unwrap_or(self.plane.rect).area()
    }
}

/// The number of pixels coded at the widest margin, or what is wrong with the item.
pub type Outcome = Result<usize>;

/// Fills `out` with each item's features in turn, or with NaN where the item is at fault.
pub fn describe_batch<'a>(
    descriptor: &dyn Descriptor,
    count: usize,
    item: impl Fn(usize) -> Item<'a> + Sync,
    grid: Grid,
    out: &mut [f64],
    workers: Workers,
) -> Result<Vec<Outcome>> {
    let len = grid.cells() * descriptor.layout().bins;
    let one =
        |item: &Item, out: &mut [f64], workers: Workers| match describe(descriptor, item, grid, out, workers)
        {
            Err(error) if !error.is_of_item() => Err(error),
            outcome => Ok(outcome.inspect_err(|_| out.fill(f64::NAN))),
        };
    // Whole items go to threads, but for those so large that the other threads would wait for them.
    let total: usize = (0..count).map(|index| item(index).pixels()).sum();
    let is_large = |item: &Item| item.pixels() > TILE_PIXELS.max(total / (4 * workers.threads()));
    let group = (count * TILE_PIXELS / (8 * total).max(1)).max(1);

    let mut outcomes: Vec<Outcome> = room_for(count)?;
    outcomes.resize(count, Ok(0));
    let groups = out.chunks_mut(group * len).zip(outcomes.chunks_mut(group)).enumerate();
    workers.for_each(groups, |(number, (out, outcomes))| {
        for ((out, outcome), index) in out.chunks_mut(len).zip(outcomes).zip(number * group..) {
            let item = item(index);
            if !is_large(&item) {
                *outcome = one(&item, out, workers.alone())?;
            }
        }
        Ok(())
    })?;
    for ((out, outcome), item) in out.chunks_mut(len).zip(&mut outcomes).zip((0..count).map(item)) {
        if is_large(&item) {
            *outcome = one(&item, out, workers)?;
        }
    }
    Ok(outcomes)
}
