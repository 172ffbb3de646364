"""Writes a command's results whole or not at all."""

from __future__ import annotations

import re
import signal
import threading
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Mapping

_FORMULA = re.compile(r"\s*[=+\-@]")


def _as_text(cell: object) -> object:
    """An apostrophe in front keeps a spreadsheet from running a name as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _heading(label: object) -> object:
    return repr(float(label)).removesuffix(".0") if isinstance(label, float) else _as_text(label)


def write_tsv(frame: pd.DataFrame, path: Path) -> None:
    """A named index becomes the first column."""
    frame = frame.reset_index(allow_duplicates=True) if frame.index.name else frame.copy()
    for at, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biuf":
            frame.isetitem(at, frame.iloc[:, at].map(_as_text).to_numpy())
    header = [str(_heading(label)) for label in frame.columns]
    frame.to_csv(path, sep="\t", index=False, header=header, lineterminator="\n")


def check_destination(folder: Path, names: Iterable[str], inputs: Iterable[Path]) -> None:
    """Refuses what could not be written, or would replace an input."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file; the output must be a folder")
    sources = list(inputs)
    for target in (folder / name for name in names):
        if target.is_dir():
            raise ValueError(f"{target} is a folder, where a result must go")
        if target.exists() and any(map(target.samefile, sources)):
            raise ValueError(f"writing {target} would overwrite an input; choose another folder")


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Holds back Ctrl-C and a request to terminate until the block is over."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    received: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in ([signal.SIGINT, signal.SIGTERM] if on_main_thread else [])
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])


def write_all(
    folder: Path, writers: Mapping[str, Callable[[Path], object]], inputs: Iterable[Path]
) -> None:
    """Writes every file aside, then moves them in. Other files in the folder are left alone."""
    check_destination(folder, writers, inputs)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".writing-") as aside:
        for name, write in writers.items():
            write(Path(aside, name))
        with _uninterrupted():
            for name in writers:
                Path(aside, name).replace(folder / name)
