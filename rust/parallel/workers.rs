//! The thread pool, and stopping work early.
//!
//! Each call from Python has a [`Crew`], the pool's threads that may help the calling thread, and a
//! [`Watch`], which says when to stop. [`Workers`] is the handle on both that is passed to the jobs.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::cpus::Cpus;
use crate::error::{Error, Result};

/// Waking a thread takes tens of microseconds, so each must get this many nanoseconds of work.
const WORK_FOR_A_THREAD: f64 = 100e3;
/// How often the calling thread asks whether to stop.
const POLL: Duration = Duration::from_millis(50);

struct Pool {
    threads: ThreadPool,
    /// The number of threads that no call has claimed. A call that finds none works on its own thread,
    /// and never waits for another call.
    idle: AtomicUsize,
    process: u32,
    /// The affinity that the threads inherited. The pool is rebuilt for a caller that has another.
    cpus: Cpus,
}

static POOL: Mutex<Option<Arc<Pool>>> = Mutex::new(None);

/// The threads that one call may use besides its own.
#[derive(Default)]
pub struct Crew(Option<(Arc<Pool>, usize)>);

impl Crew {
    /// A crew for a job that would take about `nanoseconds` on one thread. `requested` counts the
    /// calling thread too, and `None` means as many as the machine and the environment allow. A short
    /// job gets fewer threads.
    ///
    /// Call this with the GIL held. Python forks only with the GIL, so a child never inherits the
    /// pool's lock while it is taken.
    pub fn new(requested: Option<usize>, nanoseconds: f64) -> Self {
        let worthwhile = (nanoseconds / WORK_FOR_A_THREAD) as usize;
        if worthwhile < 2 {
            return Self(None);
        }
        let cpus = Cpus::now();
        let helpers = Self::allowed_on(cpus, requested) - 1;
        if helpers == 0 {
            return Self(None);
        }
        let mut slot = POOL.lock().unwrap_or_else(PoisonError::into_inner);
        let process = std::process::id();
        // A forked child has the pool's memory but none of its threads. Even dropping the pool could
        // hang, so it is leaked.
        std::mem::forget(slot.take_if(|pool| pool.process != process));
        if slot.as_ref().is_none_or(|pool| pool.threads.current_num_threads() < helpers || pool.cpus != cpus)
        {
            let builder =
                ThreadPoolBuilder::new().num_threads(helpers).thread_name(|index| format!("sklbp-{index}"));
            *slot = builder
                .build()
                .ok()
                .map(|threads| Arc::new(Pool { threads, idle: helpers.into(), process, cpus }));
        }
        Self(slot.clone().map(|pool| (pool, helpers.min(worthwhile - 1))))
    }

    /// The most threads that a call with `requested` may use. Like [`Self::new`], this takes a lock, so
    /// call it with the GIL held.
    pub fn allowed(requested: Option<usize>) -> usize {
        Self::allowed_on(Cpus::now(), requested)
    }

    fn allowed_on(cpus: Cpus, requested: Option<usize>) -> usize {
        /// More threads than this for each core only get in each other's way.
        const FOR_A_CORE: usize = 4;
        let cores = cpus.cores();
        let limit = |name: &str| std::env::var(name).ok()?.split(',').next()?.trim().parse::<usize>().ok();
        match requested {
            Some(threads) => threads.clamp(1, FOR_A_CORE * cores),
            None => ["OMP_NUM_THREADS", "RAYON_NUM_THREADS"]
                .into_iter()
                .filter_map(limit)
                .filter(|&limit| limit > 0)
                .fold(cores, usize::min),
        }
    }
}

/// Tells every thread of a call when to stop.
pub struct Watch<'a> {
    /// Polled at intervals of `POLL`, and only on the calling thread.
    should_stop: &'a (dyn Fn() -> bool + Sync),
    started: Instant,
    polls: AtomicU64,
    stopped: AtomicBool,
}

impl<'a> Watch<'a> {
    pub fn new(should_stop: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self { should_stop, started: Instant::now(), polls: 0.into(), stopped: false.into() }
    }
}

#[derive(Clone, Copy)]
pub struct Workers<'a> {
    crew: Option<&'a (Arc<Pool>, usize)>,
    watch: &'a Watch<'a>,
}

impl<'a> Workers<'a> {
    pub fn new(crew: &'a Crew, watch: &'a Watch<'a>) -> Self {
        Self { crew: crew.0.as_ref(), watch }
    }

    /// The same workers without the crew, for work that must stay on the current thread.
    pub fn alone(self) -> Self {
        Self { crew: None, ..self }
    }

    pub fn threads(self) -> usize {
        self.crew.map_or(1, |(_, helpers)| helpers + 1)
    }

    /// Returns `Error::Interrupted` once the call has been asked to stop. Long loops call this every
    /// few milliseconds.
    pub fn check(self) -> Result<()> {
        let watch = self.watch;
        if rayon::current_thread_index().is_none() && !watch.stopped.load(SeqCst) {
            let due = watch.started.elapsed().as_millis() as u64 / POLL.as_millis() as u64;
            if due > watch.polls.load(SeqCst) {
                watch.polls.store(due, SeqCst);
                watch.stopped.fetch_or((watch.should_stop)(), SeqCst);
            }
        }
        if watch.stopped.load(SeqCst) { Err(Error::Interrupted) } else { Ok(()) }
    }

    pub fn for_each<T>(
        self,
        tasks: impl Iterator<Item = T> + Send,
        work: impl Fn(T) -> Result<()> + Sync,
    ) -> Result<()> {
        self.fold(tasks, || Ok(()), |(), task| work(task), |(), ()| {})
    }

    /// Hands each task to the next free thread, which adds it to a state of its own. The states
    /// are then merged in no particular order.
    pub fn fold<T, S: Send>(
        self,
        tasks: impl Iterator<Item = T> + Send,
        start: impl Fn() -> Result<S> + Sync,
        work: impl Fn(&mut S, T) -> Result<()> + Sync,
        mut merge: impl FnMut(&mut S, S),
    ) -> Result<S> {
        let most = tasks.size_hint().1.unwrap_or(usize::MAX);
        let Some((pool, helpers)) = self.crew.filter(|_| most > 1) else {
            let mut state = start()?;
            for (index, task) in tasks.enumerate() {
                if index > 0 {
                    self.check()?;
                }
                work(&mut state, task)?;
            }
            return Ok(state);
        };
        let (queue, failed) = (Mutex::new(tasks), AtomicBool::new(false));
        let drain = || {
            let mut state = start()?;
            let next = || queue.lock().ok().filter(|_| !failed.load(SeqCst))?.next();
            while let Some(task) = next() {
                self.check()
                    .and_then(|()| work(&mut state, task))
                    .inspect_err(|_| failed.store(true, SeqCst))?;
            }
            Ok(state)
        };
        let wanted = (*helpers).min(most - 1);
        let (Ok(idle) | Err(idle)) =
            pool.idle.fetch_update(SeqCst, SeqCst, |idle| Some(idle.saturating_sub(wanted)));
        let claimed = idle.min(wanted);
        let (sender, receiver) = mpsc::channel();
        let mut results = pool.threads.in_place_scope(|scope| {
            for sender in vec![sender; claimed] {
                let drain = &drain;
                scope.spawn(move |_| drop(sender.send(drain())));
            }
            let mut results = vec![drain()];
            loop {
                match receiver.recv_timeout(POLL) {
                    Ok(result) => results.push(result),
                    // Keep polling while waiting. The other threads see a stop in their own checks.
                    Err(RecvTimeoutError::Timeout) => drop(self.check()),
                    Err(_) => return results,
                }
            }
        });
        pool.idle.fetch_add(claimed, SeqCst);
        let mut state = results.swap_remove(0)?;
        for other in results {
            merge(&mut state, other?);
        }
        Ok(state)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_task_is_done_once() {
        let (crew, watch) = (Crew::new(Some(3), 1e9), Watch::new(&|| false));
        let add = |sum: &mut u64, task| {
            *sum += task;
            Ok(())
        };
        let sum = Workers::new(&crew, &watch).fold(0..10_000u64, || Ok(0), add, |sum, other| *sum += other);
        assert_eq!(sum, Ok(49_995_000));
    }

    #[test]
    fn endless_work_stops_when_asked() {
        for threads in [1, 3] {
            let (crew, watch) = (Crew::new(Some(threads), 1e9), Watch::new(&|| true));
            assert_eq!(Workers::new(&crew, &watch).for_each(0u64.., |_| Ok(())), Err(Error::Interrupted));
        }
    }
}
