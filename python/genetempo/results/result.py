"""`Result`, on which every analysis is built."""

from __future__ import annotations

import inspect
import warnings
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, field, replace
from functools import wraps
from numbers import Integral
from typing import TYPE_CHECKING, Any

from genetempo.exceptions import GenetempoWarning
from genetempo.results.notes import Note
from genetempo.results.provenance import Provenance, described
from genetempo.results.state import Stored

if TYPE_CHECKING:
    from collections.abc import Callable

    import pandas as pd

    from genetempo._typing import Source, Tables


@dataclass(frozen=True, eq=False, repr=False)
class Result(Stored, ABC):
    """What an analysis found, in the one shape that reports and commands read.

    Attributes:
        notes: What was averaged, dropped or transformed, and what casts doubt on the answer.
        provenance: The version, arguments and seed that made it.

    Example:
        >>> timing = gt.compare_timing(gt.simulate.delayed_response())
        >>> timing.save("timing")
        >>> gt.load("timing").tables()["pairs"].equals(timing.pairs)
        True
    """

    notes: list[Note] = field(default_factory=list, kw_only=True)
    provenance: Provenance = field(default_factory=Provenance, kw_only=True)

    @abstractmethod
    def tables(self) -> Tables:
        """The tables that `save` writes for people, by the names of their files."""

    def save(self, folder: Source) -> None:
        """Writes a folder that `load` opens, in place of an earlier result of this kind."""
        from genetempo.results.saving import save

        save(self, folder)


@dataclass(frozen=True, eq=False, repr=False)
class GeneResult(Result):
    """A result about genes, which `annotate` can tell more of.

    Attributes:
        enrichment: What `enrich` finds in its genes, once it is annotated.
        symbols: The genes' symbols by id, where those are known and differ.
    """

    enrichment: pd.DataFrame | None = field(default=None, kw_only=True)
    symbols: dict[str, str] = field(default_factory=dict, kw_only=True)

    @abstractmethod
    def gene_groups(self) -> pd.Series:
        """By tested gene, the group that it was found to be in, or -1."""

    def _with_terms(self, tables: Tables) -> Tables:
        return tables if self.enrichment is None else {**tables, "enrichment": self.enrichment}


def recorded[**Arguments, Answer](
    analysis: Callable[Arguments, Answer],
) -> Callable[Arguments, Answer]:
    """Gives an analysis's answer its provenance, and issues its doubtful notes as warnings.

    The answer is a `Result`, or a pandas object with its notes in `attrs`.
    """
    signature = inspect.signature(analysis)

    @wraps(analysis)
    def run(*positional: Arguments.args, **named: Arguments.kwargs) -> Answer:
        answer: Any = analysis(*positional, **named)
        bound = signature.bind(*positional, **named)
        bound.apply_defaults()
        rng = bound.arguments.get("rng")
        provenance = Provenance(
            analysis=analysis.__name__.removeprefix("_"),
            arguments={name: described(value) for name, value in bound.arguments.items()},
            seed=int(rng) if isinstance(rng, Integral) else None,
        )
        if isinstance(answer, Result):
            answer = replace(answer, provenance=provenance)
        elif hasattr(answer, "attrs"):
            answer.attrs["provenance"] = asdict(provenance)
        for note in notes_of(answer):
            if note.level == "warning":
                warnings.warn(GenetempoWarning(note), stacklevel=2)
        return answer  # type: ignore[no-any-return]

    return run


def notes_of(answer: Any) -> list[Note]:
    if isinstance(answer, Stored):
        return list(getattr(answer, "notes", ()))
    return [
        note for note in getattr(answer, "attrs", {}).get("notes", ()) if isinstance(note, Note)
    ]
