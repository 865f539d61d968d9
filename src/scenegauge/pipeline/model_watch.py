"""Keeping `run.json` true to the model while a run goes on."""

import sys
import threading
from pathlib import Path

import msgspec

from scenegauge.benchmark import runs
from scenegauge.benchmark.manifests import EarlierModel, RunManifest
from scenegauge.core.jsonio import write_json
from scenegauge.core.notices import warn
from scenegauge.models.model_files import model_digests
from scenegauge.models.own_code import note_imports
from scenegauge.models.python_code import python_target
from scenegauge.pipeline.resuming import Models, changed_model_files, spoken_file

MIXED = "This run mixes versions of the model: its files changed between one answer and another."


def digests_of(models: Models) -> dict[str, str]:
    return {
        name: digest
        for role, spec in models.items()
        for name, digest in model_digests(spec, role).items()
    }


class ModelWatch:
    """Some of a model's files are known only once it answers: code that it imports then, or a hub's revision."""

    def __init__(
        self, folder: Path, manifest: RunManifest, models: Models, answers_before: int
    ) -> None:
        self._folder = folder
        self._models = models
        self._answers_before = answers_before
        self._code = [python_target(spec)[0] for spec in models.values() if spec.kind == "py"]
        self._modules = {target: set(sys.modules.copy()) for target in self._code}
        self._lock = threading.Lock()
        self._has_answered = False
        self.save(manifest)

    def save(self, manifest: RunManifest) -> None:
        if manifest.earlier_models:
            manifest = manifest.with_cautions([MIXED])
        self.manifest = manifest
        write_json(self._folder / runs.MANIFEST, manifest)

    def before_keeping(self) -> None:
        """Called as each answer arrives, perhaps from several threads."""
        with self._lock:
            has_imported = [note_imports(target, self._modules[target]) for target in self._code]
            if self._has_answered and not any(has_imported):
                return
            self._has_answered = True
            manifest = self.manifest
            now = digests_of(self._models)
            fetched = {name: digest for name, digest in now.items() if name.endswith("/revision")}
            earlier = manifest.earlier_models
            answers = self._answers_before - sum(each.answers for each in earlier)
            if answers > 0 and any(
                manifest.inputs.get(name, digest) != digest for name, digest in fetched.items()
            ):
                warn(
                    "the hub has a newer revision of the model than this run began with; its report says so"
                )
                earlier = [*earlier, EarlierModel(manifest.inputs, answers)]
            inputs = now | manifest.inputs | fetched
            if inputs != manifest.inputs:
                self.save(msgspec.structs.replace(manifest, inputs=inputs, earlier_models=earlier))

    def after_asking(self) -> None:
        """Weights and code can be loaded late, or again for each fold."""
        manifest = self.manifest
        changed = changed_model_files(manifest.inputs, digests_of(self._models), self._models)
        if changed:
            caution = f"This run may mix two versions of the model: {spoken_file(changed[0])} changed while it ran."
            warn(caution)
            self.save(manifest.with_cautions([caution]))
