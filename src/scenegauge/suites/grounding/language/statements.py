"""Sentences that pick out one object of a region by how it stands to others."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from scenegauge.questions.wording import is_plural, plural
from scenegauge.scene.graph import GraphObject, Mention, Relations, SceneGraph, Statement
from scenegauge.suites.grounding.language.labels import NEVER_MENTIONED, spelt_right
from scenegauge.suites.grounding.language.relations import by_class, by_distance
from scenegauge.suites.grounding.language.wording import PHRASES, PUBLISHED_PLURALS, telling_word


@dataclass(frozen=True, slots=True)
class _NamedObject:
    thing: GraphObject
    word: str


@dataclass(frozen=True, slots=True)
class _Fact:
    target: _NamedObject
    anchors: tuple[_NamedObject, ...]
    rank: str = ""


class _FirstEdition:
    """The statements of one region as VLA-3D first published them."""

    targets_take_sizes = False

    def __init__(self, objects: Sequence[GraphObject], relations: Relations) -> None:
        self.objects = {thing.id: thing for thing in objects if thing.label not in NEVER_MENTIONED}
        self.classes = by_class(list(self.objects.values()))
        self.words = {
            key: telling_word(thing, self.classes[thing.label])
            for key, thing in self.objects.items()
        }
        self.relations = relations

    def facts(self, relation: str) -> Iterator[_Fact]:
        if relation == "between":
            return self._between()
        if relation in ("closest", "farthest"):
            return self._ranked(relation)
        return self._binary(relation)

    def anchor_word(self, anchor: GraphObject, target: GraphObject) -> str | None:
        return self.words[anchor.id]

    def _owners(self, lists: Mapping[int, Collection[object]]) -> list[GraphObject]:
        groups = by_class([thing for key, thing in self.objects.items() if lists[key]])
        return [thing for group in groups.values() for thing in group]

    def _binary(self, relation: str) -> Iterator[_Fact]:
        lists = self.relations.targets[relation]
        for anchor in self._owners(lists):
            for group in by_class(
                [self.objects[key] for key in lists[anchor.id] if key in self.objects]
            ).values():
                for target in group:
                    word = self.anchor_word(anchor, target)
                    own = telling_word(target, group, self.targets_take_sizes)
                    if word is not None and own is not None:
                        yield _Fact(_NamedObject(target, own), (_NamedObject(anchor, word),))

    def _ranked(self, relation: str) -> Iterator[_Fact]:
        for anchor in (thing for group in self.classes.values() for thing in group):
            word = self.words[anchor.id]
            if word is None:
                continue
            ordered = by_distance(
                anchor, [thing for thing in self.objects.values() if thing.label != anchor.label]
            )
            for group in by_class(ordered if relation == "closest" else ordered[::-1]).values():
                for rank, target in zip(
                    ("", "second ", "third "), group if len(group) > 1 else (), strict=False
                ):
                    yield _Fact(_NamedObject(target, ""), (_NamedObject(anchor, word),), rank)

    def _pairs(self, target: GraphObject) -> list[tuple[GraphObject, GraphObject]]:
        known = self.objects
        return [
            (known[a], known[b])
            for a, b in self.relations.between[target.id]
            if a in known and b in known
        ]

    def _between(self) -> Iterator[_Fact]:
        for target in self._owners(self.relations.between):
            for first, second in self._pairs(target):
                fact = self.between_fact(target, first, second)
                if fact:
                    yield fact

    def between_fact(
        self, target: GraphObject, first: GraphObject, second: GraphObject
    ) -> _Fact | None:
        group = [
            thing
            for thing in self.classes[target.label]
            if any((a.label, b.label) == (first.label, second.label) for a, b in self._pairs(thing))
        ]
        if len(group) == 1:
            return _Fact(
                _NamedObject(target, ""), (_NamedObject(first, ""), _NamedObject(second, ""))
            )
        own = telling_word(target, group)
        first_word = self.words[first.id]
        second_word = self.words[second.id]
        if own is None or first_word is None or second_word is None:
            return None
        return _Fact(
            _NamedObject(target, own),
            (_NamedObject(first, first_word), _NamedObject(second, second_word)),
        )

    def noun(self, label: str) -> str:
        return label

    def is_plural(self, label: str) -> bool:
        return label in PUBLISHED_PLURALS

    def plural(self, label: str) -> str:
        if is_plural(label):
            return label.removesuffix("s")
        return plural(label)

    def takes_other(self, anchor: _NamedObject, target: _NamedObject) -> bool:
        return anchor.thing.label == target.thing.label and not anchor.word and not target.word

    def text(self, fact: _Fact, phrase: str) -> str:
        target = fact.target
        anchors = fact.anchors
        if (
            len(anchors) == 2
            and anchors[0].thing.label == anchors[1].thing.label
            and not any(a.word for a in anchors)
        ):
            tail = f"both of the {self.plural(self.noun(anchors[0].thing.label))}"
        else:
            other = next((anchor for anchor in anchors if self.takes_other(anchor, target)), None)
            tail = " and ".join(
                f"the {'other ' * (anchor is other)}{self._name(anchor)}" for anchor in anchors
            )
        verb = "is"
        if self.is_plural(target.thing.label):
            verb = "are"
        return f"the {self._name(target)} that {verb} {fact.rank}{phrase} {tail}"

    def _name(self, named: _NamedObject) -> str:
        return f"{named.word} {self.noun(named.thing.label)}".lstrip()


class _CorrectedEdition(_FirstEdition):
    """Every anchor can be told from the rest of its room by someone who does not see the target."""

    targets_take_sizes = True

    def anchor_word(self, anchor: GraphObject, target: GraphObject) -> str | None:
        if anchor.label != target.label:
            return self.words[anchor.id]
        return telling_word(
            anchor, [thing for thing in self.classes[anchor.label] if thing is not target]
        )

    def between_fact(
        self, target: GraphObject, first: GraphObject, second: GraphObject
    ) -> _Fact | None:
        pair = {first.id, second.id}
        group = [
            t
            for t in self.classes[target.label]
            if any({a, b} == pair for a, b in self.relations.between[t.id])
        ]
        own = telling_word(target, group)
        words = (self.anchor_word(first, target), self.anchor_word(second, target))
        if {thing.id for thing in self.classes[first.label] if thing is not target} == pair:
            words = ("", "")
        if own is None or words[0] is None or words[1] is None:
            return None
        return _Fact(
            _NamedObject(target, own),
            (_NamedObject(first, words[0]), _NamedObject(second, words[1])),
        )

    def noun(self, label: str) -> str:
        return spelt_right(label)

    def is_plural(self, label: str) -> bool:
        return is_plural(label)

    def plural(self, label: str) -> str:
        return plural(label)

    def takes_other(self, anchor: _NamedObject, target: _NamedObject) -> bool:
        return anchor.thing.label == target.thing.label


def make_statements(
    graph: SceneGraph,
    relations: Mapping[int, Relations],
    corrected: bool,
    kinds: Collection[str] = tuple(PHRASES),
) -> Iterator[Statement]:
    """In the order of a statements file, which lists the readings of one sentence together."""
    for region in graph.regions:
        edition = (_CorrectedEdition if corrected else _FirstEdition)(
            graph.members[region.id], relations[region.id]
        )
        readings: dict[str, list[Statement]] = {}
        for relation in (name for name in PHRASES if name in kinds):
            for fact in edition.facts(relation):
                target, *anchors = (
                    Mention(named.thing.id, named.word) for named in (fact.target, *fact.anchors)
                )
                for phrase in PHRASES[relation]:
                    text = edition.text(fact, phrase)
                    readings.setdefault(text, []).append(
                        Statement(text, region.id, relation, target, tuple(anchors))
                    )
        for statements in readings.values():
            yield from statements
