"""VSI-Bench and VSTI-Bench as benchmarks, with no question or answer changed."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scenegauge.benchmark.jobs import Imported, ImportJob
from scenegauge.benchmark.records import Candidate
from scenegauge.core.errors import InputError, ScenegaugeError, unknown_name
from scenegauge.core.notices import warn
from scenegauge.formats.questions.vsibench import PublishedQuestion, question_files, read_questions
from scenegauge.formats.rooms.room_metadata import place_of
from scenegauge.questions.records import Question, QuestionAnswer
from scenegauge.scans.rooms import ScanSettings, find_rooms
from scenegauge.suites.indoor.store import store_room
from scenegauge.suites.indoor.tasks import ALIASES, tasks

VSI, VSTI = "VSI-Bench", "VSTI-Bench"
SUBSETS = ("full", "debiased")
# Where the official questions name their objects, by the start of the task's name.
_NAMED = {
    "object_counting": r"many (.+?)\(s\)",
    "object_size_estimation": r"\) of the (.+?), measured",
    "object_abs_distance": r"between the (.+?) and the (.+?) \(in",
    "object_rel_direction": r"standing by the (.+?) and facing the (.+?), is the (.+?) to (?:my|the) ",
    "object_rel_distance": r"closest to the (.+?)\?",
}
_FRAME_COUNT = re.compile(r"frame \d+ (?:out )?of (\d+)", re.IGNORECASE)


def _categories(each: PublishedQuestion) -> dict[str, Any]:
    for start, pattern in _NAMED.items():
        if each.task.startswith(start) and (match := re.search(pattern, each.question)):
            return {"categories": list(match.groups())}
    return {"categories": []} if each.task == "room_size_estimation" else {}


def _candidate(each: PublishedQuestion) -> Candidate[Question, QuestionAnswer]:
    task = ALIASES.get(each.task, each.task) if each.task.startswith("object_rel_direction") else each.task
    unit = tasks.get(task).unit if task in tasks.names() else "m" if task.startswith("camera_") else None
    numbered = _FRAME_COUNT.search(each.question)
    item = Question(
        id=each.id,
        scene=each.scene,
        task=task,
        media=[f"media/{each.video}"],
        question=each.question,
        options=each.options,
        unit=None if each.options else unit,
        frame_count=int(numbered[1]) if numbered else None,
    )
    evidence = _categories(each) | ({} if each.pruned is None else {"pruned": each.pruned})
    return Candidate(item, QuestionAnswer(id=each.id, answer=each.answer, evidence=evidence))


def _keep_rooms(paths: Sequence[Path], scenes: set[str], output: Path) -> dict[str, str]:
    """Store the boxes of the scenes that the questions are about, and return their places."""
    with TemporaryDirectory() as scratch:
        sources = [each for each in find_rooms(paths, Path(scratch), ScanSettings(frames=0)) if each.id in scenes]
        for source in sources:
            try:
                store_room(replace(source.load(), recording=None), output, keep_depth=False)
            except ScenegaugeError as error:
                warn(f"scene {source.id} is left without boxes: {error}")
    if len(sources) < len(scenes):
        warn(f"--scenes holds {len(sources)} of the {len(scenes)} scenes that the questions are about")
    return {source.id: source.place or source.id for source in sources}


def import_questions(job: ImportJob) -> Imported[Question, QuestionAnswer] | None:
    files = question_files(job.path)
    if not files:
        return None
    if job.subset is not None and job.subset.lower() not in SUBSETS:
        raise unknown_name("subset", job.subset, SUBSETS)
    questions, subset = read_questions(files), (job.subset or "full").lower()
    every_scene = {each.scene for each in questions}
    if subset == "debiased":
        if any(each.pruned is None for each in questions):
            raise InputError(
                job.path, "does not say which questions are pruned; put test_pruned.parquet or pruned_ids.txt beside it"
            )
        questions = [each for each in questions if not each.pruned]
    if not questions:
        raise InputError(job.path, f"holds no question of the {subset} subset")
    scenes = {each.scene for each in questions}
    places = {scene: place_of(scene) for scene in scenes}
    if job.scenes:
        places |= _keep_rooms(job.scenes, scenes, job.output)
    name = VSTI if any(each.task.startswith(("camera_", "obj_obj_")) for each in questions) else VSI
    notes = {"subset": subset, "scenes_left_out": sorted(every_scene - scenes)}
    return Imported(name, map(_candidate, questions), places, job.media or files[0].parent, notes)
