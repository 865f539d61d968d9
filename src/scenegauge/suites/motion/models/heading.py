"""Our model: a few small networks that correct constant velocity, in the frame of the person's heading."""

from collections.abc import Collection
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from threadpoolctl import threadpool_limits

from scenegauge.core.arrays import FloatArray
from scenegauge.core.seeding import rng_for
from scenegauge.core.settings import Settings, with_changes
from scenegauge.suites.motion.metrics import ade_fde
from scenegauge.suites.motion.models.features import (
    FEATURE_LIMIT,
    HeadingFrames,
    Points,
    as_points,
    as_xy,
    features,
)
from scenegauge.suites.motion.models.learner import Arrays, validation_mask
from scenegauge.suites.motion.models.network import fit_network, forward
from scenegauge.suites.motion.models.recutting import Recutting
from scenegauge.suites.motion.models.site_inputs import (
    check_inputs,
    first_arrays,
    inputs_of,
    is_tied_to_site,
)
from scenegauge.suites.motion.scalers import Scaler
from scenegauge.suites.motion.windows import Windows

_DEPTH = 3
_STEP_SCALE_M = 0.25


class HeadingSettings(Settings, frozen=True, kw_only=True):
    inputs: str = "auto"  # or names of `Input` with commas between
    members: Annotated[int, Meta(ge=1, le=100)] = 4
    steps: Annotated[int, Meta(ge=1)] = 2000
    width: Annotated[int, Meta(ge=4, le=4096)] = 96
    samples: Annotated[int, Meta(ge=100)] = 60_000


def _varied(paths: Points, inputs: Collection[str], rng: np.random.Generator) -> Points:
    """Other paces and other trackers' jitter, for a model that must carry over to other places."""
    if is_tied_to_site(inputs):
        return paths
    count = (len(paths), 1)
    jitter_m = rng.uniform(0, 0.05, count) * (rng.random(count) < 0.3)
    noise = jitter_m * as_points(rng.standard_normal((*paths.shape, 2)))
    return np.asarray(paths * np.exp(rng.normal(0, 0.2, count)) + noise)


class HeadingModel:
    """Keywords are `HeadingSettings`."""

    def __init__(self, seed: int = 0, **settings: Any) -> None:
        self.seed = seed
        self.settings = with_changes(HeadingSettings(), settings)
        self.arrays: Arrays = {}

    @property
    def inputs(self) -> list[str]:
        """What the fitted model uses."""
        return inputs_of(self.arrays)

    def _encoded(
        self, past: Points, heights: FloatArray, sites: Any, mirrored: Any
    ) -> tuple[FloatArray, HeadingFrames, Points]:
        """Features, frames, and the constant velocity path in those frames."""
        frames = HeadingFrames.of(past, mirrored)
        straight = -frames.local(past[:, -2:-1]) * np.arange(1, int(self.arrays["shape"][1]) + 1)
        return (
            features(past, heights, sites, frames, self.inputs, as_points(self.arrays["stops"])),
            frames,
            straight,
        )

    def _scaled(self, values: FloatArray) -> FloatArray:
        scaled = Scaler(self.arrays["mean"], self.arrays["std"]).scale(values)
        return np.clip(scaled, -FEATURE_LIMIT, FEATURE_LIMIT)

    def fit(self, training: Windows) -> dict[str, float]:
        """Each network keeps back other people of `training`; returns their mean `ade` and `fde` on those."""
        settings = self.settings
        seen = training.observed.shape[1]
        rng = rng_for(self.seed, "heading")
        self.arrays = first_arrays(settings.inputs, training)
        inputs = self.inputs
        recutting = Recutting.of(training)
        rows, steps = recutting.drawn(settings.samples, rng)
        xyz = recutting.cut(rows, steps).xyz()
        paths = _varied(as_points(xyz), inputs, rng)
        mirrored = rng.random(len(rows)) < 0.5
        if "position" in inputs:
            mirrored &= rng.random(len(rows)) < 0.5
        values, frames, straight = self._encoded(
            paths[:, :seen], xyz[:, :seen, 2], training.sites[rows], mirrored
        )
        scaler = Scaler.fit(values)
        self.arrays |= {"mean": scaler.mean, "std": scaler.std}
        values = self._scaled(values).astype(np.float32)
        off_straight = frames.local(paths[:, seen:]) - straight
        targets = as_xy(off_straight / _STEP_SCALE_M).astype(np.float32)
        people = np.unique(training.people, return_inverse=True)[1][rows]
        scores = []
        for member in range(settings.members):
            kept_back = validation_mask(people, 0.1, rng)
            checked = np.flatnonzero(kept_back)[:4000]
            with threadpool_limits(1):  # sums must not depend on the number of threads
                parts = (
                    (values[~kept_back], targets[~kept_back]),
                    (values[checked], targets[checked]),
                )
                layers = fit_network(*parts, [settings.width] * _DEPTH, settings.steps, rng)
            self.arrays |= {f"{member}.{number}": layer for number, layer in enumerate(layers)}
            validation = training.take(np.unique(rows[checked]))
            scores.append(ade_fde(self._predict(validation, [member]), validation.future))
        return dict(zip(("ade", "fde"), np.mean(scores, axis=0).tolist(), strict=True))

    def _predict(self, windows: Windows, members: Collection[int]) -> FloatArray:
        past = as_points(windows.observed)
        guesses = []
        for mirrored in (False,) if "position" in self.inputs else (False, True):
            flags = np.full(len(past), mirrored)
            values, frames, straight = self._encoded(past, windows.observed_z, windows.sites, flags)
            for member in members:
                layers = [self.arrays[f"{member}.{number}"] for number in range(2 * _DEPTH + 2)]
                steps = as_points(
                    forward(layers, self._scaled(values))[-1].reshape(len(past), -1, 2)
                )
                guesses.append(frames.world(straight + _STEP_SCALE_M * steps.cumsum(axis=1)))
        return as_xy(np.mean(guesses, axis=0))

    def predict(self, windows: Windows) -> FloatArray:
        """(N, horizon, 2), each from its own window's past alone."""
        check_inputs(self.arrays, windows)
        return self._predict(windows, range(self.settings.members)).round(6)
