"""`train`: a model folder that `run` accepts."""

from pathlib import Path

import msgspec

from scenegauge.benchmark.jobs import TrainJob
from scenegauge.benchmark.manifests import ModelManifest
from scenegauge.benchmark.predictor import ModelSpec
from scenegauge.benchmark.suite import open_benchmark, suites
from scenegauge.core.jsonio import to_plain, write_json
from scenegauge.core.settings import check_rules
from scenegauge.pipeline.common import Changes, PathLike, Result, command_line, gathered_changes, optional_path
from scenegauge.pipeline.output import STATE, OutputFolder, claim


def _has_checkpoint(folder: OutputFolder) -> bool:
    return any(path.is_file() and STATE not in path.parts for path in folder.path.rglob("*"))


def train(
    benchmark: PathLike,
    model: str,
    output: PathLike,
    *,
    seed: int = 0,
    media: PathLike | None = None,
    rules: str | None = None,
    config: PathLike | None = None,
    settings: Changes = None,
    overwrite: bool = False,
) -> Result:
    """Train on the benchmark's training split, or on each fold. The same call again resumes from a checkpoint."""
    opened = open_benchmark(benchmark, optional_path(media))
    opened.require_answers()
    suite = suites.get(opened.manifest.suite)
    spec = ModelSpec.parse(model if ":" in model or Path(model).exists() else f"baseline:{model}")
    changes = gathered_changes(config, settings)
    job = TrainJob(spec, Path(output).resolve(), check_rules(rules or opened.manifest.rules), seed, changes)
    request = {"command": "train", "benchmark": opened.manifest.id, "model": str(spec), "rules": job.rules}
    more = {"seed": seed, "settings": {key: value for key, value in changes.items() if key != "device"}}
    with claim(
        job.output,
        request | more,
        {},
        overwrite,
        reads=[opened.folder],
        replaces=["model.json"],
        worth_keeping=_has_checkpoint,
    ) as folder:
        result = folder.finished(str(output))
        if result is None:
            trained = suite.train(opened, job)
            manifest = ModelManifest(
                suite=suite.name,
                rules=job.rules,
                seed=seed,
                model=str(spec),
                settings=to_plain(trained.settings),
                benchmark_id=opened.manifest.id,
                trained_on=sorted({opened.place_of(scene) for scene in trained.scenes}),
                notes=to_plain(trained.notes),
            )
            write_json(folder.path / "model.json", manifest)
            figures = {name: value for name, value in manifest.notes.items() if isinstance(value, int | float)}
            result = folder.finish(Result(command="train", output=str(output), counts=figures))
    return msgspec.structs.replace(result, next=command_line("run", benchmark, "--model", output, "-o", "run"))
