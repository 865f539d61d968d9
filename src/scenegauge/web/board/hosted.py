"""A benchmark as the leaderboard hosts it, and the state that all routes share."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from scenegauge.benchmark.exhibits import Metric
from scenegauge.benchmark.folder import ITEMS, Benchmark
from scenegauge.benchmark.jobs import ScoreJob
from scenegauge.benchmark.suite import suite_of
from scenegauge.core.files import file_version
from scenegauge.pipeline.entrants import has_entrants
from scenegauge.pipeline.participant import disguise_of
from scenegauge.pipeline.scope import chosen_splits
from scenegauge.web.board.contest import Contest
from scenegauge.web.board.downloads import Download
from scenegauge.web.board.naming import Offer
from scenegauge.web.board.settings import BoardSettings
from scenegauge.web.board.storage import Storage
from scenegauge.web.board.tables import StoredBoard
from scenegauge.web.board.version import contest_version

ALL = "all"


def split_families(benchmark: Benchmark) -> dict[str, str]:
    """Held-out split -> its family."""
    suite = suite_of(benchmark)
    return {
        split: suite.split_family(split)
        for split in chosen_splits(benchmark) or benchmark.index.split.names
    }


def score_job(benchmark: Benchmark) -> ScoreJob:
    """A board scores under its benchmark's rules."""
    rules = benchmark.manifest.rules
    return ScoreJob(suite_of(benchmark).score_settings(rules), rules)


def ranked_metrics(benchmark: Benchmark) -> list[Metric]:
    metrics = suite_of(benchmark).metrics_under(benchmark.manifest.rules)
    return [metric for metric in metrics if not metric.is_aside]


def metric_signs(benchmark: Benchmark) -> dict[str, int]:
    """Metric -> the factor that makes a lower figure the better one. The headline is first."""
    metrics = ranked_metrics(benchmark)
    return {metric.name: -1 if metric.higher_is_better else 1 for metric in metrics}


def blind_models(benchmark: Benchmark) -> list[str]:
    """Those whose best is the floor."""
    if not has_entrants(benchmark, score_job(benchmark)):
        return []
    return [f"baseline:{each.name}" for each in suite_of(benchmark).blind_entrants()]


class Board:
    def __init__(
        self, offer: Offer, stored: StoredBoard, contest: Contest, download: Download
    ) -> None:
        benchmark = offer.benchmark
        self.key = stored.key
        self.name = offer.name
        self.title = offer.title
        self.former_names = stored.former_names
        self.benchmark = benchmark
        self.suite = suite_of(benchmark)
        self.edition = offer.edition
        self.contest = contest
        self.download = download
        self.scored_rows = contest.scored_rows(offer.edition.digests)
        # Those that the download asks, and that some entries were not asked.
        self.unscored_items = len(offer.edition.asked_ids) - len(self.scored_rows)
        self.version = contest_version(benchmark, self.scored_rows)
        self.metrics = ranked_metrics(benchmark)
        self.signs = metric_signs(benchmark)
        self.blind_models = blind_models(benchmark)
        family_of = split_families(benchmark)
        scored_splits = benchmark.index.split.counts(self.scored_rows)
        families = sorted({family_of[split] for split in scored_splits} - {ALL})
        if len(families) > 1:
            self.families = [ALL, *families]
        else:
            self.families = [ALL]
        self._items_version = file_version(benchmark.folder / ITEMS)

    @cached_property
    def scored_ids(self) -> list[str]:
        """As the download has them. They are sorted, since the benchmark's own order can tell."""
        disguise = disguise_of(self.benchmark)
        return sorted(disguise(self.benchmark.index.ids[row]) for row in self.scored_rows)

    def is_rebuilt(self) -> bool:
        """Whether the folder has changed under the running site."""
        items = self.benchmark.folder / ITEMS
        return not items.is_file() or file_version(items) != self._items_version


@dataclass(frozen=True)
class Leaderboard:
    boards: Mapping[str, Board]  # by name
    storage: Storage
    settings: BoardSettings
    address: str

    @cached_property
    def by_key(self) -> dict[str, Board]:
        return {board.key: board for board in self.boards.values()}

    def board_called(self, name: str) -> Board | None:
        """A former name still leads to its board, until another takes it."""
        renamed = (board for board in self.boards.values() if name in board.former_names)
        return self.boards.get(name) or next(renamed, None)
