"""`train`: a model folder that `run` accepts."""

import os
from pathlib import Path

import msgspec

from scenegauge.benchmark.folder import ANSWERS, Benchmark
from scenegauge.benchmark.jobs import TrainJob
from scenegauge.benchmark.manifests import ModelManifest
from scenegauge.benchmark.predictor import ModelSpec
from scenegauge.benchmark.suite import open_benchmark, suite_of
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.fingerprints import Fingerprint, Fingerprints
from scenegauge.core.jsonio import JsonObject, to_plain, write_json
from scenegauge.core.seeding import digest_of
from scenegauge.core.settings import check_rules, recorded, with_paths
from scenegauge.models.model_files import is_on_disk, model_digests
from scenegauge.pipeline.arguments import checked
from scenegauge.pipeline.common import (
    Changes,
    PathLike,
    Result,
    command_line,
    optional_path,
    setting_changes,
)
from scenegauge.pipeline.execution.output import OutputFolder, Request, claim, is_outside
from scenegauge.pipeline.item_digests import item_digests
from scenegauge.questions.frame_subsets import FrameNotes
from scenegauge.questions.lessons import ReasonTally
from scenegauge.questions.scene_splits import SceneSplits

# They change speed and memory, so training that ran out of memory may go on with other values.
_PACE = ("device", "gradient_checkpointing", "tokens_per_pass", "feature_cache_gb")


def _has_checkpoint(folder: OutputFolder) -> bool:
    return any((folder.path / name).is_file() for name in folder.own_files())


def _request(benchmark: Benchmark, job: TrainJob) -> Request:
    shaping = {key: value for key, value in job.changes.items() if key not in _PACE}
    plain, inputs = recorded(shaping)
    with Fingerprints() as fingerprints:
        for name in (ANSWERS, "media", "private"):
            inputs[f"the benchmark's {name}"] = fingerprints.bounded([benchmark.folder / name])
    asked = {"benchmark": benchmark.id, "rules": job.rules, "seed": job.seed, "settings": plain}
    if benchmark.media_root is not None:
        shown = item_digests(benchmark, benchmark.index.rows()).media
        inputs["the media that the benchmark refers to"] = Fingerprint(digest_of(shown.tolist()))
    encoders = {
        key: ModelSpec("hf", str(value)) for key, value in plain.items() if key.endswith("_encoder")
    }
    for role, spec in {"model": job.model, **encoders}.items():
        if is_on_disk(spec):
            inputs |= {
                name: Fingerprint(digest) for name, digest in model_digests(spec, role).items()
            }
        elif role == "model":
            asked["model"] = str(spec)
    by_plugin = is_outside(suite_of(benchmark))
    released = {"model": str(job.model), "settings": shaping}
    return Request(
        "train", asked, inputs, [benchmark.folder], released_settings=released, by_plugin=by_plugin
    )


def _result(manifest: ModelManifest, output: PathLike, notes: list[str]) -> Result:
    counts: JsonObject = {
        name: value for name, value in manifest.notes.items() if type(value) in (int, float)
    }
    reasons = ReasonTally.of(manifest.notes)
    counts |= reasons.as_json()
    notes = [*notes, *reasons.notes()]
    tally = FrameNotes.of(manifest.notes).fewer_frames
    if tally is not None:
        counts |= tally.counts()
        notes += tally.notes()
    return Result(command="train", output=str(output), counts=counts, notes=notes)


@checked
def train(
    benchmark: PathLike,
    model: PathLike,
    output: PathLike | None = None,
    *,
    steps: int | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    frames: int | None = None,
    image_size: int | None = None,
    blind: bool = False,
    device: str | None = None,
    trust_remote_code: bool = False,
    seed: int = 0,
    media: PathLike | None = None,
    rules: str | None = None,
    config: PathLike | None = None,
    settings: Changes = None,
    dry_run: bool = False,
    overwrite: bool = False,
) -> Result:
    """Train on the benchmark's training split, or on each fold. The same call again resumes from a checkpoint.

    `dry_run` estimates the memory that fine-tuning would take, and needs no `output`.
    """
    stored = open_benchmark(benchmark, optional_path(media))
    stored.require_answers()
    scene_splits = SceneSplits.of(stored)
    opened = scene_splits.applied(stored)
    suite = suite_of(opened)
    name = os.fspath(model)
    if ":" not in name and not Path(name).exists():
        name = f"baseline:{name}"
    spec = ModelSpec.parse(name)
    changes = setting_changes(
        config,
        settings,
        steps=steps,
        epochs=epochs,
        learning_rate=learning_rate,
        batch_size=batch_size,
        frames=frames,
        image_size=image_size,
        blind=blind or None,
        device=device,
        trust_remote_code=trust_remote_code or None,
    )
    if changes.single.get("steps") is not None and changes.single.get("epochs") is not None:
        raise ScenegaugeError("--steps and --epochs both say how long to train; give one of them")
    if "epochs" in changes.single:
        changes.drop("steps")  # the file's would otherwise outrank the flag
    chosen_rules = check_rules(rules or opened.manifest.rules)
    job = TrainJob(spec, Path(output or "model").resolve(), chosen_rules, seed, changes)
    if dry_run:
        notes = [*scene_splits.notes(), "Dry run: no weights were loaded, and nothing was written."]
        return Result(
            command="train", output="", counts=suite.plan_training(opened, job), notes=notes
        )
    if output is None:
        raise ScenegaugeError("name the model's folder with -o")
    with claim(job.output, _request(opened, job), overwrite, _has_checkpoint) as folder:
        result = folder.finished(str(output))
        if result is None:
            trained = suite.train(opened, job)
            manifest = ModelManifest(
                suite=suite.name,
                rules=job.rules,
                seed=seed,
                model=str(spec),
                settings=with_paths(to_plain(trained.settings), lambda _, path: path.name),
                benchmark_id=opened.id,
                trained_on=sorted({opened.place_of(scene) for scene in trained.scenes}),
                notes=to_plain(trained.notes),
            )
            write_json(folder.path / "model.json", manifest)
            result = folder.finish(_result(manifest, output, scene_splits.notes()))
    return msgspec.structs.replace(
        result, next=command_line("run", benchmark, "--model", output, "-o", "run")
    )
