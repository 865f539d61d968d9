"""A point on an object, and a box round it. Values are in pixels of the stored image, from its top left corner."""

import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, cycle
from typing import Any, Self

import numpy as np

from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.seeding import uniform_for
from scenegauge.questions.blind.counting import BlindModel, BlindQuestion
from scenegauge.questions.blind.cues import BalanceRow, cues_of
from scenegauge.questions.coordinates import Coordinates
from scenegauge.questions.kinds.base import AnswerKind
from scenegauge.questions.kinds.mask_runs import covers
from scenegauge.questions.marking import MarkingSettings
from scenegauge.questions.prompts import Prompt
from scenegauge.questions.records import AnswerValue, Question, QuestionCandidate, QuestionHints

_OVERLAPS = tuple(step / 20 - 1e-9 for step in range(10, 20))  # 0.5 to 0.95
_RUNS = re.compile(r"\d{1,10}(?: \d{1,10})+")
_ROW_BANDS = 5
_MOST_OF_A_BAND = 0.15
_OVERSHOOT = 1.05  # a box may end a little outside its image


def _numbers(value: Sequence[Any]) -> list[float]:
    """Without the mask that a point's truth ends in."""
    return [each for each in value if not isinstance(each, str)]


def _size(item: Question) -> tuple[int, int]:
    return item.image_size or (1, 1)


def _in_pixels(item: Question, shares: Sequence[float]) -> list[float]:
    return [share * side for share, side in zip(shares, cycle(_size(item)))]


class UsualPlaces(BlindModel):
    """The median place of the same subject, or else of the task."""

    def __init__(self) -> None:
        super().__init__()
        self._shares: dict[tuple[str, ...] | None, list[list[float]]] = defaultdict(list)

    def add(self, row: int, question: BlindQuestion, truth: list[Any]) -> None:
        sides = cycle(_size(question.item))
        shares = [value / side for value, side in zip(_numbers(truth), sides, strict=False)]
        for key in (None, question.subjects[:1]):
            self._shares[key].append(shares)

    def absorb(self, other: Self) -> None:
        for key, shares in other._shares.items():
            self._shares[key] += shares

    @cached_property
    def _medians(self) -> dict[tuple[str, ...] | None, list[float]]:
        return {key: np.median(each, axis=0).tolist() for key, each in self._shares.items()}

    def _usual(self, key: tuple[str, ...] | None, item: Question) -> list[float] | None:
        if key not in self._medians:
            return None
        return _in_pixels(item, self._medians[key])

    def most_frequent(self, question: BlindQuestion) -> list[float] | None:
        return self._usual(None, question.item)

    def median(self, question: BlindQuestion) -> list[float] | None:
        return self._usual(question.subjects[:1], question.item) or self.most_frequent(question)


class _PlaceKind(AnswerKind):
    is_always_balanced = True

    @abstractmethod
    def _value(self, groups: list[list[float]]) -> list[float] | None:
        """From the points and boxes of a reply, each as pairs of x and y."""

    def read(self, item: Question, reply: str, cut_off: bool) -> list[float] | None:
        """Numbers that only make sense on another scale are no answer, so that a report shows the mismatch."""
        from scenegauge.questions.reading.places import read_places

        written = read_places(reply, cut_off)
        if written is None:
            return None
        coordinates = Coordinates(item)
        numbers = list(chain.from_iterable(written.groups))
        if min(coordinates.spans) > 1 and 0 < max(numbers) <= 1:
            return None
        groups = [coordinates.to_pixels(each, written.axes_are_named) for each in written.groups]
        limits = [_OVERSHOOT * side for side in _size(item)]
        if all(any(map(float.__gt__, each, cycle(limits))) for each in groups):
            return None
        return self._value(groups)

    def second_reader_instruction(self, item: Question, prompt: Prompt) -> str:
        return (
            "Write only the coordinates that the reply gives, in brackets, without converting them."
        )

    def spell_reading(self, item: Question, reading: Sequence[float]) -> str:
        return self.describe(item, reading)

    def describe(self, item: Question, value: Sequence[Any]) -> str:
        numbers = _numbers(value)
        pairs = zip(numbers[::2], numbers[1::2], strict=True)
        return ", ".join(f"({x:.0f}, {y:.0f})" for x, y in pairs) + " px"

    def content(self, item: Question, value: Sequence[Any]) -> str:
        return self.describe(item, value)

    def blind_model(self) -> BlindModel:
        return UsualPlaces()

    def balance_row(self, candidate: QuestionCandidate) -> BalanceRow:
        """A name says how high in a picture its object tends to be, but not on which side."""
        self.check(candidate.item, candidate.answer.answer)
        assert isinstance(candidate.answer.answer, list)
        rows = _numbers(candidate.answer.answer)[1::2]
        band = int(_ROW_BANDS * sum(rows) / len(rows) / _size(candidate.item)[1])
        cues = cues_of(candidate.answer, QuestionHints.of(candidate.hints))
        return BalanceRow(cues[:1], None, band, _MOST_OF_A_BAND)


def _require(item: Question, truth: AnswerValue, numbers: int, texts: int, form: str) -> None:
    Coordinates(item)
    is_whole = isinstance(truth, list) and len(truth) == numbers + texts
    if isinstance(truth, list) and is_whole:
        has_numbers = all(isinstance(each, int | float) for each in truth[:numbers])
        if has_numbers and all(_RUNS.fullmatch(str(each)) for each in truth[numbers:]):
            return
    raise ScenegaugeError(f"item {item.id}: the answer {truth!r:.80} is not {form}")


class PointKind(_PlaceKind):
    """Its truth is `[x, y, mask]`, a point well inside the mask. A reading is one or more pairs of x and y."""

    def instruction(self, item: Question, prompt: Prompt) -> str:
        coordinates = Coordinates(item)
        return (
            f"Reply with one point only, ({coordinates.axes()}), {coordinates.in_words}, "
            "counted from the top left corner of the image."
        )

    def _value(self, groups: list[list[float]]) -> list[float]:
        """A box stands for its centre."""
        return [2 * sum(each[axis::2]) / len(each) for each in groups for axis in (0, 1)]

    def credit(
        self, item: Question, reading: Sequence[Any], truth: list[Any], marking: MarkingSettings
    ) -> float:
        """The share of its points that are on the object."""
        numbers = _numbers(reading)
        points = zip(numbers[::2], numbers[1::2], strict=True)
        return 2 * sum(covers(truth[2], _size(item), x, y) for x, y in points) / len(numbers)

    def check(self, item: Question, truth: AnswerValue) -> None:
        _require(item, truth, 2, 1, "[x, y, the runs of a mask]")

    def spell(self, item: Question, value: Sequence[Any]) -> str:
        return f"({Coordinates(item).spell(value[:2])})"

    def agrees(self, item: Question, truth: list[Any], found: list[Any]) -> bool:
        """A check finds the mask; any point of it will do."""
        return truth[2] == found[-1] and covers(truth[2], _size(item), truth[0], truth[1])

    def guess(self, item: Question, seed: int) -> list[float]:
        return _in_pixels(item, [uniform_for(seed, "guess", item.id, axis) for axis in "xy"])

    def uninformed(self, item: Question) -> list[float]:
        return _in_pixels(item, [0.5, 0.5])


def overlap(first: Sequence[float], second: Sequence[float]) -> float:
    """Intersection over union of two boxes, each as left, top, right and bottom edge."""
    width = min(first[2], second[2]) - max(first[0], second[0])
    height = min(first[3], second[3]) - max(first[1], second[1])
    if width <= 0 or height <= 0:
        return 0.0
    areas = sum((box[2] - box[0]) * (box[3] - box[1]) for box in (first, second))
    return width * height / (areas - width * height)


def _edges(corners: Sequence[float]) -> list[float]:
    left, right = sorted(corners[::2])
    top, bottom = sorted(corners[1::2])
    return [left, top, right, bottom]


class BoxKind(_PlaceKind):
    """A value is the left, top, right and bottom edge. The truth is the least box round the mask."""

    def instruction(self, item: Question, prompt: Prompt) -> str:
        coordinates = Coordinates(item)
        corners = f"[{coordinates.axes('_min')}, {coordinates.axes('_max')}]"
        return (
            f"Reply with one box only, {corners}, {coordinates.in_words}, "
            "counted from the top left corner of the image."
        )

    def _value(self, groups: list[list[float]]) -> list[float] | None:
        """One box, or its two corners. Several boxes are no answer."""
        boxes = [each for each in groups if len(each) == 4]
        if len(boxes) == 1:
            return _edges(boxes[0])
        if not boxes and len(groups) == 2:
            return _edges([*groups[0], *groups[1]])
        return None

    def credit(
        self, item: Question, reading: list[float], truth: list[float], marking: MarkingSettings
    ) -> float:
        """The share of ten overlaps, 0.5 to 0.95, that it reaches."""
        reached = overlap(reading, truth)
        return sum(reached >= least for least in _OVERLAPS) / len(_OVERLAPS)

    def check(self, item: Question, truth: AnswerValue) -> None:
        _require(item, truth, 4, 0, "[left, top, right, bottom]")

    def spell(self, item: Question, value: Sequence[float]) -> str:
        return f"[{Coordinates(item).spell(value)}]"

    def agrees(self, item: Question, truth: list[float], found: list[float]) -> bool:
        return truth == found

    def guess(self, item: Question, seed: int) -> list[float]:
        shares = [uniform_for(seed, "guess", item.id, edge) for edge in range(4)]
        return _edges(_in_pixels(item, shares))

    def uninformed(self, item: Question) -> list[float]:
        return _in_pixels(item, [0.25, 0.25, 0.75, 0.75])
