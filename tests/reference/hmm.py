"""An HMM by enumerating every path of states."""

from itertools import product

import numpy as np
from scipy.special import logsumexp
from scipy.stats import norm


def log_emissions(X, means, variances):
    return np.nansum(norm.logpdf(X[:, None], means, np.sqrt(variances)), axis=2)


def paths_and_logs(emissions, start, transitions, ends=None):
    steps, states = emissions.shape
    paths = np.array(list(product(range(states), repeat=steps)))
    with np.errstate(divide="ignore"):
        logs = np.log(start)[paths[:, 0]] + np.log(transitions)[paths[:, :-1], paths[:, 1:]].sum(
            axis=1
        )
    logs += emissions[np.arange(steps), paths].sum(axis=1)
    return paths, logs if ends is None else np.where(np.isin(paths[:, -1], ends), logs, -np.inf)


def expect(emissions, start, transitions, ends=None):
    """One sequence's log-likelihood, posteriors and expected transitions."""
    paths, logs = paths_and_logs(emissions, start, transitions, ends)
    weights, visits = np.exp(logs - logsumexp(logs)), np.eye(len(start))[paths]
    flows = np.einsum("p,pti,ptj->ij", weights, visits[:, :-1], visits[:, 1:])
    return logsumexp(logs), np.einsum("p,pti->ti", weights, visits), flows


def em_step(X, lengths, start, transitions, means, variances, ends=None):
    pieces = np.split(log_emissions(X, means, variances), np.cumsum(lengths)[:-1])
    logs, posteriors, flows = zip(
        *(expect(e, start, transitions, ends) for e in pieces), strict=True
    )
    weights = np.vstack(posteriors)[:, :, None] * ~np.isnan(X)[:, None]
    points, flow = np.nan_to_num(X)[:, None], sum(flows)
    new_means = (weights * points).sum(axis=0) / weights.sum(axis=0)
    new_variances = (weights * (points - new_means) ** 2).sum(axis=0) / weights.sum(axis=0)
    new_start = np.mean([posterior[0] for posterior in posteriors], axis=0)
    return sum(logs), new_start, flow / flow.sum(axis=1, keepdims=True), new_means, new_variances
