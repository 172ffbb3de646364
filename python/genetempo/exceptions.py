"""The errors and warnings that a program may want to tell apart."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from genetempo.results.notes import Note


class GenetempoWarning(UserWarning):
    """Something casts doubt on an answer.

    Attributes:
        note: The `Note` that the result holds too, with its `code` and `numbers`.
    """

    def __init__(self, note: Note) -> None:
        super().__init__(note)
        self.note = note


class NoTimesError(ValueError):
    """The columns of a table are not a time course."""


class NothingToFuseError(ValueError):
    """No gene passes, or the experiments align no better than shuffled ones."""


class InvertedSignError(ValueError):
    """An experiment runs opposite to the rest.

    Attributes:
        names: The experiments to flip; with only two, both, since either would do.
        finding: The message without the remedy.
    """

    def __init__(self, names: list[str], either: bool) -> None:
        super().__init__(names, either)
        self.names = names
        self.remedy = names[-1:] if either else names
        if either:
            self.finding = f"{' and '.join(names)} have opposite signs, as after a dye swap"
        else:
            verb = "has" if len(names) == 1 else "have"
            self.finding = (
                f"{' and '.join(names)} {verb} the opposite sign to the other experiments, "
                "as after a dye swap"
            )

    def __str__(self) -> str:
        return f"{self.finding}. Pass flip={self.remedy} to negate, or flip=[] to keep all as given"
