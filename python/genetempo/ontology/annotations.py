"""Genes' terms in the Gene Ontology, from GAF files."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from genetempo.data.files import naming, read_text
from genetempo.data.gene_ids import as_gene_list
from genetempo.results.state import Stored

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from genetempo._typing import Source

_FEWEST_GAF_COLUMNS = 11


@dataclass(frozen=True, eq=False, repr=False)
class Annotations(Stored):
    """Genes' terms, by the genes' database ids.

    Attributes:
        terms: As the file gives them, without the NOT and ND rows.
        names: Each gene's id, symbol and synonyms, in that order.
    """

    terms: dict[str, set[str]]
    names: dict[str, list[str]]

    @cached_property
    def _owners(self) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
        """The genes with the best claim to each name: as it is spelled, and in any case."""
        exact: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
        folded: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
        for gene, names in self.names.items():
            for position, name in enumerate(names):
                # The first synonym is by convention the systematic name, and outranks the rest.
                rank = min(position, 3)
                exact[name][rank].add(gene)
                folded[name.casefold()][rank].add(gene)
        # One gene's symbol in another case outranks a second gene's synonym in the same.
        return (
            {
                name: ranks[min(ranks)]
                for name, ranks in exact.items()
                if min(ranks) == min(folded[name.casefold()])
            },
            {name: ranks[min(ranks)] for name, ranks in folded.items()},
        )

    def candidates(self, gene: str) -> set[str]:
        """The database ids that a name could mean. Its exact letter case wins."""
        exact, folded = self._owners
        return (exact.get(gene) or folded.get(gene.casefold(), set())) if gene else set()

    def find(self, gene: str) -> str | None:
        """The database id for an id, symbol or synonym; None if it is unknown or ambiguous."""
        owners = self.candidates(gene)
        return next(iter(owners)) if len(owners) == 1 else None

    def symbol_pairs(self) -> Iterator[tuple[str, str]]:
        """Every name with the symbol of its gene, or with its id if the symbol is not its alone."""
        symbols = {
            gene: symbol if self.find(symbol) == gene else gene
            for gene, (_, symbol, *_) in self.names.items()
        }
        for names in self.names.values():
            for name in names:
                if owner := self.find(name):
                    yield name, symbols[owner]

    def __repr__(self) -> str:
        return f"Annotations({len(self.terms)} genes)"


def read_gaf(
    path: Source, *, evidence: Iterable[str] | None = None, exclude: Iterable[str] = ()
) -> Annotations:
    """Reads GAF 2.x annotations, gzipped or not. NOT and ND rows are always dropped.

    Args:
        path: The file.
        evidence: Keep only these evidence codes, such as ["IDA", "IMP"].
        exclude: Drop these, such as ["IEA"].

    Returns:
        The `Annotations`.

    Example:
        >>> gt.read_gaf("sgd.gaf", exclude=["IEA"]).find("g001")
        'G001'
    """
    wanted = None if evidence is None else {code.upper() for code in as_gene_list(evidence)}
    unwanted = {"ND", *(code.upper() for code in as_gene_list(exclude))}
    terms: dict[str, set[str]] = defaultdict(set)
    names: dict[str, list[str]] = {}
    first_accessions: dict[tuple[str, ...], str] = {}
    merged: dict[str, str] = {}
    with naming(path):
        for number, line in enumerate(read_text(path).split("\n"), 1):
            if line.startswith("!") or not line.strip():
                continue
            cells = line.split("\t")
            if len(cells) < _FEWEST_GAF_COLUMNS:
                raise ValueError(
                    f"line {number} has {len(cells)} tab-separated columns; GAF has 15 or 17"
                )
            _, accession, symbol, qualifier, term, _, code = cells[:7]
            if accession not in merged:
                # A gene and its protein may each have an accession, under one symbol.
                taxon = [cell.partition("|")[0] for cell in cells[12:13]]
                gene = first_accessions.setdefault((symbol or accession, *taxon), accession)
                merged[accession] = gene
                synonyms = list(filter(None, map(str.strip, cells[10].split("|"))))
                known = names.setdefault(gene, [gene, symbol])
                known += synonyms if gene == accession else [accession, *synonyms]
            gene = merged[accession]
            if (
                code not in unwanted
                and (wanted is None or code in wanted)
                and "NOT" not in qualifier.upper().split("|")
            ):
                terms[gene].add(term)
        if not terms:
            chosen = " with the chosen evidence" if names else ""
            raise ValueError(f"holds no annotations{chosen}")
    return Annotations(dict(terms), names)
