"""The stored form of an object: its public name, and its state as plain values and arrays.

Folders and pickles both hold this form, so neither names a private module or depends on the
internals of pandas.
"""

from __future__ import annotations

import copyreg
import dataclasses
import math
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self

import numpy as np

if TYPE_CHECKING:
    from collections.abc import Callable

FORMAT = 2
_COLLECTIONS = {"tuple": tuple, "set": set}


class Stored:
    """A class that is stored under its name in `genetempo`."""

    def _state(self) -> dict[str, Any]:
        if dataclasses.is_dataclass(self):
            return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        return dict(vars(self))

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        if dataclasses.is_dataclass(cls):
            return cls(**state)
        instance = cls.__new__(cls)
        vars(instance).update(state)
        return instance

    def __reduce__(self) -> tuple[Any, ...]:
        return _reduce(self)


def _reduce(value: object) -> tuple[Any, ...]:
    attached: list[object] = []

    def attach(item: object) -> int:
        attached.append(item)
        return len(attached) - 1

    return restore, (FORMAT, encode(value, attach), attached)


def restore(format_version: int, tree: Any, attached: list[object]) -> Any:
    """What every pickle calls, by the name `genetempo._restore`."""
    check_format(format_version)
    return decode(tree, attached.__getitem__)


restore.__module__ = "genetempo"
restore.__qualname__ = "_restore"


def store_tuples(*classes: type) -> None:
    """Has these public named tuples pickle as a `Stored` class does."""
    for cls in classes:
        copyreg.pickle(cls, _reduce)


class FormatError(ValueError):
    """What is stored is whole, but not in a format that this release knows."""


def check_format(format_version: int) -> None:
    if format_version != FORMAT:
        raise FormatError(
            f"it is stored in format {format_version}, and this genetempo reads up to {FORMAT}; "
            "upgrade genetempo"
        )


def _public_class(name: str) -> Any:
    package = import_module("genetempo")
    found = getattr(package, name) if name in package.__all__ else None
    return found if isinstance(found, type) and issubclass(found, Stored | tuple) else None


def _encode_labels(labels: Any, attach: Callable[[Any], Any]) -> Any:
    """An index, or the values of a Series."""
    if type(labels).__name__ == "RangeIndex":
        return {"range": [labels.start, labels.stop, labels.step]}
    if labels.dtype.name == "category":
        categories = _encode_index(labels.dtype.categories, attach)
        codes = encode(labels.array.codes, attach)
        return {
            "codes": codes,
            "categories": categories,
            "ordered": labels.dtype.ordered,
            "dtype": None,
        }
    if isinstance(labels.dtype, np.dtype) and labels.dtype != object:
        return {"values": encode(labels.to_numpy(), attach), "dtype": str(labels.dtype)}
    return {"values": encode(labels.tolist(), attach), "dtype": str(labels.dtype)}


def _encode_index(index: Any, attach: Callable[[Any], Any]) -> Any:
    return _encode_labels(index, attach) | {"names": encode(list(index.names), attach)}


def _encode_pandas(table: Any, attach: Callable[[Any], Any]) -> dict[str, Any]:
    axes = [_encode_index(axis, attach) for axis in table.axes]
    shared = {"axes": axes, "attrs": encode(table.attrs, attach)}
    if table.ndim == 1:
        return {
            "series": _encode_labels(table, attach),
            "name": encode(table.name, attach),
        } | shared
    if set(table.dtypes) == {np.dtype(float)}:
        return {"matrix": encode(table.to_numpy(), attach)} | shared
    return {"columns": [_encode_labels(column, attach) for _, column in table.items()]} | shared


def encode(value: Any, attach: Callable[[Any], Any]) -> Any:
    """As strict JSON can hold it. `attach` keeps an array, or a foreign object, and gives a key."""
    if isinstance(value, np.generic):
        value = value.item()
    kind = type(value)
    if value is None or kind in (bool, int, str):
        return value
    if kind is float:
        return value if math.isfinite(value) else {"float": repr(value)}
    if kind in (list, tuple, set):
        items = list(value)
        if not set(map(type, items)) <= {str}:
            items = [encode(item, attach) for item in items]
        return items if kind is list else {kind.__name__: items}
    if kind is dict:
        return {"dict": [[encode(key, attach), encode(value[key], attach)] for key in value]}
    is_public = isinstance(value, Stored | tuple) and _public_class(kind.__name__) is kind
    if is_public or isinstance(value, Stored):
        state = value._state() if isinstance(value, Stored) else value._asdict()
        return {
            # A user's subclass has no public name.
            "type": kind.__name__ if is_public else {"attached": attach(kind)},
            "state": {name: encode(part, attach) for name, part in state.items()},
        }
    if hasattr(value, "nlevels"):
        return {"index": _encode_index(value, attach)}
    if hasattr(value, "iloc") and hasattr(value, "attrs"):
        return _encode_pandas(value, attach)
    if kind.__name__ == "NAType":
        return None
    return {"attached": attach(value)}


def _decode_labels(node: dict[str, Any], fetch: Callable[[Any], Any]) -> Any:
    import pandas as pd

    if "codes" in node:
        kind = pd.CategoricalDtype(_decode_index(node["categories"], fetch), node["ordered"])
        return pd.Series(pd.Categorical.from_codes(decode(node["codes"], fetch), dtype=kind))
    return pd.Series(decode(node["values"], fetch), dtype=node["dtype"])


def _decode_index(node: dict[str, Any], fetch: Callable[[Any], Any]) -> Any:
    import pandas as pd

    names = decode(node["names"], fetch)
    if "range" in node:
        return pd.RangeIndex(*node["range"]).rename(names[0])
    if len(names) > 1:
        return pd.MultiIndex.from_tuples(decode(node["values"], fetch), names=names)
    return pd.Index(_decode_labels(node, fetch), dtype=node["dtype"], name=names[0])


def _decode_pandas(tree: dict[str, Any], fetch: Callable[[Any], Any]) -> Any:
    import pandas as pd

    index, *columns = (_decode_index(node, fetch) for node in tree["axes"])
    if "series" in tree:
        table = _decode_labels(tree["series"], fetch).set_axis(index)
        table.name = decode(tree["name"], fetch)
    elif "matrix" in tree:
        table = pd.DataFrame(decode(tree["matrix"], fetch), index, columns[0])
    else:
        parts = dict(enumerate(_decode_labels(node, fetch) for node in tree["columns"]))
        table = pd.DataFrame(parts, range(len(index))).set_axis(index).set_axis(columns[0], axis=1)
    table.attrs = decode(tree["attrs"], fetch)
    return table


def decode(tree: Any, fetch: Callable[[Any], Any]) -> Any:
    """Undoes `encode`. `fetch` gives what was attached under a key."""
    if isinstance(tree, list):
        return list(tree) if set(map(type, tree)) <= {str} else [decode(x, fetch) for x in tree]
    if not isinstance(tree, dict):
        return tree
    if "axes" in tree:
        return _decode_pandas(tree, fetch)
    if "type" in tree:
        name = decode(tree["type"], fetch)
        cls = _public_class(name) if isinstance(name, str) else name
        if not (isinstance(cls, type) and issubclass(cls, Stored | tuple)):
            raise ValueError(f"this genetempo has no type {name!r}; upgrade genetempo")
        state = {key: decode(part, fetch) for key, part in tree["state"].items()}
        return cls._from_state(state) if issubclass(cls, Stored) else cls(**state)
    ((tag, content),) = tree.items()
    if tag == "attached":
        return fetch(content)
    if tag == "index":
        return _decode_index(content, fetch)
    if tag == "float":
        return float(content)
    if tag == "dict":
        return {decode(key, fetch): decode(value, fetch) for key, value in content}
    return _COLLECTIONS[tag](decode(content, fetch))
