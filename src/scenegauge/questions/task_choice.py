"""Choosing among one task's candidates: without those that an earlier task rules out, and balanced."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from scenegauge.benchmark.jobs import BuildJob, Pool, scene_spans
from scenegauge.core.arrays import BoolArray
from scenegauge.core.sampling import cut_flags
from scenegauge.core.seeding import rng_for
from scenegauge.questions.giveaways import (
    Bid,
    Bids,
    Claims,
    FactsOf,
    HintsFrom,
    OptionHints,
    lean_of,
)
from scenegauge.questions.options import shuffled
from scenegauge.questions.records import LETTERS, Question, QuestionAnswer, QuestionCandidate

QuestionPool = Pool[Question, QuestionAnswer]


@dataclass(frozen=True, slots=True)
class ChoicePlan:
    job: BuildJob
    target: float | None  # of one task, where no flag sets the size
    balances: bool
    balanced: Collection[str]
    facts_of: FactsOf
    hints: Mapping[str, HintsFrom]  # by task
    guarded: Collection[str]  # the places where no question may give another away
    asking: Collection[str]  # the tasks that ask facts
    followed: Collection[str]  # those after which one of these may still choose
    most: Mapping[str, int]  # task -> the most that `--total` could take of it
    paired: Mapping[str, Collection[str]]  # task -> the scenes that give it in pairs

    def in_pairs(self, pool: QuestionPool, task: str) -> BoolArray:
        counts = pool.counts[task]
        paired = self.paired.get(task, ())
        return np.repeat([scene in paired for scene in counts], list(counts.values()))

    def share_in_pairs(self, pool: QuestionPool, task: str) -> float:
        """Of the scenes that give the task."""
        return len(self.paired.get(task, ())) / len(pool.counts[task])


@dataclass(slots=True)
class TaskChoice:
    keep: BoolArray
    method: str | None = None  # of balancing
    barred: int = 0
    balanced_away: int = 0
    over_size: int = 0
    # In guarded places, these are kept only if they are granted.
    bids: list[Bids] = field(default_factory=list)
    told: Claims = field(default_factory=Claims)  # by a task that asks nothing

    @property
    def wanted(self) -> int:
        return sum(each.wanted for each in self.bids)


def in_places(pool: QuestionPool, task: str, places: Collection[str]) -> BoolArray:
    counts = pool.counts[task]
    return np.repeat([pool.places[scene] in places for scene in counts], list(counts.values()))


def _allowed(plan: ChoicePlan, claims: Claims, pool: QuestionPool, task: str) -> BoolArray:
    single = ~plan.in_pairs(pool, task)
    claimed = single & in_places(pool, task, claims.asked)
    allowed = single & ~claimed
    allowed[claimed] = [
        claims.allows(pool.places[each.item.scene], plan.facts_of(each.item, each.answer))
        for each in pool.read(task, claimed)
    ]
    return allowed


def balanced_among(
    plan: ChoicePlan, pool: QuestionPool, task: str, allowed: BoolArray
) -> tuple[BoolArray, BoolArray, str]:
    """Those to keep, those that are as fair whatever the size, and the method."""
    from scenegauge.questions.blind.balancing import balance

    def among_all(flags: BoolArray) -> BoolArray:
        spread = np.zeros(len(allowed), bool)
        spread[allowed] = flags
        return spread

    def candidates(wanted: BoolArray | None) -> Iterator[QuestionCandidate]:
        return pool.read(task, allowed if wanted is None else among_all(wanted))

    sizes = {scene: int(allowed[span].sum()) for scene, span in scene_spans(pool.counts[task])}
    counts = {scene: size for scene, size in sizes.items() if size}
    target = plan.target and plan.target * (1 - plan.share_in_pairs(pool, task))
    found = balance(task, candidates, counts, pool.places, target or None, plan.job.seed)
    return among_all(found.keep), among_all(found.fair), found.method


def _within_per_scene(
    plan: ChoicePlan, pool: QuestionPool, task: str, keep: BoolArray
) -> BoolArray:
    job = plan.job
    within = keep.copy()
    if job.per_scene is not None:
        for scene, span in scene_spans(pool.counts[task]):
            cut_flags(within[span], job.per_scene, job.seed, scene, task)
    return within


def _within_total(plan: ChoicePlan, task: str, keep: BoolArray) -> BoolArray:
    within = keep.copy()
    if task in plan.most:
        cut_flags(within, plan.most[task], plan.job.seed, task, "most")
    return within


def _bid(
    plan: ChoicePlan, hints: OptionHints | None, position: int, candidate: QuestionCandidate
) -> Bid:
    facts = plan.facts_of(candidate.item, candidate.answer)
    if hints is None:
        return Bid(position, facts)
    truth = LETTERS.index(str(candidate.answer.answer))
    return Bid(position, facts, lean_of(hints(candidate.item), truth))


def _bids(
    plan: ChoicePlan,
    claims: Claims,
    pool: QuestionPool,
    task: str,
    wanted: BoolArray,
    fair: BoolArray,
) -> Iterator[Bids]:
    offered = wanted | fair
    stream = pool.read(task, offered)
    for scene, span in scene_spans(pool.counts[task]):
        positions = (span.start + np.flatnonzero(offered[span])).tolist()
        if not positions:
            continue
        place = pool.places[scene]
        hints = None
        if task in plan.hints:
            hints = plan.hints[task](claims.told.get(place, ()))
        made = [_bid(plan, hints, *pair) for pair in zip(positions, stream, strict=False)]
        made = shuffled(made, rng_for(plan.job.seed, scene, task, "bids"))
        made.sort(key=lambda each: not wanted[each.position])
        yield Bids(task, place, int(wanted[span].sum()), made)


def _told(plan: ChoicePlan, pool: QuestionPool, task: str, kept: BoolArray) -> Claims:
    claims = Claims()
    for each in pool.read(task, kept):
        claims.add(pool.places[each.item.scene], plan.facts_of(each.item, each.answer))
    return claims


def choose(plan: ChoicePlan, claims: Claims, pool: QuestionPool, task: str) -> TaskChoice:
    allowed = _allowed(plan, claims, pool, task)
    choice = TaskChoice(allowed, barred=int((~allowed & ~plan.in_pairs(pool, task)).sum()))
    fair = allowed
    if task in plan.balanced and allowed.any():
        choice.keep, fair, choice.method = balanced_among(plan, pool, task, allowed)
        choice.balanced_away = int((allowed & ~choice.keep).sum())
    if not plan.guarded:
        return choice
    # A question rules others out, so a task takes no more than the build can use.
    guarded = in_places(pool, task, plan.guarded)
    wanted = _within_per_scene(plan, pool, task, choice.keep & guarded)
    if task in plan.asking:
        usable = choice.keep & ~in_places(pool, task, plan.job.excluded_places)
        wanted &= _within_total(plan, task, wanted | (usable & ~guarded))
    choice.over_size = int((choice.keep & guarded & ~wanted).sum())
    choice.keep = choice.keep & ~guarded
    if task in plan.asking:
        choice.bids = list(_bids(plan, claims, pool, task, wanted, fair & guarded))
    else:
        choice.keep |= wanted
        if task in plan.followed:
            choice.told = _told(plan, pool, task, wanted)
    return choice
