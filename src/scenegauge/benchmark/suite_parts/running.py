"""What a suite may say about its models."""

from collections.abc import Collection, Mapping, Sequence
from typing import Generic, cast

from typing_extensions import TypeVar

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import Trained, TrainJob
from scenegauge.benchmark.predictor import ModelSpec, RunSettings
from scenegauge.benchmark.records import AnswerT, ItemT
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import JsonObject
from scenegauge.core.settings import Rules

ModelSettingsT = TypeVar("ModelSettingsT", bound=RunSettings, default=RunSettings)


class Running(Generic[ItemT, AnswerT, ModelSettingsT]):
    name: str
    baselines: Sequence[str] = ()  # the names that `baseline:NAME` accepts
    # Passed over by `run` and `score` unless asked for.
    training_splits: Collection[str] = ("train",)
    takes_models_of: Collection[str] = ()  # other suites whose trained models it runs
    # To the settings of a baseline that is run for its figures alone, as for a floor or a board.
    figures_only_changes: Mapping[str, object] = {}

    def run_settings(self, rules: Rules) -> ModelSettingsT:
        """The named set of settings for `run`."""
        return cast(ModelSettingsT, RunSettings())

    def model_settings(self, rules: Rules, model: ModelSpec) -> JsonObject:
        """The usual values that this model has in place of those of `run_settings`."""
        return {}

    def shown_media(self, item: ItemT) -> Sequence[str]:
        """The files and folders that a model is shown for an item. When they change, its answers no longer count."""
        return item.media

    def train(self, benchmark: Benchmark[ItemT, AnswerT], job: TrainJob) -> Trained:
        raise ScenegaugeError(f"the {self.name} suite has no model to train")

    def plan_training(self, benchmark: Benchmark[ItemT, AnswerT], job: TrainJob) -> JsonObject:
        """For `train --dry-run`: the work, and the memory that it would take."""
        raise ScenegaugeError(
            f"--dry-run estimates the memory of fine-tuning, which the {self.name} suite does not do"
        )
