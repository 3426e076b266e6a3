//! The element types of an image.
//!
//! A pixel of any type has a *key*: an `i64` that sorts as the pixels do, and from which the pixel can
//! be recovered. Code that only compares pixels works on keys, and so is written once for all types.

use bytemuck::{Pod, Zeroable};
use half::f16;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Dtype {
    Bool,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
}

/// Evaluates `$body` with `$pixel` naming the Rust type of `$dtype`.
macro_rules! with_pixel {
    ($dtype:expr, $pixel:ident => $body:expr) => {
        with_pixel!($dtype, $pixel, $body; Bool $crate::image::pixel::Flag, U8 u8, I8 i8, U16 u16,
            I16 i16, U32 u32, I32 i32, U64 u64, I64 i64, F16 half::f16, F32 f32, F64 f64)
    };
    ($dtype:expr, $pixel:ident, $body:expr; $($name:ident $type:ty),*) => {
        match $dtype {
            $(Dtype::$name => {
                type $pixel = $type;
                $body
            })*
        }
    };
}
pub(super) use with_pixel;

impl Dtype {
    pub fn size(self) -> usize {
        with_pixel!(self, P => size_of::<P>())
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub fn zero_key(self) -> i64 {
        if self == Self::U64 { i64::MIN } else { 0 }
    }

    /// For integers of at most 16 bits, a range of 2^16 keys that holds them all.
    pub fn short_range(self) -> Option<[i64; 2]> {
        match self {
            Self::Bool | Self::U8 | Self::U16 => Some([0, u16::MAX.into()]),
            Self::I8 | Self::I16 => Some([i16::MIN.into(), i16::MAX.into()]),
            _ => None,
        }
    }

    /// How many low bits of a key carry no information, because the type is a float narrower than
    /// float64.
    pub fn spare_bits(self) -> u32 {
        match self {
            Self::F16 => f64::MANTISSA_DIGITS - f16::MANTISSA_DIGITS,
            Self::F32 => f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS,
            _ => 0,
        }
    }

    /// The value of the pixel that has this key.
    pub fn real(self, key: i64) -> f64 {
        match self {
            _ if self.is_float() => f64::from_bits(flip_negative(key) as u64),
            Self::U64 => (key ^ i64::MIN) as u64 as f64,
            _ => key as f64,
        }
    }
}

/// A pixel of any type, in the two forms that readers need. The compiler drops the unused one.
#[derive(Clone, Copy)]
pub struct Value {
    /// An integer that sorts as the pixels do, with NaN at either end. For integer pixels, the
    /// difference of two keys is also the difference of the pixels.
    pub key: i64,
    pub real: f64,
}

pub(super) trait Pixel: Pod {
    fn value(self) -> Value;
    fn from_key(key: i64) -> Self;
}

/// The key of a pixel of any float type.
#[inline(always)]
pub fn float_key(real: f64) -> i64 {
    real.value().key
}

/// NumPy's bool: any byte but zero is true.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Flag(u8);

/// Turns a float's bits into an integer that sorts as the float does. It is its own inverse.
#[inline(always)]
fn flip_negative(bits: i64) -> i64 {
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

macro_rules! pixels {
    ($($($type:ty),+ => |$pixel:ident| $value:expr, |$key:ident| $back:expr;)*) => {$($(
        impl Pixel for $type {
            #[inline(always)]
            fn value(self) -> Value {
                let $pixel = self;
                $value
            }

            fn from_key($key: i64) -> Self {
                $back
            }
        }
    )+)*};
}

pixels! {
    Flag => |pixel| u8::from(pixel.0 != 0).value(), |key| Self(key as u8);
    u8, i8, u16, i16, u32, i32, i64 => |pixel| Value { key: pixel as i64, real: pixel as f64 }, |key| key as Self;
    u64 => |pixel| Value { key: pixel as i64 ^ i64::MIN, real: pixel as f64 }, |key| (key ^ i64::MIN) as Self;
    f16 => |pixel| pixel.to_f32_const().value(), |key| Self::from_f64(f64::from_key(key));
    f32 => |pixel| f64::from(pixel).value(), |key| f64::from_key(key) as Self;
    f64 => |pixel| Value { key: flip_negative(pixel.to_bits() as i64), real: pixel },
        |key| Self::from_bits(flip_negative(key) as u64);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_keep_order_and_give_the_pixel_back() {
        let reals = [f64::NEG_INFINITY, -2.5, -1e-320, 0.0, 3.0, f64::MAX];
        let keys = reals.map(|real| real.value().key);
        assert!(keys.is_sorted());
        assert_eq!(keys.map(|key| Dtype::F64.real(key)), reals);
        assert!(1u64.value().key < u64::MAX.value().key);
        assert_eq!(Dtype::U64.real(7u64.value().key), 7.0);
    }
}
