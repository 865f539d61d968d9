"""Which objects of a graph a description such as "the big table" could mean."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from scenegauge.scene.graph import GraphObject
from scenegauge.suites.grounding.language.wording import size_word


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
