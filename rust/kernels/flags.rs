//! Packs the results of vector comparisons into one byte for each pixel.
//!
//! Comparing 16-, 32- or 64-bit lanes gives masks of that width. Narrowing them in order would move
//! data between the halves of a vector, which is slow on AVX2. So two masks are *woven* instead: a
//! blend keeps half of each lane from each mask, which gives lanes half as wide. One, two or three
//! rounds of weaving reach bytes, but leave the pixels in a scrambled order. A single shuffle restores
//! the order, and is needed only once for every eight bits of a code.

use fearless_simd::prelude::*;

use crate::simd::inlined;

/// A comparison's result, viewed as bytes. Its lanes may have any width, and each is all ones or all
/// zeros.
pub type Flags<S> = <S as Simd>::u8s;

#[inline(always)]
pub fn flags<S: Simd>(mask: impl SimdMask<S, Ints: SimdBase<S, ByteVector = S::u8s>>) -> Flags<S> {
    mask.to_vector().to_bytes()
}

/// One round of weaving. `first` and `second` have lanes of `2 * BYTES` bytes. The result has lanes of
/// `BYTES` bytes, taken from the two in turn.
#[inline(always)]
pub fn weave<S: Simd, const BYTES: usize>(first: Flags<S>, second: Flags<S>) -> Flags<S> {
    let turn = S::u8s::from_fn(first.token(), inlined!(|byte| (byte / BYTES % 2) as u8));
    turn.simd_eq(0).select(first, second)
}

/// Weaves four vectors of 32-bit lanes, `quarter(0)` to `quarter(3)`, into one of bytes: two rounds.
#[inline(always)]
pub fn weave_quarters<S: Simd>(quarter: impl Fn(usize) -> Flags<S>) -> Flags<S> {
    weave::<S, 1>(weave::<S, 2>(quarter(0), quarter(1)), weave::<S, 2>(quarter(2), quarter(3)))
}

/// The shuffle that puts bytes back in pixel order, after they have been woven from `2^rounds` vectors
/// of consecutive pixels.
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
