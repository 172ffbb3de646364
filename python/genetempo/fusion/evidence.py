"""Each gene's evidence of regulation: per experiment, and combined."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import special

from genetempo.data.gene_ids import ABSENT, GeneIndex, as_gene_list, examples
from genetempo.kernels.aggregation import aggregation_trace
from genetempo.kernels.arguments import as_floats
from genetempo.kernels.permutation import periodicity_test, regulation_test
from genetempo.results.progress import counted
from genetempo.stats.calibration import calibrate
from genetempo.stats.fdr import false_discovery_rates

if TYPE_CHECKING:
    from genetempo._typing import Floats
    from genetempo.fusion.preparation import Prepared


@dataclass(frozen=True)
class Evidence:
    table: pd.DataFrame
    """A row per tested gene: `consensus`, `pvalue`, `qvalue`, then what they came from."""
    strength: Floats
    """The genes' relative variance, which ranks those that tie at the smallest p-value."""
    convergence: pd.DataFrame


def _own_pvalues(given: pd.DataFrame, genes: pd.Index) -> dict[str, Floats]:
    if not hasattr(given, "columns"):
        raise TypeError("pvalues must be a DataFrame of genes x experiments")
    ids, values = as_gene_list(given.index), as_floats(given, "pvalues")
    if given.index.has_duplicates:
        raise ValueError(f"pvalues lists gene {given.index[given.index.duplicated()][0]} twice")
    if (outside := np.argwhere((values < 0) | (values > 1))).size:
        row, column = outside[0]
        raise ValueError(f"the p-value of {ids[row]} is {values[row, column]}, not from 0 to 1")
    rows = GeneIndex(ids).rows(list(genes))
    if (rows == ABSENT).all():
        raise ValueError(
            f"pvalues has none of the genes: {examples(ids)} against {examples(list(genes))}"
        )
    found = np.where(rows[:, None] == ABSENT, np.nan, values[rows])
    return {f"p_{name}": column for name, column in zip(given.columns, found.T, strict=True)}


def weigh(
    prepared: Prepared,
    names: list[str],
    periods: list[float] | None,
    pvalues: pd.DataFrame | None,
    alpha: float,
    seed: int,
    threads: int | None,
    progress: bool,
    *,
    only_ranks: bool,
) -> Evidence:
    """With `only_ranks`, `pvalue` need only be in the right order."""
    genes = pd.Index(prepared.genes, name="gene")[prepared.tested]
    columns = {} if pvalues is None else _own_pvalues(pvalues, genes)
    strength, peaks = np.zeros(len(genes)), {}
    for index in counted(range(len(names)), "tests", progress):
        name, values = (
            names[index],
            (prepared.values[index] * prepared.shrinkage[index][:, None])[prepared.tested],
        )
        # Streams are keyed by name, so the order of the experiments does not change a p-value.
        stream = np.random.default_rng([seed, *name.encode(errors="replace")])
        variances = np.nan_to_num(values.var(axis=1))
        strength += variances / max(variances.mean(), 1e-300)
        if pvalues is None:
            columns[f"p_{name}"] = regulation_test(values, rng=stream, threads=threads).pvalue
        if periods:
            test = periodicity_test(
                values, prepared.times[index], periods[index], rng=stream, threads=threads
            )
            columns[f"p_periodic_{name}"], peaks[f"peak_{name}"] = test.pvalue, test.peak_time

    P = np.column_stack(list(columns.values()))
    counts = np.isfinite(P).sum(axis=1)
    consensus, trace = aggregation_trace(P, alpha=alpha)
    if periods:
        # Stouffer's mean: a gene must be both regulated and periodic, and no one test can carry it.
        mean = np.nansum(special.ndtri(P.clip(1e-300, 1 - 1e-5)), axis=1) / np.where(
            counts, counts, np.nan
        )
        consensus, pvalue, trace = (
            special.ndtr(mean),
            special.ndtr(mean * np.sqrt(counts)),
            trace[:0],
        )
    elif only_ranks and not np.ptp(counts):
        pvalue = consensus
    else:
        pvalue = calibrate(consensus, counts)
    combined = {"consensus": consensus, "pvalue": pvalue, "qvalue": false_discovery_rates(pvalue)}
    iterations = pd.RangeIndex(1, len(trace) + 1, name="iteration")
    convergence = pd.DataFrame(trace, iterations, ["arithmetic", "geometric", "harmonic"])
    return Evidence(pd.DataFrame(combined | columns | peaks, genes), strength, convergence)
