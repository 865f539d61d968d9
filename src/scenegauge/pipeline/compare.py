"""`compare`: paired differences between runs on the items that they share."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial, reduce

import msgspec
import numpy as np

from scenegauge.benchmark import runs
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.benchmark.predictor import PACE_SETTINGS
from scenegauge.benchmark.statistics import Estimates, Tally
from scenegauge.benchmark.suite import open_benchmark
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.notices import warn
from scenegauge.pipeline.arguments import checked
from scenegauge.pipeline.common import PathLike, Paths, existing_paths
from scenegauge.pipeline.execution.made_from import differing
from scenegauge.pipeline.outcomes import scoring
from scenegauge.pipeline.score import difference


class ComparedRun(msgspec.Struct, frozen=True):
    run: str
    model: str
    scores: Estimates
    difference: Estimates | None  # this run minus the first


class Comparison(msgspec.Struct, frozen=True):
    suite: str
    rules: str
    n: int
    runs: list[ComparedRun]
    warnings: list[str]


def _conditions(run: RunManifest) -> dict[str, object]:
    settings = {key: value for key, value in run.settings.items() if key not in PACE_SETTINGS}
    return {"rules": run.rules, **settings}


def _unlike(first: RunManifest, other: RunManifest) -> list[str]:
    found = differing(_conditions(first), _conditions(other))
    for name, ours, theirs in (("prompt", first.prompt, other.prompt), ("frames", first.frames, other.frames)):
        same_items = (first.splits, first.tasks, first.item_ids) == (other.splits, other.tasks, other.item_ids)
        if ours != theirs and None not in (ours, theirs) and (same_items or name == "prompt"):
            found.append(name)
    return found


@checked
def compare(runs_to_compare: Paths, *, benchmark: PathLike | None = None, rules: str | None = None) -> Comparison:
    """Each run against the first, all scored under one set of rules (the first run's by default)."""
    folders = existing_paths(runs_to_compare)
    if len(folders) < 2:
        raise ScenegaugeError("compare needs at least two different runs")
    manifests = [runs.read_run_manifest(folder) for folder in folders]
    home = benchmark or runs.benchmark_of(folders[0])
    if benchmark is None and not runs.benchmark_of(folders[0]).exists():
        raise InputError(folders[0], f"its benchmark is no longer at {home}; name it with --bench")
    opened = open_benchmark(home, manifests[0].media)
    warnings = [
        f"{folders[0].name} and {folder.name} were not run alike: {'; '.join(unlike)}"
        for folder, manifest in zip(folders[1:], manifests[1:], strict=True)
        if (unlike := _unlike(manifests[0], manifest))
    ]
    with ExitStack() as stack:
        works = [stack.enter_context(scoring(opened, [folder], rules or manifests[0].rules)) for folder in folders]
        warnings += [
            f"{folder.name}: {note}"
            for folder, work in zip(folders, works, strict=True)
            for note in work.predictions.notes
        ]
        shared = reduce(np.intersect1d, (work.predictions.rows for work in works))
        if not len(shared):
            raise ScenegaugeError("these runs have no item in common")
        if any(len(work.predictions.rows) > len(shared) for work in works):
            warnings.append(f"the runs cover different items; only the {len(shared):,} that all share are compared")
        works = [replace(work, predictions=replace(work.predictions, rows=shared)) for work in works]
        scores, gaps = [Tally() for _ in works], [Tally() for _ in works]
        for parts in zip(*(work.scenes() for work in works), strict=True):
            for (scene, _, outcomes), tally, gap in zip(parts, scores, gaps, strict=True):
                for outcome, base in zip(outcomes, parts[0][2], strict=True):
                    tally.add(scene, outcome.stratum, outcome.groups, outcome.values)
                    gap.add(scene, outcome.stratum, outcome.groups, difference(outcome, base))
    suite, job = works[0].suite, works[0].job
    order, weights = [metric.name for metric in suite.metrics], partial(suite.weights, job=job)
    for message in warnings:
        warn(message)
    compared = [
        ComparedRun(folder.name, manifest.model, tally.estimates(weights, order), gap.estimates(weights, order))
        for folder, manifest, tally, gap in zip(folders, manifests, scores, gaps, strict=True)
    ]
    compared[0] = msgspec.structs.replace(compared[0], difference=None)
    return Comparison(suite.name, job.rules, len(shared), compared, warnings)
