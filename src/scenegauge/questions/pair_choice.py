"""Choosing among the candidates that come in pairs. Both twins are kept, or neither."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from scenegauge.benchmark.jobs import Selection, scene_spans
from scenegauge.benchmark.line_index import ABSENT
from scenegauge.benchmark.twins import PairEvidence
from scenegauge.core.arrays import BoolArray, IntArray
from scenegauge.core.seeding import uniform_for
from scenegauge.questions.blind.cues import MIN_PLACES
from scenegauge.questions.giveaways import Bid, Bids, Claims, Facts, Grants, Lean, lean_of
from scenegauge.questions.records import LETTERS, QuestionCandidate, QuestionHints
from scenegauge.questions.task_choice import ChoicePlan, QuestionPool, balanced_among

_MOST_LEVELLED = 4  # different options, over all of a task's questions


def paired_scenes(pool: QuestionPool, variants: Collection[str]) -> dict[str, set[str]]:
    """Task -> the scenes that give it in pairs. These give it in no other way."""
    found: dict[str, set[str]] = defaultdict(set)
    for task, counts in pool.counts.items() if variants else ():
        firsts = np.zeros(sum(counts.values()), bool)
        firsts[[span.start for scene, span in scene_spans(counts) if scene in variants]] = True
        for each in pool.read(task, firsts):
            if PairEvidence.behind(each.answer).pair:
                found[task].add(each.item.scene)
    return dict(found)


@dataclass(frozen=True, slots=True)
class _Twin:
    position: int  # among its task's candidates
    scene: str
    facts: Facts
    lean: Lean


@dataclass(frozen=True, slots=True)
class _Pair:
    name: str
    place: str
    first: _Twin
    second: _Twin

    @property
    def positions(self) -> list[int]:
        return [self.first.position, self.second.position]

    @property
    def facts(self) -> Facts:
        """Twins tell of each other's answers, and may. To all others they are one question."""
        first = self.first.facts
        second = self.second.facts
        return Facts(first.asks + second.asks, first.tells + second.tells)

    @property
    def lean(self) -> Lean:
        return {hint: own + self.second.lean[hint] for hint, own in self.first.lean.items()}


def _facts(plan: ChoicePlan, place: str, candidate: QuestionCandidate) -> Facts:
    """Even a training set asks a place the same thing in only one pair, or its twins could not be told."""
    subject = candidate.item.task, QuestionHints.of(candidate.hints).subject
    if place not in plan.guarded:
        return Facts.shared([subject])
    facts = plan.facts_of(candidate.item, candidate.answer)
    return Facts((*facts.asks, subject), (*facts.tells, subject))


def _lean(plan: ChoicePlan, candidate: QuestionCandidate) -> Lean:
    """Balancing judges each twin by itself, which leaves the pairs' answers a little uneven."""
    item = candidate.item
    if not item.options or item.task not in plan.balanced:
        return {}
    hints = [[option] for option in item.options]
    return lean_of(hints, LETTERS.index(str(candidate.answer.answer)))


def _whole_pairs(plan: ChoicePlan, pool: QuestionPool, task: str, paired: BoolArray) -> list[_Pair]:
    """A twin is alone where the other's scene failed."""
    found: dict[str, list[_Twin]] = defaultdict(list)
    positions = np.flatnonzero(paired).tolist()
    for position, each in zip(positions, pool.read(task, paired), strict=True):
        scene = each.item.scene
        twin = _Twin(position, scene, _facts(plan, pool.places[scene], each), _lean(plan, each))
        found[PairEvidence.behind(each.answer).pair or ""].append(twin)
    return [
        _Pair(name, pool.places[twins[0].scene], *twins)
        for name, twins in found.items()
        if len(twins) == 2
    ]


class PairChoice:
    """The pairs of all tasks. They choose before any other question, and claim their facts as those do."""

    def __init__(self, plan: ChoicePlan, pool: QuestionPool, claims: Claims) -> None:
        self._plan = plan
        self._pool = pool
        self._grants = Grants(claims)
        self._bids: dict[str, list[Bids]] = {}
        self._skipped: Counter[tuple[str, str]] = Counter()
        self._bid_count: dict[str, int] = {}
        self._twins: dict[str, IntArray] = {}  # by task, as in `Selection`
        self.methods: dict[str, str] = {}  # of balancing, by task

    def _flags(self, task: str, pairs: Sequence[_Pair]) -> BoolArray:
        flags = np.zeros(len(self._twins[task]), bool)
        flags[[position for pair in pairs for position in pair.positions]] = True
        return flags

    def _fair(self, task: str, pairs: list[_Pair]) -> list[_Pair]:
        """Those of which balancing would keep both twins.

        Two numbers are far apart already, and of two options each wins once. Few places teach no model.
        """
        if task not in self._plan.balanced or len({pair.place for pair in pairs}) < MIN_PLACES:
            return pairs
        flags = self._flags(task, pairs)
        if len(next(self._pool.read(task, flags)).item.options or ()) <= 2:
            return pairs
        _, fair, self.methods[task] = balanced_among(self._plan, self._pool, task, flags)
        return list(compress(pairs, (fair[pair.positions].all() for pair in pairs)))

    def _offers(self, task: str) -> list[_Pair]:
        paired = self._plan.in_pairs(self._pool, task)
        whole = _whole_pairs(self._plan, self._pool, task, paired)
        self._twins[task] = np.full(len(paired), ABSENT)
        for pair in whole:
            self._twins[task][pair.positions] = pair.positions[::-1]
        allowed = [pair for pair in whole if self._grants.claims.allows(pair.place, pair.facts)]
        fair = self._fair(task, allowed)
        self._skipped[task, "twin_failed"] = int(paired.sum()) - 2 * len(whole)
        self._skipped[task, "gives_another_away"] = 2 * (len(whole) - len(allowed))
        self._skipped[task, "balanced_away"] = 2 * (len(allowed) - len(fair))
        return fair

    def _bids_for(self, task: str, pairs: Sequence[_Pair]) -> Iterator[Bids]:
        """One for each two variants, in a drawn order."""
        job = self._plan.job
        between: dict[tuple[str, str], list[_Pair]] = defaultdict(list)
        for pair in sorted(pairs, key=lambda pair: uniform_for(job.seed, "pair", pair.name)):
            if pair.place in job.excluded_places:
                self._skipped[task, "place_excluded"] += 2
            else:
                between[pair.first.scene, pair.second.scene].append(pair)
        # Names that are levelled over few questions each would be more even than by chance, which leaks too.
        has_fixed_options = len({hint for pair in pairs for hint in pair.lean}) <= _MOST_LEVELLED
        for scenes in sorted(between, key=lambda scenes: uniform_for(job.seed, task, scenes)):
            own = between[scenes]
            waiting = [
                Bid(pair.first.position, pair.facts, pair.lean if has_fixed_options else {})
                for pair in own
            ]
            yield Bids(task, own[0].place, job.per_scene or len(own), waiting)

    def _most_items(self, task: str) -> float | None:
        plan = self._plan
        share = plan.share_in_pairs(self._pool, task)
        if task in plan.most:
            return plan.most[task] * share
        if plan.target is not None and plan.balances:
            return plan.target * share
        return None

    def choose(self, tasks: Sequence[str]) -> None:
        """One after another, so that what a task rules out is gone before the next is balanced."""
        for task in tasks:
            self._choose(task)

    def _choose(self, task: str) -> None:
        bids = self._bids[task] = list(self._bids_for(task, self._offers(task)))
        self._bid_count[task] = sum(len(each.waiting) for each in bids)
        most = self._most_items(task)
        if most is None or self._plan.job.per_scene:
            self._grants.settle(bids)
        else:
            self._grants.top_up(bids, {task: int(np.ceil(most / 2))})

    def item_count(self) -> int:
        return 2 * sum(map(len, self._grants.positions.values()))

    def make_up(self, total: int) -> None:
        """Where the tasks' shares fall short of `--total`, any task may go beyond its own."""
        rivals = [each for bids in self._bids.values() for each in bids]
        self._grants.top_up(rivals, dict.fromkeys(self._bids, total))

    def add_to(self, selection: Selection, over_size: str) -> None:
        """`over_size` is the reason for those that there was no room for."""
        selection.skipped += self._skipped
        for task, bids in self._bids.items():
            twins = selection.twins[task] = self._twins[task]
            firsts = self._grants.positions[task]
            selection.keep[task][firsts] = True
            selection.keep[task][twins[firsts]] = True
            waiting = sum(len(each.waiting) for each in bids)
            barred = self._bid_count[task] - waiting - len(firsts)
            selection.skipped[task, over_size] += 2 * waiting
            selection.skipped[task, "gives_another_away"] += 2 * barred
