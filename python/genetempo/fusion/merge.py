"""What every merge method gives, and what is read off it."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

if TYPE_CHECKING:
    from genetempo._typing import Floats


class Fused(NamedTuple):
    profiles: Floats
    aligned: list[Floats]
    """Each experiment alone on the fused clock; NaN where it does not reach."""
    spread: Floats
    """The weighted SD of the values behind each fused one."""


class Merge(Protocol):
    """A fitted alignment. It takes a matrix per experiment; a gene that an experiment lacks is a
    row of NaN there."""

    @property
    def times(self) -> Floats: ...

    @property
    def time_maps(self) -> list[Floats]:
        """Each experiment's times on the fused clock."""

    @property
    def order(self) -> list[int]: ...

    @property
    def distances(self) -> list[Floats]:
        """Per round, between the matrices of that round."""

    @property
    def shares(self) -> Floats:
        """Each experiment's effective weight."""

    @property
    def outside(self) -> list[int]:
        """How many of each experiment's time points lie past the ends of the fused axis."""

    def scores(self, values: list[Floats]) -> list[Floats]:
        """The logs in the SDs that `apply` and `explain` take."""

    def apply(self, scores: list[Floats]) -> Floats:
        """The fused profiles."""

    def explain(self, scores: list[Floats]) -> Fused:
        """The fused profiles, and what is behind them."""


def nearest_chain(distances: Floats) -> list[int]:
    """From the closest pair, keeps adding whichever is nearest to either end, at that end."""
    # Experiments that share no selected gene are as far apart as can be.
    free = np.where(np.eye(len(distances)), np.inf, np.nan_to_num(distances, nan=1e300))
    chain = [int(index) for index in np.unravel_index(free.argmin(), free.shape)]
    while len(chain) < len(free):
        free[:, chain] = np.inf
        end, nearest = np.unravel_index(free[[chain[0], chain[-1]]].argmin(), (2, len(free)))
        chain.insert(len(chain) if end else 0, int(nearest))
    return chain


def correlations(aligned: list[Floats]) -> Floats:
    """Experiments x genes: each profile's correlation with the plain mean of the others."""
    total = sum(np.nan_to_num(own) for own in aligned)
    count = sum(np.isfinite(own).astype(int) for own in aligned)
    inverse = 1 / np.where(count > 1, count - 1, np.nan)

    def with_the_rest(own: Floats) -> Floats:
        rest = (total - own) * inverse
        shared = np.isfinite(rest)
        points, a, b = shared.sum(axis=1), np.where(shared, own, 0), np.where(shared, rest, 0)
        means = a.sum(axis=1) / points.clip(1), b.sum(axis=1) / points.clip(1)
        covariance = np.einsum("gt,gt->g", a, b) - points * means[0] * means[1]
        variances = np.prod(
            [
                np.einsum("gt,gt->g", x, x) - points * m**2
                for x, m in zip((a, b), means, strict=True)
            ],
            axis=0,
        )
        return np.asarray(covariance / np.sqrt(np.where(variances > 1e-18, variances, np.nan)))

    return np.array([with_the_rest(own) for own in aligned])
