"""How firmly a length or an area is given as the one that was asked for."""

from itertools import dropwhile, takewhile

from scenegauge.questions.kinds.units import Unit
from scenegauge.questions.reading.asked import DISTANCE_WORDS, MEASURED_PARTS, SIZE_WORDS, Asked
from scenegauge.questions.reading.measures import Measure
from scenegauge.questions.reading.number_words import DERIVING, NOTHING_NEW, PARTS_OF_HOME
from scenegauge.questions.reading.verdicts import Rank
from scenegauge.questions.reading.words import CONCLUDING, PREPOSITIONS, ROUGHLY, word_set

ONE_SIDE = word_set("wide tall high deep thick width height depth diagonal diagonally")
_AREA_WORDS = word_set("area room space size floor footprint apartment flat studio home place")
_EXTENTS = ONE_SIDE | word_set("long length across diameter")
_LONGEST = word_set("longest biggest greatest maximum")
_TOLERANCES = word_set("error margin uncertainty tolerance")
_YARDSTICKS = _TOLERANCES | word_set(
    "typical typically standard usual usually normal normally average common commonly generally"
    " tend assume assuming assumed reference scale comparison context ceiling vary example"
)
# These are often steps, but may as well be in the verdict.
_STEPS = word_set("each per every if centre")
_INTRODUCING = word_set("based using given with from judging considering going")
_BEFORE_SUBJECT = CONCLUDING | word_set(", ; : and but while then now also")
_DETERMINERS = word_set("the a an each every most both")
_ENDS_SUBJECT = PREPOSITIONS | word_set("is has looks seems appears would : that which")
_PRONOUNS = word_set("it that")


class SizeRanks:
    def __init__(self, asked: Asked, unit: Unit) -> None:
        self._is_area = unit.dimension == 2
        is_length = not self._is_area
        self._asks_distance = is_length and not DISTANCE_WORDS.isdisjoint(asked.subject)
        # Where the question does not say, it is objects that are measured in centimetres.
        says_extent = unit.size < 1 or not (SIZE_WORDS | _EXTENTS).isdisjoint(asked.subject)
        self._asks_extent = is_length and not self._asks_distance and says_extent
        self._things = asked.subject - DISTANCE_WORDS - SIZE_WORDS - _EXTENTS - NOTHING_NEW
        self._yardsticks = _YARDSTICKS - asked.words
        self.topic = self._topic()

    def _topic(self) -> frozenset[str]:
        """The words by which a statement says that it gives what was asked for."""
        if self._is_area:
            return _AREA_WORDS
        if self._asks_extent:
            return SIZE_WORDS | _LONGEST | _EXTENTS
        distance = DISTANCE_WORDS - {"far"}
        if self._asks_distance:
            return distance
        return distance | _LONGEST | {"dimension"}

    def is_one_side(self, measure: Measure) -> bool:
        """Whether it is a width or a height, where the longest side may be another."""
        words = measure.words
        return self._asks_extent and not ONE_SIDE.isdisjoint(words) and _LONGEST.isdisjoint(words)

    def _is_yardstick(self, measure: Measure) -> bool:
        """As in "a standard door is 2 m tall", but not in "with a standard door the gap is 3 m"."""
        said_of = [word for word in measure.tail if word not in ROUGHLY and word != "of"]
        if measure.is_in_brackets or not _TOLERANCES.isdisjoint(said_of[:1]):
            return True
        if measure.is_attribute and (self.topic | DERIVING).isdisjoint(measure.tail[:2]):
            return True
        if measure.earlier[:1] == ["for"] and not self._yardsticks.isdisjoint(measure.earlier[1:2]):
            return True  # "For comparison, ..."
        lead = measure.words[: len(measure.words) - len(measure.tail)]
        marks = [at for at, word in enumerate(lead) if word in self._yardsticks]
        if not marks:
            return False
        is_introduction = not _INTRODUCING.isdisjoint(lead[: marks[-1]])
        return not is_introduction or (self.topic | DERIVING).isdisjoint(lead[marks[-1] :])

    def _is_on_topic(self, measure: Measure, named: set[str]) -> bool:
        if self._asks_extent:
            is_only_its_length = named <= self.topic | MEASURED_PARTS
            may_be_it = not self._things and bool(named & self.topic)
            return is_only_its_length or may_be_it or bool(named & (self._things | _LONGEST))
        if self._is_area:
            return bool(named & (self.topic | self._things))
        things = len(named & self._things) + ("it" in measure.lead and "from" in measure.tail)
        return bool(named & self.topic) or (self._asks_distance and things > 1)

    def _is_of_another_thing(self, measure: Measure) -> bool:
        """Whether its clause has a subject of its own, as in "the rug covers 2 m" or "Rug: 2 m"."""
        words = list(dropwhile(_BEFORE_SUBJECT.__contains__, measure.words))
        is_label = ":" in measure.lead[1:]
        if not is_label and _DETERMINERS.isdisjoint(words[:1]):
            return False
        subject = set(takewhile(lambda word: word not in _ENDS_SUBJECT, words[:5]))
        return bool(subject - NOTHING_NEW) and subject.isdisjoint(DERIVING)

    def _is_part(self, measure: Measure, has_parts: bool) -> bool:
        words = measure.words
        if NOTHING_NEW.issuperset(words):
            words = measure.sentence
        return has_parts and not measure.is_sum and not PARTS_OF_HOME.isdisjoint(words)

    def _is_a_size(self, measure: Measure, named: set[str]) -> bool:
        """Whether it is the size of some thing, where a distance is asked for."""
        if self._is_area or self._asks_extent or named & (self.topic - {"between"}):
            return False
        is_said_of_it = not _EXTENTS.isdisjoint(measure.tail[:2] + measure.lead[-4:])
        return is_said_of_it and DERIVING.isdisjoint(measure.lead)

    def _rank_of_bare(self, measure: Measure) -> Rank:
        """A value that is said of nothing new is said of what was asked."""
        if measure.is_derived or measure.is_computed or "or" in measure.lead:
            return Rank.CONCLUSION
        if measure.is_first or not _PRONOUNS.isdisjoint(measure.lead):
            return Rank.ANSWER
        return Rank.MENTION

    def is_surely_other(self, measure: Measure) -> bool:
        return self._asks_distance and self._is_a_size(measure, set(measure.words))

    def rank(self, measure: Measure, has_parts: bool, is_closing: bool) -> Rank:
        """`has_parts`: the reply goes through parts of a home. `is_closing`: no later statement has a value."""
        named = set(measure.words) - NOTHING_NEW
        if self._is_yardstick(measure) or self.is_surely_other(measure):
            return Rank.DETAIL
        is_step = named & _STEPS and "other" not in named and not named & self._things
        is_other = self._is_part(measure, has_parts) or self._is_a_size(measure, named)
        if (
            is_other
            or is_step
            or measure.is_addition
            or "centre" in measure.earlier[:5] + measure.lead
        ):
            return Rank.MENTION
        if not named:
            return self._rank_of_bare(measure)
        if measure.is_sum or self._is_on_topic(measure, named):
            return Rank.CONCLUSION if measure.is_derived else Rank.ANSWER
        if measure.is_concluded:
            return Rank.CONCLUSION
        if not is_closing or self._is_of_another_thing(measure) or "if" in measure.sentence:
            return Rank.MENTION
        return Rank.CONCLUSION if measure.is_derived else Rank.ANSWER
