"""The `driving` suite: questions about one marked street image."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from scenegauge.benchmark.exhibits import Metric, Picture, Summary, Table
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import (
    BuildJob,
    Demo,
    Exporter,
    Imported,
    ImportJob,
    Pool,
    ScoreJob,
    Selection,
    Submission,
)
from scenegauge.benchmark.records import Case, Outcome, Skip
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.seeding import rng_for
from scenegauge.core.settings import Rules
from scenegauge.core.sources import SceneSource
from scenegauge.formats.metavqa import is_metavqa, with_options
from scenegauge.questions.prompts import Prompt
from scenegauge.questions.records import Question, QuestionAnswer, Response
from scenegauge.questions.suite import QuestionSuite
from scenegauge.suites.driving import published
from scenegauge.suites.driving.candidates import DrivingCandidate, episode_candidates, templates
from scenegauge.suites.driving.frames.episodes import Episode, find_episodes
from scenegauge.suites.driving.images import with_images
from scenegauge.suites.driving.plan import plan_of
from scenegauge.suites.driving.records import DrivingQuestion
from scenegauge.suites.driving.settings import DrivingSettings, build_settings
from scenegauge.suites.driving.tasks import TASKS, TEXT_ONLY_TASKS

DrivingBenchmark = Benchmark[DrivingQuestion, QuestionAnswer]
_DESCRIPTION = "describe_scenario"
OPENING = "This picture is from a camera on our vehicle. A number in angle brackets means the object marked with it."


@dataclass(frozen=True)
class _InlinePrompt(Prompt):
    """As published, the options end the question."""

    def text(self, item: Question, frames: int) -> str:
        if item.verbatim or not item.options or self.template != Prompt.template:
            return super().text(item, frames)
        return f"{self.for_image} {with_options(item.question, item.options)} {self.for_choice}"


def _thin_descriptions(
    pool: Pool[DrivingQuestion, QuestionAnswer], selection: Selection, job: BuildJob[DrivingSettings]
) -> None:
    """They have no answer to balance, and one to a frame would outnumber any other type."""
    if (keep := selection.keep.get(_DESCRIPTION)) is not None:
        wanted = math.ceil(job.settings.items_per_scene * len(pool.counts[_DESCRIPTION]))
        surplus = rng_for(job.seed, _DESCRIPTION).permutation(np.flatnonzero(keep))[wanted:]
        keep[surplus] = False
        selection.skipped[_DESCRIPTION, "over_items_per_scene"] += len(surplus)


def _mix_domains(pool: Pool[DrivingQuestion, QuestionAnswer], selection: Selection, share: float, seed: int) -> None:
    """Thin the domain that has too many, by a uniform draw over all tasks."""
    is_real = np.array([each.item.domain == "real" for task in pool.counts for each in pool.read(task)], bool)
    keep = np.concatenate([selection.keep[task] for task in pool.counts])
    parts = {"real": (np.flatnonzero(keep & is_real), share), "rendered": (np.flatnonzero(keep & ~is_real), 1 - share)}
    for name, (rows, part) in parts.items():
        if part and not len(rows):
            raise ScenegaugeError(f"real_share={share:g} needs {name} frames, but the inputs give no such question")
    total = min(len(rows) / part for rows, part in parts.values() if part)
    for name, (rows, part) in parts.items():
        keep[rng_for(seed, "domain", name).permutation(rows)[round(total * part) :]] = False
    ends = np.cumsum([len(selection.keep[task]) for task in pool.counts])
    for task, kept in zip(pool.counts, np.split(keep, ends[:-1]), strict=True):
        selection.skipped[task, "over_domain_share"] += int(selection.keep[task].sum() - kept.sum())
        selection.keep[task] = kept


class DrivingSuite(QuestionSuite[DrivingQuestion]):
    name = "driving"
    item_type = DrivingQuestion
    metrics = (
        Metric("accuracy", "Share of questions answered rightly", bounds=(0, 1)),
        Metric("text_only_accuracy", "The same for the two types that need no picture", bounds=(0, 1)),
    )
    demo = Demo(
        "streets",
        6,
        ("baseline:prior", "baseline:random", "baseline:oracle"),
        {"steps": 61},
        {"frames": {"every_steps": 15}},
        per_scene=4,
    )
    controls = ("other-scene", "rotated-options")
    unbalanced_tasks = (_DESCRIPTION,)
    text_only_tasks = TEXT_ONLY_TASKS

    def build_settings(self, rules: Rules) -> DrivingSettings:
        return build_settings(rules)

    def tasks(self) -> Sequence[str]:
        return list(TASKS)

    def find_scenes(self, inputs: Sequence[Path], job: BuildJob[DrivingSettings]) -> Sequence[SceneSource[Episode]]:
        templates(job.settings)  # a bad file is refused before any work
        return find_episodes(inputs, job.settings.frames)

    def candidates(
        self, source: SceneSource[Episode], job: BuildJob[DrivingSettings]
    ) -> Iterable[DrivingCandidate | Skip]:
        return episode_candidates(source.load(), job)

    def select(self, pool: Pool[DrivingQuestion, QuestionAnswer], job: BuildJob[DrivingSettings]) -> Selection:
        selection = super().select(pool, job)
        if job.settings.balance and not (job.total or job.per_scene):
            _thin_descriptions(pool, selection, job)
        if job.settings.real_share is not None and pool.counts:
            _mix_domains(pool, selection, job.settings.real_share, job.seed)
        return selection

    def finish_scene(
        self, source: SceneSource[Episode], kept: list[DrivingCandidate], job: BuildJob[DrivingSettings]
    ) -> list[DrivingCandidate]:
        return with_images(source.load(), kept, job)

    def import_benchmark(self, job: ImportJob) -> Imported[DrivingQuestion, QuestionAnswer] | None:
        return published.import_questions(job)

    def prompt(self, rules: Rules, model_kind: str = "") -> Prompt:
        return _InlinePrompt(for_image=OPENING) if rules == "published" else Prompt(for_image=OPENING)

    def published_reading(self, item: DrivingQuestion, reply: str) -> str | None:
        return published.published_choice(reply, item.options or ())

    def read_submission(self, paths: Sequence[Path], benchmark: DrivingBenchmark) -> Submission[Response] | None:
        if not all(map(is_metavqa, paths)):
            return super().read_submission(paths, benchmark)
        ids = benchmark.index.ids

        def own_id(name: str) -> str:
            """An export numbers our items by row."""
            is_row = name not in benchmark.index.row_of and name.isdecimal() and len(name) < 12 and int(name) < len(ids)
            return ids[int(name)] if is_row and not benchmark.manifest.imported else name

        return Submission(msgspec.structs.replace(each, id=own_id(each.id)) for each in published.read_responses(paths))

    def groups(self, item: DrivingQuestion, answer: QuestionAnswer) -> tuple[str, ...]:
        group = (f"group/{TASKS[item.task].group}",) if item.task in TASKS else ()
        return item.task, *group, f"domain/{item.domain}"

    def stratum(self, task: str) -> str:
        return "text_only" if task in TEXT_ONLY_TASKS else ""

    def weights(self, strata: Collection[str], job: ScoreJob[Any]) -> Mapping[str, float]:
        return {name: float(not name) for name in strata}

    def score_scene(
        self,
        benchmark: DrivingBenchmark,
        cases: Sequence[Case[DrivingQuestion, QuestionAnswer, Response]],
        job: ScoreJob[Any],
    ) -> Iterator[Outcome]:
        """The published figure pools every type, so the text-only ones are set apart by a metric, not by a stratum."""
        for outcome in super().score_scene(benchmark, cases, job):
            is_apart = outcome.stratum and job.rules == "corrected"
            values = {"text_only_accuracy": outcome.values["accuracy"]} if is_apart else outcome.values
            yield msgspec.structs.replace(outcome, stratum="", values=values)

    def summarise(
        self, benchmark: DrivingBenchmark, outcomes: Callable[[], Iterator[Outcome]], job: ScoreJob[Any]
    ) -> Summary:
        summary = super().summarise(
            benchmark, lambda: (o for o in outcomes() if "text_only_accuracy" not in o.values), job
        )
        statistics = published.statistics(outcomes())
        rows = [
            (name, str(each["total"]), each["accuracy"])
            for name, each in statistics["stats"].items()
            if job.rules == "corrected" and name.endswith(TEXT_ONLY_TASKS)
        ]
        caption = "These need no picture, so they count in text_only_accuracy and not in accuracy."
        tables = [Table("Text-only types", ("domain and type", "items", "accuracy"), rows, caption)] if rows else []
        return replace(summary, details=summary.details | {"statistics": statistics}, tables=[*summary.tables, *tables])

    def differences_from_paper(self, benchmark: DrivingBenchmark, job: ScoreJob[Any]) -> dict[str, str]:
        found, settings = {}, job.run.settings if job.run else {}
        if not benchmark.manifest.imported:
            found["items"] = "the questions were built here, in our own wording"
            if any(item.domain == "sim" for item in benchmark.items()):
                found["renderer"] = "rendered frames come from our street camera, not from MetaDrive"
        if job.rules != "published":
            found["scorer"] = "replies are read by the corrected parser, and the two text-only types are set apart"
        if settings.get("prompt_file") or settings.get("control"):
            found["prompt"] = "the questions were not sent as published"
        if settings.get("blind") or settings.get("image_size"):
            found["frames"] = "the images were left out or scaled"
        if settings.get("temperature"):
            found["decoding"] = "replies were sampled"
        return found

    def pictures(
        self, benchmark: DrivingBenchmark, item: DrivingQuestion, answer: QuestionAnswer | None
    ) -> list[Picture]:
        pictures = super().pictures(benchmark, item, answer)
        if answer is not None and answer.evidence.get("footprints"):
            pictures.append(Picture(plan_of(answer.evidence), "From above; the circles are at 10 m and 30 m"))
        return pictures

    def substance(self, benchmark: DrivingBenchmark, item: Question) -> object:
        """The same words about another frame are another question."""
        frame = [name.rpartition("_")[0] or name for name in item.media]
        return frame, item.question if item.verbatim else item.id

    def exporters(self) -> Mapping[str, Exporter]:
        questions = "MetaVQA's data.json and obs/; from a run, with model_response and final_choice."
        return {
            **super().exporters(),
            "metavqa": Exporter(partial(published.export_questions, OPENING), questions),
            "metavqa-stats": Exporter(published.export_statistics, "MetaVQA's statistics file.", needs_run=True),
        }
