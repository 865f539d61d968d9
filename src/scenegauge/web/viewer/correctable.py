"""The scenes on view whose labels can be corrected."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from threading import Lock
from typing import Any

from fastapi import HTTPException

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.suite import Suite
from scenegauge.core.sources import SceneSource
from scenegauge.scene.room import Room
from scenegauge.suites.indoor.review.room_review import RoomReview

_ROOMS_IN_MEMORY = 3


def _remembered(load: Callable[[str], RoomReview | None]) -> Callable[[str], RoomReview | None]:
    """A page asks for many crops at once, which must not each load the room."""
    lock = Lock()
    cached = lru_cache(_ROOMS_IN_MEMORY)(load)

    def review_of(scene: str) -> RoomReview | None:
        with lock:
            return cached(scene)

    return review_of


@dataclass(frozen=True)
class Correctable:
    # Scene -> its number of questions, where a benchmark tells it.
    rooms: Mapping[str, int | None] = field(default_factory=dict)
    review_of: Callable[[str], RoomReview | None] = lambda _: None
    # For a suite that corrects labels by itself: instance id -> category.
    labels_of: Callable[[str], Mapping[int, str]] = lambda _: {}

    @classmethod
    def of_scenes(cls, sources: Mapping[str, SceneSource[Room]]) -> "Correctable":
        review_of = _remembered(lambda scene: RoomReview.of_scene(sources[scene].load()))
        return cls(dict.fromkeys(sources), review_of)

    @classmethod
    def of_benchmark(cls, benchmark: Benchmark[Any, Any], suite: Suite) -> "Correctable":
        column = benchmark.index.scene

        def labels_of(scene: str) -> Mapping[int, str]:
            rows = column.rows_with(scene)
            if not rows:
                return {}
            return suite.labels_of(benchmark, benchmark.items_at(rows[:1])[0], {})

        if not RoomReview.is_possible_for(benchmark):
            return cls(labels_of=labels_of)
        rooms = dict(sorted(column.counts().items(), key=lambda each: -each[1]))
        return cls(rooms, _remembered(lambda scene: RoomReview.of_benchmark(benchmark, scene)))

    def review(self, scene: str) -> RoomReview | None:
        if scene not in self.rooms:
            return None
        return self.review_of(scene)

    def required_review(self, scene: str) -> RoomReview:
        review = self.review(scene)
        if review is None:
            raise HTTPException(404, f"No scene with objects to review is named {scene!r}.")
        return review
