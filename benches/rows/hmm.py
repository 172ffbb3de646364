"""One step of Baum-Welch. The rivals must agree on the log-likelihood."""

import numpy as np

import genetempo as gt
from harness import Contest, Rival, normal, row


def dynamax_rival(X, lengths, start, transitions, means, variances):
    import jax

    jax.config.update("jax_enable_x64", True)
    from dynamax.hidden_markov_model import DiagonalGaussianHMM

    model = DiagonalGaussianHMM(*means.shape)
    parameters, properties = model.initialize(
        jax.random.PRNGKey(0),
        initial_probs=start,
        transition_matrix=transitions,
        emission_means=means,
        emission_scale_diags=np.sqrt(variances),
    )
    # It takes sequences of one length, so each length is a batch.
    firsts = lengths.cumsum() - lengths
    batches = [
        jax.numpy.asarray(X[firsts[lengths == n, None] + np.arange(n)]) for n in np.unique(lengths)
    ]
    state = model.initialize_m_step_state(parameters, properties)

    @jax.jit
    def step(parameters, batches):
        results = [
            jax.vmap(lambda sequence: model.e_step(parameters, sequence))(batch)
            for batch in batches
        ]
        statistics, logs = jax.tree.map(lambda *parts: jax.numpy.concatenate(parts), *results)
        return logs.sum(), model.m_step(parameters, properties, statistics, state)

    return Rival(
        "dynamax, jitted",
        lambda: jax.block_until_ready(step(parameters, batches)),
        lambda found: found[0],
        5,
    )


@row("hmm", **{"20000-short-sequences": (5, None, 100), "one-long-sequence": (8, 1_000_000, 4)})
def em_step(states, length, target):
    from hmmlearn import hmm

    import recipes

    rng = np.random.default_rng(0)
    lengths = np.array([length]) if length else rng.integers(6, 11, 20_000)
    X = normal(lengths.sum(), 2)
    start = [
        rng.dirichlet(np.ones(states)),
        rng.dirichlet(np.ones(states), states),
        normal(states, 2),
        np.ones((states, 2)),
    ]

    def fit(kind):
        model = kind(states, n_iter=1, init_params="", implementation="scaling")
        model.startprob_, model.transmat_, model.means_, model.covars_ = start
        return model.fit(X, lengths).monitor_.history[0]

    firsts = np.r_[0, lengths.cumsum()]
    rivals = [
        Rival("hmmlearn", lambda: fit(hmm.GaussianHMM), target=target),
        *([] if length else [dynamax_rival(X, lengths, *start)]),
        Rival(
            "recipe: numba",
            lambda: recipes.em_step(X, firsts, lengths.max(), *start),
            lambda found: found[0],
        ),
    ]
    return Contest(lambda: fit(gt.GaussianHMM), rivals, X.nbytes)


@row("hmm", full=("GaussianHMM",), poisson=("PoissonHMM",), categorical=("CategoricalHMM",))
def other_emissions(name):
    from hmmlearn import hmm

    rng = np.random.default_rng(0)
    lengths = rng.integers(6, 11, 20_000)
    X = normal(lengths.sum(), 2)
    start = {"startprob_": rng.dirichlet(np.ones(5)), "transmat_": rng.dirichlet(np.ones(5), 5)}
    options = {"covariance_type": "full"} if name == "GaussianHMM" else {}
    if options:
        start |= {"means_": normal(5, 2), "covars_": np.tile(np.eye(2) + 0.3, (5, 1, 1))}
    elif name == "PoissonHMM":
        X, start["lambdas_"] = rng.poisson(5, X.shape), rng.uniform(1, 9, (5, 2))
    else:
        X, start["emissionprob_"] = rng.integers(6, size=(len(X), 1)), rng.dirichlet(np.ones(6), 5)

    def fit(library):
        model = getattr(library, name)(
            5, n_iter=1, init_params="", implementation="scaling", **options
        )
        for attribute, value in start.items():
            setattr(model, attribute, value)
        return model.fit(X, lengths).monitor_.history[0]

    return Contest(lambda: fit(gt), [Rival("hmmlearn", lambda: fit(hmm), target=100)], X.nbytes)
