"""Tests whether each gene's aligned profiles agree between independent experiments.

The statistic sums the products of a gene's profiles over pairs of experiments. Genes are dealt into
two halves, and each half is tested under the placement, weights and shapes learnt from the other.
Profiles are first whitened by the covariance of the genes that do not agree, so that drift within
a culture and offsets of whole arrays count for nothing. The null shuffles each profile in time.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from genetempo.data.summaries import thinned, unit_rows
from genetempo.fusion.placement import place
from genetempo.fusion.shared_noise import matching, same_times, unmixing
from genetempo.fusion.sizing import gains_of, sizes_of
from genetempo.fusion.template import grid_of, view

if TYPE_CHECKING:
    from collections.abc import Iterator

    from genetempo._typing import Floats, Indices
    from genetempo.fusion.panel import Panel
    from genetempo.fusion.preparation import Prepared

_SHAPES = 8
# The null is pooled over the genes. With this many shuffles of each, one gene alone can pass.
_SHUFFLES, _FEWEST_DRAWS = 50, 20_000
_TYLER_ROUNDS, _WHITE_GENES = 5, 5
_MOST_NOISE_GENES = 2000
_CELLS_AT_ONCE = 2**16


@dataclass(frozen=True)
class _Experiments:
    """The independent experiments. Each list has an entry for each."""

    prepared: Prepared
    members: list[list[tuple[int, float]]]
    """The experiments that are summed into each, with weights that take out shared noise."""
    groups: Indices
    """For each experiment given, the independent one that it belongs to."""
    sizes: Floats
    times: list[Floats]
    reliabilities: list[Floats]
    distances: Floats
    reference: int

    @classmethod
    def of(cls, panel: Panel, prepared: Prepared) -> _Experiments:
        """One for each group: the mean of those that have its first member's times."""
        groups, times, anchors = panel.groups, prepared.times, panel.anchors
        firsts = np.unique(groups, return_index=True)[1]
        firsts[groups[panel.reference]] = panel.reference
        members = [
            [
                (int(other), float(np.copysign(1, np.vdot(anchors[first], anchors[other]))))
                for other in np.flatnonzero(groups == groups[first])
                if same_times(times[other], times[first])
            ]
            for first in firsts
        ]
        values = [prepared.values[first] for first in firsts]
        members = [
            [
                (at, row[group] * sign)
                for group in np.flatnonzero(row)
                for at, sign in members[group]
            ]
            for row in unmixing(panel.shared_noise[np.ix_(firsts, firsts)])
        ]
        return cls(
            prepared,
            members,
            groups,
            sizes_of(values, gains_of(values))[:, prepared.tested],
            [times[first] for first in firsts],
            [prepared.reliabilities[first][prepared.tested] for first in firsts],
            panel.distances[np.ix_(firsts, firsts)],
            int(groups[panel.reference]),
        )

    def scores(self, genes: Indices | slice) -> Iterator[Floats]:
        """One experiment at a time, since all of them at once would double a fusion's memory."""
        prepared = self.prepared
        for group, (members, times) in enumerate(zip(self.members, self.times, strict=True)):
            parts, measured = [], []
            for at, weight in members:
                part, own = weight * prepared.score(at, genes), prepared.times[at]
                parts.append(part if same_times(own, times) else part @ matching(own, times))
                if self.groups[at] == group:
                    measured.append(part.any(axis=1, keepdims=True))
            # A gene that an experiment lacks must not get the others' noise, negated.
            yield np.sum(parts, axis=0) * np.any(measured, axis=0)


def _whitener(noise: Floats) -> Floats:
    """By Tyler's estimate of the covariance, which no gene's size affects."""
    count, times = noise.shape
    whitener = np.eye(times)
    for _ in range(_TYLER_ROUNDS):
        scaled = noise / np.sqrt(((noise @ whitener) ** 2).sum(axis=1, keepdims=True) + 1e-18)
        # As if there were a few white genes more. The constant is put back as well.
        scatter = (times - 1) * scaled.T @ scaled + count / times + _WHITE_GENES * np.eye(times)
        sizes, directions = np.linalg.eigh(scatter / (count + _WHITE_GENES))
        whitener = directions / np.sqrt(sizes) @ directions.T
    return whitener


def _cross(profiles: list[Floats], loadings: list[Floats]) -> Floats:
    """Genes x draws: the sum of products over pairs. A loading is times x (shapes x draws)."""
    total = profiles[0] @ loadings[0]
    squares = np.zeros_like(total)
    for own, loading in zip(profiles[1:], loadings[1:], strict=True):
        part = own @ loading
        squares += total * part
        total += part
    return np.asarray(squares)


def _test_half(
    data: _Experiments, anchors: Indices, tested: Indices, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """The tested genes' statistics, and those of their shuffles."""
    placement = place(
        list(data.scores(anchors)),
        data.sizes[:, anchors],
        data.times,
        data.distances,
        data.reference,
    )
    grid = grid_of(placement.positions)
    views = [
        view(own, grid) * weight**0.5
        for own, weight in zip(placement.positions, placement.weights, strict=True)
    ]

    sampled = list(data.scores(thinned(len(data.prepared.tested), 2 * _MOST_NOISE_GENES)))
    total = sum(own @ onto for own, onto in zip(sampled, views, strict=True))
    whiteners = []
    for own, onto in zip(sampled, views, strict=True):
        seen = own @ onto
        # Without agreement, a profile is as likely to oppose the others as to follow them.
        whiteners.append(_whitener(own[np.einsum("gt,gt->g", seen, total - seen) < 0]))

    def whitened(genes: Indices) -> list[Floats]:
        parts = zip(data.scores(genes), whiteners, data.reliabilities, strict=True)
        return [
            unit_rows(own @ whitener) * weights[genes, None] for own, whitener, weights in parts
        ]

    placed = [own @ onto for own, onto in zip(whitened(anchors), views, strict=True)]
    total = np.sum(placed, axis=0)
    sizes, shapes = np.linalg.eigh(total.T @ total - sum(own.T @ own for own in placed))
    # The usual shapes count a little more. Counted by their size, they would hide all the others.
    shapes = (
        shapes[:, -_SHAPES:] * (sizes[-_SHAPES:].clip(0) / max(sizes[-1], 1e-300) + 1e-4) ** 0.125
    )
    loadings = [onto @ shapes for onto in views]
    loadings = [own - own.mean(axis=0) for own in loadings]

    profiles = whitened(tested)
    present = np.column_stack([own.any(axis=1) for own in profiles])
    scatters = np.array([(own.T @ own).ravel() / (len(own) - 1) for own in loadings])
    variances = np.triu(scatters @ scatters.T, 1)
    deviations = np.sqrt(np.einsum("ge,ge->g", present @ variances, present) + 1e-300)
    observed = _cross(profiles, loadings).sum(axis=1) / deviations

    shuffles = max(_SHUFFLES, _FEWEST_DRAWS // (2 * len(tested)))
    # Each gene is shuffled once on its own, and then all share the further shuffles.
    profiles = [random.permuted(own, axis=1).astype(np.float32) for own in profiles]
    orders = (
        random.permuted(np.tile(np.arange(len(own)), (shuffles, 1)), axis=1) for own in loadings
    )
    shuffled = [
        own[order].transpose(1, 2, 0).reshape(len(own), -1).astype(np.float32)
        for own, order in zip(loadings, orders, strict=True)
    ]
    step = max(_CELLS_AT_ONCE // shuffled[0].shape[1], 1)
    null = np.vstack(
        [
            _cross([own[start : start + step] for own in profiles], shuffled)
            .reshape(-1, shapes.shape[1], shuffles)
            .sum(axis=1)
            for start in range(0, len(tested), step)
        ]
    )
    is_testable = present.sum(axis=1) > 1
    return np.where(is_testable, observed, np.nan), (
        null[is_testable] / deviations[is_testable, None]
    ).ravel()


def test_agreement(
    panel: Panel, prepared: Prepared, ranking: Indices, anchors: int, seed: int
) -> tuple[Floats, Floats]:
    """Each gene's statistic and p-value. The first `anchors` of the `ranking` guide the
    placement."""
    statistic, pvalue = np.full((2, len(ranking)), np.nan)
    if len(ranking) < 2 or not panel.groups.any():
        return statistic, pvalue
    data, random, nulls = _Experiments.of(panel, prepared), np.random.default_rng(seed), []
    for half in (0, 1):
        tested = ranking[half::2]
        statistic[tested], null = _test_half(data, ranking[1 - half : anchors : 2], tested, random)
        nulls.append(null)
    null = np.sort(np.concatenate(nulls))
    # The shuffles are in single precision, and a tie must count as reached.
    reached = len(null) - null.searchsorted(statistic - 1e-5)
    return statistic, np.where(np.isnan(statistic), np.nan, (reached + 1) / (len(null) + 1))
