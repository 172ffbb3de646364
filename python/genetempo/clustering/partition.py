"""`cluster`: chooses the method and the number of clusters, and numbers them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Unpack, get_args

import numpy as np
import pandas as pd

from genetempo._typing import ClusterMethod, MetricOptions
from genetempo.clustering import centres
from genetempo.clustering.matrix import DistanceMatrix
from genetempo.clustering.profiles import conditions_of, peak_times, rows_of
from genetempo.data.scale_detection import detect_scale
from genetempo.data.summaries import thinned
from genetempo.kernels.arguments import as_count, as_seed
from genetempo.kernels.pairwise import canonical, cdist, metrics
from genetempo.kernels.settings import settings
from genetempo.preprocess.rows import Rows
from genetempo.results.notes import Note
from genetempo.results.result import recorded

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from genetempo._typing import Floats, Indices, Metric, ScaleChoice, Seed

METHODS = get_args(ClusterMethod)
LEFT_OUT = -1
_MOST_TO_CHOOSE_ON = 2000
_MOST_CHOSEN_CLUSTERS = 12
_FEWEST_ROWS_PER_CLUSTER = 5
_MOST_CLUSTERS = 5000
_SILHOUETTE_ROWS = 700
# Times an equal share of membership.
_BARELY_MORE = 1.25
_DISTANCES = ("manhattan", "chebyshev", "minkowski", "dtw")


def by_size(labels: Indices) -> Indices:
    """Numbers the clusters from 0, largest first."""
    _, first, groups, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.lexsort((first, -sizes)).argsort()[groups]


def _method(given: str | None, metric: str, rows: Rows) -> str:
    has_means = metric in (*centres.METRICS, "dtw")
    if given is None:
        is_of_genes = bool(conditions_of(rows.columns)) or len(rows.ids) > 10 * len(rows.columns)
        return "kmeans" if has_means and is_of_genes else "kmedoids"
    name = {"hierarchical": "average", "k-medoids": "kmedoids", "k-means": "kmeans"}.get(
        given, given
    )
    if name not in METHODS:
        raise ValueError(f"unknown method {given!r}; choose from {', '.join(METHODS)}")
    if (name == "kmeans" and not has_means) or (name == "fuzzy" and metric not in centres.METRICS):
        raise ValueError(f'{name} has no centres under {metric}; use method="kmedoids"')
    return name


def _by_separation(
    values: Floats, metric: str, seed: int, notes: list[Note]
) -> tuple[int, dict[Any, Any]]:
    shape = (
        metric if metric in centres.METRICS else "euclidean" if metric in _DISTANCES else "pearson"
    )
    most = min(_MOST_CHOSEN_CLUSTERS, len(values) // _FEWEST_ROWS_PER_CLUSTER)
    k, found = centres.choose_count(
        centres.as_points(values, shape), most, seed, are_scores=shape in ("pearson", "spearman")
    )
    if k == 1:
        text = (
            "there are no clusters: no split separates the rows more than one of noise "
            "around a single shape"
        )
        notes.append(Note(text, "no_clusters", "warning"))
    return k, {"separations": found}


def partition(
    rows: Rows,
    k: int | None,
    metric: str,
    method: str | None,
    fuzzifier: float | None,
    seed: int,
    options: MetricOptions,
) -> tuple[pd.Series, Floats | None]:
    """The labels with their `attrs`; and rows x clusters of memberships, if the method has them."""
    metric = canonical(metric)
    name = _method(
        "kmedoids" if method is None and options and metric != "dtw" else method, metric, rows
    )
    if rows.columns.nlevels > 1 and metric in set(metrics()) - set(metrics(time_course=False)):
        raise ValueError(f"{metric} follows one course in time, and cannot join several conditions")
    flat = np.ones((1, rows.values.shape[1]))
    between_flat = cdist(flat, flat, metric, options, times=rows.times)
    usable, notes = rows.usable(allow_flat=bool(np.isfinite(between_flat).all()))
    count = None if k is None or k == "auto" else as_count(k, "k")  # type: ignore[comparison-overlap]
    if len(usable) < (fewest := max(count or 3, 2)):
        reasons = "".join(f" ({note})" for note in notes)
        raise ValueError(f"{len(usable)} usable rows are too few; {fewest} are needed{reasons}")
    if count and count > _MOST_CLUSTERS:
        raise ValueError(f"k can be up to {_MOST_CLUSTERS}, not {count}")

    values, has_centres = rows.values[usable], name in ("kmeans", "fuzzy")
    if fuzzifier is not None and name != "fuzzy":
        raise TypeError(f'fuzzifier is for method="fuzzy", not for {name}')
    sees_levels = metric in ("euclidean", "sqeuclidean", *_DISTANCES)
    if sees_levels and conditions_of(rows.columns) and detect_scale(values) != "log_ratio":
        values = values - np.nanmean(values, axis=1, keepdims=True)
        text = f"centred each gene, since {metric} would otherwise sort the genes by their level"
        notes.append(Note(text, "centred"))
    if has_centres and options and metric != "dtw":
        raise TypeError(f'{name} takes no option {next(iter(options))!r}; use method="kmedoids"')
    sample = np.sort(np.random.default_rng(seed).permutation(len(values))[:_MOST_TO_CHOOSE_ON])
    is_sampled, attrs = len(sample) < len(values), dict[Any, Any]()

    def matrix(of: Floats) -> DistanceMatrix:
        return DistanceMatrix(of, metric, "kmedoids" if has_centres else name, rows.times, options)

    if count is None and is_sampled:
        text = f"chose the number of clusters on {len(sample)} random rows"
        notes.append(Note(text, "k_from_sample", rows=len(sample)))
    if (
        count is None
        and (has_centres or conditions_of(rows.columns))
        and len(values) >= 4 * _FEWEST_ROWS_PER_CLUSTER
    ):
        count, attrs = _by_separation(values[sample], metric, seed, notes)
    elif count is None:
        trial, counts = (
            matrix(values[sample]),
            range(2, min(_MOST_CHOSEN_CLUSTERS, len(values) - 1) + 1),
        )
        attrs["silhouettes"] = widths = {
            own: trial.silhouette(trial.partition(own, seed)) for own in counts
        }
        count = max(widths, key=widths.__getitem__)

    if name == "fuzzy":
        attrs["fuzzifier"] = (
            centres.estimated_fuzzifier(*values.shape) if fuzzifier is None else fuzzifier
        )
    if not has_centres:
        distances = matrix(values)
        found = centres.Partition(distances.partition(count, seed))
        notes += distances.notes
        width = distances.silhouette(found.labels)
    else:
        if metric == "dtw":
            found = centres.around_barycenters(values, count, options, seed)
        else:
            found = centres.around_means(values, count, metric, attrs.get("fuzzifier"), seed)
        some = sample[thinned(len(sample), _SILHOUETTE_ROWS)]
        width = matrix(values[some]).silhouette(found.labels[some])

    numbers = by_size(found.labels)
    if conditions_of(rows.columns):
        peaks = peak_times(values, rows.columns, numbers)
        numbers = peaks.argsort(kind="stable").argsort()[numbers]
        attrs["peak_times"] = np.sort(peaks).tolist()
    labels, memberships = np.full(len(rows.ids), LEFT_OUT), None
    labels[usable] = numbers
    if found.memberships is not None:
        if count > 1 and np.median(found.memberships.max(axis=1)) < _BARELY_MORE / count:
            text = "the genes belong to all clusters alike, which so mean nothing; lower fuzzifier="
            notes.append(Note(text, "collapsed", "warning"))
        memberships = np.full((len(labels), numbers.max() + 1), np.nan)
        memberships[usable] = found.memberships[
            :, found.labels[np.unique(numbers, return_index=True)[1]]
        ]
    result = pd.Series(labels, rows.ids, name="cluster")
    result.attrs = {
        "k": int(numbers.max()) + 1,
        "method": name,
        "silhouette": width,
        "silhouettes": {count: width},
        **attrs,
        "notes": rows.notes + notes,
    }
    return result, memberships


@recorded
def cluster(
    X: Any,
    k: int | None = None,
    metric: Metric = "pearson",
    method: ClusterMethod | None = None,
    *,
    fuzzifier: float | None = None,
    times: ArrayLike | None = None,
    scale: ScaleChoice = "auto",
    rng: Seed = 0,
    threads: int | None = None,
    **options: Unpack[MetricOptions],
) -> pd.Series:
    """A cluster number for each row, from 0: by peak time in a course, and otherwise by size.

    A time course is brought to a log scale first, be it a `TimeCourse` or a DataFrame with times as
    its columns. Any other DataFrame is if it holds read counts, and an array only if `scale` asks.

    Args:
        X: An object per row: a `TimeCourse`, a DataFrame or an array. A list or mapping of courses
            is clustered jointly.
        k: The number of clusters; by default chosen, up to 12. It is 1 if there are none.
        metric: Any of `metrics()`.
        method: "kmeans", the default for a course or a long table if the metric has centres;
            "fuzzy", whose memberships `find_clusters` gives; "kmedoids", the default otherwise; or
            SciPy's linkage "average" (also "hierarchical"), "complete", "single", "weighted" or
            "ward".
        fuzzifier: For "fuzzy", above 1; by default estimated from the table's size.
        times: The time of each column, if X does not bring them.
        scale: What the values are; by default recognised. "log" keeps them as they are.
        rng: A seed or a NumPy generator.
        threads: At most this many; the result does not depend on it.
        **options: The metric's, as in `pdist`.

    Returns:
        The numbers by row. A row that is mostly missing, or has no distance under the metric, gets
        -1. `attrs` hold `k`, its `silhouette`, the `separations` or `silhouettes` of every k tried,
        a course's `peak_times`, and `notes`.

    Example:
        >>> gt.cluster([[1, 2, 4], [9, 5, 1], [2, 3, 6]], 2).tolist()
        [0, 1, 0]
    """
    with settings(threads=threads):
        return partition(
            rows_of(X, times, scale), k, metric, method, fuzzifier, as_seed(rng), options
        )[0]
