"""Over-representation of terms or gene sets."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genetempo.data.gene_ids import ABSENT, GeneIndex, as_gene_list, examples
from genetempo.kernels.ontology import ontology_distances
from genetempo.ontology.gene_sets import GeneSets, by_label
from genetempo.ontology.similarity import loaded, numbered
from genetempo.results.notes import Note
from genetempo.results.result import GeneResult, notes_of, recorded
from genetempo.stats.fdr import FDR, false_discovery_rates

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from genetempo._typing import Floats, Indices, Namespace, Source
    from genetempo.ontology.annotations import Annotations
    from genetempo.ontology.gene_sets import Sets
    from genetempo.ontology.terms import Ontology


_ALIKE = 0.5
BROAD = 500
"""A term with more genes says little, and stands for others only if no narrower one does."""
_MOST_COMPARED = 2000


def _term_similarity(
    ontology: Ontology, annotations: Annotations, namespace: str
) -> Callable[[Indices], Floats]:
    _, parents, terms_of = numbered(ontology, annotations, namespace)

    def between(terms: Indices) -> Floats:
        similarity = np.eye(len(terms))
        distances = ontology_distances(
            parents, list(terms_of.values()), terms[:, None].tolist(), "lin", None
        )
        similarity[np.triu_indices(len(terms), 1)] = 1 - distances
        return similarity

    return between


def _shared_share(sets: GeneSets, rows: Indices) -> Floats:
    """Jaccard's index."""
    shared = (sets.members[rows] @ sets.members[rows].T).toarray()
    return np.asarray(shared / (shared.diagonal()[:, None] + shared.diagonal() - shared))


def _representatives(
    rows: Indices, sizes: Indices, significant: int, similarity: Callable[[Indices], Floats]
) -> Indices:
    """`rows` are strongest first. Each significant one joins the first leader that is like it."""
    leaders, count = np.arange(len(rows)), min(significant, _MOST_COMPARED)
    if count > 1:
        turns = (sizes[:count] > BROAD).argsort(kind="stable")
        are_alike = similarity(rows[turns]) >= _ALIKE
        for at in range(count):
            so_far = turns[: at + 1]
            leaders[turns[at]] = so_far[
                np.argmax(are_alike[: at + 1, at] & (leaders[so_far] == so_far))
            ]
    return rows[leaders]


def _table(
    sets: GeneSets, is_listed: Floats, total: int, similarity: Callable[[Indices], Floats]
) -> pd.DataFrame:
    from scipy.stats import hypergeom

    sizes, listed = np.diff(sets.members.indptr), int(is_listed.sum())
    found, rows = np.asarray(sets.members @ is_listed, int), np.flatnonzero(sizes)
    distinct, back = np.unique(np.c_[found, sizes][rows], axis=0, return_inverse=True)
    pvalues = np.asarray(hypergeom.sf(distinct[:, 0] - 1, total, distinct[:, 1], listed))[
        back.ravel()
    ]
    order = np.lexsort((sizes[rows], pvalues))
    rows, pvalues = rows[order], pvalues[order]
    qvalues, expected = false_discovery_rates(pvalues), sizes[rows] * listed / total
    return sets.table.iloc[rows].assign(
        genes=found[rows],
        size=sizes[rows],
        listed=listed,
        background=total,
        fold=found[rows] / np.maximum(expected, 1e-300),
        pvalue=pvalues,
        qvalue=qvalues,
        representative=sets.table.index[
            _representatives(rows, sizes[rows], int((qvalues < FDR).sum()), similarity)
        ],
    )


@recorded
def enrich(
    genes: Iterable[object] | pd.Series,
    ontology: Ontology | Sets,
    annotations: Annotations | Source | None = None,
    *,
    background: Iterable[object] | None = None,
    namespace: Namespace = "BP",
) -> pd.DataFrame:
    """Tests which terms or gene sets are over-represented, by the hypergeometric test.

    Args:
        genes: A list; or a Series of cluster numbers by gene, to test each cluster.
        ontology: An OBO file or an `Ontology`. Without `annotations`, a GMT file or a mapping of
            name to genes.
        annotations: A GAF file, or what `read_gaf` gave. A gene is in its terms' ancestors too.
        background: The genes that could have been listed, such as all that were tested; for
            clusters by default the Series' own. With an ontology, the annotated ones count.
        namespace: "BP", "MF" or "CC".

    Returns:
        A row per term that the background has, strongest first, and for clusters per `cluster`: the
        listed `genes` in it, its `size`, the numbers `listed` and in the `background`, the `fold`,
        `pvalue` and `qvalue`. `representative` is the strongest of the significant terms like it.

    Example:
        >>> genes = [f"G{n:03}" for n in range(1, 61)]
        >>> gt.enrich(genes[::3], "go.obo", "sgd.gaf", background=genes)["name"].iloc[0]
        'response to stress'
    """
    are_clusters = isinstance(genes, pd.Series) and (
        genes.dtype.kind in "iuf" or not isinstance(genes.index, pd.RangeIndex)
    )
    lists = (
        by_label(genes)
        if are_clusters and isinstance(genes, pd.Series)
        else {None: as_gene_list(genes)}
    )
    if background is None and not are_clusters:
        raise TypeError("a list needs background=, the genes that could have been on it")
    universe = list(dict.fromkeys(as_gene_list(genes.index if background is None else background)))  # type: ignore[union-attr]
    given: Any = ontology
    if annotations is None:
        sets = GeneSets.from_sets(given, universe)
        counted, similarity = np.ones(len(universe)), lambda rows: _shared_share(sets, rows)
    else:
        go = loaded(given, annotations)
        sets, similarity = (
            GeneSets.from_ontology(*go, namespace, universe),
            _term_similarity(*go, namespace),
        )
        counted = np.minimum(sets.members.sum(axis=0), 1)
    if not sets.members.nnz:
        raise ValueError(f"no term or set has any of the background's genes ({examples(universe)})")

    index, tables, outside = GeneIndex(universe), {}, 0
    for label, members in lists.items():
        rows = index.rows(members)
        outside += int((rows == ABSENT).sum())
        tables[label] = _table(
            sets, counted * np.isin(np.arange(len(universe)), rows), int(counted.sum()), similarity
        )
    if outside == sum(map(len, lists.values())):
        raise ValueError("none of the genes is in the background")
    table = (
        pd.concat(tables, names=["cluster"]).reset_index("cluster")
        if are_clusters
        else tables[None]
    )
    counts = {"not in the background": outside, "not annotated": len(universe) - int(counted.sum())}
    table.attrs["notes"] = [
        Note(
            f"left {count:,} genes out of the enrichment: {reason}",
            "left_out",
            count=count,
            reason=reason,
        )
        for reason, count in counts.items()
        if count
    ]
    return table.rename_axis("set" if annotations is None else "term")


def annotate[Annotated: GeneResult](
    result: Annotated, ontology: Ontology | Sets, annotations: Annotations | Source | None = None
) -> Annotated:
    """Adds to a result, for its report and tables, its genes' `enrichment` and `symbols`.

    The background is the genes that were tested. The arguments are those of `enrich`.

    Returns:
        The same kind of result.

    Example:
        >>> clusters = gt.find_clusters(gt.read("alpha.tsv"), 2)
        >>> sorted(set(gt.annotate(clusters, "go.obo", "sgd.gaf").enrichment["cluster"]))
        [0, 1]
    """
    groups, symbols = result.gene_groups(), {}
    if annotations is not None:
        ontology, annotations = loaded(ontology, annotations)  # type: ignore[arg-type]
        owners = {gene: annotations.find(gene) for gene in as_gene_list(groups.index)}
        symbols = {gene: annotations.names[owner][1] for gene, owner in owners.items() if owner}
        symbols = {gene: symbol for gene, symbol in symbols.items() if symbol not in ("", gene)}
    table = enrich(groups, ontology, annotations) if (groups != -1).any() else None
    return replace(result, enrichment=table, symbols=symbols, notes=result.notes + notes_of(table))
