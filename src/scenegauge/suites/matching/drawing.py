"""A pair side by side, with its matches."""

import cv2
import numpy as np

from scenegauge.benchmark.exhibits import Exhibit, Picture
from scenegauge.benchmark.records import Answer
from scenegauge.core.arrays import FloatArray, Image
from scenegauge.formats.media.images import read_color
from scenegauge.render.palette import ORANGE, SKY_BLUE, WHITE
from scenegauge.suites.matching.coverage import CELL_PX, Cells
from scenegauge.suites.matching.metrics import Judged
from scenegauge.suites.matching.records import (
    PairBenchmark,
    PairItem,
    PairPrediction,
    PairScoreSettings,
    matched_of,
)
from scenegauge.suites.matching.scoring import PairSurfaces

# Wrong matches also end in crosses, so that colour is not the only sign.
RIGHT = SKY_BLUE
WRONG = ORANGE
UNJUDGED = WHITE
_CELL_EDGE = (150, 150, 150)
_FULL_TINT = 0.35
_MOST_LINES = 80


def _side_by_side(images: list[Image]) -> Image:
    height = max(len(image) for image in images)
    return np.hstack(
        [np.pad(image, ((0, height - len(image)), (0, 0), (0, 0))) for image in images]
    )


def _link(canvas: Image, start: FloatArray, end: FloatArray, color: tuple[int, int, int]) -> None:
    ends = [point.round().astype(int).tolist() for point in (start, end)]
    cv2.line(canvas, ends[0], ends[1], color, 1, cv2.LINE_AA)
    for point in ends:
        if color == WRONG:
            cv2.drawMarker(canvas, point, color, cv2.MARKER_TILTED_CROSS, 7, 1, cv2.LINE_AA)
        else:
            cv2.circle(canvas, point, 2, color, -1, cv2.LINE_AA)


def _mark_cells(canvas: Image, cells: Cells, credits: FloatArray) -> None:
    """Outline the cells of view 1, and tint each by what it earns."""
    for row, column in np.argwhere(cells.shared).tolist():
        top = row * CELL_PX
        left = column * CELL_PX
        square = canvas[top : top + CELL_PX, left : left + CELL_PX]
        tint = _FULL_TINT * credits[row, column]
        square[:] = (1 - tint) * square + tint * np.array(RIGHT)
        cv2.rectangle(canvas, (left, top), (left + CELL_PX, top + CELL_PX), _CELL_EDGE)


def draw_pair(
    benchmark: PairBenchmark,
    item: PairItem,
    answer: Answer | None,
    prediction: PairPrediction | None,
    settings: PairScoreSettings,
) -> Exhibit:
    canvas = _side_by_side([read_color(benchmark.path(name)) for name in item.media[:2]])
    if prediction is None:
        return Exhibit(item.title, pictures=[Picture(canvas, "view 1 and view 2", wide=True)])
    matched = matched_of(item, prediction)
    facts = [("keypoints", f"{len(matched.keypoints1):,} and {len(matched.keypoints2):,}")]
    if prediction.error:
        facts.append(("error", prediction.error))
    canvas = np.asarray(cv2.convertScaleAbs(canvas, alpha=0.7), np.uint8)
    if answer is not None and answer.evidence:
        surfaces = PairSurfaces(benchmark).of(item, answer)
        judged = Judged.of(matched, *surfaces)
        matched = judged.matched
        right = judged.errors_px < settings.threshold_px
        colors = [RIGHT if each else WRONG for each in right]
        facts.append(("matches on the objects", f"{right.sum():,} right, {(~right).sum():,} wrong"))
        caption = f"Blue with dots: right within {settings.threshold_px:g} px. Orange with crosses: wrong."
        if settings.bounded:
            cells = Cells.of(*surfaces)
            credits = cells.credits(judged, settings.threshold_px)
            _mark_cells(canvas, cells, credits)
            facts.append(("cells covered", f"{credits.sum():.1f} of {cells.shared.sum():,}"))
            caption += " The squares are the cells of coverage: the bluer, the more one earns."
    else:
        colors = [UNJUDGED] * len(matched.matches)
        caption = "There is no truth here to judge the matches by."
    shown = np.linspace(0, len(colors), min(len(colors), _MOST_LINES), endpoint=False).astype(int)
    if len(shown) < len(colors):
        caption += f" An even sample of {len(shown)} of the {len(colors):,} matches."
    (starts, ends) = matched.ends()
    for row in shown:
        _link(canvas, starts[row], ends[row] + (item.sizes[0][0], 0), colors[row])
    return Exhibit(item.title, facts, [Picture(canvas, caption, wide=True)])
