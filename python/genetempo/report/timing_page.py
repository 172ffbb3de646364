"""The report of a comparison of timing."""

from __future__ import annotations

from typing import TYPE_CHECKING

from genetempo.report import references, timing_plots as plots
from genetempo.report.page import Page, Picture, Section, picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from genetempo.timing.workflow import Timing

_MOST_PICTURED = 3

_LAG = (
    "The lag is the median over the genes, with a 95% bootstrap interval; the p-value comes from "
    "swapping the two conditions within genes. Both describe the sampling of genes, not of arrays, "
    "so a verdict also needs a large effect. "
)
_RESPONSE_METHODS = (
    "For each pair of conditions, the genes that responded in one direction under both were "
    "interpolated onto the shared times, made to rise and scaled to a peak of 3. A hidden Markov "
    "model with two feature states (Yoneya and Mamitsuka 2007) was trained from several starts, as "
    "a pulse and as a sustained response, and the best kept by BIC; its contrast is positive when "
    "the first condition leads. A gene's lag is the difference between its times of half-rise. "
)
_CYCLE_METHODS = (
    "For each pair of conditions, the genes periodic under both by a permutation test "
    "(de Lichtenberg et al. 2005) were fitted with sine waves. A gene's lag is the difference "
    "between its two phases, the shorter way round. "
)


def finding(timing: Timing) -> str:
    unit = f" {timing.unit}" if timing.unit else ""
    if len(timing.pairs) == 1:
        pair = timing.pairs.iloc[0]
        if pair["earlier"] is None:
            return (
                f"Neither {pair['a']} nor {pair['b']} clearly responds first: the lag over "
                f"{pair['genes']} genes is {pair['lag']:.3g}{unit}."
            )
        low, high = sorted(abs(pair[end]) for end in ("lag_low", "lag_high"))
        return (
            f"Genes respond {abs(pair['lag']):.3g}{unit} earlier under {pair['earlier']} than "
            f"under {timing.order[1][0]} (95% interval {low:.3g} to {high:.3g}; "
            f"{pair['supporting']} of {pair['genes']} genes agree)."
        )
    caveat = "; some pairs contradict each other" if timing.contradictions else ""
    if len(timing.order) == 1:
        return f"None of the {len(timing.delays)} conditions clearly responds first{caveat}."
    tiers = [
        tier[0] if len(tier) == 1 else f"{', '.join(tier[:-1])} and {tier[-1]} (tied)"
        for tier in timing.order
    ]
    return (
        f"Genes respond first under {', then under '.join(tiers)}, over a span of "
        f"{timing.delays.max():.3g}{unit}{caveat}."
    )


def _pair_picture(timing: Timing, pair: tuple[str, str]) -> Picture:
    def draw(figure: Figure) -> None:
        panels = 3 if pair in timing.profiles else 1
        plots.gene_lags(timing, pair, ax=figure.add_subplot(1, panels, panels))
        if pair in timing.profiles:
            plots.responses(timing, pair, ax=figure.add_subplot(1, 3, 1))
            plots.feature_states(timing.features[pair], ax=figure.add_subplot(1, 3, 2))

    return Picture(
        f"pair_{list(timing.genes).index(pair) + 1}",
        f"{pair[0]} and {pair[1]}, over {len(timing.genes[pair])} genes.",
        draw,
        (11, 3),
    )


def timing_page(timing: Timing) -> Page:
    caption = "Conditions that tie share a band." + (
        " The delays are a compromise between the pairs' lags, each measured on its own genes, so "
        "they differ from the table's."
    ) * (len(timing.pairs) > 1)
    overview = [picture(caption, plots.ordering, timing)]
    if timing.joint is not None:
        overview.append(
            picture(
                "One model over all conditions.", plots.feature_states, timing.joint, name="joint"
            )
        )
    pairs = timing.pairs.assign(pair=timing.pairs["a"] + ", " + timing.pairs["b"])
    clearest = pairs.sort_values("lag", key=abs, ascending=False).head(_MOST_PICTURED)
    pictures = [
        _pair_picture(timing, pair) for pair in zip(clearest["a"], clearest["b"], strict=True)
    ]
    table = pairs.set_index("pair").drop(columns=["a", "b", "response"]).dropna(axis=1, how="all")
    about = "A lag is positive when the first of the pair is earlier."
    about += f" The {len(pictures)} longest are pictured." * (len(pictures) < len(pairs))
    contradictions = " ".join(f"Contradiction: {text}." for text in timing.contradictions)
    sections = [
        Section("The order", contradictions, overview),
        Section("The pairs", about, pictures, table),
    ]
    methods, cited = (
        (_RESPONSE_METHODS, references.TIMING)
        if timing.features
        else (_CYCLE_METHODS, references.REGULATION)
    )
    return Page(
        "Which condition responds first",
        finding(timing),
        sections,
        timing.notes,
        methods + _LAG,
        [cited],
    )
