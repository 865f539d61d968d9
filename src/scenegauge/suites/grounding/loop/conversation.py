"""The sentences that a live belief has heard. A later one may mend an earlier one."""

from dataclasses import dataclass
from functools import cached_property

from scenegauge.scene.graph import SceneGraph
from scenegauge.suites.grounding.api import LanguageSensor
from scenegauge.suites.grounding.mixture import Mixture
from scenegauge.suites.grounding.places.surroundings import GraphLookup
from scenegauge.suites.grounding.places.viewpoints import Speaker
from scenegauge.suites.grounding.sentences.parsing import read_sentence
from scenegauge.suites.grounding.sentences.tree import ParsedSentence
from scenegauge.suites.grounding.sentences.vocabulary import SceneVocabulary


@dataclass(frozen=True, slots=True)
class _Heard:
    mixture: Mixture
    text: str = ""  # empty for a mixture that was handed in
    speaker: Speaker | None = None


def _nouns(tree: ParsedSentence, negated: bool) -> set[str]:
    terms = (term for place in tree.places for term in place if term.negated == negated)
    return {term.thing.name.rpartition(" ")[2] for term in terms}


class Conversation:
    def __init__(self, sensor: LanguageSensor, graph: SceneGraph) -> None:
        self._sensor = sensor
        self._graph = graph
        self._heard: list[_Heard] = []

    @cached_property
    def _vocabulary(self) -> SceneVocabulary:
        """A scored search hands in mixtures alone, and never needs it."""
        return GraphLookup(self._graph).vocabulary

    @property
    def mixtures(self) -> list[Mixture]:
        return [each.mixture for each in self._heard]

    def read(self, sentence: str) -> ParsedSentence:
        return read_sentence(sentence, self._vocabulary)

    def add(self, mixture: Mixture) -> None:
        self._heard.append(_Heard(mixture))

    def _mended_by(self, tree: ParsedSentence) -> _Heard | None:
        """The last sentence if this one takes it back, or the last that names what this one denies."""
        denied = _nouns(tree, negated=True)
        for earlier in reversed(self._heard):
            if denied & _nouns(self.read(earlier.text), negated=False):
                return earlier
        if tree.retracts and self._heard:
            return self._heard[-1]
        return None

    def hear(self, sentence: str, speaker: Speaker | None) -> Mixture:
        """A sentence that mends another is read together with it, since a product could not undo the first."""
        tree = self.read(sentence)
        earlier = self._mended_by(tree)
        if earlier is not None and earlier.text:
            sentence = f"{earlier.text}. {sentence}"
            if speaker is None or not _nouns(tree, negated=False):
                speaker = earlier.speaker
        mixture = self._sensor.locate(self._graph, sentence, speaker)
        self._heard = [each for each in self._heard if each is not earlier]
        self._heard.append(_Heard(mixture, sentence, speaker))
        return mixture
