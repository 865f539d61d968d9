"""A proposer that needs no model: it reads the sentence and lists the places that fit."""

import re
from collections.abc import Sequence
from dataclasses import replace

from scenegauge.scene.graph import SceneGraph, box_corners, box_round
from scenegauge.suites.grounding.language.labels import plain_name
from scenegauge.suites.grounding.language.wording import PHRASES, announcement
from scenegauge.suites.grounding.places.drafts import PlaceMeaning
from scenegauge.suites.grounding.places.meanings import meanings_of, normalised
from scenegauge.suites.grounding.places.spots import Spot
from scenegauge.suites.grounding.places.surroundings import (
    NOT_UNDERSTOOD,
    WORD_DOUBT,
    GraphLookup,
    Surroundings,
)
from scenegauge.suites.grounding.places.zones import Zone
from scenegauge.suites.grounding.sensors.base import Hypothesis, SensorInput
from scenegauge.suites.grounding.sentences.parsing import read_sentence
from scenegauge.suites.grounding.sentences.tree import ParsedSentence
from scenegauge.suites.grounding.settings import MAX_READINGS

NO_ANCHOR = "no_anchor_found"
_ELSEWHERE = 0.3  # of the doubt, for the rooms that no reading is in
_STATEMENT = re.compile(r"There (is|are) .* that (is|are) ")


def _is_statement(text: str, sentence: ParsedSentence) -> bool:
    """Whether it has the form that predictors learn from: one relation to plainly named anchors."""
    terms = [term for place in sentence.places for term in place]
    is_simple = len(terms) == 1 and not any(thing.terms for thing in terms[0].things)
    return is_simple and terms[0].relation == sentence.relation and bool(_STATEMENT.match(text))


def _restated(target: str, meaning: PlaceMeaning) -> str:
    anchors = " and ".join(f"the {plain_name(thing.label)}" for thing in meaning.anchors)
    return announcement(f"{target or 'thing'} that is {PHRASES[meaning.relation][0]} {anchors}")


def _widened(meanings: Sequence[PlaceMeaning], scene: Surroundings) -> list[PlaceMeaning]:
    """The doubt goes to the rooms that the readings are in, and some of it to the whole house."""
    graph = scene.graph
    doubt = scene.total_doubt
    weights = {room.id: 1.0 for room in scene.empty_rooms}
    for meaning in () if weights else meanings:
        weights[meaning.room.id] = weights.get(meaning.room.id, 0.0) + meaning.weight
    rooms = [PlaceMeaning(weight, graph.region_by_id[key]) for key, weight in weights.items()]
    if len(graph.regions) > 1:
        house = box_round(box_corners(graph.regions).reshape(-1, 3))
        spot = Spot(Zone(house), heading=house.heading, is_coarse=True)
        rooms = normalised(rooms, 1 - _ELSEWHERE)
        rooms.append(PlaceMeaning(_ELSEWHERE, rooms[0].room, spot=spot))
    return normalised(meanings, 1 - doubt) + normalised(rooms, doubt)


class RuleProposer:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._last: GraphLookup | None = None

    def _lookup(self, graph: SceneGraph) -> GraphLookup:
        lookup = self._last
        if lookup is None or lookup.graph is not graph:
            lookup = self._last = GraphLookup(graph)
        return lookup

    def read(self, question: SensorInput) -> ParsedSentence:
        return read_sentence(question.text, self._lookup(question.graph).vocabulary)

    def _meanings(self, sentence: ParsedSentence, scene: Surroundings) -> list[PlaceMeaning]:
        choices = [meanings_of(place, scene) for place in sentence.places or [()]]
        meanings = sorted(
            (each for part in choices for each in part), key=lambda each: -each.weight
        )
        if any(meaning.anchors for meaning in meanings):
            return meanings[: self.limit]
        return meanings[:MAX_READINGS]

    def resolve(self, question: SensorInput, sentence: ParsedSentence) -> list[Hypothesis]:
        """What a tree could mean in the question's graph. What it cannot use is noted in `question`."""
        is_statement = _is_statement(question.text, sentence)
        lookup = self._lookup(question.graph)
        scene = Surroundings(lookup, question.speaker, sentence.target, is_statement)
        for words in sentence.unread:
            # They are mostly one remark, so their doubts do not add up.
            scene.doubt(words, NOT_UNDERSTOOD, WORD_DOUBT * (not scene.doubts))
        meanings = normalised(self._meanings(sentence, scene))
        question.unread += [doubt.words for doubt in scene.doubts]
        if not scene.has_place:
            question.fallbacks.append(NO_ANCHOR)
        elif scene.doubts:
            question.fallbacks += dict.fromkeys(doubt.fallback for doubt in scene.doubts)
            meanings = _widened(meanings, scene)
        hypotheses = []
        for meaning in meanings:
            ids = tuple(thing.id for thing in meaning.anchors)
            hypothesis = Hypothesis(
                question.text, meaning.room.id, ids, meaning.weight, meaning.spot
            )
            if ids and not is_statement:
                hypothesis = replace(hypothesis, text=_restated(sentence.target, meaning))
            hypotheses.append(hypothesis)
        return hypotheses

    def __call__(self, question: SensorInput) -> list[Hypothesis]:
        return self.resolve(question, self.read(question))

    def as_meant(self, question: SensorInput, true: Hypothesis) -> list[Hypothesis]:
        """The readings that have the true anchors, which keep what else the sentence says."""
        if _STATEMENT.match(true.text):
            return [true]
        readings = self(SensorInput(question.graph, true.text, speaker=question.speaker))
        fitting = [
            each
            for each in readings
            if set(each.anchors) == set(true.anchors)
            and (true.anchors or each.region == true.region)
        ]
        return fitting or [true]
