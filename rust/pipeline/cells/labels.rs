//! Counts each label as a cell of one region, so that codes and statistics come from the whole region.
//!
//! Each tile lists its pixels label by label, so the time does not depend on the labels' shapes. To
//! bound memory, a label has counters only from its first tile to its last, and they then become its
//! features.

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::grid::Tally;
use crate::error::Result;
use crate::image::{Offset, Plane, Raster, Rect, room_for};
use crate::pipeline::labels::{Outline, Runs};
use crate::pipeline::votes::Votes;
use crate::pipeline::{Counter, Finisher, Outcome, Region};

/// Writes the features of each label in turn, and returns each one's outcome.
pub fn describe(
    mut region: Region,
    labels: &Plane,
    outlines: &[Outline],
    out: &mut [f64],
) -> Result<Vec<Outcome>> {
    let (descriptor, layout, known) = (region.descriptor, region.descriptor.layout(), region.study(false)?);
    let ledger = Ledger::new(
        descriptor.finisher(),
        outlines.iter().map(|outline| (outline.key, outline.pixels)),
        out,
    )?;
    region.in_squares();
    region.fold(
        &known,
        layout.halo(),
        || Ok(()),
        |(), tile| {
            ledger.count(labels, std::iter::once(tile.core), tile.bounds, |members| {
                members.add_coded(tile.own(layout.margin()), tile.coded(layout.margin())?.as_deref())?;
                descriptor.count(
                    tile,
                    &known.statistics,
                    &mut Counter::of_votes(tile, &mut |votes| members.add(votes)),
                )
            })
        },
        |(), ()| {},
    )?;
    ledger.close()
}

/// The counts of every label, shared by all threads.
pub struct Ledger<'a> {
    finisher: Finisher<'a>,
    /// The labels' keys, in ascending order. `accounts` has the same order.
    keys: Vec<i64>,
    accounts: Vec<Mutex<Account<'a>>>,
}

struct Account<'a> {
    /// The label's counts so far. A thread takes them out while it adds a tile, so the lock is held
    /// briefly.
    tally: Option<Tally>,
    /// How many of the label's pixels lie in tiles that are still to come.
    pixels_left: usize,
    out: &'a mut [f64],
    outcome: Option<Outcome>,
}

impl<'a> Ledger<'a> {
    /// `labels` gives each label's key and number of pixels, in ascending order.
    pub fn new(
        finisher: Finisher<'a>,
        labels: impl ExactSizeIterator<Item = (i64, usize)>,
        out: &'a mut [f64],
    ) -> Result<Self> {
        let (mut keys, mut accounts) = (room_for(labels.len())?, room_for(labels.len())?);
        for ((key, pixels_left), out) in labels.zip(out.chunks_mut(finisher.layout.bins)) {
            keys.push(key);
            accounts.push(Mutex::new(Account { tally: None, pixels_left, out, outcome: None }));
        }
        Ok(Self { finisher, keys, accounts })
    }

    fn account(&self, key: i64) -> MutexGuard<'_, Account<'a>> {
        self.accounts[self.keys.partition_point(|&other| other < key)]
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn empty(&self) -> Result<Tally> {
        Tally::new(self.finisher.layout.counts)
    }

    /// Calls `count` to add votes to the labels in `areas`, unless there are no labels there. A label
    /// whose last pixels these are is finished. `rect` is the rectangle that the rasters of votes
    /// cover.
    pub fn count(
        &self,
        labels: &Plane,
        areas: impl Iterator<Item = Rect> + Clone,
        rect: Rect,
        count: impl FnOnce(&mut Members) -> Result<()>,
    ) -> Result<()> {
        let (core, runs) = (areas.clone().fold(Rect::default(), Rect::union), Runs::of(labels, areas)?);
        if runs.keys.is_empty() {
            return Ok(());
        }
        let taken =
            runs.keys.iter().map(|&key| self.account(key).tally.take().map_or_else(|| self.empty(), Ok));
        let mut members = Members::new(labels, &runs, (core, rect), taken.collect::<Result<_>>()?)?;
        count(&mut members)?;
        (0..members.lists.len()).for_each(|list| members.flush(list));
        for ((&key, mut tally), pixels) in
            runs.keys.iter().zip(members.tallies).zip(members.lists[0].groups())
        {
            let mut account = self.account(key);
            // Another thread may have counted the same label meanwhile.
            if let Some(other) = account.tally.take() {
                tally.merge(other);
            }
            account.pixels_left -= pixels.len();
            if account.pixels_left == 0 {
                account.outcome = Some(tally.finish(&self.finisher, account.out));
            } else {
                account.tally = Some(tally);
            }
        }
        Ok(())
    }

    /// Finishes the labels that are still open, because some of their pixels lie outside the region.
    /// Returns every label's outcome.
    pub fn close(self) -> Result<Vec<Outcome>> {
        let (finisher, empty) = (&self.finisher, self.empty()?);
        let outcome = |account: Mutex<Account>| {
            let Account { tally, out, outcome, .. } =
                account.into_inner().unwrap_or_else(PoisonError::into_inner);
            outcome.unwrap_or_else(|| tally.as_ref().unwrap_or(&empty).finish(finisher, out))
        };
        Ok(self.accounts.into_iter().map(outcome).collect())
    }
}

/// The labels of one tile, with their pixels and their counts.
pub struct Members<'a> {
    labels: &'a Plane<'a>,
    core: Rect,
    rect: Rect,
    /// The first list has every labelled pixel. The others are made from it as votes need them.
    lists: Vec<List>,
    tallies: Vec<Tally>,
}

/// The labelled pixels of `area` whose `partner` has the same label.
struct List {
    area: Rect,
    partner: Offset,
    /// The pixels' positions in the tile's rasters, grouped by label.
    positions: Vec<u32>,
    /// Where each label's positions start, and where the last label's end.
    edges: Vec<usize>,
    /// Votes that are still to be counted for these pixels.
    waiting: Vec<Votes>,
}

/// Neighbours often vote for one bin, and would wait for each other's increments. This many rasters of
/// votes are counted in one pass, so that the processor has other increments to do meanwhile.
const TOGETHER: usize = 3;

impl List {
    /// For each listed pixel, adds `weight(position)` to the bin that each of `votes` gives it, in the
    /// tally of the pixel's label.
    #[inline(never)]
    fn count<const N: usize>(
        &self,
        votes: [&Votes; N],
        weight: impl Fn(usize) -> u64,
        tallies: &mut [Tally],
    ) {
        let len = votes[0].bins.len();
        let bins = votes.map(|votes| &votes.bins[..len]);
        for (group, tally) in self.groups().zip(tallies) {
            // A vote of `NONE` lies beyond its range of counters, so one check serves for both.
            let counts = Cell::from_mut(&mut tally.counts[..]).as_slice_of_cells();
            let counts = votes.map(|votes| &counts[votes.counters()]);
            for &at in group {
                let (at, weight) = (at as usize, weight(at as usize));
                for k in 0..N {
                    if let Some(count) = counts[k].get(usize::from(bins[k][at])) {
                        count.set(count.get() + weight);
                    }
                }
            }
        }
    }

    fn groups(&self) -> impl Iterator<Item = &[u32]> {
        self.edges.windows(2).map(|edge| &self.positions[edge[0]..edge[1]])
    }
}

impl<'a> Members<'a> {
    fn new(
        labels: &'a Plane<'a>,
        runs: &Runs,
        (core, rect): (Rect, Rect),
        tallies: Vec<Tally>,
    ) -> Result<Self> {
        // A counting sort. `edges[slot + 1]` starts where that label's positions begin, and moves to
        // their end as they are filled in.
        let mut edges = vec![0; runs.keys.len() + 2];
        runs.runs.iter().for_each(|run| edges[run.slot + 2] += (run.right - run.left) as usize);
        (1..edges.len()).for_each(|slot| edges[slot] += edges[slot - 1]);
        let mut positions = vec![0; edges.pop().unwrap_or(0)];
        for run in &runs.runs {
            let (edge, len) = (&mut edges[run.slot + 1], (run.right - run.left) as usize);
            let first = (run.y - rect.top) as usize * rect.width() + (run.left - rect.left) as usize;
            positions[*edge..][..len]
                .iter_mut()
                .zip(0..)
                .for_each(|(position, k)| *position = first as u32 + k);
            *edge += len;
        }
        Ok(Self {
            labels,
            core,
            rect,
            lists: vec![List { area: core, partner: [0, 0], positions, edges, waiting: Vec::new() }],
            tallies,
        })
    }

    /// Returns the index of the list for this area and partner, and makes the list if there is none
    /// yet.
    fn list(&mut self, area: Rect, partner: Offset) -> Result<usize> {
        if let Some(index) = self.lists.iter().position(|list| (list.area, list.partner) == (area, partner)) {
            return Ok(index);
        }
        let mut left_out = self.labels.differs(area, partner, self.rect)?;
        for strip in if area.is_empty() { [self.core; 4] } else { self.core.around(area) } {
            strip.rows().for_each(|y| left_out.row_mut(y, strip).fill(1));
        }
        let (mut positions, mut edges, mut len) = (self.lists[0].positions.clone(), vec![0], 0);
        let left_out = &left_out[..];
        for group in self.lists[0].groups() {
            for &position in group {
                positions[len] = position;
                len += usize::from(left_out[position as usize] == 0);
            }
            edges.push(len);
        }
        self.lists.push(List { area, partner, positions, edges, waiting: Vec::new() });
        Ok(self.lists.len() - 1)
    }

    /// Counts the pixels of `area` that are 1 in `coded`, and adds them to their labels'
    /// `Tally::coded`.
    pub fn add_coded(&mut self, area: Rect, coded: Option<&Raster<u8>>) -> Result<()> {
        let list = self.list(area, [0, 0])?;
        for (group, tally) in self.lists[list].groups().zip(&mut self.tallies) {
            tally.coded += coded
                .map_or(group.len(), |coded| group.iter().map(|&at| usize::from(coded[at as usize])).sum());
        }
        Ok(())
    }

    /// Adds each pixel's vote to its label. A pair counts if both its pixels have the label.
    pub fn add(&mut self, votes: Votes) -> Result<()> {
        let list = self.list(votes.area, votes.partner)?;
        if let Some(weights) = &votes.weights {
            self.lists[list].count([&votes], |at| weights[at].into(), &mut self.tallies);
            return Ok(());
        }
        self.lists[list].waiting.push(votes);
        if self.lists[list].waiting.len() == TOGETHER {
            self.flush(list);
        }
        Ok(())
    }

    fn flush(&mut self, list: usize) {
        let waiting = std::mem::take(&mut self.lists[list].waiting);
        let (batches, rest) = waiting.as_chunks::<TOGETHER>();
        batches.iter().for_each(|batch| self.lists[list].count(batch.each_ref(), |_| 1, &mut self.tallies));
        rest.iter().for_each(|votes| self.lists[list].count([votes], |_| 1, &mut self.tallies));
    }
}
