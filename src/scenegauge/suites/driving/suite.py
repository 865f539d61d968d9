"""The `driving` suite: questions about one marked street image."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from scenegauge.benchmark.exhibits import Metric, Picture, Summary, Table, TableColumn
from scenegauge.benchmark.given import Caveat
from scenegauge.benchmark.jobs import (
    AuditJob,
    BuildJob,
    Demo,
    Exporter,
    Findings,
    Imported,
    ImportJob,
    ReadJob,
    ScoreJob,
    Selection,
)
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.benchmark.records import Case, Outcome, Skip
from scenegauge.core.settings import Rules, as_recorded
from scenegauge.core.sources import SceneSource
from scenegauge.formats.questions.metavqa import is_metavqa
from scenegauge.formats.questions.result_files import FORMATS, ResultFile
from scenegauge.questions.chat_predictor import AskSettings
from scenegauge.questions.giveaways import Facts
from scenegauge.questions.prompts import Prompt
from scenegauge.questions.records import Question, QuestionAnswer, Response
from scenegauge.questions.revising import Revision
from scenegauge.questions.selection import note_corrections
from scenegauge.questions.suite import QuestionSuite
from scenegauge.suites.driving import published
from scenegauge.suites.driving.giveaways import TURNS, facts_of
from scenegauge.suites.driving.records import (
    DrivingBenchmark,
    DrivingCandidate,
    DrivingEvidence,
    DrivingQuestion,
)
from scenegauge.suites.driving.selection import DESCRIPTION, mix_domains, thin_descriptions
from scenegauge.suites.driving.settings import (
    BUILD_SETTINGS,
    SCORE_SETTINGS,
    DrivingMarking,
    DrivingSettings,
)
from scenegauge.suites.driving.twins import (
    DrivingPool,
    PoolWithoutTwins,
    add_twins,
    find_pairs,
    twin_gap,
)

if TYPE_CHECKING:
    from scenegauge.suites.driving.frames.episodes import StreetEpisode

TEXT_ONLY_TASKS = ("embodied_distance", "embodied_sideness")


@dataclass(frozen=True)
class _InlinePrompt(Prompt):
    """As published, the options end the question."""

    def text(self, item: Question, frames: int) -> str:
        if item.verbatim or not item.options or self.template != Prompt.template:
            return super().text(item, frames)
        return f"{self.for_image} {published.published_text(item)} {self.for_choice}"


_PROMPTS: dict[Rules, Prompt] = {
    "corrected": Prompt(for_image=published.OPENING),
    "published": _InlinePrompt(for_image=published.OPENING),
}


def _has_other_frame(run: RunManifest | None, settings: AskSettings) -> bool:
    """Whether a run under the published rules was given the corrected words round its questions."""
    return run is not None and (run.rules, settings.prompt_frame) == ("published", "corrected")


class DrivingSuite(
    QuestionSuite[DrivingQuestion, "StreetEpisode", DrivingSettings, DrivingMarking]
):
    name = "driving"
    item_type = DrivingQuestion
    metrics = (
        Metric("accuracy", "Share of questions answered rightly", bounds=(0, 1)),
        Metric(
            "text_only_accuracy", "The same for the two types that need no picture", bounds=(0, 1)
        ),
    )
    demo = Demo(
        "streets",
        6,
        ("baseline:prior", "baseline:random", "baseline:oracle"),
        {"steps": 61},
        {"frames": {"every_steps": 15}},
        per_scene=4,
    )
    import_formats = ("MetaVQA",)
    submission_formats = (*FORMATS, "MetaVQA's response files")
    controls = ("other-scene", "rotated-options", "circular")
    unbalanced_tasks = (DESCRIPTION,)
    text_only_tasks = TEXT_ONLY_TASKS
    turns = TURNS

    def build_settings(self, rules: Rules) -> DrivingSettings:
        return BUILD_SETTINGS[rules]

    def tasks(self) -> Sequence[str]:
        from scenegauge.suites.driving.tasks import tasks

        return tasks.names()

    def find_scenes(
        self, inputs: Sequence[Path], job: BuildJob[DrivingSettings]
    ) -> "Sequence[SceneSource[StreetEpisode]]":
        from scenegauge.suites.driving.candidates import templates
        from scenegauge.suites.driving.frames.episodes import find_episodes, in_pairs

        templates(job.settings)  # a bad file is refused before any work
        job.settings.corrections()
        sources = find_episodes(inputs, job.settings.frames)
        if job.settings.frames.twins and job.settings.pair_twins:
            return in_pairs(sources)
        return sources

    def candidates(
        self, source: "SceneSource[StreetEpisode]", job: BuildJob[DrivingSettings]
    ) -> Iterable[DrivingCandidate | Skip]:
        from scenegauge.suites.driving.candidates import episode_candidates

        return episode_candidates(source.load(), job)

    def facts(self, item: Question, answer: QuestionAnswer) -> Facts:
        return facts_of(item, answer)

    def _select_singly(self, pool: DrivingPool, job: BuildJob[DrivingSettings]) -> Selection:
        selection = super().select(pool, job)
        if job.settings.balance and not (job.total or job.per_scene):
            thin_descriptions(pool, selection, job)
        return selection

    def _select_in_pairs(
        self, pool: DrivingPool, pairs: Mapping[str, str], job: BuildJob[DrivingSettings]
    ) -> Selection:
        """Corrections are looked up last, since one may name a twin's question."""
        without_twins = PoolWithoutTwins(pool, pairs)
        uncorrected = msgspec.structs.replace(job.settings, corrections_file=None)
        selection = self._select_singly(without_twins, replace(job, settings=uncorrected))
        add_twins(selection, without_twins, pairs)
        note_corrections(pool, selection, job.settings, {*pairs, *pairs.values()})
        return selection

    def select(self, pool: DrivingPool, job: BuildJob[DrivingSettings]) -> Selection:
        if pairs := find_pairs(pool):
            selection = self._select_in_pairs(pool, pairs, job)
        else:
            selection = self._select_singly(pool, job)
        if job.settings.real_share is not None and pool.counts:
            mix_domains(pool, selection, job.settings.real_share, job.seed)
        return selection

    def finish_scene(
        self,
        source: "SceneSource[StreetEpisode]",
        kept: list[DrivingCandidate],
        job: BuildJob[DrivingSettings],
    ) -> list[DrivingCandidate]:
        from scenegauge.suites.driving.images import with_images

        return with_images(source.load(), kept, job)

    def finish_revision(
        self,
        source: "SceneSource[StreetEpisode]",
        kept: list[DrivingCandidate],
        revision: Revision[DrivingQuestion],
        job: BuildJob[DrivingSettings],
    ) -> list[DrivingCandidate]:
        """Questions about one frame share their marks, so those that go still count in numbering them."""
        from scenegauge.suites.driving.images import with_images

        episode = source.load()
        gone = {each.item.id for each in kept} - {each.item.id for each in revision.stay}
        return with_images(episode, kept, job, gone) + with_images(episode, revision.fill, job)

    def import_benchmark(self, job: ImportJob) -> Imported[DrivingQuestion, QuestionAnswer] | None:
        from scenegauge.suites.driving.importing import import_questions

        return import_questions(job)

    def prompt(self, rules: Rules, model_kind: str = "") -> Prompt:
        return _PROMPTS[rules]

    def published_reading(self, item: DrivingQuestion, reply: str) -> str | None:
        return published.published_choice(reply, item.options or ())

    def result_file(
        self, benchmark: DrivingBenchmark, job: ReadJob, path: Path
    ) -> ResultFile | None:
        from scenegauge.suites.driving.importing import responses_of

        file = super().result_file(benchmark, job, path)
        if file is None or file.layout != "keyed" or not is_metavqa(path):
            return file
        return replace(file, records=responses_of(file, benchmark))

    def score_settings(self, rules: Rules) -> DrivingMarking:
        return SCORE_SETTINGS[rules]

    def groups(self, item: DrivingQuestion, answer: QuestionAnswer) -> tuple[str, ...]:
        from scenegauge.suites.driving.tasks import tasks

        domain = f"domain/{item.domain}"
        if item.task not in tasks:
            return item.task, domain
        return item.task, f"group/{tasks.get(item.task).group}", domain

    def scope_of_names(self, item: DrivingQuestion, answer: QuestionAnswer) -> Hashable:
        """Marks are numbered afresh in each picture."""
        evidence = DrivingEvidence.behind(answer)
        if evidence.frame is None:
            return item.scene, *(name.rpartition("_")[0] or name for name in item.media)
        return item.scene, evidence.frame, evidence.view

    def table_columns(self, groups: Collection[str], rules: Rules) -> Sequence[TableColumn]:
        return published.COLUMNS

    def stratum(self, task: str) -> str:
        return "text_only" if task in TEXT_ONLY_TASKS else ""

    def weights(
        self, strata: Collection[str], job: ScoreJob[DrivingMarking]
    ) -> Mapping[str, float]:
        return {name: float(not name) for name in strata}

    def score_scene(
        self,
        benchmark: DrivingBenchmark,
        cases: Sequence[Case[DrivingQuestion, QuestionAnswer, Response]],
        job: ScoreJob[DrivingMarking],
    ) -> Iterator[Outcome]:
        """The published figure pools every type, so the text-only ones are set apart by a metric, not by a stratum."""
        for outcome in super().score_scene(benchmark, cases, job):
            is_apart = outcome.stratum and job.settings.text_only_apart
            if is_apart:
                values = {"text_only_accuracy": outcome.values["accuracy"]}
            else:
                values = outcome.values
            yield msgspec.structs.replace(outcome, stratum="", values=values)

    def summarise(
        self,
        benchmark: DrivingBenchmark,
        outcomes: Callable[[], Iterator[Outcome]],
        job: ScoreJob[DrivingMarking],
    ) -> Summary:
        summary = super().summarise(
            benchmark, lambda: (o for o in outcomes() if "text_only_accuracy" not in o.values), job
        )
        statistics = published.statistics(outcomes())
        rows = [
            (name, str(each["total"]), each["accuracy"])
            for name, each in statistics["stats"].items()
            if job.settings.text_only_apart and name.endswith(TEXT_ONLY_TASKS)
        ]
        caption = "These need no picture, so they count in text_only_accuracy and not in accuracy."
        tables = []
        if rows:
            tables = [
                Table("Text-only types", ("domain and type", "items", "accuracy"), rows, caption)
            ]
        gap = twin_gap(benchmark, outcomes(), "accuracy")
        return replace(
            summary,
            details=summary.details | {"statistics": statistics} | gap.details,
            notes=[*gap.notes, *summary.notes],
            tables=[*gap.tables, *summary.tables, *tables],
        )

    def differences_from_paper(
        self, benchmark: DrivingBenchmark, job: ScoreJob[DrivingMarking]
    ) -> dict[str, str]:
        found = {}
        settings = as_recorded(AskSettings(), job.run.settings if job.run else {})
        if not benchmark.manifest.imported:
            found["items"] = "the questions were built here, in our own wording"
            if any(item.domain == "sim" for item in benchmark.items()):
                found["renderer"] = (
                    "rendered frames come from our street camera, not from MetaDrive"
                )
        elif len(benchmark) != published.TEST_SET_QUESTIONS:
            found["items"] = (
                f"{len(benchmark):,} questions are not the test set's {published.TEST_SET_QUESTIONS:,}"
            )
        if job.settings != SCORE_SETTINGS["published"]:
            found["scorer"] = (
                "replies are read by the corrected parser, and the two text-only types are set apart"
            )
        is_reworded = settings.prompt_file or settings.control or settings.target != "answer"
        if is_reworded or _has_other_frame(job.run, settings):
            found["prompt"] = "the questions were not sent as published"
        if settings.blind or settings.image_size:
            found["frames"] = "the images were left out or scaled"
        if settings.temperature:
            found["decoding"] = "replies were sampled"
        return found

    def pictures(
        self, benchmark: DrivingBenchmark, item: DrivingQuestion, answer: QuestionAnswer | None
    ) -> list[Picture]:
        from scenegauge.suites.driving.drawing import PLAN_LEGEND, evidence_plan

        pictures = super().pictures(benchmark, item, answer)
        if answer:
            evidence = DrivingEvidence.behind(answer)
        else:
            evidence = DrivingEvidence()
        if evidence.footprints:
            pictures.append(Picture(evidence_plan(evidence), PLAN_LEGEND))
        return pictures

    def origin_of_frames(self, benchmark: DrivingBenchmark, item: DrivingQuestion) -> Caveat | None:
        if item.domain != "sim":
            return None
        return Caveat("rendered", "The image is no photograph: it was rendered.")

    def audit(self, benchmark: DrivingBenchmark, job: AuditJob) -> Iterable[Findings]:
        from scenegauge.suites.driving.auditing import audit_answers

        return [*super().audit(benchmark, job), *audit_answers(benchmark)]

    def substance(self, benchmark: DrivingBenchmark, item: DrivingQuestion) -> object:
        """The same words about another frame are another question."""
        frame = [name.rpartition("_")[0] or name for name in item.media]
        return frame, item.question if item.verbatim else item.id

    def exporters(self) -> Mapping[str, Exporter]:
        from scenegauge.suites.driving.exporting import EXPORTERS

        return {**super().exporters(), **EXPORTERS}
