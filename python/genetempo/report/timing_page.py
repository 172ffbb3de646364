"""The report of a comparison of timing."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from genetempo.report import references, timing_plots as plots
from genetempo.report.page import Page, Picture, Section, picture
from genetempo.stats.fdr import FDR

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from genetempo.timing.result import Timing

_MOST_PICTURED, _LEADERS = 3, 8
_SHOWN = (
    "earlier lag lag_low lag_high pvalue faster pace pace_low pace_high basis genes contrast "
    "response"
)
_METHODS = (
    "For each pair of conditions, a straight map between their clocks was fitted to the scaled "
    "profiles of the genes that respond under both. Its lag is its offset at the middle of the "
    "response, and its pace its slope. With replicates, the intervals come from leaving out each "
    "culture; without, from the misfit of each array. A condition is earlier, or faster, if "
    "the 95% "
    "interval excludes no difference; without replicates the difference must also amount to three "
    "quarters of a sampling step. The contrast is that of a hidden Markov model (Yoneya and "
    "Mamitsuka 2007), and is positive when the first condition leads."
)


def _pair_finding(pair: Any, unit: str) -> str:
    a, b = pair["a"], pair["b"]
    sign = -1 if pair["lag"] < 0 else 1
    low, high = sorted(sign * pair[end] for end in ("lag_low", "lag_high"))
    lag = (
        f"{abs(pair['lag']):.3g}{unit} earlier under {a if sign > 0 else b} (95% interval "
        f"{low:.3g} to {high:.3g})"
    )
    if pd.isna(pair.get("pace")):
        return (
            f"Genes respond {lag}."
            if pair["earlier"]
            else f"Neither {a} nor {b} clearly responds first."
        )
    power = -1 if pair["pace"] < 1 else 1
    slowest, fastest = sorted(pair[end] ** power for end in ("pace_low", "pace_high"))
    pace = (
        f"{pair['pace'] ** power:.3g} times as fast under {a if power > 0 else b} (95% "
        f"interval {slowest:.3g} to {fastest:.3g})"
    )
    if pair["faster"]:
        also = (
            f", and by its middle it is {lag}"
            if pair["earlier"]
            else ", with no clear lag at its middle"
        )
        return f"Of {a} and {b}, the process runs {pace}{also}."
    if pair["earlier"]:
        return f"Of {a} and {b}, genes respond {lag}, with no clear difference in pace."
    return f"Neither {a} nor {b} is clearly earlier or faster: the estimate is {lag}."


def finding(timing: Timing) -> str:
    pairs, unit = timing.pairs, f" {timing.unit}" if timing.unit else ""
    if len(pairs) == 1:
        sentence = _pair_finding(pairs.iloc[0], unit)
    elif len(timing.order) > 1:
        tiers = [
            tier[0] if len(tier) == 1 else f"{', '.join(tier[:-1])} and {tier[-1]}"
            for tier in timing.order
        ]
        sentence = f"Genes respond first under {', then under '.join(tiers)}."
    else:
        sentence = f"The {len(timing.delays)} conditions fall into no one order."
    if len(pairs) > 1:
        verdicts = pairs.filter(["earlier", "faster"]).notna().sum()
        counts = " and ".join(f"{kind} in {count}" for kind, count in verdicts.items())
        sentence += f" Of the {len(pairs)} pairs, one condition is {counts}."
    if timing.contradictions:
        sentence += " Some pairs contradict each other."
    if "basis" in pairs and (pairs["basis"] == "arrays").any():
        runs = "two runs" if len(pairs) == 1 else "runs"
        sentence += (
            f" Without replicates, this is about these {runs}, and not the conditions at large."
        )
    return sentence + "".join(
        f" Beware: {note}." for note in timing.notes if note.level == "warning"
    )


def _pair_picture(timing: Timing, pair: tuple[str, str], number: int) -> Picture:
    panels = [
        plot
        for plot, has in [
            (plots.time_map, timing.maps),
            (plots.responses, timing.profiles),
            (plots.gene_lags, timing.genes),
        ]
        if pair in has
    ]

    def draw(figure: Figure) -> None:
        for position, plot in enumerate(panels, 1):
            plot(timing, pair, ax=figure.add_subplot(1, len(panels), position))

    caption = f"{pair[0]} and {pair[1]}, over {len(timing.genes[pair])} genes."
    return Picture(f"pair_{number}", caption, draw, (11, 3.2))


def _leaders(table: pd.DataFrame, what: str, pair: tuple[str, str]) -> list[Section]:
    """Those whose intervals lie furthest out on either side."""
    if "qvalue" not in table:
        return []
    clear = table[table["qvalue"] < FDR]
    shown = pd.concat(
        [
            clear[clear["lag"] > 0].nlargest(_LEADERS, "lag_low"),
            clear[clear["lag"] < 0].nsmallest(_LEADERS, "lag_high"),
        ]
    )
    text = (
        f"{len(clear):,} of {table['qvalue'].count():,} have a lag at a false discovery rate "
        f"of {FDR}; it is positive where {pair[0]} leads."
    )
    columns = shown.filter(
        ["name", "genes", "direction", "amplitude", "lag", "lag_low", "lag_high", "qvalue"]
    )
    return [
        Section(
            f"{what} that lead: {pair[0]} and {pair[1]}",
            text,
            table=columns if len(shown) else None,
        )
    ]


def timing_page(timing: Timing) -> Page:
    measured = (
        timing.pairs.dropna(subset="lag")
        .sort_values("lag", key=abs, ascending=False)
        .head(_MOST_PICTURED)
    )
    pictured = list(zip(measured["a"], measured["b"], strict=True))
    pictures = [_pair_picture(timing, pair, number) for number, pair in enumerate(pictured, 1)]
    names = (timing.pairs["a"] + ", " + timing.pairs["b"]).rename("pair")
    table = timing.pairs.set_index(names).filter(_SHOWN.split())
    about = (
        "A lag is positive, and a pace above 1, when the first of the pair is earlier or faster."
    )
    if len(pictures) < len(table):
        about += f" The {len(pictures)} longest lags are pictured."
    sections = [Section("The pairs", about, pictures, table)]
    for pair in pictured:
        sections += _leaders(timing.sets.get(pair, pd.DataFrame()), "Gene sets", pair)
        sections += _leaders(timing.genes[pair], "Genes", pair)
    overview = []
    if len(table) > 1:
        caption = (
            "The delays are a compromise between the pairs' lags. Only conditions in "
            "different bands are ordered."
        )
        overview.append(picture(caption, plots.ordering, timing))
    if timing.joint is not None:
        overview.append(
            picture(
                "One model over all conditions.", plots.feature_states, timing.joint, name="joint"
            )
        )
    if overview:
        contradictions = " ".join(f"Contradiction: {text}." for text in timing.contradictions)
        sections.insert(0, Section("The order", contradictions, overview))
    return Page(
        "Which condition responds earlier, or faster",
        finding(timing),
        sections,
        timing.notes,
        _METHODS,
        [references.TIMING],
    )
