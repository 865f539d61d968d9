"""Entrants that try for a score without doing the task. A suite names them; floors and audits follow."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import ScoreJob
from scenegauge.benchmark.predictor import Predictor
from scenegauge.benchmark.records import AnswerT, ItemT, PredictionT
from scenegauge.benchmark.suite_parts.reporting import ScoreSettingsT


@dataclass(frozen=True, slots=True)
class Shortcut:
    name: str  # as in `baseline:NAME`
    description: str
    # The honest baseline whose output it tampers with, and which it must not beat.
    # With none it does without the sense under test, and so counts toward the floor.
    tampers_with: str | None = None


class Shortcuts(Generic[ItemT, AnswerT, PredictionT, ScoreSettingsT]):
    shortcuts: Sequence[Shortcut] = ()
    sense: str = "the picture"  # what the entrants of the floor do without
    # The baseline that the audit sets beside them, where one can do the task.
    honest_baseline: str | None = None
    floor_baseline: str | None = None  # a short way to name one entrant of the floor
    floor_is_text_only: bool = False  # it rests on the items and answers, and on no other file
    # Further groups of a report for an item, from what the first blind entrant scores on it.
    groups_by_floor: Callable[[Mapping[str, float]], tuple[str, ...]] | None = None

    @abstractmethod
    def shortcut_predictor(
        self, benchmark: Benchmark[ItemT, AnswerT], name: str, job: ScoreJob[ScoreSettingsT]
    ) -> Predictor[ItemT, PredictionT]:
        """A shortcut or an honest baseline. By default it is `baseline:NAME` with the usual settings."""

    def floor(
        self, benchmark: Benchmark[ItemT, AnswerT], job: ScoreJob[ScoreSettingsT]
    ) -> Predictor[ItemT, PredictionT] | None:
        """The model of `floor_baseline`. A suite that gives its own has it as the one entrant of its floor."""
        if self.floor_baseline is None:
            return None
        return self.shortcut_predictor(benchmark, self.floor_baseline, job)

    @property
    def has_own_floor(self) -> bool:
        return type(self).floor is not Shortcuts.floor

    def blind_entrants(self) -> list[Shortcut]:
        """Those whose best is the floor."""
        if self.has_own_floor:
            return [Shortcut(self.floor_baseline or "floor", "the suite's own floor")]
        blind = [each for each in self.shortcuts if each.tampers_with is None]
        if self.floor_baseline and self.floor_baseline not in {each.name for each in blind}:
            blind.append(Shortcut(self.floor_baseline, "the suite's own floor"))
        return blind
