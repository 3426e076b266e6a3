//! What a descriptor tells the pipeline about itself.

use crate::error::{Error, Result, check_bins};

/// Counters that take the pixels coded at one margin.
#[derive(Clone, Copy)]
pub struct Table {
    pub margin: usize,
    pub start: usize,
    pub len: usize,
}

/// How the spread of a region's values is measured.
#[derive(Clone, Copy)]
pub enum Spread {
    /// The mean absolute deviation, which a few hot pixels hardly move.
    MeanAbsolute,
    /// The standard deviation, over n - 1.
    Standard,
}

#[derive(Default)]
pub struct Layout {
    pub tables: Vec<Table>,
    /// Counters in all the tables.
    pub counts: usize,
    /// Features of one cell.
    pub bins: usize,
    /// The farthest that the two pixels of a pair are apart, along either axis.
    pub pair_reach: usize,
    /// Whether features are undefined without a pair in every direction.
    pub needs_pairs: bool,
    /// How far smoothing reads beyond the margin. It stops at the region's edge, and so costs no codes.
    pub smoothing_reach: usize,
    /// Asks for the region's moments.
    pub spread: Option<Spread>,
    /// Asks for a pass of [`super::Descriptor::measure`].
    pub measures: bool,
    /// Roughly the number of samples for each pixel, to judge whether threads are worth waking.
    pub effort: usize,
}

impl Layout {
    /// Tables of these margins and lengths, with a feature for each counter.
    pub fn new(effort: usize, tables: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut counts = 0;
        let place = |(margin, len)| {
            counts += len;
            Table { margin, start: counts - len, len }
        };
        let tables = tables.into_iter().map(place).collect();
        Self { tables, counts, bins: counts, effort, ..Self::default() }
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

    /// The side of the smallest square that can be described.
    pub fn least_size(&self) -> usize {
        2 * self.margin() + 1 + if self.needs_pairs { self.pair_reach } else { 0 }
    }
}

/// The tables of one cell.
pub struct Counts<'a> {
    pub layout: &'a Layout,
    pub counts: &'a [u64],
}

impl Counts<'_> {
    pub fn table(&self, index: usize) -> &[u64] {
        let Table { start, len, .. } = self.layout.tables[index];
        &self.counts[start..start + len]
    }

    pub fn normalise_each(&self, out: &mut [f64]) {
        for (index, table) in self.layout.tables.iter().enumerate() {
            normalise(self.table(index), &mut out[table.start..]);
        }
    }
}

/// Writes the counts, divided by their sum, to the start of `out`: NaN if there are none.
pub fn normalise(counts: &[u64], out: &mut [f64]) {
    let total = counts.iter().sum::<u64>() as f64;
    out.iter_mut().zip(counts).for_each(|(out, &count)| *out = count as i64 as f64 / total);
}
