"""The default merge: each gene's most probable profile, given all its placed experiments.

A profile on the common clock is Gaussian with covariance S, and an experiment sees it at its own
positions, less its mean, plus noise of covariance N. Both are learnt from the selected genes by
EM. S makes profiles lean on the shapes that genes share; N discounts bad arrays and experiments.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from genetempo.distances.pairwise import pdist
from genetempo.fusion.merge import Fused, nearest_chain
from genetempo.fusion.placement import place, smoothness

if TYPE_CHECKING:
    from collections.abc import Iterator

    from genetempo._typing import Floats, Indices, Mask
    from genetempo.fusion.placement import Placement

_POINTS_PER_STEP = 2
# Past the reference, the axis goes on while this share of the most weight anywhere covers it.
_LEAST_COVER = 0.4
# The weight of an experiment that agrees well enough to extend the axis like any other.
_CONVINCING = 1.5
_ROUNDS = 4
# S and N are drawn towards plain smoothness and independent noise, as if by this many genes.
_PRIOR_GENES = 10
_MOST_NOISE_CORRELATION = 0.3
# Smooth noise passes for signal in EM, so the noise is taken to be this much larger.
_CAUTION = 2
_UNUSUAL_GENES = 0.01
_MOST_FITTED_GENES = 2000


def _interpolation(at: Floats, grid: Floats) -> Floats:
    """The matrix that takes values on an ascending grid to the points `at`."""
    columns = np.arange(len(grid))
    matrix: Floats = np.maximum(1 - np.abs(np.interp(at, grid, columns)[:, None] - columns), 0)
    return matrix


def _patterns(scores: list[Floats]) -> Iterator[tuple[Mask, Indices]]:
    """Each set of experiments that is all that some genes have, with those genes."""
    present = np.column_stack([np.isfinite(matrix[:, 0]) for matrix in scores])
    if present.all():
        yield present[0], np.arange(len(present))
        return
    patterns, groups = np.unique(present, axis=0, return_inverse=True)
    genes = np.split(groups.argsort(kind="stable"), np.bincount(groups).cumsum()[:-1])
    yield from zip(patterns, genes, strict=True)


@dataclass(frozen=True)
class _Model:
    views: list[Floats]
    """Per experiment, its times x the grid."""
    noises: list[Floats]
    signal: Floats

    @cached_property
    def informations(self) -> Floats:
        return np.array(
            [
                view.T @ np.linalg.solve(noise, view)
                for view, noise in zip(self.views, self.noises, strict=True)
            ]
        )

    def evidence(self, scores: list[Floats]) -> tuple[Floats, Floats]:
        """Per gene, what its values say of its profile, and their squared size in noise units."""
        information_vectors, sizes = (
            np.zeros((len(scores[0]), len(self.signal))),
            np.zeros(len(scores[0])),
        )
        for matrix, view, noise in zip(
            map(np.nan_to_num, scores), self.views, self.noises, strict=True
        ):
            whitened = matrix @ np.linalg.inv(noise)
            information_vectors += whitened @ view
            sizes += (whitened * matrix).sum(axis=1)
        return information_vectors, sizes

    def improved(self, scores: list[Floats], smooth: Floats) -> _Model:
        """One step of EM."""
        (information_vectors, _), informations = self.evidence(scores), self.informations
        means, covariances = np.empty_like(information_vectors), np.zeros_like(informations)
        total_covariance = np.zeros_like(self.signal)
        for present, genes in _patterns(scores):
            covariance, _ = _posterior(self.signal, informations[present].sum(axis=0))
            means[genes] = information_vectors[genes] @ covariance
            covariances[present] += len(genes) * covariance
            total_covariance += len(genes) * covariance
        signal = (means.T @ means + total_covariance + _PRIOR_GENES * smooth) / (
            len(means) + _PRIOR_GENES
        )
        noises = []
        for matrix, view, covariance in zip(scores, self.views, covariances, strict=True):
            residuals = (matrix - means @ view.T)[np.isfinite(matrix[:, 0])]
            scatter = residuals.T @ residuals + view @ covariance @ view.T
            usual = max(np.trace(scatter) / max(residuals.size, 1), 1e-4) if residuals.size else 1
            scatter = _MOST_NOISE_CORRELATION * scatter + (1 - _MOST_NOISE_CORRELATION) * np.diag(
                np.diag(scatter)
            )
            noises.append(
                (scatter + _PRIOR_GENES * usual * np.eye(len(view)))
                / (len(residuals) + _PRIOR_GENES)
            )
        return _Model(self.views, noises, signal)


def _posterior(prior: Floats, information: Floats) -> tuple[Floats, float]:
    """The posterior covariance, and the log of the factor by which the data shrank its volume."""
    shrinkage = np.eye(len(prior)) + prior @ information
    return np.linalg.solve(shrinkage, prior).astype(float, copy=False), float(
        np.linalg.slogdet(shrinkage)[1]
    )


@dataclass(frozen=True)
class Template:
    """A `Merge` on a regular axis."""

    times: Floats
    order: list[int]
    distances: list[Floats]
    model: _Model
    grid: Floats
    kept: slice
    """The part of the grid that enough experiments cover."""
    positions: list[Floats]

    @cached_property
    def shares(self) -> Floats:
        informations = self.model.informations
        covariance, _ = _posterior(self.model.signal, informations.sum(axis=0))
        influence: Floats = np.einsum(
            "ij,eji->e", covariance[self.kept], informations[:, :, self.kept]
        ).clip(0)
        return influence / float(influence.sum())

    @property
    def outside(self) -> list[int]:
        first, last = self.grid[self.kept][[0, -1]]
        return [int(((at < first - 0.5) | (at > last + 0.5)).sum()) for at in self.positions]

    def _profiles(self, scores: list[Floats]) -> Floats:
        """On the whole grid. An unusual shape is kept where the experiments agree on it."""
        (information_vectors, sizes), informations = (
            self.model.evidence(scores),
            self.model.informations,
        )
        free = self.model.signal + smoothness(3 * self.grid) / 2
        points = np.array([len(view) - 1 for view in self.model.views])
        profiles = np.empty_like(information_vectors)
        for present, genes in _patterns(scores):
            information, vectors = informations[present].sum(axis=0), information_vectors[genes]
            usual, usual_cost = _posterior(self.model.signal, information)
            unusual, unusual_cost = _posterior(free, information)
            as_usual, as_unusual = vectors @ usual, vectors @ unusual
            left = [
                np.maximum(sizes[genes] - (vectors * fit).sum(axis=1), 1e-9)
                for fit in (as_usual, as_unusual)
            ]
            # The likelihood ratio with each gene's own noise level, so that noise is not a shape.
            log_odds = (
                points[present].sum() * np.log(left[0] / left[1]) - unusual_cost + usual_cost
            ) / 2
            share = (1 + np.tanh((log_odds + np.log(_UNUSUAL_GENES)) / 2)[:, None]) / 2
            profiles[genes] = as_usual + share * (as_unusual - as_usual)
        centred: Floats = profiles - profiles[:, self.kept].mean(axis=1, keepdims=True)
        return centred

    def apply(self, scores: list[Floats]) -> Floats:
        return self._profiles(scores)[:, self.kept]

    def _aligned(self, scores: Floats, positions: Floats, profiles: Floats) -> Floats:
        places, groups, counts = np.unique(positions, return_inverse=True, return_counts=True)
        grid = self.grid[self.kept]
        onto_grid = _interpolation(grid, places)[:, groups] / counts[groups]
        # An experiment's z-scores are about its own window's mean, which is put back.
        level = profiles @ _interpolation(positions, self.grid).mean(axis=0)
        reaches = (grid >= places[0] - 0.5) & (grid <= places[-1] + 0.5)
        return np.where(reaches, scores @ onto_grid.T + level[:, None], np.nan)

    def explain(self, scores: list[Floats]) -> Fused:
        whole, pairs = self._profiles(scores), zip(scores, self.positions, strict=True)
        profiles = whole[:, self.kept]
        aligned = [self._aligned(matrix, positions, whole) for matrix, positions in pairs]
        squares, weights = np.zeros(profiles.shape), np.zeros(profiles.shape)
        for own, share in zip(aligned, self.shares + 1e-9, strict=True):
            squares += share * np.fmax((own - profiles) ** 2, 0)
            weights += share * np.isfinite(own)
        return Fused(profiles, aligned, np.sqrt(squares / np.where(weights > 0, weights, np.nan)))


def _axis(placement: Placement) -> tuple[Floats, slice]:
    first, last = (
        np.array([positions[end] for positions in placement.positions]) for end in (0, -1)
    )
    grid = (
        np.arange(
            np.floor(first.min() * _POINTS_PER_STEP), np.ceil(last.max() * _POINTS_PER_STEP) + 1
        )
        / _POINTS_PER_STEP
    )
    slack = 0.5 / _POINTS_PER_STEP
    cover = ((grid[:, None] >= first - slack) & (grid[:, None] <= last + slack)) @ np.minimum(
        placement.weights, _CONVINCING
    )
    in_reference = (grid >= first[placement.reference]) & (grid <= last[placement.reference])
    covered = np.flatnonzero((cover >= _LEAST_COVER * cover.max()) | in_reference)
    return grid, slice(covered[0], covered[-1] + 1)


def merge_template(
    scores: list[Floats], times: list[Floats], threads: int | None = None
) -> Template:
    fitted = [matrix[:: -(-len(matrix) // _MOST_FITTED_GENES)] for matrix in scores]
    complete, distances = [np.nan_to_num(matrix) for matrix in fitted], np.zeros((len(scores),) * 2)
    distances[np.triu_indices(len(scores), 1)] = pdist(
        complete, "dtw", normalize=True, threads=threads
    )
    distances += distances.T
    placement = place(complete, times, distances)
    grid, kept = _axis(placement)
    views = [_interpolation(positions, grid) for positions in placement.positions]
    # EM starts from the noise that each experiment's distances to the others imply.
    implied = 2 * (distances**2).sum(axis=1) / (len(scores) - 1) / len(fitted[0])
    noises = [
        np.eye(len(view)) * level
        for view, level in zip(views, implied.clip(1e-4, 0.5), strict=True)
    ]
    smooth = smoothness(grid) / 2
    model = _Model([view - view.mean(axis=0) for view in views], noises, smooth)
    for _ in range(_ROUNDS):
        model = model.improved(fitted, smooth)
    model = replace(model, noises=[_CAUTION * noise for noise in model.noises])
    axis = placement.clock.time(grid[kept])
    # Another experiment may start earlier in the process, but none before its own clock does.
    axis += max(min(clock[0] for clock in times) - axis[0], 0)
    return Template(
        axis, nearest_chain(distances), [distances], model, grid, kept, placement.positions
    )
