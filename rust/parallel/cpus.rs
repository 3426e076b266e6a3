//! The CPUs that the calling thread may run on.

use std::sync::{Mutex, PoisonError};
use std::thread;

/// The calling thread's CPU affinity. It is read only on Linux, where a script is likely to change it.
#[derive(Clone, Copy, PartialEq)]
pub struct Cpus(#[cfg(target_os = "linux")] Option<rustix::thread::CpuSet>);

impl Cpus {
    pub fn now() -> Self {
        Self(
            #[cfg(target_os = "linux")]
            rustix::thread::sched_getaffinity(None).ok(),
        )
    }

    /// The number of cores to use. Finding a container's quota reads files, so the answer is kept
    /// for as long as the affinity stays the same.
    pub fn cores(self) -> usize {
        static LAST: Mutex<Option<(Cpus, usize)>> = Mutex::new(None);
        let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|(cpus, _)| *cpus != self);
        last.get_or_insert_with(|| (self, thread::available_parallelism().map_or(1, usize::from))).1
    }
}
