"""The folder that `save` and the commands write, and reading it back."""

from __future__ import annotations

import json
import shutil
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from genetempo.results.folder import Writer, replace_files
from genetempo.results.provenance import Provenance
from genetempo.results.result import notes_of
from genetempo.results.state import FORMAT, Stored, decode, encode
from genetempo.results.tsv import write_tsv

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    import pandas as pd

    from genetempo._typing import Source, Tables
    from genetempo.data.course import TimeCourse
    from genetempo.results.result import Result

RECORD = "run.json"
REPORT = "report.html"
_STATE = "result.json"
_ARRAYS = "arrays.npz"


def _text(content: str) -> Writer:
    return lambda path: path.write_text(content, encoding="utf-8", errors="backslashreplace")


def read_record(folder: Path) -> dict[str, Any]:
    try:
        record = json.loads((folder / RECORD).read_bytes())
    except ValueError:
        record = None
    if not (isinstance(record, dict) and isinstance(record.get("outputs"), list)):
        raise ValueError(f"{folder / RECORD} is damaged, or was not written by genetempo")
    return record


def _outgoing(folder: Path, record: dict[str, Any], inputs: Iterable[Path]) -> list[str]:
    """The earlier run's files, once it is sure that replacing them loses nothing else."""
    written: list[str] = []
    if (folder / RECORD).is_file():
        earlier = read_record(folder)
        by = "command" if record["command"] and earlier.get("command") else "result"
        if earlier.get(by) != record[by]:
            raise ValueError(
                f"{folder} holds the results of another command or analysis; choose another folder"
            )
        written = [RECORD, *(Path(str(name)).name for name in earlier["outputs"])]
        # The first format did not list its report.
        written += [] if "format" in earlier else [REPORT]
    for name in [*written, *record["outputs"], RECORD]:
        path = folder / name
        if path.is_dir():
            raise ValueError(f"{path} is a folder, where a result must go")
        if path.exists() and any(map(path.samefile, inputs)):
            raise ValueError(f"writing {path} would overwrite an input; choose another folder")
        if path.exists() and name not in written:
            raise ValueError(
                f"{path} is not listed as an earlier run's, and a result must go there; move it, "
                "or "
                "choose another folder"
            )
    return [name for name in dict.fromkeys(written) if (folder / name).exists()]


def _tables(result: Any) -> Tables:
    if isinstance(result, Stored) and hasattr(result, "tables"):
        tables: Tables = result.tables()
        return tables
    if not (hasattr(result, "iloc") and hasattr(result, "attrs")):
        raise TypeError(
            f"a Result, TimeCourse, Series or DataFrame can be saved, not {type(result).__name__}"
        )
    frame = result.to_frame() if result.ndim == 1 else result
    return {"table": frame if any(frame.index.names) else frame.rename_axis("row")}


def _state_writers(result: object, tables: Tables) -> dict[str, Writer]:
    # An array that is a table of its own may be gigabytes, and is written once.
    own_files = {id(table): f"{name}.npy" for name, table in tables.items()}
    arrays: dict[str, Any] = {}
    keys: dict[int, str] = {}

    def attach(array: object) -> str:
        if not isinstance(array, np.ndarray) or array.dtype == object:
            raise TypeError(f"a {type(array).__name__} within a result cannot be saved")
        if id(array) in own_files:
            return own_files[id(array)]
        key = keys.setdefault(id(array), f"array{len(keys)}")
        arrays[key] = array
        return key

    state = json.dumps(encode(result, attach), allow_nan=False)
    return {_STATE: _text(state + "\n"), _ARRAYS: lambda path: np.savez(path, **arrays)}


def _companions(folder: Path, provenance: Any) -> dict[str, Writer]:
    """Saving a command's result back into its folder keeps what else the command wrote."""
    if not (
        isinstance(provenance, Provenance) and provenance.command and (folder / RECORD).is_file()
    ):
        return {}
    earlier = read_record(folder)
    if any(
        earlier.get(key) != getattr(provenance, key) for key in ("command", "arguments", "inputs")
    ):
        return {}
    paths = (folder / Path(name).name for name in [*earlier["outputs"], REPORT])
    return {path.name: partial(shutil.copyfile, path) for path in paths if path.is_file()}


def write_folder(
    result: Any, folder: Path, more_tables: Tables, texts: Mapping[str, str]
) -> list[str]:
    """Saves a result with further tables, and texts by file name. Returns the files' names."""
    tables = {**_tables(result), **more_tables}
    writers: dict[str, Writer] = {}
    for name, table in tables.items():
        if isinstance(table, np.ndarray):
            writers[f"{name}.npy"] = partial(np.save, arr=table)
        else:
            writers[f"{name}.tsv"] = partial(write_tsv, table)
    writers |= {name: _text(text) for name, text in texts.items()}
    writers |= _state_writers(result, tables)

    facts = vars(result) if isinstance(result, Stored) else result.attrs
    provenance = facts.get("provenance", Provenance())
    if REPORT not in writers:
        writers = _companions(folder, provenance) | writers
    record = {
        "format": FORMAT,
        "result": type(result).__name__,
        "unit": getattr(result, "unit", None) if isinstance(result, Stored) else facts.get("unit"),
        **(asdict(provenance) if isinstance(provenance, Provenance) else provenance),
        "outputs": list(writers),
        "notes": [note._state() for note in notes_of(result)],
    }
    writers[RECORD] = _text(json.dumps(record, indent=2) + "\n")
    inputs = [path for entry in record["inputs"] if (path := Path(entry["path"])).exists()]
    replace_files(folder, writers, partial(_outgoing, folder, record, inputs))
    return list(writers)


def save(result: Result | TimeCourse | pd.DataFrame | pd.Series, folder: Source) -> None:
    """Writes a folder that `load` opens: TSV tables, `run.json`, and the state for `load`.

    The files of an earlier result of the same kind are replaced, all or none. Others stay.

    Args:
        result: A `Result`, a `TimeCourse`, or the Series or DataFrame that an analysis gave.
        folder: It is made if need be.

    Returns:
        None.

    Example:
        >>> gt.save(gt.cluster([[0, 1], [0, 2], [9, 9]], 2, "euclidean"), "clusters")
        >>> gt.load("clusters").tolist()
        [0, 0, 1]
    """
    write_folder(result, Path(folder), {}, {})


def read_folder(folder: Path) -> Any:
    """The result in a folder of the current format."""
    with ExitStack() as stack:
        arrays = np.load(stack.enter_context((folder / _ARRAYS).open("rb")))

        def fetch(key: str) -> Any:
            return np.load(folder / Path(key).name) if key.endswith(".npy") else arrays[key]

        return decode(json.loads((folder / _STATE).read_bytes()), fetch)
