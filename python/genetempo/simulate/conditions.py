"""Two conditions, of which the first responds earlier."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from genetempo._typing import Floats, Indices, Seed
from genetempo.data.course import TimeCourse
from genetempo.kernels.arguments import as_count, as_floats
from genetempo.results.state import store_tuples

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class PairedSequences(NamedTuple):
    """As `TimingHMM.fit` takes them: observations x 2, gene after gene, and each gene's length."""

    X: Floats
    lengths: Indices

    def to_courses(self) -> list[TimeCourse]:
        """The conditions A and B, with each gene's sequence followed by gaps."""
        times = np.arange(self.lengths.max())
        values = np.full((len(self.lengths), len(times), 2), np.nan)
        values[times < self.lengths[:, None]] = self.X
        return [TimeCourse(values[..., k], times, name=name) for k, name in enumerate("AB")]


store_tuples(PairedSequences)


def _paired(high_points: int, n_genes: int, rng: Seed) -> PairedSequences:
    random = np.random.default_rng(rng)
    lengths = random.integers(6, 10, as_count(n_genes, "n_genes"), endpoint=True)
    X, half = random.uniform(-1, 1, (lengths.sum(), 2)), lengths // 2
    starts = random.integers(0, half), random.integers(half, lengths - high_points + 1)
    for condition, start in enumerate(starts):
        rows = (lengths.cumsum() - lengths + start)[:, None] + np.arange(high_points)
        X[rows, condition] = random.uniform(1, 4, rows.shape)
    return PairedSequences(X, lengths)


def sd1(n_genes: int = 100, *, rng: Seed = 0) -> PairedSequences:
    """Yoneya and Mamitsuka's first test: one high point, early under A and late under B.

    A sequence has 6 to 10 points from -1 to 1, and a high point is from 1 to 4.

    Returns:
        The sequences, as `TimingHMM.fit` takes them.

    Example:
        >>> gt.simulate.sd1(5).lengths.shape
        (5,)
    """
    return _paired(1, n_genes, rng)


def sd2(n_genes: int = 100, *, rng: Seed = 0) -> PairedSequences:
    """Their second test: as `sd1`, with three high points in a row.

    Returns:
        The sequences, as `TimingHMM.fit` takes them.

    Example:
        >>> gt.simulate.sd2(5).X.shape[1]
        2
    """
    return _paired(3, n_genes, rng)


def delayed_response(
    lag: float = 20,
    n_responding: int = 300,
    n_genes: int = 2000,
    *,
    times: ArrayLike = range(0, 121, 10),
    noise: float = 0.3,
    array_noise: float = 0.1,
    rng: Seed = 0,
) -> list[TimeCourse]:
    """The courses "early" and "late", the second the same response `lag` minutes later.

    Args:
        lag: In minutes.
        n_responding: The first so many genes rise or fall, to peaks of 1.5 to 4 in log2.
        n_genes: All genes.
        times: In minutes.
        noise: The SD of each value's noise.
        array_noise: The SD of an offset that all genes of one array share.
        rng: A seed or a NumPy generator.

    Returns:
        The two courses.

    Example:
        >>> [course.name for course in gt.simulate.delayed_response()]
        ['early', 'late']
    """
    random, clock = np.random.default_rng(rng), as_floats(times, "times")
    count, all_genes = (
        as_count(n_responding, "n_responding"),
        as_count(n_genes, "n_genes", n_responding),
    )
    onset, rise, height = random.uniform([0, 15, 1.5], [30, 45, 4], (count, 1, 3)).T.mT
    height = height * random.choice([-1, 1], (count, 1), p=[0.3, 0.7])
    courses = []
    for name, delay in (("early", 0), ("late", lag)):
        progress = np.maximum(clock - delay - onset, 0) / rise
        values = random.normal(0, noise, (all_genes, len(clock))) + random.normal(
            0, array_noise, len(clock)
        )
        values[:count] += height * progress * np.exp(1 - progress)
        courses.append(TimeCourse(values, clock, name=name, unit="min", scale="log_ratio"))
    return courses
