"""CLS, which gives the samples of a GCT file their classes or numbers, in order."""

from __future__ import annotations

_CATEGORICAL = "a CLS file has a line of counts, a # line of names, and a line of labels"


def _continuous(lines: list[list[str]]) -> dict[str, list[str]]:
    """After #numeric, each profile has a # line with its name, and then its values."""
    profiles: dict[str, list[str]] = {}
    for cells in lines[1:]:
        if cells[0] == "#":
            name = " ".join(cells[1:])
            profiles[name] = []
        elif profiles:
            profiles[name] += cells
    if not profiles:
        raise ValueError("a continuous CLS file has #numeric, a # line with a name, and its values")
    return profiles


def read(text: str) -> dict[str, list[str]]:
    """The labels under "class", or each continuous profile under its name."""
    lines = [cells for line in text.replace("#", "# ").splitlines() if (cells := line.split())]
    if lines and "".join(lines[0]).lower() == "#numeric":
        return _continuous(lines)
    if len(lines) < 3 or lines[1][0] != "#" or not lines[0][0].isdecimal():
        raise ValueError(_CATEGORICAL)
    names = lines[1][1:]
    labels = [label for line in lines[2:] for label in line]
    if len(labels) != int(lines[0][0]) or len(set(labels)) > len(names):
        raise ValueError(
            f"it promises {lines[0][0]} samples in {len(names)} classes, and has {len(labels)} in "
            f"{len(set(labels))}"
        )
    if set(labels) <= set(names):
        return {"class": labels}
    # Other labels take the names in the order in which they first appear.
    spelled = dict(zip(dict.fromkeys(labels), names, strict=False))
    return {"class": [spelled[label] for label in labels]}
