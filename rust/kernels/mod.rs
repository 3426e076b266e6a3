//! Vectorised loops over one tile, on one thread.
//!
//! [`ring`] says where samples lie, [`lanes`] interpolates them, [`sampling`] turns them into bits by
//! [`rules`], [`patterns`] maps the bits to codes, and [`counting`] counts those. The bits travel in
//! [`bit_planes`], where [`populations`] can count them as they are.
//!
//! Kernels work a *run* at a time: a range of consecutive positions in a raster, which may cross the
//! ends of rows. Its length is a whole number of *blocks*, of [`crate::image::BLOCK`] pixels each.

pub mod bins;
pub mod bit_planes;
pub mod chi2;
pub mod counting;
pub mod dictionaries;
pub mod drop_in;
pub mod erosion;
pub mod filter;
pub mod fractions;
pub mod interpolation;
pub mod lanes;
pub mod magnitudes;
pub mod median;
pub mod patterns;
pub mod populations;
pub mod readings;
pub mod ring;
pub mod rules;
pub mod sampling;
pub mod sliding;
pub mod slopes;
pub mod sums;
mod tally;
mod weights;
