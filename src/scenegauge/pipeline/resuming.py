"""Whether a run may go on: only with the same items, settings and model, or else saying that it mixes models."""

from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from scenegauge.benchmark import runs
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.manifests import EarlierModel, RunManifest
from scenegauge.benchmark.predictor import PACE_SETTINGS, ModelSpec
from scenegauge.benchmark.records import Prediction
from scenegauge.core.errors import InputError
from scenegauge.core.fingerprints import Fingerprints
from scenegauge.core.jsonio import decode
from scenegauge.core.notices import warn
from scenegauge.models.model_files import is_on_disk
from scenegauge.models.own_code import code_root
from scenegauge.models.python_code import python_target
from scenegauge.pipeline.execution.made_from import differing
from scenegauge.pipeline.execution.output import refusal
from scenegauge.pipeline.item_digests import AskedItems, read_asked
from scenegauge.pipeline.released_builds import released_items

TRUTH = "benchmark answers"  # among a run's inputs where its model reads them, or `private/`
Models = Mapping[str, ModelSpec]  # by role: "model", and the settings that name a further one


def _identity(model: str, spec: ModelSpec) -> str:
    """How `model` was named, less the path where the files of `spec` tell two models apart."""
    if not is_on_disk(spec):
        return model
    kind, _, name = model.partition(":")
    if kind == "py":
        return f"py:FILE:{python_target(ModelSpec(kind, name))[1]}".rstrip(":")
    return model if kind in ("baseline", "openai") else "a folder"


def _known_by_files(run: RunManifest, models: Models) -> Models:
    """Those of `models` in whose place the run recorded files. Any other goes by its name."""
    roles = {name.partition("/")[0] for name in run.inputs if name.partition("/")[2] != "revision"}
    return {role: spec for role, spec in models.items() if role in roles}


def _shaping(run: RunManifest, models: Models, unused: Collection[str]) -> dict[str, Any]:
    settings = {key: value for key, value in run.settings.items() if key not in PACE_SETTINGS and key not in unused}
    settings["model"] = run.model
    for role, spec in models.items():
        settings[role] = settings.get(role) and _identity(str(settings[role]), spec)
    return {"rules": run.rules, "seed": run.seed, "splits": run.splits, "tasks": run.tasks, **settings}


def _of_models(inputs: Mapping[str, str], models: Models) -> dict[str, str]:
    return {name: digest for name, digest in inputs.items() if name.partition("/")[0] in models}


def _is_as_it_was(name: str, digest: str, now: Mapping[str, str], models: Models) -> bool:
    if name in now:
        return now[name] == digest
    role, _, way = name.partition("/")
    if models[role].kind != "py":
        # A hub's model may have left the cache, and release 0.1.0 knew a trained one by its `model.json`.
        return way.endswith("revision") or (not way and now.get(f"{role}/model.json") == digest)
    if any(PurePosixPath(each).name == PurePosixPath(name).name and now[each] == digest for each in now):
        return True  # the model has moved away from it
    with Fingerprints() as fingerprints:  # one that is imported only once the model answers
        return fingerprints.exact(code_root(python_target(models[role])[0]) / way) == digest


def changed_model_files(before: Mapping[str, str], now: Mapping[str, str], models: Models) -> list[str]:
    known = _of_models(before, models)
    changed = [name for name, digest in known.items() if not _is_as_it_was(name, digest, now, models)]
    # A new file of weights or settings can take the place of an old one that is still there.
    folders = {name.rpartition("/")[0] for name in known if models[name.partition("/")[0]].kind != "py"}
    added = (name for name in now.keys() - known.keys() if name.rpartition("/")[0] in folders)
    return changed + sorted(name for name in added if name.endswith((".safetensors", ".bin", "config.json")))


def spoken_file(name: str) -> str:
    role, _, file = name.partition("/")
    return f"the {role.replace('_', ' ')}'s {file or 'file'}"


def _check_items(folder: Path, earlier: RunManifest, benchmark: Benchmark[Any, Any], asked: AskedItems) -> None:
    was = read_asked(folder)
    if was is not None:
        changed = int((~was.items.found_in(asked.items)).sum())
    else:
        build = released_items(benchmark, earlier.benchmark_id)
        changed = 0 if build is None else int((~asked.items.found_in(build.items)).sum())
    if not changed and earlier.benchmark_id == benchmark.id:
        return
    what = "items" if earlier.benchmark_id != benchmark.id else "images or other media"
    how = f"; {changed:,} of its {len(was.items):,} items differ, and `score` takes the rest" if was and changed else ""
    raise refusal(folder, f"was run on another benchmark, or before this one's {what} changed{how}")


def _answer_count(folder: Path) -> int:
    path = folder / runs.PREDICTIONS
    lines = runs.whole_lines(path) if path.is_file() else ()
    return sum(decode(line, Prediction, path, number).status != "failed" for number, _, line in lines)


def _earlier_models(folder: Path, earlier: RunManifest, changed: list[str], keep_answers: bool) -> list[EarlierModel]:
    """A run that ended with failures may go on with a mended model. Any other must be told to."""
    answers = _answer_count(folder) - sum(each.answers for each in earlier.earlier_models)
    if not changed or answers <= 0:
        return earlier.earlier_models
    if not keep_answers and "failed" not in earlier.counts.get("statuses", ()):
        cause = f"holds answers from before {spoken_file(changed[0])} changed"
        cure = "choose another folder, or add --overwrite. With --keep-answers, one run holds both versions' answers"
        raise InputError(folder, f"{cause}; {cure}")
    warn(f"{spoken_file(changed[0])} has changed; the answers in {folder} are kept, and its report says so")
    return [*earlier.earlier_models, EarlierModel(earlier.inputs, answers)]


def resumed(
    folder: Path,
    manifest: RunManifest,
    benchmark: Benchmark[Any, Any],
    asked: AskedItems,
    models: Models,
    unused: Collection[str],
    keep_answers: bool,
) -> RunManifest:
    """`manifest` with what the earlier part of the run recorded. Its limit may grow, which wastes nothing."""
    if not runs.is_run(folder):
        return manifest
    earlier = runs.read_run_manifest(folder)
    before, now = (_shaping(each, _known_by_files(earlier, models), unused) for each in (earlier, manifest))
    if changed := differing({key: before.get(key, now[key]) for key in now}, now):
        raise refusal(folder, f"was made with other settings ({'; '.join(changed[:3])})")
    if manifest.limit is not None and (earlier.limit is None or manifest.limit < earlier.limit):
        raise refusal(folder, "holds a run over more items than --limit")
    _check_items(folder, earlier, benchmark, asked)
    for name, digest in earlier.inputs.items():
        if name.partition("/")[0] not in models and manifest.inputs.get(name, digest) != digest:
            raise refusal(folder, f"was made from other inputs (the {name} changed)")
    changed = changed_model_files(earlier.inputs, manifest.inputs, models)
    earlier_models = _earlier_models(folder, earlier, changed, keep_answers)
    if read_asked(folder) is None and _of_models(manifest.inputs, models).keys() - {"model"}:
        warn(f"{folder} is from a release that did not record the model's files; they are taken to be unchanged")
    if earlier.settings.get("base_url") != manifest.settings.get("base_url"):
        warn(f"{folder} was begun against {earlier.settings.get('base_url')}; its answers from there are kept")
    frames = earlier.frames
    if isinstance(frames, dict) and isinstance(manifest.frames, dict):
        frames = frames | manifest.frames
    inputs = manifest.inputs if changed else earlier.inputs | manifest.inputs
    notes = earlier.notes | manifest.notes
    if cautions := [*earlier.notes.get("cautions", []), *manifest.notes.get("cautions", [])]:
        notes["cautions"] = list(dict.fromkeys(cautions))
    return msgspec.structs.replace(manifest, inputs=inputs, frames=frames, notes=notes, earlier_models=earlier_models)
