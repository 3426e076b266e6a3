//! What a descriptor declares about itself: its tables, its features and the statistics that it needs.
//!
//! Each declaration returns a handle. The descriptor keeps it, and indexes counts, features and
//! statistics with it, so no size or position is written twice.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use crate::error::{Error, Result, check_bins};
use crate::kernels::bins::Bins;

/// A range of counters, such as one ring's histogram. It counts the pixels that are coded at its
/// margin.
#[derive(Clone, Copy)]
pub struct Table {
    /// The table's place among the layout's tables.
    pub index: usize,
    pub margin: usize,
    /// The place of its first counter among all the counters of a cell.
    pub start: usize,
    pub len: usize,
}

/// A range of features whose names share a prefix.
#[derive(Clone, Copy)]
pub struct Block {
    pub start: usize,
    len: usize,
}

/// Features that are the means of values over a cell's coded pixels. The table holds the sum of each
/// value, and then the number of pixels.
#[derive(Clone, Copy)]
pub struct Averages {
    pub table: Table,
    pub block: Block,
    /// The value that is encoded as 0.
    pub least: f32,
}

impl Averages {
    /// Values are rounded to multiples of this, so that their sums do not depend on the order of adding.
    pub const STEP: f32 = 1.0 / 512.0;

    /// Encodes a value as its number of steps above `least`. Values beyond the range of 16 bits
    /// saturate.
    #[inline(always)]
    pub fn encode(self, value: f32) -> u16 {
        // Adding 2^23 rounds the number and puts it in the low bits of the float. A cast would not be
        // vectorised.
        let steps = (value / Self::STEP - self.least / Self::STEP).clamp(0.0, u16::MAX.into());
        (steps + (1 << 23) as f32).to_bits() as u16
    }
}

macro_rules! handles {
    ($($handle:ty => $element:ty),*) => {$(
        impl Index<$handle> for [$element] {
            type Output = Self;

            fn index(&self, handle: $handle) -> &Self {
                &self[handle.start..][..handle.len]
            }
        }

        impl IndexMut<$handle> for [$element] {
            fn index_mut(&mut self, handle: $handle) -> &mut Self {
                &mut self[handle.start..][..handle.len]
            }
        }
    )*};
}
handles!(Table => u64, Block => f64);

/// A mean or a quantile over the region.
#[derive(Clone, Copy)]
pub struct Statistic {
    /// The statistic's place among the layout's statistics.
    pub index: usize,
    /// The pass that measures it, counted from 0. A pass can use what earlier ones found.
    pub pass: usize,
    /// For a quantile, the function that gives its rank, counted from 0, from the number of values.
    pub rank: Option<fn(u64) -> u64>,
}

/// How the spread of a region's values is measured.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spread {
    /// The mean absolute deviation from the mean.
    MeanAbsolute,
    /// The standard deviation, with the divisor n - 1.
    Standard,
}

/// The names of a block's features. Users store them, so they must never change.
pub struct Names {
    len: usize,
    /// There may be millions of names, so they are made only when they are asked for.
    make: Box<dyn Fn() -> Vec<String> + Send + Sync>,
}

impl Names {
    /// `prefix_0_0`, `prefix_0_1` and so on, over the bins of an array of this shape.
    pub fn shaped(prefix: String, shape: &[usize]) -> Self {
        let shape = shape.to_vec();
        Self::listed(shape.iter().product(), move || {
            shape.iter().fold(vec![prefix.clone()], |names, &len| {
                names.iter().flat_map(|name| (0..len).map(move |bin| format!("{name}_{bin}"))).collect()
            })
        })
    }

    /// `prefix_` and then each possible code.
    pub fn of_codes(prefix: String, bins: Arc<Bins>) -> Self {
        Self::listed(bins.size(), move || {
            bins.codes().iter().map(|code| format!("{prefix}_{code}")).collect()
        })
    }

    /// The `len` names that `make` gives.
    pub fn listed(len: usize, make: impl Fn() -> Vec<String> + Send + Sync + 'static) -> Self {
        Self { len, make: Box::new(make) }
    }
}

#[derive(Default)]
pub struct Layout {
    pub tables: Vec<Table>,
    /// The tables whose features are simply their counts' shares, each with its block of features.
    pub histograms: Vec<(Table, Block)>,
    /// The tables whose features are simply their counts, each with its block of features.
    pub tallies: Vec<(Table, Block)>,
    pub averages: Vec<Averages>,
    pub statistics: Vec<Statistic>,
    names: Vec<Names>,
    /// The number of counters in all the tables.
    pub counts: usize,
    /// The number of features of one cell.
    pub bins: usize,
    /// The farthest that the two pixels of a pair are apart, along either axis.
    pub pair_reach: usize,
    /// Whether features are undefined without a pair in every direction.
    pub needs_pairs: bool,
    /// How far smoothing reads beyond the margin. Smoothing ignores what lies outside the region, so
    /// this widens the halo but leaves the same pixels coded.
    pub smoothing_reach: usize,
    /// Asks for the mean and this spread of the region's values, before any pass of the descriptor's own.
    pub spread: Option<Spread>,
    /// Asks for wild values to be clipped. A descriptor with statistics or a spread gets that anyway.
    pub always_clips: bool,
    /// Roughly the number of samples for each pixel, to judge whether threads are worth waking.
    pub effort: usize,
}

impl Layout {
    pub fn new(effort: usize) -> Self {
        Self { effort, ..Self::default() }
    }

    /// A layout with the same tables, statistics and reach, whose features are still to be declared.
    pub fn without_features(&self) -> Self {
        let (histograms, tallies, averages, names, bins) = Default::default();
        let (tables, statistics) = (self.tables.clone(), self.statistics.clone());
        Self { tables, statistics, histograms, tallies, averages, names, bins, ..*self }
    }

    /// Declares a table that gets one unweighted vote from each coded pixel, and whose features are its
    /// counts divided by their sum.
    pub fn histogram(&mut self, margin: usize, names: Names) -> Table {
        let (table, block) = (self.table(margin, names.len), self.block(names));
        self.histograms.push((table, block));
        table
    }

    /// Declares a table whose features are its counts.
    pub fn tally(&mut self, margin: usize, names: Names) -> Table {
        let (table, block) = (self.table(margin, names.len), self.block(names));
        self.tallies.push((table, block));
        table
    }

    /// Declares the means of some values, none of which is below `least`.
    pub fn averages(&mut self, margin: usize, names: Names, least: f32) -> Averages {
        let averages = Averages { table: self.table(margin, names.len + 1), block: self.block(names), least };
        self.averages.push(averages);
        averages
    }

    /// Declares a table that the descriptor's `finish` reads.
    pub fn table(&mut self, margin: usize, len: usize) -> Table {
        let table = Table { index: self.tables.len(), margin, start: self.counts, len };
        self.counts += len;
        self.tables.push(table);
        table
    }

    /// Declares features that the descriptor's `finish` writes.
    pub fn block(&mut self, names: Names) -> Block {
        let block = Block { start: self.bins, len: names.len };
        self.bins += names.len;
        self.names.push(names);
        block
    }

    /// Declares a mean that the descriptor's `measure` feeds in this pass.
    pub fn mean(&mut self, pass: usize) -> Statistic {
        self.statistic(pass, None)
    }

    /// Declares an exact quantile that the descriptor's `measure` feeds in this pass.
    pub fn quantile(&mut self, pass: usize, rank: fn(u64) -> u64) -> Statistic {
        self.statistic(pass, Some(rank))
    }

    fn statistic(&mut self, pass: usize, rank: Option<fn(u64) -> u64>) -> Statistic {
        let statistic = Statistic { index: self.statistics.len(), pass, rank };
        self.statistics.push(statistic);
        statistic
    }

    /// The names of one cell's features.
    pub fn names(&self) -> Vec<String> {
        self.names.iter().flat_map(|names| (names.make)()).collect()
    }

    /// Whether every table is a [`Self::histogram`] or [`Self::averages`], and there are no other features.
    pub fn is_all_means(&self) -> bool {
        self.histograms.len() + self.averages.len() == self.tables.len().max(self.names.len())
    }

    /// Whether wild values are clipped before anything else is measured.
    pub fn clips(&self) -> bool {
        self.always_clips || self.spread.is_some() || !self.statistics.is_empty()
    }

    /// Refuses too many features, or more counters behind them than a thread should ever hold.
    pub fn check_size(&self, cells: usize) -> Result<()> {
        const MOST_BYTES: usize = 1 << 31;
        check_bins(cells as f64 * self.bins as f64)?;
        let bytes = (cells * size_of::<u64>()).saturating_mul(self.counts);
        if bytes > MOST_BYTES { Err(Error::OutOfMemory { bytes }) } else { Ok(()) }
    }

    /// The widest margin.
    pub fn margin(&self) -> usize {
        self.tables.iter().map(|table| table.margin).max().unwrap_or(0)
    }

    /// How far around its core a tile is read.
    pub fn halo(&self) -> usize {
        self.margin() + self.pair_reach + self.smoothing_reach
    }

    /// The side of the smallest square that has every feature.
    pub fn least_size(&self) -> usize {
        2 * self.margin() + 1 + if self.needs_pairs { self.pair_reach } else { 0 }
    }

    /// Fails if an image of this shape is too small to have every feature.
    pub fn check_shape(&self, shape: [usize; 2]) -> Result<()> {
        let least = self.least_size();
        if shape[0].min(shape[1]) < least { Err(Error::ImageTooSmall { shape, least }) } else { Ok(()) }
    }
}
