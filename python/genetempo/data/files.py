"""A file's name and text."""

from __future__ import annotations

import lzma
import zipfile
import zlib
from codecs import BOM_UTF8
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from collections.abc import Iterator

    from genetempo._typing import Source

# 60,000 genes in 1000 samples are 60 million values, and 400 MB of text.
MOST_BYTES = 2_000_000_000
MOST_CELLS = 500_000_000
_CHUNK_BYTES = 1 << 24
_PACKINGS: dict[str, Literal["gzip", "bz2", "xz", "zip"]] = {
    ".gz": "gzip",
    ".bz2": "bz2",
    ".xz": "xz",
    ".zip": "zip",
}
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _PACKINGS else path


def stem(path: Source) -> str:
    """The file's name without the endings of its packing and its format."""
    return _unpacked(Path(path)).stem


def suffix(path: Source) -> str:
    return _unpacked(Path(path)).suffix.lower()


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise ValueError(f"it holds over {MOST_BYTES / 1e9:g} GB, the limit for one file; split it")


def read_bytes(path: Source) -> bytes:
    """The file's content, unpacked if its name ends in .gz, .bz2, .xz or .zip."""
    from pandas.io.common import get_handle

    path = Path(path)
    check_size(path.stat().st_size)
    if (packing := _PACKINGS.get(path.suffix.lower())) is None:
        return path.read_bytes()
    chunks: list[bytes] = []
    with path.open("rb") as file:
        try:
            with get_handle(file, "rb", compression=packing, is_text=False) as unpacked:
                while chunk := unpacked.handle.read(_CHUNK_BYTES):
                    chunks.append(chunk)
                    check_size(len(chunks) * _CHUNK_BYTES)
        except (
            OSError,
            EOFError,
            RuntimeError,
            lzma.LZMAError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            raise ValueError(f"not a whole {packing} file ({error})") from error
    return b"".join(chunks)


def as_utf8(raw: bytes, encoding: str | None = None) -> tuple[bytes, str]:
    """The text in UTF-8, and its own encoding: as given, else UTF-8, -16, -32 or Windows-1252."""
    # Most tables are plain ASCII, for which loading chardet takes longer than reading them.
    if not encoding and raw.isascii() and b"\0" not in raw:
        return raw, "ascii"
    import chardet

    found = (
        encoding
        or chardet.detect(raw, max_bytes=len(raw) + 1, include_encodings=_ENCODINGS)["encoding"]
    )
    try:
        text = raw.decode(found or "utf-8").encode(errors="replace")
    except LookupError:
        raise ValueError(f"there is no encoding {encoding!r}") from None
    except UnicodeError as error:
        raise ValueError(
            f"not text in {found or 'a known encoding'}; state it with encoding="
        ) from error
    if b"\0" in text:
        raise ValueError("not a text file; save it as UTF-8, or name it .gz or .xlsx if it is one")
    return text.removeprefix(BOM_UTF8), found or "utf-8"


def read_text(path: Source) -> str:
    return as_utf8(read_bytes(path))[0].decode()


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Puts the file's name in front of any complaint about its content."""
    try:
        yield
    except UnicodeError as error:
        raise ValueError(f"{source}: {error}") from error
    except MemoryError as error:
        raise MemoryError(
            f"{source}: there is not enough memory for it. {error}".strip()
        ) from error
    except ValueError as error:
        error.args = (f"{source}: {error}",)
        raise
