"""Our model of several futures, for people who walk among others."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.extras import require
from scenegauge.core.seeding import rng_for
from scenegauge.core.settings import with_changes
from scenegauge.models.devices import pick_device
from scenegauge.suites.motion.futures import Futures
from scenegauge.suites.motion.models.features import (
    FEATURE_LIMIT,
    HeadingFrames,
    as_points,
    site_features,
)
from scenegauge.suites.motion.models.learner import Arrays, validation_errors, validation_mask
from scenegauge.suites.motion.models.recutting import Recutting
from scenegauge.suites.motion.models.site_inputs import (
    check_inputs,
    first_arrays,
    inputs_of,
    is_tied_to_site,
)
from scenegauge.suites.motion.models.social_settings import SocialSettings
from scenegauge.suites.motion.models.torch_learning import arrays_of, load_arrays, repeatable
from scenegauge.suites.motion.scalers import Scaler
from scenegauge.suites.motion.windows import Windows

if TYPE_CHECKING:
    from scenegauge.suites.motion.models.social_loss import Examples
    from scenegauge.suites.motion.models.social_network import SocialNetwork

_VALIDATION_SHARE = 0.05
_MOST_EXAMPLES = 150_000
_MOST_VALIDATED = 4000
_AT_ONCE = 2048
_UNVARIED = {"pace_spread": 0.0, "jitter_share": 0.0, "reversed_share": 0.0}


class SocialModel:
    """Keywords are `SocialSettings`. Needs the `torch` extra."""

    def __init__(self, seed: int = 0, **settings: Any) -> None:
        self.seed = seed
        self.settings = with_changes(SocialSettings(), settings)
        self.arrays: Arrays = {}
        self.checkpoints: Path | None = None  # a folder, from which an interrupted `fit` goes on
        self._torch = require("torch", "torch")
        self._loaded: tuple[Arrays, SocialNetwork] | None = None

    @property
    def inputs(self) -> list[str]:
        """What the fitted model uses, beside neighbours."""
        return inputs_of(self.arrays)

    def _site(self, windows: Windows) -> FloatArray:
        """(N, 2, F): as it is, and mirrored."""
        past = as_points(windows.observed)
        stops = as_points(self.arrays["stops"])
        sides = []
        for mirrored in (False, True):
            frames = HeadingFrames.of(past, np.full(len(past), mirrored))
            parts = site_features(windows.observed_z, windows.sites, frames, self.inputs, stops)
            sides.append(np.hstack([np.zeros((len(past), 0)), *parts]))
        return np.stack(sides, axis=1)

    def _others(self, windows: Windows) -> tuple[FloatArray, FloatArray]:
        """Always as many as the settings say, so that a window's numbers do not depend on its batch."""
        most = self.settings.neighbours
        xy = np.zeros((len(windows), most, *windows.observed.shape[1:]), np.float32)
        valid = np.zeros(xy.shape[:3], bool)
        if most:
            found = windows.neighbours(most)
            count = found.xy.shape[1]
            xy[:, :count] = (found.xy - windows.observed[:, None, -1:]) * found.valid[..., None]
            valid[:, :count] = found.valid
        return xy, valid

    def _examples(self, windows: Windows) -> "Examples":
        """As tensors. The first windows that it is given set the scale of the site's features."""
        from scenegauge.suites.motion.models.social_loss import Examples

        site = self._site(windows)
        if site.size:
            if "site" not in self.arrays:
                fitted = Scaler.fit(site)
                self.arrays["site"] = np.array([fitted.mean, fitted.std])
            site = np.clip(Scaler(*self.arrays["site"]).scale(site), -FEATURE_LIMIT, FEATURE_LIMIT)
        own = np.concatenate([windows.observed, windows.future], axis=1) - windows.observed[:, -1:]
        arrays = own.astype(np.float32), *self._others(windows), site.astype(np.float32)
        return Examples(*map(self._torch.from_numpy, arrays))

    def _network(self, site_width: int) -> "SocialNetwork":
        from scenegauge.suites.motion.models.social_network import SocialNetwork

        observed, horizon, _ = self.arrays["shape"]
        return SocialNetwork(self.settings, int(observed), int(horizon), site_width)

    def _check_company(self, windows: Windows) -> None:
        if self.settings.neighbours and not windows.may_know_neighbours:
            cause = "these windows do not say who else was there, and the model uses neighbours"
            cure = "build the benchmark again with --overwrite, or train with --set neighbours=0"
            raise ScenegaugeError(f"{cause}; {cure}")

    def _training_settings(self) -> SocialSettings:
        if not is_tied_to_site(self.inputs):
            return self.settings
        usual = SocialSettings()
        for name in _UNVARIED:
            if getattr(self.settings, name) not in (0, getattr(usual, name)):
                cause = f"{name} has no effect on a model that uses position, goals or map"
                raise ScenegaugeError(f"{cause}; leave it out, or add --set inputs=motion")
        return with_changes(self.settings, _UNVARIED)

    def fit(self, training: Windows) -> dict[str, float]:
        """Returns top-1 `ade` and `fde` on the people of `training` who were kept back. They choose nothing."""
        from scenegauge.suites.motion.models.social_training import SocialTrainer

        self._check_company(training)
        rng = rng_for(self.seed, "social")
        kept_back = validation_mask(training.people, _VALIDATION_SHARE, rng)
        self.arrays = first_arrays(self.settings.inputs, training)
        settings = self._training_settings()
        recutting = Recutting.of(training.take(~kept_back))
        rows, steps = recutting.every()
        chances = (recutting.chances / recutting.starts)[rows]
        if len(rows) > _MOST_EXAMPLES:
            rows, steps = recutting.drawn(_MOST_EXAMPLES, rng)
            chances = np.full(len(rows), 1 / len(rows))
        examples = self._examples(recutting.cut(rows, steps))
        # A mirrored window has no position, so fewer are mirrored where that is known.
        mirrored_share = 0.25 if "position" in self.inputs else 0.5
        with repeatable(int(rng.integers(2**31))):
            network = self._network(examples.site.shape[2]).to(pick_device(settings.device))
            trainer = SocialTrainer(network, examples, chances, settings, mirrored_share)
            trainer.train(self.seed, self.checkpoints)
        self.arrays = self.arrays | arrays_of(network)
        validation = training.take(np.flatnonzero(kept_back)[:_MOST_VALIDATED])
        return validation_errors(self.predict(validation), validation)

    def _fitted(self, site_width: int) -> "SocialNetwork":
        """In double precision and on the CPU, so that a window's futures are the same in any batch, anywhere."""
        if self._loaded is None or self._loaded[0] is not self.arrays:
            network = self._network(site_width)
            load_arrays(network, self.arrays)
            self._loaded = self.arrays, network.double().eval()
        return self._loaded[1]

    def _futures(self, windows: Windows) -> Futures:
        from scenegauge.suites.motion.models.social_training import predicted

        examples = self._examples(windows)
        with repeatable():
            network = self._fitted(examples.site.shape[2])
            paths, weights = predicted(network, examples, "position" not in self.inputs)
        return Futures(paths.numpy() + windows.observed[:, None, -1:], weights.numpy())

    def futures(self, windows: Windows) -> Futures:
        """(N, K, horizon, 2) paths and (N, K) weights, the most likely first."""
        check_inputs(self.arrays, windows)
        self._check_company(windows)
        starts = range(0, len(windows), _AT_ONCE)
        parts = [self._futures(windows.take(slice(at, at + _AT_ONCE))) for at in starts]
        paths, weights = (np.concatenate(each) for each in zip(*parts, strict=True))
        order = np.argsort(-weights, axis=1, kind="stable")
        rows = np.arange(len(windows))[:, None]
        return Futures(paths[rows, order].round(4), weights[rows, order].round(6))

    def predict(self, windows: Windows) -> FloatArray:
        """(N, horizon, 2): the most likely path of each window."""
        return self.futures(windows).paths[:, 0]
