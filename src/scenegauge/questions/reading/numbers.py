"""Which number a reply gives, in the unit that was asked for."""

import math
import re
from collections.abc import Collection, Iterator, Sequence

from scenegauge.questions.kinds.units import OTHER_UNITS, Unit, unit_named
from scenegauge.questions.reading.asked import Asked, asked_by
from scenegauge.questions.reading.bare import bare_number
from scenegauge.questions.reading.cleaning import cleaned, plain_text
from scenegauge.questions.reading.counts import CountRanks
from scenegauge.questions.reading.failures import is_failure_text
from scenegauge.questions.reading.lists import Entry
from scenegauge.questions.reading.measures import Measure, measures_in
from scenegauge.questions.reading.number_words import DERIVING, NOTHING_NEW, PARTS_OF_HOME
from scenegauge.questions.reading.quantities import (
    QUANTITY_WORDS,
    WORD_VALUES,
    quantities,
    respelt,
    restates,
)
from scenegauge.questions.reading.sizes import ONE_SIDE, SizeRanks
from scenegauge.questions.reading.statements import ReplyStatement
from scenegauge.questions.reading.verdicts import RESTATES, Claim, ClaimFinder, Rank, verdict
from scenegauge.questions.reading.words import EMPTY, word_set, words_of

_BARE = re.compile(r"(?:Answer: |The answer is |final answer: )?([0-9]{1,5}(?:\.[0-9]{1,5})?)\.?")
_COMMITTING = re.compile(
    r"^(?:so|thus|therefore)\b|\bmy (?:\w+ )?(?:estimate|answer|guess)"
    r"|\bi(?:'ll|'d| will| would)? (?:take|report|use|go|say|pick|choose|settle|give|call|put)\b"
)
_EQUALS = re.compile("[=\u2248]")
_BETWEEN_COUNTS = re.compile(r"(?<=\d)[,/](?=\d\d?\b)")  # a count has no decimals or fractions
_ROUNDED_ALIKE = 0.01
_TOPIC_WEIGHT = 2  # "distance" says more of a statement than "sofa" does
_PRONOUNS = word_set("it that there")
_STEPS = DERIVING | word_set("assume add take use")
_UNREAL = word_set("would could might")
_TENTATIVE = word_set("initial initially originally glance example")


class _NumberFinder(ClaimFinder[float]):
    several = "1 or 2"

    def __init__(self, unit: Unit, question: str) -> None:
        self._unit = unit
        self._question = question
        self.hints = self._hints

    @property
    def _asked(self) -> Asked:
        return asked_by(self._question)

    def agree(self, first: float | None, second: float | None) -> bool:
        if first is None or second is None:
            return first is second
        return math.isclose(first, second, rel_tol=_ROUNDED_ALIKE)

    def values_in(self, text: str) -> Iterator[float | None]:
        return (each.value for each in measures_in(respelt(plain_text(text).lower()), self._unit))

    def _hints(self, word: str) -> Collection[str] | None:
        if word[0].isdigit() or word in WORD_VALUES:
            return (word,)
        if word in QUANTITY_WORDS or (self._unit.dimension == 0 and word in self._asked.counted):
            return ()
        return None

    def entries_in(self, text: str) -> tuple[list[Entry[float]], Sequence[str]]:
        """A value in another unit, or a range round it, only restates the entry before."""
        text = text.replace("\n", ";")
        entries: list[Entry[float]] = []
        end = 0
        last = None
        for each in quantities(text, self._unit.size):
            if each.dimension not in (None, self._unit.dimension) and self._unit.dimension:
                return [], ()
            if last is None or not restates(last, each):
                value = None if each.value is None else each.value * each.size
                entries.append(Entry(self._other_words(text[end : each.start]), value))
                last = each
            end = each.end
        return entries, self._other_words(text[end:])

    def _other_words(self, text: str) -> list[str]:
        words = words_of(_EQUALS.sub(" equals ", text))
        return [word for word in words if self._hints(word) is None]

    def declared_in(self, sentence: str) -> Iterator[float | None]:
        measures = measures_in(sentence, self._unit)
        if not measures:
            return
        first = measures[0]
        is_one_of_sides = len(measures) > 1 and not ONE_SIDE.isdisjoint(first.tail[:1])
        if NOTHING_NEW.issuperset(first.earlier + first.lead) and not is_one_of_sides:
            yield first.value

    def _rank_alone(
        self, measure: Measure, statement: ReplyStatement, is_only: bool
    ) -> Rank | None:
        """Of a value with nothing around it, as the first or the last words."""
        lead = measure.earlier + measure.lead
        if not measure.is_first or statement.is_listed or not EMPTY.issuperset(lead):
            return None
        if "answer" in measure.tail and NOTHING_NEW.issuperset(measure.tail):
            return Rank.DECLARED  # "12 is my answer"
        unnamed = measure.tail[self._unit.dimension == 0 :]  # a count may name its things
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
        if not words & _UNREAL:
            return False
        condition = set(measure.earlier)
        is_a_step = condition & _STEPS or len(condition & self._asked.words) >= RESTATES
        return measure.is_addition or ("if" in condition and not is_a_step)

    def _claim(
        self, measure: Measure, statement: ReplyStatement, rank: Rank, topic: frozenset[str]
    ) -> Claim[float]:
        place = statement.place
        if self._is_supposed(measure):
            return Claim(measure.value, min(rank, Rank.MENTION), place)
        if rank == Rank.MENTION and measure.is_addition:
            return Claim(None, Rank.CONCLUSION, place)  # one more part, and so far no sum
        words = set(measure.sentence if measure.is_derived else measure.words)
        fit = len(words & self._asked.words) + _TOPIC_WEIGHT * bool(words & topic)
        is_opening = place == 0 and not measure.follows_number
        if is_opening and words <= NOTHING_NEW:
            fit = RESTATES  # "It is 2 m", as the first words, can mean nothing else
        return Claim(
            measure.value, rank, place, fit, is_opening=is_opening, follows_on=measure.follows_on
        )


class _CountFinder(_NumberFinder):
    def _of_statement(self, statement: ReplyStatement, ranks: CountRanks) -> list[Claim[float]]:
        measures = measures_in(statement.text, self._unit)
        claims: list[Claim[float]] = []
        for measure in measures:
            alone = self._rank_alone(measure, statement, is_only=len(measures) == 1)
            if alone:
                claims.append(Claim(measure.value, alone, statement.place))
            elif ranks.is_of_other_things(measure):
                continue
            else:
                rank = ranks.rank(measure, claims[-1].rank if claims else None)
                claims.append(self._claim(measure, statement, rank, ranks.topic))
                if rank < Rank.ANSWER and len(claims) == 1 and ranks.is_incidental(measure):
                    claims[-1].value = None
        return claims

    def claims(self, statements: Sequence[ReplyStatement]) -> Iterator[Claim[float]]:
        ranks = CountRanks(self._asked)
        has_number = False
        has_part = False
        for statement in statements:
            claims = self._of_statement(statement, ranks)
            for claim in claims:
                if claim.rank == Rank.DETAIL and has_part:
                    claim.value = None  # "2 here and 2 there" do not agree on 2
                has_part |= claim.rank == Rank.DETAIL
                has_number = True
                yield claim
            if claims and claims[-1].rank >= Rank.ANSWER:
                continue
            if ranks.adds_one(statement.text):
                yield Claim(None, Rank.ANSWER, statement.place, fit=1)
            elif not has_number and ranks.says_none(statement.text):
                yield Claim(0.0, Rank.ANSWER, statement.place)


def _is_remark(measure: Measure, statement: ReplyStatement, verdict: Claim[float] | None) -> bool:
    """Whether it only comments on the verdict before it: "2.5 m, with 1 m of rug. It could be 2 to 3 m"."""
    if verdict is None or verdict.value is None:
        return False
    if measure.span is not None and measure.span[0] <= verdict.value <= measure.span[1]:
        return True
    return verdict.place == statement.place and measure.is_breakdown


def _rank_as_side(side: Claim[float], earlier: Sequence[Claim[float] | None]) -> None:
    """A width or a height is the longest side only as long as no longer one is given."""
    side.is_opening = False
    side.fit = min(side.fit, RESTATES - 1)
    longer = [each for each in earlier if each and (each.value or 0) > (side.value or 0)]
    if longer:
        is_just_said = side.place - longer[0].place <= 1 and longer[0].rank >= Rank.ANSWER
        side.rank = Rank.DETAIL if is_just_said else Rank.MENTION


def _commits(statement: ReplyStatement) -> bool:
    """Whether it sounds like a verdict, whatever its values seem to be said of."""
    return _COMMITTING.search(statement.text) is not None


class _SizeFinder(_NumberFinder):
    refines = True

    def _has_parts(self, statements: Sequence[ReplyStatement]) -> bool:
        if self._unit.dimension != 2:
            return False
        return len(PARTS_OF_HOME & word_set(" ".join(each.text for each in statements))) > 1

    def _ranked(
        self, statements: Sequence[ReplyStatement], ranks: SizeRanks
    ) -> Iterator[tuple[ReplyStatement, Measure, Rank]]:
        has_parts = self._has_parts(statements)
        measured = [(each, measures_in(each.text, self._unit)) for each in statements]
        with_values = [each for each, measures in measured if measures]
        span = None
        for statement, measures in measured:
            is_closing = bool(measures) and statement is with_values[-1] and not statement.is_listed
            for measure in measures:
                alone = self._rank_alone(measure, statement, is_only=len(measures) == 1)
                rank = alone or ranks.rank(measure, has_parts, is_closing and statement.place > 0)
                is_picked = span and measure.value and span[0] <= measure.value <= span[1]
                if is_picked and rank == Rank.MENTION and not measure.is_first:
                    rank = Rank.CONCLUSION  # "20 to 28, most likely 24"
                span = measure.span
                yield statement, measure, rank

    def claims(self, statements: Sequence[ReplyStatement]) -> Iterator[Claim[float]]:
        ranks = SizeRanks(self._asked, self._unit)
        last_verdict: Claim[float] | None = None
        last: Claim[float] | None = None
        said: dict[tuple[str, ...], float | None] = {}
        for statement, measure, rank in self._ranked(statements, ranks):
            if _is_remark(measure, statement, last_verdict):
                continue
            claim = Claim(measure.value, rank, statement.place)
            if rank < Rank.ALONE:
                claim = self._claim(measure, statement, rank, ranks.topic)
            # The same words with another value contradict, and do not refine.
            in_these_words = said.setdefault(tuple(measure.sentence), measure.value)
            is_rival = not measure.follows_number and not self.agree(in_these_words, measure.value)
            if is_rival or ranks.is_surely_other(measure):
                claim.value = None
            if claim.rank == Rank.ANSWER and ranks.is_one_side(measure):
                # "Its width" is of the thing that was measured last.
                is_same_thing = last and (last.place == claim.place or "it" in measure.lead)
                _rank_as_side(claim, (last_verdict, last if is_same_thing else None))
            if claim.rank >= Rank.ANSWER:
                last_verdict = claim
            last = claim
            yield claim
        if last is None or last_verdict is None or last_verdict.is_opening:
            return
        if last.place > last_verdict.place and _commits(statements[last.place]):
            yield Claim(None, Rank.CONCLUSION, last.place)


def _without_asked_units(text: str, asked: str) -> str:
    """An angle is no length, but it does answer a question about degrees."""
    for spellings in OTHER_UNITS.values():
        if re.search(rf"(?<![a-z])(?:{spellings})(?![a-z])", asked):
            text = re.sub(rf"(?<=\d)[ -]?(?:{spellings})(?![a-z])", "", text)
    return text


def read_number(
    reply: str, unit: str | None, cut_off: bool = False, question: str = ""
) -> float | None:
    """The number that `reply` gives, converted to `unit` ("m", "cm", "m2" or "count")."""
    if (number := bare_number(reply)) is not None:
        return number
    if is_failure_text(reply):
        return None
    asked_in = unit_named(unit)
    finder = _CountFinder if asked_in.dimension == 0 else _SizeFinder
    clean = cleaned(reply)
    if not cut_off and (bare := _BARE.fullmatch(clean.text)):
        return float(bare[1])  # the usual case, quickly
    text = respelt(clean.text.lower())
    if asked_in.dimension == 0:
        text = _BETWEEN_COUNTS.sub(", ", text)
        text = text.replace("don't see any", "do not see any")  # a count of none, and no refusal
    if asked_in.dimension is None:
        text = _without_asked_units(text, f"{unit or ''} {question}".lower())
    return verdict(text, clean.bold, finder(asked_in, question), cut_off)
