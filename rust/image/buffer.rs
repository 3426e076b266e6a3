//! Scratch memory that each thread reuses from tile to tile and from call to call.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};

use crate::error::{Error, Result};

/// A thread keeps spare buffers of at most this many bytes in all. Fresh memory costs a page fault for
/// every 4 kB, which can take as long as the work on it.
const KEPT_BYTES: usize = 24 << 20;
/// A buffer larger than this is freed and not kept. This size holds a tile of float64 and its halo.
const LARGEST_KEPT_BYTES: usize = 1 << 20;
/// No buffer is smaller than this. Small ones are then all alike, and any spare one will do.
const LEAST_BYTES: usize = 16 << 10;
/// A thread keeps at most this many spare buffers, so that finding one stays quick.
const MOST_KEPT: usize = 128;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

thread_local! {
    /// The spare buffers in descending order of length, and their bytes in all.
    static SPARE: RefCell<(Vec<Vec<CacheLine>>, usize)> = const { RefCell::new((Vec::new(), 0)) };
}

/// `len` zeros, or an error where `vec!` would abort the process.
pub fn zeros<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len)
        .map_err(|()| Error::OutOfMemory { bytes: len.saturating_mul(size_of::<T>()) })
}

/// An empty vector with room for `len` values, or an error where growing it would abort.
pub fn room_for<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values
        .try_reserve_exact(len)
        .map_err(|_| Error::OutOfMemory { bytes: len.saturating_mul(size_of::<T>()) })?;
    Ok(values)
}

/// A slice that is aligned to a cache line, and whose memory is reused after it is dropped. Its initial
/// values are arbitrary: whatever an earlier buffer left there.
pub struct Buffer<T> {
    lines: Vec<CacheLine>,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    pub fn new(len: usize) -> Result<Self> {
        let needed = len.saturating_mul(size_of::<T>()).max(LEAST_BYTES).div_ceil(size_of::<CacheLine>());
        let spare = SPARE.with_borrow_mut(|(spare, bytes)| {
            let lines = match spare.pop_if(|smallest| smallest.len() >= needed) {
                Some(lines) => lines,
                None => spare.remove(spare.partition_point(|lines| lines.len() >= needed).checked_sub(1)?),
            };
            *bytes -= size_of_val(&lines[..]);
            Some(lines)
        });
        let lines = spare.map_or_else(|| zeros(needed), Ok)?;
        Ok(Self { lines, len, element: PhantomData })
    }

    pub fn filled(len: usize, value: T) -> Result<Self> {
        let mut buffer = Self::new(len)?;
        buffer.fill(value);
        Ok(buffer)
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        let lines = std::mem::take(&mut self.lines);
        if size_of_val(&lines[..]) <= LARGEST_KEPT_BYTES {
            SPARE.with_borrow_mut(|(spare, bytes)| {
                *bytes += size_of_val(&lines[..]);
                match size_of_val(&lines[..]) {
                    LEAST_BYTES => spare.push(lines),
                    _ => spare.insert(spare.partition_point(|other| other.len() >= lines.len()), lines),
                }
                while *bytes > KEPT_BYTES || spare.len() > MOST_KEPT {
                    *bytes -= spare.pop().map_or(0, |smallest| size_of_val(&smallest[..]));
                }
            });
        }
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&bytemuck::cast_slice::<_, u8>(&self.lines)[..self.len * size_of::<T>()])
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(
            &mut bytemuck::cast_slice_mut::<_, u8>(&mut self.lines)[..self.len * size_of::<T>()],
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_impossible_size_is_an_error() {
        assert!(matches!(Buffer::<f64>::new(1 << 60), Err(Error::OutOfMemory { .. })));
    }
}
