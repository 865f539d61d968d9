"""Observed, true and predicted paths from above, among the neighbours and over the map where there is one."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from scenegauge.benchmark.exhibits import Exhibit, Picture
from scenegauge.benchmark.records import Answer, Case
from scenegauge.core.arrays import FloatArray, Image, IntArray
from scenegauge.formats.motion.thor_magni import read_map
from scenegauge.render.palette import BLUE, GREEN, VERMILION, Rgb
from scenegauge.suites.motion.future_scores import futures_of
from scenegauge.suites.motion.futures import USUAL_FUTURES, Futures
from scenegauge.suites.motion.loading import windows_of
from scenegauge.suites.motion.predicted_paths import predicted_paths
from scenegauge.suites.motion.records import MotionBenchmark, MotionItem, MotionPrediction
from scenegauge.suites.motion.windows import Observed, Windows

_WIDTH = 560
_HEIGHT = 400
_COLORS: dict[str, Rgb] = {
    "observed": BLUE,
    "true": GREEN,
    "predicted": VERMILION,
    "futures": (235, 170, 70),
    "neighbours": (110, 100, 140),
}
_INK = (70, 70, 70)
_SHIFT = 4  # bits of a pixel's fraction, so that slow walks are not drawn as stairs


@dataclass(slots=True)
class _Sketch:
    past: Observed
    paths: dict[str, FloatArray]  # observed, true and predicted
    futures: Futures | None = None
    others_later: FloatArray = field(default_factory=lambda: np.zeros((0, 2)))


class _Plan:
    """A picture that holds the given points."""

    def __init__(self, points: FloatArray) -> None:
        self._centre = (points.min(axis=0) + points.max(axis=0)) / 2
        spans_m = np.maximum(np.ptp(points, axis=0) * 1.2 + 2, 6)
        self._scale = float((np.array([_WIDTH, _HEIGHT]) / spans_m).min())
        self.canvas: Image = np.full((_HEIGHT, _WIDTH, 3), 250, np.uint8)

    def _pixels(self, xy: FloatArray) -> FloatArray:
        pixels = (xy - self._centre) * (self._scale, -self._scale) + (_WIDTH / 2, _HEIGHT / 2)
        return np.asarray(np.clip(pixels, -1e5, 1e5))

    def _fine(self, xy: FloatArray) -> IntArray:
        return np.asarray((self._pixels(xy) * 2**_SHIFT).round(), np.int32)

    def line(self, xy: FloatArray, color: Rgb, width: int) -> None:
        cv2.polylines(self.canvas, [self._fine(xy)], False, color, width, cv2.LINE_AA, _SHIFT)

    def dots(self, xy: FloatArray, color: Rgb, radius: float) -> None:
        is_in_view = (np.abs(xy - self._centre) * self._scale < _WIDTH).all(axis=1)
        for x, y in self._fine(xy[is_in_view]).tolist():
            cv2.circle(
                self.canvas, (x, y), round(radius * 2**_SHIFT), color, -1, cv2.LINE_AA, _SHIFT
            )

    def site(self, past: Observed) -> None:
        if past.site.map_file and past.site.map_offset_px:
            # `past.map` would keep every map of a report.
            floor = read_map(past.site.map_file, past.site.map_offset_px)
            corners = np.array([[0, 0], [100, 0], [0, 100]], np.float32)
            shown = self._pixels(floor.to_world(corners)).astype(np.float32)
            view = cv2.getAffineTransform(corners, shown)
            floor_in_view = cv2.warpAffine(floor.pixels, view, (_WIDTH, _HEIGHT))
            self.canvas = (150 + 0.4 * floor_in_view).astype(np.uint8)
        for x, y in self._pixels(past.goals).round().astype(int).tolist():
            cv2.drawMarker(self.canvas, (x, y), _INK, cv2.MARKER_DIAMOND, 14, 1, cv2.LINE_AA)

    def _text(self, text: str, row: int, color: Rgb) -> None:
        font = cv2.FONT_HERSHEY_SIMPLEX
        cv2.putText(self.canvas, text, (10, row), font, 0.5, color, 1, cv2.LINE_AA)

    def legend(self, names: list[str]) -> None:
        self.canvas[: 12 + 18 * len(names), :104] = 255
        for number, name in enumerate(names):
            self._text(name, 20 + 18 * number, _COLORS[name])
        row = _HEIGHT - 12
        cv2.line(self.canvas, (10, row), (10 + round(self._scale), row), _INK, 2)
        self._text("1 m", row - 8, _INK)


def _picture(sketch: _Sketch) -> Image:
    past = sketch.past
    last = past.xy[-1]
    shown = list(sketch.paths.values())
    if sketch.futures is not None:
        shown += list(sketch.futures.paths)
    # A wild prediction leaves the picture, so that the rest can still be seen.
    plan = _Plan(np.clip(np.concatenate(shown), last - 40, last + 40))
    plan.site(past)
    names = list(sketch.paths)
    plan.dots(sketch.others_later, (185, 180, 205), 1.3)
    if sketch.futures is not None:
        names.append("futures")
        for path, weight in zip(*sketch.futures, strict=True):
            plan.line(np.vstack([last, path]), _COLORS["futures"], 1)
            plan.dots(path[-1:], _COLORS["futures"], 1 + 12 * float(weight) ** 0.5)
    if len(past.neighbours):
        names.append("neighbours")
    for xy, valid in zip(past.neighbours.xy, past.neighbours.valid, strict=True):
        plan.line(xy[valid], _COLORS["neighbours"], 1)
        plan.dots(xy[valid][-1:], _COLORS["neighbours"], 3.5)
    for name, path in sketch.paths.items():
        plan.line(path if name == "observed" else np.vstack([last, path]), _COLORS[name], 2)
        plan.dots(path, _COLORS[name], 3)
    plan.legend(names)
    return plan.canvas


def _others_later(window: Windows) -> FloatArray:
    """Every true position of the others during the steps to predict."""
    for moment in window.moments():
        people, xy, valid = moment.futures(window.horizon)
        return np.asarray(xy[valid & (people != moment.people[0])[:, None]])
    return np.zeros((0, 2))


def _caption(item: MotionItem, sketch: _Sketch) -> str:
    parts = [f"From above, a dot every {item.step_s:g} s"]
    if item.goals:
        parts.append("diamonds are goals")
    if sketch.futures is not None:
        parts.append(f"{len(sketch.futures.paths)} futures, the heavier with larger ends")
    if len(sketch.others_later):
        parts.append("faint dots are where the others went")
    return "; ".join(parts)


def draw(
    benchmark: MotionBenchmark,
    item: MotionItem,
    answer: Answer | None,
    prediction: MotionPrediction | None,
    most_futures: int | None = None,
) -> Exhibit:
    window = windows_of(benchmark, [item], None if answer is None else [answer])
    past = window.past(0)
    sketch = _Sketch(past, {"observed": past.xy})
    facts = [
        ("recording", item.recording),
        ("person", item.person),
        ("role", item.role),
        ("fold", item.fold),
        ("neighbours", str(len(past.neighbours)) if past.neighbours.known else "not known"),
    ]
    if answer is not None:
        sketch.paths["true"] = window.future[0]
        sketch.others_later = _others_later(window)
    if prediction is not None and prediction.status == "ok":
        case = Case(item, answer or Answer(id=item.id), prediction)
        sketch.paths["predicted"] = predicted_paths([case])[0]
        if prediction.samples:
            most = most_futures or USUAL_FUTURES
            sketch.futures = futures_of(case, sketch.paths["predicted"], most)
    elif prediction is not None:
        facts.append(("scored as standing still", prediction.error or prediction.status))
    text = f"{item.task}: the next {item.horizon * item.step_s:g} s, from {len(item.observed)} positions"
    return Exhibit(
        text,
        [(label, value) for label, value in facts if value],
        [Picture(_picture(sketch), _caption(item, sketch), True)],
    )
