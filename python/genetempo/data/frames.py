"""Honours the labels of pandas objects, without importing pandas."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from genetempo.data import units
from genetempo.data.foreign import SparseTable, as_table
from genetempo.data.gene_ids import ABSENT, GeneIndex, as_gene_list, examples
from genetempo.data.time_labels import parse_times

if TYPE_CHECKING:
    from collections.abc import Iterable

    from numpy.typing import NDArray

    from genetempo._typing import Floats, Indices

_MOST_UNNAMED_TIMES = 100
_MOST_UNNAMED_SAMPLES = 1000


def _is_course(table: Any) -> bool:
    return hasattr(type(table), "gene_index")


def row_ids(table: Any) -> Any:
    """A course's genes or a pandas object's index; None for anything else."""
    return table.index if hasattr(table, "iloc") else getattr(table, "genes", None)


def is_counted(ids: Any) -> bool:
    """Whether these are the row numbers that pandas gives in the absence of ids."""
    return hasattr(ids, "step")


def _find(own: Any, wanted: Any) -> Indices | None:
    if own is None or wanted is None or len(set(names := as_gene_list(own))) < len(names):
        return None
    return GeneIndex(names).rows(as_gene_list(wanted))


def reordered(table: Any, ids: Any, axis: int = 0) -> Any:
    """A pandas object that has just these ids, in their order. Anything else stays as it is."""
    own = table.axes[axis] if hasattr(table, "iloc") and axis < table.ndim else None
    found = _find(own, ids)
    is_permuted = found is not None and sorted(found) == list(range(table.shape[axis]))
    return table.take(found, axis=axis) if is_permuted else table


def _check_same_times(own: Floats, other: Floats) -> None:
    if own.shape != other.shape or not np.allclose(own, other, 1e-9, 0):
        raise ValueError("the two courses have different times; only 'dtw' compares those")


def with_columns_of(first: Any, second: Any, metric: str) -> Any:
    """`second` in the order of columns and the unit of time of `first`, for `metric` to compare."""
    first, second = as_table(first), as_table(second)
    if _is_course(first) and _is_course(second):
        if str(metric).lower() == "dtw":
            return second
        second = second.in_unit(first.unit)
        _check_same_times(first.times, second.times)
        return second
    if not (hasattr(first, "columns") and hasattr(second, "columns")):
        return second
    if not isinstance(second, SparseTable):
        second = reordered(second, first.columns, axis=1)
    elif set(second.columns) == set(first.columns) and not second.columns.equals(first.columns):
        second = SparseTable(
            second.tocsr()[:, second.columns.get_indexer(first.columns)], first.columns
        )
    are_times = all(
        getattr(x.columns, "name", None) == "time" and x.columns.dtype.kind in "iuf"
        for x in (first, second)
    )
    if are_times and str(metric).lower() != "dtw":
        up, down = units.conversion(second.attrs.get("unit"), first.attrs.get("unit"))
        _check_same_times(
            np.asarray(first.columns, float), np.asarray(second.columns, float) * up / down
        )
    names = {name for name in first.columns if isinstance(name, str)}
    pairs = zip(first.columns, second.columns, strict=False)
    moved = [other for own, other in pairs if other in names and other != own]
    if moved and str(metric).lower() != "dtw":
        raise ValueError(
            f"the two tables share only some columns, and {examples(moved)} are in other places; "
            "keep the shared columns, or pass arrays to match by position"
        )
    return second


def check_same_genes(series: Any, name: str) -> None:
    """In a list of series, those that carry gene ids must agree on them."""
    is_list = isinstance(series, list | tuple) or (
        type(series) is np.ndarray and series.dtype == object and series.ndim == 1
    )
    if is_list and len({item.genes for item in series if hasattr(item, "genes")}) > 1:
        raise ValueError(f"the courses in {name} differ in their genes; use common_genes first")


def joined(table: Any, ids: Any, name: str) -> Any:
    """The rows of a pandas object for these ids. Where either side has none, order counts."""
    own = table.index if hasattr(table, "iloc") else None
    if is_counted(own) or is_counted(ids) or (found := _find(own, ids)) is None:
        return reordered(table, ids)
    if lacking := [str(wanted) for wanted, at in zip(ids, found, strict=True) if at == ABSENT]:
        raise ValueError(
            f"nothing in {name} is for {examples(lacking)}; its ids are "
            f"{examples(as_gene_list(table.index))}. Pass an array to match by position"
        )
    return table.take(found)


def joined_square(matrix: Any, ids: Any, name: str) -> Any:
    """`joined` for both sides of a DataFrame of distances."""
    if not hasattr(matrix, "columns") or matrix.shape[0] != matrix.shape[1]:
        return matrix
    square = reordered(matrix, matrix.index, axis=1).set_axis(matrix.index, axis=1)
    return joined(joined(square, ids, name).T, ids, name).T


def _frame_times(table: Any) -> list[float] | None:
    """The times of a DataFrame whose columns are those of one experiment."""
    if not (hasattr(table, "iloc") and table.ndim == 2 and table.size):
        return None
    columns = table.columns
    is_named = columns.name == "time"
    if columns.name in ("gene", "sample") or table.index.name == "sample" or columns.nlevels > 1:
        return None
    if not is_named and (is_counted(columns) or len(columns) > _MOST_UNNAMED_SAMPLES):
        return None
    try:
        parsed = parse_times(list(columns), table.attrs.get("unit"))
    except ValueError:
        return None
    # Bare numbers could be Entrez ids, but those are many or in no order.
    times = list(dict.fromkeys(parsed.times))
    look_timed = len(times) <= _MOST_UNNAMED_TIMES and times == sorted(times)
    return parsed.times if len(times) > 1 and (is_named or parsed.unit or look_timed) else None


def is_course_frame(table: Any) -> bool:
    return _frame_times(table) is not None


def column_times(table: Any, metric: str = "sts") -> Floats | None:
    """A course's times, or a DataFrame's if they increase; None unless `metric` uses times."""
    if str(metric).lower() != "sts":
        return None
    times: Any = table.times if _is_course(table) else _frame_times(table)
    return np.asarray(times, float) if times is not None and (np.diff(times) > 0).all() else None


def as_classes(labels: Iterable[Any], count: int) -> NDArray[np.int64]:
    """A number per label, once it is sure that there are pairs within and between classes."""
    given = list(labels)
    if len(given) != count:
        shown = ", ".join(map(str, given[:3]))
        raise ValueError(f"there are {len(given)} labels ({shown}, ...) for {count} objects")
    numbers: dict[Any, int] = {}
    classes = np.array([numbers.setdefault(label, len(numbers)) for label in given], np.int64)
    if absent := [n for label, n in numbers.items() if str(label) in ("nan", "None", "<NA>", "")]:
        raise ValueError(f"object {np.argmax(classes == absent[0])} has no label; leave it out")
    if len(numbers) == 1:
        raise ValueError(f"there is one class only ({given[0]}); at least two are needed")
    if len(numbers) == count:
        shown = ", ".join(map(str, given[:3]))
        raise ValueError(f"no two objects share a class ({shown}, ...); are these ids?")
    return classes
