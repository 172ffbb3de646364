"""Threads and progress for every call within a `with` block."""

from __future__ import annotations

import os
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from genetempo._core import default_threads as core_default_threads
from genetempo.kernels.arguments import as_count

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

type Control = tuple[int | None, Callable[[float], object] | None]

_current: ContextVar[Control] = ContextVar("genetempo", default=(None, None))


def _all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def control(threads: int | None) -> Control:
    """What a kernel is told: the call's own thread count, else the block's; and the callback."""
    usual = _current.get()
    if threads is None:
        return usual
    return _all_cores() if threads == -1 else as_count(threads, "threads"), usual[1]


def thread_count() -> int:
    """How many threads a call without `threads=` may use here."""
    return _current.get()[0] or core_default_threads()


@contextmanager
def settings(
    *, threads: int | None = None, progress: Callable[[float], object] | None = None
) -> Iterator[None]:
    """Applies to the calls in the block, in this thread or task only.

    Args:
        threads: The most that a call uses, unless it has its own `threads=`. Outside any block it
            is `GENETEMPO_NUM_THREADS`, else `OMP_NUM_THREADS`, else the number of cores. -1 is all
            cores, here and in any call.
        progress: Each parallel kernel calls it on the calling thread with the share done, about 25
            times a second and with 1.0 at its end. An exception from it stops the kernel.

    Returns:
        A context manager.

    Example:
        >>> with gt.settings(threads=1):
        ...     gt.pdist([[0], [2]])
        array([2.])
    """
    if progress is not None and not callable(progress):
        raise TypeError(f"progress must be a function of the share done, not {progress!r}")
    count, outer = control(threads)
    token = _current.set((count, progress or outer))
    try:
        yield
    finally:
        _current.reset(token)
