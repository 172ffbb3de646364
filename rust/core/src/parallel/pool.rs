//! The private rayon pool: built on first need, and anew in a forked child.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arc_swap::ArcSwapOption;

/// Lock-free, because a fork could freeze a lock in the held state.
static POOL: ArcSwapOption<Pool> = ArcSwapOption::const_empty();

pub(super) struct Pool {
    process: u32,
    idle: AtomicUsize,
    pub threads: rayon::ThreadPool,
}

/// Threads of the pool that one call has to itself.
pub(super) struct Helpers {
    pub pool: Arc<Pool>,
    pub count: usize,
}

impl Helpers {
    /// Reserves up to `wanted` idle threads. None if all are busy or threads cannot start.
    ///
    /// Taking only idle threads means that a call never waits behind another caller's job.
    pub fn reserve(wanted: usize) -> Option<Self> {
        let pool = pool_of_at_least(wanted)?;
        let take = |idle: usize| (idle > 0).then(|| idle.saturating_sub(wanted));
        let idle = pool.idle.try_update(Ordering::AcqRel, Ordering::Acquire, take).ok()?;
        Some(Self { pool, count: idle.min(wanted) })
    }
}

impl Drop for Helpers {
    fn drop(&mut self) {
        self.pool.idle.fetch_add(self.count, Ordering::AcqRel);
    }
}

fn pool_of_at_least(size: usize) -> Option<Arc<Pool>> {
    let process = std::process::id();
    match POOL.load_full() {
        // The parent's workers do not exist here, and dropping its pool would signal them.
        Some(inherited) if inherited.process != process => std::mem::forget(inherited),
        Some(pool) if pool.threads.current_num_threads() >= size => return Some(pool),
        _ => {}
    }
    let threads = rayon::ThreadPoolBuilder::new()
        .num_threads(size)
        .thread_name(|index| format!("genetempo-{index}"))
        .build()
        .ok()?;
    let idle = AtomicUsize::new(threads.current_num_threads());
    let pool = Arc::new(Pool { process, idle, threads });
    POOL.store(Some(Arc::clone(&pool)));
    Some(pool)
}
