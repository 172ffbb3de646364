"""Which distance suits a data set, and clustering with it."""
