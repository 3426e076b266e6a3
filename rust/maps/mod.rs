//! The jobs that give arrays rather than features: code images and co-occurrence matrices.

pub mod codes;
pub mod cooccurrence;
pub mod drop_in;
