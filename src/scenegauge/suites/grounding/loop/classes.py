"""The mapper's 39 classes: which one an object is drawn as, and how like each is to what is sought."""

import importlib.util
import multiprocessing
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import loky
import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.notices import warn
from scenegauge.formats.rooms.trajectory import CLASSES
from scenegauge.scene.graph import GraphObject
from scenegauge.suites.grounding.encoders import encoder
from scenegauge.suites.grounding.language.labels import kind_of, plain_name, usual_name

_ALSO = {
    "table": ("desk",),
    "lighting": ("lamp", "light", "ceiling light", "chandelier"),
    "shelving": ("shelves", "bookshelf"),
    "chest_of_drawers": ("nightstand",),
    "appliances": (
        "refrigerator",
        "oven",
        "stove",
        "microwave",
        "dishwasher",
        "washing machine",
        "dryer",
    ),
    "tv_monitor": ("monitor",),
    "seating": ("bench",),
    "board_panel": ("whiteboard",),
    "curtain": ("shower curtain",),
    "floor": ("floormat", "floor mat", "rug"),
    "railing": ("banister",),
    "furniture": ("otherfurniture",),
    "misc": ("otherstructure",),
}
_CLASS_OF = {
    usual_name(name): key for key, own in enumerate(CLASSES) for name in (own, *_ALSO.get(own, ()))
}
OTHER_OBJECT = CLASSES.index("objects")


def class_of(*labels: str) -> int | None:
    """The class that the first known label is, or is a kind of."""
    names = (name for label in labels for name in (label, kind_of(label)[1]))
    return next(
        (_CLASS_OF[usual_name(name)] for name in names if usual_name(name) in _CLASS_OF), None
    )


def drawn_class(thing: GraphObject) -> int:
    """Its label in a frame that is rendered."""
    return class_of(thing.semantic_label, thing.label, thing.nyu40_label) or OTHER_OBJECT


def shorter_names(name: str) -> list[str]:
    """The name, and then its last words alone: "big red cup", "red cup", "cup"."""
    words = plain_name(name).split()
    return [" ".join(words[start:]) for start in range(len(words))]


def sought_class(name: str) -> int:
    """The class of a thing as people name it; `objects` if it has none of its own."""
    names = (each for name in shorter_names(name) for each in (name, name.removesuffix("s")))
    return class_of(*names) or OTHER_OBJECT


def _cosines(labels: Sequence[str]) -> dict[str, list[float]]:
    vectors = encoder("minilm").encode(
        [*map(plain_name, CLASSES), *(f"a {label}" for label in labels)], unit=True
    )
    table = (
        np.maximum(vectors[len(CLASSES) :] @ vectors[: len(CLASSES)].T, 0)
        .astype(np.float64)
        .round(4)
    )
    return dict(zip(labels, table.tolist(), strict=True))


@lru_cache(maxsize=4)
def _cosines_elsewhere(labels: tuple[str, ...]) -> dict[str, list[float]]:
    """In a process that ends, since torch would hold 400 MB for the whole replay."""
    if "torch" in sys.modules or multiprocessing.current_process().daemon:
        return _cosines(labels)
    with loky.ProcessPoolExecutor(1) as pool:
        return dict(pool.submit(_cosines, labels).result())


@dataclass(frozen=True, slots=True)
class ClassSimilarity:
    """How like each class is to a target: by MiniLM's cosines where they are given, otherwise by name."""

    cosines: Mapping[str, Sequence[float]] | None = None

    @classmethod
    def of(cls, labels: Iterable[str], asked: str) -> "ClassSimilarity":
        if asked == "names" or (
            asked == "auto" and not all(map(importlib.util.find_spec, ("torch", "transformers")))
        ):
            return cls()
        try:
            return cls(_cosines_elsewhere(tuple(sorted(set(labels)))))
        except ScenegaugeError as error:
            if asked == "minilm":
                raise
            warn(f"labels are matched by name, since {error}")
            return cls()

    @property
    def method(self) -> str:
        return "names" if self.cosines is None else "minilm"

    def to_classes(self, label: str, trust_names: bool = False) -> FloatArray:
        """(39,) from 0 to 1. With `trust_names`, the class that the target is drawn as counts as a full match."""
        if self.cosines is None:
            scores = np.zeros(len(CLASSES))
        else:
            scores = np.array(self.cosines[label])
        if trust_names:
            scores[sought_class(label)] = 1.0
        elif self.cosines is None and (own := class_of(label)) is not None:
            scores[own] = 1.0
        return scores
