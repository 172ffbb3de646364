"""Combines the pairs' verdicts into one ordering."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


def order_conditions(
    names: list[str], pairs: pd.DataFrame
) -> tuple[list[list[str]], list[float], list[str]]:
    """The tiers, earliest first; each condition's delay behind the earliest; the contradictions."""
    count = len(names)
    lags, before = np.zeros((count, count)), np.zeros((count, count), bool)
    for a, b, earlier, lag in pairs[["a", "b", "earlier", "lag"]].itertuples(index=False):
        i, j = names.index(a), names.index(b)
        lags[i, j], lags[j, i] = lag, -lag
        before[i, j], before[j, i] = earlier == a, earlier == b
    # With every pair measured, the column means fit the lags by least squares.
    delays = lags.mean(axis=0)
    leads = before.copy()
    for through in range(count):
        leads |= leads[:, [through]] & leads[through]
    circular, precedes = leads & leads.T, leads & ~leads.T

    tiers: list[list[int]] = []
    rest = [int(index) for index in np.argsort(delays, kind="stable")]
    while rest:
        free = [index for index in rest if not precedes[rest, index].any()]
        # Conditions that lead each other in a circle go into one tier together.
        group = [index for index in free if index == free[0] or circular[free[0], index]]
        if tiers and not precedes[np.ix_(tiers[-1], group)].any():
            tiers[-1] += group
        else:
            tiers.append(group)
        rest = [index for index in rest if index not in group]
    contradictions = [
        f"{names[i]} is earlier than {names[j]}, yet through other pairs also later"
        for i, j in np.argwhere(before & circular)
    ]
    named = [[names[index] for index in tier] for tier in tiers]
    return named, (delays - delays.min()).tolist(), contradictions
