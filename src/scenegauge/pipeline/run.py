"""`run`: put a benchmark's items to a model, keeping each answer as it arrives."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from scenegauge.benchmark import runs
from scenegauge.benchmark.folder import ANSWERS, Benchmark
from scenegauge.benchmark.jobs import RunJob
from scenegauge.benchmark.line_index import ABSENT
from scenegauge.benchmark.manifests import RunManifest, RunNotes
from scenegauge.benchmark.predictor import ModelSpec, Predictor, RunSettings
from scenegauge.benchmark.records import Prediction
from scenegauge.benchmark.suite import Suite, open_benchmark, suite_of
from scenegauge.core.arrays import IntArray
from scenegauge.core.errors import InputError, ScenegaugeError, unknown_name
from scenegauge.core.fingerprints import Fingerprints
from scenegauge.core.garbage_collection import rare_collections
from scenegauge.core.jsonio import JsonObject
from scenegauge.core.notices import warn
from scenegauge.core.progress import progress
from scenegauge.core.settings import Settings, changed_names, check_rules, recorded, resolve
from scenegauge.pipeline.arguments import checked
from scenegauge.pipeline.common import (
    Changes,
    Names,
    PathLike,
    Result,
    command_line,
    name_list,
    optional_path,
    setting_changes,
)
from scenegauge.pipeline.execution.output import OutputFolder, Request, claim, is_outside
from scenegauge.pipeline.execution.predicting import ask_here, ask_in_workers
from scenegauge.pipeline.execution.staleness import mark_stale, remove_reports
from scenegauge.pipeline.execution.workers import Workers
from scenegauge.pipeline.item_digests import (
    AskedItems,
    build_of,
    item_digests,
    own_media_state,
    write_asked,
)
from scenegauge.pipeline.model_watch import ModelWatch, digests_of
from scenegauge.pipeline.resuming import TRUTH, Models, resumed
from scenegauge.pipeline.scope import chosen_splits, chosen_tasks, chunks, limited


def _cautions(spec: ModelSpec, benchmark: Benchmark, rows: IntArray) -> list[str]:
    """What a report must say about a trained model."""
    if spec.kind != "trained":
        return []
    trained = spec.manifest()
    if trained.suite not in (benchmark.manifest.suite, *suite_of(benchmark).takes_models_of):
        warn(
            f"{spec.name} was trained for the {trained.suite} suite, not for {benchmark.manifest.suite}"
        )
    tested_on = {benchmark.place_of(scene) for scene in benchmark.index.scene.counts(rows)}
    seen = tested_on & set(trained.trained_on)
    if not seen:
        return []
    return [f"The model was trained on {len(seen)} of the places that it is tested on."]


def _without_secrets(settings: Settings) -> Settings:
    if not isinstance(settings, RunSettings) or not settings.base_url:
        return settings
    url = urlsplit(settings.base_url)
    bare = url._replace(netloc=url.netloc.rpartition("@")[2], query="")
    return msgspec.structs.replace(settings, base_url=bare.geturl())


def _described(manifest: RunManifest, predictor: Predictor) -> RunManifest:
    notes = dict(predictor.describe())
    prompt = notes.pop("prompt", manifest.prompt)
    frames = notes.pop("frames", manifest.frames)
    return msgspec.structs.replace(
        manifest, prompt=prompt, frames=frames, notes=manifest.notes | notes
    )


def _has_answers(folder: OutputFolder) -> bool:
    path = folder.path / runs.PREDICTIONS
    return path.exists() and path.stat().st_size > 0


def _refuse_ignored(benchmark: Benchmark, predictor: Predictor, job: RunJob) -> None:
    suite = suite_of(benchmark)
    for name in changed_names(job.settings, suite.run_settings(job.rules)):
        if name in predictor.needless:
            warn(f"the setting {name} changes nothing, since {job.model} looks at no picture")
        elif name in predictor.ignores:
            raise ScenegaugeError(
                f"the setting {name} has no effect on {job.model} in this run; leave it out"
            )


def _planned(benchmark: Benchmark, predictor: Predictor, rows: IntArray) -> Counter[str]:
    """The work that the rows would take. It raises if any of them cannot be put to the model."""
    planned: Counter[str] = Counter()
    with rare_collections():
        for _, each in chunks(benchmark, rows):
            planned.update(predictor.check(benchmark.items_at(each)))
    return planned


def _inputs(benchmark: Benchmark, predictor: Predictor, models: Models) -> dict[str, str]:
    inputs = digests_of(models)
    if predictor.reads_truth and benchmark.has_answers:
        with Fingerprints() as fingerprints:
            inputs[TRUTH] = fingerprints.bounded(
                [benchmark.folder / ANSWERS, benchmark.folder / "private"]
            ).content
    return inputs


def _ask(
    benchmark: Benchmark,
    predictor: Predictor,
    job: RunJob,
    waiting: IntArray,
    total: int,
    journal: runs.Journal,
    workers: Workers,
    watch: ModelWatch,
) -> None:
    scenes = [each for _, each in chunks(benchmark, waiting)]
    with journal.appending(), progress("run", total, total - len(waiting)) as advance:

        def keep(predictions: Sequence[Prediction]) -> None:
            watch.before_keeping()
            journal.append(predictions)
            advance(len(predictions))

        if predictor.distributable:
            with workers:
                ask_in_workers(benchmark, predictor, job, scenes, workers, keep)
        else:
            batches = (
                batch for each in scenes for batch in predictor.batches(benchmark.items_at(each))
            )
            # Other models may leave cycles that hold a GPU's memory.
            with rare_collections() if job.model.kind == "baseline" else nullcontext():
                ask_here(benchmark, predictor, batches, keep)
    journal.tidy(drop_failed=False)
    watch.after_asking()


def _fill(
    benchmark: Benchmark,
    predictor: Predictor,
    job: RunJob,
    rows: IntArray,
    manifest: RunManifest,
    models: Models,
    workers: Workers,
) -> tuple[runs.Journal, int]:
    """Ask for what is missing or failed, and return how many items that was."""
    journal = runs.Journal(job.output, benchmark.index)
    waiting = rows[journal.tidy(drop_failed=True).offsets[rows] == ABSENT]
    watch = ModelWatch(job.output, manifest, models, len(rows) - len(waiting))
    if len(waiting):
        remove_reports(job.output)
        _ask(benchmark, predictor, job, waiting, len(rows), journal, workers, watch)
    if len(waiting):
        manifest = _described(watch.manifest, predictor)
    else:
        manifest = watch.manifest
    counts = {"items": len(rows), "statuses": dict(sorted(journal.statuses.items()))}
    watch.save(msgspec.structs.replace(manifest, counts=counts))
    return journal, len(waiting)


@dataclass(frozen=True, slots=True)
class _ChosenRows:
    rows: IntArray
    splits: list[str]  # empty: every split
    tasks: list[str]  # empty: every task
    limit: int | None  # None where it leaves nothing out


def _choose_rows(
    benchmark: Benchmark, split: Names, tasks: Names, limit: int | None
) -> _ChosenRows:
    splits = chosen_splits(benchmark, name_list(split))
    names = chosen_tasks(benchmark, name_list(tasks))
    every = benchmark.index.rows(splits, names)
    rows = limited(benchmark, every, limit)
    if not len(rows):
        raise InputError(benchmark.folder, "has no item in those splits and tasks")
    if len(rows) == len(every):
        limit = None
    return _ChosenRows(rows, splits, names, limit)


def _model_for(suite: Suite, model: PathLike) -> ModelSpec:
    spec = ModelSpec.parse(os.fspath(model))
    if spec.kind == "baseline" and spec.name not in suite.baselines:
        raise unknown_name(f"{suite.name} baseline", spec.name, suite.baselines)
    return spec


def _check_flags(
    output: PathLike | None, dry_run: bool, keep_answers: bool, overwrite: bool
) -> None:
    if output is None and not dry_run:
        raise ScenegaugeError("name the run's folder with -o")
    if keep_answers and overwrite:
        raise ScenegaugeError(
            "--overwrite deletes the answers that --keep-answers would keep; give one of them"
        )


def _new_manifest(
    benchmark: Benchmark,
    predictor: Predictor,
    job: RunJob,
    chosen: _ChosenRows,
    models: Models,
    model: PathLike,
) -> RunManifest:
    plain, named = recorded(_without_secrets(job.settings))
    item_ids = None
    if chosen.limit is not None:
        item_ids = [benchmark.index.ids[row] for row in chosen.rows]
    cautions = _cautions(job.model, benchmark, chosen.rows)
    for caution in cautions:
        warn(caution)
    return RunManifest(
        suite=benchmark.manifest.suite,
        rules=job.rules,
        seed=job.seed,
        model=os.fspath(model),
        settings=plain,
        inputs={name: each.content for name, each in named.items()}
        | _inputs(benchmark, predictor, models),
        benchmark=os.path.relpath(benchmark.folder, job.output),
        benchmark_id=benchmark.id,
        splits=chosen.splits,
        tasks=chosen.tasks,
        limit=chosen.limit,
        item_ids=item_ids,
        counts={"items": len(chosen.rows)},
        notes=RunNotes(cautions=cautions).as_json(),
    )


def _closing_notes(kept: int, passed_over_training: bool, has_failures: bool) -> Iterator[str]:
    if kept:
        yield f"{kept:,} answers were kept from before."
    if passed_over_training:
        yield "Training items were passed over; `--split all` includes them."
    if has_failures:
        yield "The same command asks again for the failed items only."


def _next_command(opened: Benchmark, benchmark: PathLike, output: PathLike) -> str:
    if opened.has_answers:
        return command_line("score", benchmark, output)
    return command_line("submit", output, "--server", "URL")


@checked
def run(
    benchmark: PathLike,
    model: PathLike,
    output: PathLike | None = None,
    *,
    split: Names = None,
    tasks: Names = None,
    limit: int | None = None,
    base_url: str | None = None,
    dry_run: bool = False,
    frames: int | None = None,
    image_size: int | None = None,
    prompt: PathLike | None = None,
    temperature: float | None = None,
    max_tokens: int | None = None,
    blind: bool = False,
    control: str | None = None,
    concurrency: int | None = None,
    retries: int | None = None,
    timeout: float | None = None,
    api_key_env: str | None = None,
    device: str | None = None,
    batch_size: int | None = None,
    adapter: PathLike | None = None,
    trust_remote_code: bool = False,
    media: PathLike | None = None,
    seed: int = 0,
    rules: str | None = None,
    config: PathLike | None = None,
    settings: Changes = None,
    workers: int | None = None,
    scheduler: str | None = None,
    keep_answers: bool = False,
    overwrite: bool = False,
) -> Result:
    """Run a model on every split but those for training. The same call again asks only for what is missing or failed.

    `rules` defaults to the benchmark's. `dry_run` counts the work and needs no `output`. `keep_answers` goes on
    with a run whose model has changed since.
    """
    changes = setting_changes(
        config,
        settings,
        base_url=base_url or None,
        frames=frames,
        image_size=image_size,
        prompt_file=prompt,
        temperature=temperature,
        max_tokens=max_tokens,
        blind=blind or None,
        control=control,
        concurrency=concurrency,
        retries=retries,
        timeout_s=timeout,
        api_key_env=api_key_env,
        device=device,
        batch_size=batch_size,
        adapter=adapter,
        trust_remote_code=trust_remote_code or None,
    )
    opened = open_benchmark(benchmark, optional_path(media))
    suite = suite_of(opened)
    spec = _model_for(suite, model)
    _check_flags(output, dry_run, keep_answers, overwrite)
    output = output or "run"
    chosen_rules = check_rules(rules or opened.manifest.rules)
    values = resolve(suite.run_settings(chosen_rules), changes)
    job = RunJob(spec, values, chosen_rules, seed, Path(output).resolve())
    chosen = _choose_rows(opened, split, tasks, limit)
    rows = chosen.rows
    for name in opened.edited_files():
        warn(f"{opened.folder / name} was edited after the benchmark was made; reports will say so")

    predictor = suite.predictor(opened, job)
    pool = Workers(workers, scheduler)
    _refuse_ignored(opened, predictor, job)
    planned = _planned(opened, predictor, rows)
    if dry_run:
        counts: JsonObject = {"items": len(rows), **planned}
        return Result(
            command="run", output="", counts=counts, notes=["Dry run: nothing was sent or written."]
        )
    if not predictor.distributable:
        pool.warn_unused(f"{spec} runs in this process, as all models do that need more than a CPU")

    models = {"model": spec}
    if isinstance(values, RunSettings):  # a plug-in's may be plain settings
        models |= values.further_models()
    manifest = _new_manifest(opened, predictor, job, chosen, models, model)
    if media:
        manifest = msgspec.structs.replace(manifest, media=str(opened.media_root))
    shown = AskedItems(build_of(opened), item_digests(opened, rows), own_media_state(opened))
    mark_stale(opened.folder)
    # The rest of what a run was made from is in `run.json`, where the readers of its results can see it.
    request = Request("run", reads=[opened.folder], by_plugin=is_outside(suite))
    with claim(job.output, request, overwrite, _has_answers):
        manifest = _described(manifest, predictor)
        manifest = resumed(
            job.output, manifest, opened, shown, models, predictor.ignores, keep_answers
        )
        write_asked(job.output, shown)
        journal, asked = _fill(opened, predictor, job, rows, manifest, models, pool)

    notes = _closing_notes(
        len(rows) - asked, bool(chosen.splits and not split), bool(journal.failures)
    )
    return Result(
        command="run",
        output=str(output),
        counts={
            "items": len(rows),
            "statuses": dict(sorted(journal.statuses.items())),
            "asked": asked,
        },
        failures=journal.failures,
        notes=list(notes),
        next=_next_command(opened, benchmark, output),
    )
