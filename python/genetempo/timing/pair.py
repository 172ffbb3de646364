"""Compares two conditions."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genetempo.data.gene_ids import ABSENT
from genetempo.data.summaries import zscore
from genetempo.hmm.feature_states import contrast, fit_features
from genetempo.preprocess.experiments import no_common_genes
from genetempo.preprocess.filtering import is_mostly_missing
from genetempo.results.notes import Note
from genetempo.stats.alignability import alignment_pvalue
from genetempo.stats.cosinor import window
from genetempo.stats.harmonics import fit_harmonic
from genetempo.timing.estimate import Estimate, Side, estimate, t_columns
from genetempo.timing.gene_lags import GeneLags
from genetempo.timing.responses import (
    FEWEST_GENES,
    Responses,
    TooFewGenesError,
    find_responses,
    from_one_origin,
    half_rise_times,
    shared_times,
)

if TYPE_CHECKING:
    from collections.abc import Callable

    from genetempo._typing import Floats, Indices
    from genetempo.data.course import TimeCourse
    from genetempo.hmm.feature_states import FeatureFit
    from genetempo.ontology.gene_sets import GeneSets
    from genetempo.timing.conditions import Condition

# Two single runs can differ by this share of a sampling step for no reason but chance.
LEAST_STEPS = 0.75
# Fewer times have so few orders that shuffles often align as well.
_MANY_TIMES = 10
_MAP_POINTS = 25
_MOST_MODELLED_GENES = 2000


@dataclass(frozen=True)
class Settings:
    threshold: float
    period: float | None
    feature_states: int
    sets: Callable[[list[str]], GeneSets] | None


@dataclass(frozen=True)
class Pair:
    summary: dict[str, Any]
    notes: list[Note]
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """By the attribute of `Timing` that each goes into."""


@dataclass(frozen=True)
class _Found:
    """The genes that respond under both conditions."""

    rows: Indices
    columns: dict[str, Any]
    """`direction`, `time_a`, `time_b` and `amplitude`."""
    scaled: Responses
    response: str


def feature_table(fit: FeatureFit, names: list[str]) -> pd.DataFrame:
    states = pd.Index([f"F{n + 1}" for n in range(len(fit.feature_means))], name="state")
    return pd.DataFrame(fit.feature_means, states, names)


def _responding(a: TimeCourse, b: TimeCourse, threshold: float) -> _Found:
    scaled = find_responses([a, b], threshold)
    rises = [half_rise_times(course, scaled, side) for side, course in enumerate((a, b))]
    direction = np.where(scaled.directions > 0, "induced", "repressed")
    columns = {
        "direction": direction,
        "time_a": rises[0],
        "time_b": rises[1],
        "amplitude": scaled.peaks.min(axis=0),
    }
    return _Found(scaled.rows, columns, scaled, scaled.form())


def _cycling(a: TimeCourse, b: TimeCourse, period: float) -> _Found:
    times = shared_times([a, b])
    rows = np.flatnonzero(~is_mostly_missing(a.values) & ~is_mostly_missing(b.values))
    if len(rows) < FEWEST_GENES:
        raise TooFewGenesError(
            len(rows), f"have the period {period:g} under both {a.name} and {b.name}"
        )
    waves = [fit_harmonic(course.values[rows], course.times, period) for course in (a, b)]
    peaks = [np.angle(wave) * period / (2 * np.pi) % period for wave in waves]
    columns = {
        "direction": "periodic",
        "time_a": peaks[0],
        "time_b": peaks[1],
        "amplitude": np.abs(waves).min(axis=0),
    }
    return _Found(rows, columns, Responses.of_cycles([a, b], rows, times), "periodic")


def _side(condition: Condition, rows: Indices, period: float | None) -> Side:
    times, curves = condition.course.times, condition.curves(rows)
    if period is None and times[0] > 0 and np.nan_to_num(condition.course.values[:, 0]).any():
        # A log ratio is 0 at time 0, whether or not that was measured.
        return Side(np.r_[0, times], np.pad(curves, ((0, 0), (0, 0), (1, 0))))
    return Side(times, curves)


def _on_one_grid(a: Side, b: Side) -> tuple[Side, Side]:
    """Where two grids differ by a few times, both lose those.

    Interpolating across a gap errs alike in every culture, which would pass for a difference.
    """
    start, end = max(a.times[0], b.times[0]), min(a.times[-1], b.times[-1])
    outside = [(side.times < start) | (side.times > end) for side in (a, b)]
    matches = np.isclose(a.times[:, None], b.times, 0, 1e-9 * (end - start))
    shared = matches.any(axis=1), matches.any(axis=0)
    if shared[0].sum() < max(3, 0.6 * max((~own).sum() for own in outside)):
        return a, b
    one, other = (
        Side(side.times[own | beyond], side.cultures[..., own | beyond])
        for side, own, beyond in zip((a, b), shared, outside, strict=True)
    )
    return one, other


def _of_cycles(a: Side, b: Side, period: float, middle: float) -> tuple[Estimate, bool]:
    """The map, and whether its pace was measured: copies of a single cycle force it to 1."""
    wrapped = _wrapped(a, period), _wrapped(b, period)
    fit = estimate(*wrapped, middle, period / 2)
    if wrapped[0] is a and wrapped[1] is b:
        return fit, True
    return (
        (estimate(a, b, middle, period / 3), True)
        if abs(fit.map.lag) < period / 5
        else (fit, False)
    )


def _wrapped(side: Side, period: float) -> Side:
    """A single cycle goes on as it began, or a large lag would leave too little overlap."""
    if window(side.times) >= 1.5 * period:
        return side
    earlier = side.times - period < side.times[0] - side.step / 2
    later = side.times + period > side.times[-1] + side.step / 2
    times = np.r_[side.times[earlier] - period, side.times, side.times[later] + period]
    return Side(
        times, np.dstack([side.cultures[..., earlier], side.cultures, side.cultures[..., later]])
    )


def _summary(names: list[str], fit: Estimate, step: float, span: float) -> dict[str, Any]:
    """The verdicts: an interval must exclude no difference, and from arrays it must be resolved."""
    errors = np.sqrt(fit.variance(np.eye(2))) + 1e-6 * np.array([step, 1])
    lag, pace = (
        {key: float(value) for key, value in t_columns(name, np.array(own), error, fit.df).items()}
        for name, own, error in zip(("lag", "pace"), fit.map[1:], errors, strict=True)
    )
    least = LEAST_STEPS * step if fit.basis == "arrays" else 0
    # A difference of pace is resolved by the time that it gains over half of the course.
    effects = (lag["lag"], lag["pvalue"]), (pace["pace"] * span / 2, pace["pvalue"])
    earlier, faster = (
        names[effect < 0] if p < 0.05 and abs(effect) >= least else None for effect, p in effects
    )
    pace_pvalue = pace.pop("pvalue")
    paces = {key: float(np.exp(np.clip(value, -700, 700))) for key, value in pace.items()}
    return {
        "earlier": earlier,
        **lag,
        "faster": faster,
        **paces,
        "pace_pvalue": pace_pvalue,
        "basis": fit.basis,
        "middle": fit.map.middle,
        "correlation": fit.correlation,
    }


def _map_table(fit: Estimate, a: Side, b: Side) -> pd.DataFrame:
    start, end = fit.map.inverse().to_b(b.times[[0, -1]]).clip(a.times[0], a.times[-1])
    times = np.linspace(start, end, _MAP_POINTS)
    columns = t_columns(
        "time_b",
        fit.map.to_b(times),
        np.sqrt(fit.variance(fit.map.sensitivity(times))) + 1e-12,
        fit.df,
    )
    return pd.DataFrame(columns, pd.Index(times, name="time_a")).drop(columns="pvalue")


def _set_table(sets: GeneSets, lags: GeneLags, amplitudes: Floats) -> pd.DataFrame:
    counts = np.asarray(sets.members.sum(axis=1)).astype(int)
    enough = np.flatnonzero(counts >= FEWEST_GENES)
    members = sets.members[enough]
    columns = lags.by_set(members) | {"amplitude": members @ amplitudes / counts[enough]}
    table = sets.table.assign(genes=counts).join(pd.DataFrame(columns, sets.table.index[enough]))
    return (table[counts > 0] if "name" in table else table).sort_values("pvalue", kind="stable")


def compare(first: Condition, second: Condition, settings: Settings) -> Pair:
    period, names = settings.period, [str(first.course.name), str(second.course.name)]
    if period:
        # Whole cycles apart is no lag.
        turns = round(
            (second.course.times[[0, -1]].mean() - first.course.times[[0, -1]].mean()) / period
            - 1e-9
        )
        apart = min(first.course.times[-1], second.course.times[-1]) - max(
            first.course.times[0], second.course.times[0]
        )
        if turns and apart < period / 2:
            second = replace(
                second, course=replace(second.course, times=second.course.times - turns * period)
            )
    in_second = second.course.gene_index.rows(first.course.genes)
    if (in_second == ABSENT).all():
        raise no_common_genes([first.course, second.course])
    passes = first.is_significant, second.is_significant[in_second]
    # A response must reach the threshold under both, so one replicated test of it is enough.
    tested = [own for own, side in zip(passes, (first, second), strict=True) if side.cultures.any()]
    is_chosen = np.all(passes, axis=0) if period or not tested else np.any(tested, axis=0)
    in_first = np.flatnonzero((in_second != ABSENT) & is_chosen)
    in_second = in_second[in_first]
    shared_times([first.course, second.course])
    if not len(in_first):
        what = f"have the period {period:g}" if period else "change significantly"
        raise TooFewGenesError(len(in_first), f"{what} under both {names[0]} and {names[1]}")
    courses = [first.course.take(in_first), second.course.take(in_second)]
    (a, b), notes = (courses, []) if period else from_one_origin(courses)
    found = _cycling(a, b, period) if period else _responding(a, b, settings.threshold)

    sides = _on_one_grid(
        _side(first, in_first[found.rows], period), _side(second, in_second[found.rows], period)
    )
    step = min(float(np.median(np.diff(course.times))) for course in courses)
    spans = [float(np.ptp(side.times)) for side in sides]
    if period:
        fit, has_pace = _of_cycles(*sides, period, float(found.scaled.times[[0, -1]].mean()))
        # Each gene is timed at its peak nearest to the middle.
        in_a = (
            fit.map.middle
            + (found.columns["time_a"] - fit.map.middle + period / 2) % period
            - period / 2
        )
    else:
        middle = float(np.median(found.columns["time_a"]) + np.median(found.columns["time_b"])) / 2
        fit, in_a = estimate(*sides, middle, max(spans) * 3 / 4), found.columns["time_a"]
    summary = _summary(names, fit, step, min(spans))
    if period and not has_pace:
        summary |= dict.fromkeys(["pace", "pace_low", "pace_high", "pace_pvalue"], np.nan) | {
            "faster": None
        }
    if fit.rival is not None:
        text = (
            f"{names[0]} and {names[1]} match about as well at a lag of {fit.rival.lag:.3g} "
            f"and a pace of {np.exp(fit.rival.log_pace):.3g}, so there is no verdict"
        )
        notes.append(Note(text, "ambiguous", "warning", lag=fit.rival.lag))
        summary |= {"earlier": None, "faster": None}
    profiles = [
        np.nan_to_num(zscore(side.cultures.mean(axis=0)[:_MOST_MODELLED_GENES])) for side in sides
    ]
    if alignment_pvalue(profiles[0], profiles[1], shuffles=99) > (
        0.05 if min(len(side.times) for side in sides) >= _MANY_TIMES else 0.2
    ):
        text = (
            f"{names[0]} and {names[1]} align no better than shuffled courses, so their time "
            "map gives no verdict"
        )
        notes.append(Note(text, "unaligned", "warning"))
        summary |= {"earlier": None, "faster": None}

    lags, index = GeneLags.of(*sides, fit, in_a), pd.Index(a.genes, name="gene")[found.rows]
    genes = pd.DataFrame(found.columns | lags.by_gene(), index)
    genes["supports"] = (genes["lag"] * summary["lag"] > 0) & (summary["earlier"] is not None)
    scaled = found.scaled.thinned(_MOST_MODELLED_GENES)
    model = fit_features(
        *scaled.sequences(), settings.feature_states, "cyclic" if period else "auto"
    )
    summary |= {
        "contrast": np.nan if period else contrast(model.feature_means),
        "genes": len(genes),
        "supporting": int(genes["supports"].sum()),
        "response": found.response,
    }
    tables = {
        "genes": genes,
        "features": feature_table(model, names),
        "maps": _map_table(fit, *sides),
    }
    if not period:
        tables["profiles"] = found.scaled.medians(names)
        scales = found.scaled.scales()
        tables["cultures"] = (
            pd.concat(
                {
                    (name, number): pd.Series(
                        np.median(culture * scale[:, None], axis=0),
                        pd.Index(side.times, name="time"),
                    )
                    for name, side, scale in zip(names, sides, scales, strict=True)
                    for number, culture in enumerate(side.cultures, 1)
                },
                names=["condition", "culture"],
            )
            .rename("response")
            .reset_index()
        )
    if settings.sets:
        tables["sets"] = _set_table(settings.sets(list(index)), lags, found.columns["amplitude"])
    return Pair(summary, notes, tables)
