"""The interface of a suite. The pipeline, reports, viewer and leaderboard know suites only through it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Generic

from scenegauge.benchmark.exhibits import Exhibit, Metric, Summary
from scenegauge.benchmark.folder import Benchmark, read_benchmark_manifest
from scenegauge.benchmark.jobs import (
    AuditJob,
    BuildJob,
    Demo,
    Exporter,
    Findings,
    Imported,
    ImportJob,
    Pool,
    RunJob,
    ScoreJob,
    Selection,
    Submission,
    Trained,
    TrainJob,
)
from scenegauge.benchmark.predictor import Predictor, RunSettings
from scenegauge.benchmark.records import AnswerT, Candidate, Case, ItemT, Outcome, PredictionT, Skip
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.registry import Registry
from scenegauge.core.settings import Rules, Settings
from scenegauge.core.sources import SceneSource


class Suite(ABC, Generic[ItemT, AnswerT, PredictionT]):
    """A stateless object. `candidates`, `finish_scene`, `predictor` and `score_scene` may run in worker processes."""

    name: str
    item_type: type[ItemT]
    answer_type: type[AnswerT]
    prediction_type: type[PredictionT]
    metrics: Sequence[Metric]  # the headline first
    baselines: Sequence[str]
    demo: Demo
    default_input_env: str | None = None  # the variable that names the input when `build` is given none
    floor_baseline: str | None = None  # the baseline that a leaderboard marks as the blind floor
    task_aliases: Mapping[str, str] = {}  # other published names that `--tasks` accepts
    training_splits: Collection[str] = ("train",)  # passed over by `run` and `score` unless asked for
    costly_scoring: bool = False  # scoring is worth spreading over workers
    audits_scenes: bool = False  # its audit reads `--scenes`
    self_reported: bool = False  # predictions cannot be checked from a file, as in a closed loop

    # Building

    @abstractmethod
    def build_settings(self, rules: Rules) -> Settings:
        """The named set of settings for `build`."""

    def default_seed(self, rules: Rules) -> int:
        """The seed of a build that is given none."""
        return 0

    @abstractmethod
    def tasks(self) -> Sequence[str]:
        """The names that `--tasks` accepts; empty if they depend on the input. Other tasks' candidates are dropped."""

    @abstractmethod
    def find_scenes(self, inputs: Sequence[Path], job: BuildJob[Any]) -> Sequence[SceneSource[Any]]:
        """The scenes under `inputs`, in the order that the benchmark will have. Nothing may be written yet."""

    @abstractmethod
    def candidates(self, source: SceneSource[Any], job: BuildJob[Any]) -> Iterable[Candidate[ItemT, AnswerT] | Skip]:
        """Everything that one scene could contribute. If this raises, that scene alone is listed as failed."""

    def select(self, pool: Pool[ItemT, AnswerT], job: BuildJob[Any]) -> Selection:
        """Choose among the candidates of all scenes."""
        return Selection()

    def finish_scene(
        self, source: SceneSource[Any], kept: list[Candidate[ItemT, AnswerT]], job: BuildJob[Any]
    ) -> list[Candidate[ItemT, AnswerT]]:
        """Write the media of one scene's kept candidates, and return them in their final form and order."""
        return kept

    def finish_revised_scene(
        self,
        source: SceneSource[Any],
        kept: list[Candidate[ItemT, AnswerT]],
        spare: list[Candidate[ItemT, AnswerT]],
        job: BuildJob[Any],
    ) -> Sequence[Candidate[ItemT, AnswerT] | Skip]:
        """In place of `finish_scene` for the scenes of `Selection.revised`, with the candidates that were not kept."""
        return self.finish_scene(source, kept, job)

    def import_benchmark(self, job: ImportJob) -> Imported[ItemT, AnswerT] | None:
        """Read a published benchmark; None if `job.path` is not in a format of this suite."""
        return None

    # Running

    def run_settings(self, rules: Rules) -> RunSettings:
        """The named set of settings for `run`."""
        return RunSettings()

    @abstractmethod
    def predictor(self, benchmark: Benchmark[ItemT, AnswerT], job: RunJob[Any]) -> Predictor[ItemT, PredictionT]: ...

    def shown_media(self, item: ItemT) -> Sequence[str]:
        """The files and folders that a model is shown for an item. When they change, its answers no longer count."""
        return item.media

    def train(self, benchmark: Benchmark[ItemT, AnswerT], job: TrainJob) -> Trained:
        raise ScenegaugeError(f"the {self.name} suite has no model to train")

    # Scoring

    def score_settings(self, rules: Rules) -> Settings:
        """The named set of settings for `score`."""
        return Settings()

    def read_submission(
        self, paths: Sequence[Path], benchmark: Benchmark[ItemT, AnswerT]
    ) -> Submission[PredictionT] | None:
        """Read predictions in a published format; None if they are in none, and our own is tried."""
        return None

    @abstractmethod
    def score_scene(
        self,
        benchmark: Benchmark[ItemT, AnswerT],
        cases: Sequence[Case[ItemT, AnswerT, PredictionT]],
        job: ScoreJob[Any],
    ) -> Iterable[Outcome]:
        """One outcome per case, in order. Any status but `ok` counts against the model.

        A malformed prediction raises `ScenegaugeError` naming the item and field; the pipeline adds the file.
        """

    def weights(self, strata: Collection[str], job: ScoreJob[Any]) -> Mapping[str, float]:
        """The weight of each stratum that is present. Zero leaves one out of the overall figure."""
        return dict.fromkeys(strata, 1.0)

    def floor(self, benchmark: Benchmark[ItemT, AnswerT], job: ScoreJob[Any]) -> Predictor[ItemT, PredictionT] | None:
        """The model that never looks, whose score every report shows beside the model's."""
        return None

    def summarise(
        self, benchmark: Benchmark[ItemT, AnswerT], outcomes: Callable[[], Iterator[Outcome]], job: ScoreJob[Any]
    ) -> Summary:
        """Figures, notes, charts and tables beyond the means. `outcomes()` starts a fresh pass."""
        return Summary()

    @abstractmethod
    def differences_from_paper(self, benchmark: Benchmark[ItemT, AnswerT], job: ScoreJob[Any]) -> dict[str, str]:
        """Why the score does not compare with the paper's, by items, prompt, frames, decoding, renderer or scorer."""

    @abstractmethod
    def draw(
        self,
        benchmark: Benchmark[ItemT, AnswerT],
        item: ItemT,
        answer: AnswerT | None,
        prediction: PredictionT | None,
        job: ScoreJob[Any],
    ) -> Exhibit:
        """One item for a report or the viewer, with its evidence and the prediction where they are given."""

    def labels_of(
        self, benchmark: Benchmark[ItemT, AnswerT], item: ItemT, evidence: Mapping[str, Any]
    ) -> dict[int, str]:
        """Instance id -> category, for the objects of the item's scene that a corrections file may change."""
        return {}

    # Checking and sharing

    def audit(self, benchmark: Benchmark[ItemT, AnswerT], job: AuditJob) -> Iterable[Findings]:
        """Checks beyond the overlap with another benchmark, which every suite gets."""
        return ()

    def substance(self, benchmark: Benchmark[ItemT, AnswerT], item: ItemT) -> object:
        """JSON that is equal for two items of one place and task that ask the same thing."""
        return item.id

    def exporters(self) -> Mapping[str, Exporter]:
        """Formats for `export --to`, beyond `participant` and `csv`."""
        return {}

    def participant_items(self, benchmark: Benchmark[ItemT, AnswerT], items: Sequence[ItemT]) -> Sequence[ItemT]:
        """Those of one scene's items that give away no other's answer, with any telling field blanked.

        Ids stay as they are, and are made opaque afterwards. Only the files in an item's `media` are copied.
        """
        return items

    def split_family(self, split: str) -> str:
        """The leaderboard on which a split counts, beside the one for all splits."""
        return split

    def truth_is_public(self, benchmark: Benchmark[ItemT, AnswerT]) -> bool:
        """Whether participants can find the answers: in a public dataset, or in other items."""
        return benchmark.manifest.imported is not None


suites: Registry[Suite[Any, Any, Any]] = Registry("suite", "scenegauge.suites")


def open_benchmark(folder: str | PathLike[str], media: str | PathLike[str] | None = None) -> Benchmark[Any, Any]:
    """Open a folder that `build` or `import` wrote. `media` finds media that it only refers to."""
    suite = suites.get(read_benchmark_manifest(Path(folder)).suite)
    return Benchmark(Path(folder), suite.item_type, suite.answer_type, Path(media) if media else None)
