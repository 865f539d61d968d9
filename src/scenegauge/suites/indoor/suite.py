"""The indoor suite."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from scenegauge.benchmark.exhibits import Exhibit, Metric, Picture, Summary, TableColumn
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.given import Caveat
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
from scenegauge.benchmark.manifests import BenchmarkManifest
from scenegauge.benchmark.pair_scoring import PAIR_SCORE
from scenegauge.benchmark.predictor import ModelSpec
from scenegauge.benchmark.records import Candidate, Case, Outcome, Skip
from scenegauge.benchmark.statistics import Weighting
from scenegauge.core.arrays import FloatArray
from scenegauge.core.jsonio import JsonObject
from scenegauge.core.settings import Rules
from scenegauge.core.sources import SceneSource
from scenegauge.questions.blind.baselines import (
    BASELINES,
    DEMO_MODELS,
    MARKS_SHORTCUT,
    TWINS_SHORTCUT,
)
from scenegauge.questions.chat_predictor import AskSettings
from scenegauge.questions.coordinates import as_stated
from scenegauge.questions.frame_scoring import summarise_frames, with_frame_verdicts
from scenegauge.questions.giveaways import Facts
from scenegauge.questions.item_frames import video_of
from scenegauge.questions.marking import MarkingSettings
from scenegauge.questions.prompts import Prompt
from scenegauge.questions.published_readings import first_word
from scenegauge.questions.records import Question, QuestionAnswer, Response
from scenegauge.questions.revising import CorrectedScene
from scenegauge.questions.suite import QuestionSuite
from scenegauge.suites.indoor import columns, giveaways, published, vsti
from scenegauge.suites.indoor.records import IndoorEvidence, VisibilityNotes
from scenegauge.suites.indoor.review.share import summarise_review
from scenegauge.suites.indoor.settings import BUILD_SETTINGS, IndoorSettings
from scenegauge.suites.indoor.task_names import ALIASES, GROUPS, MARK_TASKS

if TYPE_CHECKING:
    from scenegauge.scene.room import Room
    from scenegauge.suites.indoor.frame_check import IndoorFrameCheck

_Bench = Benchmark[Question, QuestionAnswer]
_Candidate = Candidate[Question, QuestionAnswer]
_Job = BuildJob[IndoorSettings]
_PROMPT = Prompt(for_video="The images are frames of one video, in order and numbered from 1.")

_PROMPTS: dict[Rules, Prompt] = {"corrected": _PROMPT, "published": published.PROMPT}
_HOSTED_PROMPTS: dict[Rules, Prompt] = {
    "corrected": _PROMPT,
    "published": published.PROMPT_FOR_GPT_AND_GEMINI,
}


class IndoorSuite(QuestionSuite[Question, "Room", IndoorSettings]):
    name = "indoor"
    item_type = Question
    metrics: Sequence[Metric] = (
        Metric("score", "mean over tasks, from 0 to 100", decimals=1, bounds=(0, 100)),
        vsti.TYPE_MEAN,
        PAIR_SCORE,
    )
    scorer_version = 2
    demo = Demo("rooms", 5, DEMO_MODELS, synth_changes={"steps": 2})
    task_aliases = ALIASES
    task_groups = GROUPS
    baselines = (*BASELINES, MARKS_SHORTCUT.name, TWINS_SHORTCUT.name)
    import_formats = ("VSI-Bench", "VSTI-Bench")
    audits_scenes = True
    shows_video = True
    turns = giveaways.TURNS
    pair_turns = giveaways.PAIR_TURNS
    hints = giveaways.HINTS
    unbalanced_tasks = ("object_size_estimation", "room_size_estimation")

    def fitted_to(self, manifest: BenchmarkManifest) -> Self:
        """Only a benchmark with marks has the entrant that reads their places, and so for pairs."""
        fitted = copy(self)
        if any(name in manifest.counts.get("tasks", ()) for name in MARK_TASKS):
            fitted.shortcuts = (*fitted.shortcuts, MARKS_SHORTCUT)
        fitted.has_pairs = bool(manifest.counts.get("pairs"))
        if fitted.has_pairs:
            fitted.shortcuts = (*fitted.shortcuts, TWINS_SHORTCUT)
        else:
            fitted.metrics = [metric for metric in self.metrics if metric is not PAIR_SCORE]
        return fitted

    def notes_for_reading(self, benchmark: _Bench) -> JsonObject:
        return {}

    def build_settings(self, rules: Rules) -> IndoorSettings:
        return BUILD_SETTINGS[rules]

    def tasks(self) -> Sequence[str]:
        from scenegauge.suites.indoor.tasks import tasks

        return tasks.names()

    def find_scenes(self, inputs: Sequence[Path], job: _Job) -> "Sequence[SceneSource[Room]]":
        from scenegauge.suites.indoor import building

        return building.find_scenes(inputs, job)

    def candidates(self, source: "SceneSource[Room]", job: _Job) -> Iterator[_Candidate | Skip]:
        from scenegauge.suites.indoor import building

        return building.candidates(source, job, self.training_splits)

    def corrected_scene(self, source: "SceneSource[Room]", job: _Job) -> CorrectedScene | None:
        from scenegauge.suites.indoor import building

        return building.corrected_scene(source, job, self.training_splits)

    def facts(self, item: Question, answer: QuestionAnswer) -> Facts:
        return giveaways.facts_of(item, answer)

    def select(self, pool: Pool[Question, QuestionAnswer], job: _Job) -> Selection:
        from scenegauge.suites.indoor import building

        selection = super().select(pool, job)
        building.note_selection(selection, pool, job)
        return selection

    def finish_scene(
        self, source: "SceneSource[Room]", kept: list[_Candidate], job: _Job
    ) -> list[_Candidate]:
        from scenegauge.suites.indoor import building

        return building.finish_scene(source, kept, job, self.training_splits)

    def import_benchmark(self, job: ImportJob) -> Imported[Question, QuestionAnswer] | None:
        from scenegauge.suites.indoor.importing import import_questions

        return import_questions(job)

    def run_settings(self, rules: Rules) -> AskSettings:
        return published.RUN_SETTINGS[rules]

    def model_settings(self, rules: Rules, model: ModelSpec) -> JsonObject:
        usual = super().model_settings(rules, model)
        if rules == "published" and model.kind == "openai":
            return usual | published.hosted_settings(model.name)
        return usual

    def prompt(self, rules: Rules, model_kind: str = "") -> Prompt:
        if published.is_gpt_or_gemini(model_kind):
            return _HOSTED_PROMPTS[rules]
        return _PROMPTS[rules]

    def boxes_as_text(self, benchmark: _Bench, item: Question) -> str:
        from scenegauge.suites.indoor import model_inputs

        return model_inputs.boxes_as_text(benchmark, item)

    def sensor(
        self, benchmark: _Bench, item: Question, name: str, positions: Sequence[int]
    ) -> list[FloatArray]:
        from scenegauge.suites.indoor import model_inputs

        return model_inputs.sensor(benchmark, item, name, positions)

    def frame_times(self, benchmark: _Bench, item: Question) -> list[float] | None:
        from scenegauge.suites.indoor.frame_times import frame_times

        return frame_times(benchmark, item)

    def frame_check(self) -> "IndoorFrameCheck":
        from scenegauge.suites.indoor.frame_check import IndoorFrameCheck

        return IndoorFrameCheck()

    def write_participant_files(
        self, benchmark: _Bench, items: Sequence[Question], folder: Path
    ) -> None:
        from scenegauge.suites.indoor.frame_times import write_frame_times

        write_frame_times(benchmark, items, folder)

    def published_reading(self, item: Question, reply: str) -> str | float | None:
        return first_word(item, reply)

    def stratum(self, task: str) -> str:
        return task

    def weights(
        self, strata: Collection[str], job: ScoreJob[MarkingSettings]
    ) -> Mapping[str, float]:
        return published.task_weights(strata)

    def weighting(self, benchmark: _Bench, job: ScoreJob[MarkingSettings]) -> Weighting:
        if vsti.is_vsti(benchmark):
            return vsti.WEIGHTING
        return super().weighting(benchmark, job)

    def table_columns(self, groups: Collection[str], rules: Rules) -> Sequence[TableColumn]:
        return columns.table_columns(groups)

    def groups(self, item: Question, answer: QuestionAnswer) -> tuple[str, ...]:
        groups = [item.task]
        if item.task in published.DIRECTION_LEVELS:
            groups.append(published.DIRECTION_FAMILY)
        if answer.evidence.get("pruned") is not None and not IndoorEvidence.behind(answer).pruned:
            groups.append("subset/debiased")
        return tuple(groups)

    def score_scene(
        self,
        benchmark: _Bench,
        cases: Sequence[Case[Question, QuestionAnswer, Response]],
        job: ScoreJob[MarkingSettings],
    ) -> Iterable[Outcome]:
        outcomes = super().score_scene(benchmark, cases, job)
        if vsti.is_vsti(benchmark):
            outcomes = list(map(vsti.with_family, outcomes))
        return with_frame_verdicts(benchmark, cases, outcomes, job.run, self.frame_check)

    def summarise(
        self,
        benchmark: _Bench,
        outcomes: Callable[[], Iterator[Outcome]],
        job: ScoreJob[MarkingSettings],
    ) -> Summary:
        present = set()

        def noting_strata() -> Iterator[Outcome]:
            for outcome in outcomes():
                present.add(outcome.stratum)
                yield outcome

        summary = super().summarise(benchmark, noting_strata, job)
        notes = []
        absent = [level for level in published.DIRECTION_LEVELS if level not in present]
        if 0 < len(absent) < len(published.DIRECTION_LEVELS):
            notes.append(
                f"Relative direction is the mean of the levels present; missing: {', '.join(absent)}."
            )
        if vsti.is_vsti(benchmark):
            notes.append(vsti.NOTE)
        shown = VisibilityNotes.of(benchmark.manifest.notes)
        if shown.scenes_with_stand_ins:
            notes.append(
                f"The frames of {shown.scenes_with_stand_ins:,} of the scenes are no recordings: "
                "they show generated models in the scan's boxes."
            )
        if shown.visibility_checked is False:
            notes.append(
                "It was not checked that the frames show the objects that the questions name."
            )
        frames = summarise_frames(outcomes(), job.run)
        review = summarise_review(benchmark, outcomes())
        return replace(
            summary,
            details=summary.details | frames.details | review.details,
            notes=[*summary.notes, *frames.notes, *review.notes, *notes],
        )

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

    def draw(
        self,
        benchmark: _Bench,
        item: Question,
        answer: QuestionAnswer | None,
        prediction: Response | None,
        job: ScoreJob[MarkingSettings],
    ) -> Exhibit:
        exhibit = super().draw(benchmark, item, answer, prediction, job)
        if not (item.image_size and exhibit.pictures):
            return exhibit
        from scenegauge.suites.indoor.views.drawing import with_reply

        reply = as_stated(item, prediction, job.settings.coordinates)
        place = self.reading(item, reply, "corrected")
        if not isinstance(place, list):
            return exhibit
        image, *others = exhibit.pictures
        return replace(exhibit, pictures=[with_reply(image, item, place), *others])

    def origin_of_frames(self, benchmark: _Bench, item: Question) -> Caveat | None:
        from scenegauge.suites.indoor.origins import origin_of_frames
        from scenegauge.suites.indoor.store import stored_room

        if video_of(item):  # an imported video need not show what the scene's frames do
            return None
        return origin_of_frames(stored_room(benchmark, item.scene))

    def objects_named(self, answer: QuestionAnswer) -> Collection[str]:
        return {str(key) for key in IndoorEvidence.behind(answer).named_objects}

    def labels_of(
        self, benchmark: _Bench, item: Question, evidence: Mapping[str, object]
    ) -> dict[int, str]:
        from scenegauge.suites.indoor.names import can_be_named
        from scenegauge.suites.indoor.store import stored_room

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
        from scenegauge.suites.indoor import exports

        return {**super().exporters(), **exports.own_exporters(self)}

    def split_of_scene(self, benchmark: _Bench, scene: str) -> str | None:
        from scenegauge.suites.indoor.store import stored_room

        room = stored_room(benchmark, scene)
        return room.split if room else None
