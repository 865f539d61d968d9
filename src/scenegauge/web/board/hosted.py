"""A benchmark as the leaderboard hosts it, and the state that all routes share."""

import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from scenegauge.benchmark.exhibits import Metric
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import ScoreJob
from scenegauge.benchmark.suite import open_benchmark, suite_of
from scenegauge.core.atomic import atomic_path
from scenegauge.core.jsonio import parse_json
from scenegauge.core.ledger import STATE
from scenegauge.core.seeding import digest_of
from scenegauge.pipeline.entrants import has_entrants
from scenegauge.pipeline.execution.staleness import state_of
from scenegauge.pipeline.export import export
from scenegauge.pipeline.handouts import secret
from scenegauge.pipeline.scope import chosen_splits
from scenegauge.web.board.settings import BoardSettings
from scenegauge.web.board.storage import Storage
from scenegauge.web.board.version import board_version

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


def _ranked_metrics(benchmark: Benchmark) -> list[Metric]:
    metrics = suite_of(benchmark).metrics_under(benchmark.manifest.rules)
    return [metric for metric in metrics if not metric.is_aside]


def metric_signs(benchmark: Benchmark) -> dict[str, int]:
    """Metric -> the factor that makes a lower figure the better one. The headline is first."""
    metrics = _ranked_metrics(benchmark)
    return {metric.name: -1 if metric.higher_is_better else 1 for metric in metrics}


def blind_models(benchmark: Benchmark) -> list[str]:
    """Those whose best is the floor."""
    if not has_entrants(benchmark, score_job(benchmark)):
        return []
    return [f"baseline:{each.name}" for each in suite_of(benchmark).blind_entrants()]


class Board:
    def __init__(self, folder: Path, storage: Storage) -> None:
        self.benchmark = open_benchmark(folder)
        self.benchmark.require_answers()
        self.name = re.sub(r"[^\w.-]+", "-", folder.name, flags=re.ASCII).strip(".-") or "board"
        self.suite = suite_of(self.benchmark)
        self.version = board_version(self.benchmark)
        self.metrics = _ranked_metrics(self.benchmark)
        self.signs = metric_signs(self.benchmark)
        self.blind_models = blind_models(self.benchmark)
        families = sorted(set(split_families(self.benchmark).values()) - {ALL})
        if len(families) > 1:
            self.families = [ALL, *families]
        else:
            self.families = [ALL]
        # With another secret the copy has other ids, and the host would not know those of the old one.
        content = digest_of(state_of(self.benchmark.folder), secret().hex())
        self.download = storage.folder / "downloads" / f"{self.name}-{content}.zip"
        if not self.download.exists():
            self._pack(storage.folder)
        with zipfile.ZipFile(self.download) as archive:
            copy = parse_json(archive.read(f"{self.name}/benchmark.json"), self.download)
        self.download_id = copy["id"]
        self.items = copy["counts"]["items"]
        self.truth_public = copy["truth_public"]

    def _pack(self, scratch: Path) -> None:
        """The participant copy is the only part of a benchmark that any route serves."""
        with TemporaryDirectory(dir=scratch) as home, atomic_path(self.download) as target:
            export(self.benchmark.folder, "participant", Path(home, self.name))
            with zipfile.ZipFile(target, "w") as archive:
                for path in sorted(Path(home).rglob("*")):
                    if STATE in path.relative_to(home).parts:
                        continue
                    if path.suffix.startswith(".json"):
                        packing = zipfile.ZIP_DEFLATED
                    else:
                        packing = zipfile.ZIP_STORED
                    archive.write(path, path.relative_to(home), packing)


@dataclass(frozen=True)
class Leaderboard:
    boards: Mapping[str, Board]
    storage: Storage
    settings: BoardSettings
    address: str
