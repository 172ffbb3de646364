"""One self-contained HTML page: the finding, figures, tables, notes and methods."""

from __future__ import annotations

import base64
import io
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import jinja2
import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

from genetempo._core import __version__

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from genetempo.results.notes import Note

_MOST_ROWS = 120


@dataclass(frozen=True)
class Picture:
    caption: str
    draw: Callable[[Figure], object]
    size: tuple[float, float] = (5.4, 4)
    """In inches; the page is about 11 wide."""

    def as_uri(self) -> str:
        # The browser sets the text, so names in any script show and the drawing is quicker.
        with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "genetempo"}):
            figure, svg = Figure(self.size, layout="constrained"), io.BytesIO()
            self.draw(figure)
            figure.savefig(svg, format="svg", metadata={"Date": None})
        return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def picture(
    caption: str, plot: Callable[..., object], *arguments: object, wide: bool = False
) -> Picture:
    """One plot function on its own axes."""
    size = (11, 4.2) if wide else (5.4, 4)
    return Picture(caption, lambda figure: plot(*arguments, ax=figure.add_subplot()), size)


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    pictures: list[Picture] = field(default_factory=list)
    table: pd.DataFrame | None = None
    gene_search: dict[str, Any] | None = None


@dataclass(frozen=True)
class Page:
    title: str
    finding: str
    sections: list[Section]
    notes: Sequence[Note]
    methods: str
    references: list[str]

    def html(self) -> str:
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("genetempo.report"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
        )
        environment.filters["cell"] = _cell
        template = environment.get_template("report.html")
        return template.render(page=self, version=__version__, most_rows=_MOST_ROWS)


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "\N{EN DASH}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return str(value)
