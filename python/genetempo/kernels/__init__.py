"""Typed wrappers of the Rust kernels: arrays in, arrays out, NumPy the only import."""
