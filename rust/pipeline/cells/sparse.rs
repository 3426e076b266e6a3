//! Counting a whole region in tables so long that most of their bins stay empty.

use crate::error::Result;
use crate::image::Raster;
use crate::pipeline::{Region, Statistics, Table, Tile};

/// The codes that occur in one table, ascending, each with its count.
pub type Counts = Vec<(u32, u64)>;

/// A callback that takes a tile's codes for one table. The table's length does not limit the codes.
pub type Take<'a> = dyn FnMut(Table, Raster<u32>) -> Result<()> + 'a;

/// Makes every pass over a region, and counts what `code` hands over for each of its tables.
pub fn count(
    region: &Region,
    code: impl Fn(&Tile, &Statistics, &mut Take) -> Result<()> + Sync,
) -> Result<Vec<Counts>> {
    let (known, layout) = (region.study(false)?, region.descriptor.layout());
    let count_tile = |tables: &mut Vec<Counts>, tile: &Tile| {
        code(tile, &known.statistics, &mut |table, codes| {
            let (own, coded, mut found) = (tile.own(table.margin), tile.coded(table.margin)?, Vec::new());
            for y in own.rows() {
                let row = codes.row(y, own).iter();
                match &coded {
                    Some(coded) => {
                        found.extend(
                            row.zip(coded.row(y, own)).filter(|(_, is)| **is != 0).map(|(code, _)| code),
                        );
                    }
                    None => found.extend(row),
                }
            }
            found.sort_unstable();
            let runs = found.chunk_by(u32::eq).map(|run| (run[0], run.len() as u64));
            merge(&mut tables[table.index], runs, |count, more| count + more);
            Ok(())
        })
    };
    let merge_all = |tables: &mut Vec<Counts>, others: Vec<Counts>| {
        tables
            .iter_mut()
            .zip(others)
            .for_each(|(table, other)| merge(table, other, |count, more| count + more));
    };
    region.fold(&known, layout.halo(), || Ok(vec![Vec::new(); layout.tables.len()]), count_tile, merge_all)
}

/// Merges `more` into `list`. Both must be sorted by code. A code that is in both gets the `join` of
/// its two values.
pub fn merge<T: Copy>(
    list: &mut Vec<(u32, T)>,
    more: impl IntoIterator<Item = (u32, T)>,
    join: impl Fn(T, T) -> T,
) {
    list.extend(more);
    // The stable sort detects the two sorted halves, and merges them in linear time.
    list.sort_by_key(|&(code, _)| code);
    list.dedup_by(|later, kept| {
        if later.0 == kept.0 {
            kept.1 = join(kept.1, later.1);
        }
        later.0 == kept.0
    });
}
