"""The report of any result."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from genetempo._typing import Source
    from genetempo.report.page import Page
    from genetempo.results.result import Result

# Modules here and their functions. Only the one that is needed is imported.
_PAGES = {
    "Changes": "tests_page.changes_page",
    "Clustering": "cluster_page.cluster_page",
    "Distances": "distances_page.distances_page",
    "Evaluation": "evaluation_page.evaluation_page",
    "Fusion": "fusion_page.fusion_page",
    "Rhythms": "tests_page.rhythms_page",
    "Timing": "timing_page.timing_page",
}


def page_of(result: Result) -> Page:
    name = _PAGES.get(type(result).__name__)
    if name is None:
        raise TypeError(f"there are reports of {', '.join(_PAGES)}; not of {type(result).__name__}")
    module, function = name.split(".")
    page: Page = getattr(import_module(f"genetempo.report.{module}"), function)(result)
    return page


def write_report(result: Result, path: Source) -> None:
    """Writes the page that a command would: one HTML file that works offline.

    Returns:
        None.

    Example:
        >>> gt.write_report(gt.compare_timing(gt.simulate.delayed_response()), "timing.html")
    """
    Path(path).write_text(page_of(result).html(), encoding="utf-8", errors="backslashreplace")
