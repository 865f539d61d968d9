"""From a scene's statements to the records that a benchmark or an episode is made of."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

import msgspec

from scenegauge.core.seeding import uniform_for
from scenegauge.formats.vla3d.statements import read_statements
from scenegauge.scene.graph import SceneGraph, Statement
from scenegauge.suites.grounding.language.anchors import Description, anchor_choices
from scenegauge.suites.grounding.language.labels import BENCHMARK_LABELS, listed_label
from scenegauge.suites.grounding.language.relations import by_class, scene_relations
from scenegauge.suites.grounding.language.statements import make_statements
from scenegauge.suites.grounding.language.wording import RELATIONS, announcement
from scenegauge.suites.grounding.places.viewpoints import Speaker
from scenegauge.suites.grounding.sentences.tree import ParsedSentence
from scenegauge.suites.grounding.settings import LanguageSettings
from scenegauge.suites.grounding.sources import Scene


class StatementRecord(msgspec.Struct, frozen=True, gc=False):
    text: str
    region: int
    relation: str  # or the name of an everyday task
    target: int
    anchors: tuple[int, ...]
    ambiguity: int
    tree: ParsedSentence | None = None  # of an everyday sentence
    speaker: Speaker | None = None


def _statements(scene: Scene, settings: LanguageSettings) -> Iterable[Statement]:
    if settings.statements == "published" and (path := scene.statements_file()):
        return read_statements(path)
    relations = scene_relations(scene.graph, settings.near_gap_m)
    return make_statements(scene.graph, relations, settings.statements == "corrected", RELATIONS)


def _one_phrase_each(statements: Iterable[Statement], scene: str, seed: int) -> list[Statement]:
    facts: dict[tuple[object, ...], list[Statement]] = {}
    for statement in statements:
        key = (
            statement.relation,
            statement.target.id,
            *(anchor.id for anchor in statement.anchors),
        )
        facts.setdefault(key, []).append(statement)
    return [
        same[int(uniform_for(seed, "phrase", scene, key) * len(same))]
        for key, same in facts.items()
    ]


def _rewritten(statements: Iterable[Statement], published: bool) -> Iterator[tuple[Statement, str]]:
    """The published rewrite feeds on its own output, so each further reading of a sentence is more garbled."""
    previous = None
    text = ""
    for statement in statements:
        if published:
            text = (
                "There is a "
                + (text if (statement.region, statement.text) == previous else statement.text)[4:]
            )
            previous = (statement.region, statement.text)
        yield statement, text if published else announcement(statement.text)


class _Ambiguity:
    def __init__(self, graph: SceneGraph, published: bool) -> None:
        self.objects, self.classes, self.published = (
            graph.object_by_id,
            by_class(graph.objects),
            published,
        )
        self.counts = Counter(thing.semantic_label for thing in graph.objects)

    def of(self, statement: Statement) -> int:
        anchors = [
            (self.objects[anchor.id], anchor.word)
            for anchor in statement.anchors
            if anchor.id in self.objects
        ]
        if self.published:
            if not statement.anchors:
                return 0
            return math.prod(self.counts[thing.semantic_label] for thing, _ in anchors)
        descriptions = [Description(self.classes[thing.label], word) for thing, word in anchors]
        return sum(
            len(choices) for choices in anchor_choices(descriptions, hidden=statement.target.id)
        )


def scene_records(scene: Scene, settings: LanguageSettings, seed: int) -> list[StatementRecord]:
    """Every record of the six relations whose target is in the graph, in file order."""
    graph = scene.graph
    statements: Iterable[Statement] = (
        s for s in _statements(scene, settings) if s.relation in RELATIONS
    )
    if not settings.all_phrases:
        statements = _one_phrase_each(statements, graph.id, seed)
    ambiguity = _Ambiguity(graph, settings.ambiguity == "published")
    return [
        StatementRecord(
            text,
            s.region,
            s.relation,
            s.target.id,
            tuple(anchor.id for anchor in s.anchors),
            ambiguity.of(s),
        )
        for s, text in _rewritten(statements, settings.sentences == "published")
        if s.target.id in graph.object_by_id
    ]


def listed_records(
    records: Iterable[StatementRecord], graph: SceneGraph, repair_labels: bool
) -> list[StatementRecord]:
    """Those whose target and anchors are all of the benchmark's 35 classes."""
    listed = {
        thing.id
        for thing in graph.objects
        if listed_label(thing, repair_labels) in BENCHMARK_LABELS
    }
    return [
        record
        for record in records
        if record.target in listed and listed.issuperset(record.anchors)
    ]
