"""What a suite may add to scoring, to reports and to the viewer."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Generic, cast

import msgspec
from typing_extensions import TypeVar

from scenegauge.benchmark.bulk import BulkScorer
from scenegauge.benchmark.exhibits import Exhibit, Metric, Summary, TableCells, TableColumn
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.given import Caveat, InputReplay
from scenegauge.benchmark.jobs import ReadJob, ResultReader, ScoreJob, Submission
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.benchmark.records import AnswerT, Case, ItemT, Outcome, PredictionT
from scenegauge.benchmark.statistics import Weighting
from scenegauge.core.jsonio import encode
from scenegauge.core.settings import Rules, Settings

ScoreSettingsT = TypeVar("ScoreSettingsT", bound=Settings, default=Settings)


def main_columns(groups: Collection[str]) -> list[TableColumn]:
    """The headline over all items, and for each task, split or scenario."""
    main = [group for group in groups if "/" not in group] or groups
    return [TableColumn("Overall"), *(TableColumn(group, group) for group in main)]


class Reporting(Generic[ItemT, AnswerT, PredictionT, ScoreSettingsT]):
    metrics: Sequence[Metric]
    costly_scoring: bool = False  # scoring is worth spreading over workers
    # Raise it when the same predictions would get other figures, so that boards and tables score them again.
    scorer_version: int = 1
    submission_formats: Sequence[str] = ()  # in words, for the error about a file in none of them
    # Fields of a prediction that `export --to csv` adds as columns, so that its table can be scored.
    csv_fields: Sequence[str] = ()
    # The baselines that are given the truth. A table shows them, and ranks the others.
    oracles: Collection[str] = ("oracle",)

    def metrics_under(self, rules: Rules) -> Sequence[Metric]:
        """The metrics with the headline of those rules first."""
        return self.metrics

    def score_settings(self, rules: Rules) -> ScoreSettingsT:
        """The named set of settings for `score`."""
        return cast(ScoreSettingsT, Settings())

    def score_settings_of_run(self, rules: Rules, run: RunManifest) -> ScoreSettingsT:
        """The same for a run, whose model may have given more to score than others do."""
        return self.score_settings(rules)

    def reader_version(self, job: ScoreJob[ScoreSettingsT]) -> int | None:
        """Of the code that reads replies in text, for the report."""
        return None

    def read_submission(
        self, paths: Sequence[Path], benchmark: Benchmark[ItemT, AnswerT]
    ) -> Submission[PredictionT] | None:
        """Read predictions in a published format; None if they are in none, and our own is tried."""
        return None

    def result_reader(
        self, benchmark: Benchmark[ItemT, AnswerT], job: ReadJob
    ) -> ResultReader | None:
        """For the files that `read_submission` leaves. Without one, they must be in our own format."""
        return None

    def bulk_scorer(
        self, benchmark: Benchmark[ItemT, AnswerT], job: ScoreJob[ScoreSettingsT]
    ) -> BulkScorer | None:
        """A quicker way to a report's figures, where these settings allow one."""
        return None

    def weights(
        self, strata: Collection[str], job: ScoreJob[ScoreSettingsT]
    ) -> Mapping[str, float]:
        """The weight of each stratum that is present. Zero leaves one out of the overall figure."""
        return dict.fromkeys(strata, 1.0)

    def weighting(
        self, benchmark: Benchmark[ItemT, AnswerT], job: ScoreJob[ScoreSettingsT]
    ) -> Weighting:
        """What every average goes by. It is `weights`, unless they depend on the benchmark."""
        pooled = [metric.name for metric in self.metrics if metric.counts]
        return Weighting(partial(self.weights, job=job), pooled_metrics=pooled)

    def table_columns(self, groups: Collection[str], rules: Rules) -> Sequence[TableColumn]:
        """The columns of `compare --to` for reports with these groups. One without figures is left out."""
        return main_columns(groups)

    def summarise(
        self,
        benchmark: Benchmark[ItemT, AnswerT],
        outcomes: Callable[[], Iterator[Outcome]],
        job: ScoreJob[ScoreSettingsT],
    ) -> Summary:
        """Figures, notes, charts and tables beyond the means. `outcomes()` starts a fresh pass."""
        return Summary()

    def differences_from_paper(
        self, benchmark: Benchmark[ItemT, AnswerT], job: ScoreJob[ScoreSettingsT]
    ) -> dict[str, str]:
        """Why the score does not compare with the paper's, by items, prompt, frames, decoding, renderer or scorer."""
        return {"scorer": "the suite does not say how a paper scored these items"}

    def draw(
        self,
        benchmark: Benchmark[ItemT, AnswerT],
        item: ItemT,
        answer: AnswerT | None,
        prediction: PredictionT | None,
        job: ScoreJob[ScoreSettingsT],
    ) -> Exhibit:
        """One item for a report or the viewer, with its evidence and the prediction where they are given."""
        records = {"Item": item, "Truth": answer, "Prediction": prediction}
        facts = [
            (label, encode(record).decode()[:2000])
            for label, record in records.items()
            if record is not None
        ]
        return Exhibit(item.id, facts)

    def input_replay(
        self, benchmark: Benchmark[ItemT, AnswerT], run: RunManifest | None
    ) -> InputReplay[ItemT, PredictionT]:
        """Tells the viewer and reports which pictures and prompts the run's model was given."""
        return InputReplay()

    def origin_of_frames(self, benchmark: Benchmark[ItemT, AnswerT], item: ItemT) -> Caveat | None:
        """For an item whose pictures could be taken for photographs, and are none."""
        return None

    def gist(
        self, case: Case[ItemT, AnswerT, PredictionT], job: ScoreJob[ScoreSettingsT]
    ) -> object:
        """What the prediction answers, without how it is put. Two runs disagree where this differs.

        In a participant copy, the case has no answer.
        """
        return case.prediction and msgspec.structs.replace(case.prediction, id="", error=None)

    def table_cells(self, case: Case[ItemT, AnswerT, PredictionT]) -> TableCells:
        """For `export --to csv`. By default, the fields of those names where the records have them."""
        truth = case.answer.answer
        return TableCells(
            question=getattr(case.item, "question", None),
            answer=truth if isinstance(truth, str | int | float) else None,
            response=getattr(case.prediction, "response", None),
        )

    def objects_named(self, answer: AnswerT) -> Collection[str]:
        """The ids of the objects that the item's text and options stand for."""
        return ()

    def labels_of(
        self, benchmark: Benchmark[ItemT, AnswerT], item: ItemT, evidence: Mapping[str, object]
    ) -> dict[int, str]:
        """Instance id -> category, for the objects of the item's scene that a corrections file may change."""
        return {}
