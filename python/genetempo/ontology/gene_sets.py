"""Sets of genes, from the Gene Ontology, a GMT file or a mapping, as one sparse matrix."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from genetempo.data.files import naming, read_text
from genetempo.data.gene_ids import ABSENT, GeneIndex, as_gene_list
from genetempo.ontology.similarity import numbered

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from genetempo._typing import Source
    from genetempo.ontology.annotations import Annotations
    from genetempo.ontology.terms import Ontology

type Sets = Mapping[Any, Iterable[object]] | pd.Series | Source


def read_gmt(path: Source) -> dict[str, list[str]]:
    """Reads gene sets: on each line a name, a description and the genes, parted by tabs.

    Returns:
        Each set's genes, by its name.

    Example:
        >>> _ = open("sets.gmt", "w").write("clock\\tcore genes\\tPer1\\tDbp\\n")
        >>> gt.read_gmt("sets.gmt")
        {'clock': ['Per1', 'Dbp']}
    """
    sets: dict[str, list[str]] = {}
    with naming(path):
        for number, line in enumerate(read_text(path).splitlines(), 1):
            name, *cells = map(str.strip, line.split("\t"))
            if line.strip() and len(cells) < 2:
                raise ValueError(
                    f"line {number} is not a name, a description and genes, parted by tabs"
                )
            if name:
                sets.setdefault(name, []).extend(filter(None, cells[1:]))
        if not sets:
            raise ValueError("holds no gene set")
    return sets


def by_label(labels: pd.Series) -> dict[Any, list[str]]:
    """The genes of each cluster. Those numbered -1, or not at all, are in none."""
    kept = labels[labels.notna() & ~labels.isin([-1, "-1"])]
    return {label: as_gene_list(own.index) for label, own in kept.groupby(kept, observed=True)}


@dataclass(frozen=True)
class GeneSets:
    table: pd.DataFrame
    """A row per set, by its id; for terms, with their `name`."""
    members: sparse.csr_array[np.float64, tuple[int, int]]
    """Sets x genes, 1 for a member."""

    @classmethod
    def _of(cls, table: pd.DataFrame, columns: Sequence[Iterable[int]]) -> GeneSets:
        """`columns` are the sets that each gene is in."""
        lists = [list(own) for own in columns]
        starts, rows = (
            np.cumsum([0, *map(len, lists)]),
            np.array([row for own in lists for row in own], int),
        )
        members = sparse.csc_array((np.ones(len(rows)), rows, starts), (len(table), len(lists)))
        return cls(table, members.tocsr())

    @classmethod
    def from_sets(cls, sets: Sets, genes: Sequence[str]) -> GeneSets:
        given: Any = by_label(sets) if isinstance(sets, pd.Series) else sets
        given = given if hasattr(given, "items") else read_gmt(given)
        index, columns = GeneIndex(genes), [set[int]() for _ in genes]
        for number, members in enumerate(given.values()):
            rows = index.rows(as_gene_list(members))
            for row in rows[rows != ABSENT].tolist():
                columns[row].add(number)
        return cls._of(pd.DataFrame(index=pd.Index(list(given), name="set")), columns)

    @classmethod
    def from_ontology(
        cls, ontology: Ontology, annotations: Annotations, namespace: str, genes: Sequence[str]
    ) -> GeneSets:
        """A gene is in its terms and in all their ancestors."""
        numbers, parents, terms_of = numbered(ontology, annotations, namespace)
        above: list[set[int]] = []
        for number, own in enumerate(parents):
            above.append({number}.union(*(above[parent] for parent, _ in own)))
        direct = (terms_of.get(annotations.find(gene) or "", ()) for gene in genes)
        table = pd.DataFrame(
            {"name": [ontology.terms[id_].name for id_ in numbers]},
            pd.Index(list(numbers), name="set"),
        )
        return cls._of(
            table, [set[int]().union(*(above[term] for term in terms)) for terms in direct]
        )
