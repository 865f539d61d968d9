"""Which of a reply's statements is its verdict. The same principles hold for options and numbers.

1. What is declared to be the answer goes before everything else.
2. Next comes a statement that answers the question, in its words or as a conclusion. Where a
   later one builds on an earlier one, the earlier was only a step.
3. A mere mention counts only if the reply mentions nothing else.
4. A second thought with a verdict replaces the earlier one. One without leaves it standing,
   unless it raises a doubt that it does not settle.
5. If the best statements disagree, there is no reading. Nor is there in a mere list of answers.
"""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Generic, TypeVar

from scenegauge.questions.reading.declarations import declarations_of
from scenegauge.questions.reading.lists import Lister, with_lists_as_rows
from scenegauge.questions.reading.second_thoughts import (
    confirms,
    passages_of,
    refuses,
    takes_back,
    withdraws,
    without_confirmation,
)
from scenegauge.questions.reading.statements import ReplyStatement, breaks_off, statements_of

T = TypeVar("T")

# A statement with this many of the question's words is plainly about what was asked.
RESTATES = 3


class Rank(IntEnum):
    DETAIL = 0  # a part, a yardstick or a reason
    MENTION = 1
    ANSWER = 2  # it says what the question asks
    CONCLUSION = 3
    ALONE = 4  # nothing but a value, as the first words
    DECLARED = 5  # after "the answer is", or alone as the last words
    FINAL = 6  # after "the final answer is", or in a box


@dataclass(slots=True)
class Claim(Generic[T]):
    """A statement that could be the verdict."""

    value: T | None  # None for several at once, such as a range or "A or B"
    rank: Rank
    place: int = 0  # of its statement in the passage
    fit: int = 0  # how many of the question's words it uses
    is_opening: bool = False  # it is said first, before any reasoning
    is_stressed: bool = False  # its value is the only one in bold
    follows_on: bool = False  # its statement opens with such words as "so" or "adding"


class ClaimFinder(Lister[T]):
    """What the principles need to know of one kind of answer."""

    is_no_an_answer = False  # so that "No, ..." is not a second thought
    # Whether a later statement refines an earlier one even without a "so", as estimates do.
    refines = False

    @abstractmethod
    def values_in(self, text: str) -> Iterable[T | None]:
        """All that a short passage names."""

    @abstractmethod
    def declared_in(self, sentence: str) -> Iterable[T | None]:
        """The value that follows "the answer is". There is none where reasoning follows."""

    @abstractmethod
    def claims(self, statements: Sequence[ReplyStatement]) -> Iterable[Claim[T]]:
        """In order."""


def _builds_on(later: Claim[T], earlier: Claim[T], refines: bool) -> bool:
    """Whether `earlier` was only a step on the way to `later`."""
    if earlier.value is None or earlier.rank == Rank.MENTION:
        return True
    if earlier.rank == Rank.ALONE or earlier.is_stressed:
        return False
    if later.rank == Rank.CONCLUSION:
        return not earlier.is_opening or later.follows_on or later.fit >= earlier.fit
    if not refines:
        return later.fit > earlier.fit
    if earlier.is_opening:
        return later.fit >= max(earlier.fit + 2, RESTATES)
    return later.place > earlier.place and (later.fit > 0 or earlier.fit < RESTATES)


def _only_explains(later: Claim[T], earlier: Claim[T]) -> bool:
    """Whether `later` is a remark on the verdict `earlier`, and no rival to it."""
    if earlier.value is None:
        return False
    if earlier.rank == Rank.ALONE:
        return later.rank < Rank.CONCLUSION or later.fit < RESTATES
    if later.rank == Rank.MENTION:
        return earlier.is_opening or earlier.fit >= RESTATES
    is_settled = earlier.is_opening or earlier.is_stressed
    return later.rank == Rank.ANSWER and is_settled and earlier.fit >= later.fit + RESTATES


def _standing(claims: Sequence[Claim[T]], refines: bool) -> list[Claim[T]]:
    """The verdicts that are no steps, and whatever follows them unexplained."""
    standing: list[Claim[T]] = []
    for claim in claims:
        if claim.rank == Rank.DETAIL or (claim.rank == Rank.MENTION and not standing):
            continue
        if standing and _only_explains(claim, standing[0]):
            continue
        if claim.rank > Rank.MENTION:
            standing = [each for each in standing if not _builds_on(claim, each, refines)]
        standing.append(claim)
    return standing


def _best(claims: list[Claim[T]], refines: bool) -> list[Claim[T]]:
    """The claims that no other puts aside."""
    if len(claims) < 2:
        return claims
    top = max(claim.rank for claim in claims)
    if top < Rank.ANSWER:
        return claims
    if top < Rank.DECLARED:
        return _standing(claims, refines)
    *earlier, last = (claim for claim in claims if claim.rank == top)
    return [*(claim for claim in earlier if claim.value is not None), last]


def _answers_at_once(claim: Claim[T], statements: int) -> bool:
    if claim.place > 0 or claim.rank < Rank.ANSWER:
        return False
    return claim.rank == Rank.ALONE or claim.fit >= RESTATES or statements == 1


class _Reading(Generic[T]):
    def __init__(self, finder: ClaimFinder[T], bold: Sequence[str]) -> None:
        self._finder = finder
        self._bold = bold

    def _declared(self, passage: str) -> list[Claim[T]]:
        return [
            Claim(value, Rank.FINAL if declaration.is_final else Rank.DECLARED)
            for declaration in declarations_of(passage)
            for value in self._finder.declared_in(declaration.sentence)
        ]

    def _stress(self, claims: Sequence[Claim[T]]) -> None:
        """If one value alone is in bold, it is meant as the answer."""
        stressed = {value for text in self._bold for value in self._finder.values_in(text)}
        if len(stressed) != 1 or None in stressed:
            return
        for claim in claims:
            if claim.value in stressed and claim.rank > Rank.DETAIL:
                claim.rank = max(claim.rank, Rank.ANSWER)
                claim.fit = max(claim.fit, RESTATES)
                claim.is_stressed = True

    def best_of(self, passage: str, cut_off: bool) -> list[Claim[T]]:
        refines = self._finder.refines
        passage = with_lists_as_rows(passage, self._finder)
        declared = self._declared(passage)
        if any(claim.value is not None for claim in declared):
            return _best(declared, refines)
        statements = statements_of(passage, cut_off)
        claims = list(self._finder.claims(statements))
        if self._bold and len(claims) > 1:
            self._stress(claims)
        best = _best(declared + claims, refines)
        if not best:
            return best
        rank = best[0].rank
        # Reasoning that was cut short may have been about to reject what it had reached.
        if cut_off and not _answers_at_once(best[0], len(statements)):
            return [Claim(None, Rank.MENTION)]
        if rank < Rank.ALONE and refuses(passage):
            later = statements[best[-1].place :]
            if rank < Rank.ANSWER or any(takes_back(each.text) for each in later):
                return [Claim(None, rank)]
        return best

    def agreed(self, claims: Sequence[Claim[T]]) -> T | None:
        if claims and all(self._finder.agree(claim.value, claims[0].value) for claim in claims):
            return claims[0].value
        return None


def verdict(text: str, bold: Sequence[str], finder: ClaimFinder[T], cut_off: bool) -> T | None:
    """The value that stands at the end of a clean reply, if there is just one."""
    reading = _Reading(finder, bold)
    first, *second_thoughts = passages_of(text, finder.is_no_an_answer)
    cut_off = cut_off or breaks_off(text)
    doubts: list[Claim[T]] = []  # what second thoughts name without a verdict
    is_confirmed = False
    for passage in reversed(second_thoughts):
        best = reading.best_of(without_confirmation(passage), cut_off)
        cut_off = False
        is_check = confirms(passage)
        if is_check:
            best = [claim for claim in best if claim.value is not None]  # "1, 2, 3. Yes."
        rank = best[0].rank if best else Rank.DETAIL
        if rank > Rank.ANSWER or (rank == Rank.ANSWER and not is_check):
            return reading.agreed(best + doubts)
        if rank == Rank.ANSWER:
            doubts += best  # a check that comes out right must not name another
        elif is_check:
            is_confirmed = True
        elif not is_confirmed:
            if withdraws(passage):
                return None
            doubts += [claim for claim in best if claim.rank > Rank.DETAIL or not finder.refines]
    best = reading.best_of(first, cut_off)
    if doubts and doubts[0].rank == Rank.ANSWER and all(each.rank < Rank.ANSWER for each in best):
        return reading.agreed(doubts)
    return reading.agreed(best + doubts)
