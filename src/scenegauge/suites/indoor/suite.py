"""The indoor suite."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from scenegauge.benchmark.exhibits import Metric, Picture, Summary
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import (
    AuditJob,
    BuildJob,
    Demo,
    Exporter,
    Findings,
    Imported,
    ImportJob,
    Pool,
    ScoreJob,
    Selection,
)
from scenegauge.benchmark.records import Candidate, Outcome, Skip
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.notices import warn
from scenegauge.core.settings import Rules
from scenegauge.core.sources import SceneSource
from scenegauge.questions.blind.baselines import BASELINES
from scenegauge.questions.chat_predictor import AskSettings
from scenegauge.questions.corrections import files_of, read_corrections
from scenegauge.questions.exports import exporter
from scenegauge.questions.prompts import Prompt
from scenegauge.questions.records import Question, QuestionAnswer
from scenegauge.questions.selection import candidate_budget
from scenegauge.questions.suite import QuestionSuite
from scenegauge.questions.wording import read_templates
from scenegauge.scans.rooms import find_rooms
from scenegauge.scene.room import Room
from scenegauge.suites.indoor import exports, model_inputs, published
from scenegauge.suites.indoor.correcting import Corrected, corrected
from scenegauge.suites.indoor.drafting import questions_of
from scenegauge.suites.indoor.importing import import_questions
from scenegauge.suites.indoor.names import can_be_named
from scenegauge.suites.indoor.reworking import CorrectedRoom
from scenegauge.suites.indoor.settings import IndoorSettings, indoor_settings
from scenegauge.suites.indoor.store import copy_frames, store_room, stored_room, video_name
from scenegauge.suites.indoor.survey import Survey, with_frames
from scenegauge.suites.indoor.tasks import ALIASES, tasks

_Bench = Benchmark[Question, QuestionAnswer]
_Candidate = Candidate[Question, QuestionAnswer]
_Job = BuildJob[IndoorSettings]
_NO_FRAMES = "scene_without_visibility"
_PROMPT = Prompt(for_video="The images are frames of one video, in order and numbered from 1.")


def _room(source: SceneSource[Room], settings: IndoorSettings) -> Room:
    return with_frames(source.load(), settings.frames)


def _corrected(room: Room, settings: IndoorSettings) -> Corrected | None:
    changes = settings.corrections().scenes.get(room.id)
    if changes is None:
        return None
    files = [path for path in files_of(settings.corrections_file) if room.id in read_corrections(path).scenes]
    return corrected(room, changes, Path(", ".join(map(str, files))))


def _budgets(job: _Job) -> dict[str, int]:
    """The tasks to build, each with the number of candidates that a scene should offer."""
    chosen = [task for task in tasks if task.name in job.tasks]
    chosen = chosen if job.tasks else [task for task in tasks if task.published or job.settings.added_tasks]
    return {task.name: candidate_budget(job, len(chosen), task.name, task.kept_share) for task in chosen}


def _templates(settings: IndoorSettings) -> dict[str, str]:
    defaults = {task.name: task.template for task in tasks}
    return (
        read_templates(Path(settings.templates_file), defaults, set(), ALIASES) if settings.templates_file else defaults
    )


class IndoorSuite(QuestionSuite[Question]):
    name = "indoor"
    item_type = Question
    metrics = (Metric("score", "mean over tasks, from 0 to 100", decimals=1, bounds=(0, 100)),)
    demo = Demo("rooms", 5, [f"baseline:{name}" for name in BASELINES], synth_changes={"steps": 2})
    task_aliases = ALIASES
    audits_scenes = True
    unbalanced_tasks = ("object_size_estimation", "room_size_estimation")

    def build_settings(self, rules: Rules) -> IndoorSettings:
        return indoor_settings(rules)

    def tasks(self) -> Sequence[str]:
        return tasks.names()

    def find_scenes(self, inputs: Sequence[Path], job: _Job) -> Sequence[SceneSource[Room]]:
        _templates(job.settings)  # a bad file is one error now, not one for each scene
        job.settings.corrections()
        return find_rooms(inputs, job.scratch, job.settings.for_scans())

    def candidates(self, source: SceneSource[Room], job: _Job) -> Iterator[_Candidate | Skip]:
        """Of the room as it is annotated, so that a correction cannot change what is drawn."""
        survey, templates = Survey(_room(source, job.settings), job.settings), _templates(job.settings)
        _corrected(survey.room, job.settings)  # a correction that does not fit fails its scene before any is chosen
        yield from survey.left_out()
        yield Skip(_NO_FRAMES, count=not survey.knows_visibility)
        for name, budget in _budgets(job).items():
            yield from questions_of(survey, tasks.get(name), templates[name], budget, job.seed)

    def corrected_scene(self, source: SceneSource[Room], job: _Job) -> CorrectedRoom | None:
        room, settings, budgets = _room(source, job.settings), job.settings, _budgets(job)
        if (changed := _corrected(room, settings)) is None:
            return None
        before, after = Survey(room, settings), Survey(changed.room, settings, changed.counted)
        chosen = [tasks.get(name) for name in budgets]
        return CorrectedRoom(before, after, changed.merged_into, chosen, budgets, _templates(settings), job.seed)

    def select(self, pool: Pool[Question, QuestionAnswer], job: _Job) -> Selection:
        selection = super().select(pool, job)
        unchecked = pool.skipped.pop(("all", _NO_FRAMES), 0) if job.settings.check_visibility else len(pool.places)
        selection.public_notes |= {"visibility_checked": not unchecked, "scenes_without_visibility_check": unchecked}
        if unchecked and job.settings.check_visibility:
            warn(f"visibility was not checked in {unchecked:,} scenes, which have no frames with objects in them")
        return selection

    def finish_scene(self, source: SceneSource[Room], kept: list[_Candidate], job: _Job) -> list[_Candidate]:
        room = _room(source, job.settings)
        if changed := _corrected(room, job.settings):
            room = changed.room
        only = [candidate.hints.get("only_frame") for candidate in kept]
        names = copy_frames(room, job.output, None if None in only else set(only))  # type: ignore[arg-type]
        store_room(room, job.output, job.settings.keep_depth)
        if not names and any(frame is not None for frame in only):
            raise ScenegaugeError(f"scene {room.id} has no colour images, which single-frame questions need")
        video = None if names else video_name(room)
        return [
            replace(
                each, item=msgspec.structs.replace(each.item, media=names if k is None else [names[k]], video=video)
            )
            for each, k in zip(kept, only, strict=True)
        ]

    def import_benchmark(self, job: ImportJob) -> Imported[Question, QuestionAnswer] | None:
        return import_questions(job)

    def run_settings(self, rules: Rules) -> AskSettings:
        return AskSettings(max_tokens=published.MAX_TOKENS if rules == "published" else None)

    def prompt(self, rules: Rules, model_kind: str = "") -> Prompt:
        if rules != "published":
            return _PROMPT
        is_hosted = model_kind.lower().startswith(("openai:gpt", "openai:gemini"))
        return published.PROMPT_FOR_GPT_AND_GEMINI if is_hosted else published.PROMPT

    def boxes_as_text(self, benchmark: _Bench, item: Question) -> str:
        return model_inputs.boxes_as_text(benchmark, item)

    def sensor(self, benchmark: _Bench, item: Question, name: str, positions: Sequence[int]) -> Any:
        return model_inputs.sensor(benchmark, item, name, positions)

    def published_reading(self, item: Question, reply: str) -> str | float | None:
        return published.first_word(item, reply)

    def stratum(self, task: str) -> str:
        return task

    def weights(self, strata: Collection[str], job: ScoreJob[Any]) -> Mapping[str, float]:
        return published.task_weights(strata)

    def groups(self, item: Question, answer: QuestionAnswer) -> tuple[str, ...]:
        merged = ("family/object_rel_direction",) if item.task in published.DIRECTION_LEVELS else ()
        return (item.task, *merged, *(("subset/debiased",) if answer.evidence.get("pruned") is False else ()))

    def summarise(self, benchmark: _Bench, outcomes: Callable[[], Iterator[Outcome]], job: ScoreJob[Any]) -> Summary:
        summary, notes = super().summarise(benchmark, outcomes, job), []
        present = {outcome.stratum for outcome in outcomes()}
        absent = [level for level in published.DIRECTION_LEVELS if level not in present]
        if 0 < len(absent) < len(published.DIRECTION_LEVELS):
            notes.append(f"Relative direction is the mean of the levels present; missing: {', '.join(absent)}.")
        if benchmark.manifest.notes.get("visibility_checked") is False:
            notes.append("It was not checked that the frames show the objects that the questions name.")
        return replace(summary, notes=[*summary.notes, *notes])

    def differences_from_paper(self, benchmark: _Bench, job: ScoreJob[Any]) -> dict[str, str]:
        return published.differences(benchmark, job)

    def pictures(self, benchmark: _Bench, item: Question, answer: QuestionAnswer | None) -> list[Picture]:
        from scenegauge.suites.indoor.drawing import evidence_pictures

        marked, plan = evidence_pictures(benchmark, item, answer) if answer else ([], [])
        return (marked or super().pictures(benchmark, item, answer)) + plan

    def labels_of(self, benchmark: _Bench, item: Question, evidence: Mapping[str, Any]) -> dict[int, str]:
        room = stored_room(benchmark, item.scene)
        things = [thing for thing in room.objects if can_be_named(thing.category)] if room else []
        things.sort(key=lambda thing: (thing.instance_id not in evidence.get("objects", ()), thing.category))
        return {thing.instance_id: thing.category for thing in things}

    def audit(self, benchmark: _Bench, job: AuditJob) -> Iterable[Findings]:
        from scenegauge.suites.indoor.geometry_audit import audit_geometry

        return [*super().audit(benchmark, job), *audit_geometry(benchmark, job.scenes)]

    def exporters(self) -> Mapping[str, Exporter]:
        own = {
            "vsibench": (exports.write_vsibench, "VSI-Bench JSON lines, with a video of each scene's frames."),
            "vlm-3r": (exports.write_vlm3r, "VLM-3R records, one file for each split and task."),
        }
        made = {name: exporter(write, text, self.prompt, self.training_target) for name, (write, text) in own.items()}
        return {**super().exporters(), **made}
