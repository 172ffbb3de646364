"""Slow, obvious NumPy versions of the kernels and methods, as oracles."""
