"""`GaussianHMM`, under hmmlearn's names and conventions."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.utils import check_random_state

from genetempo._typing import Floats
from genetempo.hmm.estimator import HMMEstimator
from genetempo.kernels import hmm
from genetempo.kernels.arguments import as_count, as_matrix

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

# The floor is lowered to this share of the data's variance, for data in small units.
_HIGHEST_RELATIVE_FLOOR = 0.01


class GaussianHMM(HMMEstimator):
    """A hidden Markov model with diagonal Gaussian emissions.

    The arguments up to `implementation` are hmmlearn's, with its defaults. Unlike there, NaN is a
    missing value, `min_covar` holds throughout training, a state that is never visited keeps its
    parameters, and `monitor_.converged` is False when `n_iter` stopped the training.

    Args:
        n_components: The number of states.
        covariance_type: Only "diag".
        min_covar: The least variance, or 1% of the data's variance if that is less.
        params: What `fit` trains: s(tart), t(ransitions), m(eans), c(ovariances).
        init_params: What `fit` initialises, in the same letters. A zero that you put in
            `startprob_` or `transmat_` stays.
        implementation: Accepted and not needed: scaling is used wherever it is exact.
        end_states: The states in which a sequence may end; by default all.
        frozen_states: The states whose means and variances `fit` leaves alone.
        threads: At most this many; the result does not depend on it.

    Example:
        >>> X = np.repeat([0.0, 5.0], 20)[:, None] + np.sin(np.arange(40))[:, None] / 10
        >>> sorted(gt.GaussianHMM(2, random_state=0).fit(X).means_.round().ravel().tolist())
        [0.0, 5.0]
    """

    def __init__(
        self,
        n_components: int = 1,
        covariance_type: str = "diag",
        min_covar: float = 1e-3,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        means_prior: ArrayLike = 0,
        means_weight: ArrayLike = 0,
        covars_prior: ArrayLike = 1e-2,
        covars_weight: ArrayLike = 1,
        algorithm: str = "viterbi",
        random_state: Any = None,
        n_iter: int = 10,
        tol: float = 1e-2,
        verbose: bool = False,
        params: str = "stmc",
        init_params: str = "stmc",
        implementation: str = "log",
        *,
        end_states: ArrayLike | None = None,
        frozen_states: ArrayLike = (),
        threads: int | None = None,
    ) -> None:
        self.n_components, self.covariance_type = n_components, covariance_type
        self.min_covar = min_covar
        self.startprob_prior, self.transmat_prior = startprob_prior, transmat_prior
        self.means_prior, self.means_weight = means_prior, means_weight
        self.covars_prior, self.covars_weight = covars_prior, covars_weight
        self.algorithm, self.random_state = algorithm, random_state
        self.n_iter, self.tol, self.verbose = n_iter, tol, verbose
        self.params, self.init_params, self.implementation = params, init_params, implementation
        self.end_states, self.frozen_states, self.threads = end_states, frozen_states, threads

    def _end_states(self) -> ArrayLike | None:
        return self.end_states

    def _parameter_count(self) -> int:
        states, dimensions = np.shape(self.means_)
        return int(states**2 - 1 + 2 * states * dimensions)

    def _check_settings(self) -> int:
        if self.covariance_type != "diag":
            raise ValueError(f"covariance_type must be 'diag', not {self.covariance_type!r}")
        states = as_count(self.n_components, "n_components")
        if states > hmm.MOST_STATES:
            raise ValueError(f"n_components can be up to {hmm.MOST_STATES}, not {states}")
        return states

    def _model(self) -> hmm.Model:
        states, model = self._check_settings(), super()._model()
        if np.size(model.start) != states:
            raise ValueError(f"startprob_ must have n_components = {states} values")
        return model

    def _initialize(self, X: Floats, variance: Floats) -> None:
        """Draws in hmmlearn's order, so that a `random_state` gives the same start."""
        states, random = self.n_components, check_random_state(self.random_state)

        def is_needed(letter: str, attribute: str) -> bool:
            return letter in self.init_params or not hasattr(self, attribute)

        if is_needed("s", "startprob_"):
            self.startprob_ = random.dirichlet(np.full(states, 1 / states))
        if is_needed("t", "transmat_"):
            self.transmat_ = random.dirichlet(np.full(states, 1 / states), size=states)
        if is_needed("m", "means_"):
            from sklearn.cluster import KMeans

            if len(X) < states:
                raise ValueError(f"{len(X)} observations are too few to start {states} states")
            complete = np.where(np.isnan(X), np.nanmean(X, axis=0), X)
            clusters = KMeans(states, random_state=self.random_state, n_init=10).fit(complete)
            self.means_ = clusters.cluster_centers_
        if is_needed("c", "_covars_"):
            self.covars_ = np.tile(variance + self.min_covar, (states, 1))

    def fit(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Self:
        """Trains by Baum-Welch. `monitor_` then holds the history and why it stopped."""
        states, points = self._check_settings(), as_matrix(X, "X")
        variance = hmm.variances(points)
        self._initialize(points, variance)
        floor = np.minimum(
            self.min_covar, _HIGHEST_RELATIVE_FLOOR * np.where(variance, variance, np.inf)
        )
        free = ~hmm.state_mask(self.frozen_states, states, "frozen_states")
        training = hmm.Training(
            iterations=as_count(self.n_iter, "n_iter", least=0),
            tolerance=self.tol,
            start="s" in self.params,
            transitions="t" in self.params,
            means=(free & ("m" in self.params)).tolist(),
            variances=(free & ("c" in self.params)).tolist(),
            variance_floor=np.maximum(floor, 1e-300).tolist(),
        )
        priors = hmm.Priors(*(getattr(self, name) for name in hmm.Priors._fields))
        trained = hmm.baum_welch(points, lengths, self._model(), training, priors, self.threads)
        self._adopt(trained, self.tol, self.n_iter)
        if self.verbose:
            for number, log_likelihood in enumerate(trained.history, 1):
                print(f"{number:>10} {log_likelihood:>16.8f}", file=sys.stderr)
        return self
