"""Spreads large copies by NumPy and Arrow, which release the GIL, over the threads."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from genetempo.kernels.settings import thread_count

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

_CELLS_WORTH_THREADS = 1 << 20


def in_threads[Part, Done](
    work: Callable[[Part], Done], parts: Sequence[Part], cells: int
) -> list[Done]:
    """`work` on each part; on this thread alone if there is little to do, or no other can start."""
    if cells >= _CELLS_WORTH_THREADS and thread_count() > 1:
        from concurrent.futures import ThreadPoolExecutor

        with suppress(RuntimeError), ThreadPoolExecutor(thread_count()) as pool:
            return list(pool.map(work, parts))
    return list(map(work, parts))
