"""Gaussian mixtures over a position."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import ScenegaugeError

MAX_COMPONENTS = 4096
_MAX_MAGNITUDE = 1e15
_MIN_VARIANCE_M2 = 1e-18
_MIN_WEIGHT = 1e-12


def _numbers(field: str, values: ArrayLike, shape: tuple[int, ...]) -> FloatArray:
    try:
        array = np.array(values, np.float64)
    except (ValueError, TypeError):
        raise ScenegaugeError(f"field {field}: is not a regular array of numbers") from None
    if array.ndim != len(shape) or any(
        want not in (-1, got) for want, got in zip(shape, array.shape, strict=True)
    ):
        raise ScenegaugeError(
            f"field {field}: has shape {array.shape}, not {shape}".replace("-1", "K")
        )
    if not np.all(np.abs(array) <= _MAX_MAGNITUDE):
        raise ScenegaugeError(
            f"field {field}: holds a number that is not finite, or is past {_MAX_MAGNITUDE:g}"
        )
    return array


def shares(confidences: ArrayLike) -> FloatArray:
    """Confidences over their sum; equal shares if that is not positive."""
    values = np.asarray(confidences, np.float64)
    if values.sum() > 0:
        return np.asarray(values / values.sum())
    return np.full(len(values), 1 / len(values))


@dataclass(frozen=True, slots=True, eq=False)
class Mixture:
    """`weights` (K,) sum to 1; `means` (K, 3) and `covariances` (K, 3, 3) are in the graph's frame, in metres."""

    weights: FloatArray
    means: FloatArray
    covariances: FloatArray

    @classmethod
    def checked(cls, weights: ArrayLike, means: ArrayLike, covariances: ArrayLike) -> "Mixture":
        """From numbers of unknown quality. Weights need not sum to 1."""
        confidences = _numbers("weights", weights, (-1,))
        count = len(confidences)
        if not 1 <= count <= MAX_COMPONENTS or confidences.min() < 0:
            raise ScenegaugeError(
                f"field weights: needs 1 to {MAX_COMPONENTS} numbers, none of them negative"
            )
        centres = _numbers("means", means, (count, 3))
        spreads = _numbers("covariances", covariances, (count, 3, 3))
        mirrored = spreads.transpose(0, 2, 1)
        if np.any(
            np.abs(spreads - mirrored) > 1e-3 * np.abs(spreads).max(axis=(1, 2), keepdims=True)
        ):
            raise ScenegaugeError(
                "field covariances: a matrix is not symmetric (is it a Cholesky factor?)"
            )
        spreads = (spreads + mirrored) / 2
        variances = np.linalg.eigvalsh(spreads)
        if np.any(variances[:, 0] <= np.maximum(_MIN_VARIANCE_M2, 1e-14 * variances[:, 2])):
            raise ScenegaugeError("field covariances: a matrix is not positive definite")
        return cls(shares(confidences), centres, spreads)

    @classmethod
    def gaussian(cls, mean: ArrayLike, covariance: ArrayLike) -> "Mixture":
        return cls(np.ones(1), np.array([mean], np.float64), np.array([covariance], np.float64))

    @classmethod
    def blend(cls, parts: Sequence["Mixture"], confidences: ArrayLike) -> "Mixture":
        weights = [
            share * part.weights for share, part in zip(shares(confidences), parts, strict=True)
        ]
        means = [part.means for part in parts]
        covariances = [part.covariances for part in parts]
        return cls(np.concatenate(weights), np.concatenate(means), np.concatenate(covariances))

    def moved(self, turn: FloatArray, shift: FloatArray) -> "Mixture":
        """Turned by a (3, 3) matrix, and then shifted."""
        return Mixture(self.weights, self.means @ turn.T + shift, turn @ self.covariances @ turn.T)

    @property
    def mean(self) -> FloatArray:
        return self.weights @ self.means

    @property
    def covariance(self) -> FloatArray:
        """Of the whole mixture: the components' own spread and the spread between them."""
        offsets = self.means - self.mean
        return np.tensordot(
            self.weights, self.covariances + offsets[:, :, None] * offsets[:, None, :], axes=1
        )

    def log_density(self, points: ArrayLike) -> FloatArray:
        """(...,) natural logarithm of the density per cubic metre at (..., 3) points."""
        at = np.asarray(points, np.float64)
        factors = np.linalg.cholesky(self.covariances)
        diagonals = np.diagonal(factors, axis1=1, axis2=2)
        log_volumes = np.log(diagonals).sum(axis=1) + 1.5 * np.log(2 * np.pi)
        peaks = np.log(np.maximum(self.weights, _MIN_WEIGHT)) - log_volumes
        total = np.full(at.shape[:-1], -np.inf)
        for peak, mean, whiten in zip(peaks, self.means, np.linalg.inv(factors), strict=True):
            white = (at - mean) @ whiten.T
            total = np.logaddexp(total, peak - 0.5 * np.einsum("...i,...i->...", white, white))
        return total

    def sample(self, count: int, rng: np.random.Generator) -> FloatArray:
        chosen = rng.choice(len(self.weights), count, p=self.weights)
        noise = np.linalg.cholesky(self.covariances)[chosen] @ rng.standard_normal((count, 3, 1))
        return np.asarray(self.means[chosen] + noise[..., 0])
