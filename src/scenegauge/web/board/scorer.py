"""Scoring one submission, in a process of its own with a limit on memory."""

import os
import resource
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from scenegauge.benchmark import runs
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.line_index import ABSENT
from scenegauge.benchmark.records import Outcome
from scenegauge.benchmark.statistics import Tally, Weighting
from scenegauge.benchmark.suite import open_benchmark, suite_of
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import JsonObject, write_json
from scenegauge.core.limits import MEGABYTE
from scenegauge.pipeline.entrants import entrant_outcomes
from scenegauge.pipeline.execution.workers import start_worker
from scenegauge.pipeline.item_digests import ASKED
from scenegauge.pipeline.outcomes import Scoring
from scenegauge.pipeline.participant import shareable_rows
from scenegauge.pipeline.prediction_files import ReadOptions
from scenegauge.pipeline.predictions import Predictions, read_predictions
from scenegauge.pipeline.run import run
from scenegauge.pipeline.scope import chosen_splits
from scenegauge.web.board.hosted import ALL, blind_models, metric_signs, score_job, split_families
from scenegauge.web.board.version import board_version

REPLY = "reply.json"
_OUT_OF_MEMORY = "Scoring needed more memory than this site allows."


class ScorerReply(msgspec.Struct, frozen=True):
    """A result with the version that gave it, or else an error."""

    result: JsonObject | None = None
    version: str = ""
    error: str = ""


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
    if not files:
        raise ScenegaugeError("The uploaded files are missing from the site's data folder.")
    made_on = [
        runs.read_run_manifest(path.parent).benchmark_id
        for path in files
        if path.name == runs.MANIFEST
    ]
    predictions = [path for path in files if path.name not in (runs.MANIFEST, ASKED, *runs.REPORTS)]
    copy_id = next(iter(made_on), None)
    options = ReadOptions(is_upload=True)
    found = read_predictions(benchmark, predictions, scratch, copy_id=copy_id, options=options)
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
) -> Iterator[tuple[str, list[int], list[Outcome]]]:
    """Baselines are scored on the items that participants get, so that the figures compare."""
    job = score_job(benchmark)
    if not source.startswith("baseline:"):
        found = read_upload(benchmark, Path(source), scratch)
    elif source in blind_models(benchmark):
        held_out = benchmark.index.rows(chosen_splits(benchmark))
        rows = np.intersect1d(held_out, shareable_rows(benchmark))
        return entrant_outcomes(benchmark, job, source.removeprefix("baseline:"), rows)
    else:
        changes = suite_of(benchmark).figures_only_changes
        run(benchmark.folder, source, scratch / "run", settings=changes, workers=1)
        found = read_predictions(benchmark, [scratch / "run"], scratch)
        found = replace(found, rows=np.intersect1d(found.rows, shareable_rows(benchmark)))
    return Scoring(suite_of(benchmark), found, job, scratch).scenes()


def score_entry(benchmark: Benchmark, source: str, scratch: Path) -> JsonObject:
    """Figures by split family and by group. Nothing about a single item is kept."""
    family_of = split_families(benchmark)
    by_family = Tally()
    by_group = Tally()
    statuses: dict[str, Counter[str]] = defaultdict(Counter)
    for scene, rows, outcomes in _outcomes(benchmark, source, scratch):
        place = benchmark.place_of(scene)
        for row, outcome in zip(rows, outcomes, strict=True):
            families = tuple({ALL, family_of[benchmark.index.split[row]]})
            by_family.add(place, outcome.stratum, families, outcome.values)
            by_group.add(place, outcome.stratum, outcome.groups[:1], outcome.values)
            for family in families:
                statuses[family][outcome.status] += 1
    weighting = suite_of(benchmark).weighting(benchmark, score_job(benchmark))
    of_families = Weighting(weighting.weights, pooled_metrics=weighting.pooled_metrics)
    signs = metric_signs(benchmark)
    entries = {
        family: {
            "metrics": metrics,
            "statuses": statuses[family],
            "partial": "missing" in statuses[family],
        }
        for family, metrics in by_family.estimates(of_families, signs).groups.items()
        if set(statuses[family]) != {"missing"}
    }
    return {
        "families": entries,
        "groups": by_group.estimates(weighting, signs).groups,
        "signs": signs,
    }


def main(parent: str, folder: str, source: str, scratch: str, memory_mb: str) -> None:
    start_worker(int(parent))
    benchmark = open_benchmark(folder)
    # Its own, not the server's: the code or the answers may have changed since that started.
    version = board_version(benchmark)
    allowed = resource.getrlimit(resource.RLIMIT_DATA)
    try:
        resource.setrlimit(resource.RLIMIT_DATA, (int(memory_mb) * MEGABYTE, allowed[1]))
        reply = ScorerReply(score_entry(benchmark, source, Path(scratch)), version)
    except MemoryError:
        reply = ScorerReply(error=_OUT_OF_MEMORY)
    except ScenegaugeError as error:
        message = without_paths(str(error).replace(f"{scratch}/", ""), Path(source), benchmark)
        if "MemoryError" in str(error):
            message = _OUT_OF_MEMORY
        reply = ScorerReply(error=message)
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, allowed)
    write_json(Path(scratch) / REPLY, reply)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
