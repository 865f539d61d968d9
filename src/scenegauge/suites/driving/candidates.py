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
from scenegauge.core.seeding import digest_of, rng_for
from scenegauge.formats.driving.street_episodes import StoredEpisode
from scenegauge.questions.options import arrange, sampled, shuffled
from scenegauge.questions.records import LETTERS, QuestionAnswer
from scenegauge.questions.selection import candidate_budget
from scenegauge.questions.wording import read_templates
from scenegauge.scene.street_graph import Domain, StreetFrame, StreetGraph, View
from scenegauge.suites.driving.frames.episodes import StreetEpisode
from scenegauge.suites.driving.frames.settings import GRAPH_RANGE_M
from scenegauge.suites.driving.records import DrivingQuestion
from scenegauge.suites.driving.settings import DrivingSettings
from scenegauge.suites.driving.tasks import TASKS
from scenegauge.suites.driving.tasks.street import Draft, Street, Task

DrivingCandidate = Candidate[DrivingQuestion, QuestionAnswer]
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
    own = {name: (as_published and task.published_template) or task.template for name, task in TASKS.items()}
    return read_templates(Path(settings.templates_file), own, {"colour"}) if settings.templates_file else own


def _marked_rows(frame: StreetFrame, view: View, is_stored: bool, settings: DrivingSettings) -> list[int]:
    graph, sight = frame.graph, frame.sights[view]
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


def _labels(pictures: Sequence[_MarkedFrame], scene: str, job: BuildJob[DrivingSettings]) -> list[dict[int, int]]:
    """For each picture, row -> label."""

    def numbered(ids: list[str], *key: object) -> dict[str, int]:
        order = shuffled(ids, rng_for(job.seed, scene, "labels", *key)) if job.settings.labels == "shuffled" else ids
        return {name: label for label, name in enumerate(order)}

    ids = [[each.graph.objects[row].id for row in each.rows] for each in pictures]
    stable = numbered(list(dict.fromkeys(name for names in ids for name in names)))
    found = []
    for each, names in zip(pictures, ids, strict=True):
        labels = stable if job.settings.stable_labels else numbered(list(dict.fromkeys(names)), each.number, each.view)
        found.append({row: labels[name] for name, row in dict(zip(names, each.rows, strict=True)).items()})
    return found


def _chosen(task: Task, street: Street, rng: Generator, rounds: int, skipped: Counter[tuple[str, str]]) -> list[Draft]:
    """A task's usual number of drafts, or `rounds` for each answer that the image can have."""
    by_answer = street.settings.draw == "each_answer" and not task.answers_are_labels
    most = rounds if by_answer else max(task.per_frame, rounds)
    taken: Counter[str] = Counter()
    drafts, reason = [], "too_few_objects"
    for draft in task.ask(street, rng):
        if isinstance(draft, str):
            reason = draft
            continue
        answer = draft.roles.get(draft.truth, draft.truth) if by_answer else ""
        if taken[answer] < most:
            taken[answer] += 1
            drafts.append(draft)
        if len(drafts) >= most * (len(draft.options) if by_answer else 1):
            break
    skipped[task.name, reason] += not drafts
    return drafts


def _lettered(draft: Draft, rng: Generator) -> tuple[list[str] | None, str]:
    if not draft.truth:
        return None, ""
    if draft.fixed:
        return list(draft.options), LETTERS[draft.options.index(draft.truth)]
    return arrange(draft.truth, sampled([each for each in draft.options if each != draft.truth], 3, rng), rng)


def _candidate(
    task: Task, draft: Draft, text: str, street: Street, scene: str, number: int, rng: Generator
) -> DrivingCandidate:
    options, letter = _lettered(draft, rng)
    ids = [thing.node.id for thing in draft.things]
    if street.view in _CAMERAS:
        text = f"This camera looks to our {_CAMERAS[street.view]}; directions are still those of our vehicle. {text}"
    plain_fields = {key: value for key, value in draft.fields.items() if key != "objects" and isinstance(value, str)}
    name = f"{scene}-{number}-{task.name}-{digest_of(street.view, ids, plain_fields, length=8)}"
    item = DrivingQuestion(id=name, scene=scene, task=task.name, question=text, options=options, domain=street.domain)
    evidence = {
        "frame": number,
        "view": street.view,
        "objects": ids,
        "labels": [draft.numbers[thing.row] if draft.numbers else thing.label for thing in draft.things],
        "footprints": np.round([thing.rectangle for thing in draft.things], 3).tolist(),
        "ego_size_m": np.round(street.ego[3:], 3).tolist(),
        "measure": np.asarray(draft.measure).tolist(),
        "margin": draft.margin and float(draft.margin),
    }
    marks = draft.numbers or {thing.row: thing.label for thing in street.things}
    hints = {
        # High labels tell of a crowded frame, in which some answers are likelier.
        "cues": [f"{street.view} {len(street.things).bit_length()}"] if draft.things else [],
        "options": ["label" if task.answers_are_labels else draft.roles.get(each, each) for each in options or ()],
        "rows": [thing.row for thing in draft.things],
        "marks": list(marks.items()),
    }
    return Candidate(
        item, QuestionAnswer(id=name, answer=letter, explanation=draft.explanation, evidence=evidence), hints
    )


def episode_candidates(episode: StreetEpisode, job: BuildJob[DrivingSettings]) -> Iterator[DrivingCandidate | Skip]:
    settings, is_stored = job.settings, isinstance(episode.scene, StoredEpisode)
    wording: Mapping[str, str] = templates(settings)
    pictures = [
        _MarkedFrame(frame.number, view, frame.domain, frame.graph, _marked_rows(frame, view, is_stored, settings))
        for frame in episode.frames(settings.frames)
        for view in frame.sights
    ]
    tasks = [TASKS[name] for name in TASKS if name in job.tasks or not job.tasks]
    rounds = math.ceil(candidate_budget(job, len(tasks)) / (8 * max(len(pictures), 1))) if settings.balance else 1
    skipped = Counter({("all", reason): count for reason, count in episode.notes.items()})
    skipped["all", "scenes_without_a_frame"] += not pictures
    for picture, labels in zip(pictures, _labels(pictures, episode.name, job), strict=True):
        street = Street.of(picture.graph, labels, picture.view, picture.domain, settings)
        for task in tasks:
            rng = rng_for(job.seed, episode.name, picture.number, picture.view, task.name)
            for draft in _chosen(task, street, rng, rounds, skipped):
                text = wording[task.name].format_map(draft.fields)
                yield _candidate(task, draft, text, street, episode.name, picture.number, rng)
    yield from (Skip(reason, task, count) for (task, reason), count in (+skipped).items())
