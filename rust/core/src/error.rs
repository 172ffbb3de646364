//! The one error type of the crate.

/// Why a kernel gave no result.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// An argument's value or shape is not allowed. The text names it.
    #[error("{0}")]
    Invalid(String),
    /// An input holds an infinity.
    #[error("the input holds an infinite value; use NaN for a missing one")]
    Infinite,
    /// No warping path obeys the options.
    #[error(
        "no warping path joins series of {0} and {1} observed points: the steps or the window \
         forbid it, or a cost on every path is undefined"
    )]
    NoPath(usize, usize),
    /// The working memory cannot be had.
    #[error("the work needs {:.2} GB of memory, which is not available; {way_out}", *.bytes as f64 / 1e9)]
    Memory {
        /// How much it would take.
        bytes: usize,
        /// What the caller can do about it.
        way_out: &'static str,
    },
    /// The runner's stop signal was raised.
    #[error("interrupted")]
    Interrupted,
}

/// The result of a kernel.
pub type Result<T> = std::result::Result<T, Error>;

/// Returns [`Error::Invalid`] with the formatted text unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($text:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($text)+)));
        }
    };
}
pub(crate) use ensure;

/// The bytes that can still be used, on this machine and within its container's limit.
pub fn free_memory() -> u64 {
    let Ok(mut system) = sysinfo::System::new() else { return u64::MAX };
    system.refresh_memory();
    if system.total_memory() == 0 {
        return u64::MAX;
    }
    // A container's own `free_memory` counts its file cache as used, though that can be dropped.
    let limit =
        system.cgroup_limits().map_or(u64::MAX, |own| own.total_memory.saturating_sub(own.rss));
    system.available_memory().min(limit).saturating_add(system.free_swap())
}

/// Fails now if this much memory cannot be had; a failed allocation later would abort the process.
pub(crate) fn ensure_memory(bytes: f64, way_out: &'static str) -> Result<()> {
    const TOO_LITTLE_TO_ASK: f64 = 4e6;
    const WORTH_LOOKING_UP: f64 = 1e8;
    // The rest is for the small buffers beside the ones that were counted.
    let (mut probe, wanted) = (Vec::<u8>::new(), (1.05 * bytes + TOO_LITTLE_TO_ASK) as usize);
    // Linux grants memory that it does not have, and ends the process when that is used.
    let is_lacking = bytes > WORTH_LOOKING_UP && wanted as u64 > free_memory();
    if is_lacking || bytes > TOO_LITTLE_TO_ASK && probe.try_reserve_exact(wanted).is_err() {
        return Err(Error::Memory { bytes: wanted, way_out });
    }
    // Without this the compiler removes the allocation, and with it the check.
    std::hint::black_box(&probe);
    Ok(())
}

/// Finds `name` among named choices, or fails with the list of them.
pub(crate) fn choose<'a, T>(
    argument: &str,
    name: &str,
    choices: impl Iterator<Item = (&'a str, T)> + Clone,
) -> Result<T> {
    let mut matching = choices.clone().filter(|(known, _)| known.eq_ignore_ascii_case(name));
    matching.next().map(|(_, choice)| choice).ok_or_else(|| {
        let names: Vec<_> = choices.map(|(known, _)| known).collect();
        Error::Invalid(format!("unknown {argument} '{name}'; choose from {}", names.join(", ")))
    })
}
