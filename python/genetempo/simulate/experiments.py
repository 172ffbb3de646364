"""Several experiments that watch one process, for fusion."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from genetempo._typing import DtwOptions, Floats, Seed
from genetempo.data.course import TimeCourse
from genetempo.data.summaries import zscore
from genetempo.kernels.arguments import as_count
from genetempo.kernels.warping import align_pair
from genetempo.preprocess.experiments import common_genes
from genetempo.results.state import Stored

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

_STEP = 15
_PERIOD = 140
_TRUTH_POINTS = 201


@dataclass(frozen=True, eq=False)
class Simulation(Stored):
    """Experiments that watch one process, each on its own clock.

    Attributes:
        courses: The experiments, with noise and gaps.
        truth: The regulated genes' noise-free profiles, finely sampled on the process's clock.
        clocks: By experiment, the process's time at each of its time points.
    """

    courses: list[TimeCourse]
    truth: TimeCourse
    clocks: dict[str, Floats]

    @property
    def regulated(self) -> tuple[str, ...]:
        return self.truth.genes

    def error(self, course: TimeCourse) -> float:
        """The root mean square gap between a course and the truth, in SDs of each profile.

        Each of the course's points is compared with the moment of the truth that fits it best, in
        order, so only its shapes count and not its clock.
        """
        truth, course = common_genes([self.truth, course])
        scores = zscore(course.values)
        free: DtwOptions = {"steps": "asymmetricP0", "open_begin": True, "open_end": True}
        path = align_pair(scores, zscore(truth.values), free | {"cost": "sqeuclidean"}).path
        points, entries = np.unique(path[:, 0], return_index=True)
        expected = zscore(truth.values[:, path[entries, 1]])
        return float(np.sqrt(np.nanmean((scores[:, points] - expected) ** 2)))


def _observe(
    profiles: Callable[[Floats], Floats],
    clocks: Sequence[Floats],
    n_genes: int,
    noise: float,
    missing: float,
    rng: np.random.Generator,
) -> Simulation:
    """Samples `profiles` on each clock, among unregulated genes."""
    if not (noise >= 0 and 0 <= missing < 1):
        raise ValueError("noise must be 0 or more, and missing a share from 0 to under 1")
    fine = np.linspace(min(map(np.min, clocks)), max(map(np.max, clocks)), _TRUTH_POINTS)
    truth = profiles(fine)
    if len(truth) > n_genes:
        raise ValueError(f"n_regulated ({len(truth)}) cannot exceed n_genes ({n_genes})")
    genes = np.array([f"G{number:0{len(str(n_genes))}}" for number in range(1, n_genes + 1)])
    regulated = np.sort(rng.choice(n_genes, len(truth), replace=False))
    courses = []
    for number, clock in enumerate(clocks, 1):
        values = rng.normal(0, noise * rng.uniform(0.7, 1.4), (n_genes, len(clock)))
        values[regulated] += profiles(clock) * rng.uniform(0.7, 1.2)
        values[rng.random(values.shape) < missing] = np.nan
        times = _STEP * np.arange(len(clock))
        courses.append(TimeCourse(values, times, genes, f"exp{number}", "min", "log_ratio"))
    return Simulation(
        courses,
        TimeCourse(truth, fine, genes[regulated], "truth", "min", "log_ratio"),
        {str(course.name): clock for course, clock in zip(courses, clocks, strict=True)},
    )


def _clocks(
    count: int, n_times: tuple[int, int], lead: float, rng: np.random.Generator
) -> list[Floats]:
    """Each starts up to `lead` minutes off and runs up to 15% fast or slow."""
    lengths = rng.integers(*n_times, size=as_count(count, "n_experiments"), endpoint=True)
    return [
        rng.uniform(-lead, lead) + rng.uniform(0.85, 1.15) * _STEP * np.arange(length, dtype=float)
        for length in lengths
    ]


def cell_cycle(
    n_experiments: int = 9,
    n_genes: int = 4000,
    n_regulated: int | None = None,
    *,
    n_times: tuple[int, int] = (18, 22),
    noise: float = 0.25,
    missing: float = 0.03,
    rng: Seed = 0,
) -> Simulation:
    """Synchronised cultures followed every 15 minutes for about two cycles of 140.

    Each regulated gene peaks once a cycle, at its own phase and with its own sharpness, and the
    cultures slowly lose synchrony. The defaults have the shape of Tsiporkova and Boeva's data.

    Args:
        n_experiments: Each has its own starting phase, pace, amplitude and noise level.
        n_genes: All genes.
        n_regulated: The periodic ones; by default 6%.
        n_times: The fewest and the most time points.
        noise: The usual SD of the noise, in log2.
        missing: The share of cells left empty.
        rng: A seed or a NumPy generator.

    Returns:
        A `Simulation`.

    Example:
        >>> len(gt.simulate.cell_cycle(3, 100, 10).regulated)
        10
    """
    random = np.random.default_rng(rng)
    count = as_count(
        max(1, round(0.06 * n_genes)) if n_regulated is None else n_regulated, "n_regulated"
    )
    phase, sharpness, height = random.uniform([0, 0.5, 1], [2 * np.pi, 3, 3], (count, 1, 3)).T.mT

    def profiles(clock: Floats) -> Floats:
        pulse = np.exp(sharpness * (np.cos(2 * np.pi * clock / _PERIOD - phase) - 1))
        centred = pulse - np.i0(sharpness) * np.exp(-sharpness)
        fading: Floats = centred * height * np.exp(-clock / (5 * _PERIOD))
        return fading

    return _observe(
        profiles, _clocks(n_experiments, n_times, 20, random), n_genes, noise, missing, random
    )


def stress_response(
    n_experiments: int = 6,
    n_genes: int = 4000,
    n_regulated: int | None = None,
    *,
    n_times: tuple[int, int] = (9, 13),
    noise: float = 0.25,
    missing: float = 0.03,
    rng: Seed = 0,
) -> Simulation:
    """One-off responses: each regulated gene rises or falls at its own time, and partly recovers.

    The arguments are those of `cell_cycle`.

    Returns:
        A `Simulation`.

    Example:
        >>> len(gt.simulate.stress_response(3, 100).courses)
        3
    """
    random = np.random.default_rng(rng)
    count = as_count(
        max(1, round(0.06 * n_genes)) if n_regulated is None else n_regulated, "n_regulated"
    )
    onset, length, lasting, height = random.uniform(
        [15, 25, 0, 1.2], [70, 70, 0.7, 3], (count, 1, 4)
    ).T.mT
    height = height * random.choice([-1, 1], (count, 1))

    def profiles(clock: Floats) -> Floats:
        rise, recovery = ((1 + np.tanh((clock - at) / 12)) / 2 for at in (onset, onset + length))
        response: Floats = height * rise * (1 - (1 - lasting) * recovery)
        return response

    return _observe(
        profiles, _clocks(n_experiments, n_times, 8, random), n_genes, noise, missing, random
    )
