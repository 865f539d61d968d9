"""The challenge's MLP baseline. Unlike the published one, it is validated on people kept back from training."""

from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.extras import require
from scenegauge.core.seeding import rng_for
from scenegauge.core.settings import Settings, with_changes
from scenegauge.suites.motion.models.learner import (
    Arrays,
    check_shape,
    validation_errors,
    validation_mask,
    window_shape,
)
from scenegauge.suites.motion.models.torch_learning import arrays_of, load_arrays, repeatable
from scenegauge.suites.motion.scalers import Scaler, speeds_of
from scenegauge.suites.motion.windows import Windows

_VALIDATE_EVERY = 2
_PATIENCE = 10
_LEAST_GAIN = 0.01


class MlpSettings(Settings, frozen=True, kw_only=True):
    inputs: Literal["speeds", "trajectories", "both"] = "speeds"
    output: Literal["speeds", "trajectories"] = "speeds"
    activation: Literal["prelu", "relu", "leaky_relu", "sigmoid"] = "prelu"
    hidden: tuple[Annotated[int, Meta(ge=1, le=4096)], ...] = (32, 16)
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.2
    epochs: Annotated[int, Meta(ge=1)] = 100
    batch_size: Annotated[int, Meta(ge=2)] = 32
    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 1e-3
    weight_decay: Annotated[float, Meta(ge=0, le=1)] = 1e-4
    validation_share: Annotated[float, Meta(gt=0, le=0.5)] = 0.15


class Mlp:
    """Keywords are `MlpSettings`. Needs the `torch` extra."""

    def __init__(self, seed: int = 0, **settings: Any) -> None:
        self.seed = seed
        self.settings = with_changes(MlpSettings(), settings)
        self.arrays: Arrays = {}
        self._torch = require("torch", "torch")

    def network(self, observed: int = 8, horizon: int = 12) -> Any:
        """An untrained `torch.nn.Sequential`."""
        nn = self._torch.nn
        layers = []
        kinds = {
            "prelu": nn.PReLU,
            "relu": nn.ReLU,
            "leaky_relu": lambda: nn.LeakyReLU(0.2),
            "sigmoid": nn.Sigmoid,
        }
        before = observed * (6 if self.settings.inputs == "both" else 3)
        for width in self.settings.hidden:
            activation = kinds[self.settings.activation]()
            layers += [
                nn.Linear(before, width),
                nn.BatchNorm1d(width),
                activation,
                nn.Dropout(self.settings.dropout),
            ]
            before = width
        return nn.Sequential(*layers, nn.Linear(before, 2 * horizon))

    def _scaler(self, name: str) -> Scaler:
        return Scaler(*self.arrays[name])

    def _tensors(self, windows: Windows) -> tuple[Any, Any]:
        """Inputs, and the last observed positions."""
        xyz = np.dstack([windows.observed, windows.observed_z])
        parts = {"trajectories": xyz, "speeds": speeds_of(xyz, windows.step_s)}
        used = [
            self._scaler(name).scale(part)
            for name, part in parts.items()
            if self.settings.inputs in (name, "both")
        ]
        flat = np.dstack(used).reshape(len(xyz), -1).astype(np.float32)
        return self._torch.tensor(flat), self._torch.tensor(windows.observed[:, -1:])

    def _paths(self, network: Any, inputs: Any, last: Any) -> Any:
        mean, std = self._torch.tensor(self.arrays[self.settings.output][:, :2])
        values = network(inputs).reshape(len(inputs), -1, 2) * std + mean
        if self.settings.output == "trajectories":
            return values
        return last + (values * float(self.arrays["shape"][2])).cumsum(1)

    def fit(self, training: Windows) -> dict[str, float]:
        """Returns `ade` and `fde` on the people of `training` who were kept back."""
        rng = rng_for(self.seed, "mlp")
        kept_back = validation_mask(training.people, self.settings.validation_share, rng)
        training, validation = training.take(~kept_back), training.take(kept_back)
        if len(training) < 2:
            raise ScenegaugeError(
                "the MLP needs at least 2 windows to train on, beside those for validation"
            )
        xyz = training.xyz()
        self.arrays = {"shape": window_shape(training)}
        for name, values in (
            ("trajectories", xyz),
            ("speeds", speeds_of(xyz, training.step_s)[:, 1:]),
        ):
            scaler = Scaler.fit(values)
            self.arrays[name] = np.array([scaler.mean, scaler.std])
        with repeatable(int(rng.integers(2**31))):
            self._optimise(training, validation)
        return validation_errors(self.predict(validation), validation)

    def _optimise(self, training: Windows, validation: Windows) -> None:
        torch = self._torch
        settings = self.settings
        network = self.network(training.observed.shape[1], training.horizon)
        optimiser = torch.optim.Adam(
            network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay
        )
        schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser, patience=5, min_lr=1e-6)
        (inputs, last) = self._tensors(training)
        truth = torch.tensor(training.future)
        least = np.inf
        to_beat = np.inf
        stalled = 0
        for epoch in range(1, settings.epochs + 1):
            network.train()
            losses = []
            for rows in torch.randperm(len(training)).split(settings.batch_size):
                if len(rows) > 1:  # batch normalisation needs two
                    loss = (
                        (self._paths(network, inputs[rows], last[rows]) - truth[rows])
                        .square()
                        .mean()
                    )
                    optimiser.zero_grad()
                    loss.backward()
                    optimiser.step()
                    losses.append(loss.item())
            schedule.step(np.mean(losses))
            if epoch % _VALIDATE_EVERY and epoch < settings.epochs:
                continue
            error = float(np.square(self._evaluate(network, validation) - validation.future).mean())
            if not np.isfinite(error):
                raise ScenegaugeError("training diverged; lower learning_rate")
            if error < least:
                least = error
                self.arrays |= arrays_of(network)
            if error < to_beat:
                to_beat = error - _LEAST_GAIN
                stalled = 0
            else:
                stalled += 1
            if stalled >= _PATIENCE:
                return

    def _evaluate(self, network: Any, windows: Windows) -> FloatArray:
        with self._torch.no_grad():
            return np.asarray(self._paths(network.eval(), *self._tensors(windows)).numpy(), float)

    def predict(self, windows: Windows) -> FloatArray:
        """(N, horizon, 2), each from its own window's past alone."""
        check_shape(self.arrays, windows)
        with repeatable():
            network = self.network(windows.observed.shape[1], windows.horizon)
        load_arrays(network, self.arrays)
        return self._evaluate(network, windows).round(6)
