"""The groups of measures that `make accuracy` prints."""

from dataclasses import dataclass

import numpy as np

GROUPS = {}


def group(function):
    """Registers a generator of measures, or of tables that have no target."""
    GROUPS[function.__name__] = function
    return function


@dataclass
class Measure:
    """A value, or several that must each be within the bounds."""

    name: str
    values: object
    least: float = -np.inf
    most: float = np.inf

    @property
    def is_met(self):
        return bool(
            np.all((self.least <= np.asarray(self.values)) & (np.asarray(self.values) <= self.most))
        )

    def __str__(self):
        found = " to ".join(dict.fromkeys(f"{end(self.values):.4g}" for end in (np.min, np.max)))
        bounds = [(">=", self.least), ("<=", self.most)]
        target = ", ".join(f"{sign} {bound:.4g}" for sign, bound in bounds if np.isfinite(bound))
        return f"    {self.name:68}{found:>20}  {target}{'' if self.is_met else '  MISSED'}"


def holds(name, behaviours):
    """What "holds" means for a test of single genes, over several designs."""
    small, quiet, false = (
        np.array([own[key] for own in behaviours]) for key in ("small", "quiet", "false")
    )
    yield Measure(f"{name}: p < 0.05, by design", small, 0.03, 0.06)
    yield Measure(f"{name}: null runs that select nothing", quiet.mean(), 0.9)
    yield Measure(f"{name}: false share at FDR 0.05, by design", false, most=0.07)
