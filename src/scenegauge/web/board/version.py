"""All that a board's figures rest on, as one digest. Only figures of one version are ranked together."""

import hashlib
from importlib.metadata import entry_points

from scenegauge.benchmark.code_version import code_version
from scenegauge.benchmark.folder import ANSWERS, Benchmark
from scenegauge.benchmark.suite import Suite, suite_of
from scenegauge.core.arrays import IntArray
from scenegauge.core.jsonio import to_plain
from scenegauge.core.release import VERSION
from scenegauge.core.seeding import digest_of


def _distributions(suite: Suite) -> dict[str, str]:
    """The version of each package that brings this suite or a kind of answer."""
    points = [
        *entry_points(group="scenegauge.suites", name=suite.name),
        *entry_points(group="scenegauge.answer_kinds"),
    ]
    return {point.dist.name: point.dist.version for point in points if point.dist}


def board_version(benchmark: Benchmark) -> str:
    suite = suite_of(benchmark)
    manifest = benchmark.manifest
    with (benchmark.folder / ANSWERS).open("rb") as stream:
        answers = hashlib.file_digest(stream, "sha256").hexdigest()
    content = [benchmark.id, answers, manifest.places, manifest.notes]
    scorer = [VERSION, suite.scorer_version, code_version(suite), _distributions(suite)]
    settings = [manifest.rules, to_plain(suite.score_settings(manifest.rules))]
    return digest_of(content, scorer, settings)


def contest_version(benchmark: Benchmark, scored_rows: IntArray) -> str:
    """The same, with the items that are scored."""
    return digest_of(board_version(benchmark), scored_rows.tolist())
