//! Chi-square distances between the rows of two matrices, and nearest neighbours under them.

use std::collections::BinaryHeap;
use std::sync::{Mutex, PoisonError};

use ndarray::ArrayViewMut2;

use crate::error::{Error, Result};
use crate::image::{Buffer, Plane, Rect, room_for, write_row};
use crate::kernels::chi2::{self, Real, STEP};
use crate::kernels::sums::extremes;
use crate::parallel::{Tiling, Workers, extremes_of_tiles};

/// Two matrices of non-negative values with equally long rows.
pub struct Comparison<'a> {
    x: Plane<'a>,
    y: Plane<'a>,
    /// The power of two that values are multiplied by for [`chi2::distances`], or `None` if they span
    /// too wide a range to be scaled.
    scale: Option<f64>,
    /// Rows of `x` and of `y` in one task.
    block: [usize; 2],
}

impl<'a> Comparison<'a> {
    pub fn new<T: Real>(x: Plane<'a>, y: Plane<'a>, workers: Workers) -> Result<Self> {
        /// A task's rows of `x` take at most this many bytes, so that they stay in the L2 cache while
        /// it goes through the rows of `y`.
        const CACHED_BYTES: usize = 256 << 10;
        /// The number of chi-square terms in a task, which then takes a few milliseconds.
        const TERMS: usize = 1 << 22;
        let ([x_least, x_greatest], [y_least, y_greatest]) =
            (positive_range(&x, "X", workers)?, positive_range(&y, "Y", workers)?);
        let (least, greatest) = (x_least.min(y_least).log2(), x_greatest.max(y_greatest).log2().ceil());
        let exponent = f64::from(T::TOP) - greatest;
        let scale = (greatest - least <= f64::from(T::SPAN) && exponent.abs() < 1000.0)
            .then(|| 2f64.powi(exponent as i32));
        let len = x.rect.width().next_multiple_of(STEP);
        let rows = (CACHED_BYTES / (len * size_of::<T>())).clamp(1, 64).min(x.rect.height().max(1));
        Ok(Self { x, y, scale, block: [rows, (TERMS / (rows * len)).clamp(1, 1024)] })
    }

    fn tiling(&self) -> Tiling {
        Tiling::with_shape(Rect::of_shape([self.x.rect.height(), self.y.rect.height()]), self.block)
    }

    /// The distances in one tile of the result, in column-major order.
    fn columns<T: Real>(&self, tile: Rect) -> Result<Buffer<T>> {
        let (width, scale) = (self.x.rect.width(), self.scale.unwrap_or(1.0));
        let len = width.next_multiple_of(STEP);
        let read = |plane: &Plane, row: isize| {
            let mut values = plane.read(Rect { top: row, bottom: row + 1, ..plane.rect }, move |value| {
                T::narrow(value.real * scale)
            })?;
            values[width..len].fill(T::default());
            Ok(values)
        };
        let mut rows = Buffer::new(tile.height() * len)?;
        for (row, i) in rows.chunks_exact_mut(len).zip(tile.rows()) {
            row.copy_from_slice(&read(&self.x, i)?[..len]);
        }
        let mut columns = Buffer::new(tile.area())?;
        for (column, j) in columns.chunks_exact_mut(tile.height()).zip(tile.left..) {
            chi2::distances(&read(&self.y, j)?[..len], &rows, self.scale, column);
        }
        Ok(columns)
    }

    pub fn distances<T: Real>(&self, out: ArrayViewMut2<T>, workers: Workers) -> Result<()> {
        workers.for_each(self.tiling().split(out), |(tile, mut out)| {
            let columns = self.columns::<T>(tile)?;
            for (out, column) in out.columns_mut().into_iter().zip(columns.chunks_exact(tile.height())) {
                write_row(out, column);
            }
            Ok(())
        })
    }

    /// For each row of `x`, writes its nearest rows of `y`, nearest first. Among equally near rows, the
    /// lowest index comes first.
    pub fn neighbours<T: Real>(
        &self,
        mut distances: ArrayViewMut2<T>,
        mut indices: ArrayViewMut2<i64>,
        workers: Workers,
    ) -> Result<()> {
        let k = distances.ncols();
        // The heaps hold each distance as its bits, which sort as non-negative floats do.
        let mut nearest: Vec<Mutex<BinaryHeap<(u64, isize)>>> = room_for(distances.nrows())?;
        nearest.resize_with(distances.nrows(), Mutex::default);
        workers.for_each(self.tiling().tiles(), |tile| {
            let columns = self.columns::<T>(tile)?;
            for (row, heap) in nearest[tile.top as usize..tile.bottom as usize].iter().enumerate() {
                let mut heap = heap.lock().unwrap_or_else(PoisonError::into_inner);
                let room = k - heap.len();
                heap.try_reserve_exact(room).map_err(|_| Error::OutOfMemory { bytes: 16 * k })?;
                for (&distance, j) in columns[row..].iter().step_by(tile.height()).zip(tile.left..) {
                    let candidate = (distance.into().to_bits(), j);
                    if heap.len() < k {
                        heap.push(candidate);
                    } else if let Some(mut farthest) = heap.peek_mut()
                        && candidate < *farthest
                    {
                        *farthest = candidate;
                    }
                }
            }
            Ok(())
        })?;
        let rows = nearest.into_iter().zip(distances.outer_iter_mut().zip(indices.outer_iter_mut()));
        workers.for_each(rows, |(heap, (mut distances, mut indices))| {
            let sorted = heap.into_inner().unwrap_or_else(PoisonError::into_inner).into_sorted_vec();
            for (rank, (bits, j)) in sorted.into_iter().enumerate() {
                (distances[rank], indices[rank]) = (T::narrow(f64::from_bits(bits)), j as i64);
            }
            Ok(())
        })
    }
}

/// The least and greatest positive value. Fails on any that is negative or not finite.
fn positive_range(matrix: &Plane, name: &'static str, workers: Workers) -> Result<[f64; 2]> {
    const NONE: [i64; 2] = [i64::MAX, i64::MIN];
    let look = |tile: Rect| {
        let bits = matrix.read(tile, |value| (value.real + 0.0).to_bits() as i64)?;
        Ok(extremes(&bits, Some(&bits.map(|bits| u8::from(bits != 0))?), NONE))
    };
    let bits = extremes_of_tiles(matrix.rect, NONE, workers, look)?;
    let range = if bits == NONE { [f64::MAX, 0.0] } else { bits.map(|bits| f64::from_bits(bits as u64)) };
    match range.into_iter().find(|value| !(0.0..=f64::MAX).contains(value)) {
        Some(value) => Err(Error::NotAHistogram { name, value }),
        None => Ok(range),
    }
}
