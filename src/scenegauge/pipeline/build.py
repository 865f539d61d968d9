"""`build`: candidates from each scene, one selection among them all, then each scene's media."""

import os
import sys
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from scenegauge.benchmark.jobs import BuildJob, Selection
from scenegauge.benchmark.manifests import BenchmarkManifest
from scenegauge.benchmark.records import Candidate
from scenegauge.benchmark.suite import Suite, open_benchmark, suites
from scenegauge.benchmark.writing import ENTRIES, lines_of, nested_counts, write_benchmark
from scenegauge.core.arrays import IntArray
from scenegauge.core.errors import InputError, ScenegaugeError, unknown_name
from scenegauge.core.notices import collected_warnings, warn
from scenegauge.core.seeding import digest_of
from scenegauge.core.settings import check_rules, recorded, resolve
from scenegauge.core.sources import SceneSource
from scenegauge.pipeline.common import (
    Changes,
    Names,
    PathLike,
    Paths,
    Result,
    command_line,
    existing_paths,
    name_list,
    optional_path,
)
from scenegauge.pipeline.output import STATE, claim
from scenegauge.pipeline.pool import DiskPool, Shelf, pack
from scenegauge.pipeline.scenewise import digest_sources, for_each_scene
from scenegauge.pipeline.thinning import check_splits, scene_spans, split_places, thin
from scenegauge.pipeline.workers import Workers

_BETWEEN = b"\0"  # parts items from answers in a scene's result; JSON never holds it


@dataclass(slots=True)
class _Pick:
    """The kept candidates of one task in one scene, and the item fields that the selection sets for each."""

    shelf: Shelf
    positions: IntArray
    fields: dict[str, list[str | None]] = field(default_factory=dict)


def _make_candidates(suite: Suite[Any, Any, Any], job: BuildJob[Any], source: SceneSource[Any]) -> bytes:
    return pack(suite.candidates(source, job), job.tasks)


def _finish_scene(suite: Suite[Any, Any, Any], job: BuildJob[Any], task: tuple[SceneSource[Any], list[_Pick]]) -> bytes:
    source, picks = task
    kept = {}
    for pick in picks:
        for number, (order, candidate) in enumerate(pick.shelf.read(suite, pick.positions.tolist())):
            item = msgspec.structs.replace(candidate.item, **{name: each[number] for name, each in pick.fields.items()})
            kept[order] = Candidate(item, candidate.answer, candidate.hints)
    final = suite.finish_scene(source, [kept[order] for order in sorted(kept)], job)
    return lines_of(each.item for each in final) + _BETWEEN + lines_of(each.answer for each in final)


def _picks(pool: DiskPool, selection: Selection, job: BuildJob[Any]) -> dict[str, list[_Pick]]:
    picks: dict[str, list[_Pick]] = defaultdict(list)
    for task, counts in pool.counts.items():
        for scene, span in scene_spans(counts):
            pick = _Pick(pool.shelves[task][scene], np.flatnonzero(selection.keep[task][span]))
            for name, values in (("split", selection.splits.get(task)), ("fold", selection.folds.get(task))):
                if values is not None:
                    chosen = (values[span.start + position] for position in pick.positions)
                    pick.fields[name] = [None if value is None else sys.intern(str(value)) for value in chosen]
            if len(pick.positions):
                picks[scene].append(pick)
    if job.splits and picks:
        split_of = split_places((pool.places[scene] for scene in picks), job.splits, job.seed)
        for scene, each in picks.items():
            for pick in each:
                pick.fields["split"] = [split_of[pool.places[scene]]] * len(pick.positions)
    return {scene: picks[scene] for scene in pool.places if scene in picks}


def _tasks_and_mix(suite: Suite[Any, Any, Any], tasks: Names) -> tuple[tuple[str, ...], dict[str, float]]:
    """`a,b` names tasks; `a=3,b=1` also gives their weights in `--total`."""
    weights: dict[str, float] = {}
    given = name_list(tasks)
    for entry in given:
        name, _, weight = (part.strip() for part in entry.partition("="))
        name = suite.task_aliases.get(name, name)
        if suite.tasks() and name not in suite.tasks():
            raise unknown_name(f"{suite.name} task", name, suite.tasks())
        try:
            weights[name] = float(weight or 1)
        except ValueError:
            weights[name] = 0
        if not 0 < weights[name] < float("inf"):
            raise ScenegaugeError(f"the weight of {name} must be a number above 0, not {weight!r}")
    return tuple(sorted(weights)), dict(sorted(weights.items())) if any("=" in entry for entry in given) else {}


def _inputs_of(suite: Suite[Any, Any, Any], inputs: Paths) -> list[Path]:
    paths = existing_paths(inputs)
    if not paths and suite.default_input_env and os.environ.get(suite.default_input_env):
        paths = existing_paths(os.environ[suite.default_input_env])
    if not paths:
        or_variable = f", or set {suite.default_input_env}" if suite.default_input_env else ""
        raise ScenegaugeError(f"name the scenes to build from{or_variable}")
    for path in paths:
        if (path / STATE / "job.json").exists() and not any(path.glob("*.json")):
            raise InputError(path, "the command that writes this folder has not finished; run it again")
    return paths


def _nothing_kept(skipped: Counter[tuple[str, str]], failures: Mapping[str, str]) -> ScenegaugeError:
    reasons: Counter[str] = Counter()
    for (_, reason), count in skipped.items():
        reasons[reason] += count
    why = ", ".join(f"{reason} ({count})" for reason, count in (+reasons).most_common(6)) or "no candidates"
    failed = f"; {len(failures)} scenes failed, the first with: {next(iter(failures.values()))}" if failures else ""
    return ScenegaugeError(f"these scenes give no item; skipped for {why}{failed}")


def _assemble(
    suite: Suite[Any, Any, Any],
    job: BuildJob[Any],
    sources: Sequence[SceneSource[Any]],
    manifest: BenchmarkManifest,
    excluded: set[str],
    workers: Workers,
) -> BenchmarkManifest:
    work, by_name = job.scratch.parent, {source.id: source for source in sources}
    places = {source.id: source.place or source.id for source in sources}
    settings_files = [digest for name, digest in manifest.inputs.items() if name not in by_name]
    versions = {scene: digest_of(manifest.inputs[scene], settings_files) for scene in by_name}
    made = for_each_scene("candidates", partial(_make_candidates, suite, job), by_name, versions, work, workers)
    pool = DiskPool(suite, made, places, workers)
    with collected_warnings() as warnings:
        selection = suite.select(pool, job)
    shortfall = thin(pool, selection, job, excluded)
    warnings += [f"{count:,} items short of --total ({task})" for task, count in shortfall.items()]
    picks = _picks(pool, selection, job)
    skipped = pool.skipped + selection.skipped
    if not picks:
        for file in made.files.values():
            file.unlink()  # nothing here is worth resuming, and other settings should not need --overwrite
        raise _nothing_kept(skipped, made.failures)
    warnings += [
        f"no item of the task {task} was kept; benchmark.json counts the reasons"
        for task in job.tasks
        if task not in pool.counts or not selection.keep[task].any()
    ]
    for message in warnings:
        warn(message)
    versions = {
        scene: digest_of(versions[scene], [(pick.positions.tolist(), pick.fields) for pick in each])
        for scene, each in picks.items()
    }
    tasks = {scene: (by_name[scene], each) for scene, each in picks.items()}
    final = for_each_scene(
        "media", partial(_finish_scene, suite, job), tasks, versions, work, workers, set(made.warnings)
    )
    notes = selection.notes | selection.public_notes | ({"shortfall": shortfall} if shortfall else {})
    manifest = msgspec.structs.replace(
        manifest,
        skipped=nested_counts(skipped),
        failures=made.failures | final.failures,
        warnings=list(dict.fromkeys([*made.warnings, *warnings, *final.warnings])),
        places=places,
        notes=notes,
        public_notes=list(selection.public_notes),
        media_root=str(selection.media_root) if selection.media_root else None,
    )
    halves = (final.read(scene).partition(_BETWEEN) for scene in final.files)
    return write_benchmark(job.output, ((items, answers) for items, _, answers in halves), manifest)


def build(
    suite: str,
    inputs: Paths,
    output: PathLike,
    *,
    tasks: Names = None,
    per_scene: int | None = None,
    total: int | None = None,
    seed: int | None = None,
    split: Mapping[str, float] | None = None,
    exclude: Paths = (),
    rules: str = "corrected",
    config: PathLike | None = None,
    settings: Changes = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> Result:
    """Make a benchmark or a training set from scenes, raw datasets or generated scenes.

    `split` gives shares of places, such as {"test": 0.2}; `exclude` names benchmarks whose places are left out.
    """
    chosen = suites.get(suite)
    paths = _inputs_of(chosen, inputs)
    names, mix = _tasks_and_mix(chosen, tasks)
    for flag, value in (("--per-scene", per_scene), ("--total", total)):
        if value is not None and value < 1:
            raise ScenegaugeError(f"{flag} must be at least 1, not {value}")
    if mix and total is None:
        raise ScenegaugeError("weights in --tasks share out --total, so give that too")
    others = [open_benchmark(path) for path in existing_paths(exclude)]
    excluded = {other.place_of(scene) for other in others for scene in other.index.scene.names}
    values = resolve(chosen.build_settings(check_rules(rules)), optional_path(config), settings)
    target = Path(output).resolve()
    scratch = target / STATE / "work" / "scratch"
    seed = chosen.default_seed(check_rules(rules)) if seed is None else seed
    splits = check_splits(split or {})
    job = BuildJob(values, check_rules(rules), seed, target, scratch, names, per_scene, total, mix, splits)
    sources = chosen.find_scenes(paths, job)
    if not sources:
        is_empty = paths[0].is_dir() and not any(paths[0].iterdir())
        raise InputError(paths[0], "the folder is empty" if is_empty else f"no scene for the {suite} suite found")
    job = replace(job, scene_count=len(sources))
    plain, named = recorded(values)
    plain["selection"] = {"tasks": names, "per_scene": per_scene, "total": total, "mix": mix, "splits": splits}
    plain["selection"]["excluded_benchmarks"] = [other.manifest.id for other in others]
    digests = digest_sources(sources) | named
    manifest = BenchmarkManifest(suite=suite, rules=job.rules, seed=seed, settings=plain, inputs=digests)
    request = {"command": "build", "suite": suite, "rules": rules, "seed": seed, "settings": plain}
    with claim(target, request, digests, overwrite, reads=paths, replaces=ENTRIES) as folder:
        result = folder.finished(str(output))
        if result is None:
            scratch.mkdir(exist_ok=True)
            with Workers(workers, scheduler) as pool:
                manifest = _assemble(chosen, job, sources, manifest, excluded, pool)
            counts = manifest.counts | {"skipped": sum(sum(each.values()) for each in manifest.skipped.values())}
            if "shortfall" in manifest.notes:
                counts["shortfall"] = manifest.notes["shortfall"]
            result = Result(command="build", output=str(output), counts=counts, failures=manifest.failures)
            folder.finish(result)
    return msgspec.structs.replace(result, next=first_run(chosen, output))


def first_run(suite: Suite[Any, Any, Any], benchmark: PathLike) -> str:
    return command_line("run", benchmark, "--model", f"baseline:{suite.baselines[0]}", "-o", "run")
