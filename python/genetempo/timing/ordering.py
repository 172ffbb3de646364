"""Combines the pairs' verdicts into one ordering, which claims no more than they do."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


def order_conditions(
    names: list[str], pairs: pd.DataFrame
) -> tuple[list[list[str]], list[float], list[str]]:
    """The tiers, earliest first; each condition's delay behind the earliest; the contradictions.

    Every condition of a tier has a verdict against every one of a later tier.
    """
    count = len(names)
    lags, before = np.full((count, count), np.nan), np.zeros((count, count), bool)
    for a, b, earlier, lag in pairs[["a", "b", "earlier", "lag"]].itertuples(index=False):
        i, j = names.index(a), names.index(b)
        lags[i, j], lags[j, i] = lag, -lag
        before[i, j], before[j, i] = earlier == a, earlier == b
    measured = np.isfinite(lags)
    delays = np.linalg.lstsq(np.diag(measured.sum(axis=0)) - measured, np.nansum(lags, axis=0))[0]
    delays[~measured.any(axis=0)] = np.nan
    leads = before.copy()
    for through in range(count):
        leads |= leads[:, [through]] & leads[through]

    order = np.argsort(before.sum(axis=0) - before.sum(axis=1), kind="stable")
    cuts = [at for at in range(1, count) if before[np.ix_(order[:at], order[at:])].all()]
    tiers = [
        tier[np.argsort(delays[tier].round(9), kind="stable")] for tier in np.split(order, cuts)
    ]
    contradictions = [
        f"{names[i]} is earlier than {names[j]}, yet through other pairs also later"
        for i, j in np.argwhere(before & leads.T)
    ]
    named = [[names[index] for index in tier] for tier in tiers]
    return named, (delays - np.fmin.reduce(delays)).tolist(), contradictions
