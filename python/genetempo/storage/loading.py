"""`load`."""

from __future__ import annotations

import errno
import pickle
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from genetempo.data.course import TimeCourse
from genetempo.data.files import naming
from genetempo.results.folder import await_swap
from genetempo.results.saving import RECORD, read_folder, read_record
from genetempo.results.state import FormatError, check_format
from genetempo.storage import migration

if TYPE_CHECKING:
    from genetempo._typing import Source

_DAMAGE = (
    pickle.UnpicklingError,
    zipfile.BadZipFile,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    RuntimeError,
    StopIteration,
    TypeError,
    ValueError,
)


def _from_folder(folder: Path) -> Any:
    await_swap(folder)
    if not (folder / RECORD).is_file():
        raise FormatError(f"the folder has no {RECORD}, so neither a command nor save wrote it")
    record = read_record(folder)
    if "format" not in record:
        return migration.read_folder(folder, record)
    check_format(record["format"])
    return read_folder(folder)


def load(path: Source) -> Any:
    """Opens a result that this or any earlier release stored.

    A pickle may hold only what genetempo itself writes, and is refused if it names anything else.

    Args:
        path: A folder that a command or `save` wrote, a pickle, or a course's h5ad file.

    Returns:
        What was stored: a `Result`, a `TimeCourse`, a model, a Series or a DataFrame.

    Example:
        >>> gt.TimeCourse([[1, -1]], [0, 5], name="heat").save("heat")
        >>> gt.load("heat")
        TimeCourse('heat', 1 genes, 2 times from 0 to 5, log_ratio)
    """
    path = Path(path)
    with naming(path):
        try:
            if path.is_dir() or path.name == RECORD:
                return _from_folder(path if path.is_dir() else path.parent)
            if path.suffix.lower() == ".h5ad":
                import anndata

                return TimeCourse.from_anndata(anndata.read_h5ad(path))
            with path.open("rb") as file:
                return migration.unpickle(file)
        except (*_DAMAGE, OSError) as error:
            # A damaged archive can ask for a place before its start.
            is_the_systems = isinstance(error, OSError) and error.errno != errno.EINVAL
            if is_the_systems or isinstance(error, FormatError):
                raise
            raise ValueError(
                f"it is damaged, or is not a stored result ({error}); tables are opened by read"
            ) from error
