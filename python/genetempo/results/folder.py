"""Replaces one run's files in a folder by another's, so that they are all old or all new.

A run writes into a folder of its own within the target, and renames that to `SWAP`. Only one run
can hold that name, so it is the lock. It is also the journal: `old/` collects the files that were
replaced, and whatever is still in `new/` has yet to move, so a swap that broke off can be undone.
"""

from __future__ import annotations

import secrets
import shutil
import signal
import threading
import time
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping
    from pathlib import Path

type Writer = Callable[[Path], object]

SWAP = ".replacing"
# A swap is a few renames. One that lasts this long, or a draft this old, was left by a killed run.
_LONGEST_SWAP_SECONDS = 10
_LONGEST_DRAFT_SECONDS = 3600
_STOPPING = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]


@contextmanager
def _held_signals() -> Iterator[list[int]]:
    """Collects requests to stop, and acts on the first when the block is over."""
    received: list[int] = []
    handlers = {}
    if threading.current_thread() is threading.main_thread():
        for number in _STOPPING:
            if signal.getsignal(number) not in (None, signal.SIG_IGN):
                handlers[number] = signal.signal(number, lambda sent, _: received.append(sent))
    try:
        yield received
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])


def _age(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except FileNotFoundError:
        return 0


def _settle(folder: Path) -> None:
    """Ends a swap: as it stands if every new file has moved in, and otherwise undone."""
    swap = folder / SWAP
    if any(swap.glob("new/*")):
        for name in (swap / "names").read_text().split():
            if not (swap / "new" / name).exists():
                (folder / name).replace(swap / "new" / name)
        for path in swap.glob("old/*"):
            path.replace(folder / path.name)
    # Renaming frees the lock in one step.
    spent = swap.rename(folder / f".writing-{secrets.token_hex(8)}")
    shutil.rmtree(spent, ignore_errors=True)


def await_swap(folder: Path) -> None:
    """Waits for another run's swap to end, and settles one that a killed run left."""
    started = time.monotonic()
    while (folder / SWAP).exists():
        if max(_age(folder / SWAP), time.monotonic() - started) > _LONGEST_SWAP_SECONDS:
            with suppress(FileNotFoundError):
                _settle(folder)
        time.sleep(0.01)


def _lock(draft: Path, folder: Path) -> None:
    for attempts_left in reversed(range(1000)):
        await_swap(folder)
        draft.touch()
        try:
            draft.rename(folder / SWAP)
        except OSError:
            if not attempts_left:
                raise
        else:
            return


def _swap(folder: Path, names: list[str], outgoing: Callable[[], list[str]]) -> None:
    try:
        for name in outgoing():
            (folder / name).replace(folder / SWAP / "old" / name)
        for name in names:
            (folder / SWAP / "new" / name).replace(folder / name)
    finally:
        _settle(folder)


def replace_files(
    folder: Path, writers: Mapping[str, Writer], outgoing: Callable[[], list[str]]
) -> None:
    """Writes every file aside, and then swaps them for the `outgoing` ones.

    `outgoing` names the files to remove, or refuses. It is asked once no other run can change
    the folder.
    """
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file; the output must be a folder")
    folder.mkdir(parents=True, exist_ok=True)
    for abandoned in folder.glob(".writing-*"):
        if _age(abandoned) > _LONGEST_DRAFT_SECONDS:
            shutil.rmtree(abandoned, ignore_errors=True)
    # On Windows, files keep the private access list of a folder from `tempfile`.
    draft = folder / f".writing-{secrets.token_hex(8)}"
    with _held_signals() as received:
        try:
            (draft / "new").mkdir(parents=True)
            (draft / "old").mkdir()
            (draft / "names").write_text("\n".join(writers))
            for name, write in writers.items():
                write(draft / "new" / name)
                if received:
                    raise InterruptedError(f"stopped by a signal; {folder} is as it was")
            _lock(draft, folder)
            _swap(folder, list(writers), outgoing)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
