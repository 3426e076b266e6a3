//! Co-occurrence matrices of any image of small integers.

use crate::error::{Error, Result};
use crate::image::{Dtype, Item, Offset, Raster, Rect, zeros};
use crate::kernels::counting;
use crate::kernels::sums::extremes;
use crate::parallel::{Tiling, Workers, extremes_of_tiles};

/// A matrix of this many levels has 2^24 bins.
pub const MOST_LEVELS: usize = 4096;

/// Returns `levels` if it is given, and otherwise the largest code plus one. Fails if a code in the
/// region is out of range.
pub fn levels(item: &Item, levels: Option<usize>, workers: Workers) -> Result<usize> {
    let (dtype, limit) = (item.plane.dtype, levels.unwrap_or(MOST_LEVELS));
    if levels.is_some() && dtype == Dtype::U8 && limit > 255 {
        return Ok(limit);
    }
    let look = |tile: Rect| {
        let inside = item.inside(tile)?;
        let zero = dtype.zero_key();
        let codes = match dtype.size() {
            1 => item.plane.read(tile, |value| value.key as i16)?,
            _ => item.plane.read(tile, move |value| {
                value.key.saturating_sub(zero).clamp(-1, MOST_LEVELS as i64) as i16
            })?,
        };
        let [least, greatest] = extremes(&codes, inside.as_ref(), [i16::MAX, i16::MIN]);
        if least < 0 || greatest >= limit as i16 {
            let keys =
                extremes(&item.plane.read(tile, |value| value.key)?, inside.as_ref(), [i64::MAX, i64::MIN]);
            return Err(Error::CodeOutOfRange {
                code: dtype.real(keys[usize::from(least >= 0)]),
                levels: limit,
            });
        }
        Ok([least, greatest])
    };
    let [_, greatest] = extremes_of_tiles(item.plane.rect, [0, 0], workers, look)?;
    Ok(levels.unwrap_or(greatest as usize + 1))
}

/// A `levels` x `levels` matrix of counts for each offset.
pub fn count(item: &Item, offsets: &[Offset], levels: usize, workers: Workers) -> Result<Vec<u64>> {
    /// Offsets up to this long share one read of the tile and its halo. Longer ones are read
    /// separately.
    const NEAR: usize = 16;
    let (image, size) = (item.plane.rect, levels * levels);
    let reach = |&[dy, dx]: &Offset| dy.unsigned_abs().max(dx.unsigned_abs());
    let halo = offsets.iter().map(reach).filter(|&reach| reach <= NEAR).max().unwrap_or(0);
    let read = |area: Rect| -> Result<Raster<u16>> {
        let mut codes = item.plane.read(area, |value| value.key as u16)?;
        if let Some(inside) = item.inside(area)? {
            codes.fill_outside(&inside, levels as u16);
        }
        Ok(codes)
    };
    let add = |counts: &mut Vec<u64>, tile: Rect| {
        let codes = read(tile.grow(halo).intersect(image))?;
        let anchors = |[dy, dx]: Offset| tile.intersect(image.shift([-dy, -dx]));
        for (couple, counts) in offsets.chunks(2).zip(counts.chunks_mut(2 * size)) {
            workers.check()?;
            if let &[a, b] = couple
                && reach(&a).max(reach(&b)) <= halo
            {
                counting::two_pairs([&codes; 2], [(a, anchors(a)), (b, anchors(b))], levels, counts, size)?;
                continue;
            }
            for (&offset, counts) in couple.iter().zip(counts.chunks_mut(size)) {
                let area = anchors(offset);
                if reach(&offset) <= halo {
                    counting::pairs([&codes; 2], offset, area, levels, counts)?;
                } else if !area.is_empty() {
                    counting::pairs(
                        [&read(area)?, &read(area.shift(offset))?],
                        [0, 0],
                        area,
                        levels,
                        counts,
                    )?;
                }
            }
        }
        Ok(())
    };
    // Each thread needs matrices of its own. For a small image, adding them up would cost more than the
    // threads save.
    let workers = if 4 * size > image.area() { workers.alone() } else { workers };
    let merge = |counts: &mut Vec<u64>, more: Vec<u64>| {
        counts.iter_mut().zip(more).for_each(|(count, more)| *count += more)
    };
    workers.fold(Tiling::new(image, halo).tiles(), || zeros(offsets.len() * size), add, merge)
}
