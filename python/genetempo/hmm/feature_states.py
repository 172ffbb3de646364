"""The timing model of Yoneya and Mamitsuka (2007), trained from several starts.

The states are G0 F1 G1 ... FM GM. A control state G has mean 0 and the variance of all the data,
both frozen; the feature states F learn where the conditions are high, in order of time. In the
cyclic diagram the last feature state leads back to G0 and F1, and a sequence starts and ends
anywhere.
"""

from __future__ import annotations

import math
from itertools import permutations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from genetempo._typing import Floats, Seed
from genetempo.kernels import hmm
from genetempo.kernels.arguments import as_count, as_matrix

if TYPE_CHECKING:
    from collections.abc import Iterator

    from numpy.typing import ArrayLike

RESPONSES = ("pulse", "sustained")
_MOST_ORDERINGS = 24
# As a share of the data's variance; it keeps a state from shrinking onto one repeated value.
_VARIANCE_FLOOR = 0.01


class FeatureFit(NamedTuple):
    trained: hmm.Trained
    response: str
    parameter_count: int
    bic: float

    @property
    def feature_means(self) -> Floats:
        return self.trained.means[1::2]


def contrast(feature_means: Floats, a: int = 0, b: int = 1) -> float:
    """How far `a` leads `b` in the first feature state, less that in the last."""
    lead = feature_means[:, a] - feature_means[:, b]
    return float(lead[0] - lead[-1])


def end_states(features: int, response: str) -> list[int] | None:
    return None if response == "cyclic" else [2 * features - 1, 2 * features]


def _allowed_transitions(features: int, response: str) -> Floats:
    count = 2 * features + (response != "cyclic")
    is_feature = np.arange(count) % 2 == 1
    if response == "cyclic":
        stay, onward, skip = (np.roll(np.eye(count), steps, axis=1) for steps in range(3))
        return np.asarray((stay + onward + skip * is_feature[:, None]).clip(max=1))
    stays = np.diag(~is_feature | (response == "sustained"))
    allowed: Floats = stays + np.eye(count, k=1) + np.eye(count, k=2) * is_feature[:, None]
    return allowed


def _orderings(X: Floats, lengths: ArrayLike | None, rng: Seed) -> Iterator[tuple[int, ...]]:
    conditions = X.shape[1]
    if math.factorial(conditions) <= _MOST_ORDERINGS:
        yield from permutations(range(conditions))
        return
    # Too many to try: first the order of the responses' centres of mass, then random ones.
    sizes = hmm.as_lengths(lengths, len(X)).astype(np.intp)
    position = np.arange(len(X)) - np.repeat(sizes.cumsum() - sizes, sizes)
    mass = np.nan_to_num(X).clip(0) ** 2 + 1e-12
    yield tuple(np.argsort(position @ mass / mass.sum(axis=0)))
    random = np.random.default_rng(rng)
    yield from (tuple(random.permutation(conditions).tolist()) for _ in range(_MOST_ORDERINGS - 1))


def _starts(X: Floats, lengths: ArrayLike | None, features: int, rng: Seed) -> Floats:
    """Which conditions are high in which feature state: starts x features x conditions."""
    conditions, states = X.shape[1], np.arange(features)[:, None]
    starts = [np.ones((features, conditions), bool)]
    for ordering in _orderings(X, lengths, rng):
        turn = np.rint(np.argsort(ordering) * (features - 1) / max(conditions - 1, 1))
        starts += [states == turn, states >= turn]
    distinct: Floats = np.unique(starts, axis=0).astype(float)
    return distinct


def fit_features(
    X: ArrayLike,
    lengths: ArrayLike | None,
    features: int = 2,
    response: str = "auto",
    n_iter: int = 200,
    tol: float = 1e-5,
    rng: Seed = 0,
    threads: int | None = None,
) -> FeatureFit:
    """The best fit by BIC over every start and response. `tol` is per observation."""
    points, features = as_matrix(X, "X"), as_count(features, "n_feature_states")
    if response not in ("auto", "cyclic", *RESPONSES):
        raise ValueError(
            f"response must be 'auto', 'pulse', 'sustained' or 'cyclic', not {response!r}"
        )
    # This refuses X if it is empty or infinite, or has a column without values.
    hmm.variances(points)
    if (shortest := hmm.as_lengths(lengths, len(points)).min()) < features:
        raise ValueError(f"{features} feature states do not fit a sequence of {shortest} points")
    if (variance := float(np.nanvar(points))) < 1e-200:
        raise ValueError("X is constant, so there is no response to time")
    count, conditions = 2 * features + (response != "cyclic"), points.shape[1]
    trainable = [state % 2 == 1 for state in range(count)]
    floor = [_VARIANCE_FLOOR * variance] * conditions
    iterations = as_count(n_iter, "n_iter")
    training = hmm.Training(iterations, tol * len(points), True, True, trainable, trainable, floor)
    high = max(np.nanquantile(points, [0.02, 0.98]), key=abs)

    def fit(response: str, start: Floats) -> FeatureFit:
        allowed, means = _allowed_transitions(features, response), np.zeros((count, conditions))
        means[1::2] = high * start
        model = hmm.Model(
            start=[1 / count] * count if response == "cyclic" else [0.5, 0.5] + [0] * (count - 2),
            transitions=allowed / allowed.sum(axis=1, keepdims=True),
            end_states=end_states(features, response),
            means=means,
            variances=np.full_like(means, variance),
        )
        trained = hmm.baum_welch(points, lengths, model, training, hmm.Priors(), threads)
        parameters = (
            (count - 1 if response == "cyclic" else 1)
            + int(allowed.sum())
            - count
            + 2 * features * conditions
        )
        bic = parameters * math.log(len(points)) - 2 * trained.history[-1]
        return FeatureFit(trained, response, parameters, bic)

    starts = _starts(points, lengths, features, rng)
    responses = RESPONSES if response == "auto" else (response,)
    return min((fit(kind, start) for kind in responses for start in starts), key=lambda f: f.bic)
