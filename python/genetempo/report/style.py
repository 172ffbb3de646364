"""What the plots share: colours that colour-blind readers can tell apart, and axes."""

from __future__ import annotations

from itertools import cycle
from textwrap import wrap
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Iterator

    from matplotlib.axes import Axes

# Okabe and Ito's palette, with yellow last because it is faint on white.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#999999", "#F0E442")
DASHES = ("solid", "dashed", "dotted", "dashdot")
MOST_NAMED = 16
_LONGEST_LINE = 28
INK = "#1a1a1a"
DIVERGING, SEQUENTIAL = "RdBu_r", "cividis"


def line_styles() -> Iterator[tuple[str, str]]:
    """Colour and dash, distinct for the first 32 lines."""
    return cycle((colour, dash) for dash in DASHES for colour in PALETTE)


def axes(ax: Axes | None) -> Axes:
    """The given axes, or those of a new figure."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def plain(name: object) -> str:
    """A user's name as text: matplotlib reads `$...$` as maths and hides labels that start `_`."""
    # A long name is folded, since it would squeeze the plot or run off the figure.
    text = "\n".join(wrap(str(name), _LONGEST_LINE)).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text


def time_label(unit: str | None, what: str = "Time") -> str:
    return f"{what} ({plain(unit)})" if unit else what


def legend(ax: Axes, *, outside: bool = False, title: str | None = None) -> None:
    """None if the lines are too many to tell apart."""
    if len(ax.get_legend_handles_labels()[0]) <= MOST_NAMED + 2:
        place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if outside else {}
        ax.legend(frameon=False, fontsize="small", title=title, **place)
