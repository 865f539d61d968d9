"""VSI-Bench and VSTI-Bench as benchmarks, with no question or answer changed."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from scenegauge.benchmark.jobs import Imported, ImportJob
from scenegauge.benchmark.records import Candidate
from scenegauge.core.errors import InputError, ScenegaugeError, unknown_name
from scenegauge.core.notices import warn
from scenegauge.formats.questions.vsibench import PublishedQuestion, question_files, read_questions
from scenegauge.formats.rooms.room_metadata import place_of
from scenegauge.questions.records import Question, QuestionAnswer
from scenegauge.scans.rooms import ScanSettings, find_rooms
from scenegauge.suites.indoor.published import DIRECTION_LEVELS, VSI, VSTI
from scenegauge.suites.indoor.records import ImportNotes, IndoorEvidence
from scenegauge.suites.indoor.store import store_room
from scenegauge.suites.indoor.task_names import ALIASES
from scenegauge.suites.indoor.tasks import names_frames, task_named

SUBSETS = ("full", "debiased")
# Where the official questions name their objects.
_DIRECTION = r"standing by the (.+?) and facing the (.+?), is the (.+?) to (?:my|the) "
_NAMED = {
    "object_counting": r"many (.+?)\(s\)",
    "object_size_estimation": r"\) of the (.+?), measured",
    "object_abs_distance": r"between the (.+?) and the (.+?) \(in",
    "room_size_estimation": "",
    **dict.fromkeys(DIRECTION_LEVELS, _DIRECTION),
    **dict.fromkeys(
        ("object_rel_distance", "object_rel_distance_v2", "object_rel_distance_v3"),
        r"closest to the (.+?)\?",
    ),
}
_FRAME_COUNT = re.compile(r"frame \d+ (?:out )?of (\d+)", re.IGNORECASE)


def _categories(task: str, question: str) -> list[str] | None:
    match = task in _NAMED and re.search(_NAMED[task], question)
    if not match:
        return None
    return list(match.groups())


def _task_name(published: str) -> str:
    """The direction levels have two sets of published names, and the official average needs one of them."""
    alias = ALIASES.get(published, published)
    if alias in DIRECTION_LEVELS:
        return alias
    return published


def _unit(each: PublishedQuestion) -> str | None:
    task = task_named(each.task)
    if each.options or task is None:
        return None
    return task.unit


def _candidate(each: PublishedQuestion) -> Candidate[Question, QuestionAnswer]:
    task = _task_name(each.task)
    numbered = _FRAME_COUNT.search(each.question)
    item = Question(
        id=each.id,
        scene=each.scene,
        task=task,
        media=[f"media/{each.video}"],
        question=each.question,
        options=each.options,
        unit=_unit(each),
        frame_count=int(numbered[1]) if numbered else None,
    )
    evidence = IndoorEvidence(
        categories=_categories(task, each.question), pruned=each.pruned
    ).as_json()
    return Candidate(item, QuestionAnswer(id=each.id, answer=each.answer, evidence=evidence))


def _keep_rooms(paths: Sequence[Path], scenes: set[str], output: Path) -> dict[str, str]:
    """Store the boxes of the scenes that the questions are about, and return their places."""
    with TemporaryDirectory() as scratch:
        sources = [
            each
            for each in find_rooms(paths, Path(scratch), ScanSettings(frames=0))
            if each.id in scenes
        ]
        for source in sources:
            try:
                store_room(replace(source.load(), recording=None), output, keep_depth=False)
            except ScenegaugeError as error:
                warn(f"scene {source.id} is left without boxes: {error}")
    if len(sources) < len(scenes):
        warn(
            f"--scenes holds {len(sources)} of the {len(scenes)} scenes that the questions are about"
        )
    return {source.id: source.place or source.id for source in sources}


def _of_subset(
    questions: list[PublishedQuestion], subset: str, path: Path
) -> list[PublishedQuestion]:
    if subset == "debiased":
        if any(each.pruned is None for each in questions):
            cure = "put test_pruned.parquet or pruned_ids.txt beside it"
            raise InputError(path, f"does not say which questions are pruned; {cure}")
        questions = [each for each in questions if not each.pruned]
    if not questions:
        raise InputError(path, f"holds no question of the {subset} subset")
    return questions


def import_questions(job: ImportJob) -> Imported[Question, QuestionAnswer] | None:
    files = question_files(job.path)
    if not files:
        return None
    if job.subset is not None and job.subset.lower() not in SUBSETS:
        raise unknown_name("subset", job.subset, SUBSETS)
    questions = read_questions(files)
    subset = (job.subset or "full").lower()
    every_scene = {each.scene for each in questions}
    questions = _of_subset(questions, subset, job.path)
    scenes = {each.scene for each in questions}
    places = {scene: place_of(scene) for scene in scenes}
    if job.scenes:
        places |= _keep_rooms(job.scenes, scenes, job.output)
    if any(map(names_frames, {each.task for each in questions})):
        name = VSTI
    else:
        name = VSI
    notes = ImportNotes(subset=subset, scenes_left_out=sorted(every_scene - scenes)).as_json()
    return Imported(name, map(_candidate, questions), places, job.media or files[0].parent, notes)
