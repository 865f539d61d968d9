"""The truth of a question that asks for a point or a box, and what a model gave, drawn on its image."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from scenegauge.benchmark.exhibits import Picture
from scenegauge.benchmark.folder import Benchmark
from scenegauge.core.arrays import Image
from scenegauge.formats.media.images import read_color
from scenegauge.questions.kinds.mask_runs import mask_of
from scenegauge.questions.records import Question, QuestionAnswer

_TRUTH = (0, 230, 118)
_REPLY = (255, 0, 255)


def _draw_place(
    pixels: Image, item: Question, value: Sequence[Any], colour: tuple[int, ...]
) -> None:
    side = max(pixels.shape)
    stroke = max(1, round(side / 320))
    places = np.clip(value, -side, 2 * side).astype(int).reshape(-1, 2).tolist()
    if item.kind == "box":
        cv2.rectangle(pixels, places[0], places[1], colour, stroke)
        return
    for place in places:
        cv2.drawMarker(pixels, place, colour, cv2.MARKER_CROSS, 8 * stroke, stroke)


def truth_picture(benchmark: Benchmark, item: Question, answer: QuestionAnswer) -> Picture:
    assert item.image_size and isinstance(answer.answer, list)
    pixels = read_color(benchmark.path(item.media[0]))
    if item.kind == "box":
        _draw_place(pixels, item, answer.answer, _TRUTH)
    else:
        mask = mask_of(answer.answer[2], item.image_size).view(np.uint8)
        outlines, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(pixels, outlines, -1, _TRUTH, max(1, round(max(pixels.shape) / 320)))
    return Picture(pixels, "Green: the truth.", frame=0)


def with_reply(picture: Picture, item: Question, reading: Sequence[float]) -> Picture:
    pixels = picture.pixels.copy()
    _draw_place(pixels, item, reading, _REPLY)
    return replace(picture, pixels=pixels, caption=f"{picture.caption} Magenta: the reply.".strip())
