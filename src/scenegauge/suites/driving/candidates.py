"""One episode's candidate questions. Their labels are those of the image with every mark."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from numpy.random import Generator

from scenegauge.benchmark.jobs import BuildJob
from scenegauge.benchmark.records import Candidate, Skip
from scenegauge.core.jsonio import JsonObject
from scenegauge.core.seeding import digest_of, rng_for, uniform_for
from scenegauge.questions.options import arrange, sampled, shuffled
from scenegauge.questions.records import QuestionAnswer, truth_text
from scenegauge.questions.selection import candidate_budget
from scenegauge.questions.tasks import Draft, Task, pose, stored_measure, tasks_to_build
from scenegauge.questions.wording import read_templates
from scenegauge.scene.street_graph import View
from scenegauge.suites.driving.frames.episodes import StreetEpisode, photographs_of
from scenegauge.suites.driving.frames.marked import MarkedFrame, marked_frames, paired_frames
from scenegauge.suites.driving.frames.settings import FrameSettings
from scenegauge.suites.driving.giveaways import crowding_orders
from scenegauge.suites.driving.legibility import TOO_HIDDEN, TOO_SMALL
from scenegauge.suites.driving.records import (
    DrivingCandidate,
    DrivingEvidence,
    DrivingQuestion,
    MarkHints,
)
from scenegauge.suites.driving.settings import DrivingSettings
from scenegauge.suites.driving.tasks import ranking, tasks
from scenegauge.suites.driving.tasks.street import Phrase, Street

_ORDERS_TO_CHOOSE_FROM = 8  # of one image, so that some share no objects with its other questions
# An image has many orders but one extreme, which they would rule out. This share of images gets none of them.
_LEFT_TO_EXTREMES = 0.25
_BUDGET_PER_TYPE = 1 / 24  # of a scene's candidates for `identify_type`, for each answer
_RANKINGS = frozenset(task.name for task in ranking.TASKS)
_CAMERAS: dict[View, str] = {
    "leftf": "front left",
    "leftb": "back left",
    "back": "back",
    "rightb": "back right",
    "rightf": "front right",
}


# A user's template may leave these fields out.
_OPTIONAL_FIELDS = {"colour", "extreme", "opposite", "marked_only", "our_size", "unseen"}


@dataclass(frozen=True, slots=True)
class _Names:
    scene: str
    partner: str | None  # of photographs, their twin; of a twin, its photographs
    drawn_as: str  # the scene whose random draws it takes


def templates(settings: DrivingSettings) -> dict[str, str]:
    as_published = settings.options == "published"
    own = {task.name: (as_published and task.published_template) or task.template for task in tasks}
    if not settings.templates_file:
        return own
    return read_templates(Path(settings.templates_file), own, _OPTIONAL_FIELDS)


def _labels(
    pictures: Sequence[MarkedFrame], scene: str, job: BuildJob[DrivingSettings]
) -> list[dict[int, int]]:
    """For each picture, row -> label."""

    def numbered(ids: list[str], *key: object) -> dict[str, int]:
        if job.settings.labels == "shuffled":
            order = shuffled(ids, rng_for(job.seed, scene, "labels", *key))
        else:
            order = ids
        return {name: label for label, name in enumerate(order)}

    ids = [[each.graph.objects[row].id for row in each.showings] for each in pictures]
    stable = numbered(list(dict.fromkeys(name for names in ids for name in names)))
    found = []
    for each, names in zip(pictures, ids, strict=True):
        if job.settings.stable_labels:
            labels = stable
        else:
            labels = numbered(list(dict.fromkeys(names)), each.number, each.view)
        found.append(
            {
                row: labels[name]
                for name, row in dict(zip(names, each.showings, strict=True)).items()
            }
        )
    return found


def _chosen(
    task: Task[Street],
    street: Street,
    rng: Generator,
    rounds: int,
    skipped: Counter[tuple[str, str]],
) -> list[Draft]:
    """A task's usual number of drafts, or `rounds` for each answer that the image can have."""
    draws_each_answer = street.settings.draw == "each_answer" and not task.answers_are_labels
    taken: Counter[str] = Counter()
    drafts = []
    reason = "too_few_objects"
    for draft in task.ask(street, rng, max(task.per_frame, rounds)):
        if isinstance(draft, Skip):
            if draft.reason in (TOO_SMALL, TOO_HIDDEN):
                skipped[task.name, draft.reason] += 1
            else:
                reason = draft.reason
            continue
        answer = ""
        most = wanted = max(task.per_frame, rounds)
        if draws_each_answer and draft.others:
            answer = draft.roles.get(str(draft.truth), str(draft.truth))
            most = rounds
            wanted = rounds * (1 + len(draft.others))
        if taken[answer] < most:
            taken[answer] += 1
            drafts.append(draft)
        if len(drafts) >= wanted:
            break
    skipped[task.name, reason] += not drafts
    return drafts


def _evidence(
    draft: Draft, street: Street, frame: int, options: Sequence[str] | None
) -> JsonObject:
    things = street.objects_at(draft.objects)
    labels = draft.labels or {thing.row: thing.label for thing in things}
    evidence = DrivingEvidence(
        frame=frame,
        view=street.view,
        objects=[thing.node.id for thing in things],
        labels=[labels[thing.row] for thing in things],
        footprints=np.round([thing.rectangle for thing in things], 3).tolist(),
        ego_size_m=np.round(street.ego[3:], 3).tolist(),
        measure=stored_measure(draft, options),
        margin=draft.margin and float(draft.margin),
    )
    return evidence.as_json() | dict(draft.evidence)


def _hints(
    task: Task[Street], draft: Draft, street: Street, picture: MarkedFrame, options: Sequence[str]
) -> MarkHints:
    cues = list(draft.cues or ())
    if draft.objects:  # high labels tell of a crowded frame, in which some answers are likelier
        cues.append(f"{street.view} {len(street.things).bit_length()}")
    if draft.words.get("our_size"):  # it tells the dataset
        cues.append(str(draft.words["our_size"]))
    meanings = [draft.roles.get(each, each) for each in options]
    if task.answers_are_labels:
        meanings = ["label"] * len(options)
    marks = draft.labels or {thing.row: thing.label for thing in street.things}
    return MarkHints(
        cues=cues,
        options=meanings,
        rows=[picture.own_row(row) for row in draft.objects],
        marks=[(picture.own_row(row), label) for row, label in marks.items()],
    )


def _id(task: Task[Street], draft: Draft, street: Street, scene: str, frame: int) -> str:
    """Labels change when marks are numbered afresh, so the words that hold them are left out."""
    objects = [thing.node.id for thing in street.objects_at(draft.objects)]
    keys = {
        name: value.key if isinstance(value, Phrase) else value
        for name, value in draft.words.items()
    }
    words = {name: key for name, key in keys.items() if name != "objects" and isinstance(key, str)}
    return f"{scene}-{frame}-{task.name}-{digest_of(street.view, objects, words, length=8)}"


def _candidate(
    task: Task[Street],
    draft: Draft,
    text: str,
    street: Street,
    names: _Names,
    picture: MarkedFrame,
    rng: Generator,
) -> DrivingCandidate:
    frame = picture.number
    posed = pose(task, draft, lambda truth, others: arrange(truth, sampled(others, 3, rng), rng))
    if street.view in _CAMERAS:
        text = f"This camera looks to our {_CAMERAS[street.view]}; directions are still those of our vehicle. {text}"
    item = DrivingQuestion(
        id=_id(task, draft, street, names.scene, frame),
        scene=names.scene,
        task=task.name,
        question=text,
        options=posed.options,
        unit=task.unit,
        kind=posed.kind,
        domain=picture.domain,
    )
    evidence = _evidence(draft, street, frame, posed.options)
    answer = QuestionAnswer(
        id=item.id, answer=posed.answer, explanation=draft.explanation, evidence=evidence
    )
    hints = _hints(task, draft, street, picture, posed.options or ())
    if names.partner:
        # Participants see it, so it is not made from the id, which can tell the answer.
        pair = digest_of(names.drawn_as, frame, street.view, task.name, text, posed.options)
        item = msgspec.structs.replace(item, pair=pair)
        hints = msgspec.structs.replace(hints, twin=_id(task, draft, street, names.partner, frame))
    return Candidate(item, answer, hints.as_json())


def _pictures(episode: StreetEpisode, settings: FrameSettings) -> tuple[_Names, list[MarkedFrame]]:
    if episode.partner is None:
        return _Names(episode.name, None, episode.name), list(marked_frames(episode, settings))
    partner = episode.partner()
    is_twin = photographs_of(episode.name) == partner.name
    photographs, twin = episode, partner
    if is_twin:
        photographs, twin = partner, episode
    pictures = list(paired_frames(photographs, twin, is_twin, settings))
    return _Names(episode.name, partner.name, photographs.name), pictures


def _few_of_each_type(
    candidates: Sequence[DrivingCandidate], most: int, rng: Generator
) -> list[DrivingCandidate]:
    """Balancing would keep a rare bus from every frame, and the number of its scene's questions would tell."""
    by_type = defaultdict(list)
    for each in candidates:
        by_type[truth_text(each.item, each.answer)].append(each)
    return [each for alike in by_type.values() for each in sampled(alike, most, rng)]


def episode_candidates(
    episode: StreetEpisode, job: BuildJob[DrivingSettings]
) -> Iterator[DrivingCandidate | Skip]:
    settings = job.settings
    wording: Mapping[str, str] = templates(settings)
    names, pictures = _pictures(episode, settings.frames)
    chosen = tasks_to_build(tasks, job.tasks, settings.added_tasks)
    crowding: Collection[str] = ()
    if settings.keeps_apart:
        crowding = crowding_orders([task.name for task in chosen])
    budget = candidate_budget(job, len(chosen))
    of_types = []
    rounds = 1
    if settings.balance:
        rounds = math.ceil(budget / (8 * max(len(pictures), 1)))
    skipped = Counter({("all", reason): count for reason, count in episode.notes.items()})
    skipped["all", "scenes_without_a_frame"] += not pictures
    for picture, labels in zip(pictures, _labels(pictures, names.drawn_as, job), strict=True):
        # A twin is asked what its photograph is, and so nothing about its paint.
        domain = "real" if names.partner else picture.domain
        street = Street.of(
            picture.graph,
            labels,
            picture.view,
            domain,
            settings,
            picture.showings,
            picture.drawn_types,
        )
        draw = uniform_for(job.seed, names.drawn_as, picture.number, picture.view, "orders")
        for task in chosen:
            if task.name in crowding and draw < _LEFT_TO_EXTREMES:
                skipped[task.name, "left_to_an_extreme"] += 1
                continue
            rng = rng_for(job.seed, names.drawn_as, picture.number, picture.view, task.name)
            offers = rounds
            if settings.keeps_apart and task.name in _RANKINGS:
                offers = max(rounds, _ORDERS_TO_CHOOSE_FROM)
            for draft in _chosen(task, street, rng, offers, skipped):
                text = wording[task.name].format_map(draft.words)
                candidate = _candidate(task, draft, text, street, names, picture, rng)
                if settings.balance and task.name == "identify_type":
                    of_types.append(candidate)
                else:
                    yield candidate
    rng = rng_for(job.seed, names.drawn_as, "types")
    few = _few_of_each_type(of_types, math.ceil(budget * _BUDGET_PER_TYPE), rng)
    skipped["identify_type", "type_asked_enough"] += len(of_types) - len(few)
    yield from few
    yield from (Skip(reason, task, count) for (task, reason), count in (+skipped).items())
