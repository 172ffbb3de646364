"""What the headings and cells of people's tables mean."""

from __future__ import annotations

import re

from genetempo.data import units
from genetempo.data.time_labels import parse_label

_MISSING = (
    *("", "na", "n/a", "n.a.", "nan", "-nan", "null", "none", "nd", "n.d.", "missing", "<na>"),
    *("#n/a", "#na", "#div/0!", "#value!", "#num!", "-", "--", "\N{EN DASH}", "\N{EM DASH}"),
    *(".", "?"),
)
MISSING = sorted({"NaN"} | {f(word) for word in _MISSING for f in (str, str.upper, str.title)})
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d[\d.,\s']*|[.,]\d+)([eE][-+]?\d+)?|[-+]?[Ii]nf")


Heading = re.Pattern[str]


def _heading(pattern: str) -> Heading:
    return re.compile(pattern, re.IGNORECASE)


GENE = _heading(
    r"(?!sample).*(gene|orf|probe|symbol|locus|transcript|feature|ensembl|entrez|systematic).*"
    r"|(?!sample)(.* )?(u?id|ids|name|identifier|accession|id ref)"
)
TIME = _heading(
    r"((sampling|collection|elapsed) )?(time ?(points?|s)?|t|tp|age)( .*)?"
    r"|minutes?|mins?|hours?|hrs?|days?|hpi|dpi"
)
VALUE = _heading(
    r"(.* )?(values?|expression|expr|level|ratio|counts?|intensity|signal|abundance|fold change)"
    r"|log ?2? ?(fc|ratio|fold ?change)|tpm|cpm|[fr]pkm"
)
SAMPLE = _heading(r"(samples?|arrays?|library|column|gsm|run)( ?(id|name))?")
EXPERIMENT = _heading(r"(experiment|exp|course|series)( ?(id|name))?")
REPLICATE = _heading(r"((bio|biological|technical) ?)?(rep|replicates?)( ?(id|number))?|batch")
CLASS = _heading(r"class(es)?|labels?|groups?|type|subtype|phenotype|condition|diagnosis")
UNIT = _heading(r"(time )?units?")
# Numbers that describe a gene, in PCL files and in the output of read counters.
GENE_PROPERTY = _heading(r"gweight|gorder|length|start|end|chr|chromosome|strand")
SUMMARY_ROW = _heading(r"(grand )?totals?|sum|mean|average|__\w+")


def is_heading(kind: Heading, cell: object) -> bool:
    words = re.sub(r"[\W_]+", " ", str(cell)).strip()
    return len(words) < 100 and bool(kind.fullmatch(words))


def find_heading(kind: Heading, cells: list[str]) -> int | None:
    return next((at for at, cell in enumerate(cells) if is_heading(kind, cell)), None)


def is_time_heading(cell: str) -> bool:
    """`time`, `Time (min)` or `hours`; not `time 15`, which is a time, nor `time unit`."""
    return is_heading(TIME, cell) and not is_heading(UNIT, cell) and not re.search(r"\d", cell)


def unit_in(heading: str) -> str | None:
    """The unit named by a heading such as `time (min)`."""
    words = re.findall(r"[a-z]+", heading.lower())
    return next((units.UNITS[word] for word in reversed(words) if word in units.UNITS), None)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_text(cell: str) -> bool:
    return cell not in MISSING and not is_number(cell)


def is_plain_time(cell: str) -> bool:
    """Whether the cell is a time with no experiment's name in it."""
    return (label := parse_label(cell)) is not None and not label.experiment


def describes_samples(heading: str) -> bool:
    kinds = (EXPERIMENT, REPLICATE, CLASS, SAMPLE, UNIT)
    return is_time_heading(heading) or any(is_heading(kind, heading) for kind in kinds)
