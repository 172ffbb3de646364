"""Lags and paces."""

from dataclasses import replace

import numpy as np
import pandas as pd

import genetempo as gt
import nulls
import real
from harness import data_file
from measures import Measure, group


def conditions(rng, times=12, cultures=3, lag=0, pace=1, as_counts=False):
    """300 of 1000 genes respond. Each culture is early or late by an SD of 4 minutes."""
    clock, courses = np.linspace(0, 120, times), {}
    onset, rise, height = rng.uniform([0, 15, 1.5], [30, 45, 4], (300, 1, 3)).T.mT
    height = height * rng.choice([-1, 1], (300, 1), p=[0.3, 0.7])
    deviations, levels = 0.3 * rng.lognormal(0, 0.4, (1000, 1)), 10 ** rng.uniform(0, 4, (1000, 1))
    for name, (delay, stretch) in {"a": (0, 1), "b": (lag, pace)}.items():
        courses[name] = []
        for jitter in rng.normal(0, 4 * (cultures > 1), cultures):
            progress = np.maximum((clock - delay - jitter) / stretch - onset, 0) / rise
            signal = np.pad(height * progress * np.exp(1 - progress), ((0, 700), (0, 0)))
            if as_counts:
                means = levels * 2 ** (signal + rng.uniform(-1, 1, times))
                course = gt.TimeCourse(
                    rng.negative_binomial(25, 25 / (25 + means)), clock, scale="counts"
                )
            else:
                values = (
                    signal + deviations * rng.normal(size=signal.shape) + rng.normal(0, 0.1, times)
                )
                course = gt.TimeCourse(values, clock, scale="log_ratio")
            courses[name].append(course)
    return courses


def runs(count, **design):
    rng = np.random.default_rng(0)
    results = [gt.compare_timing(conditions(rng, **design)) for _ in range(count)]
    return pd.concat(result.pairs for result in results), [
        result.genes["a", "b"] for result in results
    ]


def covers(pairs, name, truth):
    return ((pairs[f"{name}_low"] <= truth) & (truth <= pairs[f"{name}_high"])).mean()


@group
def timing_nulls(count=100):
    for as_counts in (False, True):
        kind, shapes = (
            ("counts", [(6, 3), (12, 1), (24, 2)]) if as_counts else ("noise", nulls.SHAPES)
        )
        found = [
            runs(
                count * (1 + 2 * (as_counts and cultures == 1)),
                times=times,
                cultures=cultures,
                as_counts=as_counts,
            )
            for times, cultures in shapes
        ]
        for basis in ("replicates", "arrays"):
            own = [(pairs, genes) for pairs, genes in found if (pairs["basis"] == basis).all()]
            pairs, name = pd.concat(pairs for pairs, _ in own), f"{kind}, {basis}"
            genes = [table for _, tables in own for table in tables]
            yield Measure(f"{name}: lag intervals that cover", covers(pairs, "lag", 0), 0.92, 0.98)
            yield Measure(
                f"{name}: pace intervals that cover", covers(pairs, "pace", 1), 0.92, 0.98
            )
            yield Measure(
                f"{name}: genes with p < 0.05",
                np.mean([(t["pvalue"] < 0.05).mean() for t in genes]),
                0.03,
                0.06,
            )
            yield Measure(
                f"{name}: runs that select no gene",
                np.mean([not (t["qvalue"] < 0.05).any() for t in genes]),
                0.9,
            )


@group
def timing_power(count=150):
    for times in (6, 12, 24):
        pairs, _ = runs(count, times=times, lag=20)
        yield Measure(f"{times} times: a lag of 20 detected", (pairs["earlier"] == "a").mean(), 0.9)
        yield Measure(f"{times} times: its mean estimate", pairs["lag"].mean(), 18, 22)
        yield Measure(f"{times} times: its intervals that cover", covers(pairs, "lag", 20), 0.92)
        pairs, _ = runs(count, times=times, pace=1.5)
        yield Measure(
            f"{times} times: a pace of 1.5 detected", (pairs["faster"] == "a").mean(), 0.9
        )
        yield Measure(f"{times} times: its mean estimate", pairs["pace"].mean(), 1.35, 1.65)
        yield Measure(f"{times} times: its intervals that cover", covers(pairs, "pace", 1.5), 0.92)


def only_pair(*courses, **options):
    return gt.compare_timing(courses, **options).pairs.iloc[0]


@group
def timing_real():
    cool, warm, *_ = real.worm()
    yield Measure("worms: pace at 25 against 20 degrees", only_pair(warm, cool)["pace"], 1.3, 1.65)
    first, fastest, *slower = real.plasmodium()
    paces = [only_pair(fastest, other)["pace"] for other in (first, *slower)]
    yield Measure("Plasmodium: pace of D6 against FVO", paces[1], 1.15, 1.4)
    yield Measure(
        f"Plasmodium: rises over 3D7, FVO, SA250 {np.round(paces, 2)}", np.diff([1, *paces]), 0
    )
    mouse, human = (
        real.course(f"neural_human_mouse/barry2017_{name}") for name in ("mouse", "human")
    )
    ids = data_file("neural_human_mouse/orthologs.tsv.gz")
    yield Measure(
        "neural differentiation: pace of mouse against human",
        only_pair(mouse, human, ids=ids)["pace"],
        1.8,
    )
    heat, diamide, dtt, *_, sorbitol = real.gasch()
    before = [
        only_pair(course, dtt)["earlier"] == course.name for course in (heat, sorbitol, diamide)
    ]
    yield Measure("of heat, sorbitol and diamide, those before DTT", sum(before), 3)
    loud = only_pair(heat, replace(heat, values=2.5 * heat.values, name="loud"))
    yield Measure(
        "verdicts between heat and its amplified copy",
        loud[["earlier", "faster"]].notna().sum(),
        most=0,
    )
    influenza = real.experiments("influenza/shoemaker2015_subset")
    for name, course in [*real.leong().items(), ("Yang", real.liver()[4]), *influenza.items()]:
        labels = course.samples["replicate"]
        pairs = gt.compare_timing(
            {label: course.take_samples(labels == label) for label in labels.unique()}
        ).pairs
        yield Measure(
            f"{name}: verdicts among its replicates",
            pairs[["earlier", "faster"]].notna().to_numpy().sum(),
            most=0,
        )
