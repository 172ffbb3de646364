//! Which instruction set the kernels use.

use std::sync::atomic::{AtomicUsize, Ordering};

use once_cell::race::OnceBox;

use crate::error::{Result, choose};

#[derive(Debug, Clone, Copy)]
pub(crate) enum Backend {
    Scalar(fearless_simd::Fallback),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::x86::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::x86::Avx512),
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::aarch64::Neon),
}

/// An instruction set that this CPU has.
#[derive(Debug, Clone, Copy)]
pub struct Level(pub(crate) Backend);

/// How many of the best levels to pass over.
static SKIPPED: AtomicUsize = AtomicUsize::new(0);

impl Level {
    /// The levels of this CPU, best first.
    #[inline]
    pub fn available() -> impl Iterator<Item = Self> + Clone {
        let backends = [
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::new().as_avx512().map(Backend::Avx512),
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::new().as_avx2().map(Backend::Avx2),
            #[cfg(target_arch = "aarch64")]
            fearless_simd::Level::new().as_neon().map(Backend::Neon),
            Some(Backend::Scalar(fearless_simd::Fallback::new())),
        ];
        backends.into_iter().flatten().map(Self)
    }

    /// The level in use: the best, unless [`set_level`] chose another.
    #[inline]
    pub fn current() -> Self {
        // Unlike a lock, this is safe across a fork.
        static LEVELS: OnceBox<Vec<Level>> = OnceBox::new();
        LEVELS.get_or_init(|| Box::new(Self::available().collect()))
            [SKIPPED.load(Ordering::Relaxed)]
    }

    /// `avx512`, `avx2`, `neon` or `scalar`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Backend::Scalar(_) => "scalar",
            #[cfg(target_arch = "x86_64")]
            Backend::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Backend::Avx512(_) => "avx512",
            #[cfg(target_arch = "aarch64")]
            Backend::Neon(_) => "neon",
        }
    }
}

/// Makes the whole process use the named level, for tests and benchmarks.
pub fn set_level(name: &str) -> Result<()> {
    let positions = Level::available().map(Level::name).zip(0..);
    SKIPPED.store(choose("SIMD level for this CPU", name, positions)?, Ordering::Relaxed);
    Ok(())
}
