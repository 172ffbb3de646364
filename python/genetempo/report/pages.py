"""The report of any result."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from genetempo.results.result import GeneResult
from genetempo.stats.fdr import FDR

if TYPE_CHECKING:
    import pandas as pd

    from genetempo._typing import Source
    from genetempo.report.page import Page, Section
    from genetempo.results.result import Result

_TERMS_PER_CLUSTER, _TERMS_OF_ONE_LIST = 5, 25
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


def _terms(enrichment: pd.DataFrame) -> Section:
    from genetempo.ontology.enrichment import BROAD
    from genetempo.report.page import Section

    clear = enrichment[enrichment["qvalue"] < FDR]
    leading = clear[clear["representative"] == clear.index]
    leading = leading.iloc[np.lexsort((leading["size"] > BROAD, leading["cluster"].factorize()[0]))]
    groups = enrichment["cluster"].nunique()
    shown = leading.groupby("cluster").head(
        _TERMS_PER_CLUSTER if groups > 1 else _TERMS_OF_ONE_LIST
    )
    text = (
        f"{len(clear):,} terms are over-represented at a false discovery rate of {FDR}, "
        "against the tested genes. "
        "Of terms that are alike, only the strongest is shown; enrichment.tsv has all."
    )
    columns = ["cluster"] * (groups > 1) + ["name", "genes", "size", "fold", "qvalue"]
    return Section("What the genes do", text, table=shown.filter(columns) if len(shown) else None)


def _annotated(page: Page, result: GeneResult) -> Page:
    """With the genes' symbols beside their ids, and their terms after the first section."""
    sections, symbols = [], result.symbols
    for section in page.sections:
        table, search = section.table, section.gene_search
        if symbols and table is not None and table.index.name == "gene":
            table = table.assign(symbol=[symbols.get(gene, "") for gene in table.index])[
                ["symbol", *table.columns]
            ]
        if symbols and search:
            search = search | {
                "genes": [
                    f"{gene} ({symbols[gene]})" if gene in symbols else gene
                    for gene in search["genes"]
                ]
            }
        sections.append(replace(section, table=table, gene_search=search))
    if result.enrichment is not None:
        sections.insert(1, _terms(result.enrichment))
    return replace(page, sections=sections)


def page_of(result: Result) -> Page:
    name = _PAGES.get(type(result).__name__)
    if name is None:
        raise TypeError(f"there are reports of {', '.join(_PAGES)}; not of {type(result).__name__}")
    module, function = name.split(".")
    page: Page = getattr(import_module(f"genetempo.report.{module}"), function)(result)
    return _annotated(page, result) if isinstance(result, GeneResult) else page


def write_report(result: Result, path: Source) -> None:
    """Writes the page that a command would: one HTML file that works offline.

    Returns:
        None.

    Example:
        >>> gt.write_report(gt.compare_timing(gt.simulate.delayed_response()), "timing.html")
    """
    Path(path).write_text(page_of(result).html(), encoding="utf-8", errors="backslashreplace")
