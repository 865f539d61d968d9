"""The classes of a robot's segmenter, and which of them a thing that is sought may be given."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral

import numpy as np

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.formats.rooms.trajectory import CLASSES
from scenegauge.questions.wording import plural
from scenegauge.suites.grounding.language.labels import kind_of, plain_name, usual_name
from scenegauge.suites.grounding.loop.classes import OTHER_OBJECT, shorter_names, sought_class
from scenegauge.suites.grounding.loop.view_map import VOID

ClassNames = Sequence[str] | Mapping[int, str]
MAX_CLASS_ID = 65_535
_LEAST_ID = -256
_MOST_CLASSES = 30_000
_NO_LABEL = ("", "void", "unlabeled", "unlabelled", "unannotated", "unknown", "ignore", "none")
_ANY_OBJECT = ("object", "objects", "other", "otherprop", "clutter")
# Things that segmenters and people call by different names.
_CALLED = {
    "mug": "cup",
    "remote control": "remote",
    "cellphone": "phone",
    "smartphone": "phone",
    "telephone": "phone",
    "houseplant": "plant",
    "pottedplant": "plant",
    "tvmonitor": "television",
    "diningtable": "table",
}


def _spellings(name: str, loosely: bool = False) -> set[str]:
    """Synonyms, and a singular and its plural, have a spelling in common."""
    names = {usual_name(each) for each in (name, name.removesuffix("s"))}
    if loosely:
        names = {_CALLED.get(each, each) for each in names}
    return names | {plural(each) for each in names if each}


class LabelSet:
    """Classes are numbered from 1 here, whatever their ids are; `VOID` stands for all that name nothing."""

    def __init__(self, classes: ClassNames | None) -> None:
        self.is_usual = classes is None
        if classes is None:
            classes = CLASSES
        if isinstance(classes, str | bytes | set | frozenset) or not hasattr(classes, "__len__"):
            raise ScenegaugeError("classes: give a list of names, or a dictionary from id to name")
        listed = list(classes.items() if isinstance(classes, Mapping) else enumerate(classes))
        if not 1 <= len(listed) <= _MOST_CLASSES:
            raise ScenegaugeError(f"classes: has {len(listed):,}; give 1 to {_MOST_CLASSES:,}")
        self.names = [""]
        self._number_of = np.full(MAX_CLASS_ID - _LEAST_ID + 1, -1, np.int32)
        for key, name in listed:
            if not (isinstance(key, Integral) and isinstance(name, str)):
                raise ScenegaugeError(f"classes: has {key!r}: {name!r}, not an id and its name")
            if not _LEAST_ID <= int(key) <= MAX_CLASS_ID:
                raise ScenegaugeError(
                    f"classes: the id {key} is not from {_LEAST_ID} to {MAX_CLASS_ID}"
                )
            if plain_name(name) in _NO_LABEL:
                self._number_of[key] = VOID
            else:
                self._number_of[key] = len(self.names)
                self.names.append(name)

    def numbered(self, labels: IntArray) -> IntArray:
        """An image of ids as one of numbers. An id that is not listed is an error."""
        if labels.min() >= _LEAST_ID and labels.max() <= MAX_CLASS_ID:
            numbers = self._number_of.take(labels.astype(np.intp, copy=False))
            if numbers.min() >= 0:
                return np.asarray(numbers)
        ids = np.unique(labels).tolist()
        unknown = [k for k in ids if not _LEAST_ID <= k <= MAX_CLASS_ID or self._number_of[k] < 0]
        cure = "list them in `classes`"
        if self.is_usual:
            cure = f"Matterport's run from 0 to {len(CLASSES) - 1}; name your own with `classes`"
        raise ScenegaugeError(f"labels: has the unknown class ids {unknown[:5]}; {cure}")

    def _matches(self, target: str) -> Iterator[list[bool]]:
        """Which classes fit, by ever looser tests."""
        # ADE20K and others list a class's synonyms in its name.
        known = [[plain_name(each) for each in name.split(",")] for name in self.names]
        endings = [[end for name in names for end in shorter_names(name)] for names in known]
        for loosely in (False, True):
            spelt = [{s for end in ends for s in _spellings(end, loosely)} for ends in endings]
            for name in shorter_names(target):
                yield [not each.isdisjoint(_spellings(name, loosely)) for each in spelt]
        kind = kind_of(target)[1]
        if not kind.startswith("other"):
            yield [any(kind_of(name)[1] == kind for name in names) for names in known]
        wider = sought_class(target)
        if wider == OTHER_OBJECT:
            yield [any(name in _ANY_OBJECT for name in names) for names in known]
        else:
            name = plain_name(CLASSES[wider])
            yield [any(name in shorter_names(each) for each in names) for names in known]

    def likeness(self, target: str | None) -> FloatArray:
        """1 for each class that the thing may be given, and 0 for the rest."""
        scores = np.zeros(len(self.names))
        if target is None:
            return scores
        if self.is_usual:
            scores[sought_class(target)] = 1
        else:
            scores[next(filter(any, self._matches(target)), [])] = 1
        return scores
