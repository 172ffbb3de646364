"""What the headings and cells of people's tables mean."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from genetempo.data import units
from genetempo.data.gene_ids import examples
from genetempo.data.time_spans import plain_time

if TYPE_CHECKING:
    from collections.abc import Sequence

_MISSING = (
    *("", "na", "n/a", "n.a.", "nan", "-nan", "null", "none", "nd", "n.d.", "missing", "<na>"),
    *("#n/a", "#na", "#div/0!", "#value!", "#num!", "-", "--", "\N{EN DASH}", "\N{EM DASH}"),
    *(".", "?"),
)
MISSING = frozenset({"NaN"} | {f(word) for word in _MISSING for f in (str, str.upper, str.title)})
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d[\d.,\s']*|[.,]\d+)([eE][-+]?\d+)?|[-+]?[Ii]nf")

LOOSE = 1
EXACT = 2


def _words(heading: object) -> str:
    return re.sub(r"[\W_]+", " ", str(heading)[:200]).strip().lower()


class Role:
    """The headings that name a kind of column: exactly, or loosely."""

    def __init__(self, exact: str, loose: str = "(?!)") -> None:
        self._exact = re.compile(exact)
        self._loose = re.compile(loose)

    def fit(self, heading: object) -> int:
        """`EXACT`, `LOOSE` or 0."""
        words = _words(heading)
        return EXACT if self._exact.fullmatch(words) else LOOSE * bool(self._loose.fullmatch(words))

    def best(self, headings: Sequence[str]) -> list[int]:
        """The positions of the headings that fit best, if any fits."""
        fits = list(map(self.fit, headings))
        highest = max(fits, default=0)
        return [at for at, fit in enumerate(fits) if fit and fit == highest]


_UNIT = "|".join(unit for unit in units.UNITS if unit.isalpha())
_LONG_UNIT = "|".join(unit for unit in units.UNITS if len(unit) > 2)
_GENE = (
    "gene|orf|yorf|probe ?set|probe|symbol|locus|transcript|feature|ensembl|entrez|mirna|protein"
)
_ID = "( ?(ids?|names?|symbols?|tag|number|no))?"

GENE = Role(
    rf"((ensembl|entrez|hgnc|mgi) ?)?({_GENE})s?{_ID}|id ref|systematic name|tracking id|target id",
    rf"(?!sample).*({_GENE}|systematic)\D*|(?!sample)(.* )?(u?id|ids|name|identifier|accession)",
)
TIME = Role(
    rf"((sampling|collection|harvest|elapsed|zeitgeber|circadian) )?(time ?(points?|s)?|zt|ct|t|tp)"
    rf"( (in )?({_UNIT}|zt|ct))?|({_LONG_UNIT}|hr)"
    rf"|(time|{_LONG_UNIT})( ({_UNIT}))? (post|after|since|of|in) \D*",
    rf"(?!time units?$)(\D* )?(age|date|pseudotime|duration|times?|time ?points?"
    rf"|{_LONG_UNIT})( \D*)?",
)
VALUE = Role(
    r"(expression )?values?|expression|expr",
    r"(.* )?(values?|expression|expr|level|ratio|counts?|reads|intensity|signal|abundance"
    r"|(log ?2? ?)?(fc|ratio|fold ?change|tpm|cpm|[fr]pkm))",
)
STATISTIC = Role(
    r"(.* )?((adj |adjusted )?[pq] ?val(ue)?s?|p ?adj(ust(ed)?)?|fdr|lfcse|std ?(err|dev)|stderr"
    r"|basemean|aveexpr|detection|call)( .*)?|[pq]|se|sem|sd|stat",
    r".* (se|sem|sd)",
)
SAMPLE = Role(rf"(samples?|arrays?|library|column|gsm|run|file){_ID}")
EXPERIMENT = Role(rf"(experiment|exp|course|series){_ID}")
CONDITION = Role(
    r"(condition|group|genotype( variation)?|strain|treatment|agent|drug|tissue|diet|dose|"
    rf"concentration|temperature|temp|cell (line|type)|infection|stress|stimulus|protocol)s?{_ID}"
    r"( (c|[mnu]m|mg( kg)?))?"
)
REPLICATE = Role(
    rf"((bio|biological) ?)?(reps?|replicates?){_ID}", r"(tech\w* ?)(reps?|replicates?)|batch"
)
CLASS = Role(r"class(es)?|labels?|groups?|type|subtype|phenotype|condition|diagnosis")
UNIT = Role(r"(time )?units?")
# Numbers that describe a gene.
GENE_PROPERTY = Role(
    r"(gene |transcript |effective )?(length|start|end|width)|chr|chromosome|strand|gc( content)?"
)


def unit_in(heading: str) -> str | None:
    """The unit named by a heading such as "time (min)" or "ZT"."""
    for word in reversed(_words(heading).split()):
        if word in ("zt", "ct", "zeitgeber", "circadian"):
            return "h"
        if word in units.UNITS:
            return units.UNITS[word]
    return None


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_text(cell: str) -> bool:
    return cell not in MISSING and not is_number(cell)


def is_plain_time(cell: str) -> bool:
    """Whether the cell is a time with no experiment's name in it."""
    return plain_time(cell) is not None


def describes_samples(heading: str) -> bool:
    roles = (EXPERIMENT, REPLICATE, CLASS, SAMPLE, UNIT, CONDITION, TIME)
    return any(role.fit(heading) for role in roles)


def position_of(name: str, headings: Sequence[str], argument: str) -> int:
    """Where the column is that an argument names, in any letter case if not exactly."""
    for spell in (str, str.casefold):
        if spell(name) in (spelled := list(map(spell, headings))):
            return spelled.index(spell(name))
    raise ValueError(
        f"{argument}= names {name!r}, but the columns are "
        f"{examples(list(filter(None, headings)), 12)}"
    )
