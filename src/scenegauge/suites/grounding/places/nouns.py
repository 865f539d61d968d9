"""The names by which a graph's objects can be called."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

from scenegauge.questions.wording import plural
from scenegauge.scene.graph import GraphObject, SceneGraph
from scenegauge.suites.grounding.language.labels import (
    NEVER_MENTIONED,
    USUAL_NAMES,
    plain_name,
    usual_name,
)
from scenegauge.suites.grounding.sentences.lexicon import comma_list

_MAX_WORDS = 12
# Any name of a group will do for another.
_EVERYDAY = (
    "sofa, loveseat, sectional",
    "armchair, arm chair, sofa chair, easy chair, recliner, lounge chair",
    "television, telly, tv set",
    "refrigerator, freezer, icebox",
    "garbage bin, trash, trashcan, garbage, rubbish, rubbish bin, dustbin, waste bin, "
    "waste basket, wastepaper basket, wastepaper bin, waste paper basket, recycling bin",
    "nightstand, night table, bedstand, bedside cabinet, bedside stand, bedside locker, bedside",
    "bookshelf, shelves, shelving unit, shelf unit",
    "counter, countertop, counter top, worktop, work surface, work top, benchtop",
    "stove, hob, cooker, cooktop, stovetop, stove top, range, burner, oven",
    "sink, basin, washbasin, wash basin, washbowl",
    "bathtub, tub",
    "toilet, loo",
    "wardrobe, closet, armoire",
    "dresser, bureau, drawers",
    "cabinet, sideboard",
    "tv stand, tv cabinet, tv unit, tv bench, tv table, tv console, media console, media unit, "
    "entertainment center, entertainment unit",
    "laundry basket, hamper, laundry hamper, clothes hamper, washing basket, clothes basket",
    "toy box, toy chest, toybox, toy bin",
    "coat rack, coat stand, hat stand, coat tree, hall tree",
    "shoe rack, shoe stand, shoe shelf",
    "plant, houseplant, potted plant, pot plant",
    "picture, photo, photograph, poster, artwork, print",
    "monitor, screen, computer screen, display",
    "lamp, light",
    "door, doorway, door way, entrance, door frame",
    "ottoman, footstool, pouf, pouffe, foot rest",
    "stairs, staircase, stairway, stair",
    "curtain, drapes",
    "rug, mat, floor mat, doormat",
    "radiator, heater",
    "computer, pc",
    "kitchen island, island",
    "microwave, microwave oven",
    "fireplace, fire",
)
# Where the scene has none of the first, one of the others may be meant.
_ALIKE = (
    "armchair, chair",
    "desk, table",
    "table, desk, counter, nightstand",
    "nightstand, table, cabinet",
    "wardrobe, cabinet",
    "closet, cabinet",
    "dresser, cabinet",
    "cabinet, wardrobe, dresser",
    "stool, chair",
    "seat, chair, sofa, stool, bench",
    "television, monitor",
    "monitor, television, computer",
    "computer, monitor, laptop",
)
# Sorts that a graph seldom labels, with the least and most that their longest side usually is.
_SORTS_M = {
    "side table": (0.0, 0.95),
    "end table": (0.0, 0.95),
    "console table": (0.7, 2.0),
    "dining table": (1.05, 9.0),
    "dinner table": (1.05, 9.0),
    "filing cabinet": (0.0, 1.6),
    "file cabinet": (0.0, 1.6),
    "floor lamp": (1.0, 9.0),
    "standing lamp": (1.0, 9.0),
    "house plant": (0.0, 9.0),
}
_SYNONYMS = {name: comma_list(group) for group in _EVERYDAY for name in comma_list(group)}
_LIKE = {comma_list(group)[0]: comma_list(group)[1:] for group in _ALIKE}


@dataclass(frozen=True, slots=True)
class Noun:
    """The objects that a run of words names, and the words round it."""

    kind: Sequence[GraphObject]
    kin: Sequence[GraphObject]  # that could also go by the name: coffee tables, for "table"
    text: str
    before: Sequence[str]
    after: Sequence[str]
    is_guess: bool = False  # a misspelling, or a thing of a like kind


def _spellings(name: str) -> tuple[str, ...]:
    return (name, usual_name(name), usual_name(name.removesuffix("s")), f"{name}s")


def _synonyms(name: str) -> list[str]:
    return [each for key in _spellings(name) for each in _SYNONYMS.get(key, ())]


@lru_cache(maxsize=8192)
def _names_by_level(label: str, own: str, semantic: str) -> list[set[str]]:
    exact = plain_name(label)
    usual = {usual_name(label), usual_name(own)}
    loose = {usual_name(semantic), usual_name(exact.rpartition(" ")[2])}
    return [names | set(map(plural, names)) for names in ({exact}, usual, loose)]


class Nouns:
    """Names are tried from the most exact to the loosest."""

    def __init__(self, graph: SceneGraph) -> None:
        groups: dict[tuple[str, str, str], list[GraphObject]] = {}
        self.everything = [thing for thing in graph.objects if thing.label not in NEVER_MENTIONED]
        for thing in self.everything:
            labels = (thing.label, thing.own_label, thing.semantic_label)
            groups.setdefault(labels, []).append(thing)
        self._levels: list[dict[str, list[GraphObject]]] = [{}, {}, {}]
        for labels, things in groups.items():
            for level, names in zip(self._levels, _names_by_level(*labels), strict=True):
                for name in names:
                    level.setdefault(name, []).extend(things)
        self._listed = sorted({name for level in self._levels for name in level})

    @property
    def names(self) -> frozenset[str]:
        """With the everyday names of all kinds, since a scene may lack what a speaker names."""
        return frozenset(self._listed) | _EVERYDAY_NAMES

    def _at(self, names: Iterable[str], levels: slice) -> list[GraphObject]:
        keys = [key for name in names for key in _spellings(name)]
        found = (level[key] for level in self._levels[levels] for key in keys if key in level)
        return next(found, [])

    def named(self, name: str) -> list[GraphObject]:
        return self._at([name], slice(3)) or self._at(_synonyms(name), slice(2))

    def _kin(self, name: str, kind: Sequence[GraphObject]) -> list[GraphObject]:
        found = [self._at([name], slice(level, level + 1)) for level in (1, 2)]
        found += [self._at([synonym], slice(2)) for synonym in _synonyms(name)]
        taken = {thing.id for thing in kind}
        others = {thing.id: thing for things in found for thing in things if thing.id not in taken}
        return list(others.values())

    def _run(self, words: Sequence[str], start: int, end: int) -> Noun | None:
        text = " ".join(words[start:end])
        kind = self.named(text)
        if not kind:
            return None
        before = list(words[:start])
        sizes_m = _SORTS_M.get(" ".join([*before[-1:], usual_name(text)]))
        if before and sizes_m:
            of_sort = [thing for thing in kind if sizes_m[0] <= max(thing.size) <= sizes_m[1]]
            if of_sort:
                return Noun(of_sort, (), text, before[:-1], words[end:])
        return Noun(kind, self._kin(text, kind), text, before, words[end:])

    def ending(self, words: Sequence[str]) -> Noun | None:
        """By the longest run of last words that names something."""
        runs = (self._run(words, start, len(words)) for start in range(len(words))[-_MAX_WORDS:])
        return next(filter(None, runs), None)

    def guessed(self, words: Sequence[str]) -> Noun | None:
        """By a like kind, a like spelling, or words before the last."""
        last = words[-1]
        alike = self._at(_LIKE.get(usual_name(last), ()), slice(3))
        spelt = get_close_matches(last, self._listed, 1, cutoff=0.75)
        if not alike and spelt and len(last) > 3 and last not in _EVERYDAY_NAMES:
            alike = self.named(spelt[0])
        if alike:
            return Noun(alike, (), last, words[:-1], (), is_guess=True)
        for end in range(min(len(words) - 1, _MAX_WORDS), 0, -1):
            noun = self.ending(words[:end])
            if noun:
                return Noun(noun.kind, noun.kin, noun.text, noun.before, words[end:])
        return None


_EVERYDAY_NAMES = frozenset(
    name for single in (*_SYNONYMS, *_LIKE, *USUAL_NAMES) for name in (single, plural(single))
)
