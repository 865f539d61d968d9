"""Observed, true and predicted paths from above, over the map where there is one."""

import cv2
import numpy as np

from scenegauge.benchmark.exhibits import Exhibit, Picture
from scenegauge.benchmark.records import Answer, Case
from scenegauge.core.arrays import FloatArray, Image
from scenegauge.formats.motion.thor_magni import read_map
from scenegauge.suites.motion.records import MotionBenchmark, MotionItem, MotionPrediction
from scenegauge.suites.motion.scoring import predicted_paths
from scenegauge.suites.motion.windows import Observed, true_paths, windows_of

_WIDTH = 560
_HEIGHT = 400
_COLOURS = {"observed": (0, 114, 178), "true": (0, 158, 115), "predicted": (213, 94, 0)}
_INK = (70, 70, 70)


def _picture(past: Observed, paths: dict[str, FloatArray]) -> Image:
    last = past.xy[-1]
    # A wild prediction leaves the picture, so that the rest can still be seen.
    points = np.clip(np.concatenate(list(paths.values())), last - 40, last + 40)
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    scale = float(
        (np.array([_WIDTH, _HEIGHT]) / np.maximum(np.ptp(points, axis=0) * 1.2 + 2, 6)).min()
    )

    def pixels(xy: FloatArray) -> FloatArray:
        return np.clip((xy - centre) * (scale, -scale) + (_WIDTH / 2, _HEIGHT / 2), -1e6, 1e6)  # type: ignore[no-any-return]

    canvas: Image = np.full((_HEIGHT, _WIDTH, 3), 250, np.uint8)
    if past.site.map_file and past.site.map_offset_px:
        # `past.map` would keep every map of a report.
        floor = read_map(past.site.map_file, past.site.map_offset_px)
        corners = np.array([[0, 0], [100, 0], [0, 100]], np.float32)
        view = cv2.getAffineTransform(corners, pixels(floor.to_world(corners)).astype(np.float32))
        floor_in_view = cv2.warpAffine(floor.pixels, view, (_WIDTH, _HEIGHT))
        canvas = (150 + 0.4 * floor_in_view).astype(np.uint8)
    for x, y in pixels(past.goals).round().astype(int).tolist():
        cv2.drawMarker(canvas, (x, y), _INK, cv2.MARKER_DIAMOND, 14, 1, cv2.LINE_AA)
    canvas[:66, :100] = 255
    for number, (name, path) in enumerate(paths.items()):
        line = (
            pixels(path if name == "observed" else np.vstack([last, path])).round().astype(np.int32)
        )
        cv2.polylines(canvas, [line], False, _COLOURS[name], 2, cv2.LINE_AA)
        for x, y in line[name != "observed" :].tolist():
            cv2.circle(canvas, (x, y), 3, _COLOURS[name], -1, cv2.LINE_AA)
        cv2.putText(
            canvas,
            name,
            (10, 20 + 18 * number),
            cv2.FONT_HERSHEY_SIMPLEX,
            0.5,
            _COLOURS[name],
            1,
            cv2.LINE_AA,
        )
    cv2.line(canvas, (10, _HEIGHT - 12), (10 + round(scale), _HEIGHT - 12), _INK, 2)
    cv2.putText(
        canvas, "1 m", (10, _HEIGHT - 20), cv2.FONT_HERSHEY_SIMPLEX, 0.45, _INK, 1, cv2.LINE_AA
    )
    return canvas


def draw(
    benchmark: MotionBenchmark,
    item: MotionItem,
    answer: Answer | None,
    prediction: MotionPrediction | None,
) -> Exhibit:
    past = windows_of(benchmark, [item]).past(0)
    paths = {"observed": past.xy}
    facts = [
        ("recording", item.recording),
        ("person", item.person),
        ("role", item.role),
        ("fold", item.fold),
    ]
    if answer is not None:
        paths["true"] = true_paths(benchmark, [item], [answer])[0]
    if prediction is not None and prediction.status == "ok":
        paths["predicted"] = predicted_paths(
            [Case(item, answer or Answer(id=item.id), prediction)]
        )[0]
    elif prediction is not None:
        facts.append(("scored as standing still", prediction.error or prediction.status))
    caption = f"From above, a dot every {item.step_s:g} s" + (
        "; diamonds are goals" if item.goals else ""
    )
    text = f"{item.task}: the next {item.horizon * item.step_s:g} s, from {len(item.observed)} positions"
    return Exhibit(
        text,
        [(label, value) for label, value in facts if value],
        [Picture(_picture(past, paths), caption, True)],
    )
