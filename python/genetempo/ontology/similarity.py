"""Biological distances between genes, and the genes under a term."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from genetempo.data.gene_ids import as_gene_list, examples
from genetempo.kernels.ontology import ontology_distances
from genetempo.ontology.annotations import Annotations, read_gaf
from genetempo.ontology.terms import NAMESPACES, Ontology, read_obo
from genetempo.results.notes import Note
from genetempo.results.result import Result, recorded

if TYPE_CHECKING:
    from collections.abc import Iterable

    import pandas as pd

    from genetempo._typing import Floats, Namespace, Source, Tables, TermMeasure


@dataclass(frozen=True, eq=False, repr=False)
class GoDistances(Result):
    """What `go_distances` returns.

    Attributes:
        genes: The annotated ones, in the given order and spelling.
        distances: Between them, condensed, from 0 to 1.
        dropped: The genes without an annotation in the namespace, or whose name is ambiguous.
    """

    genes: list[str]
    distances: Floats
    dropped: list[str]

    def to_frame(self) -> pd.DataFrame:
        """The square matrix."""
        import pandas as pd
        from scipy.spatial.distance import squareform

        return pd.DataFrame(
            squareform(self.distances), pd.Index(self.genes, name="gene"), self.genes
        )

    def tables(self) -> Tables:
        import pandas as pd

        dropped = pd.DataFrame({"gene": self.dropped})
        return {
            "distances": self.distances,
            "rows": pd.DataFrame({"gene": self.genes}),
            "dropped": dropped,
        }

    def __repr__(self) -> str:
        return f"GoDistances({len(self.genes)} genes; {len(self.dropped)} unannotated dropped)"


class Numbered(NamedTuple):
    """One namespace's annotated terms and their ancestors, numbered with parents first."""

    numbers: dict[str, int]
    parents: list[list[tuple[int, float]]]
    terms_of: dict[str, list[int]]


def loaded(
    ontology: Ontology | Source, annotations: Annotations | Source
) -> tuple[Ontology, Annotations]:
    return (
        ontology if isinstance(ontology, Ontology) else read_obo(ontology),
        annotations if isinstance(annotations, Annotations) else read_gaf(annotations),
    )


# Numbering takes longer than the distances between a thousand genes, so the last is kept.
@lru_cache(maxsize=1)
def numbered(ontology: Ontology, annotations: Annotations, namespace: str) -> Numbered:
    namespace = NAMESPACES.get(namespace.upper(), namespace)
    own = {id_: term for id_, term in ontology.terms.items() if term.namespace == namespace}
    if not own:
        raise ValueError(
            f"the ontology has no namespace {namespace!r}; use {', '.join(NAMESPACES)}"
        )
    current = {
        gene: {ontology.aliases.get(id_, id_) for id_ in ids} & own.keys()
        for gene, ids in annotations.terms.items()
    }
    needed = set().union(*current.values())
    for id_ in reversed(own):
        if id_ in needed:
            needed.update(own[id_].parents)
    numbers = {id_: number for number, id_ in enumerate(id_ for id_ in own if id_ in needed)}
    parents = [[(numbers[p], weight) for p, weight in own[id_].parents.items()] for id_ in numbers]
    terms_of = {gene: sorted(numbers[id_] for id_ in ids) for gene, ids in current.items() if ids}
    return Numbered(numbers, parents, terms_of)


@recorded
def go_distances(
    genes: Iterable[object],
    ontology: Ontology | Source,
    annotations: Annotations | Source,
    *,
    namespace: Namespace = "BP",
    measure: TermMeasure = "resnik",
    threads: int | None = None,
) -> GoDistances:
    """One minus the best-match average of the similarities between two genes' terms.

    Args:
        genes: Ids, symbols or synonyms, in any letter case. Unannotated ones are dropped.
        ontology: An OBO file, or what `read_obo` gave.
        annotations: A GAF file, or what `read_gaf` gave. All its genes count towards the terms'
            information content.
        namespace: "BP", "MF" or "CC".
        measure: "resnik", divided by the log of the number of genes; "lin"; or "wang".
        threads: At most this many; the result does not depend on it.

    Returns:
        A `GoDistances`.

    Example:
        >>> gt.go_distances(["G001", "G002", "unknown"], "go.obo", "sgd.gaf")
        GoDistances(2 genes; 1 unannotated dropped)
    """
    ontology, annotations = loaded(ontology, annotations)
    given = as_gene_list(genes)
    _, parents, terms_of = numbered(ontology, annotations, namespace)
    found = {gene: terms_of.get(annotations.find(gene) or "") for gene in given}
    annotated = {gene: terms for gene, terms in found.items() if terms}
    if not annotated:
        theirs = ["/".join(filter(None, names[:3])) for names in annotations.names.values()]
        raise ValueError(
            f"the annotations match none of the genes in namespace {namespace}: the genes are "
            f"{examples(given)}, and the annotations are of {examples(theirs)}"
        )
    corpus = list(terms_of.values())
    distances = ontology_distances(parents, corpus, list(annotated.values()), measure, threads)
    dropped = [gene for gene in found if gene not in annotated]
    reasons = Counter(
        "ambiguous" if len(annotations.candidates(gene)) > 1 else "not annotated"
        for gene in dropped
    )
    notes = [
        Note(f"left out {count} genes: {reason}", "left_out", count=count, reason=reason)
        for reason, count in reasons.items()
    ]
    return GoDistances(list(annotated), distances, dropped, notes=notes)


def genes_under(
    term: str,
    ontology: Ontology | Source,
    annotations: Annotations | Source,
    *,
    among: Iterable[object] | None = None,
) -> list[str]:
    """The genes annotated to a term or to any of its descendants.

    Args:
        term: An id such as "GO:0006950", or a name such as "response to stress".
        ontology: An OBO file, or what `read_obo` gave.
        annotations: A GAF file, or what `read_gaf` gave.
        among: Choose from these, such as a course's genes, and keep their spelling. Without it
            the result holds the annotations' own ids.

    Returns:
        The genes' ids.

    Example:
        >>> gt.genes_under("response to stress", "go.obo", "sgd.gaf", among=["G001", "G002"])
        ['G001']
    """
    ontology, annotations = loaded(ontology, annotations)
    terms = ontology.under(term)
    terms |= {alias for alias, id_ in ontology.aliases.items() if id_ in terms}
    members = dict.fromkeys(gene for gene, own in annotations.terms.items() if own & terms)
    if among is None:
        return list(members)
    return [gene for gene in as_gene_list(among) if annotations.find(gene) in members]
