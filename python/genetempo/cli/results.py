"""What every command does at its end: write the folder and say what was found."""

from __future__ import annotations

import hashlib
import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from genetempo._core import __version__
from genetempo.results.folder import write_all, write_tsv

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    import pandas as pd
    from numpy.typing import NDArray

    from genetempo.report.page import Page

_MOST_NOTES = 12


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _text(content: str) -> Callable[[Path], object]:
    return lambda path: path.write_text(content, encoding="utf-8", errors="backslashreplace")


def _check_owner(out: Path, command: str | None) -> None:
    """A command replaces its own earlier results, but not the report of another."""
    record = out / "run.json"
    if record.is_file() and f'"command": "{command}"'.encode() not in record.read_bytes():
        raise ValueError(f"{out} holds the results of another command; choose another folder")


def deliver(page: Page, results: Mapping[str, pd.DataFrame | NDArray[Any]]) -> None:
    """Writes the running command's tables and arrays, report and record into its `--out`."""
    context = click.get_current_context()
    arguments, out = context.params, context.params["out"]
    given = (
        value if isinstance(value, tuple) else [value]
        for name, value in arguments.items()
        if name != "out"
    )
    inputs = [item for items in given for item in items if isinstance(item, Path)]
    writers: dict[str, Callable[[Path], object]] = {}
    for name, result in results.items():
        if isinstance(result, np.ndarray):
            writers[f"{name}.npy"] = partial(np.save, arr=result)
        else:
            writers[f"{name}.tsv"] = partial(write_tsv, result)
    record = {
        "version": __version__,
        "command": context.info_name,
        "arguments": arguments,
        "seed": arguments["seed"],
        "inputs": [{"path": path, "sha256": _checksum(path)} for path in inputs],
        "outputs": list(writers),
    }
    writers["report.html"] = _text(page.html())
    writers["run.json"] = _text(json.dumps(record, indent=2, default=str) + "\n")
    _check_owner(out, context.info_name)
    write_all(out, writers, inputs)

    click.echo(page.finding)
    for note in page.notes[:_MOST_NOTES]:
        click.echo(f"  - {note}")
    if len(page.notes) > _MOST_NOTES:
        click.echo(f"  - and {len(page.notes) - _MOST_NOTES} more notes, in the report")
    click.echo(f"Wrote {', '.join(writers)} to {out}")
