"""Which number a reply gives, in the unit that was asked for."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from scenegauge.questions.kinds.units import unit_named
from scenegauge.questions.reading.asked import Asked, asked_by
from scenegauge.questions.reading.cleaning import cleaned, plain_text
from scenegauge.questions.reading.counts import CountRanks
from scenegauge.questions.reading.failures import is_failure_text
from scenegauge.questions.reading.measures import Measure, measures_in
from scenegauge.questions.reading.number_words import DERIVING, NOTHING_NEW, PARTS_OF_HOME
from scenegauge.questions.reading.quantities import respelt
from scenegauge.questions.reading.sizes import ONE_SIDE, SizeRanks
from scenegauge.questions.reading.statements import Statement
from scenegauge.questions.reading.verdicts import RESTATES, Claim, ClaimFinder, Rank, verdict
from scenegauge.questions.reading.words import EMPTY, word_set

_PLAIN = re.compile(r"[0-9]{1,9}(\.[0-9]{1,9})?")
_ROUNDED_ALIKE = 0.01
_TOPIC_WEIGHT = 2  # "distance" says more of a statement than "sofa" does
_PRONOUNS = word_set("it that there")
_STEPS = DERIVING | word_set("assume add take use")
_UNREAL = word_set("would could might were")
_TENTATIVE = word_set("initial initially originally glance example")


def _is_within(measure: Measure, claim: Claim[float] | None) -> bool:
    """Whether it is a range around the verdict before it, as in "2.5 m. It could be 2 to 3 m"."""
    if measure.span is None or claim is None or claim.value is None:
        return False
    return claim.rank >= Rank.ANSWER and measure.span[0] <= claim.value <= measure.span[1]


class _NumberFinder(ClaimFinder[float]):
    def __init__(self, unit: str | None, question: str) -> None:
        self._unit = unit_named(unit)
        self._question = question
        self._is_count = self._unit.dimension == 0
        self.refines = not self._is_count

    @property
    def _asked(self) -> Asked:
        return asked_by(self._question)

    @cached_property
    def _ranks(self) -> CountRanks | SizeRanks:
        if self._is_count:
            return CountRanks(self._asked)
        return SizeRanks(self._asked, is_area=self._unit.dimension == 2)

    def agree(self, first: float | None, second: float | None) -> bool:
        if first is None or second is None:
            return first is second
        return math.isclose(first, second, rel_tol=_ROUNDED_ALIKE)

    def values_in(self, text: str) -> Iterator[float | None]:
        return (each.value for each in measures_in(respelt(plain_text(text).lower()), self._unit))

    def declared_in(self, sentence: str) -> Iterator[float | None]:
        measures = measures_in(sentence, self._unit)
        if not measures:
            return
        first = measures[0]
        is_one_of_sides = len(measures) > 1 and not ONE_SIDE.isdisjoint(first.tail[:1])
        if NOTHING_NEW.issuperset(first.earlier + first.lead) and not is_one_of_sides:
            yield first.value

    def _rank_alone(self, measure: Measure, statement: Statement, is_only: bool) -> Rank | None:
        """Of a value with nothing around it, as the first or the last words."""
        lead = measure.earlier + measure.lead
        if not measure.is_first or statement.is_listed or not EMPTY.issuperset(lead):
            return None
        if "answer" in measure.tail and NOTHING_NEW.issuperset(measure.tail):
            return Rank.DECLARED  # "12 is my answer"
        unnamed = measure.tail[self._is_count :]  # a count may name its things
        if not EMPTY.issuperset(unnamed) or not _PRONOUNS.isdisjoint(lead) or measure.is_computed:
            return None
        if statement.place == 0:
            return Rank.ALONE
        if statement.is_last and is_only and EMPTY.issuperset(measure.tail):
            return Rank.DECLARED
        return None

    def _is_supposed(self, measure: Measure) -> bool:
        """As in "if the wardrobe were included", and not "if we subtract the arms"."""
        words = set(measure.sentence)
        if words & _TENTATIVE and "but" not in measure.lead:
            return True
        condition = set(measure.earlier)
        restates = len(condition & self._asked.words) >= RESTATES
        is_a_step = restates or condition & _STEPS
        return "if" in condition and not is_a_step and bool(words & _UNREAL)

    def _claim(self, measure: Measure, place: int, has_parts: bool) -> Claim[float]:
        rank = self._ranks.rank(measure, has_parts)
        if self._is_supposed(measure):
            return Claim(measure.value, min(rank, Rank.MENTION), place)
        if rank == Rank.MENTION and measure.is_addition:
            return Claim(None, Rank.CONCLUSION, place)  # one more part, and so far no sum
        words = set(measure.sentence)
        fit = len(words & self._asked.words) + _TOPIC_WEIGHT * bool(words & self._ranks.topic)
        return Claim(measure.value, rank, place, fit, follows_on=measure.follows_on)

    def _unnumbered(self, statement: Statement, has_number: bool) -> Claim[float] | None:
        """Counting without a number: "there are none", "and another by the door"."""
        ranks = self._ranks
        if not isinstance(ranks, CountRanks):
            return None
        if ranks.adds_one(statement.text):
            return Claim(None, Rank.ANSWER, statement.place, fit=1)
        if not has_number and ranks.says_none(statement.text):
            return Claim(0.0, Rank.ANSWER, statement.place)
        return None

    def _has_parts(self, statements: Sequence[Statement]) -> bool:
        if self._unit.dimension != 2:
            return False
        return len(PARTS_OF_HOME & word_set(" ".join(each.text for each in statements))) > 1

    def claims(self, statements: Sequence[Statement]) -> Iterator[Claim[float]]:
        has_parts = self._has_parts(statements)
        last = None
        for statement in statements:
            measures = measures_in(statement.text, self._unit)
            for measure in measures:
                if _is_within(measure, last):
                    continue
                alone = self._rank_alone(measure, statement, is_only=len(measures) == 1)
                if alone:
                    last = Claim(measure.value, alone, statement.place)
                else:
                    last = self._claim(measure, statement.place, has_parts)
                yield last
            is_summed_up = measures and last is not None and last.rank >= Rank.ANSWER
            unnumbered = self._unnumbered(statement, has_number=last is not None)
            if unnumbered and not is_summed_up:
                yield unnumbered


def read_number(
    reply: str, unit: str | None, cut_off: bool = False, question: str = ""
) -> float | None:
    """The number that `reply` gives, converted to `unit` ("m", "cm", "m2" or "count")."""
    if _PLAIN.fullmatch(reply):
        return float(reply)
    if is_failure_text(reply):
        return None
    clean = cleaned(reply)
    return verdict(respelt(clean.text.lower()), clean.bold, _NumberFinder(unit, question), cut_off)
