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
