"""The indoor suite."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Self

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
from scenegauge.benchmark.ratings import RatingNotes
from scenegauge.benchmark.records import Candidate, Case, Outcome, Skip
from scenegauge.benchmark.scene_notes import AssignedSplit
from scenegauge.benchmark.statistics import Weighting
from scenegauge.core.arrays import FloatArray
from scenegauge.core.jsonio import JsonObject
from scenegauge.core.notices import warn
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
from scenegauge.questions.suite import QuestionSuite
from scenegauge.scans.rooms import find_rooms
from scenegauge.scene.room import Room
from scenegauge.suites.indoor import columns, exports, giveaways, model_inputs, published, vsti
from scenegauge.suites.indoor.budgets import budgets_of, warn_of_unused_sizes
from scenegauge.suites.indoor.corrected_surveys import CorrectedSurveys, check_corrections
from scenegauge.suites.indoor.drafting import questions_of
from scenegauge.suites.indoor.finishing import Finisher
from scenegauge.suites.indoor.frame_check import IndoorFrameCheck
from scenegauge.suites.indoor.frame_times import frame_times, write_frame_times
from scenegauge.suites.indoor.importing import import_questions
from scenegauge.suites.indoor.media import with_media
from scenegauge.suites.indoor.names import can_be_named
from scenegauge.suites.indoor.origins import origin_of_frames
from scenegauge.suites.indoor.phrasing import Phrasing
from scenegauge.suites.indoor.records import IndoorEvidence, VisibilityNotes
from scenegauge.suites.indoor.review.share import summarise_review
from scenegauge.suites.indoor.reworking import CorrectedRoom
from scenegauge.suites.indoor.settings import BUILD_SETTINGS, IndoorSettings
from scenegauge.suites.indoor.spoiling import among_reviewed
from scenegauge.suites.indoor.store import store_annotated, stored_room
from scenegauge.suites.indoor.survey import Rivals, with_frames
from scenegauge.suites.indoor.tasks import ALIASES, GROUPS, MARK_TASKS, tasks
from scenegauge.suites.indoor.twin_drafting import TwoVariants
from scenegauge.suites.indoor.variants import Family, with_variants

_Bench = Benchmark[Question, QuestionAnswer]
_Candidate = Candidate[Question, QuestionAnswer]
_Job = BuildJob[IndoorSettings]
_NO_FRAMES = "scene_without_visibility"
_STAND_INS = "scene_with_stand_ins"
_NO_ZEROS = "scene_without_zero_counts"
_PROMPT = Prompt(for_video="The images are frames of one video, in order and numbered from 1.")

_PROMPTS: dict[Rules, Prompt] = {"corrected": _PROMPT, "published": published.PROMPT}
_HOSTED_PROMPTS: dict[Rules, Prompt] = {
    "corrected": _PROMPT,
    "published": published.PROMPT_FOR_GPT_AND_GEMINI,
}


def _room(source: SceneSource[Room], settings: IndoorSettings) -> Room:
    return with_frames(source.load(), settings.frames)


def _twins(family: Family, own: CorrectedSurveys, job: _Job) -> Iterator[_Candidate | Skip]:
    partners = family.partners
    survey = own.before
    for partner in partners:
        other = CorrectedSurveys(with_frames(partner, job.settings.frames), job.settings)
        variants = TwoVariants((survey, other.before), job.seed, own.touched() | other.touched())
        for name, budget in budgets_of(job).items():
            if tasks.get(name).pairs:
                share = max(1, budget // len(partners))
                yield from variants.twins_in(survey.room.id, tasks.get(name), share)


class IndoorSuite(QuestionSuite[Question, Room, IndoorSettings]):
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
        return tasks.names()

    def find_scenes(self, inputs: Sequence[Path], job: _Job) -> Sequence[SceneSource[Room]]:
        Phrasing(job)  # a bad file is one error now, not one for each scene
        check_corrections(job.settings)
        warn_of_unused_sizes(job)
        sources = find_rooms(inputs, job.scratch, job.settings.for_scans())
        if job.settings.pairs:
            return with_variants(sources)
        if not any(source.is_variant for source in sources):
            warn("the setting pairs changes nothing, since no scene is a variant of another")
        return sources

    def _rivals(self, source: SceneSource[Room], job: _Job) -> Rivals | None:
        is_all_training = job.splits and all(name in self.training_splits for name in job.splits)
        if is_all_training or not job.settings.keeps_apart:
            return None
        return Rivals(set(budgets_of(job)), source.place or source.id, job.seed, job.scene_count)

    def _surveys(self, source: SceneSource[Room], job: _Job) -> CorrectedSurveys:
        room = _room(source, job.settings)
        return CorrectedSurveys(room, job.settings, self._rivals(source, job))

    def candidates(self, source: SceneSource[Room], job: _Job) -> Iterator[_Candidate | Skip]:
        """Of the room as it is annotated, so that a correction cannot change what is drawn."""
        surveys = self._surveys(source, job)
        survey = surveys.before
        yield from survey.left_out()
        yield Skip(_NO_FRAMES, count=bool(survey.room.counts) and not survey.knows_visibility)
        yield Skip(_STAND_INS, count=survey.stand_ins is not None)
        yield Skip(_NO_ZEROS, count=job.settings.min_count == 0 and not survey.counts_may_be_zero)
        family = Family.of(source, survey.room)
        if not job.splits:
            family.check_one_split()
        yield from _twins(family, surveys, job)
        for name, budget in family.single_budgets(budgets_of(job), job.seed).items():
            task = tasks.get(name)
            if job.settings.confirmed_only:
                task = among_reviewed(task)
            yield from questions_of(survey, task, task.template, budget, job.seed)

    def corrected_scene(self, source: SceneSource[Room], job: _Job) -> CorrectedRoom | None:
        surveys = self._surveys(source, job)
        if not surveys.is_corrected:
            return None
        budgets = Family.of(source, surveys.before.room).single_budgets(budgets_of(job), job.seed)
        chosen = [tasks.get(name) for name in budgets]
        return CorrectedRoom(
            surveys.before, surveys.after, surveys.merged_into, chosen, budgets, job.seed
        )

    def facts(self, item: Question, answer: QuestionAnswer) -> Facts:
        return giveaways.facts_of(item, answer)

    def select(self, pool: Pool[Question, QuestionAnswer], job: _Job) -> Selection:
        selection = super().select(pool, job)
        if job.settings.check_visibility:
            unchecked = pool.skipped.pop(("all", _NO_FRAMES), 0)
        else:
            unchecked = len(pool.places)
        notes = VisibilityNotes(
            visibility_checked=not unchecked,
            scenes_without_visibility_check=unchecked,
            scenes_with_stand_ins=pool.skipped.pop(("all", _STAND_INS), 0) or None,
        )
        selection.public_notes |= notes.as_json()
        selection.notes |= RatingNotes(items_are_rated=True).as_json()
        if unchecked and job.settings.check_visibility:
            warn(
                f"visibility was not checked in {unchecked:,} scenes, which have no frames with objects in them"
            )
        if real := pool.skipped.pop(("all", _NO_ZEROS), 0):
            warn(f"no count is zero in {real:,} scenes: only generated rooms label every object")
        for remark in Phrasing(job).remarks(pool.counts):
            warn(remark)
        return selection

    def finish_scene(
        self, source: SceneSource[Room], kept: list[_Candidate], job: _Job
    ) -> list[_Candidate]:
        surveys = CorrectedSurveys(_room(source, job.settings), job.settings)
        room = surveys.after.room
        items = with_media(room, kept, job.output, job.settings.keep_depth)
        if surveys.is_corrected:
            store_annotated(surveys.before.room, job.output)
        split = AssignedSplit.of(job.scene_notes).assigned_split or room.split
        finisher = Finisher(job, surveys.after, surveys.before, split in self.training_splits)
        return list(map(finisher.finished, kept, items))

    def import_benchmark(self, job: ImportJob) -> Imported[Question, QuestionAnswer] | None:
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
        return model_inputs.boxes_as_text(benchmark, item)

    def sensor(
        self, benchmark: _Bench, item: Question, name: str, positions: Sequence[int]
    ) -> list[FloatArray]:
        return model_inputs.sensor(benchmark, item, name, positions)

    def frame_times(self, benchmark: _Bench, item: Question) -> list[float] | None:
        return frame_times(benchmark, item)

    def frame_check(self) -> IndoorFrameCheck:
        return IndoorFrameCheck()

    def write_participant_files(
        self, benchmark: _Bench, items: Sequence[Question], folder: Path
    ) -> None:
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
        if IndoorEvidence.behind(answer).pruned is False:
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
        return with_frame_verdicts(benchmark, cases, outcomes, job.run, self.frame_check())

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
        if video_of(item):  # an imported video need not show what the scene's frames do
            return None
        return origin_of_frames(stored_room(benchmark, item.scene))

    def objects_named(self, answer: QuestionAnswer) -> Collection[str]:
        return {str(key) for key in IndoorEvidence.behind(answer).named_objects}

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
        return {**super().exporters(), **exports.own_exporters(self)}

    def split_of_scene(self, benchmark: _Bench, scene: str) -> str | None:
        room = stored_room(benchmark, scene)
        return room.split if room else None
