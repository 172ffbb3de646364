"""A file's name and text."""

from __future__ import annotations

import gzip
import zlib
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator

    from genetempo._typing import Source


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def stem(path: Source) -> str:
    """The file's name without `.gz` and its format's ending."""
    return _unpacked(Path(path)).stem


def suffix(path: Source) -> str:
    return _unpacked(Path(path)).suffix.lower()


def read_text(path: Source) -> str:
    from bs4.dammit import UnicodeDammit

    path = Path(path)
    try:
        raw = gzip.decompress(path.read_bytes()) if path != _unpacked(path) else path.read_bytes()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"not a whole gzip file ({error})") from error
    # A byte-order mark decides, else the first of these that fits; nothing is guessed.
    text = UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise ValueError("not a text file; save it as UTF-8, or name it .gz or .xlsx if it is one")
    return text


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Puts the file's name in front of any complaint about its content."""
    try:
        yield
    except UnicodeError as error:
        raise ValueError(f"{source}: {error}") from error
    except ValueError as error:
        error.args = (f"{source}: {error}",)
        raise
