"""`build`: a benchmark or a training set from scenes."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from scenegauge.benchmark.jobs import BuildJob
from scenegauge.benchmark.manifests import BenchmarkManifest
from scenegauge.benchmark.suite import Suite, open_benchmark, suites
from scenegauge.core.errors import InputError, ScenegaugeError, unknown_name
from scenegauge.core.ledger import STATE
from scenegauge.core.settings import check_rules, recorded, resolve
from scenegauge.pipeline.arguments import checked, with_flags
from scenegauge.pipeline.assembling import assemble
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
from scenegauge.pipeline.execution.made_from import record_path
from scenegauge.pipeline.execution.output import Request, claim, is_outside
from scenegauge.pipeline.execution.scenewise import fingerprint_sources, released_digests, scene_versions
from scenegauge.pipeline.execution.workers import Workers
from scenegauge.pipeline.released_builds import keep_released_build
from scenegauge.pipeline.thinning import check_splits, shares_of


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
        if record_path(path).exists() and not any(path.glob("*.json")):
            raise InputError(path, "the command that writes this folder has not finished; run it again")
    return paths


@checked
def build(
    suite: str,
    inputs: Paths,
    output: PathLike,
    *,
    tasks: Names = None,
    per_scene: int | None = None,
    total: int | None = None,
    seed: int | None = None,
    split: Mapping[str, float] | Names = None,
    exclude: Paths = (),
    balance: bool | None = None,
    corrections: Paths = (),
    templates: PathLike | None = None,
    frames: int | None = None,
    rules: str = "corrected",
    config: PathLike | None = None,
    settings: Changes = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> Result:
    """Make a benchmark or a training set from scenes, raw datasets or generated scenes.

    `split` gives shares of places, as {"test": 0.2} or "test=0.2"; `exclude` names benchmarks whose places are left
    out. Of several `corrections`, a later file has the last word.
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
    files = existing_paths(corrections)
    corrections_file = files[0] if len(files) == 1 else files or None
    changes = with_flags(
        settings, balance=balance, corrections_file=corrections_file, templates_file=templates, frames=frames
    )
    values = resolve(chosen.build_settings(check_rules(rules)), optional_path(config), changes)
    target = Path(output).resolve()
    scratch = target / STATE / "work" / "scratch"
    seed = chosen.default_seed(check_rules(rules)) if seed is None else seed
    splits = check_splits(split if isinstance(split, Mapping) else shares_of(name_list(split)))
    job = BuildJob(values, check_rules(rules), seed, target, scratch, names, per_scene, total, mix, splits)
    sources = chosen.find_scenes(paths, job)
    if not sources:
        is_empty = paths[0].is_dir() and not any(paths[0].iterdir())
        raise InputError(paths[0], "the folder is empty" if is_empty else f"no scene for the {suite} suite found")
    job = replace(job, scene_count=len(sources))
    plain, named = recorded(values)
    plain["selection"] = {"tasks": names, "per_scene": per_scene, "total": total, "mix": mix, "splits": splits}
    plain["selection"]["excluded_benchmarks"] = [other.id for other in others]
    scenes = fingerprint_sources(sources)
    digests = {name: each.content for name, each in (scenes | named).items()}
    manifest = BenchmarkManifest(suite=suite, rules=job.rules, seed=seed, settings=plain, inputs=digests)
    asked = {"suite": suite, "rules": rules, "seed": seed, "settings": plain}
    released = partial(released_digests, sources, values)
    request = Request("build", asked, scenes | named, paths, released, by_plugin=is_outside(chosen))
    keep_released_build(target)
    with claim(target, request, overwrite) as folder:
        result = folder.finished(str(output))
        if result is None:
            scratch.mkdir(exist_ok=True)
            with Workers(workers, scheduler) as pool:
                manifest = assemble(
                    chosen, job, sources, manifest, scene_versions(scenes, named), excluded, folder, pool
                )
            counts = manifest.counts | {"skipped": sum(sum(each.values()) for each in manifest.skipped.values())}
            if "shortfall" in manifest.notes:
                counts["shortfall"] = manifest.notes["shortfall"]
            result = Result(command="build", output=str(output), counts=counts, failures=manifest.failures)
            folder.finish(result)
    return msgspec.structs.replace(result, next=first_run(chosen, output))


def first_run(suite: Suite[Any, Any, Any], benchmark: PathLike) -> str:
    return command_line("run", benchmark, "--model", f"baseline:{suite.baselines[0]}", "-o", "run")
