"""`GaussianHMM`, under hmmlearn's names and conventions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from genetempo._typing import Floats
from genetempo.hmm.estimator import BaumWelch, HMMEstimator
from genetempo.kernels import hmm
from genetempo.kernels.arguments import as_floats, as_matrix

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

# No variance falls under this share of the data's, so that a repeated value cannot take a state.
_RELATIVE_FLOOR = 1e-10
_TYPES = ("diag", "spherical", "full", "tied")


class GaussianEmissions(HMMEstimator):
    """Means and covariances under hmmlearn's names."""

    covariance_type = "diag"
    means_: Floats
    _covars_: Floats

    def _type(self) -> str:
        if self.covariance_type not in _TYPES:
            raise ValueError(
                f"covariance_type must be one of {', '.join(_TYPES)}, not {self.covariance_type!r}"
            )
        return self.covariance_type

    def _emitter(self) -> tuple[Floats, Floats, str]:
        check_is_fitted(self, ["means_", "_covars_"])
        means, own, kind = as_matrix(self.means_, "means_"), self._covars_, self._type()
        if kind == "tied":
            own = np.tile(own, (len(means), 1, 1))
        elif kind == "spherical":
            own = own.reshape(len(own), -1).mean(axis=1, keepdims=True).repeat(means.shape[1], 1)
        return means, own, kind

    def _adopt_emitter(self, means: Floats, variances: Floats) -> None:
        self.means_ = means
        self._covars_ = variances[0] if self.covariance_type == "tied" else variances

    @property
    def covars_(self) -> Floats:
        """States x dimensions x dimensions. It is set in the shape that its type has in
        hmmlearn."""
        own = self._emitter()[1] if hasattr(self, "means_") else self._covars_
        return own if own.ndim == 3 else own[..., None] * np.eye(own.shape[-1])

    @covars_.setter
    def covars_(self, covars: ArrayLike) -> None:
        given, kind = np.array(as_floats(covars, "covars_"), ndmin=1), self._type()
        if kind in ("diag", "spherical"):
            given = given.ravel() if kind == "spherical" and given.size == len(given) else given
            if given.ndim == 3 and np.count_nonzero(given) == given[..., 0].size:
                given = given.diagonal(axis1=1, axis2=2).copy()
            if given.ndim not in (2, 1 + (kind == "diag")) or not (given > 0).all():
                raise ValueError("covars_ must be positive variances, states x dimensions")
        else:
            given = (
                given[0]
                if kind == "tied" and given.ndim == 3 and (given == given[0]).all()
                else given
            )
            is_square = given.ndim == 2 + (kind == "full") and given.shape[-1] == given.shape[-2]
            if not (
                is_square and np.allclose(given, given.mT) and (np.linalg.eigvalsh(given) > 0).all()
            ):
                raise ValueError(f"{kind} covars_ must be symmetric, positive definite matrices")
        self._covars_ = given

    def _draw(self, state: int, random: np.random.RandomState) -> Any:
        means, variances, _ = self._emitter()
        if variances.ndim == 3:
            return random.multivariate_normal(means[state], variances[state])
        return means[state] + np.sqrt(variances[state]) * random.standard_normal(means.shape[1])


class GaussianHMM(GaussianEmissions, BaumWelch):
    """A hidden Markov model with Gaussian emissions.

    The arguments up to `implementation` are hmmlearn's, with its defaults. Unlike there, NaN is a
    missing value, a state that is never visited keeps its parameters, and `monitor_.converged` is
    False when `n_iter` stopped the training.

    Args:
        n_components: The number of states.
        covariance_type: "diag", "spherical", "full" or "tied". With the last two, an
            observation must be whole or wholly missing.
        min_covar: Added to the variances that training starts from.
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

    _means_letter = "m"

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
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.min_covar = min_covar
        self.startprob_prior = startprob_prior
        self.transmat_prior = transmat_prior
        self.means_prior = means_prior
        self.means_weight = means_weight
        self.covars_prior = covars_prior
        self.covars_weight = covars_weight
        self.algorithm = algorithm
        self.random_state = random_state
        self.n_iter = n_iter
        self.tol = tol
        self.verbose = verbose
        self.params = params
        self.init_params = init_params
        self.implementation = implementation
        self.end_states = end_states
        self.frozen_states = frozen_states
        self.threads = threads

    def _emitter_parameters(self) -> int:
        states, size = np.shape(self.means_)
        pairs = size * (size + 1) // 2
        spreads = {
            "diag": states * size,
            "spherical": states,
            "full": states * pairs,
            "tied": pairs,
        }
        return int(states * size + spreads[self._type()])

    def _emitter_priors(self) -> tuple[ArrayLike, ...]:
        return self.means_prior, self.means_weight, self.covars_prior, self.covars_weight

    def _variance_floor(self, X: Floats) -> Floats:
        variances = hmm.variances(X)
        return np.maximum(_RELATIVE_FLOOR * np.where(variances, variances, 1), 1e-300)

    def _initialize_emitter(self, X: Floats) -> None:
        states, kind = self.n_components, self._type()
        needs_means, needs_covars = self._needs("m", "means_"), self._needs("c", "_covars_")
        if needs_means or needs_covars:
            complete = np.where(np.isnan(X), np.nanmean(X, axis=0), X)
        if needs_means:
            from sklearn.cluster import KMeans

            if len(X) < states:
                raise ValueError(f"{len(X)} observations are too few to start {states} states")
            clusters = KMeans(states, random_state=self.random_state, n_init=10).fit(complete)
            self.means_ = clusters.cluster_centers_
        if needs_covars and kind == "diag":
            self.covars_ = np.tile(hmm.variances(X) + self.min_covar, (states, 1))
        elif needs_covars:
            covariance = np.atleast_2d(
                np.cov(complete.T, ddof=min(len(X) - 1, 1))
            ) + self.min_covar * np.eye(X.shape[1])
            # hmmlearn starts a spherical variance from the mean of the whole matrix.
            starts = {"tied": covariance, "full": np.tile(covariance, (states, 1, 1))}
            self.covars_ = starts.get(kind, np.full(states, covariance.mean()))
