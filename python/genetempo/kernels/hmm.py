"""Forward-backward, Viterbi and Baum-Welch."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from genetempo._core import (
    baum_welch as core_baum_welch,
    forward_backward as core_forward_backward,
    viterbi as core_viterbi,
)
from genetempo._typing import Floats, Mask
from genetempo.kernels.arguments import allocate, as_floats, as_matrix
from genetempo.kernels.settings import Control, control

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

# The engine keeps about 400 bytes for every allowed transition.
MOST_STATES = 500


class Posteriors(NamedTuple):
    """The log-likelihood of all sequences, and observations x states.

    An impossible sequence makes the first minus infinity, and has NaN in the second.
    """

    log_likelihood: float
    posteriors: Floats


class BestPath(NamedTuple):
    """The joint log-probability of the observations and the most probable states, and those.

    An impossible sequence makes the first minus infinity, and has -1 in the second.
    """

    log_probability: float
    states: NDArray[np.int64]


class Model(NamedTuple):
    """Without `means`, observations are log-emissions.

    The means of those kinds are rates, or the symbols' probabilities. `variances` are states x
    dimensions, or for full and tied kinds a matrix per state.
    """

    start: ArrayLike
    transitions: ArrayLike
    end_states: ArrayLike | None = None
    means: ArrayLike | None = None
    variances: ArrayLike | None = None
    kind: str = "diag"


class Training(NamedTuple):
    """`start` and `transitions` say whether to train them; `means` and `variances`, per state."""

    iterations: int
    tolerance: float
    start: bool
    transitions: bool
    means: list[bool]
    variances: list[bool]
    variance_floor: list[float]


class Priors(NamedTuple):
    """hmmlearn's, each broadcast to its parameter's shape. The defaults are no priors."""

    startprob_prior: ArrayLike = 1
    transmat_prior: ArrayLike = 1
    means_prior: ArrayLike = 0
    means_weight: ArrayLike = 0
    covars_prior: ArrayLike = 0
    covars_weight: ArrayLike = 1


class Trained(NamedTuple):
    start: Floats
    transitions: Floats
    means: Floats
    variances: Floats
    history: list[float]
    converged: bool


class Problem(NamedTuple):
    """What the compiled engine takes."""

    observations: Floats
    lengths: NDArray[np.uintp]
    start: list[float]
    transitions: list[float]
    may_end: list[bool]
    emitter: tuple[str, list[float], list[float]] | None
    control: Control


def as_lengths(lengths: ArrayLike | None, rows: int) -> NDArray[np.uintp]:
    given = as_floats([rows] if lengths is None else lengths, "lengths").ravel()
    if not ((given >= 1) & (given == np.floor(given))).all():
        raise ValueError("every sequence needs a whole number of observations, at least 1")
    if given.sum() != rows:
        raise ValueError(f"lengths sum to {given.sum():g}, but there are {rows} observations")
    return given.astype(np.uintp)


def state_mask(chosen: ArrayLike, states: int, name: str) -> Mask:
    """From state numbers, or from a flag per state."""
    mask, given = np.zeros(states, bool), np.asarray(chosen)
    try:
        mask[given if given.size else []] = True
    except IndexError:
        raise ValueError(f"{name} must be state numbers under {states}, or a flag each") from None
    return mask


def _shaped(value: ArrayLike, shape: tuple[int, ...], name: str) -> list[float]:
    array = as_floats(value, name)
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    return array.ravel().tolist()


def _shapes(model: Model, states: int, columns: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Those of the means and of the variances."""
    if model.kind == "categorical":
        return (states, as_floats(model.means, "emissionprob").shape[-1]), (0,)
    variances = {
        "poisson": (0,),
        "full": (states, columns, columns),
        "tied": (states, columns, columns),
    }
    return (states, columns), variances.get(model.kind, (states, columns))


def _problem(X: ArrayLike, lengths: ArrayLike | None, model: Model, threads: int | None) -> Problem:
    rows = as_matrix(X, "log_emissions" if model.means is None else "X")
    start = as_floats(model.start, "startprob").ravel()
    states, ends = len(start), model.end_states
    if states > MOST_STATES:
        raise ValueError(f"a model can have up to {MOST_STATES} states, not {states}")
    emitter = None
    if model.means is not None:
        means, variances = _shapes(model, states, rows.shape[1])
        name = {"poisson": "lambdas", "categorical": "emissionprob"}.get(model.kind, "means")
        spreads = () if model.variances is None else model.variances
        emitter = (
            model.kind,
            _shaped(model.means, means, name),
            _shaped(spreads, variances, "covars"),
        )
    return Problem(
        rows,
        as_lengths(lengths, len(rows)),
        start.tolist(),
        _shaped(model.transitions, (states, states), "transmat"),
        [True] * states if ends is None else state_mask(ends, states, "end_states").tolist(),
        emitter,
        control(threads),
    )


def posteriors(
    X: ArrayLike, lengths: ArrayLike | None, model: Model, threads: int | None
) -> Posteriors:
    problem = _problem(X, lengths, model, threads)
    shape = len(problem.observations), len(problem.start)
    out = allocate(shape, np.float64, "pass fewer sequences at a time")
    return Posteriors(float(core_forward_backward(problem, out).sum()), out)


def check(model: Model, columns: int) -> None:
    """Raises what any use of the model would."""
    best_path(np.full((1, columns), np.nan), None, model, 1)


def best_path(
    X: ArrayLike, lengths: ArrayLike | None, model: Model, threads: int | None
) -> BestPath:
    problem = _problem(X, lengths, model, threads)
    states = np.empty(len(problem.observations), np.int64)
    return BestPath(float(core_viterbi(problem, states).sum()), states)


def baum_welch(
    X: ArrayLike,
    lengths: ArrayLike | None,
    model: Model,
    training: Training,
    priors: Priors,
    threads: int | None,
) -> Trained:
    problem = _problem(X, lengths, model, threads)
    states = len(problem.start)
    of_means, of_variances = _shapes(model, states, problem.observations.shape[1])
    shapes = [(states,), (states, states), of_means, of_means, of_variances, of_variances]
    flat = []
    for (name, prior), shape in zip(priors._asdict().items(), shapes, strict=True):
        try:
            flat.append(np.broadcast_to(as_floats(prior, name), shape).ravel().tolist())
        except ValueError:
            raise ValueError(f"{name} must be a number or have shape {shape}") from None
    (*fields, history), converged = core_baum_welch(problem, training, flat)
    start, transitions, means, variances = map(
        np.reshape, fields, [*shapes[:3], of_variances], strict=True
    )
    return Trained(start, transitions, means, variances, history, converged)


def forward_backward(
    log_emissions: ArrayLike,
    startprob: ArrayLike,
    transmat: ArrayLike,
    lengths: ArrayLike | None = None,
    *,
    end_states: ArrayLike | None = None,
    threads: int | None = None,
) -> Posteriors:
    """The likelihood and the states' posteriors, for any emission model.

    Args:
        log_emissions: Observations x states, sequences one after another. NaN counts as 0, so a
            row of NaN is a missing observation.
        startprob: The probability of starting in each state.
        transmat: From each state to each. Zeros cost no time.
        lengths: Of the sequences; by default there is one.
        end_states: The states in which a sequence may end; by default all.
        threads: At most this many; the result does not depend on it.

    Returns:
        The `log_likelihood`, and the `posteriors`: observations x states.

    Example:
        >>> gt.forward_backward(np.log([[0.9, 0.1]]), [0.5, 0.5], np.eye(2)).posteriors
        array([[0.9, 0.1]])
    """
    return posteriors(log_emissions, lengths, Model(startprob, transmat, end_states), threads)


def viterbi(
    log_emissions: ArrayLike,
    startprob: ArrayLike,
    transmat: ArrayLike,
    lengths: ArrayLike | None = None,
    *,
    end_states: ArrayLike | None = None,
    threads: int | None = None,
) -> BestPath:
    """The most probable states, ties to the lower. The arguments are `forward_backward`'s.

    Returns:
        The path's `log_probability`, and its `states`.

    Example:
        >>> gt.viterbi(np.log([[0.9, 0.1], [0.1, 0.9]]), [1, 0], [[0.5, 0.5], [0, 1]]).states
        array([0, 1])
    """
    return best_path(log_emissions, lengths, Model(startprob, transmat, end_states), threads)


def variances(X: Floats) -> Floats:
    """Each dimension's sample variance over its observed values, which must exist."""
    # NumPy sums down the columns of a narrow table many times slower than along rows.
    columns = np.ascontiguousarray(X.T)
    if columns.size == 0:
        raise ValueError(f"X needs observations and dimensions, not the shape {X.shape}")
    if np.isfinite(columns).all():
        observed = list(columns)
    elif np.isinf(columns).any():
        row, column = np.argwhere(np.isinf(X))[0]
        raise ValueError(f"infinite value in X at row {row}, column {column}")
    else:
        observed = [column[~np.isnan(column)] for column in columns]
    if empty := [dimension for dimension, column in enumerate(observed) if not column.size]:
        raise ValueError(f"column {empty[0]} of X has no values")
    with np.errstate(over="ignore", invalid="ignore"):
        result = np.array([column.var(ddof=min(1, column.size - 1)) for column in observed])
    if not np.isfinite(result).all():
        raise ValueError("the values of X are too large to square")
    return result
