"""`TimingHMM`, the timing model as an estimator."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

import numpy as np

from genetempo.hmm.feature_states import contrast, end_states, fit_features
from genetempo.hmm.gaussian import GaussianEmissions

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from genetempo._typing import Response


class TimingHMM(GaussianEmissions):
    """The model of Yoneya and Mamitsuka (2007), for which condition responds first.

    An observation is one gene's log ratios under the K conditions at one time, and a sequence is
    one gene. The states are G0 F1 G1 ... FM GM: frozen control states with mean 0, and between them
    feature states that learn which conditions are high. Training starts from each ordering of the
    conditions (24 of them, past four conditions) and keeps the best fit.

    Args:
        n_feature_states: M.
        response: "pulse" visits each feature state once; "sustained" may stay in one; "auto" takes
            the better of these by BIC. "cyclic" goes round the states, for periodic data. A
            cycle has no first state, so there `contrasts_` and `order_` hold only up to a turn.
        n_iter: The most iterations from each start.
        tol: Training has converged when the log-likelihood gains less than this per observation.
        random_state: Chooses the orderings tried, past four conditions.
        threads: At most this many; the result does not depend on it.

    Attributes:
        feature_means_: M x K.
        feature_variances_: M x K.
        response_: The diagram that was fitted.
        contrasts_: K x K; positive where the row's condition is earlier than the column's.
        order_: The conditions' columns, by the feature state in which each is high.

    Example:
        >>> gt.TimingHMM().fit(*gt.simulate.sd1()).order_
        array([0, 1])
    """

    def __init__(
        self,
        n_feature_states: int = 2,
        response: Response = "auto",
        *,
        n_iter: int = 200,
        tol: float = 1e-5,
        random_state: int | None = 0,
        threads: int | None = None,
    ) -> None:
        self.n_feature_states, self.response = n_feature_states, response
        self.n_iter, self.tol, self.random_state, self.threads = n_iter, tol, random_state, threads

    def _end_states(self) -> list[int] | None:
        return end_states(len(self.feature_means_), self.response_)

    def _parameter_count(self) -> int:
        return self.n_parameters_

    def fit(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Self:
        """X is observations x conditions, gene after gene; `lengths` has a value per gene."""
        settings = self.n_feature_states, self.response, self.n_iter, self.tol, self.random_state
        best = fit_features(self._new_points(X), lengths, *settings, self.threads)
        self._adopt(best.trained, self.tol, self.n_iter)
        self.response_, self.n_parameters_ = best.response, best.parameter_count
        means = self.feature_means_ = best.feature_means
        self.feature_variances_ = best.trained.variances[1::2]
        columns = range(means.shape[1])
        # Repressed genes have negative means, and lead by being lower first.
        rising = means if means.sum() >= 0 else -means
        self.contrasts_ = np.array([[contrast(rising, a, b) for b in columns] for a in columns])
        mass = rising.clip(0) ** 2 + 1e-12
        self.order_ = np.argsort(np.arange(len(mass)) @ mass / mass.sum(axis=0), kind="stable")
        return self
