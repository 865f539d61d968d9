"""Turning features into numbers in the same way for training and testing."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from scenegauge.core.arrays import FloatArray


@dataclass(frozen=True, slots=True, eq=False)
class Scaler:
    """Standardises the last axis. Fit it on training data only."""

    mean: FloatArray
    std: FloatArray

    @classmethod
    def fit(cls, values: ArrayLike) -> "Scaler":
        """Mean and population standard deviation over all other axes. A constant feature is only shifted."""
        array = np.asarray(values)
        rows = array.reshape(-1, array.shape[-1])
        std = rows.std(axis=0, dtype=float)
        return cls(rows.mean(axis=0, dtype=float), np.where(std > 1e-9, std, 1.0))

    def scale(self, values: ArrayLike) -> FloatArray:
        return np.asarray(np.subtract(values, self.mean) / self.std)

    def unscale(self, values: ArrayLike) -> FloatArray:
        return np.asarray(np.multiply(values, self.std) + self.mean)


def merged_role(role: str | None) -> str | None:
    """One role for all visitors, alone or in groups."""
    if role and role.lower().startswith("visitors"):
        return "Visitors"
    return role


@dataclass(frozen=True, slots=True)
class Roles:
    """Role numbers that do not depend on the order of rows. Keep `names` with a model, and pass it back in."""

    names: tuple[str, ...]

    @classmethod
    def fit(cls, roles: Iterable[str | None]) -> "Roles":
        return cls(tuple(sorted({role for role in roles if role is not None})))

    def number(self, role: str | None) -> int:
        """Any role that is not among `names` gets `len(names)`."""
        if role in self.names:
            return self.names.index(role)
        return len(self.names)


def speeds_of(positions: FloatArray, step_s: float) -> FloatArray:
    """Backward differences along axis -2, in m/s, with zeros for the first step as in the challenge's tables."""
    return np.diff(positions, axis=-2, prepend=positions[..., :1, :]) / step_s
