//! Packing the results of comparisons into byte lanes.
//!
//! Narrowing in order moves data between the halves of a vector, which is slow on AVX2. So vectors
//! are woven together with blends, which leave the pixels in a scrambled order, and that is undone
//! once for every eight bits of a code.

use fearless_simd::prelude::*;

use crate::simd::inlined;

/// Lanes of any width, each all ones or all zeros.
pub type Flags<S> = <S as Simd>::u8s;

#[inline(always)]
pub fn flags<S: Simd>(mask: impl SimdMask<S, Ints: SimdBase<S, ByteVector = S::u8s>>) -> Flags<S> {
    mask.to_vector().to_bytes()
}

/// Lanes of `BYTES` bytes, taken in turn from two vectors whose lanes are twice as wide.
#[inline(always)]
pub fn weave<S: Simd, const BYTES: usize>(first: Flags<S>, second: Flags<S>) -> Flags<S> {
    let turn = S::u8s::from_fn(first.token(), inlined!(|byte| (byte / BYTES % 2) as u8));
    turn.simd_eq(0).select(first, second)
}

/// Bytes, from four vectors of 32-bit lanes.
#[inline(always)]
pub fn weave_quarters<S: Simd>(quarter: impl Fn(usize) -> Flags<S>) -> Flags<S> {
    weave::<S, 1>(weave::<S, 2>(quarter(0), quarter(1)), weave::<S, 2>(quarter(2), quarter(3)))
}

/// The swizzle that puts bytes in order, after they have been woven from
/// `2^rounds` vectors of consecutive pixels.
#[inline(always)]
pub fn unweaving<S: Simd>(simd: S, rounds: u32) -> S::u8s {
    let lanes = S::u8s::LEN >> rounds;
    S::u8s::from_fn(
        simd,
        inlined!(|byte| {
            let (vector, lane) = (byte / lanes, byte % lanes);
            (lane << rounds) as u8 + ((vector as u8).reverse_bits() >> (8 - rounds))
        }),
    )
}
