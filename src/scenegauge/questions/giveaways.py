"""Questions that give each other away, and a choice among them in which none does.

A question asks some facts about its place, and its text and options tell some. "How wide is the chair?" tells that
there is one chair, which "How many chairs?" asks.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import sqrt
from typing import NamedTuple

from scenegauge.questions.records import Question, QuestionAnswer

# Times the root of the number kept. With less, totals would be more even than by chance, which leaks too.
_SLACK = 0.25


class Facts(NamedTuple):
    asks: tuple[Hashable, ...] = ()
    tells: tuple[Hashable, ...] = ()

    @classmethod
    def shared(cls, facts: Iterable[Hashable]) -> "Facts":
        """For a question whose options, or whose being kept by balancing, hint at what it asks."""
        both = tuple(facts)
        return cls(both, both)

    def as_text(self) -> "Facts":
        """In a form that JSON keeps."""
        return Facts(tuple(map(repr, self.asks)), tuple(map(repr, self.tells)))


FactsOf = Callable[[Question, QuestionAnswer], Facts]
# Where nearly any question would hint at an answer, the hints are balanced instead of kept out.
OptionHints = Callable[[Question], list[list[Hashable]]]  # what speaks for or against each option
HintsFrom = Callable[[Collection[Hashable]], OptionHints]  # from the facts told about a place


@dataclass
class Claims:
    """The facts of the questions that are chosen so far, by place."""

    asked: dict[str, set[Hashable]] = field(default_factory=lambda: defaultdict(set))
    told: dict[str, set[Hashable]] = field(default_factory=lambda: defaultdict(set))

    def allows(self, place: str, facts: Facts) -> bool:
        if place not in self.asked:
            return True
        return self.asked[place].isdisjoint(facts.tells) and self.told[place].isdisjoint(facts.asks)

    def add(self, place: str, facts: Facts) -> None:
        self.asked[place].update(facts.asks)
        self.told[place].update(facts.tells)

    def absorb(self, other: "Claims") -> None:
        for place in other.asked:
            self.asked[place] |= other.asked[place]
            self.told[place] |= other.told[place]


Lean = Mapping[Hashable, float]  # hint -> how much more of it the truth has than the mean option


def lean_of(hints: Sequence[Sequence[Hashable]], truth: int) -> Lean:
    lean: dict[Hashable, float] = defaultdict(float)
    for position, own in enumerate(hints):
        for hint in own:
            lean[hint] += (position == truth) - 1 / len(hints)
    return lean


class Bid(NamedTuple):
    """A candidate that asks a fact."""

    position: int  # among its task's
    facts: Facts
    lean: Lean = {}


@dataclass(frozen=True, slots=True)
class Bids:
    """Those of one task in one scene."""

    task: str
    place: str
    wanted: int
    waiting: list[Bid]  # those that balancing kept, and then others as fair


class Grants:
    """The bids that are granted, over all rounds."""

    def __init__(self, claims: Claims | None = None) -> None:
        self.claims = claims or Claims()
        self.positions: dict[str, list[int]] = defaultdict(list)  # by task
        self._leans: dict[str, Counter[Hashable]] = defaultdict(Counter)

    def _keeps_level(self, task: str, bid: Bid) -> bool:
        """Whether it adds little to the way in which the task's answers already follow their hints."""
        so_far = self._leans[task]
        push = sum(so_far[hint] * amount for hint, amount in bid.lean.items())
        allowed = _SLACK * sqrt(len(self.positions[task]))
        return push <= allowed * sum(amount**2 for amount in bid.lean.values())

    def _grant_one(self, bids: Bids) -> bool:
        passed_over = []
        granted = None
        while bids.waiting and granted is None:
            bid = bids.waiting.pop(0)
            if not self.claims.allows(bids.place, bid.facts):
                continue  # claims only grow, so it would never be
            if self._keeps_level(bids.task, bid):
                granted = bid
            else:
                passed_over.append(bid)
        bids.waiting.extend(passed_over)
        if granted is None:
            return False
        self.claims.add(bids.place, granted.facts)
        self._leans[bids.task].update(granted.lean)
        self.positions[bids.task].append(granted.position)
        return True

    def settle(self, rivals: Sequence[Bids]) -> None:
        """Each gets up to what it wants. They take turns, so that none is starved."""
        for turn in range(max((bids.wanted for bids in rivals), default=0)):
            rivals = [bids for bids in rivals if turn < bids.wanted and bids.waiting]
            for bids in rivals:
                self._grant_one(bids)

    def top_up(self, rivals: Sequence[Bids], sizes: Mapping[str, int]) -> None:
        """Bring tasks toward these sizes from whichever scenes have more to give, one from each in turn."""
        while rivals:
            rivals = [
                bids
                for bids in rivals
                if len(self.positions[bids.task]) < sizes[bids.task] and self._grant_one(bids)
            ]
