"""`Note`: what an analysis has to say beside its answer."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, Self

from genetempo.results.state import Stored

if TYPE_CHECKING:
    from collections.abc import Iterable

Level = Literal["info", "warning"]


class Note(Stored, str):
    """A sentence for people, with a code and numbers for programs.

    Attributes:
        code: What kind of thing happened, such as "duplicates_averaged". It stays the same between
            releases, and the wording may not.
        level: "warning" if it casts doubt on the answer, else "info".
        numbers: The counts and names in the sentence.

    Example:
        >>> note = gt.TimeCourse([[1, 2], [3, 4]], [0, 5], ["a", "a"]).notes[0]
        >>> note.code, note.level, note.numbers
        ('duplicates_averaged', 'info', {'rows': 1})
    """

    code: str
    level: Level
    numbers: dict[str, Any]

    def __new__(cls, text: str, code: str, level: Level = "info", **numbers: Any) -> Self:
        note = super().__new__(cls, text)
        note.code = code
        note.level = level
        note.numbers = {
            name: value.item() if hasattr(value, "item") else value
            for name, value in numbers.items()
        }
        return note

    def about(self, experiment: object) -> Note:
        """The same note, saying which experiment it concerns."""
        numbers = self.numbers | {"experiment": str(experiment)}
        return Note(f"{experiment}: {self}", self.code, self.level, **numbers)

    def __deepcopy__(self, memo: object) -> Self:
        # pandas copies `attrs` deeply in every operation.
        return self

    def _state(self) -> dict[str, Any]:
        return {"text": str(self), "code": self.code, "level": self.level, "numbers": self.numbers}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        return cls(state["text"], state["code"], state["level"], **state["numbers"])


def as_notes(texts: Iterable[str]) -> list[Note]:
    """Plain strings get the code "remark"."""
    return [text if isinstance(text, Note) else Note(text, "remark") for text in texts]
