"""`build`: a benchmark or a training set from scenes."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec

from scenegauge.benchmark.folder import ANSWERS, ITEMS, Benchmark
from scenegauge.benchmark.jobs import BuildJob
from scenegauge.benchmark.manifests import BenchmarkManifest
from scenegauge.benchmark.suite import Suite, open_benchmark, suites
from scenegauge.core.errors import InputError, ScenegaugeError, unknown_name
from scenegauge.core.fingerprints import Fingerprint, Fingerprints
from scenegauge.core.jsonio import JsonObject, to_plain
from scenegauge.core.ledger import STATE
from scenegauge.core.settings import (
    Settings,
    check_rules,
    named_paths,
    recorded,
    resolve,
    with_changes,
)
from scenegauge.core.sources import SceneSource
from scenegauge.pipeline.arguments import checked
from scenegauge.pipeline.assembling import BuildNotes, assemble
from scenegauge.pipeline.built_from import record_origin, warn_of_unused_corrections
from scenegauge.pipeline.common import (
    Changes,
    Names,
    PathLike,
    Paths,
    Result,
    command_line,
    existing_paths,
    name_list,
    setting_changes,
)
from scenegauge.pipeline.execution.made_from import former_settings, record_path
from scenegauge.pipeline.execution.output import Request, claim, is_outside
from scenegauge.pipeline.execution.scenewise import (
    fingerprint_sources,
    released_digests,
    scene_versions,
)
from scenegauge.pipeline.execution.workers import Workers
from scenegauge.pipeline.released_builds import keep_released_build
from scenegauge.pipeline.thinning import check_splits, shares_of
from scenegauge.questions.corrections import files_of
from scenegauge.questions.selection import QuestionSettings


def _weight(name: str, text: str) -> float:
    try:
        weight = float(text or 1)
    except ValueError:
        weight = 0
    if not 0 < weight < float("inf"):
        raise ScenegaugeError(f"the weight of {name} must be a number above 0, not {text!r}")
    return weight


def _tasks_and_mix(suite: Suite, tasks: Names) -> tuple[tuple[str, ...], dict[str, float]]:
    """`a,b` names tasks; `a=3,b=1` also gives their weights in `--total`. A group's is that of each member."""
    weights: dict[str, float] = {}
    given = name_list(tasks)
    for entry in given:
        name, _, weight = (part.strip() for part in entry.partition("="))
        name = suite.task_aliases.get(name, name)
        known = [*suite.tasks(), *suite.task_groups]
        if known and name not in known:
            raise unknown_name(f"{suite.name} task", name, known)
        if name in suite.task_groups:  # a member's own weight stands
            weights = dict.fromkeys(suite.task_groups[name], _weight(name, weight)) | weights
        else:
            weights[name] = _weight(name, weight)
    names = tuple(sorted(weights))
    if not any("=" in entry for entry in given):
        return names, {}
    return names, {name: weights[name] for name in names}


def _inputs_of(suite: Suite, inputs: Paths) -> list[Path]:
    paths = existing_paths(inputs)
    if not paths and suite.default_input_env and os.environ.get(suite.default_input_env):
        paths = existing_paths(os.environ[suite.default_input_env])
    if not paths:
        or_variable = ""
        if suite.default_input_env:
            or_variable = f", or set {suite.default_input_env}"
        raise ScenegaugeError(f"name the scenes to build from{or_variable}")
    for path in paths:
        if record_path(path).exists() and not any(path.glob("*.json")):
            raise InputError(
                path, "the command that writes this folder has not finished; run it again"
            )
    return paths


def _check_sizes(per_scene: int | None, total: int | None, mix: Mapping[str, float]) -> None:
    for flag, value in (("--per-scene", per_scene), ("--total", total)):
        if value is not None and value < 1:
            raise ScenegaugeError(f"{flag} must be at least 1, not {value}")
    if mix and total is None:
        raise ScenegaugeError("weights in --tasks share out --total, so give that too")


def _corrections_setting(corrections: Paths) -> Path | list[Path] | None:
    files = existing_paths(corrections)
    if len(files) == 1:
        return files[0]
    return files or None


def _find_scenes(suite: Suite, paths: list[Path], job: BuildJob) -> Sequence[SceneSource]:
    sources = suite.find_scenes(paths, job)
    if sources:
        return sources
    if paths[0].is_dir() and not any(paths[0].iterdir()):
        raise InputError(paths[0], "the folder is empty")
    raise InputError(paths[0], f"no scene for the {suite.name} suite found")


def _selection_settings(job: BuildJob, excluded: Sequence[Benchmark]) -> JsonObject:
    return {
        "tasks": job.tasks,
        "per_scene": job.per_scene,
        "total": job.total,
        "mix": job.mix,
        "splits": job.splits,
        "excluded_benchmarks": [other.id for other in excluded],
    }


def _borrowed_questions(settings: Settings) -> dict[str, Fingerprint]:
    """Of a benchmark under `--templates` only these count, and not the reports that are written into it."""
    folder = named_paths(to_plain(settings)).get("templates_file")
    if folder is None or not (folder / ITEMS).is_file():
        return {}
    with Fingerprints() as fingerprints:
        return {"templates_file": fingerprints.bounded([folder / ITEMS, folder / ANSWERS])}


def _result(manifest: BenchmarkManifest, output: PathLike) -> Result:
    skipped = sum(sum(reasons.values()) for reasons in manifest.skipped.values())
    counts = manifest.counts | {"skipped": skipped} | BuildNotes.of(manifest.notes).as_json()
    return Result(command="build", output=str(output), counts=counts, failures=manifest.failures)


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
    confirmed_only: bool = False,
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
    out. Of several `corrections`, a later file has the last word, and `confirmed_only` keeps to the objects that they
    confirm. `templates` is a TOML file or, indoors, an imported benchmark whose wording is taken.
    """
    chosen = suites.get(suite)
    paths = _inputs_of(chosen, inputs)
    names, mix = _tasks_and_mix(chosen, tasks)
    _check_sizes(per_scene, total, mix)
    others = [open_benchmark(path) for path in existing_paths(exclude)]
    excluded = {other.place_of(scene) for other in others for scene in other.index.scene.names}
    changes = setting_changes(
        config,
        settings,
        balance=balance,
        corrections_file=_corrections_setting(corrections),
        confirmed_only=confirmed_only or None,
        templates_file=templates,
        frames=frames,
    )
    usual = chosen.build_settings(check_rules(rules))
    former = former_settings(Path(output), usual, overwrite)
    usual = with_changes(usual, former)
    values = resolve(usual, changes)
    target = Path(output).resolve()
    scratch = target / STATE / "work" / "scratch"
    if seed is None:
        seed = chosen.default_seed(check_rules(rules))
    if not isinstance(split, Mapping):
        split = shares_of(name_list(split))
    splits = check_splits(split)
    job = BuildJob(
        values, check_rules(rules), seed, target, scratch, names, per_scene, total, mix, splits
    )
    sources = _find_scenes(chosen, paths, job)
    job = replace(job, scene_count=len(sources))
    plain, named = recorded(values)
    named |= _borrowed_questions(values)
    plain["selection"] = _selection_settings(job, others)
    scenes = fingerprint_sources(sources)
    digests = {name: each.content for name, each in (scenes | named).items()}
    manifest = BenchmarkManifest(
        suite=suite, rules=job.rules, seed=seed, settings=plain, inputs=digests
    )
    asked = {"suite": suite, "rules": rules, "seed": seed, "settings": plain}
    released = partial(released_digests, sources, values)
    request = Request(
        "build",
        asked,
        scenes | named,
        [*paths, *filter(Path.is_dir, named_paths(to_plain(values)).values())],
        released,
        by_plugin=is_outside(chosen),
        usual_settings=usual,
        former=former,
    )
    keep_released_build(target)
    with claim(target, request, overwrite) as folder:
        result = folder.finished(str(output))
        if result is None:
            scratch.mkdir(exist_ok=True)
            versions = scene_versions(scenes, named)
            with Workers(workers, scheduler) as pool:
                manifest = assemble(
                    chosen, job, sources, manifest, versions, excluded, folder, pool
                )
                has_spare_core = pool.has_processes
            result = folder.finish(_result(manifest, output), has_spare_core)
    if isinstance(values, QuestionSettings):
        files = files_of(values.corrections_file)
        record_origin(target, paths, files)
        warn_of_unused_corrections(paths, files)
    return msgspec.structs.replace(result, next=first_run(chosen, output))


def first_run(suite: Suite, benchmark: PathLike) -> str:
    model = "MODEL"
    if suite.baselines:
        model = f"baseline:{suite.baselines[0]}"
    return command_line("run", benchmark, "--model", model, "-o", "run")
