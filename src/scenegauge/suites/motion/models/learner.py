"""What trainable models have in common."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from scenegauge.core.arrays import BoolArray, FloatArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.suites.motion.metrics import ade_fde
from scenegauge.suites.motion.windows import Windows

Arrays = dict[str, NDArray[Any]]


class Learner(Protocol):
    arrays: Arrays  # all that `fit` has learned

    def fit(self, training: Windows) -> dict[str, float]:
        """Learn, and return `ade` and `fde` on the people of `training` who were kept back for validation."""

    def predict(self, windows: Windows) -> FloatArray:
        """(N, horizon, 2), each from its own window's past alone."""


def validation_mask(people: NDArray[Any], share: float, rng: np.random.Generator) -> BoolArray:
    """Whole people are kept back, because one person's windows adjoin or overlap."""
    names, codes = np.unique(people, return_inverse=True)
    if len(names) < 2:
        raise ScenegaugeError(
            f"training needs at least 2 people, one of them for validation, but has {len(names)}"
        )
    return np.isin(codes, rng.permutation(len(names))[: max(1, round(share * len(names)))])


def validation_errors(paths: FloatArray, validation: Windows) -> dict[str, float]:
    return dict(zip(("ade", "fde"), ade_fde(paths, validation.future), strict=True))


def window_shape(windows: Windows) -> FloatArray:
    return np.array([windows.observed.shape[1], windows.horizon, windows.step_s])


def check_shape(arrays: Arrays, windows: Windows) -> None:
    if not arrays:
        raise ScenegaugeError("the model has not been fitted")
    if not np.array_equal(arrays["shape"], window_shape(windows)):
        said = [
            "{:g} + {:g} steps of {:g} s".format(*shape)
            for shape in (arrays["shape"], window_shape(windows))
        ]
        raise ScenegaugeError(
            f"the model was trained on {said[0]}, but these windows have {said[1]}"
        )
