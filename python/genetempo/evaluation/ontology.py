"""The Gene Ontology and its annotations, from OBO and GAF files."""

from __future__ import annotations

import io
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, NamedTuple

from genetempo.files import naming, read_text
from genetempo.gene_ids import as_gene_list, examples

if TYPE_CHECKING:
    from collections.abc import Iterable

    from genetempo.files import Source

NAMESPACES = {"BP": "biological_process", "MF": "molecular_function", "CC": "cellular_component"}
# Wang's weights. Other relations, such as `regulates` and `has_part`, are not followed.
EDGE_WEIGHTS = {"is_a": 0.8, "part_of": 0.6}

# Definitions and cross-references are most of a file, and where old ones break today's grammar.
_NEEDED_LINE = re.compile(
    r"^(?:\[|(?:id|name|namespace|default-namespace|alt_id|is_a|relationship|is_obsolete"
    r"|replaced_by):).*\n?",
    re.MULTILINE,
)
_FEWEST_GAF_COLUMNS = 11


class Term(NamedTuple):
    name: str
    namespace: str
    parents: dict[str, float]
    """Within the namespace, each with its edge's weight."""


@dataclass(frozen=True, eq=False, repr=False)
class Ontology:
    """Terms by id, parents before children.

    Attributes:
        terms: Those in use.
        aliases: The term that an alternative id, or a replaced obsolete one, stands for.
    """

    terms: dict[str, Term]
    aliases: dict[str, str]

    def find(self, term: str) -> str:
        """The id of a term, given any of its ids or its name in any letter case."""
        key = self.aliases.get(term.upper(), term.upper())
        named = (id_ for id_, own in self.terms.items() if own.name.lower() == term.lower())
        if found := next((id_ for id_ in (term, key) if id_ in self.terms), None) or next(
            named, None
        ):
            return found
        similar = sorted(
            (t.name for t in self.terms.values() if term.lower() in t.name.lower()), key=len
        )
        raise ValueError(
            f"the ontology has no term {term!r}" + f"; it has {examples(similar)}" * bool(similar)
        )

    def under(self, term: str) -> set[str]:
        """A term's id and those of all its descendants."""
        found = {self.find(term)}
        for id_, own in self.terms.items():
            if not found.isdisjoint(own.parents):
                found.add(id_)
        return found

    def __repr__(self) -> str:
        return f"Ontology({len(self.terms)} terms)"


@dataclass(frozen=True, eq=False, repr=False)
class Annotations:
    """Genes' terms, by the genes' database ids.

    Attributes:
        terms: As the file gives them, without the NOT and ND rows.
        names: Each gene's id, symbol and synonyms, in that order.
    """

    terms: dict[str, set[str]]
    names: dict[str, list[str]]

    @cached_property
    def _owners(self) -> dict[str, str]:
        claims: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
        for gene, names in self.names.items():
            for rank, name in enumerate(names):
                # The first synonym is by convention the systematic name, and outranks the rest.
                claims[name.casefold()][min(rank, 3)].add(gene)
        best = {name: ranks[min(ranks)] for name, ranks in claims.items() if name}
        return {name: genes.pop() for name, genes in best.items() if len(genes) == 1}

    def find(self, gene: str) -> str | None:
        """The database id for an id, symbol or synonym in any case; None if unknown or shared."""
        return self._owners.get(gene.casefold())

    def __repr__(self) -> str:
        return f"Annotations({len(self.terms)} genes)"


def _parse_obo(text: str) -> tuple[dict[str, Term], dict[str, str]]:
    import fastobo

    terms, aliases = {}, {}
    needed = io.BytesIO(("".join(_NEEDED_LINE.findall(text)).replace("\r", "") + "\n").encode())
    try:
        frames = list(reader := fastobo.iter(needed, threads=1))
    except (SyntaxError, OSError) as error:
        raise ValueError(f"not a valid OBO file ({error})") from error
    usual = next((clause.raw_value() for clause in reader.header()), "")
    for frame in (frame for frame in frames if isinstance(frame, fastobo.term.TermFrame)):
        id_, fields = str(frame.id), {"name": "", "namespace": usual}
        parents: dict[str, float] = {}
        for clause in frame:
            tag, value = clause.raw_tag(), clause.raw_value()
            relation, _, parent = (
                f"is_a {value}".partition(" ") if tag == "is_a" else value.partition(" ")
            )
            if tag in ("is_a", "relationship") and relation in EDGE_WEIGHTS:
                parents[parent] = max(EDGE_WEIGHTS[relation], parents.get(parent, 0))
            elif tag == "alt_id":
                aliases[value] = id_
            else:
                fields[tag] = value
        if fields.get("is_obsolete") != "true":
            terms[id_] = Term(fields["name"], fields["namespace"], parents)
        elif "replaced_by" in fields:
            aliases[id_] = fields["replaced_by"]
    return terms, aliases


def read_obo(path: Source) -> Ontology:
    """Reads an ontology, gzipped or not, keeping `is_a` and `part_of` within each namespace."""
    with naming(path):
        terms, aliases = _parse_obo(read_text(path))
        if not terms:
            raise ValueError("holds no [Term]; an ontology is an OBO file such as go-basic.obo")
        for term in terms.values():
            for parent in [
                p for p in term.parents if p not in terms or terms[p].namespace != term.namespace
            ]:
                del term.parents[parent]
        try:
            order = list(
                TopologicalSorter({id_: term.parents for id_, term in terms.items()}).static_order()
            )
        except CycleError as error:
            raise ValueError(f"its terms form a cycle: {examples(error.args[1], 6)}") from error
    aliases = {
        alias: aliases.get(id_, id_) if id_ not in terms else id_ for alias, id_ in aliases.items()
    }
    return Ontology(
        {id_: terms[id_] for id_ in order}, {a: t for a, t in aliases.items() if a not in terms}
    )


def read_gaf(
    path: Source, *, evidence: Iterable[str] | None = None, exclude: Iterable[str] = ()
) -> Annotations:
    """Reads GAF 2.x annotations, gzipped or not. NOT and ND rows are always dropped.

    Args:
        path: The file.
        evidence: Keep only these evidence codes, such as ["IDA", "IMP"].
        exclude: Drop these, such as ["IEA"].
    """
    wanted = None if evidence is None else {code.upper() for code in as_gene_list(evidence)}
    unwanted = {"ND", *(code.upper() for code in as_gene_list(exclude))}
    terms, names = defaultdict(set), {}
    with naming(path):
        for number, line in enumerate(read_text(path).split("\n"), 1):
            if line.startswith("!") or not line.strip():
                continue
            cells = line.split("\t")
            if len(cells) < _FEWEST_GAF_COLUMNS:
                raise ValueError(
                    f"line {number} has {len(cells)} tab-separated columns; GAF has 15 or 17"
                )
            _, gene, symbol, qualifier, term, _, code = cells[:7]
            if gene not in names:
                names[gene] = [gene, symbol, *map(str.strip, cells[10].split("|"))]
            if (
                code not in unwanted
                and (wanted is None or code in wanted)
                and "NOT" not in qualifier.upper().split("|")
            ):
                terms[gene].add(term)
        if not terms:
            raise ValueError("holds no annotations" + " with the chosen evidence" * bool(names))
    return Annotations(dict(terms), names)
