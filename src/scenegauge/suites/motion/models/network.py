"""A small ReLU network that minimises displacement error, in NumPy so that the best model needs no extra."""

from itertools import pairwise

import numpy as np

from scenegauge.core.arrays import FloatArray

Layers = list[FloatArray]  # weights and biases in turn
_BATCH = 128
_CHECKS = 10
_RATE = 8e-3
_DECAY = 0.3
_INPUT_NOISE = 0.2  # in standard deviations; a few recordings are otherwise learned by heart


def forward(layers: Layers, inputs: FloatArray) -> list[FloatArray]:
    """The input of each layer, and last the output."""
    values = [inputs]
    for number in range(0, len(layers), 2):
        sums = values[-1] @ layers[number] + layers[number + 1]
        values.append(sums if number == len(layers) - 2 else np.maximum(sums, 0, out=sums))
    return values


def _misses(outputs: FloatArray, targets: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Outputs are steps, and targets (N, horizon, 2) the positions that they should add up to."""
    apart = outputs.reshape(targets.shape).cumsum(axis=1) - targets
    return apart, np.sqrt(np.square(apart[..., :1]) + np.square(apart[..., 1:]) + 1e-6)


def mean_error(layers: Layers, inputs: FloatArray, targets: FloatArray) -> float:
    return float(_misses(forward(layers, inputs)[-1], targets)[1].mean())


def gradients(layers: Layers, inputs: FloatArray, targets: FloatArray) -> Layers:
    """Of `mean_error`."""
    values = forward(layers, inputs)
    apart, distances = _misses(values.pop(), targets)
    pull_of_later_steps = (apart / distances)[:, ::-1].cumsum(axis=1)[:, ::-1]
    slope = pull_of_later_steps.reshape(len(inputs), -1) / distances.size
    found: Layers = []
    for number in range(len(values) - 1, -1, -1):
        found = [values[number].T @ slope, slope.sum(axis=0), *found]
        if number:
            slope = (slope @ layers[2 * number].T) * (values[number] > 0)
    return found


def fit_network(
    training: tuple[FloatArray, FloatArray],
    validation: tuple[FloatArray, FloatArray],
    widths: list[int],
    steps: int,
    rng: np.random.Generator,
) -> Layers:
    """AdamW with a cosine schedule. Of ten checkpoints, the one that is best on `validation` is returned."""
    inputs, targets = training
    layers: Layers = []
    for before, after in pairwise([inputs.shape[1], *widths, 2 * targets.shape[1]]):
        layers += [
            rng.normal(0, before**-0.5, (before, after)).astype(np.float32),
            np.zeros(after, np.float32),
        ]
    layers[-2] *= 0.01
    means = [np.zeros_like(each) for each in layers]
    squares = [np.zeros_like(each) for each in layers]
    best = layers
    least = np.inf
    for step in range(1, steps + 1):
        rows = rng.integers(len(inputs), size=_BATCH)
        noise = rng.standard_normal((_BATCH, inputs.shape[1]), np.float32)
        batch = inputs[rows] + _INPUT_NOISE * noise
        now = float(_RATE * min(1, step / 30) * (1 + np.cos(np.pi * (step - 1) / steps)) / 2)
        corrected = now * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for layer, slope, mean, square in zip(
            layers, gradients(layers, batch, targets[rows]), means, squares, strict=True
        ):
            slope += 1e-12  # keeps an idle unit's averages out of the slow subnormal range
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            layer *= 1 - now * _DECAY * (layer.ndim - 1)
            layer -= corrected * mean / (np.sqrt(square) + 1e-8)
        if (steps - step) % max(1, steps // _CHECKS) == 0 and (
            error := mean_error(layers, *validation)
        ) < least:
            best = [each.copy() for each in layers]
            least = error
    return best
