"""Why a label deserves a second look. These only order a review, and stop no question."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from scenegauge.scans.vocabulary import canonical_name, head_word
from scenegauge.scene.room import RoomObject
from scenegauge.suites.indoor.box_edges import box_edges_px
from scenegauge.suites.indoor.plausibility import LONGEST_EDGE_M, is_bent, usual_range_m
from scenegauge.suites.indoor.review.looks import ObjectLooks

# Longest edges of further kinds. A false alarm costs a glance here, so builds do not use them.
_USUAL_EDGE_M = LONGEST_EDGE_M | {
    "armchair": (0.6, 1.4),
    "basket": (0.15, 1.0),
    "bench": (0.6, 3.5),
    "book": (0.1, 0.6),
    "bookshelf": (0.5, 4.0),
    "bottle": (0.08, 0.6),
    "clock": (0.08, 0.8),
    "coffee table": (0.45, 1.7),
    "desk": (0.7, 3.2),
    "dresser": (0.6, 2.2),
    "guitar": (0.6, 1.3),
    "kettle": (0.15, 0.4),
    "lamp": (0.15, 2.2),
    "ottoman": (0.3, 1.5),
    "oven": (0.4, 1.6),
    "piano": (1.0, 2.8),
    "printer": (0.3, 1.3),
    "sink": (0.3, 1.6),
    "stool": (0.3, 1.2),
    "suitcase": (0.35, 1.1),
    "tissue box": (0.1, 0.35),
    "toaster": (0.15, 0.5),
    "toaster oven": (0.3, 0.65),
    "wardrobe": (1.2, 4.0),
}
_LEAST_FILL = 1 / 3  # of the box's outline in the image, in the view where it is best filled
_MOST_SPILL = 0.25  # of the mask, outside that outline
# A bag that stands and one that lies differ by nearly this much, in size and under other light.
_LIKE_SIZE = 1.75  # ratio of two longest edges, and of the second longest
_LIKE_COLOR = 10.0  # distance in CIELAB
_LAB_WEIGHTS = np.array([0.6, 1.0, 1.0])  # lighting changes lightness most


@dataclass(frozen=True, slots=True)
class Suspicion:
    kind: Literal["size", "box", "look_alike"]
    text: str
    other: int | None = None  # the instance that looks like it


def _of_size(thing: RoomObject) -> Iterator[Suspicion]:
    names = (canonical_name(thing.category), head_word(thing.category))
    known = (_USUAL_EDGE_M[name] for name in names if name in _USUAL_EDGE_M)
    low, high = next(known, usual_range_m(thing))
    longest_m = thing.box.lengths.max()
    if not low <= longest_m <= high:
        text = f"Its longest side is {longest_m:.2f} m, where {low:g} to {high:g} m is usual."
        yield Suspicion("size", text)


def _fill_and_spill(thing: RoomObject, view: int, looks: ObjectLooks) -> tuple[float, float]:
    mask = looks.mask(thing, view)
    outline = np.zeros(mask.shape, np.uint8)
    ends = box_edges_px(thing.box, looks.frames[view]).reshape(-1, 2).clip(-3e4, 3e4)
    if len(ends):
        cv2.fillConvexPoly(outline, cv2.convexHull(ends.round().astype(np.int32)), (1,))
    inside = int(outline[mask].sum())
    return inside / max(1, int(outline.sum())), 1 - inside / max(1, int(mask.sum()))


def _of_box(thing: RoomObject, looks: ObjectLooks) -> Iterator[Suspicion]:
    fits = [_fill_and_spill(thing, view, looks) for view in looks.best_views(thing)]
    fill = max((fill for fill, _ in fits), default=1.0)
    spill = min((spill for _, spill in fits), default=0.0)
    if spill > _MOST_SPILL:
        yield Suspicion("box", f"At least {spill:.0%} of its mask lies outside its box.")
    elif fill < _LEAST_FILL:
        yield Suspicion("box", f"Its mask fills at most {fill:.0%} of its box.")
    elif is_bent(thing):
        yield Suspicion("box", "Its box is wide both ways, so it may run round a corner.")


def _is_of_like_size(first: RoomObject, second: RoomObject) -> bool:
    lesser, greater = np.sort([np.sort(each.box.lengths)[1:] for each in (first, second)], axis=0)
    return bool((greater <= _LIKE_SIZE * lesser).all())


def _of_look_alikes(
    thing: RoomObject, nameless: Sequence[RoomObject], looks: ObjectLooks
) -> Iterator[Suspicion]:
    for other in nameless:
        if not _is_of_like_size(thing, other):
            continue
        own, others = looks.color(thing), looks.color(other)
        if own is None or others is None:
            continue
        if np.linalg.norm((own - others) * _LAB_WEIGHTS) <= _LIKE_COLOR:
            text = f"Object {other.instance_id} has no name, and is of like size and colour."
            yield Suspicion("look_alike", text, other.instance_id)


def suspicions_of(
    thing: RoomObject, nameless: Sequence[RoomObject], looks: ObjectLooks
) -> list[Suspicion]:
    return [*_of_size(thing), *_of_box(thing, looks), *_of_look_alikes(thing, nameless, looks)]
