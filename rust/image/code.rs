//! The integer types that hold codes.

use std::ops::{Add, BitAnd, BitOr, Mul, Shl, Shr};

use bytemuck::Pod;

/// An unsigned integer that holds codes.
pub trait Code:
    Pod
    + Ord
    + Send
    + Sync
    + Into<u64>
    + Add<Output = Self>
    + Mul<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + Shl<usize, Output = Self>
    + Shr<usize, Output = Self>
{
    fn truncate(value: u64) -> Self;
    /// Adds, and wraps round past the largest value.
    fn plus(self, other: Self) -> Self;
    /// Subtracts, and wraps round below zero.
    fn minus(self, other: Self) -> Self;
}

macro_rules! codes {
    ($($type:ty),*) => {$(
        impl Code for $type {
            #[inline(always)]
            fn truncate(value: u64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
        }
    )*};
}
codes!(u8, u16, u32, u64);

/// Evaluates `$body` with `$code` naming the smallest [`Code`] that holds `$largest`.
macro_rules! with_code {
    ($largest:expr, $code:ident => $body:expr) => {
        with_code!($largest, $code, $body;
            0..=0xff => u8, 0x100..=0xffff => u16, 0x1_0000..=0xffff_ffff => u32, _ => u64)
    };
    ($largest:expr, $code:ident, $body:expr; $($range:pat => $type:ty),*) => {
        match $largest {
            $($range => {
                type $code = $type;
                $body
            })*
        }
    };
}
pub(crate) use with_code;
