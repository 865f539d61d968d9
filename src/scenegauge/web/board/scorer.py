"""Scoring one submission, in a process of its own with a limit on memory."""

import os
import resource
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from scenegauge.benchmark import runs
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import ScoreJob
from scenegauge.benchmark.line_index import ABSENT
from scenegauge.benchmark.records import Outcome
from scenegauge.benchmark.statistics import Tally
from scenegauge.benchmark.suite import open_benchmark, suite_of
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import JsonObject, write_json
from scenegauge.core.limits import MEGABYTE
from scenegauge.pipeline.execution.workers import start_worker
from scenegauge.pipeline.item_digests import ASKED
from scenegauge.pipeline.outcomes import Scoring
from scenegauge.pipeline.participant import shareable_rows
from scenegauge.pipeline.predictions import Predictions, read_predictions
from scenegauge.pipeline.run import run
from scenegauge.pipeline.scope import chosen_splits
from scenegauge.web.board.hosted import ALL, split_families

_OUT_OF_MEMORY = "Scoring needed more memory than this site allows."


def without_paths(message: str, upload: Path, benchmark: Benchmark) -> str:
    """An error as its uploader may see it."""
    for path, name in (
        (f"{upload}/", ""),
        (upload, "the upload"),
        (benchmark.folder, "the benchmark"),
    ):
        message = message.replace(str(path), name)
    return "".join(each if each.isprintable() else " " for each in message[:1000])


def read_upload(benchmark: Benchmark, folder: Path, scratch: Path) -> Predictions:
    """The predictions of an upload, set against every item that an entry has to answer.

    An uploaded `run.json` is not trusted to say which items, rules or paths apply.
    """
    files = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    made_on = [
        runs.read_run_manifest(path.parent).benchmark_id
        for path in files
        if path.name == runs.MANIFEST
    ]
    predictions = [path for path in files if path.name not in (runs.MANIFEST, ASKED, *runs.REPORTS)]
    found = read_predictions(benchmark, predictions, scratch, copy_id=next(iter(made_on), None))
    if found.copy_rows is None and any(each != benchmark.id for each in made_on):
        raise ScenegaugeError(
            "This run was made on another benchmark. Download this board's, and run on that."
        )
    rows = benchmark.index.rows(chosen_splits(benchmark))
    if found.copy_rows is not None:
        rows = np.intersect1d(rows, found.copy_rows)
    if (found.lines.offsets[rows] == ABSENT).all():
        raise ScenegaugeError("The upload answers none of the items that are scored.")
    return replace(found, rows=rows)


def _outcomes(
    benchmark: Benchmark, source: str, scratch: Path
) -> Iterator[tuple[str, int, Outcome]]:
    if source.startswith("baseline:"):
        run(benchmark.folder, source, scratch / "run", workers=1)
        found = read_predictions(benchmark, [scratch / "run"], scratch)
        # On the items that participants get, so that the figures compare.
        found = replace(found, rows=np.intersect1d(found.rows, shareable_rows(benchmark)))
    else:
        found = read_upload(benchmark, Path(source), scratch)
    suite = suite_of(benchmark)
    rules = benchmark.manifest.rules
    for scene, rows, outcomes in Scoring(
        suite, found, ScoreJob(suite.score_settings(rules), rules), scratch
    ).scenes():
        yield from ((scene, row, outcome) for row, outcome in zip(rows, outcomes, strict=True))


def score_entry(benchmark: Benchmark, source: str, scratch: Path) -> JsonObject:
    """Figures by split family and by group. Nothing about a single item is kept."""
    suite = suite_of(benchmark)
    rules = benchmark.manifest.rules
    family_of = split_families(benchmark)
    by_family = Tally()
    by_group = Tally()
    statuses: dict[str, Counter[str]] = defaultdict(Counter)
    for scene, row, outcome in _outcomes(benchmark, source, scratch):
        families = tuple({ALL, family_of[benchmark.index.split[row]]})
        by_family.add(scene, outcome.stratum, families, outcome.values)
        by_group.add(scene, outcome.stratum, outcome.groups[:1], outcome.values)
        for family in families:
            statuses[family][outcome.status] += 1
    weights = partial(suite.weights, job=ScoreJob(suite.score_settings(rules), rules))
    order = [metric.name for metric in suite.metrics]
    entries = {
        family: {
            "metrics": metrics,
            "statuses": statuses[family],
            "partial": "missing" in statuses[family],
        }
        for family, metrics in by_family.estimates(weights, order).groups.items()
        if set(statuses[family]) != {"missing"}
    }
    signs = {metric.name: -1 if metric.higher_is_better else 1 for metric in suite.metrics}
    return {
        "families": entries,
        "groups": by_group.estimates(weights, order).groups,
        "signs": signs,
    }


def main(parent: str, folder: str, source: str, scratch: str, memory_mb: str) -> None:
    start_worker(int(parent))
    benchmark = open_benchmark(folder)
    allowed = resource.getrlimit(resource.RLIMIT_DATA)
    answer: JsonObject
    try:
        resource.setrlimit(resource.RLIMIT_DATA, (int(memory_mb) * MEGABYTE, allowed[1]))
        answer = {"result": score_entry(benchmark, source, Path(scratch))}
    except MemoryError:
        answer = {"error": _OUT_OF_MEMORY}
    except ScenegaugeError as error:
        is_memory = "MemoryError" in str(error)
        answer = {
            "error": _OUT_OF_MEMORY
            if is_memory
            else without_paths(str(error), Path(source), benchmark)
        }
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, allowed)
    write_json(Path(scratch) / "answer.json", answer)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
