"""Sine waves fitted to profiles."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from genetempo._typing import Floats


def waves(times: Floats, period: float) -> Floats:
    """Times x 3: the cosine, the sine and a constant."""
    angles = 2 * np.pi * times / period
    return np.column_stack([np.cos(angles), np.sin(angles), np.ones(len(times))])


def fit_harmonic(values: Floats, times: Floats, period: float) -> NDArray[np.complex128]:
    """Each gene's least-squares wave: its size is the amplitude, and its angle that of the peak.

    Unlike a Fourier coefficient, it is unbiased on uneven times and on part of a cycle.
    """
    basis = waves(times, period)
    grams = np.einsum("gt,ti,tj->gij", ~np.isnan(values), basis, basis)
    fitted = np.linalg.pinv(grams, hermitian=True) @ (np.nan_to_num(values) @ basis)[..., None]
    amplitudes: NDArray[np.complex128] = fitted[:, 0, 0] + 1j * fitted[:, 1, 0]
    return amplitudes
