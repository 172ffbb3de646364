"""What the HMM classes share: hmmlearn's methods on a fitted model."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from genetempo._typing import Floats, Indices
from genetempo.data.foreign import as_dense_table
from genetempo.data.gene_ids import examples
from genetempo.kernels import hmm
from genetempo.kernels.arguments import as_count, as_floats, as_matrix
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
    monitor_: Monitor
    feature_names_in_: tuple[str, ...]

    @abstractmethod
    def _end_states(self) -> ArrayLike | None: ...

    @abstractmethod
    def _parameter_count(self) -> int: ...

    @abstractmethod
    def _emitter(self) -> tuple[Floats, Floats | None, str]:
        """The means, variances and kind, as the kernel takes them."""

    @abstractmethod
    def _adopt_emitter(self, means: Floats, variances: Floats) -> None: ...

    @abstractmethod
    def _draw(self, state: int, random: np.random.RandomState) -> Any: ...

    def _new_points(self, X: Any) -> Floats:
        """What is to be fitted. The names of its columns are kept, to match later tables by."""
        table = as_dense_table(X)
        names = tuple(getattr(table, "columns", ()))
        if hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        if names and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = names
        return as_matrix(table, "X")

    def _points(self, X: Any) -> Any:
        table, fitted = as_dense_table(X), getattr(self, "feature_names_in_", None)
        names = tuple(getattr(table, "columns", ()))
        if fitted is None or names == fitted or not any(isinstance(name, str) for name in names):
            return table
        if sorted(map(str, names)) != sorted(fitted) or len(set(names)) < len(names):
            raise ValueError(
                f"X has the columns {examples(list(map(str, names)))}, but the model was fitted to "
                f"{examples(fitted)}; pass an array to match by position"
            )
        return table[list(fitted)]

    def _model(self) -> hmm.Model:
        check_is_fitted(self, ["startprob_", "transmat_"])
        return hmm.Model(self.startprob_, self.transmat_, self._end_states(), *self._emitter())

    def _adopt(self, trained: hmm.Trained, tol: float, n_iter: int) -> None:
        self.startprob_, self.transmat_, means, variances, history, converged = trained
        self._adopt_emitter(means, variances)
        self.n_features = means.shape[1]
        self.monitor_ = Monitor(tol, n_iter, history, converged)

    def score_samples(self, X: ArrayLike, lengths: ArrayLike | None = None) -> hmm.Posteriors:
        """The log-likelihood, and each observation's posterior over the states."""
        return hmm.posteriors(self._points(X), lengths, self._model(), self.threads)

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
            return hmm.best_path(self._points(X), lengths, self._model(), self.threads)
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
        hmm.check(model, 1 if model.kind == "categorical" else np.shape(self._emitter()[0])[-1])
        # The start acts as the row of one more state, which nothing leads to.
        ladders = np.vstack([self.transmat_, self.startprob_]).cumsum(axis=1)
        path, points, state = np.empty(as_count(n_samples, "n_samples"), np.intp), [], -1
        for step in range(len(path)):
            if step == 0 and currstate is not None:
                state = currstate
            else:
                state = int(
                    ladders[state].searchsorted(random.rand() * ladders[state, -1], "right")
                )
            path[step] = state
            points.append(self._draw(state, random))
        return np.array(points), path


class BaumWelch(HMMEstimator):
    """The training that hmmlearn's classes share."""

    n_components: int
    n_iter: int
    tol: float
    verbose: bool
    params: str
    init_params: str
    startprob_prior: ArrayLike
    transmat_prior: ArrayLike
    end_states: ArrayLike | None
    frozen_states: ArrayLike
    _means_letter: ClassVar[str]

    @abstractmethod
    def _initialize_emitter(self, X: Floats) -> None: ...

    @abstractmethod
    def _emitter_priors(self) -> tuple[ArrayLike, ...]: ...

    @abstractmethod
    def _emitter_parameters(self) -> int: ...

    def _variance_floor(self, X: Floats) -> Floats:
        return np.ones(X.shape[1])

    def _end_states(self) -> ArrayLike | None:
        return self.end_states

    def _parameter_count(self) -> int:
        return int(self.n_components**2 - 1 + self._emitter_parameters())

    def _state_count(self) -> int:
        states = as_count(self.n_components, "n_components")
        if states > hmm.MOST_STATES:
            raise ValueError(f"n_components can be up to {hmm.MOST_STATES}, not {states}")
        return states

    def _model(self) -> hmm.Model:
        states, model = self._state_count(), super()._model()
        if np.size(model.start) != states:
            raise ValueError(f"startprob_ must have n_components = {states} values")
        return model

    def _needs(self, letter: str, attribute: str) -> bool:
        return letter in self.init_params or not hasattr(self, attribute)

    def _initialize(self, X: Floats) -> None:
        """Draws in hmmlearn's order, so that a `random_state` gives the same start."""
        states, random = self._state_count(), check_random_state(self.random_state)
        if self._needs("s", "startprob_"):
            self.startprob_ = random.dirichlet(np.full(states, 1 / states))
        if self._needs("t", "transmat_"):
            self.transmat_ = random.dirichlet(np.full(states, 1 / states), size=states)
        self._initialize_emitter(X)

    def fit(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Self:
        """Trains by Baum-Welch. `monitor_` then holds the history and why it stopped."""
        points = self._new_points(X)
        if not points.size:
            raise ValueError(f"X needs observations and dimensions, not the shape {points.shape}")
        floor = self._variance_floor(points)
        self._initialize(points)
        free = ~hmm.state_mask(self.frozen_states, self.n_components, "frozen_states")
        training = hmm.Training(
            iterations=as_count(self.n_iter, "n_iter", least=0),
            tolerance=self.tol,
            start="s" in self.params,
            transitions="t" in self.params,
            means=(free & (self._means_letter in self.params)).tolist(),
            variances=(free & ("c" in self.params)).tolist(),
            variance_floor=floor.tolist(),
        )
        priors = hmm.Priors(self.startprob_prior, self.transmat_prior, *self._emitter_priors())
        trained = hmm.baum_welch(points, lengths, self._model(), training, priors, self.threads)
        self._adopt(trained, self.tol, self.n_iter)
        if self.verbose:
            for number, log_likelihood in enumerate(trained.history, 1):
                print(f"{number:>10} {log_likelihood:>16.8f}", file=sys.stderr)
        return self
