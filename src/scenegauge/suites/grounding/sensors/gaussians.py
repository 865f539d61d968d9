"""One Gaussian about the anchors: by rule of thumb, fitted per relation, or fitted to the anchor and the room."""

from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.suites.grounding.mixture import Mixture
from scenegauge.suites.grounding.sensors.anchor_frame import AnchorFrame, anchor_frame, spread_over
from scenegauge.suites.grounding.sensors.base import Hypothesis, SensorInput
from scenegauge.suites.grounding.sensors.examples import SolvedQuery

MIN_EXAMPLES = 10  # of a relation; with fewer, the rule of thumb stands in
_MIN_EXAMPLES_FOR_SLOPES = 40
_MIN_VARIANCE_M2 = 0.02**2
_RIDGE = 5.0
_PRIOR_EXAMPLES = 3


def rule_of_thumb(frame: AnchorFrame) -> tuple[float, FloatArray]:
    """Height over the anchor's centre, and standard deviations along the frame's axes."""
    half = frame.anchor_size / 2
    floor_m = float(frame.room_bounds[0, 2])
    within = half / np.sqrt(3) + 0.1
    if frame.relation == "on" and frame.holds in ("shelves", "face"):
        return 0.0, half / np.sqrt(3) + (0.1, 0.1, 0.0)  # at any height, and not only on top
    rise_m, sigma_m = {
        "on": (half[2], (within[0], within[1], 0.25)),
        "above": (half[2] + 0.55, (within[0] + 0.05, within[1] + 0.05, 0.4)),
        "below": (
            min(-0.1, max(floor_m + 0.3, -half[2] - 0.6)),
            (within[0] + 0.05, within[1] + 0.05, 0.4),
        ),
        "in": (0.0, tuple(within)),
        "between": (0.0, (0.1 * half[0] + 0.15, 0.25, 0.25)),
    }.get(
        frame.relation or "near",
        (0.0, (0.7 * half[0] + 0.4, 0.7 * half[1] + 0.4, 0.3 * half[2] + 0.3)),
    )
    return float(rise_m), np.array(sigma_m)


def _features(frame: AnchorFrame) -> FloatArray:
    height_m = -frame.room_bounds[0, 2]
    return np.array(
        [
            *np.log(frame.anchor_size + 0.1),
            frame.anchor_size[2],
            height_m,
            *np.log(frame.room_size + 0.1),
        ]
    )


class RelationFit(msgspec.Struct, frozen=True):
    """Linear in standardised features, which are held to the range that was seen; the first weight is the constant."""

    low: list[float]
    high: list[float]
    centre: list[float]
    scale: list[float]
    rise_m: list[float]
    log_variances: list[list[float]]
    examples: int

    def at(self, frame: AnchorFrame) -> tuple[float, FloatArray]:
        row = np.ones(1)
        if self.centre:
            row = np.append(
                row, (np.clip(_features(frame), self.low, self.high) - self.centre) / self.scale
            )
        # Few examples understate the spread.
        doubt = _PRIOR_EXAMPLES / (self.examples + _PRIOR_EXAMPLES)
        variances = (1 - doubt) * np.exp(
            np.array(self.log_variances) @ row
        ) + doubt * rule_of_thumb(frame)[1] ** 2
        return float(row @ self.rise_m), np.sqrt(variances + _MIN_VARIANCE_M2)


def _log_variance_weights(
    design: FloatArray, squares: FloatArray, penalty: FloatArray
) -> FloatArray:
    """Maximum likelihood for log variance = design @ weights, by damped Fisher scoring."""
    squares = squares + 1e-6
    weights = np.zeros(design.shape[1])
    weights[0] = np.log(squares.mean())
    inverse = np.linalg.inv(design.T @ design + penalty)
    for _ in range(100):
        step = inverse @ (design.T @ (squares * np.exp(-design @ weights) - 1) - penalty @ weights)
        weights += 0.5 * step / max(1.0, np.abs(design @ step).max())
    return weights


def _fit(features: FloatArray, offsets: FloatArray) -> RelationFit:
    if not (len(features) >= _MIN_EXAMPLES_FOR_SLOPES):
        features = features[:, :0]
    centre = features.mean(axis=0)
    scale = features.std(axis=0) + 1e-6
    design = np.column_stack([np.ones(len(offsets)), (features - centre) / scale])
    penalty = np.diag([0.0, *[_RIDGE] * features.shape[1]])
    rise = np.linalg.solve(design.T @ design + penalty, design.T @ offsets[:, 2])
    squares = np.column_stack([offsets[:, :2], offsets[:, 2] - design @ rise]) ** 2
    variances = [_log_variance_weights(design, column, penalty).tolist() for column in squares.T]
    limits = features.min(axis=0).tolist(), features.max(axis=0).tolist()
    return RelationFit(
        *limits, centre.tolist(), scale.tolist(), rise.tolist(), variances, len(offsets)
    )


class GaussianPlacer(msgspec.Struct, frozen=True):
    fits: dict[str, RelationFit] = {}

    @classmethod
    def fitted(cls, examples: Iterable[SolvedQuery], from_geometry: bool) -> "GaussianPlacer":
        """`from_geometry` lets height and spread follow the anchor's size and height and the room's size."""
        rows: dict[str, list[FloatArray]] = {}
        for example in examples:
            frame = anchor_frame(example.graph, example.hypothesis)
            row = np.concatenate(
                [frame.to_local(example.position), _features(frame) if from_geometry else []]
            )
            rows.setdefault(frame.relation or "", []).append(row)
        tables = {
            name: np.array(part) for name, part in sorted(rows.items()) if len(part) >= MIN_EXAMPLES
        }
        return cls({name: _fit(table[:, 3:], table[:, :3]) for name, table in tables.items()})

    def _place(self, question: SensorInput, hypothesis: Hypothesis) -> Mixture:
        frame = anchor_frame(question.graph, hypothesis)
        if frame.relation is None:
            return spread_over(question.graph.region_by_id[hypothesis.region])
        if frame.relation in self.fits:
            rise_m, sigma_m = self.fits[frame.relation].at(frame)
        else:
            rise_m, sigma_m = rule_of_thumb(frame)
        return frame.to_world(Mixture.gaussian([0.0, 0.0, rise_m], np.diag(sigma_m**2)))

    def place(self, question: SensorInput, hypotheses: Sequence[Hypothesis]) -> list[Mixture]:
        return [self._place(question, hypothesis) for hypothesis in hypotheses]
