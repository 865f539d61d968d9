"""From a task's drafts to worded questions with options and evidence."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from scenegauge.benchmark.records import Candidate, Skip
from scenegauge.core.seeding import digest_of, rng_for
from scenegauge.questions.options import arrange_by_key, numeric_distractors
from scenegauge.questions.records import LETTERS, Question, QuestionAnswer
from scenegauge.suites.indoor.task import Draft, Survey, Task


def _lacking(survey: Survey, task: Task) -> str | None:
    if task.needs == "boxes":
        return None
    if task.needs == "geometry":
        return None if survey.room.geometry else "scene_has_no_geometry"
    if not survey.frames:
        return "scene_has_no_frames"
    return "frames_list_no_objects" if task.needs == "sightings" and not survey.knows_visibility else None


def _frame_words(frames: Sequence[int], total: int, alone: bool) -> dict[str, str]:
    if alone:
        return {"frame": "this picture"}
    roles = ("frame",) if len(frames) == 1 else ("start", "end")
    return {role: f"frame {frame + 1} of {total}" for role, frame in zip(roles, frames, strict=False)}


def _options(draft: Draft, task: Task, as_choice: bool, seed: int, name: str) -> tuple[list[str] | None, str | float]:
    if isinstance(draft.truth, str):
        return arrange_by_key(draft.truth, draft.others, seed, name)
    if not as_choice:
        return None, draft.truth
    decimals = 0 if task.unit in ("count", "cm") else 1
    truth, *others = (
        f"{value:.{decimals}f}"
        for value in (draft.truth, *numeric_distractors(draft.truth, decimals, rng_for(seed, name)))
    )
    return arrange_by_key(truth, others, seed, name)


def question_id(survey: Survey, task: Task, draft: Draft) -> str:
    instances = [survey.objects[number].instance_id for number in draft.objects]
    frame_ids = [survey.frames[frame].frame_id for frame in draft.frames]
    offered = sorted([draft.truth, *draft.others]) if isinstance(draft.truth, str) else None
    return f"{survey.room.id}:{task.name}:{digest_of(dict(draft.words), instances, frame_ids, offered, length=10)}"


def worded(
    survey: Survey, task: Task, template: str, draft: Draft, seed: int, name: str, options: list[str] | None = None
) -> Candidate[Question, QuestionAnswer]:
    """The question with the id `name`. Unless `options` are given, they are the draft's in an order of their own."""
    room, settings = survey.room, survey.settings
    instances = [survey.objects[number].instance_id for number in draft.objects]
    frame_ids = [survey.frames[frame].frame_id for frame in draft.frames]
    answer: str | float
    if options is None:
        options, answer = _options(draft, task, settings.numeric_choices, seed, name)
    else:
        answer = LETTERS[options.index(str(draft.truth))]
    alone = settings.single_frame and len(draft.frames) == 1
    categories = [survey.name(number) for number in draft.objects] if draft.categories is None else draft.categories
    behind = [draft.option_objects[option] for option in options or ()] if draft.option_objects else []
    shown = frame_ids or [survey.frames[frame].frame_id for frame in survey.best_frames([*draft.objects, *behind])]
    measure = (
        [draft.measure[option] for option in options or ()] if isinstance(draft.measure, Mapping) else draft.measure
    )
    evidence: dict[str, Any] = {"categories": categories, "objects": instances, "frames": shown, "measure": measure}
    evidence["margin"] = draft.margin
    if behind:
        evidence["option_objects"] = [survey.objects[number].instance_id for number in behind]
    evidence["visibility_checked"] = settings.check_visibility and survey.knows_visibility
    item = Question(
        id=name,
        scene=room.id,
        task=task.name,
        question=template.format_map({**draft.words, **_frame_words(draft.frames, len(survey.frames), alone)}),
        options=options,
        unit=task.unit,
        frame_count=len(survey.frames) if draft.frames and not alone else None,
    )
    hints: dict[str, Any] = {} if draft.cues is None else {"cues": draft.cues}
    if alone:
        hints["only_frame"] = draft.frames[0]
    return Candidate(item, QuestionAnswer(id=name, answer=answer, evidence=evidence | dict(draft.evidence)), hints)


def drafts_of(survey: Survey, task: Task, budget: int, seed: int) -> Iterable[Draft | Skip]:
    lacking = _lacking(survey, task)
    return [Skip(lacking)] if lacking else task.ask(survey, rng_for(seed, survey.room.id, task.name), budget)


def questions_of(
    survey: Survey, task: Task, template: str, budget: int, seed: int
) -> Iterator[Candidate[Question, QuestionAnswer] | Skip]:
    ids: set[str] = set()
    for draft in drafts_of(survey, task, budget, seed):
        if isinstance(draft, Skip):
            yield replace(draft, task=task.name)
        elif len({draft.truth, *draft.others}) <= len(draft.others):
            yield Skip("options_read_alike", task.name)
        elif (name := question_id(survey, task, draft)) in ids:
            yield Skip("asked_already", task.name)
        else:
            ids.add(name)
            yield worded(survey, task, template, draft, seed, name)
