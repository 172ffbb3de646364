"""Whether small values get their true scale, or none: random genes of real tables, transformed."""

from collections import Counter

import numpy as np
import pandas as pd

import genetempo as gt
import real
from measures import Measure, group

SIZES = (3, 12, 50, 200, 2000)


def from_linear(values):
    top = values.max(axis=1)
    yield "log", "log2(x + 1)", np.log2(values + 1)
    yield "log", "ln(x + 1)", np.log1p(values)
    yield "log", "log10(x + 1)", np.log10(values + 1)
    yield "log", "log2(x + 1) of weak genes", np.log2(values[top < 40] + 1)
    yield "log", "ln(x + 1) of counts per 10,000", np.log1p(1e4 * values / values.sum(axis=0))
    yield (
        "log",
        "log2 less each gene's least",
        np.log2((values + 1) / (values.min(axis=1)[:, None] + 1)),
    )
    percent = 100 * values / values.sum(axis=1, keepdims=True)
    yield "linear", "percent of each total", percent[percent.max(axis=1) < 40]
    for most in (40, 20, 5):
        yield "linear", f"under {most}", values[top < most]
    yield "linear", "from 2 to 20", values[(top < 20) & (values.min(axis=1) > 2)]
    yield "linear", "shares of the largest", 30 * values / values.max()
    yield "linear", "each peak made 10", 10 * values[top > 1] / top[top > 1, None]
    yield "linear", "shares of each peak", values[top > 1] / top[top > 1, None]


def from_logs(logs):
    yield "log", "as published", logs
    yield "log", "the most variable genes", logs[np.argsort(-logs.std(axis=1))[:1000]]
    folds = np.exp2(logs - logs[:, :1])
    folds = folds[folds.max(axis=1) < 40]
    yield "linear", "fold changes", folds
    change = np.log2(folds).mean(axis=1)
    yield "linear", "rises, without their reference", folds[change > 0.75, 1:]
    yield "linear", "falls, without their reference", folds[change < -0.75, 1:]


def tables():
    mouse = real.course("neural_human_mouse/barry2017_mouse")
    lung = real.experiments("influenza/shoemaker2015_subset")["M"]
    for course in [
        *real.liver(),
        *real.plasmodium(),
        *real.worm(),
        real.leong()["wt"],
        mouse,
        lung,
    ]:
        values = course.measurements[np.ptp(course.measurements, axis=1) > 0]
        if course.scale == "counts":
            values = 1e6 * values / values.sum(axis=0)
        if values.min() >= 0:
            yield from from_logs(values) if course.scale == "log" else from_linear(values)
    for course in real.gasch():
        ratios = np.exp2(course.to_frame().dropna().to_numpy())
        yield "linear", "two-colour ratios", ratios[ratios.max(axis=1) < 40]


@group
def small_scales():
    random, found = np.random.default_rng(0), {}
    for truth, kind, values in tables():
        for size in SIZES if len(values) >= 50 else ():
            rows = (random.permutation(len(values))[:size] for _ in range(50))
            scales = (gt.TimeCourse(values[own], range(values.shape[1])).scale for own in rows)
            verdicts = ({truth: "right", "unknown": "asked"}.get(own, "wrong") for own in scales)
            found.setdefault((f"{truth}: {kind}", size), Counter()).update(verdicts)
    counts = pd.DataFrame(found.values(), pd.MultiIndex.from_tuples(found)).fillna(0)
    shares = counts.div(counts.sum(axis=1), axis=0).reindex(columns=["wrong", "asked"]).fillna(0)
    yield shares.unstack()
    for size, own in shares["wrong"].groupby(level=1):
        yield Measure(f"{size} genes: share misread, by kind of table", own, most=0.01)
