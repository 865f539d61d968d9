"""Which questions a reviewer's verdicts stop. It goes by what a draft names, so it holds for a plug-in's task too."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from numpy.random import Generator

from scenegauge.questions.wording import spoken
from scenegauge.suites.indoor.records import IndoorEvidence
from scenegauge.suites.indoor.task import Draft, Skip, Survey, Task

SPOILT = "spoilt_by_correction"
UNCONFIRMED = "object_not_confirmed"
_Objection = Callable[[Survey, Task[Survey], Draft], str | None]


def named_categories(survey: Survey, draft: Draft) -> list[str]:
    """All that the question names, in its text or its options."""
    numbers = [*draft.objects, *draft.option_objects.values()]
    offered = {str(draft.truth), *draft.others}
    named = [*(draft.categories or ()), *map(survey.name, numbers)]
    return list(
        dict.fromkeys([*named, *(name for name in survey.members if spoken(name) in offered)])
    )


def _ids_of_kind(survey: Survey, name: str) -> set[int]:
    return {survey.objects[number].instance_id for number in survey.members.get(name, ())}


@dataclass(frozen=True, slots=True)
class _Reliance:
    kinds: list[str]
    named: set[int]  # the instances that a reader must find
    deciding: set[int]  # those, and any other whose place could change the answer

    @classmethod
    def of(cls, survey: Survey, draft: Draft) -> "_Reliance":
        kinds = named_categories(survey, draft)
        numbers = [*draft.objects, *draft.option_objects.values()]
        named = {survey.objects[number].instance_id for number in numbers}
        stated = set(map(survey.name, numbers))
        named = named.union(*(_ids_of_kind(survey, name) for name in kinds if name not in stated))
        # In a frame a name means the one object in view, unless it is picked out from among its kind.
        if len(draft.frames) and not IndoorEvidence.of(draft.evidence).relation:
            return cls(kinds, named, named)
        return cls(kinds, named, named.union(*(_ids_of_kind(survey, name) for name in kinds)))


def _rests_on_boxes(survey: Survey, task: Task[Survey]) -> bool:
    recording = survey.room.recording
    sees_by_boxes = recording is not None and recording.visibility == "boxes"
    return task.measures or (task.needs == "sightings" and sees_by_boxes)


def _has_unknown_others(survey: Survey, task: Task[Survey], name: str) -> bool:
    ids = _ids_of_kind(survey, name)
    is_counted = name in survey.counted and survey.room.counts.get(name, 0) > len(ids)
    if is_counted and task.unit == "count" and not task.measures:
        return False
    return bool(ids & survey.verdicts.more)


def why_spoilt(survey: Survey, task: Task[Survey], draft: Draft) -> str | None:
    """The reason for which the verdicts stop this question; None if they do not."""
    verdicts = survey.verdicts
    rests_on = _Reliance.of(survey, draft)
    if rests_on.named & verdicts.unrecognisable:
        return SPOILT
    if rests_on.deciding & verdicts.wrong_box and _rests_on_boxes(survey, task):
        return SPOILT
    if any(_has_unknown_others(survey, task, name) for name in rests_on.kinds):
        return SPOILT
    if survey.settings.confirmed_only and not rests_on.deciding <= verdicts.confirmed:
        return UNCONFIRMED
    return None


def _why_unreviewed(survey: Survey, task: Task[Survey], draft: Draft) -> str | None:
    if _Reliance.of(survey, draft).deciding <= survey.verdicts.reviewed:
        return None
    return UNCONFIRMED


def _without(task: Task[Survey], objection: _Objection) -> Task[Survey]:
    def ask(survey: Survey, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
        for draft in task.ask(survey, rng, budget):
            if isinstance(draft, Draft) and (reason := objection(survey, task, draft)):
                yield Skip(reason)
            else:
                yield draft

    return replace(task, ask=ask)


def unspoilt(task: Task[Survey]) -> Task[Survey]:
    """The task, less the questions that verdicts stop."""
    return _without(task, why_spoilt)


def among_reviewed(task: Task[Survey]) -> Task[Survey]:
    """The task, kept to objects with a verdict of any kind. So changing a verdict does not change what is drawn."""
    return _without(task, _why_unreviewed)
