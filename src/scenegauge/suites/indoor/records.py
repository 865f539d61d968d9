"""The evidence of indoor questions, and the notes of their benchmarks."""

from typing import Any

import msgspec

from scenegauge.benchmark.manifests import BenchmarkNotes
from scenegauge.benchmark.records import Evidence


class IndoorEvidence(Evidence, frozen=True, kw_only=True):
    """An imported question has at most `categories` and `pruned`."""

    categories: list[str] | None = None  # in the order of their roles, options left out
    objects: list[int] | None = None  # instance ids, likewise
    frames: list[int | str] | None = None  # frame ids
    measure: Any = msgspec.UNSET  # the unrounded value or values
    margin: float | msgspec.UnsetType | None = msgspec.UNSET
    option_objects: list[int] | None = None
    visibility_checked: bool | None = None
    path: list[list[float]] | None = None  # floor points to draw
    pruned: bool | None = None  # VSI-Bench leaves it out of its Debiased subset


class VisibilityNotes(BenchmarkNotes, frozen=True, kw_only=True):
    visibility_checked: bool | None = None
    scenes_without_visibility_check: int | None = None


class ImportNotes(BenchmarkNotes, frozen=True, kw_only=True):
    subset: str
    scenes_left_out: list[str]
