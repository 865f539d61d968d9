"""Work that is done and kept scene by scene, so that a rerun does only what is left."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from scenegauge.core.atomic import write_bytes
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.files import digest_path
from scenegauge.core.fingerprints import Fingerprint, Fingerprints
from scenegauge.core.jsonio import encode, parse_json, to_plain
from scenegauge.core.ledger import Ledger
from scenegauge.core.notices import collected_warnings, warn
from scenegauge.core.progress import progress
from scenegauge.core.seeding import digest_of
from scenegauge.core.settings import Settings, named_paths
from scenegauge.core.sources import SceneSource
from scenegauge.pipeline.execution.output import OutputFolder
from scenegauge.pipeline.execution.workers import Workers

A = TypeVar("A")
_WARNINGS_SHOWN = 12


@dataclass(slots=True)
class SceneResults:
    """Scene -> file with its result, or scene -> cause. A file is one line of warnings, then the step's bytes."""

    files: dict[str, Path] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def read(self, scene: str) -> bytes:
        return self.files[scene].read_bytes().partition(b"\n")[2]


def fingerprint_sources(sources: Sequence[SceneSource[Any]]) -> dict[str, Fingerprint]:
    """Scene -> what its files hold. Two scenes with one name are refused."""
    first: dict[str, SceneSource[Any]] = {}
    for source in sources:
        if first.setdefault(source.id, source) is not source:
            homes = " and ".join(str(each.files[0]) for each in (first[source.id], source) if each.files)
            raise ScenegaugeError(f"the scene {source.id!r} is given twice, by {homes}; leave one out")
    found = {}
    with Fingerprints() as fingerprints, progress("check inputs", len(sources)) as advance:
        for source in sources:
            found[source.id] = fingerprints.bounded([*source.files, *source.more_files()])
            advance(1)
    return found


def released_digests(sources: Sequence[SceneSource[Any]], settings: Settings) -> dict[str, str]:
    """The inputs as release 0.1.0 recorded them, for telling whether one of its folders was made from these."""

    @cache
    def digest(path: Path) -> str:
        try:
            return digest_path(path)
        except InputError:
            return "unreadable"

    named = {key: digest(path)[:16] for key, path in named_paths(to_plain(settings)).items()}
    return {source.id: digest_of([digest(path) for path in source.files]) for source in sources} | named


def scene_versions(scenes: Mapping[str, Fingerprint], named: Mapping[str, Fingerprint]) -> dict[str, str]:
    """Scene -> a digest that changes when its files, or those that the settings name, may have."""
    shared = {key: (each.content, each.stamp) for key, each in named.items()}
    return {scene: digest_of(each.content, each.stamp, shared) for scene, each in scenes.items()}


def _keep(step: Callable[[A], bytes], task: tuple[A, Path, Ledger]) -> None:
    argument, file, ledger = task
    with collected_warnings() as warnings, ledger.in_use():
        data = step(argument)
    write_bytes(file, encode(warnings) + b"\n" + data)


def _is_done(file: Path, ledger: Ledger) -> bool:
    return file.exists() and all((ledger.folder / name).exists() for name in ledger.names())


def for_each_scene(
    description: str,
    step: Callable[[A], bytes],
    arguments: Mapping[str, A],
    versions: Mapping[str, str],
    folder: OutputFolder,
    workers: Workers,
    told: Collection[str] = (),
) -> SceneResults:
    """Call `step` for each scene that has no result for this version of its input. Other versions' files go.

    A scene that fails is listed and the others go on; if all fail, the first cause is raised. Warnings in `told`
    are not given again.
    """
    keys = {scene: f"{description}-{digest_of(scene, versions[scene], length=24)}" for scene in arguments}
    files = {scene: folder.work / f"{key}.done" for scene, key in keys.items()}
    ledgers = {scene: Ledger(folder.path, key) for scene, key in keys.items()}
    current = {keys[scene] for scene in arguments if _is_done(files[scene], ledgers[scene])}
    for file in list(folder.work.glob(f"{description}-*.done")):
        if file.stem not in current:
            file.unlink()
    folder.discard([each for each in Ledger.all_of(folder.path, f"{description}-") if each.name not in current])
    waiting = [scene for scene in arguments if keys[scene] not in current]
    causes = {}
    with progress(description, len(files), len(files) - len(waiting)) as advance:
        tasks = [(arguments[scene], files[scene], ledgers[scene]) for scene in waiting]
        for position, outcome in workers.map(partial(_keep, step), tasks):
            if outcome.error is not None:
                causes[waiting[position]] = outcome.error
            advance(1)
    done = SceneResults(failures={scene: causes[scene] for scene in files if scene in causes})
    done.files = {scene: file for scene, file in files.items() if scene not in causes}
    if causes and not done.files:
        first = next(iter(done.failures.values()))
        raise ScenegaugeError(
            first if len(causes) == 1 else f"all {len(causes)} scenes failed, the first with: {first}"
        )
    for file in done.files.values():
        with file.open("rb") as stream:
            done.warnings += parse_json(stream.readline(), file)
    done.warnings = [message for message in dict.fromkeys(done.warnings) if message not in told]
    for message in done.warnings[:_WARNINGS_SHOWN]:
        warn(message)
    if len(done.warnings) > _WARNINGS_SHOWN:
        warn(f"and {len(done.warnings) - _WARNINGS_SHOWN} more warnings, listed in the output folder's manifest")
    return done
