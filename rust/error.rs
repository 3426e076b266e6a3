//! Everything that can go wrong once the arguments have been checked.

use std::fmt;

pub type Result<T> = std::result::Result<T, Error>;

/// Refuses a descriptor of more than 2^24 bins.
pub fn check_bins(bins: f64) -> Result<()> {
    if bins > f64::from(1 << 24) { Err(Error::TooManyBins { bins }) } else { Ok(()) }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    /// The caller asked to stop.
    Interrupted,
    OutOfMemory {
        bytes: usize,
    },
    TooManyBins {
        bins: f64,
    },
    NotFinite {
        value: f64,
    },
    ImageTooSmall {
        shape: [usize; 2],
        least: usize,
    },
    MaskTooSmall {
        least: usize,
    },
    VolumeTooSmall {
        shape: [usize; 3],
        least: [usize; 3],
    },
    VolumeMaskTooSmall {
        least: [usize; 3],
    },
    CodeOutOfRange {
        code: f64,
        levels: usize,
    },
    NotAHistogram {
        name: &'static str,
        value: f64,
    },
}

impl Error {
    /// Whether the error concerns only one item of a batch, so that the other items can go on.
    pub fn is_of_item(&self) -> bool {
        matches!(self, Self::NotFinite { .. }) || self.is_too_small()
    }

    pub fn is_too_small(&self) -> bool {
        matches!(
            self,
            Self::ImageTooSmall { .. }
                | Self::MaskTooSmall { .. }
                | Self::VolumeTooSmall { .. }
                | Self::VolumeMaskTooSmall { .. }
        )
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Interrupted => write!(f, "interrupted"),
            Self::OutOfMemory { bytes } => write!(f, "cannot allocate {bytes} bytes"),
            Self::TooManyBins { bins } => write!(
                f,
                "the descriptor would have {bins:.3e} bins, above the limit of 2**24; \
                 use a smaller P or grid, or a method with fewer codes"
            ),
            Self::NotFinite { value } => write!(
                f,
                "image holds NaN or infinity (found {value}) inside the region; \
                 leave such pixels out with mask=np.isfinite(image)"
            ),
            Self::ImageTooSmall { shape: [rows, cols], least } => write!(
                f,
                "image of shape ({rows}, {cols}) is too small: these parameters need at least \
                 {least}x{least} pixels; use a larger image, or smaller radii and distances"
            ),
            Self::MaskTooSmall { least } => write!(
                f,
                "mask is too small: these parameters need a square of at least {least}x{least} \
                 pixels inside it; use a larger mask (True is inside), or smaller radii and distances"
            ),
            Self::VolumeTooSmall { shape: [z, y, x], least: [slices, rows, cols] } => write!(
                f,
                "volume of shape ({z}, {y}, {x}) is too small: these parameters need at least {slices} \
                 slices of {rows}x{cols} pixels; use a larger volume, a smaller R or a larger spacing"
            ),
            Self::VolumeMaskTooSmall { least: [slices, rows, cols] } => write!(
                f,
                "mask is too small: these parameters need a box of at least {slices}x{rows}x{cols} voxels \
                 inside it; use a larger mask (True is inside), a smaller R or a larger spacing"
            ),
            Self::CodeOutOfRange { code, levels } => write!(
                f,
                "codes must lie in 0..{}, got {code}; rescale the codes, or pass levels above \
                 the largest (at most 4096)",
                levels - 1
            ),
            Self::NotAHistogram { name, value } => write!(
                f,
                "{name} must hold finite, non-negative values, got {value}; \
                 chi-square compares histograms, so do not centre or standardise them"
            ),
        }
    }
}

impl std::error::Error for Error {}

/// Calls `make` `N` times, and returns an array of the results or the first error.
pub fn try_array<T, const N: usize>(mut make: impl FnMut() -> Result<T>) -> Result<[T; N]> {
    let results: [Result<T>; N] = std::array::from_fn(|_| make());
    if let Some(error) = results.iter().find_map(|result| result.as_ref().err()) {
        return Err(error.clone());
    }
    Ok(results.map(|result| result.expect("errors have been returned")))
}
