"""The default merge: the weighted mean of the placed experiments, less its noise.

Z-scores are about the mean of an experiment's own window, so each gets a level per gene too. They
are in that window's SD as well, so the less of the axis it covers, the more it takes the common
unit. The mean is then smoothed by the data alone: each of its principal shapes is shrunk by the
share of it that one experiment has and the others lack.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from genetempo.data.summaries import first_to_last, zscore
from genetempo.fusion.merge import Fused, nearest_chain
from genetempo.fusion.placement import place
from genetempo.fusion.sizing import gains_of, sizes_of
from genetempo.stats.clock import interpolation

if TYPE_CHECKING:
    from collections.abc import Iterator

    from genetempo._typing import Floats, Indices, Mask
    from genetempo.fusion.panel import Panel
    from genetempo.fusion.placement import Placement

_POINTS_PER_STEP = 2
# A shape keeps at least this much, since one gene may truly have what the rest lack.
_LEAST_KEPT = 0.5
# Past the reference, the axis goes on while this share of the most weight anywhere covers it.
_LEAST_COVER = 0.25


def patterns(scores: list[Floats]) -> Iterator[tuple[Mask, Indices]]:
    """Each set of experiments that is all that some genes have, with those genes."""
    present = np.column_stack([np.isfinite(matrix[:, 0]) for matrix in scores])
    if present.all():
        yield present[0], np.arange(len(present))
        return
    distinct, groups = np.unique(present, axis=0, return_inverse=True)
    genes = np.split(groups.argsort(kind="stable"), np.bincount(groups).cumsum()[:-1])
    yield from zip(distinct, genes, strict=True)


def grid_of(positions: list[Floats]) -> Floats:
    first, last = min(own[0] for own in positions), max(own[-1] for own in positions)
    points = np.arange(np.floor(first * _POINTS_PER_STEP), np.ceil(last * _POINTS_PER_STEP) + 1)
    return np.asarray(points / _POINTS_PER_STEP)


def reach(positions: Floats, grid: Floats) -> Mask:
    slack = 0.5 / _POINTS_PER_STEP
    return np.asarray((grid >= positions[0] - slack) & (grid <= positions[-1] + slack))


def view(positions: Floats, grid: Floats) -> Floats:
    """An experiment's times x the grid: it interpolates, and is 0 past the experiment's ends."""
    return np.asarray(interpolation(grid, positions).T * reach(positions, grid))


def _solver(covers: Floats, grid: Floats) -> Floats:
    """Takes weighted sums to the profile that fits them, given a level for each experiment.

    `covers` is experiments x grid: each one's weight where it reaches.
    """
    cover = covers.sum(axis=0)
    held = np.flatnonzero(cover)
    information = np.diag(cover) - covers.T @ (covers / covers.sum(axis=1, keepdims=True))
    # The small ridge centres the profile, whose own level nothing fixes.
    inverse = np.linalg.inv(information[np.ix_(held, held)] + 1e-6 * np.diag(cover[held]))
    solver = np.zeros((len(grid), len(grid)))
    solver[held] = inverse @ interpolation(grid, grid[held]).T
    return solver


@dataclass(frozen=True)
class Template:
    """A `Merge` on the reference's clock."""

    placement: Placement
    distances: list[Floats]
    weights: Floats
    gains: Floats
    smoother: Floats | None = None

    @property
    def order(self) -> list[int]:
        return nearest_chain(self.distances[0])

    @cached_property
    def _grid(self) -> Floats:
        return grid_of(self.placement.positions)

    @cached_property
    def _reaches(self) -> Mask:
        return np.array([reach(own, self._grid) for own in self.placement.positions])

    @cached_property
    def _views(self) -> list[Floats]:
        """Centred over each experiment's reach."""
        views = (view(own, self._grid) for own in self.placement.positions)
        return [
            own - np.outer(own.sum(axis=1) / on.sum(), on)
            for own, on in zip(views, self._reaches, strict=True)
        ]

    @cached_property
    def _covers(self) -> Floats:
        return np.asarray(self._reaches * self.weights[:, None])

    @cached_property
    def _kept(self) -> slice:
        cover = self._covers.sum(axis=0)
        covered = np.flatnonzero(
            (cover >= _LEAST_COVER * cover.max()) | self._reaches[self.placement.reference]
        )
        return slice(covered[0], covered[-1] + 1)

    @property
    def times(self) -> Floats:
        return self.placement.clock.time(self._grid[self._kept])

    @property
    def time_maps(self) -> list[Floats]:
        return [self.placement.clock.time(own) for own in self.placement.positions]

    @property
    def shares(self) -> Floats:
        covers = self._covers[:, self._kept]
        shares = (covers / np.maximum(covers.sum(axis=0), 1e-300)).sum(axis=1)
        return np.asarray(shares / shares.sum())

    @property
    def outside(self) -> list[int]:
        first, last = self._grid[self._kept][[0, -1]]
        return [
            int(((at < first - 0.5) | (at > last + 0.5)).sum()) for at in self.placement.positions
        ]

    def scores(self, values: list[Floats]) -> list[Floats]:
        uncovered = 1 - self._reaches[:, self._kept].mean(axis=1, keepdims=True)
        sizes = sizes_of(values, self.gains) ** uncovered
        return [zscore(own) * size[:, None] for own, size in zip(values, sizes, strict=True)]

    def _sums(self, scores: list[Floats]) -> Floats:
        parts = zip(scores, self._views, self.weights, strict=True)
        return np.asarray(sum(np.nan_to_num(own) @ (weight * view) for own, view, weight in parts))

    def _profiles(self, scores: list[Floats]) -> Floats:
        """On the whole grid."""
        profiles = self._sums(scores)
        for present, genes in patterns(scores):
            profiles[genes] = profiles[genes] @ _solver(self._covers[present], self._grid)
        if self.smoother is not None:
            profiles[:, self._kept] = profiles[:, self._kept] @ self.smoother
        return np.asarray(profiles - profiles[:, self._kept].mean(axis=1, keepdims=True))

    def apply(self, scores: list[Floats]) -> Floats:
        return self._where_measured(self._profiles(scores), scores)

    def _where_measured(self, whole: Floats, scores: list[Floats]) -> Floats:
        """On the kept axis; NaN before and after all the experiments that have the gene."""
        profiles = whole[:, self._kept].copy()
        for present, genes in patterns(scores):
            between = first_to_last(np.asarray(self._reaches[present].any(axis=0)))
            profiles[genes[:, None], ~between[self._kept]] = np.nan
        return profiles

    def explain(self, scores: list[Floats]) -> Fused:
        whole, aligned = self._profiles(scores), []
        profiles = self._where_measured(whole, scores)
        squares, weights = np.zeros(profiles.shape), np.zeros(profiles.shape)
        for matrix, own, on, weight in zip(
            scores, self._views, self._reaches, self.weights, strict=True
        ):
            level = whole @ (on / on.sum())
            aligned.append(
                np.where(on[self._kept], matrix @ own[:, self._kept] + level[:, None], np.nan)
            )
            squares += weight * np.fmax((aligned[-1] - profiles) ** 2, 0)
            weights += weight * np.isfinite(aligned[-1])
        return Fused(profiles, aligned, np.sqrt(squares / np.where(weights > 0, weights, np.nan)))


def _smoother(fused: Fused) -> Floats | None:
    """A Wiener filter. The noise is what leaving each experiment out says of the mean's error."""
    profiles, count = fused.profiles, len(fused.aligned)
    if len(profiles) < profiles.shape[1]:
        return None
    reaching = np.isfinite([own[0] for own in fused.aligned]).sum(axis=0).clip(1)
    moves = (np.nan_to_num(own - profiles) / reaching for own in fused.aligned)
    noise = np.asarray(sum(move.T @ move for move in moves)) * count / (count - 1)
    sizes, shapes = np.linalg.eigh(profiles.T @ profiles)
    signal = (1 - np.einsum("ik,ik->k", shapes, noise @ shapes) / sizes.clip(1e-9)).clip(0, 1)
    return np.asarray(shapes * (_LEAST_KEPT + (1 - _LEAST_KEPT) * signal) @ shapes.T)


def merge_template(values: list[Floats], times: list[Floats], panel: Panel) -> Template:
    """Fitted to these genes' logs. The experiments of one group count once."""
    gains, groups = gains_of(values), panel.groups
    scores = [np.nan_to_num(zscore(own)) for own in values]
    placement = place(scores, sizes_of(values, gains), times, panel.distances, panel.reference)
    # An experiment that the others predict poorly may be different as well as noisy.
    weights = np.sqrt(placement.weights / np.bincount(groups)[groups])
    template = Template(placement, [panel.distances], weights, gains)
    scores = list(map(np.nan_to_num, template.scores(values)))
    return replace(template, smoother=_smoother(template.explain(scores)))
