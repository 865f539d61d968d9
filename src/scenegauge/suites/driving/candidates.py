"""One episode's candidate questions. Their labels are those of the image with every mark."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from scenegauge.benchmark.jobs import BuildJob
from scenegauge.benchmark.records import Candidate, Skip
from scenegauge.core.jsonio import JsonObject
from scenegauge.core.seeding import digest_of, rng_for
from scenegauge.formats.driving.street_episodes import StoredEpisode
from scenegauge.questions.options import arrange, sampled, shuffled
from scenegauge.questions.records import QuestionAnswer
from scenegauge.questions.selection import candidate_budget
from scenegauge.questions.tasks import Draft, Task, pose, stored_measure, tasks_to_build
from scenegauge.questions.wording import read_templates
from scenegauge.scene.street_graph import Domain, StreetFrame, StreetGraph, View
from scenegauge.suites.driving.frames.episodes import StreetEpisode
from scenegauge.suites.driving.frames.settings import GRAPH_RANGE_M
from scenegauge.suites.driving.records import (
    DrivingCandidate,
    DrivingEvidence,
    DrivingQuestion,
    MarkHints,
)
from scenegauge.suites.driving.settings import DrivingSettings
from scenegauge.suites.driving.tasks import tasks
from scenegauge.suites.driving.tasks.street import Street

_ORDERS_TO_CHOOSE_FROM = 8  # of one image, so that some share no objects with its other questions
_CAMERAS: dict[View, str] = {
    "leftf": "front left",
    "leftb": "back left",
    "back": "back",
    "rightb": "back right",
    "rightf": "front right",
}


@dataclass(frozen=True, slots=True)
class _MarkedFrame:
    number: int
    view: View
    domain: Domain
    graph: StreetGraph
    rows: list[int]  # of the objects that get a mark


def templates(settings: DrivingSettings) -> dict[str, str]:
    as_published = settings.options == "published"
    own = {task.name: (as_published and task.published_template) or task.template for task in tasks}
    if not settings.templates_file:
        return own
    return read_templates(Path(settings.templates_file), own, {"colour"})


def _marked_rows(
    frame: StreetFrame, view: View, is_stored: bool, settings: DrivingSettings
) -> list[int]:
    graph = frame.graph
    sight = frame.sights[view]
    rows = [
        row
        for row, node in enumerate(graph.objects)
        if view in node.observing_camera and math.dist(node.pos, graph.ego.pos) <= GRAPH_RANGE_M
    ]
    if not (is_stored or sight.boxes):
        return rows
    owners = sight.owners()
    areas = np.bincount(owners[owners >= 0], minlength=len(graph.objects))
    whole = {row: np.prod(box[2:] - box[:2]) for row, box in sight.boxes.items()}
    return [row for row in rows if areas[row] > settings.frames.min_shown_share * whole.get(row, 0)]


def _labels(
    pictures: Sequence[_MarkedFrame], scene: str, job: BuildJob[DrivingSettings]
) -> list[dict[int, int]]:
    """For each picture, row -> label."""

    def numbered(ids: list[str], *key: object) -> dict[str, int]:
        if job.settings.labels == "shuffled":
            order = shuffled(ids, rng_for(job.seed, scene, "labels", *key))
        else:
            order = ids
        return {name: label for label, name in enumerate(order)}

    ids = [[each.graph.objects[row].id for row in each.rows] for each in pictures]
    stable = numbered(list(dict.fromkeys(name for names in ids for name in names)))
    found = []
    for each, names in zip(pictures, ids, strict=True):
        if job.settings.stable_labels:
            labels = stable
        else:
            labels = numbered(list(dict.fromkeys(names)), each.number, each.view)
        found.append(
            {row: labels[name] for name, row in dict(zip(names, each.rows, strict=True)).items()}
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


def _hints(task: Task[Street], draft: Draft, street: Street, options: Sequence[str]) -> MarkHints:
    cues = list(draft.cues or ())
    if draft.objects:  # high labels tell of a crowded frame, in which some answers are likelier
        cues.append(f"{street.view} {len(street.things).bit_length()}")
    meanings = [draft.roles.get(each, each) for each in options]
    if task.answers_are_labels:
        meanings = ["label"] * len(options)
    marks = draft.labels or {thing.row: thing.label for thing in street.things}
    return MarkHints(
        cues=cues, options=meanings, rows=list(draft.objects), marks=list(marks.items())
    )


def _id(task: Task[Street], draft: Draft, street: Street, scene: str, frame: int) -> str:
    """Labels change when marks are numbered afresh, so the words that hold them are left out."""
    objects = [thing.node.id for thing in street.objects_at(draft.objects)]
    words = {
        key: value
        for key, value in draft.words.items()
        if key != "objects" and isinstance(value, str)
    }
    return f"{scene}-{frame}-{task.name}-{digest_of(street.view, objects, words, length=8)}"


def _candidate(
    task: Task[Street],
    draft: Draft,
    text: str,
    street: Street,
    scene: str,
    frame: int,
    rng: Generator,
) -> DrivingCandidate:
    posed = pose(task, draft, lambda truth, others: arrange(truth, sampled(others, 3, rng), rng))
    if street.view in _CAMERAS:
        text = f"This camera looks to our {_CAMERAS[street.view]}; directions are still those of our vehicle. {text}"
    item = DrivingQuestion(
        id=_id(task, draft, street, scene, frame),
        scene=scene,
        task=task.name,
        question=text,
        options=posed.options,
        unit=task.unit,
        kind=posed.kind,
        domain=street.domain,
    )
    evidence = _evidence(draft, street, frame, posed.options)
    answer = QuestionAnswer(
        id=item.id, answer=posed.answer, explanation=draft.explanation, evidence=evidence
    )
    return Candidate(item, answer, _hints(task, draft, street, posed.options or ()).as_json())


def episode_candidates(
    episode: StreetEpisode, job: BuildJob[DrivingSettings]
) -> Iterator[DrivingCandidate | Skip]:
    settings = job.settings
    is_stored = isinstance(episode.scene, StoredEpisode)
    wording: Mapping[str, str] = templates(settings)
    pictures = [
        _MarkedFrame(
            frame.number,
            view,
            frame.domain,
            frame.graph,
            _marked_rows(frame, view, is_stored, settings),
        )
        for frame in episode.frames(settings.frames)
        for view in frame.sights
    ]
    chosen = tasks_to_build(tasks, job.tasks, settings.added_tasks)
    rounds = 1
    if settings.balance:
        rounds = math.ceil(candidate_budget(job, len(chosen)) / (8 * max(len(pictures), 1)))
    skipped = Counter({("all", reason): count for reason, count in episode.notes.items()})
    skipped["all", "scenes_without_a_frame"] += not pictures
    for picture, labels in zip(pictures, _labels(pictures, episode.name, job), strict=True):
        street = Street.of(picture.graph, labels, picture.view, picture.domain, settings)
        for task in chosen:
            rng = rng_for(job.seed, episode.name, picture.number, picture.view, task.name)
            offers = rounds
            if settings.keeps_apart and task.name.startswith("order_"):
                offers = max(rounds, _ORDERS_TO_CHOOSE_FROM)
            for draft in _chosen(task, street, rng, offers, skipped):
                text = wording[task.name].format_map(draft.words)
                yield _candidate(task, draft, text, street, episode.name, picture.number, rng)
    yield from (Skip(reason, task, count) for (task, reason), count in (+skipped).items())
