"""`PoissonHMM` and `CategoricalHMM`, under hmmlearn's names and conventions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from genetempo._typing import Floats
from genetempo.hmm.estimator import BaumWelch
from genetempo.kernels.arguments import as_floats

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_MOST_SYMBOLS = 1_000_000


def _counts(X: Floats) -> Floats:
    observed = X[~np.isnan(X)]
    if not observed.size or observed.min() < 0 or observed.max() >= 2**52:
        raise ValueError("X must hold whole numbers from 0")
    return np.asarray(observed)


class PoissonHMM(BaumWelch):
    """A hidden Markov model of counts, with a rate per state and dimension in `lambdas_`.

    The arguments are hmmlearn's, where "l" stands for the rates, and then those of `GaussianHMM`.

    Example:
        >>> X = np.repeat([2, 40], 30)[:, None]
        >>> sorted(gt.PoissonHMM(2, random_state=1).fit(X).lambdas_.round().ravel().tolist())
        [2.0, 40.0]
    """

    _means_letter = "l"
    lambdas_: Floats

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        lambdas_prior: ArrayLike = 0.0,
        lambdas_weight: ArrayLike = 0.0,
        algorithm: str = "viterbi",
        random_state: Any = None,
        n_iter: int = 10,
        tol: float = 1e-2,
        verbose: bool = False,
        params: str = "stl",
        init_params: str = "stl",
        implementation: str = "log",
        *,
        end_states: ArrayLike | None = None,
        frozen_states: ArrayLike = (),
        threads: int | None = None,
    ) -> None:
        self.lambdas_prior = lambdas_prior
        self.lambdas_weight = lambdas_weight
        self.n_components = n_components
        self.startprob_prior = startprob_prior
        self.transmat_prior = transmat_prior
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

    def _emitter(self) -> tuple[Floats, None, str]:
        check_is_fitted(self, "lambdas_")
        return np.atleast_2d(as_floats(self.lambdas_, "lambdas_")), None, "poisson"

    def _adopt_emitter(self, means: Floats, variances: Floats) -> None:
        self.lambdas_ = means

    def _emitter_parameters(self) -> int:
        return int(np.size(self.lambdas_))

    def _emitter_priors(self) -> tuple[ArrayLike, ...]:
        return self.lambdas_prior, self.lambdas_weight

    def _initialize_emitter(self, X: Floats) -> None:
        if self._needs("l", "lambdas_"):
            counts, shape = _counts(X), (self.n_components, X.shape[1])
            mean, variance = counts.mean(), counts.var()
            random = check_random_state(self.random_state)
            self.lambdas_ = (
                random.gamma(mean**2 / variance, variance / mean, shape)
                if variance
                else np.full(shape, mean)
            )

    def _draw(self, state: int, random: np.random.RandomState) -> Any:
        return random.poisson(self._emitter()[0][state])


class CategoricalHMM(BaumWelch):
    """A hidden Markov model of one column of symbols from 0, with `emissionprob_` for each.

    The arguments are hmmlearn's, where "e" stands for those, and then those of `GaussianHMM`.

    Example:
        >>> X = np.repeat([0, 1], 30)[:, None]
        >>> gt.CategoricalHMM(2, random_state=0).fit(X).emissionprob_.shape
        (2, 2)
    """

    _means_letter = "e"
    emissionprob_: Floats

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        *,
        emissionprob_prior: ArrayLike = 1.0,
        n_features: int | None = None,
        algorithm: str = "viterbi",
        random_state: Any = None,
        n_iter: int = 10,
        tol: float = 1e-2,
        verbose: bool = False,
        params: str = "ste",
        init_params: str = "ste",
        implementation: str = "log",
        end_states: ArrayLike | None = None,
        frozen_states: ArrayLike = (),
        threads: int | None = None,
    ) -> None:
        self.emissionprob_prior = emissionprob_prior
        self.n_features = n_features
        self.n_components = n_components
        self.startprob_prior = startprob_prior
        self.transmat_prior = transmat_prior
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

    def _emitter(self) -> tuple[Floats, None, str]:
        check_is_fitted(self, "emissionprob_")
        probabilities = np.atleast_2d(as_floats(self.emissionprob_, "emissionprob_"))
        if self.n_features not in (None, probabilities.shape[1]):
            raise ValueError(f"emissionprob_ must have n_features = {self.n_features} columns")
        return probabilities, None, "categorical"

    def _adopt_emitter(self, means: Floats, variances: Floats) -> None:
        self.emissionprob_ = means

    def _emitter_parameters(self) -> int:
        return int(np.size(self.emissionprob_) - self.n_components)

    def _emitter_priors(self) -> tuple[ArrayLike, ...]:
        return (self.emissionprob_prior,)

    def _initialize_emitter(self, X: Floats) -> None:
        if self._needs("e", "emissionprob_"):
            symbols = self.n_features or int(_counts(X).max()) + 1
            if symbols > _MOST_SYMBOLS:
                raise ValueError(f"there can be up to {_MOST_SYMBOLS} symbols; number them from 0")
            weights = check_random_state(self.random_state).rand(self.n_components, symbols)
            self.emissionprob_ = weights / weights.sum(axis=1, keepdims=True)

    def _draw(self, state: int, random: np.random.RandomState) -> Any:
        ladder = self._emitter()[0][state].cumsum()
        return [ladder.searchsorted(random.rand() * ladder[-1], "right")]
