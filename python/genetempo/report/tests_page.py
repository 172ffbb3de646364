"""The reports of tests of single genes: changes, differences and rhythms."""

from __future__ import annotations

from typing import TYPE_CHECKING

from genetempo.report import gene_plots as plots, references
from genetempo.report.gene_plots import log_label
from genetempo.report.gene_search import course_traces, gene_search
from genetempo.report.page import GALLERY_SIZE, LISTED_GENES, Page, Picture, Section, gallery

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from genetempo.differential.changes import Changes
    from genetempo.differential.rhythms import Rhythms
    from genetempo.differential.table import GeneTests

_TEST = (
    "Counts were normalised for depth and weighted by their precision, and all values were on a "
    "log scale. Each gene's residual variance was drawn towards that of genes at its level "
    "(Smyth 2004) for an F test, whose smallest p-values were checked against shuffled residuals. "
    "The q-values are Benjamini and Hochberg's (1995)."
)


def _counted(result: GeneTests, verb: str) -> str:
    tested = result.genes["pvalue"].notna().sum()
    count = f"{len(result.selected):,}" if result.selected else "None"
    return f"{count} of {tested:,} genes {verb} at a false discovery rate of {result.fdr:g}"


def _heat_map(result: GeneTests) -> Picture:
    count = len(result.courses)

    def draw(figure: Figure) -> None:
        for condition in range(count):
            plots.selected_genes(result, condition, ax=figure.add_subplot(1, count, condition + 1))

    return Picture("heat_map", "All selected genes.", draw, (5.4 * count, 4))


def _page(result: GeneTests, title: str, finding: str, model: str, more: list[Picture]) -> Page:
    genes, logged = result.genes, [course.logged() for course in result.courses]
    tested = genes[genes["pvalue"].notna()]
    top = list(tested.index[:GALLERY_SIZE])
    shown = [course.select(top) for course in result.courses]
    caption = "The genes with the smallest p-values" + (
        "." if result.selected else ", though none passes."
    )
    overview = [_heat_map(result), *more] if result.selected else more
    remarks = [f"rank {rank}, q = {q:.2g}" for rank, q in enumerate(tested["qvalue"].tolist(), 1)]
    names = list(tested.index)
    search = gene_search(
        names,
        remarks,
        course_traces(logged, names),
        result.unit,
        log_label(result.courses),
        "tested gene",
    )
    columns = [
        name
        for name in genes.columns
        if not name.startswith(
            ("period", "statistic", "selected", "pvalue_", "peak_time_low_", "peak_time_high_")
        )
    ]
    sections = [
        Section(
            "The genes",
            pictures=[gallery("top_genes", caption, plots.gene_profile, shown, top), *overview],
        ),
        Section("Find a gene", gene_search=search),
        Section("The strongest genes", table=tested[columns].head(LISTED_GENES)),
    ]
    doubts = "".join(f" Beware: {note}." for note in result.notes if note.level == "warning")
    cited = [references.MODERATION, references.FDR]
    return Page(title, finding + doubts, sections, result.notes, f"{model} {_TEST}", cited)


def changes_page(changes: Changes) -> Page:
    names = [course.name or "the course" for course in changes.courses]
    large = (changes.genes["selected"] & (changes.genes["amplitude"] >= 1)).sum()
    size = f"; {large:,} of them by twofold or more." if changes.selected else "."
    if len(names) == 1:
        finding = _counted(changes, f"change over time in {names[0]}") + size
        return _page(
            changes, "Genes that change", finding, f"Each gene was fitted with {changes.model}.", []
        )
    finding = _counted(changes, f"follow different courses in {names[0]} and {names[1]}") + size
    model = (
        f"Each gene was fitted with {changes.model}, and tested for a profile of its own in each "
        "condition, beyond a constant level."
    )
    return _page(changes, "Genes that differ", finding, model, [])


def rhythms_page(rhythms: Rhythms) -> Page:
    names, genes = [course.name or "the course" for course in rhythms.courses], rhythms.genes
    period = f"{rhythms.period:.3g} {rhythms.unit or ''}".strip()
    model = f"Each gene was fitted with a cosine of period {period} over {rhythms.model}."
    if len(names) == 1:
        finding = _counted(rhythms, f"cycle with a period of {period} in {names[0]},") + "."
    else:
        cycling = [(genes[f"qvalue_{side}"] < rhythms.fdr).sum() for side in "ab"]
        counts = genes["change"].value_counts()
        kinds = ("lost", "gained", "shifted", "weaker", "stronger", "kept")
        finding = (
            f"With a period of {period}, {cycling[0]:,} genes cycle in {names[0]} and "
            f"{cycling[1]:,} "
            f"in {names[1]}, at a false discovery rate of {rhythms.fdr:g}. Rhythms in {names[1]}: "
            + ", ".join(f"{counts.get(kind, 0):,} {kind}" for kind in kinds)
            + f"; for {counts.get('unclear', 0):,} the data cannot tell."
        )
        model += (
            " A rhythm counts as changed only if the two cosines differ by a test of their own."
        )
    clock = Picture(
        "phase_clock",
        "When the rhythmic genes peak.",
        lambda figure: plots.phase_clock(rhythms, ax=figure.add_subplot(projection="polar")),
    )
    has_rhythms = (genes.filter(like="qvalue") < rhythms.fdr).any(axis=None)
    return _page(rhythms, "Genes that cycle", finding, model, [clock] if has_rhythms else [])
