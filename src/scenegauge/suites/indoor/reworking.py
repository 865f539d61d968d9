"""A question of a room, worked out again under corrections.

A task is not asked to repeat a question. It is shown the corrected room with only that question's objects to choose
from, until it drafts the same one. So every rule of the task applies again, and a plug-in's task needs nothing more.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import TypeVar, cast

import msgspec

from scenegauge.benchmark.records import Candidate, Skip
from scenegauge.core.seeding import digest_of, rng_for
from scenegauge.questions.records import Question, QuestionAnswer
from scenegauge.questions.revising import subject_prefix
from scenegauge.questions.wording import plural, spoken
from scenegauge.suites.indoor.drafting import drafts_of, question_id, questions_of, worded
from scenegauge.suites.indoor.records import IndoorEvidence
from scenegauge.suites.indoor.spoiling import SPOILT, named_categories, unspoilt, why_spoilt
from scenegauge.suites.indoor.task import Draft, Survey, Task

_Made = Candidate[Question, QuestionAnswer]
_Names = Mapping[str, str]  # a category of the question -> its name after the corrections
T = TypeVar("T")
_TRIES = 500  # a task draws the order of its names, and four names have 24
_EVERY_DRAFT = 2000


def _substituted(text: str, words: Mapping[str, str]) -> str:
    if not words:
        return text
    pattern = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return re.sub(rf"(?<![\w-])({pattern})(?![\w-])", lambda match: words[match[0]], text)


def _respelt(value: T, words: Mapping[str, str]) -> T:
    """Text, or a list of texts, with those words changed; any other value as it is."""
    if isinstance(value, str):
        return cast(T, _substituted(value, words))
    if isinstance(value, list):
        return cast(T, [_respelt(each, words) for each in value])
    return value


def _spellings(names: _Names) -> list[dict[str, str]]:
    """Old words -> new. "shoes" is its own plural, so each form gets a turn at having the last word."""
    forms = [
        {form(old): form(new) for old, new in names.items()}
        for form in (str, spoken, lambda n: plural(spoken(n)))
    ]
    plain, single, many = forms
    return [many | plain | single, plain | single | many, many | single | plain]


def standing(survey: Survey, name: str) -> object:
    """All that the survey knows of a category, but its name."""
    members = survey.members.get(name, [])
    things = [survey.objects[number] for number in members]
    return (
        [(thing.instance_id, thing.box.corners.tobytes()) for thing in things],
        [[number in usable for usable in survey.usable] for number in members],
        [number in survey.unique for number in members],
        (survey.room.counts.get(name), survey.obstacles.get(name), name in survey.located),
    )


def _is_same_question(old: Draft, new: Draft, spelling: Mapping[str, str]) -> bool:
    if list(old.frames) != list(new.frames):
        return False
    if {key: _respelt(word, spelling) for key, word in old.words.items()} != dict(new.words):
        return False
    if not isinstance(old.truth, str) or not old.others:
        return True
    truth, *others = (_substituted(text, spelling) for text in (old.truth, *old.others))
    if {truth, *others} == {new.truth, *new.others}:
        return True
    # Wrong options that were drawn at random stay wrong for as long as the truth stays.
    return truth == new.truth and not new.option_objects and not isinstance(new.measure, Mapping)


def _drafted_again(
    survey: Survey, task: Task[Survey], old: Draft, names: _Names
) -> tuple[Draft, dict[str, str]] | None:
    focused = survey.about(set(names.values()), old.frames)
    spellings = _spellings(names)
    for attempt in range(_TRIES):
        is_near = False
        for new in task.ask(focused, rng_for(attempt, "again"), _EVERY_DRAFT):
            if isinstance(new, Skip) or list(new.frames) != list(old.frames):
                continue
            for spelling in spellings:
                if _is_same_question(old, new, spelling):
                    return new, spelling
            is_near = is_near or set(named_categories(survey, new)) == set(names.values())
        if not is_near or (attempt > 40 and len(old.objects) < 4):
            break
    return None


class CorrectedRoom:
    """Implements `CorrectedScene`. `budgets` go by task."""

    def __init__(
        self,
        before: Survey,
        after: Survey,
        merged_into: Mapping[int, int],
        tasks: Sequence[Task[Survey]],
        budgets: Mapping[str, int],
        seed: int,
    ) -> None:
        self._before = before
        self._after = after
        self._merged_into = merged_into
        self._tasks = {task.name: task for task in tasks}
        self.budgets = budgets
        self._seed = seed
        self._number_after = after.number_of_instance
        self._drafts = cache(self._drafts_before)
        self._is_as_before = cache(lambda old, new: standing(before, old) == standing(after, new))

    def _drafts_before(self, task: str) -> dict[str, Draft]:
        made = drafts_of(self._before, self._tasks[task], self.budgets[task], self._seed)
        drafts = [draft for draft in made if not isinstance(draft, Skip)]
        return {
            question_id(self._before, self._tasks[task], draft): draft for draft in reversed(drafts)
        }

    def _now(self, number: int) -> int | None:
        """An object's number in the corrected survey. A part has none if it joined a thing of another kind."""
        instance = self._before.objects[number].instance_id
        whole = self._merged_into.get(instance, instance)
        kinds = {
            thing.category
            for thing in self._before.room.objects
            if thing.instance_id in (instance, whole)
        }
        if len(kinds) != 1:
            return None
        return self._number_after.get(whole)

    def _names(self, draft: Draft) -> dict[str, str] | None:
        """None if something that the question names is gone, or two things now have one name."""
        names = {}
        in_frame = []
        if draft.frames:
            in_frame = [*draft.objects, *draft.option_objects.values()]
        for old in named_categories(self._before, draft):
            members = self._before.members.get(old, [])
            # In a frame a name means that one object. Elsewhere it means its kind, which keeps it while any is left.
            meant = [number for number in members if number in in_frame] or members
            now = {
                self._after.name(number) for number in map(self._now, meant) if number is not None
            }
            if members and old not in now and len(now) != 1:
                return None
            if old in now or not members:
                names[old] = old
            else:
                names[old] = now.pop()
        if len(set(names.values())) != len(names):
            return None
        return names

    def _reworded(self, draft: Draft, names: _Names) -> tuple[Draft, dict[str, str]] | None:
        """For a task that cannot draft one question by itself: it stays if no more than names have changed."""
        if not all(self._is_as_before(old, new) for old, new in names.items()):
            return None
        spelling = _spellings(names)[0]

        def text(value: T) -> T:
            return _respelt(value, spelling)

        def numbers(old: Sequence[int]) -> list[int]:
            return [self._number_after[self._before.objects[number].instance_id] for number in old]

        measure = draft.measure
        behind = draft.option_objects
        changed = replace(
            draft,
            truth=text(draft.truth),
            measure={text(key): each for key, each in measure.items()}
            if isinstance(measure, Mapping)
            else measure,
            words={key: text(each) for key, each in draft.words.items()},
            others=[text(each) for each in draft.others],
            order=draft.order and [text(each) for each in draft.order],
            explanation=text(draft.explanation),
            objects=numbers(draft.objects),
            categories=draft.categories and [names[name] for name in draft.categories],
            option_objects=dict(
                zip(map(text, behind), numbers(list(behind.values())), strict=True)
            ),
        )
        return changed, spelling

    def _redrafted(
        self, task: Task[Survey], draft: Draft, names: _Names
    ) -> tuple[Draft, dict[str, str]] | None:
        if not task.drafts_singly:
            return self._reworded(draft, names)
        found = _drafted_again(self._after, task, draft, names)
        if found:
            return found
        can_repeat = _drafted_again(self._before, task, draft, {name: name for name in names})
        if can_repeat:
            return None
        return self._reworded(draft, names)

    def again(self, candidate: _Made) -> _Made | Skip:
        item = candidate.item
        task = self._tasks[candidate.item.task]
        draft = self._drafts(task.name)[item.id]
        names = self._names(draft)
        if names == {} and task.needs == "poses":
            return candidate
        if names is None or (found := self._redrafted(task, draft, names)) is None:
            return Skip(SPOILT, task.name)
        new, spelling = found
        if reason := why_spoilt(self._after, task, new):
            return Skip(reason, task.name)
        options = None
        if isinstance(new.truth, str):
            options = [_substituted(text, spelling) for text in item.options or ()]
        made = worded(self._after, task, task.template, new, self._seed, item.id, options)
        return replace(
            made, item=msgspec.structs.replace(made.item, split=item.split, fold=item.fold)
        )

    def drawn_afresh(self, task: str) -> list[_Made]:
        chosen = unspoilt(self._tasks[task])
        made = questions_of(self._after, chosen, chosen.template, self.budgets[task], self._seed)
        return [each for each in made if not isinstance(each, Skip)]

    def newly_possible(self, task: str, only_newly_named: bool) -> list[_Made]:
        before = {thing.instance_id: thing.category for thing in self._before.objects}
        changed = set()
        renamed = set()
        for thing in self._after.objects:
            old = before.get(thing.instance_id)
            if (
                old is None
                or not self._is_as_before(old, thing.category)
                or thing.category in self._after.counted
            ):
                changed.add(thing.instance_id)
            elif old != thing.category:
                renamed.add(thing.instance_id)
        if only_newly_named:
            changed = changed - before.keys()
            renamed = set()
        found = {}
        for candidate in self.drawn_afresh(task) if changed or renamed else ():
            evidence = IndoorEvidence.behind(candidate.answer)
            involved = evidence.named_objects
            # A name alone decides whether a thing can be counted or its size trusted, which takes one or two kinds.
            if involved & changed or (
                involved & renamed and len(set(evidence.categories or ())) == 1
            ):
                name = subject_prefix(candidate) + digest_of(evidence.objects, length=4)
                item = msgspec.structs.replace(candidate.item, id=name)
                answer = msgspec.structs.replace(candidate.answer, id=name)
                found[name] = Candidate(item, answer, candidate.hints)
        return list(found.values())
