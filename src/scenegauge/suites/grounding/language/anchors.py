"""Which objects of a graph a description such as "the big table" could mean."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from scenegauge.questions.wording import plural
from scenegauge.scene.graph import GraphObject, SceneGraph
from scenegauge.suites.grounding.language.labels import plain_name, usual_name
from scenegauge.suites.grounding.language.wording import size_word

_WORDS = {
    word: word
    for word in ("aqua", "black", "blue", "brown", "gray", "green", "maroon", "navy", "olive")
}
_WORDS |= {
    word: word for word in ("orange", "pink", "purple", "red", "white", "yellow", "big", "small")
}
_WORDS |= {
    "grey": "gray",
    "large": "big",
    "larger": "big",
    "bigger": "big",
    "largest": "big",
    "biggest": "big",
}
_WORDS |= {"little": "small", "smaller": "small", "smallest": "small"}


@dataclass(frozen=True, slots=True)
class Description:
    """The objects that a noun names, and the colour or size said of it."""

    kind: Sequence[GraphObject]
    word: str = ""

    def fitting(self, hidden: int | None = None) -> dict[int, list[GraphObject]]:
        """Region -> the objects there that fit. A size is relative to the others of the kind in that region."""
        groups: dict[int, list[GraphObject]] = {}
        for thing in self.kind:
            if thing.id != hidden:
                groups.setdefault(thing.region, []).append(thing)
        kept = {
            region: [thing for thing in group if self._fits(thing, group)]
            for region, group in groups.items()
        }
        return {region: group for region, group in kept.items() if group}

    def _fits(self, thing: GraphObject, group: Sequence[GraphObject]) -> bool:
        if self.word in ("big", "small"):
            return (
                len(group) == 1
                or size_word(thing, [other for other in group if other is not thing]) == self.word
            )
        return not self.word or any(color.word == self.word for color in thing.colors)


def anchor_choices(
    descriptions: Sequence[Description], hidden: int | None = None
) -> Iterator[list[tuple[GraphObject, ...]]]:
    """For each region, every set of different objects that fits the descriptions."""
    fitting = [description.fitting(hidden) for description in descriptions]
    for region in fitting[0] if fitting else ():
        choices: dict[frozenset[int], tuple[GraphObject, ...]] = {}
        for choice in product(*(groups.get(region, ()) for groups in fitting)):
            ids = frozenset(thing.id for thing in choice)
            if len(ids) == len(choice):
                choices.setdefault(ids, choice)
        if choices:
            yield list(choices.values())


class Nouns:
    """The names by which a graph's objects can be called, from the most exact to the loosest."""

    def __init__(self, graph: SceneGraph) -> None:
        groups: dict[tuple[str, str, str], list[GraphObject]] = {}
        for thing in graph.objects:
            labels_of_thing = (thing.label, thing.own_label, thing.semantic_label)
            groups.setdefault(labels_of_thing, []).append(thing)
        self._levels: list[dict[str, list[GraphObject]]] = [{}, {}, {}]
        for (label, own, semantic), things in groups.items():
            exact = plain_name(label)
            usual = usual_name(label)
            loose = {usual_name(semantic), usual_name(exact.rpartition(" ")[2])}
            for level, names in zip(
                self._levels, ({exact}, {usual, usual_name(own)}, loose), strict=True
            ):
                for name in names | {plural(name) for name in names}:
                    level.setdefault(name, []).extend(things)

    def _named(self, name: str) -> list[GraphObject]:
        spellings = (name, usual_name(name), usual_name(name.removesuffix("s")), f"{name}s")
        return next((level[key] for level in self._levels for key in spellings if key in level), [])

    def describe(self, phrase: str) -> Description | None:
        """By the longest run of words that names something; of equal runs, the last."""
        words = phrase.split()[:12]
        for length in range(len(words), 0, -1):
            for start in range(len(words) - length, -1, -1):
                kind = self._named(" ".join(words[start : start + length]))
                if kind:
                    return Description(
                        kind, next((_WORDS[word] for word in words[:start] if word in _WORDS), "")
                    )
        return None
