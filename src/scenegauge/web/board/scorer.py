"""Scoring one submission, in a process of its own with a limit on memory."""

import os
import signal
import sys
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.records import Outcome
from scenegauge.benchmark.statistics import Tally, Weighting
from scenegauge.benchmark.suite import open_benchmark, suite_of
from scenegauge.core.arrays import IntArray
from scenegauge.core.errors import ScenegaugeError, describe
from scenegauge.core.jsonio import JsonObject, read_typed, write_json
from scenegauge.pipeline.entrants import entrant_outcomes
from scenegauge.pipeline.item_digests import ItemDigests, item_digests
from scenegauge.pipeline.outcomes import Scoring
from scenegauge.pipeline.predictions import read_predictions
from scenegauge.pipeline.run import run
from scenegauge.pipeline.scope import chunks
from scenegauge.web.board.contest import Contest
from scenegauge.web.board.editions import keep_edition
from scenegauge.web.board.hosted import (
    ALL,
    blind_models,
    metric_signs,
    ranked_metrics,
    score_job,
    split_families,
)
from scenegauge.web.board.memory_limit import memory_limit
from scenegauge.web.board.reading import Upload, read_upload
from scenegauge.web.board.telling import SITE_FAULT, is_site_fault, traced, without_paths
from scenegauge.web.board.version import contest_version

REQUEST = "request.json"
REPLY = "reply.json"
_OUT_OF_MEMORY = "Scoring needed more memory than this site allows."

_Scenes = Iterator[tuple[str, list[int], list[Outcome]]]


class ScorerRequest(msgspec.Struct, frozen=True):
    benchmark: str
    source: str  # an upload's folder, or `baseline:NAME`
    contest: Contest
    is_first_try: bool
    memory_mb: int


class ScorerReply(msgspec.Struct, frozen=True):
    """A result with the version that gave it, or else an error."""

    result: JsonObject | None = None
    version: str = ""
    error: str = ""  # for the entry's page
    for_host: str = ""  # the whole cause, where the page may not have it


def _baseline_outcomes(benchmark: Benchmark, model: str, rows: IntArray, scratch: Path) -> _Scenes:
    job = score_job(benchmark)
    if model in blind_models(benchmark):
        return entrant_outcomes(benchmark, job, model.removeprefix("baseline:"), rows)
    suite = suite_of(benchmark)
    run(benchmark.folder, model, scratch / "run", settings=suite.figures_only_changes, workers=1)
    found = read_predictions(benchmark, [scratch / "run"], scratch)
    return Scoring(suite, replace(found, rows=rows), job, scratch).scenes()


def _upload_outcomes(upload: Upload, scratch: Path) -> _Scenes:
    benchmark = upload.predictions.benchmark
    job = score_job(benchmark)
    scenes = Scoring(suite_of(benchmark), upload.predictions, job, scratch).scenes()
    for _, rows in chunks(benchmark, upload.predictions.rows):
        try:
            scene = next(scenes)
        except ScenegaugeError as error:
            if "MemoryError" in str(error):
                raise MemoryError from None
            raise traced(upload, job, rows)  # noqa: B904 (it brings its own cause)
        yield scene


def _figures(benchmark: Benchmark, scenes: _Scenes) -> JsonObject:
    """By split family, and within each by group. Nothing about a single item is kept."""
    family_of = split_families(benchmark)
    by_family = Tally()
    by_group: dict[str, Tally] = defaultdict(Tally)
    statuses: dict[str, Counter[str]] = defaultdict(Counter)
    for scene, rows, outcomes in scenes:
        place = benchmark.place_of(scene)
        for row, outcome in zip(rows, outcomes, strict=True):
            families = tuple({ALL, family_of[benchmark.index.split[row]]})
            by_family.add(place, outcome.stratum, families, outcome.values)
            for family in families:
                by_group[family].add(place, outcome.stratum, outcome.groups[:1], outcome.values)
                statuses[family][outcome.status] += 1
    weighting = suite_of(benchmark).weighting(benchmark, score_job(benchmark))
    of_families = Weighting(weighting.weights, pooled_metrics=weighting.pooled_metrics)
    signs = metric_signs(benchmark)
    entries = {
        family: {
            "metrics": metrics,
            "groups": by_group[family].estimates(weighting, signs).groups,
            "statuses": statuses[family],
            "partial": "missing" in statuses[family],
        }
        for family, metrics in by_family.estimates(of_families, signs).groups.items()
        if set(statuses[family]) != {"missing"}
    }
    return {
        "families": entries,
        "groups": entries.get(ALL, {}).get("groups", {}),
        "signs": signs,
        "decimals": {metric.name: metric.decimals for metric in ranked_metrics(benchmark)},
    }


def score_entry(
    benchmark: Benchmark,
    source: str,
    scratch: Path,
    contest: Contest | None = None,
    digests: ItemDigests | None = None,
    is_first_try: bool = False,
) -> JsonObject:
    """Uploads and baselines are scored on the same items. Without a contest, those are all that are asked."""
    contest = contest or Contest.of_one(keep_edition(benchmark, scratch))
    digests = digests or item_digests(benchmark, benchmark.index.rows())
    if source.startswith("baseline:"):
        rows = contest.scored_rows(digests)
        return _figures(benchmark, _baseline_outcomes(benchmark, source, rows, scratch))
    upload = read_upload(benchmark, contest, digests, Path(source), scratch)
    if is_first_try:
        upload.refuse_if_unsure()
    result = _figures(benchmark, _upload_outcomes(upload, scratch))
    return result | {"not_asked": upload.not_asked + upload.unsure, "surplus": upload.surplus}


def _refusal(error: Exception, request: ScorerRequest) -> ScorerReply:
    upload = Path(request.source)
    if isinstance(error, MemoryError) or "MemoryError" in str(error):
        return ScorerReply(error=_OUT_OF_MEMORY)
    is_baseline = request.source.startswith("baseline:")
    if is_baseline or not isinstance(error, ScenegaugeError) or is_site_fault(error, upload):
        return ScorerReply(error=SITE_FAULT, for_host=describe(error))
    folders = [Path(request.benchmark), *(Path(each.folder) for each in request.contest.served)]
    for_host = ""
    if error.__cause__ and not isinstance(error.__cause__, ScenegaugeError):
        for_host = describe(error.__cause__)
    return ScorerReply(error=without_paths(str(error), upload, folders), for_host=for_host)


def reply_to(request: ScorerRequest, scratch: Path) -> ScorerReply:
    try:
        benchmark = open_benchmark(request.benchmark)
        digests = item_digests(benchmark, benchmark.index.rows())
        # Its own, not the server's: the code or the benchmark may have changed since that started.
        version = contest_version(benchmark, request.contest.scored_rows(digests))
        with memory_limit(request.memory_mb):
            result = score_entry(
                benchmark, request.source, scratch, request.contest, digests, request.is_first_try
            )
    except Exception as error:
        return _refusal(error, request)
    return ScorerReply(result, version)


def _leave_with_the_site() -> None:
    """The site holds our standard input open while it lives. On Windows, a parent's process id does not tell."""
    lifeline = os.dup(0)
    # Windows cannot load a library while standard input itself is being read.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def wait() -> None:
        os.read(lifeline, 1)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def main(scratch: Path) -> None:
    _leave_with_the_site()
    # Standard output and Ctrl-C are the site's.
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    write_json(scratch / REPLY, reply_to(read_typed(scratch / REQUEST, ScorerRequest), scratch))
    os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
