"""The questions that two variants of a room answer differently.

A task knows nothing of pairs. It is shown both variants with the same few kinds to choose from, and where it drafts the
same words for both, each draft has met all of its rules.
"""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import cast

import msgspec
import numpy as np
from numpy.random import Generator

from scenegauge.benchmark.records import Candidate, Skip
from scenegauge.benchmark.twins import PairEvidence
from scenegauge.core.seeding import digest_of, rng_for
from scenegauge.questions.kinds.number import are_far_apart
from scenegauge.questions.kinds.units import unit_named
from scenegauge.questions.options import arrange_by_key, sampled, shuffled
from scenegauge.questions.records import QuestionCandidate, QuestionHints
from scenegauge.questions.twin_options import shared_numbers
from scenegauge.suites.indoor.absent_kinds import is_surely_absent
from scenegauge.suites.indoor.drafting import worded
from scenegauge.suites.indoor.records import IndoorEvidence
from scenegauge.suites.indoor.spoiling import named_categories, why_spoilt
from scenegauge.suites.indoor.task import Draft, Survey, Task

_SAME_M = 0.02  # boxes that differ by less have not changed
_FEW_KINDS = 7  # beside one that changed
_DRAFTS_OF_A_FEW = 400  # more than so few kinds can give
_DRAFTS_PER_ROUND = 5  # of the budget
_MOST_IDLE_ROUNDS = 4  # in a row, in which nothing new is drafted


@dataclass(frozen=True, slots=True)
class _TwinDrafts:
    first: Draft
    second: Draft
    categories: frozenset[str]  # all that either names


def _words_of(draft: Draft) -> Hashable:
    offered = frozenset([draft.truth, *draft.others]) if draft.others else None
    return tuple(draft.words.items()), offered


def _differ(task: Task[Survey], first: Draft, second: Draft) -> bool:
    if isinstance(first.truth, str):
        return first.truth != second.truth
    values = [(cast(float, first.truth), cast(float, second.truth))]
    if isinstance(first.measure, float):  # rounding alone must not set them apart
        values.append((first.measure, second.measure))
    return all(are_far_apart(task.unit, *each) for each in values)


def _in_turns(found: Sequence[_TwinDrafts]) -> list[_TwinDrafts]:
    """Each two answers of a choice take turns, so that rare ones are not crowded out."""
    taken: Counter[Hashable] = Counter()
    turns = []
    for each in found:
        answers = None
        if each.first.others:
            answers = frozenset([each.first.truth, each.second.truth])
        turns.append(taken[answers])
        taken[answers] += 1
    return [found[row] for row in np.argsort(turns, kind="stable")]


def _as_choices(task: Task[Survey], twins: Sequence[Draft], rng: Generator) -> list[Draft]:
    """Numeric drafts with the same four numbers to choose from."""
    decimals = 0 if unit_named(task.unit).is_whole else 1
    low, high = sorted(cast(float, draft.truth) for draft in twins)
    may_be_zero = bool(IndoorEvidence.of(twins[0].evidence).may_be_zero)
    numbers = shared_numbers(low, high, decimals, rng, may_be_zero)
    texts = [f"{number:.{decimals}f}" for number in numbers]
    truths = [f"{cast(float, draft.truth):.{decimals}f}" for draft in twins]
    return [
        replace(draft, truth=truth, others=[text for text in texts if text != truth])
        for draft, truth in zip(twins, truths, strict=True)
    ]


def _has_changed(first: Survey, second: Survey, name: str) -> bool:
    before, after = (each.corners[each.members.get(name, [])] for each in (first, second))
    if before.shape != after.shape:
        return True
    # A box may list its corners in another order.
    before, after = (np.sort(corners.reshape(-1, 3), axis=0) for corners in (before, after))
    return not np.allclose(before, after, atol=_SAME_M)


class TwoVariants:
    """Both scenes work out the same pairs, and each keeps its own twins."""

    def __init__(self, surveys: Sequence[Survey], seed: int, touched: Collection[str]) -> None:
        """`touched` holds the categories that the corrections of either scene change."""
        self._surveys = sorted(surveys, key=lambda survey: survey.room.id)
        self._scenes = [survey.room.id for survey in self._surveys]
        self._seed = seed
        self._touched = touched
        first, second = self._surveys
        self._names = sorted({*first.members, *second.members})
        self._changed = {name for name in self._names if _has_changed(first, second, name)}

    def _focused(self, names: Collection[str]) -> list[Survey]:
        parts = [survey.about(names) for survey in self._surveys]
        for part in parts:
            part.absent = [
                name
                for name in sorted(names)
                if part.counts_may_be_zero and is_surely_absent(part.room, name)
            ]
        return parts

    @cached_property
    def _located(self) -> list[str]:
        first, second = self._surveys
        return sorted(set(first.located) & set(second.located))

    def _some_kinds(self, rounds: int, rng: Generator) -> Iterator[Collection[str]]:
        """All of them, and then a few at a time round each that changed, with mostly unchanged ones."""
        yield self._names
        changed = shuffled([name for name in self._located if name in self._changed], rng)
        unchanged = [name for name in self._located if name not in self._changed]
        for turn in range(max(rounds, len(changed)) if changed else 0):
            others = [*sampled(unchanged, _FEW_KINDS - 1, rng), *sampled(changed, _FEW_KINDS, rng)]
            yield {changed[turn % len(changed)], *others[:_FEW_KINDS]}

    def _favours_an_option(self, survey: Survey, draft: Draft) -> bool:
        """Other pairs show what has changed, and an option that has would most likely be one of the answers."""
        offered = [survey.name(number) for number in draft.option_objects.values()]
        return len(offered) > 2 and 0 < len(self._changed.intersection(offered)) < len(offered)

    def _matches(
        self, task: Task[Survey], names: Collection[str], rng: Generator
    ) -> Iterator[tuple[Hashable, _TwinDrafts | str]]:
        """The words that are drafted for both, with their drafts or the reason why they make no pair."""
        parts = self._focused(names)
        drafted: list[dict[Hashable, Draft]] = []
        for part in parts:
            made = task.ask(part, rng, _DRAFTS_OF_A_FEW)
            drafted.append({_words_of(each): each for each in made if isinstance(each, Draft)})
        firsts, seconds = drafted
        for words, first in firsts.items():
            if words not in seconds:
                continue
            if not _differ(task, first, seconds[words]):
                yield words, "variants_too_alike"
            elif parts[0].settings.keeps_apart and self._favours_an_option(parts[0], first):
                yield words, "gives_another_away"
            else:
                named = frozenset(named_categories(parts[0], first))
                yield words, _TwinDrafts(first, seconds[words], named)

    def _drafts(self, task: Task[Survey], budget: int, skips: Counter[str]) -> list[_TwinDrafts]:
        """At most one about the same things."""
        rng = rng_for(self._seed, self._scenes, task.name)
        met: dict[Hashable, _TwinDrafts | str] = {}
        idle = 0
        for names in self._some_kinds(ceil(budget / _DRAFTS_PER_ROUND), rng):
            before = len(met)
            met.update(self._matches(task, names, rng))
            idle = idle + 1 if len(met) == before else 0
            if idle == _MOST_IDLE_ROUNDS:
                break
        skips.update(each for each in met.values() if isinstance(each, str))
        found = [each for each in met.values() if isinstance(each, _TwinDrafts)]
        by_subject: dict[frozenset[str], _TwinDrafts] = {}
        for each in _in_turns(shuffled(found, rng)):
            by_subject.setdefault(each.categories, each)
        skips["asked_already"] += len(found) - len(by_subject)
        skips["over_candidates_per_scene"] += max(0, len(by_subject) - budget)
        return list(by_subject.values())[:budget]

    def _twin(self, task: Task[Survey], drafts: _TwinDrafts, side: int) -> QuestionCandidate:
        survey = self._surveys[side]
        subject = digest_of(sorted(drafts.categories), length=10)
        pair = digest_of(self._scenes, task.name, subject, dict(drafts.first.words))
        ids = [f"{scene}:{task.name}:{digest_of(pair, scene, length=10)}" for scene in self._scenes]
        twins = [drafts.first, drafts.second]
        is_spoilt = not drafts.categories.isdisjoint(self._touched) or any(
            why_spoilt(room, task, draft) for room, draft in zip(self._surveys, twins, strict=True)
        )
        if survey.settings.numeric_choices and not drafts.first.others:
            twins = _as_choices(task, twins, rng_for(self._seed, pair))
            task = replace(task, kind=None)
        draft = twins[side]
        options = None
        if draft.others:
            options, _ = arrange_by_key(str(draft.truth), draft.others, self._seed, pair)
        made = worded(survey, task, task.template, draft, self._seed, ids[side], options)
        evidence = made.answer.evidence | PairEvidence(pair=pair).as_json()
        hints = QuestionHints(twin=ids[1 - side], subject=subject, is_spoilt=is_spoilt)
        answer = msgspec.structs.replace(made.answer, evidence=evidence)
        return Candidate(made.item, answer, made.hints | hints.as_json())

    def twins_in(
        self, scene: str, task: Task[Survey], budget: int
    ) -> Iterator[QuestionCandidate | Skip]:
        side = self._scenes.index(scene)
        skips: Counter[str] = Counter()
        for drafts in self._drafts(task, budget, skips):
            yield self._twin(task, drafts, side)
        if side == 0:
            yield from (Skip(reason, task.name, count) for reason, count in skips.items())
