"""Hidden Markov models, and which condition responds first."""
