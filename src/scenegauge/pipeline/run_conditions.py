"""What differs between two runs, apart from the model."""

from collections.abc import Collection

from scenegauge.benchmark.manifests import RunManifest
from scenegauge.benchmark.predictor import PACE_SETTINGS
from scenegauge.benchmark.suite import suites
from scenegauge.core.jsonio import to_plain
from scenegauge.pipeline.execution.made_from import differing
from scenegauge.questions.input_form import InputForm, recorded_form


def conditions(run: RunManifest, apart_from: Collection[str] = ()) -> dict[str, object]:
    """The settings that shape its answers."""
    settings = to_plain(suites.get(run.suite).run_settings(run.rules)) | run.settings
    left_out = {*PACE_SETTINGS, *apart_from}
    shaping = {key: value for key, value in settings.items() if key not in left_out}
    if form := recorded_form(run):
        shaping |= form.recorded()  # what `auto` came to
    return {"rules": run.rules, **shaping}


def _frames(run: RunManifest) -> object:
    """With the form that a run had before forms were recorded."""
    if isinstance(run.frames, dict):
        return InputForm().recorded() | run.frames
    return run.frames


def _scope(run: RunManifest) -> object:
    return run.splits, run.tasks, run.item_ids


def unlike(first: RunManifest, other: RunManifest, apart_from: Collection[str] = ()) -> list[str]:
    found = differing(conditions(first, apart_from), conditions(other, apart_from))
    pairs = {"prompt": (first.prompt, other.prompt)}
    if _scope(first) == _scope(other):  # other items have other frames
        pairs["frames"] = (_frames(first), _frames(other))
    for name, (ours, theirs) in pairs.items():
        if ours != theirs and None not in (ours, theirs):
            found.append(name)
    return found
