//! Turns the votes under a row of windows into their features, with the kernels of
//! [`crate::kernels::sliding`].

use std::ops::Range;

use crate::error::Result;
use crate::image::{Rect, zeros};
use crate::kernels::sliding::{ShareColumns, Strips, SumColumns, WideColumns};
use crate::pipeline::votes::{Amounts, Votes};
use crate::pipeline::{Averages, Descriptor, Layout};

/// The columns of pixels that a row of windows covers at one margin.
pub struct Reach {
    pub margin: usize,
    /// A rectangle that holds all the windows.
    pub area: Rect,
    /// Each window's columns, counted from the left of `area`.
    pub spans: Vec<Range<usize>>,
}

/// Counts votes in strips of columns, and adds up the strips of each window.
pub struct Readout<'a> {
    descriptor: &'a dyn Descriptor,
    reaches: &'a [Reach],
    /// The strips of each reach.
    strips: Vec<Strips>,
    /// For each table, the index of its reach.
    reach_of: Vec<usize>,
    columns: Columns,
}

enum Columns {
    /// If every feature is a histogram's share or an average, the kernels write the features as they
    /// slide.
    Shares {
        /// For each table, its counters if it is a histogram.
        tables: Vec<Option<ShareColumns>>,
        /// For each table, its sums if it holds averages.
        sums: Vec<Option<SumColumns>>,
        /// For each reach and window, the factor that turns counts into shares.
        gains: Vec<Vec<f32>>,
    },
    /// Otherwise each window's counts are passed to the descriptor's `Finisher`.
    Counts { tables: Vec<WideColumns>, sums: Vec<u64>, valid_sums: Vec<u64>, features: Vec<f64> },
}

impl<'a> Readout<'a> {
    /// About how much memory the counters of one strip take.
    pub fn bytes_for_a_strip(layout: &Layout) -> usize {
        layout.counts * if layout.is_all_means() { size_of::<u16>() } else { size_of::<u64>() }
    }

    /// `height` is the most rows that a window has.
    pub fn new(descriptor: &'a dyn Descriptor, reaches: &'a [Reach], height: usize) -> Result<Self> {
        let layout = descriptor.layout();
        let widest = match layout.is_all_means() {
            true => {
                ShareColumns::widest(layout.tables.iter().map(|table| table.len).max().unwrap_or(0), height)
            }
            false => usize::MAX,
        };
        let strips: Vec<_> = reaches.iter().map(|reach| Strips::new(&reach.spans, widest)).collect();
        let index = |margin: usize| reaches.iter().take_while(|reach| reach.margin != margin).count();
        let reach_of: Vec<_> = layout.tables.iter().map(|table| index(table.margin)).collect();
        let columns = if layout.is_all_means() {
            let (mut tables, mut sums): (Vec<_>, Vec<_>) = layout.tables.iter().map(|_| (None, None)).unzip();
            for (table, _) in &layout.histograms {
                tables[table.index] =
                    Some(ShareColumns::new(strips[reach_of[table.index]].count(), table.len)?);
            }
            for Averages { table, .. } in &layout.averages {
                let width = reaches[reach_of[table.index]].area.width();
                sums[table.index] = Some(SumColumns::new(width, table.len - 1)?);
            }
            Columns::Shares { tables, sums, gains: vec![Vec::new(); reaches.len()] }
        } else {
            let places = layout.tables.iter().zip(&reach_of);
            let tables = places
                .map(|(table, &reach)| WideColumns::new(strips[reach].count(), table.len))
                .collect::<Result<_>>()?;
            Columns::Counts {
                tables,
                sums: zeros(layout.counts)?,
                valid_sums: zeros(layout.counts)?,
                features: zeros(layout.bins)?,
            }
        };
        Ok(Self { descriptor, reaches, strips, reach_of, columns })
    }

    /// Adds the votes of these rows if `sign` is 1, and takes them away if it is -1.
    pub fn add(&mut self, votes: &Votes, rows: &Range<isize>, sign: i32) {
        let (table, reach) = (votes.table.index, self.reach_of[votes.table.index]);
        let area = self.reaches[reach].area;
        let part = votes.area.intersect(Rect { top: rows.start, bottom: rows.end, ..area });
        for y in part.rows() {
            let (strips, bins) = (
                self.strips[reach].of_columns((part.left - area.left) as usize, part.width()),
                votes.bins.row(y, part),
            );
            match &mut self.columns {
                Columns::Shares { tables, .. } => {
                    tables[table].iter_mut().for_each(|each| each.add(strips, bins, votes.first, sign as i16))
                }
                Columns::Counts { tables, .. } => {
                    let weights = votes.weights.as_ref().map(|weights| weights.row(y, part));
                    tables[table].add(strips, bins, votes.first, weights, sign.into());
                }
            }
        }
    }

    /// As [`Self::add`], for averaged values.
    pub fn add_amounts(&mut self, amounts: &Amounts, rows: &Range<isize>, sign: i32) {
        let area = self.reaches[self.reach_of[amounts.table.index]].area;
        let part = amounts.area.intersect(Rect { top: rows.start, bottom: rows.end, ..area });
        if let Columns::Shares { sums, .. } = &mut self.columns
            && let Some(sums) = &mut sums[amounts.table.index]
        {
            for y in part.rows() {
                sums.add(amounts.index, (part.left - area.left) as usize, amounts.values.row(y, part), sign);
            }
        }
    }

    /// Writes the features of each window in the row. For each reach, `coded` holds each window's
    /// number of coded pixels, and whether those numbers have changed since the previous row. Where the
    /// number is 0, the window's tables of that reach count as empty.
    pub fn write(&mut self, coded: &[(&[u32], bool)], out: &mut [f32]) {
        let (finisher, layout) = (self.descriptor.finisher(), self.descriptor.layout());
        let places = || layout.tables.iter().zip(&self.reach_of);
        match &mut self.columns {
            Columns::Shares { tables, sums, gains } => {
                for (gains, &(coded, _)) in gains.iter_mut().zip(coded).filter(|(_, (_, is_new))| *is_new) {
                    gains.clear();
                    gains.extend(coded.iter().map(|&total| ShareColumns::gain(total)));
                }
                for (columns, (table, block)) in tables.iter().flatten().zip(&layout.histograms) {
                    let reach = self.reach_of[table.index];
                    columns.write(&self.strips[reach], &gains[reach], layout.bins, &mut out[block.start..]);
                }
                for (columns, averages) in sums.iter_mut().flatten().zip(&layout.averages) {
                    let (reach, out) =
                        (self.reach_of[averages.table.index], &mut out[averages.block.start..]);
                    let decode = |mean| mean * Averages::STEP + averages.least;
                    columns.write(&self.reaches[reach].spans, &gains[reach], decode, layout.bins, out);
                }
            }
            Columns::Counts { tables, sums, valid_sums, features } => {
                sums.fill(0);
                for (entry, out) in out.chunks_exact_mut(layout.bins).enumerate() {
                    for (columns, (&table, &reach)) in tables.iter().zip(places()) {
                        columns.slide(&self.strips[reach], entry, &mut sums[..][table]);
                    }
                    let mut counts = &sums[..];
                    if coded.iter().any(|(coded, _)| coded[entry] == 0) {
                        valid_sums.copy_from_slice(sums);
                        places()
                            .filter(|&(_, &reach)| coded[reach].0[entry] == 0)
                            .for_each(|(&table, _)| valid_sums[..][table].fill(0));
                        counts = valid_sums;
                    }
                    finisher.write(counts, features);
                    out.iter_mut().zip(&*features).for_each(|(out, &feature)| *out = feature as f32);
                }
            }
        }
    }
}
