"""The smoother of genetempo 0.1.0, which a pickled fusion needs to give the profiles that it held.

Those pickles have the data and the fitted model, and not the profiles of the unselected genes.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from genetempo.fusion.template import patterns

if TYPE_CHECKING:
    from genetempo._typing import Floats

_UNUSUAL_GENES = 0.01


class Model:
    views: list[Floats]
    noises: list[Floats]
    signal: Floats


class Template:
    model: Model
    grid: Floats
    kept: slice

    def apply(self, scores: list[Floats]) -> Floats:
        model, gaps = self.model, 2 * 5**0.5 * np.abs(self.grid[:, None] - self.grid)
        priors = model.signal, model.signal + (1 + gaps + gaps**2 / 3) * np.exp(-gaps) / 2
        values, precisions = (
            list(map(np.nan_to_num, scores)),
            list(map(np.linalg.inv, model.noises)),
        )
        parts = list(zip(values, precisions, model.views, strict=True))
        vectors = np.sum([own @ precision @ view for own, precision, view in parts], axis=0)
        sizes = np.sum([(own @ precision * own).sum(axis=1) for own, precision, _ in parts], axis=0)
        informations = np.array([view.T @ precision @ view for _, precision, view in parts])
        points = np.array([len(view) - 1 for view in model.views])
        profiles = np.empty_like(vectors)
        for present, genes in patterns(scores):
            fits, costs = [], []
            for prior in priors:
                shrinkage = np.eye(len(prior)) + prior @ informations[present].sum(axis=0)
                fits.append(vectors[genes] @ np.linalg.solve(shrinkage, prior))
                left = np.maximum(sizes[genes] - (vectors[genes] * fits[-1]).sum(axis=1), 1e-9)
                costs.append(points[present].sum() * np.log(left) + np.linalg.slogdet(shrinkage)[1])
            share = (1 + np.tanh((costs[0] - costs[1]) / 4 + np.log(_UNUSUAL_GENES) / 2)) / 2
            profiles[genes] = fits[0] + share[:, None] * (fits[1] - fits[0])
        kept = profiles[:, self.kept]
        return np.asarray(kept - kept.mean(axis=1, keepdims=True))
