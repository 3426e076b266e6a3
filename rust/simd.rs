//! Which vector instructions the kernels use.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

/// The instruction sets of this CPU, best first.
static LEVELS: LazyLock<Vec<(&str, Level)>> = LazyLock::new(|| {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let levels = [
        ("avx512", best.as_avx512().map(Level::Avx512)),
        ("avx2", best.as_avx2().map(Level::Avx2)),
        ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
        ("sse2", Some(Level::baseline())),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let levels = [(if cfg!(target_arch = "aarch64") { "neon" } else { "portable" }, Some(best))];
    levels.into_iter().filter_map(|(name, level)| Some((name, level?))).collect()
});

static CHOSEN: AtomicUsize = AtomicUsize::new(0);

pub fn level() -> Level {
    LEVELS[CHOSEN.load(Ordering::Relaxed)].1
}

pub fn level_names() -> Vec<&'static str> {
    LEVELS.iter().map(|&(name, _)| name).collect()
}

/// Switches the process to another of [`level_names`], for tests and benchmarks.
pub fn choose_level(name: &str) -> Option<()> {
    let index = LEVELS.iter().position(|&(known, _)| known == name)?;
    CHOSEN.store(index, Ordering::Relaxed);
    Some(())
}

/// A closure that is always inlined.
///
/// Code gets a level's instructions only if it is inlined into `dispatch!` or [`vectorized`]. That
/// is why the kernels' closures are wrapped in this, and their helpers are `#[inline(always)]`.
macro_rules! inlined {
    ($($closure:tt)*) => {{
        #[inline(always)]
        $($closure)*
    }};
}
pub(crate) use inlined;

/// Compiles plain loops once for each level, and runs the chosen one.
#[inline(always)]
pub fn vectorized<R>(loops: impl FnOnce() -> R) -> R {
    dispatch!(level(), _simd => loops())
}

#[inline(always)]
pub fn load<S: Simd, V: SimdBase<S>>(simd: S, values: &[V::Element], at: usize) -> V {
    V::from_slice(simd, &values[at..at + V::LEN])
}

#[inline(always)]
pub fn store<S: Simd, V: SimdBase<S>>(vector: V, values: &mut [V::Element], at: usize) {
    vector.store_slice(&mut values[at..at + V::LEN]);
}
