//! The one way into threads. Work is counted in rough nanoseconds of one core.

mod pool;

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::{Error, Result};
use pool::Helpers;

/// Less work than this does not repay waking a thread.
pub const WORK_PER_THREAD: f64 = 100_000.0;
const WORK_BETWEEN_CHECKS: f64 = 1_000_000.0;
const POLL_INTERVAL: Duration = Duration::from_millis(40);
/// More threads than this are never started, whatever is asked for.
const MOST_THREADS: usize = 1024;

/// `GENETEMPO_NUM_THREADS`, else `OMP_NUM_THREADS`, else the cores this process may use.
pub fn default_threads() -> usize {
    // Counting cores reads cgroup files, too slow to repeat on each call.
    static CORES: AtomicUsize = AtomicUsize::new(0);
    let from_variable = |name| {
        // OpenMP allows a list, with one count per level of nesting.
        let count = std::env::var(name).ok()?.split(',').next()?.trim().parse().ok()?;
        (count > 0).then_some(count)
    };
    let mut requested = ["GENETEMPO_NUM_THREADS", "OMP_NUM_THREADS"].into_iter();
    requested.find_map(from_variable).unwrap_or_else(|| {
        if CORES.load(Ordering::Relaxed) == 0 {
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            CORES.store(cores, Ordering::Relaxed);
        }
        CORES.load(Ordering::Relaxed)
    })
}

/// How one call runs: on how many threads, and until what stops it.
pub struct Runner<'a> {
    threads: usize,
    should_stop: &'a dyn Fn(f64) -> bool,
    last_poll: Cell<Option<Instant>>,
    /// The part of the whole call, from 0 to 1, that the current job stands for.
    stage: Cell<(f64, f64)>,
    done: Cell<f64>,
}

impl<'a> Runner<'a> {
    /// Runs to the end on at most `threads` threads, the caller's included.
    pub fn new(threads: usize) -> Self {
        Self::interruptible(threads, &|_| false)
    }

    /// Also calls `should_stop` with the share of the work done: on the calling thread only, about
    /// 25 times a second.
    pub fn interruptible(threads: usize, should_stop: &'a dyn Fn(f64) -> bool) -> Self {
        Self {
            threads: threads.clamp(1, MOST_THREADS),
            should_stop,
            last_poll: Cell::new(None),
            stage: Cell::new((0.0, 1.0)),
            done: Cell::new(0.0),
        }
    }

    /// How many threads a job of this much work is given.
    pub(crate) fn threads_for(&self, work: f64) -> usize {
        ((work / WORK_PER_THREAD) as usize).clamp(1, self.threads)
    }

    /// Says which of `count` like stages the next jobs belong to, for reporting progress.
    pub(crate) fn stage(&self, index: usize, count: usize) {
        self.stage.set((index as f64 / count as f64, 1.0 / count as f64));
    }

    /// Says that the next jobs are a small part of the call, before its stages.
    pub(crate) fn preparing(&self) {
        self.stage.set((0.0, 0.0));
    }

    fn poll(&self, share_of_stage: f64) -> bool {
        let now = Instant::now();
        let last = self.last_poll.get();
        let due = last.is_some_and(|last| now - last >= POLL_INTERVAL);
        if due || last.is_none() {
            self.last_poll.set(Some(now));
        }
        let (start, length) = self.stage.get();
        self.done.set(self.done.get().max(start + length * share_of_stage));
        due && (self.should_stop)(self.done.get())
    }

    /// Fails if the call should stop; for the gaps between jobs too short to look themselves.
    pub(crate) fn checkpoint(&self) -> Result<()> {
        if self.poll(0.0) { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Runs a job that cannot be split on the calling thread.
    pub(crate) fn serial<T>(&self, job: impl FnOnce(&mut Watch) -> Result<T>) -> Result<T> {
        job(&mut Watch { work: 0.0, should_stop: &|| self.poll(0.0) })
    }

    /// Runs every task and returns each thread's state. Threads take tasks in order as they come free.
    pub(crate) fn for_each<Task, State: Send>(
        &self,
        work: f64,
        tasks: impl Iterator<Item = Task> + Send,
        new_state: impl Fn() -> State + Sync,
        run: impl Fn(&mut State, Task, &mut Watch) -> Result<()> + Sync,
    ) -> Result<Vec<State>> {
        let (count, finished) = (tasks.size_hint().1.unwrap_or(usize::MAX), AtomicUsize::new(0));
        let poll = || self.poll(finished.load(Ordering::Relaxed) as f64 / count as f64);
        let (tasks, states) = (Mutex::new(tasks), Mutex::new(Vec::new()));
        let next_task = || tasks.lock().unwrap_or_else(PoisonError::into_inner).next();
        on_threads(self.threads_for(work).min(count), &poll, &|watch| {
            let mut state = new_state();
            while let Some(task) = next_task() {
                run(&mut state, task, watch)?;
                finished.fetch_add(1, Ordering::Relaxed);
            }
            states.lock().unwrap_or_else(PoisonError::into_inner).push(state);
            Ok(())
        })?;
        Ok(states.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    /// The result of every task, in the tasks' order.
    pub(crate) fn map<Task, Scratch: Default + Send, T: Send>(
        &self,
        work: f64,
        tasks: impl ExactSizeIterator<Item = Task> + Send,
        run: impl Fn(&mut Scratch, Task, &mut Watch) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut results: Vec<Option<T>> = (0..tasks.len()).map(|_| None).collect();
        let tasks = tasks.zip(&mut results);
        self.for_each(work, tasks, Scratch::default, |scratch, (task, result), watch| {
            *result = Some(run(scratch, task, watch)?);
            Ok(())
        })?;
        Ok(results.into_iter().flatten().collect())
    }
}

/// Runs `job` on the caller and on `threads - 1` helpers. The first error stops them all.
fn on_threads(
    threads: usize,
    poll: &dyn Fn() -> bool,
    job: &(dyn Fn(&mut Watch) -> Result<()> + Sync),
) -> Result<()> {
    let Some(helpers) = (threads > 1).then(|| Helpers::reserve(threads - 1)).flatten() else {
        return job(&mut Watch { work: 0.0, should_stop: poll });
    };
    let (cancelled, first_error) = (AtomicBool::new(false), Mutex::new(None));
    let fail = |error| {
        first_error.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
        cancelled.store(true, Ordering::Relaxed);
    };
    let is_cancelled = || cancelled.load(Ordering::Relaxed);
    let take_part = |should_stop: &dyn Fn() -> bool| {
        job(&mut Watch { work: 0.0, should_stop }).unwrap_or_else(fail);
    };
    helpers.pool.threads.in_place_scope(|scope| {
        let (running, finished) = mpsc::channel::<()>();
        for running in vec![running; helpers.count] {
            scope.spawn(|_| {
                take_part(&is_cancelled);
                drop(running);
            });
        }
        take_part(&|| is_cancelled() || poll());
        while finished.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            if !is_cancelled() && poll() {
                fail(Error::Interrupted);
            }
        }
    });
    first_error.into_inner().unwrap_or_else(PoisonError::into_inner).map_or(Ok(()), Err)
}

/// Where a kernel reports its work, and learns that it should stop.
pub(crate) struct Watch<'a> {
    work: f64,
    should_stop: &'a dyn Fn() -> bool,
}

impl Watch<'_> {
    #[inline(always)]
    pub fn spend(&mut self, work: f64) -> Result<()> {
        self.work += work;
        if self.work < WORK_BETWEEN_CHECKS { Ok(()) } else { self.check() }
    }

    /// Once stopped, always stopped: a loop may drop the error and leave it to the next `spend`.
    #[cold]
    fn check(&mut self) -> Result<()> {
        let stopped = self.work == f64::INFINITY || (self.should_stop)();
        self.work = if stopped { f64::INFINITY } else { 0.0 };
        if stopped { Err(Error::Interrupted) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn endless(_: &mut (), _: usize, watch: &mut Watch) -> Result<()> {
        loop {
            watch.spend(WORK_BETWEEN_CHECKS)?;
        }
    }

    #[test]
    fn results_keep_the_order_of_the_tasks() {
        let squares = Runner::new(4).map(1e9, 0..1000_usize, |_: &mut (), n, _| Ok(n * n));
        assert_eq!(squares, Ok((0..1000).map(|n| n * n).collect()));
    }

    #[test]
    fn the_stop_signal_ends_every_thread() {
        for threads in [1, 3] {
            let outcome = Runner::interruptible(threads, &|_| true).map(1e9, 0..3, endless);
            assert_eq!(outcome, Err(Error::Interrupted));
        }
    }

    #[test]
    fn a_failing_task_gives_its_own_error() {
        let outcome = Runner::new(3).map(1e9, 0..3, |state, task, watch| match task {
            0 => Err(Error::Infinite),
            _ => endless(state, task, watch),
        });
        assert_eq!(outcome, Err(Error::Infinite));
    }
}
