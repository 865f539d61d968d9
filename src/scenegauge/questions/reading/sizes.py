"""How firmly a length or an area is given as the one that was asked for."""

from scenegauge.questions.reading.asked import DISTANCE_WORDS, SIZE_WORDS, Asked
from scenegauge.questions.reading.measures import Measure
from scenegauge.questions.reading.number_words import (
    DERIVING,
    NOTHING_NEW,
    PARTS_OF_HOME,
)
from scenegauge.questions.reading.verdicts import Rank
from scenegauge.questions.reading.words import word_set

AREA_WORDS = word_set("area room space size floor footprint apartment flat studio place")
ONE_SIDE = word_set("wide tall high deep thick width height depth diagonal diagonally")
_EXTENTS = ONE_SIDE | word_set("long length across diameter")
_YARDSTICKS = word_set(
    "typical typically standard usual usually normal normally average common commonly generally"
    " tend tends assume assuming assumed reference scale each per every if comparison context"
    " centre error margin uncertainty tolerance ceiling vary example"
)
_INTRODUCING = word_set("based using given with from judging considering going")
_PRONOUNS = word_set("it that")
_LONGEST = word_set("longest biggest greatest maximum")


class SizeRanks:
    def __init__(self, asked: Asked, is_area: bool) -> None:
        self._asked = asked
        self._is_area = is_area
        self._asks_distance = not is_area and not DISTANCE_WORDS.isdisjoint(asked.subject)
        self._asks_extent = (
            not is_area and not self._asks_distance and not SIZE_WORDS.isdisjoint(asked.subject)
        )
        self._things = asked.subject - DISTANCE_WORDS - SIZE_WORDS - _EXTENTS - NOTHING_NEW
        self.topic = self._topic()

    def _topic(self) -> frozenset[str]:
        """The words by which a statement says that it gives what was asked for."""
        if self._is_area:
            return AREA_WORDS
        if self._asks_extent:
            return SIZE_WORDS
        distance = DISTANCE_WORDS - {"far"}
        if self._asks_distance:
            return distance
        return distance | _LONGEST | {"dimension"}

    def _is_yardstick(self, measure: Measure) -> bool:
        """As in "a standard door is 2 m tall", but not in "with a standard door the gap is 3 m"."""
        words = measure.words
        if measure.is_in_brackets or (
            measure.is_attribute and self.topic.isdisjoint(measure.tail[:2])
        ):
            return True
        marks = [
            at
            for at, word in enumerate(words)
            if word in _YARDSTICKS and "other" not in words[at + 1 : at + 2]
        ]
        if not marks:
            return False
        if marks[-1] >= len(words) - len(measure.tail) and not _INTRODUCING.isdisjoint(
            words[-len(measure.tail) : marks[-1]]
        ):
            return marks[0] < len(words) - len(measure.tail)  # "3 m based on a standard door"
        is_introduction = not _INTRODUCING.isdisjoint(words[: marks[-1]])
        return not is_introduction or (self.topic | DERIVING).isdisjoint(words[marks[-1] :])

    def _is_on_topic(self, measure: Measure, named: set[str]) -> bool:
        if self._asks_extent:
            is_only_its_length = bool(named) and named <= SIZE_WORDS | _EXTENTS
            return is_only_its_length or bool(named & (self._things | _LONGEST))
        if self._asks_distance and "from" in measure.tail[:2]:
            return len(named & self._things) > ("it" not in measure.words)
        return bool(named & self.topic)

    def _rank_of_other_measure(
        self, measure: Measure, named: set[str], has_parts: bool
    ) -> Rank | None:
        """Where it is the area of one part, or the length of another side or thing."""
        if self._is_area:
            is_part = has_parts and not PARTS_OF_HOME.isdisjoint(measure.sentence)
            return Rank.MENTION if is_part and not measure.is_sum else None
        if self._asks_extent:
            is_side = named & ONE_SIDE and not named & _LONGEST
            if not is_side or (measure.is_derived and named <= ONE_SIDE):
                return None
            return Rank.MENTION if measure.is_derived or measure.is_first else Rank.DETAIL
        is_extent = named & _EXTENTS and not named & (self.topic - {"between"})
        if is_extent and (self._asks_distance or not measure.is_derived):
            return Rank.DETAIL
        return None

    def _rank_of_bare(self, measure: Measure) -> Rank:
        """A value that is said of nothing new is said of what was asked."""
        if measure.is_derived or measure.is_computed or "or" in measure.lead:
            return Rank.CONCLUSION
        if measure.is_first or not _PRONOUNS.isdisjoint(measure.lead):
            return Rank.ANSWER
        return Rank.MENTION

    def rank(self, measure: Measure, has_parts: bool) -> Rank:
        """`has_parts` says that the reply goes through several parts of a home."""
        if self._is_yardstick(measure) or (measure.is_breakdown and ":" in measure.lead[:1]):
            return Rank.DETAIL
        named = set(measure.words) - NOTHING_NEW
        other = self._rank_of_other_measure(measure, named, has_parts)
        if other is not None:
            return other
        if measure.is_addition:
            return Rank.MENTION
        if not named:
            return self._rank_of_bare(measure)
        if measure.is_sum or self._is_on_topic(measure, named):
            return Rank.CONCLUSION if measure.is_derived else Rank.ANSWER
        return Rank.CONCLUSION if measure.is_concluded else Rank.MENTION
