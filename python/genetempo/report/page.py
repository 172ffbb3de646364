"""One self-contained HTML page: the finding, figures, tables, notes and methods."""

from __future__ import annotations

import base64
import io
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import jinja2
import matplotlib as mpl
import pandas as pd
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from genetempo._core import __version__

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from genetempo.results.notes import Note

_MOST_ROWS = 120
LISTED_GENES = 25
_GALLERY_COLUMNS, GALLERY_SIZE = 3, 6


@dataclass(frozen=True)
class Picture:
    name: str
    """That of its file."""
    caption: str
    draw: Callable[[Figure], object]
    size: tuple[float, float] = (5.4, 4)
    """In inches; the page is about 11 wide."""

    @cached_property
    def svg(self) -> str:
        # The browser sets the text, so names in any script show and the drawing is quicker.
        with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "genetempo"}):
            figure, svg = Figure(self.size, layout="constrained"), io.StringIO()
            canvas = FigureCanvasSVG(figure)
            self.draw(figure)
            # `savefig` would draw it twice.
            canvas.print_svg(svg, metadata={"Date": None})  # type: ignore[no-untyped-call]
        return svg.getvalue()

    def as_uri(self) -> str:
        return (
            "data:image/svg+xml;base64,"
            + base64.b64encode(self.svg.encode(errors="replace")).decode()
        )


def picture(
    caption: str,
    plot: Callable[..., object],
    *arguments: object,
    name: str = "",
) -> Picture:
    """One plot function on its own axes."""
    return Picture(
        name or plot.__name__,
        caption,
        lambda figure: plot(*arguments, ax=figure.add_subplot()),
    )


def gallery(
    name: str, caption: str, plot: Callable[..., object], source: object, genes: Sequence[str]
) -> Picture:
    """A panel for each gene, with one legend for all."""
    rows = -(-len(genes) // _GALLERY_COLUMNS)

    def draw(figure: Figure) -> None:
        for position, gene in enumerate(genes, 1):
            ax = figure.add_subplot(rows, _GALLERY_COLUMNS, position)
            plot(source, gene, ax=ax, legend=False)
        handles, labels = ax.get_legend_handles_labels()
        if len(labels) > 1:
            figure.legend(handles, labels, loc="outside lower center", ncols=6, frameon=False)

    return Picture(name, caption, draw, (11, 0.6 + 2.7 * rows))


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

    @property
    def pictures(self) -> list[Picture]:
        return [picture for section in self.sections for picture in section.pictures]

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
