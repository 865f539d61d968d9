"""The evidence of indoor questions, and the notes of their benchmarks."""

from typing import Annotated, Any

import msgspec

from scenegauge.benchmark.manifests import BenchmarkNotes
from scenegauge.core.jsonio import JsonRecord
from scenegauge.questions.records import MarkEvidence

# A hexadecimal number whose bit k is the item's image k, from 0.
FrameSet = Annotated[str, msgspec.Meta(pattern="^[0-9a-f]+$")]


class OrderNeeds(JsonRecord, frozen=True, kw_only=True):
    """Of kinds in the order in which they appear: each is clear over `gap` before the next is glimpsed."""

    clear: list[FrameSet]
    glimpsed: list[FrameSet]
    times: list[float]  # of each frame, in seconds; its position, where frames have no times
    gap: float


class FrameNeeds(JsonRecord, frozen=True, kw_only=True):
    """What some of an item's frames must hold for its answer to stand: a frame of each set."""

    objects: list[FrameSet] = []
    parts_of_room: list[FrameSet] = []
    order: OrderNeeds | None = None
    all_frames: bool = False  # no subset is known to do


class IndoorEvidence(MarkEvidence, frozen=True, kw_only=True):
    """An imported question has at most `categories` and `pruned`."""

    categories: list[str] | None = None  # in the order of their roles, options left out
    objects: list[int] | None = None  # instance ids, likewise
    frames: list[int | str] | None = None  # frame ids
    measure: Any = msgspec.UNSET  # the unrounded value or values
    margin: float | msgspec.UnsetType | None = msgspec.UNSET
    option_objects: list[int] | None = None
    visibility_checked: bool | None = None
    frame_needs: FrameNeeds | None = None
    may_be_zero: bool | None = None  # of a count: kinds that the room lacks are asked about too
    path: list[list[float]] | None = None  # floor points to draw
    pair: str | None = None  # the same for two twins
    pruned: bool | None = None  # VSI-Bench leaves it out of its Debiased subset
    # What the text of a question on views states
    walk_m: float | None = None
    turn_deg: int | None = None  # anticlockwise
    given_direction: str | None = None
    relation: str | None = None

    @property
    def named_objects(self) -> set[int]:
        """The instances that the text and the options stand for."""
        return {*(self.objects or ()), *(self.option_objects or ())}


class VisibilityNotes(BenchmarkNotes, frozen=True, kw_only=True):
    visibility_checked: bool | None = None
    scenes_without_visibility_check: int | None = None
    scenes_with_stand_ins: int | None = None


class ImportNotes(BenchmarkNotes, frozen=True, kw_only=True):
    subset: str
    scenes_left_out: list[str]
