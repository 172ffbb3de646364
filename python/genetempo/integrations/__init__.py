"""Dask and scikit-learn."""
