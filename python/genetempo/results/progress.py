"""Progress bars, on a terminal only."""

from __future__ import annotations

from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from genetempo.kernels.settings import settings

if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Iterator


_QUIET: dict[str, Any] = {"disable": None, "leave": False, "delay": 0.5}


def counted[Item](items: Collection[Item], what: str, show: bool) -> Iterable[Item]:
    if not show:
        return items
    from tqdm import tqdm

    return tqdm(items, desc=what, **_QUIET)


@contextmanager
def kernel_progress(what: str, show: bool) -> Iterator[None]:
    """A bar for the one kernel call in the block."""
    if not show:
        yield
        return
    from tqdm import tqdm

    bar = tqdm(desc=what, total=1, bar_format="{l_bar}{bar}| {elapsed}<{remaining}", **_QUIET)
    with bar, settings(progress=lambda done: bar.update(done - bar.n)):
        yield
