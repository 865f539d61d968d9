"""`run`: put a benchmark's items to a model, keeping each answer as it arrives."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec

from scenegauge.benchmark import runs
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import RunJob
from scenegauge.benchmark.line_index import ABSENT
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.benchmark.predictor import PACE_SETTINGS, ModelSpec, Predictor
from scenegauge.benchmark.records import Prediction
from scenegauge.benchmark.suite import open_benchmark, suites
from scenegauge.core.arrays import IntArray
from scenegauge.core.errors import InputError, ScenegaugeError, unknown_name
from scenegauge.core.garbage import rare_collections
from scenegauge.core.jsonio import write_json
from scenegauge.core.notices import warn
from scenegauge.core.progress import progress
from scenegauge.core.reading import digest_path
from scenegauge.core.settings import check_rules, recorded, resolve
from scenegauge.pipeline.asking import ask_here, ask_in_workers
from scenegauge.pipeline.common import Changes, Names, PathLike, Result, command_line, name_list, optional_path
from scenegauge.pipeline.output import OutputFolder, claim
from scenegauge.pipeline.scope import chosen_splits, chunks, limited
from scenegauge.pipeline.workers import Workers


def _model_inputs(spec: ModelSpec, benchmark: Benchmark[Any, Any], rows: IntArray) -> tuple[dict[str, str], list[str]]:
    """The digest of a model that lies on disk, and what a report must say about it."""
    if spec.kind == "py":
        files = [Path(name) for name in (spec.name, spec.name.rpartition(":")[0]) if Path(name).is_file()]
        return {"model": digest_path(files[0])[:16]} if files else {}, []
    if spec.kind != "trained":
        return {}, []
    trained = spec.manifest()
    if trained.suite.partition("-")[0] != benchmark.manifest.suite.partition("-")[0]:
        warn(f"{spec.name} was trained for the {trained.suite} suite, not for {benchmark.manifest.suite}")
    seen = {benchmark.place_of(scene) for scene in benchmark.index.scene.counts(rows)} & set(trained.trained_on)
    notes = [f"The model was trained on {len(seen)} of the places that it is tested on."] if seen else []
    return {"model": digest_path(Path(spec.name) / "model.json")[:16]}, notes


def _without_secrets(settings: dict[str, Any]) -> dict[str, Any]:
    if not settings.get("base_url"):
        return settings
    url = urlsplit(settings["base_url"])
    return settings | {"base_url": url._replace(netloc=url.netloc.rpartition("@")[2], query="").geturl()}


def _described(manifest: RunManifest, predictor: Predictor[Any, Any]) -> RunManifest:
    notes = dict(predictor.describe())
    prompt, frames = notes.pop("prompt", manifest.prompt), notes.pop("frames", manifest.frames)
    return msgspec.structs.replace(manifest, prompt=prompt, frames=frames, notes=manifest.notes | notes)


def _resume_from(folder: Path, manifest: RunManifest) -> RunManifest:
    """Carry over what the earlier part of a run recorded. Its limit may grow, which wastes nothing."""
    if not runs.is_run(folder):
        return manifest
    earlier = runs.read_run_manifest(folder)
    if manifest.limit is not None and (earlier.limit is None or manifest.limit < earlier.limit):
        raise InputError(folder, "holds a run over more items than --limit; choose another folder, or add --overwrite")
    if earlier.settings.get("base_url") != manifest.settings.get("base_url"):
        warn(f"{folder} was begun against {earlier.settings.get('base_url')}; its answers from there are kept")
    frames = earlier.frames
    if isinstance(frames, dict) and isinstance(manifest.frames, dict):
        frames = frames | manifest.frames
    return msgspec.structs.replace(manifest, frames=frames, notes=earlier.notes | manifest.notes)


def _has_answers(folder: OutputFolder) -> bool:
    path = folder.path / runs.PREDICTIONS
    return path.exists() and path.stat().st_size > 0


def _ask(
    benchmark: Benchmark[Any, Any],
    predictor: Predictor[Any, Any],
    job: RunJob[Any],
    rows: IntArray,
    journal: runs.Journal,
    workers: Workers,
) -> int:
    """Ask for what is missing or failed, and return how many items that was."""
    waiting = rows[journal.tidy(drop_failed=True).offsets[rows] == ABSENT]
    scenes = [each for _, each in chunks(benchmark, waiting)]
    if scenes:
        for name in runs.REPORTS:
            (job.output / name).unlink(missing_ok=True)
    with journal.appending(), progress("run", len(rows), len(rows) - len(waiting)) as advance:

        def keep(predictions: Sequence[Prediction]) -> None:
            journal.append(predictions)
            advance(len(predictions))

        if predictor.distributable:
            with workers:
                ask_in_workers(benchmark, predictor, job, scenes, workers, keep)
        else:
            batches = (batch for each in scenes for batch in predictor.batches(benchmark.items_at(each)))
            # Other models may leave cycles that hold a GPU's memory.
            with rare_collections() if job.model.kind == "baseline" else nullcontext():
                ask_here(benchmark, predictor, batches, keep)
    journal.tidy(drop_failed=False)
    return len(waiting)


def run(
    benchmark: PathLike,
    model: PathLike,
    output: PathLike | None = None,
    *,
    split: Names = None,
    tasks: Names = None,
    limit: int | None = None,
    base_url: str | None = None,
    media: PathLike | None = None,
    seed: int = 0,
    dry_run: bool = False,
    rules: str | None = None,
    config: PathLike | None = None,
    settings: Changes = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> Result:
    """Run a model on every split but those for training. The same call again asks only for what is missing or failed.

    `rules` defaults to the benchmark's. `dry_run` counts the work and needs no `output`.
    """
    opened = open_benchmark(benchmark, optional_path(media))
    suite, spec = suites.get(opened.manifest.suite), ModelSpec.parse(os.fspath(model))
    if spec.kind == "baseline" and spec.name not in suite.baselines:
        raise unknown_name(f"{suite.name} baseline", spec.name, suite.baselines)
    if output is None and not dry_run:
        raise ScenegaugeError("name the run's folder with -o")
    chosen_rules = check_rules(rules or opened.manifest.rules)
    changes = {**(settings or {}), **({"base_url": base_url} if base_url else {})}
    values = resolve(suite.run_settings(chosen_rules), optional_path(config), changes)
    splits, names = chosen_splits(opened, name_list(split)), sorted(name_list(tasks))
    every = opened.index.rows(splits, names)
    rows = limited(opened, every, limit)
    if not len(rows):
        raise InputError(benchmark, "has no item in those splits and tasks")
    job = RunJob(spec, values, chosen_rules, seed, Path(output or "run").resolve())
    predictor = suite.predictor(opened, job)
    planned: Counter[str] = Counter()
    with rare_collections():
        for _, each in chunks(opened, rows):
            planned.update(predictor.check(opened.items_at(each)))
    if dry_run:
        counts: dict[str, Any] = {"items": len(rows), **planned}
        return Result(command="run", output="", counts=counts, notes=["Dry run: nothing was sent or written."])
    if scheduler and not predictor.distributable:
        warn(f"{spec} runs in this process; --scheduler serves only models that need nothing but a CPU")
    plain, inputs = recorded(values)
    model_digest, cautions = _model_inputs(spec, opened, rows)
    for caution in cautions:
        warn(caution)
    manifest = RunManifest(
        suite=suite.name,
        rules=chosen_rules,
        seed=seed,
        model=os.fspath(model),
        settings=_without_secrets(plain),
        inputs=inputs | model_digest,
        benchmark=os.path.relpath(opened.folder, job.output),
        benchmark_id=opened.manifest.id,
        media=str(opened.media_root) if media else None,
        splits=splits,
        tasks=names,
        limit=limit if len(rows) < len(every) else None,
        item_ids=[opened.index.ids[row] for row in rows] if len(rows) < len(every) else None,
        counts={"items": len(rows)},
        notes={"cautions": cautions} if cautions else {},
    )
    request = {"command": "run", "benchmark": opened.manifest.id, "model": str(spec), "rules": chosen_rules}
    shaping = {key: value for key, value in plain.items() if key not in PACE_SETTINGS}
    more = {"seed": seed, "splits": splits, "tasks": names, "settings": shaping}
    entries = (runs.MANIFEST, runs.PREDICTIONS, *runs.REPORTS)
    with claim(
        job.output,
        request | more,
        inputs,
        overwrite,
        reads=[opened.folder],
        replaces=entries,
        worth_keeping=_has_answers,
    ) as folder:
        _check_same_model(folder.path, manifest)
        manifest = _resume_from(folder.path, _described(manifest, predictor))
        write_json(folder.path / runs.MANIFEST, manifest)
        journal = runs.Journal(folder.path, opened.index)
        asked = _ask(opened, predictor, job, rows, journal, Workers(workers, scheduler))
        counts = {"items": len(rows), "statuses": dict(sorted(journal.statuses.items()))}
        manifest = _described(manifest, predictor) if asked else manifest
        write_json(folder.path / runs.MANIFEST, msgspec.structs.replace(manifest, counts=counts))
    notes = [f"{len(rows) - asked:,} answers were kept from before."] if asked < len(rows) else []
    if splits and not split:
        notes.append("Training items were passed over; `--split all` includes them.")
    if journal.failures:
        notes.append("The same command asks again for the failed items only.")
    if opened.has_answers:
        following = command_line("score", benchmark, output or "")
    else:
        following = command_line("submit", output or "", "--server", "URL")
    counts["asked"] = asked
    return Result(
        command="run", output=str(output), counts=counts, failures=journal.failures, notes=notes, next=following
    )


def _check_same_model(folder: Path, manifest: RunManifest) -> None:
    """Answers of a model whose file has since changed are not passed off as the new one's, unless some had failed."""
    if not runs.is_run(folder):
        return
    earlier = runs.read_run_manifest(folder)
    if earlier.inputs.get("model") == manifest.inputs.get("model"):
        return
    statuses = earlier.counts.get("statuses")
    if statuses is not None and "failed" not in statuses:
        raise InputError(folder, "was run before the model's file changed; choose another folder, or add --overwrite")
    warn(f"the model's file has changed since {folder} was begun; the answers that it already has are kept")
