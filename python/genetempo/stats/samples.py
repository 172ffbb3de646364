"""The samples of one or more courses as a linear model sees them, and its moderated fit."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from genetempo.data.scale import PSEUDOCOUNT, size_factors
from genetempo.data.summaries import group_means
from genetempo.kernels.linear_model import least_squares
from genetempo.preprocess.filtering import is_flat
from genetempo.results.notes import Note
from genetempo.stats.bases import indicators
from genetempo.stats.moderation import Variances, moderate
from genetempo.stats.tails import corrected

if TYPE_CHECKING:
    from collections.abc import Sequence

    from genetempo._typing import Floats, Indices, Mask
    from genetempo.data.course import TimeCourse

# With fewer, the counts are too coarse for an F distribution.
FEWEST_READS = 10
_LEAST_DISPERSION = 1e-4
_SAMPLED_GENES = 1000


class ModelFit(NamedTuple):
    """A value or a row for each gene; NaN for one that cannot be tested."""

    coefficients: Floats
    """Of the tested terms."""
    statistic: Floats
    pvalue: Floats
    variances: Variances
    last_covariance: Floats
    """Of the last two coefficients: the first's variance, their covariance, the second's."""
    notes: list[Note]


@dataclass(frozen=True)
class Samples:
    """Genes x samples in log2. The other arrays have an entry per sample."""

    logs: Floats
    times: Floats
    condition: Indices
    series: Indices
    """What has a level of its own: a culture that was followed over time, or else the course."""
    exposures: Floats | None
    """For counts, genes x samples: what each was divided by before its log."""
    has_levels: bool
    faults: dict[str, Mask]
    """Why some genes cannot be tested."""

    @classmethod
    def of(cls, courses: Sequence[TimeCourse]) -> Samples:
        """The courses have the same genes. Samples without any value are left out."""
        courses = [_without_empty_samples(course) for course in courses]
        measured = [course._measured for course in courses]
        values = np.hstack([own.values for own in measured])
        condition = np.arange(len(courses)).repeat([len(own.times) for own in measured])
        series = np.concatenate([_series(course) for course in courses])
        faults, exposures = {"flat or empty": is_flat(values) | np.isnan(values).all(axis=1)}, None
        if all(course.scale == "counts" for course in courses):
            depths = _common_depths(courses)
            faults = {
                f"under {FEWEST_READS} reads": np.nansum(values, axis=1) < FEWEST_READS
            } | faults
            exposures = (
                depths * _relative_levels(values / depths, condition)
                if len(courses) > 1
                else np.broadcast_to(depths, values.shape)
            )
            logs = np.log2(np.maximum(values, 0) / exposures + PSEUDOCOUNT)
        else:
            logs = np.hstack([course.logged().measurements for course in courses])
        return cls(
            logs,
            np.concatenate([own.times for own in measured]),
            condition,
            np.unique(condition * len(series) + series, return_inverse=True)[1],
            exposures,
            all(course.scale != "log_ratio" for course in courses),
            faults,
        )

    @property
    def levels(self) -> Floats:
        """The design's columns for the level of each series."""
        return np.column_stack([np.ones(len(self.times)), indicators(self.series)])

    def _weights(self, rows: Indices, fitted: Floats, full: Floats) -> Floats | None:
        """One over the variance of a negative binomial's log, at the mean under the null."""
        if self.exposures is None or not len(rows):
            return None
        logs, exposures = self.logs[rows], self.exposures[rows]
        means = np.maximum(np.exp2(fitted) - PSEUDOCOUNT, 1)
        covered = np.argsort(-means[:, 0])[: min(_SAMPLED_GENES, len(logs) // 4 + 1)]
        variances = least_squares(logs[covered], full).residual / max(len(full) - full.shape[1], 1)
        poisson = (1 / (means[covered] * exposures[covered])).mean(axis=1)
        dispersion = max(np.median(variances * np.log(2) ** 2 - poisson), _LEAST_DISPERSION)
        weights: Floats = (means + PSEUDOCOUNT) ** 2 / (
            means * (1 / exposures + dispersion * means)
        )
        return weights

    def fit(self, null: Floats, tested: Floats) -> ModelFit:
        """The moderated F test of the `tested` columns, beyond the `null` ones."""
        full, faults = np.hstack([null, tested]), dict(self.faults)
        rows = np.flatnonzero(~np.any(list(faults.values()), axis=0))
        logs = self.logs[rows]
        under_null = least_squares(logs, null).coefficients @ null.T
        weights = self._weights(rows, under_null, full)
        fit = least_squares(logs, full, weights)
        observed, is_fitted = np.isfinite(logs).sum(axis=1), np.isfinite(fit.explained)
        df, terms = observed - is_fitted.sum(axis=1), is_fitted[:, null.shape[1] :].sum(axis=1)
        kept = (df > 0) & (terms > 0)
        faults["too few values"] = np.isin(np.arange(len(self.logs)), rows[~kept])
        if not kept.any():
            raise ValueError(f"no gene can be tested: {'; '.join(_left_out(faults))}")
        levels = (np.nansum(logs, axis=1) / observed)[kept] if self.has_levels else None
        variances = moderate(fit.residual[kept], df[kept].astype(float), levels)
        explained = np.nansum(fit.explained[kept, null.shape[1] :], axis=1)

        def of_all(values: Floats) -> Floats:
            whole = np.full((len(self.logs), *values.shape[1:]), np.nan)
            whole[rows[kept]] = values
            return whole

        statistic, pvalue = variances.f_test(explained, terms[kept])
        residuals = np.nan_to_num(logs - under_null) * (1 if weights is None else np.sqrt(weights))
        pvalue = corrected(pvalue, residuals[kept], tested, levels)
        return ModelFit(
            of_all(fit.coefficients[kept, null.shape[1] :]),
            of_all(statistic),
            of_all(pvalue),
            Variances(*map(of_all, variances)),
            of_all(fit.last_covariance[kept] * variances.variance[:, None]),
            _left_out(faults),
        )


def _left_out(faults: dict[str, Mask]) -> list[Note]:
    notes, counted = [], np.False_
    for reason, genes in faults.items():
        if count := (genes & ~counted).sum():
            text = f"could not test {count:,} genes: {reason}"
            notes.append(Note(text, "left_out", count=count, reason=reason))
        counted = counted | genes  # type: ignore[assignment]
    return notes


def _without_empty_samples(course: TimeCourse) -> TimeCourse:
    empty = np.isnan(course.measurements).all(axis=0)
    if course.scale == "counts" and len(course.genes) > 1:
        empty |= ~(course.measurements > 0).any(axis=0)
    if empty.all():
        raise ValueError(f"{course.name or 'the course'} has no values")
    return course.take_samples(~empty) if empty.any() else course


def _series(course: TimeCourse) -> Indices:
    """Labelled replicates, if each was sampled at most of the times; else all are one series."""
    measured = course._measured
    labels = np.unique(measured.replicates or [0] * len(measured.times), return_inverse=True)[1]
    covered = np.bincount(np.unique(np.c_[labels, measured.columns], axis=0)[:, 0])
    return labels if 2 * covered.min() > max(len(course.times), 2) else np.zeros_like(labels)


def _relative_levels(counts: Floats, condition: Indices) -> Floats:
    """Each gene's level in the sample's condition, over its geometric mean in all.

    The pseudocount flattens a fainter profile more, so conditions are brought to one level first.
    """
    levels = group_means(counts, condition, axis=1)
    levels = np.log(np.nan_to_num(levels).clip(0) + 1 / len(condition))
    return np.asarray(np.exp(levels - levels.mean(axis=1, keepdims=True))[:, condition])


def _common_depths(courses: Sequence[TimeCourse]) -> Floats:
    """Each course's own depths, scaled so that the courses' usual gene has one level."""
    own = [np.asarray(course._measured.sample_depths) for course in courses]
    if len(own) == 1:
        return own[0]
    sums = [
        np.nansum(c.measurements / depths, axis=1) / len(depths)
        for c, depths in zip(courses, own, strict=True)
    ]
    between = size_factors(np.column_stack(sums))
    return np.concatenate([depths * factor for depths, factor in zip(own, between, strict=True)])
