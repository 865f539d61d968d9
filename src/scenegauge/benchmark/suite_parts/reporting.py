"""What a suite may add to scoring, to reports and to the viewer."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Generic, cast

from typing_extensions import TypeVar

from scenegauge.benchmark.exhibits import Exhibit, Metric, Summary, TableCells
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import ScoreJob, Submission
from scenegauge.benchmark.records import AnswerT, Case, ItemT, Outcome, PredictionT
from scenegauge.core.jsonio import encode
from scenegauge.core.settings import Rules, Settings

ScoreSettingsT = TypeVar("ScoreSettingsT", bound=Settings, default=Settings)


class Reporting(Generic[ItemT, AnswerT, PredictionT, ScoreSettingsT]):
    metrics: Sequence[Metric]
    costly_scoring: bool = False  # scoring is worth spreading over workers
    # Raise it when the same predictions would get other figures, so that boards score theirs again.
    scorer_version: int = 1

    def metrics_under(self, rules: Rules) -> Sequence[Metric]:
        """The metrics with the headline of those rules first."""
        return self.metrics

    def score_settings(self, rules: Rules) -> ScoreSettingsT:
        """The named set of settings for `score`."""
        return cast(ScoreSettingsT, Settings())

    def read_submission(
        self, paths: Sequence[Path], benchmark: Benchmark[ItemT, AnswerT]
    ) -> Submission[PredictionT] | None:
        """Read predictions in a published format; None if they are in none, and our own is tried."""
        return None

    def weights(
        self, strata: Collection[str], job: ScoreJob[ScoreSettingsT]
    ) -> Mapping[str, float]:
        """The weight of each stratum that is present. Zero leaves one out of the overall figure."""
        return dict.fromkeys(strata, 1.0)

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

    def table_cells(self, case: Case[ItemT, AnswerT, PredictionT]) -> TableCells:
        """For `export --to csv`. By default, the fields of those names where the records have them."""
        truth = case.answer.answer
        return TableCells(
            question=getattr(case.item, "question", None),
            answer=truth if isinstance(truth, str | int | float) else None,
            response=getattr(case.prediction, "response", None),
        )

    def labels_of(
        self, benchmark: Benchmark[ItemT, AnswerT], item: ItemT, evidence: Mapping[str, object]
    ) -> dict[int, str]:
        """Instance id -> category, for the objects of the item's scene that a corrections file may change."""
        return {}
