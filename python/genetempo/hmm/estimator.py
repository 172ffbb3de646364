"""What the HMM classes share: hmmlearn's methods on a fitted model."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from genetempo._typing import Floats, Indices
from genetempo.kernels import hmm
from genetempo.kernels.arguments import as_count, as_floats
from genetempo.results.state import Stored

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@dataclass
class Monitor(Stored):
    """How training went.

    Attributes:
        history: The log-likelihood before each update.
        converged: Whether the gain fell under `tol`. Reaching `n_iter` is not convergence.
    """

    tol: float
    n_iter: int
    history: list[float] = field(default_factory=list)
    converged: bool = False

    @property
    def iter(self) -> int:
        return len(self.history)

    @property
    def reason(self) -> str:
        """Why training stopped."""
        if self.converged:
            return f"converged: the log-likelihood gained less than tol={self.tol:g}"
        return f"not converged: stopped at the cap of n_iter={self.n_iter}"


class HMMEstimator(Stored, BaseEstimator, ABC):  # type: ignore[misc]
    """X is observations x dimensions, sequences one after another; NaN is a missing value."""

    algorithm = "viterbi"
    random_state: Any = None
    threads: int | None
    startprob_: Floats
    transmat_: Floats
    means_: Floats
    monitor_: Monitor
    _covars_: Floats

    @abstractmethod
    def _end_states(self) -> ArrayLike | None: ...

    @abstractmethod
    def _parameter_count(self) -> int: ...

    @property
    def covars_(self) -> Floats:
        """States x dimensions x dimensions. It is set from the diagonals, states x dimensions."""
        full: Floats = self._covars_[:, :, None] * np.eye(self._covars_.shape[1])
        return full

    @covars_.setter
    def covars_(self, covars: ArrayLike) -> None:
        given = as_floats(covars, "covars_")
        is_diagonal = given.ndim == 3 and np.count_nonzero(given) == given[..., 0].size
        diagonals = given.diagonal(axis1=1, axis2=2) if is_diagonal else given
        if diagonals.ndim != 2 or not (diagonals > 0).all():
            raise ValueError("covars_ must be positive variances, states x dimensions")
        self._covars_ = diagonals.copy()

    def _model(self) -> hmm.Model:
        check_is_fitted(self, ["startprob_", "transmat_", "means_", "_covars_"])
        ends = self._end_states()
        return hmm.Model(self.startprob_, self.transmat_, ends, self.means_, self._covars_)

    def _adopt(self, trained: hmm.Trained, tol: float, n_iter: int) -> None:
        self.startprob_, self.transmat_, self.means_, self._covars_, history, converged = trained
        self.n_features = self.means_.shape[1]
        self.monitor_ = Monitor(tol, n_iter, history, converged)

    def score_samples(self, X: ArrayLike, lengths: ArrayLike | None = None) -> hmm.Posteriors:
        """The log-likelihood, and each observation's posterior over the states."""
        return hmm.posteriors(X, lengths, self._model(), self.threads)

    def score(self, X: ArrayLike, lengths: ArrayLike | None = None) -> float:
        """The log-likelihood."""
        return self.score_samples(X, lengths).log_likelihood

    def predict_proba(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Floats:
        """Each observation's posterior over the states."""
        return self.score_samples(X, lengths).posteriors

    def decode(
        self, X: ArrayLike, lengths: ArrayLike | None = None, algorithm: str | None = None
    ) -> hmm.BestPath:
        """The states by "viterbi", with their log-probability; or by "map", one at a time.

        As in hmmlearn, the score of "map" is the sum of the chosen states' posteriors.
        """
        algorithm = algorithm or self.algorithm
        if algorithm == "viterbi":
            return hmm.best_path(X, lengths, self._model(), self.threads)
        if algorithm != "map":
            raise ValueError(f"algorithm must be 'viterbi' or 'map', not {algorithm!r}")
        posteriors = self.predict_proba(X, lengths)
        return hmm.BestPath(float(posteriors.max(axis=1).sum()), posteriors.argmax(axis=1))

    def predict(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Indices:
        """The most probable states."""
        return self.decode(X, lengths).states

    def aic(self, X: ArrayLike, lengths: ArrayLike | None = None) -> float:
        """Akaike's information criterion; lower is better."""
        return 2 * self._parameter_count() - 2 * self.score(X, lengths)

    def bic(self, X: ArrayLike, lengths: ArrayLike | None = None) -> float:
        """The Bayesian information criterion; lower is better."""
        log_likelihood, posteriors = self.score_samples(X, lengths)
        return float(self._parameter_count() * np.log(len(posteriors)) - 2 * log_likelihood)

    def get_stationary_distribution(self) -> Floats:
        """The share of a very long sequence spent in each state."""
        values, vectors = np.linalg.eig(as_floats(self._model().transitions, "transmat_").T)
        vector: Floats = vectors[:, values.real.argmax()].real
        return vector / float(vector.sum())

    def sample(
        self, n_samples: int = 1, random_state: Any = None, currstate: int | None = None
    ) -> tuple[Floats, Indices]:
        """One random sequence and its states, starting in `currstate` if that is given."""
        model = self._model()
        random = check_random_state(self.random_state if random_state is None else random_state)
        means, deviations = as_floats(model.means, "means_"), np.sqrt(self._covars_)
        # The start acts as the row of one more state, which nothing leads to.
        ladders = np.vstack([self.transmat_, self.startprob_]).cumsum(axis=1)
        noise = np.empty((as_count(n_samples, "n_samples"), means.shape[1]))
        path, state = np.empty(len(noise), np.intp), len(means)
        for step in range(len(path)):
            if step == 0 and currstate is not None:
                state = currstate
            else:
                state = int(
                    ladders[state].searchsorted(random.rand() * ladders[state, -1], "right")
                )
            path[step], noise[step] = state, random.standard_normal(means.shape[1])
        return means[path] + deviations[path] * noise, path
