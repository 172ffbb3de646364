"""Translates gene ids, by a table or by annotations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

from genetempo.data.gene_ids import ABSENT, GeneIndex, examples
from genetempo.results.notes import Note

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    import pandas as pd

    from genetempo._typing import Source
    from genetempo.ontology.annotations import Annotations

type Ids = Mapping[Any, Any] | pd.Series | pd.DataFrame | Source | Annotations | Renamer

_NO_NAME = ("", "nan", "None", "<NA>")


def _as_id(cell: object) -> str:
    """pandas holds numeric ids as floats once one is missing."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


class Renamer:
    """Pairs of an old id and a new one. An old id with several new ones is ambiguous."""

    def __init__(self, pairs: Iterable[tuple[object, object]]) -> None:
        names: dict[str, set[str]] = defaultdict(set)
        for old, new in pairs:
            if _as_id(old) not in _NO_NAME and _as_id(new) not in _NO_NAME:
                names[_as_id(old)].add(_as_id(new))
        if not names:
            raise ValueError("the mapping of ids is empty")
        self._names = dict(names)
        self._old = GeneIndex(list(names))
        self._new = set().union(*names.values())

    @classmethod
    def of(cls, mapping: Ids) -> Renamer:
        given: Any = mapping
        if isinstance(given, Renamer):
            return given
        if isinstance(given, str | PathLike):
            from genetempo.io.lists import read_ids

            given = read_ids(given)
        if hasattr(type(given), "symbol_pairs"):
            return cls(given.symbol_pairs())
        if hasattr(given, "columns"):
            table = given.reset_index() if given.shape[1] == 1 else given
            if table.shape[1] != 2:
                raise ValueError(
                    f"a table of ids needs two columns, old and new, not {table.shape[1]}"
                )
            return cls(table.itertuples(index=False))
        if isinstance(given, Mapping) or hasattr(given, "iloc"):
            return cls(given.items())
        raise TypeError(
            "ids must be a mapping, a Series, a table of two columns or annotations, not "
            f"{type(given).__name__}"
        )

    def _candidates(self, genes: Sequence[str]) -> list[set[str] | None]:
        are_old = sum(gene in self._names for gene in genes)
        are_new = sum(gene in self._new for gene in genes)
        if are_new > are_old:
            # These are on the new side already: mouse Sox2 must not be taken for human SOX2.
            return [None if gene in self._new else self._names.get(gene) for gene in genes]
        rows = self._old.rows(genes).tolist()
        return [None if row == ABSENT else self._names[self._old.genes[row]] for row in rows]

    def translate(self, genes: Sequence[str]) -> list[str]:
        """Each gene's new id, or its own if it has none or several."""
        return [
            next(iter(names)) if names and len(names) == 1 else gene
            for gene, names in zip(genes, self._candidates(genes), strict=True)
        ]

    def rename(self, genes: Sequence[str]) -> tuple[list[str], list[Note]]:
        """`translate`, with notes on what changed."""
        candidates = dict(zip(genes, self._candidates(genes), strict=True))
        unknown = sum(not names and gene not in self._new for gene, names in candidates.items())
        if unknown == len(genes):
            raise ValueError(
                f"the mapping has none of the genes: they are {examples(genes)}, and it renames "
                f"{examples(self._old.genes)}"
            )
        new = self.translate(genes)
        renamed = sum(map(str.__ne__, genes, new, strict=True))
        text = f"renamed {renamed} of {len(genes)} genes"
        if unknown:
            text += f"; {unknown} are not in the mapping, and keep their ids"
        notes = [Note(text, "genes_renamed", renamed=renamed, genes=len(genes), unmapped=unknown)]
        if ambiguous := [gene for gene, names in candidates.items() if names and len(names) > 1]:
            text = f"{len(ambiguous)} genes have several new ids, and keep their own"
            notes.append(
                Note(f"{text}: {examples(ambiguous)}", "ids_ambiguous", genes=len(ambiguous))
            )
        return new, notes
