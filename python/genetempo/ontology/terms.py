"""The Gene Ontology, from an OBO file."""

from __future__ import annotations

import io
import re
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from genetempo.data.files import naming, read_text
from genetempo.data.gene_ids import examples
from genetempo.results.state import Stored

if TYPE_CHECKING:
    from genetempo._typing import Source

NAMESPACES = {"BP": "biological_process", "MF": "molecular_function", "CC": "cellular_component"}
# Wang's weights. Other relations, such as `regulates` and `has_part`, are not followed.
EDGE_WEIGHTS = {"is_a": 0.8, "part_of": 0.6}

# Definitions and cross-references are most of a file, and where old ones break today's grammar.
_NEEDED_LINE = re.compile(
    r"^(?:\[|(?:id|name|namespace|default-namespace|alt_id|is_a|relationship|is_obsolete"
    r"|replaced_by):).*\n?",
    re.MULTILINE,
)


class Term(NamedTuple):
    name: str
    namespace: str
    parents: dict[str, float]
    """Within the namespace, each with its edge's weight."""


@dataclass(frozen=True, eq=False, repr=False)
class Ontology(Stored):
    """Terms by id, parents before children.

    Attributes:
        terms: Those in use.
        aliases: The term that an alternative id, or a replaced obsolete one, stands for.
    """

    terms: dict[str, Term]
    aliases: dict[str, str]

    def find(self, term: str) -> str:
        """The id of a term, given any of its ids or its name in any letter case."""
        for id_ in (term, self.aliases.get(term.upper(), term.upper())):
            if id_ in self.terms:
                return id_
        similar = []
        for id_, own in self.terms.items():
            if own.name.lower() == term.lower():
                return id_
            if term.lower() in own.name.lower():
                similar.append(own.name)
        hint = f"; it has {examples(sorted(similar, key=len))}" if similar else ""
        raise ValueError(f"the ontology has no term {term!r}{hint}")

    def under(self, term: str) -> set[str]:
        """A term's id and those of all its descendants."""
        found = {self.find(term)}
        for id_, own in self.terms.items():
            if not found.isdisjoint(own.parents):
                found.add(id_)
        return found

    def _state(self) -> dict[str, Any]:
        terms = [[id_, *term] for id_, term in self.terms.items()]
        return {"terms": terms, "aliases": self.aliases}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        return cls({id_: Term(*term) for id_, *term in state["terms"]}, state["aliases"])

    def __repr__(self) -> str:
        return f"Ontology({len(self.terms)} terms)"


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
    """Reads an ontology, gzipped or not, keeping `is_a` and `part_of` within each namespace.

    Returns:
        The `Ontology`.

    Example:
        >>> gt.read_obo("go.obo").find("Response to stress")
        'GO:1'
    """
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
