"""The indoor suite."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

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
from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.notices import warn
from scenegauge.core.settings import Rules
from scenegauge.core.sources import SceneSource
from scenegauge.questions.blind.baselines import DEMO_MODELS
from scenegauge.questions.chat_predictor import AskSettings
from scenegauge.questions.corrections import files_of, read_corrections
from scenegauge.questions.exports import exporter
from scenegauge.questions.marking import MarkingSettings
from scenegauge.questions.prompts import Prompt
from scenegauge.questions.records import Question, QuestionAnswer, QuestionHints
from scenegauge.questions.selection import candidate_budget
from scenegauge.questions.suite import QuestionSuite
from scenegauge.questions.tasks import tasks_to_build
from scenegauge.questions.wording import read_templates
from scenegauge.scans.rooms import find_rooms
from scenegauge.scene.room import Room
from scenegauge.suites.indoor import exports, model_inputs, published
from scenegauge.suites.indoor.correcting import Corrected, corrected
from scenegauge.suites.indoor.drafting import questions_of
from scenegauge.suites.indoor.importing import import_questions
from scenegauge.suites.indoor.names import can_be_named
from scenegauge.suites.indoor.records import IndoorEvidence, VisibilityNotes
from scenegauge.suites.indoor.reworking import CorrectedRoom
from scenegauge.suites.indoor.settings import BUILD_SETTINGS, IndoorSettings
from scenegauge.suites.indoor.store import copy_frames, store_room, stored_room, video_name
from scenegauge.suites.indoor.survey import Survey, with_frames
from scenegauge.suites.indoor.tasks import ALIASES, tasks

_Bench = Benchmark[Question, QuestionAnswer]
_Candidate = Candidate[Question, QuestionAnswer]
_Job = BuildJob[IndoorSettings]
_NO_FRAMES = "scene_without_visibility"
_PROMPT = Prompt(for_video="The images are frames of one video, in order and numbered from 1.")

_PROMPTS: dict[Rules, Prompt] = {"corrected": _PROMPT, "published": published.PROMPT}
_HOSTED_PROMPTS: dict[Rules, Prompt] = {
    "corrected": _PROMPT,
    "published": published.PROMPT_FOR_GPT_AND_GEMINI,
}


def _room(source: SceneSource[Room], settings: IndoorSettings) -> Room:
    return with_frames(source.load(), settings.frames)


def _corrected(room: Room, settings: IndoorSettings) -> Corrected | None:
    changes = settings.corrections().scenes.get(room.id)
    if changes is None:
        return None
    files = [
        path
        for path in files_of(settings.corrections_file)
        if room.id in read_corrections(path).scenes
    ]
    return corrected(room, changes, Path(", ".join(map(str, files))))


def _budgets(job: _Job) -> dict[str, int]:
    """The tasks to build, each with the number of candidates that a scene should offer."""
    chosen = tasks_to_build(tasks, job.tasks, job.settings.added_tasks)
    return {
        task.name: candidate_budget(job, len(chosen), task.name, task.kept_share) for task in chosen
    }


def _templates(settings: IndoorSettings) -> dict[str, str]:
    defaults = {task.name: task.template for task in tasks}
    if not settings.templates_file:
        return defaults
    return read_templates(Path(settings.templates_file), defaults, set(), ALIASES)


class IndoorSuite(QuestionSuite[Question, Room, IndoorSettings]):
    name = "indoor"
    item_type = Question
    metrics = (Metric("score", "mean over tasks, from 0 to 100", decimals=1, bounds=(0, 100)),)
    demo = Demo("rooms", 5, DEMO_MODELS, synth_changes={"steps": 2})
    task_aliases = ALIASES
    import_formats = ("VSI-Bench", "VSTI-Bench")
    audits_scenes = True
    unbalanced_tasks = ("object_size_estimation", "room_size_estimation")

    def build_settings(self, rules: Rules) -> IndoorSettings:
        return BUILD_SETTINGS[rules]

    def tasks(self) -> Sequence[str]:
        return tasks.names()

    def find_scenes(self, inputs: Sequence[Path], job: _Job) -> Sequence[SceneSource[Room]]:
        _templates(job.settings)  # a bad file is one error now, not one for each scene
        job.settings.corrections()
        return find_rooms(inputs, job.scratch, job.settings.for_scans())

    def candidates(self, source: SceneSource[Room], job: _Job) -> Iterator[_Candidate | Skip]:
        """Of the room as it is annotated, so that a correction cannot change what is drawn."""
        survey = Survey(_room(source, job.settings), job.settings)
        templates = _templates(job.settings)
        # A correction that does not fit fails its scene before any is chosen.
        _corrected(survey.room, job.settings)
        yield from survey.left_out()
        yield Skip(_NO_FRAMES, count=not survey.knows_visibility)
        for name, budget in _budgets(job).items():
            yield from questions_of(survey, tasks.get(name), templates[name], budget, job.seed)

    def corrected_scene(self, source: SceneSource[Room], job: _Job) -> CorrectedRoom | None:
        room = _room(source, job.settings)
        settings = job.settings
        budgets = _budgets(job)
        changed = _corrected(room, settings)
        if changed is None:
            return None
        before = Survey(room, settings)
        after = Survey(changed.room, settings, changed.counted)
        chosen = [tasks.get(name) for name in budgets]
        return CorrectedRoom(
            before, after, changed.merged_into, chosen, budgets, _templates(settings), job.seed
        )

    def select(self, pool: Pool[Question, QuestionAnswer], job: _Job) -> Selection:
        selection = super().select(pool, job)
        if job.settings.check_visibility:
            unchecked = pool.skipped.pop(("all", _NO_FRAMES), 0)
        else:
            unchecked = len(pool.places)
        notes = VisibilityNotes(
            visibility_checked=not unchecked, scenes_without_visibility_check=unchecked
        )
        selection.public_notes |= notes.as_json()
        if unchecked and job.settings.check_visibility:
            warn(
                f"visibility was not checked in {unchecked:,} scenes, which have no frames with objects in them"
            )
        return selection

    def finish_scene(
        self, source: SceneSource[Room], kept: list[_Candidate], job: _Job
    ) -> list[_Candidate]:
        room = _room(source, job.settings)
        changed = _corrected(room, job.settings)
        if changed:
            room = changed.room
        only = [QuestionHints.of(candidate.hints).only_frame for candidate in kept]
        single = {frame for frame in only if frame is not None}
        names = copy_frames(room, job.output, None if None in only else single)
        store_room(room, job.output, job.settings.keep_depth)
        if not names and single:
            raise ScenegaugeError(
                f"scene {room.id} has no colour images, which single-frame questions need"
            )
        video = None
        if not names:
            video = video_name(room)
        finished = []
        for candidate, frame in zip(kept, only, strict=True):
            if frame is None:
                media = names
            else:
                media = [names[frame]]
            item = msgspec.structs.replace(candidate.item, media=media, video=video)
            finished.append(Candidate(item, candidate.answer))
        return finished

    def import_benchmark(self, job: ImportJob) -> Imported[Question, QuestionAnswer] | None:
        return import_questions(job)

    def run_settings(self, rules: Rules) -> AskSettings:
        return published.RUN_SETTINGS[rules]

    def prompt(self, rules: Rules, model_kind: str = "") -> Prompt:
        if model_kind.lower().startswith(("openai:gpt", "openai:gemini")):
            return _HOSTED_PROMPTS[rules]
        return _PROMPTS[rules]

    def boxes_as_text(self, benchmark: _Bench, item: Question) -> str:
        return model_inputs.boxes_as_text(benchmark, item)

    def sensor(
        self, benchmark: _Bench, item: Question, name: str, positions: Sequence[int]
    ) -> list[FloatArray]:
        return model_inputs.sensor(benchmark, item, name, positions)

    def published_reading(self, item: Question, reply: str) -> str | float | None:
        return published.first_word(item, reply)

    def stratum(self, task: str) -> str:
        return task

    def weights(
        self, strata: Collection[str], job: ScoreJob[MarkingSettings]
    ) -> Mapping[str, float]:
        return published.task_weights(strata)

    def groups(self, item: Question, answer: QuestionAnswer) -> tuple[str, ...]:
        groups = [item.task]
        if item.task in published.DIRECTION_LEVELS:
            groups.append("family/object_rel_direction")
        if IndoorEvidence.behind(answer).pruned is False:
            groups.append("subset/debiased")
        return tuple(groups)

    def summarise(
        self,
        benchmark: _Bench,
        outcomes: Callable[[], Iterator[Outcome]],
        job: ScoreJob[MarkingSettings],
    ) -> Summary:
        summary = super().summarise(benchmark, outcomes, job)
        notes = []
        present = {outcome.stratum for outcome in outcomes()}
        absent = [level for level in published.DIRECTION_LEVELS if level not in present]
        if 0 < len(absent) < len(published.DIRECTION_LEVELS):
            notes.append(
                f"Relative direction is the mean of the levels present; missing: {', '.join(absent)}."
            )
        if VisibilityNotes.of(benchmark.manifest.notes).visibility_checked is False:
            notes.append(
                "It was not checked that the frames show the objects that the questions name."
            )
        return replace(summary, notes=[*summary.notes, *notes])

    def differences_from_paper(
        self, benchmark: _Bench, job: ScoreJob[MarkingSettings]
    ) -> dict[str, str]:
        return published.differences(benchmark, job)

    def pictures(
        self, benchmark: _Bench, item: Question, answer: QuestionAnswer | None
    ) -> list[Picture]:
        from scenegauge.suites.indoor.drawing import evidence_pictures

        if answer:
            marked, plan = evidence_pictures(benchmark, item, answer)
        else:
            marked = []
            plan = []
        return (marked or super().pictures(benchmark, item, answer)) + plan

    def labels_of(
        self, benchmark: _Bench, item: Question, evidence: Mapping[str, object]
    ) -> dict[int, str]:
        room = stored_room(benchmark, item.scene)
        things = []
        if room:
            things = [thing for thing in room.objects if can_be_named(thing.category)]
        named = IndoorEvidence.of(evidence).objects or ()
        things.sort(key=lambda thing: (thing.instance_id not in named, thing.category))
        return {thing.instance_id: thing.category for thing in things}

    def audit(self, benchmark: _Bench, job: AuditJob) -> Iterable[Findings]:
        from scenegauge.suites.indoor.geometry_audit import audit_geometry

        return [*super().audit(benchmark, job), *audit_geometry(benchmark, job.scenes)]

    def exporters(self) -> Mapping[str, Exporter]:
        own = {
            "vsibench": (
                exports.write_vsibench,
                "VSI-Bench JSON lines, with a video of each scene's frames.",
            ),
            "vlm-3r": (exports.write_vlm3r, "VLM-3R records, one file for each split and task."),
        }
        made = {
            name: exporter(write, text, self.prompt, self.training_target)
            for name, (write, text) in own.items()
        }
        return {**super().exporters(), **made}
