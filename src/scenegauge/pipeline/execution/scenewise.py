"""Work that is done and kept scene by scene, so that a rerun does only what is left."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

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


def fingerprint_sources(sources: Sequence[SceneSource]) -> dict[str, Fingerprint]:
    """Scene -> what its files hold. Two scenes with one name are refused."""
    first: dict[str, SceneSource] = {}
    for source in sources:
        if first.setdefault(source.id, source) is not source:
            homes = " and ".join(
                str(each.files[0]) for each in (first[source.id], source) if each.files
            )
            raise ScenegaugeError(
                f"the scene {source.id!r} is given twice, by {homes}; leave one out"
            )
    found = {}
    with Fingerprints() as fingerprints, progress("check inputs", len(sources)) as advance:
        for source in sources:
            found[source.id] = fingerprints.bounded([*source.files, *source.more_files()])
            advance(1)
    return found


def released_digests(sources: Sequence[SceneSource], settings: Settings) -> dict[str, str]:
    """The inputs as release 0.1.0 recorded them, for telling whether one of its folders was made from these."""

    @cache
    def digest(path: Path) -> str:
        try:
            return digest_path(path)
        except InputError:
            return "unreadable"

    named = {key: digest(path)[:16] for key, path in named_paths(to_plain(settings)).items()}
    return {
        source.id: digest_of([digest(path) for path in source.files]) for source in sources
    } | named


def scene_versions(
    scenes: Mapping[str, Fingerprint], named: Mapping[str, Fingerprint]
) -> dict[str, str]:
    """Scene -> a digest that changes when its files, or those that the settings name, may have."""
    shared = {key: (each.content, each.stamp) for key, each in named.items()}
    return {scene: digest_of(each.content, each.stamp, shared) for scene, each in scenes.items()}


def _keep(step: Callable[[A], bytes], task: tuple[A, Path, Ledger]) -> None:
    argument, file, ledger = task
    with collected_warnings() as warnings, ledger.in_use():
        data = step(argument)
    write_bytes(file, encode(warnings) + b"\n" + data)


@dataclass(frozen=True, slots=True)
class _SceneFiles:
    result: Path
    ledger: Ledger  # of what the step wrote into the output

    def is_done(self) -> bool:
        written = (self.ledger.folder / name for name in self.ledger.names())
        return self.result.exists() and all(path.exists() for path in written)


def _discard_others(description: str, done: Collection[str], folder: OutputFolder) -> None:
    """Delete what this step made of other versions of the input, and of scenes that it did not finish."""
    for file in list(folder.work.glob(f"{description}-*.done")):
        if file.stem not in done:
            file.unlink()
    ledgers = Ledger.all_of(folder.path, f"{description}-")
    folder.discard([each for each in ledgers if each.name not in done])


def _all_failed(failures: Mapping[str, str]) -> ScenegaugeError:
    first = next(iter(failures.values()))
    if len(failures) == 1:
        return ScenegaugeError(first)
    return ScenegaugeError(f"all {len(failures)} scenes failed, the first with: {first}")


def _give_warnings(files: Iterable[Path], told: Collection[str]) -> list[str]:
    messages: list[str] = []
    for file in files:
        with file.open("rb") as stream:
            messages += parse_json(stream.readline(), file)
    messages = [message for message in dict.fromkeys(messages) if message not in told]
    for message in messages[:_WARNINGS_SHOWN]:
        warn(message)
    if len(messages) > _WARNINGS_SHOWN:
        warn(
            f"and {len(messages) - _WARNINGS_SHOWN} more warnings, listed in the output folder's manifest"
        )
    return messages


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
    files = {}
    for scene in arguments:
        key = f"{description}-{digest_of(scene, versions[scene], length=24)}"
        files[scene] = _SceneFiles(folder.work / f"{key}.done", Ledger(folder.path, key))
    done = {each.ledger.name for each in files.values() if each.is_done()}
    _discard_others(description, done, folder)
    waiting = [scene for scene, each in files.items() if each.ledger.name not in done]
    tasks = [(arguments[scene], files[scene].result, files[scene].ledger) for scene in waiting]
    causes = {}
    with progress(description, len(files), len(done)) as advance:
        for position, outcome in workers.map(partial(_keep, step), tasks):
            if outcome.error is not None:
                causes[position] = outcome.error
            advance(1)
    failures = {waiting[position]: causes[position] for position in sorted(causes)}
    results = {scene: each.result for scene, each in files.items() if scene not in failures}
    if failures and not results:
        raise _all_failed(failures)
    return SceneResults(results, failures, _give_warnings(results.values(), told))
