"""A proposer that needs no model: it reads the sentence and lists the objects that fit."""

import math
from collections.abc import Iterable, Iterator, Sequence

from scenegauge.scene.graph import GraphObject, SceneGraph
from scenegauge.suites.grounding.language.anchors import Description, Nouns, anchor_choices
from scenegauge.suites.grounding.language.labels import plain_name
from scenegauge.suites.grounding.language.parsing import ParsedSentence, read_sentence
from scenegauge.suites.grounding.sensors.base import Hypothesis, SensorInput

# A speaker seldom says "the chair" among several, or "the big chair" of the only one.
_ODD_WORDING = 0.1
_PAIR_REACH_M = 1.5


def _named_regions(graph: SceneGraph, reading: ParsedSentence) -> list[int]:
    ending = reading.ending.replace(" ", "")
    return [
        region.id
        for region in graph.regions
        if ending and plain_name(region.name).replace(" ", "") == ending
    ]


def _confidence(
    choice: Sequence[GraphObject], descriptions: Sequence[Description], reading: ParsedSentence
) -> float:
    confidence = 1.0
    for anchor, description in zip(choice, descriptions, strict=True):
        alone = sum(thing.region == anchor.region for thing in description.kind) == 1
        if description.word and alone and not reading.target.endswith(plain_name(anchor.label)):
            confidence *= _ODD_WORDING
    if len(choice) == 2:
        confidence *= math.exp(
            -min(50.0, math.dist(choice[0].center, choice[1].center) / _PAIR_REACH_M)
        )
    return confidence


def _anchored(
    text: str, descriptions: Sequence[Description], reading: ParsedSentence
) -> Iterator[Hypothesis]:
    for choices in anchor_choices(descriptions):
        share = 1.0
        if len(choices) != 1:
            share = _ODD_WORDING / len(choices)
        for choice in choices:
            ids = tuple(thing.id for thing in choice)
            yield Hypothesis(
                text, choice[0].region, ids, share * _confidence(choice, descriptions, reading)
            )


def _whole_regions(question: SensorInput, named: Iterable[int]) -> list[Hypothesis]:
    """The named regions, or all of them, each weighted by its floor."""
    graph = question.graph
    regions = [graph.region_by_id[key] for key in named] or list(graph.regions)
    regions.sort(key=lambda region: -region.volume)
    return [
        Hypothesis(question.text, region.id, (), region.size[0] * region.size[1])
        for region in regions[:256]
    ]


class RuleProposer:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._last: tuple[SceneGraph, Nouns] | None = None

    def _nouns(self, graph: SceneGraph) -> Nouns:
        last = self._last
        if last is None or last[0] is not graph:
            last = self._last = graph, Nouns(graph)
        return last[1]

    def __call__(self, question: SensorInput) -> list[Hypothesis]:
        graph = question.graph
        sentence = read_sentence(question.text)
        rooms = _named_regions(graph, sentence)
        nouns = self._nouns(graph)
        phrases = sentence.anchors
        if rooms and phrases == (sentence.ending,):
            phrases = ()
        exact = list(filter(None, map(nouns.describe, phrases)))
        kinds_only = [Description(description.kind) for description in exact]
        for descriptions in (exact, kinds_only, kinds_only[:1]):
            found = list(_anchored(question.text, descriptions, sentence))
            if not found:
                continue
            in_room = [hypothesis for hypothesis in found if hypothesis.region in rooms]
            is_loosened = descriptions is not exact or len(exact) < len(phrases)
            if is_loosened or (rooms and not in_room):
                question.fallbacks.append("description_fits_in_part")
            ranked = sorted(in_room or found, key=lambda hypothesis: -hypothesis.confidence)
            return ranked[: self.limit]
        if not rooms:
            question.fallbacks.append("no_anchor_found")
        return _whole_regions(question, rooms)
