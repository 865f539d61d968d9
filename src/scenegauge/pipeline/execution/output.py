"""An output folder: claimed by one command at a time, resumed when the request is the same, never lost by accident."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from scenegauge.core.atomic import remove
from scenegauge.core.errors import InputError
from scenegauge.core.fingerprints import Fingerprint, Fingerprints
from scenegauge.core.jsonio import read_json, to_plain
from scenegauge.core.ledger import PARTIAL_PREFIX, STATE, Ledger, delete_files, files_below
from scenegauge.core.notices import warn
from scenegauge.core.settings import Settings
from scenegauge.pipeline.common import Result
from scenegauge.pipeline.execution.locking import locked
from scenegauge.pipeline.execution.made_from import (
    RECORD_VERSION,
    MadeFrom,
    other_inputs,
    other_request,
    read_record,
    record_path,
    write_record,
)
from scenegauge.pipeline.execution.staleness import mark_stale, remove_reports
from scenegauge.pipeline.execution.unlisted import counted_files, unlisted_files

_CLUTTER = {STATE, ".DS_Store", "Thumbs.db", "lost+found"}


def refusal(folder: Path, cause: str) -> InputError:
    return InputError(folder, f"{cause}; choose another folder, or add --overwrite")


def is_outside(plugin: object) -> bool:
    return not type(plugin).__module__.startswith("scenegauge.")


@dataclass(frozen=True)
class Request:
    """What a command asks of its output folder."""

    command: str
    # All that shapes the output, the inputs aside.
    settings: Mapping[str, object] = field(default_factory=dict)
    inputs: Mapping[str, Fingerprint] = field(default_factory=dict)
    reads: Sequence[Path] = ()
    # The inputs as release 0.1.0 digested them. None for a command whose work does not go scene by scene.
    released_inputs: Callable[[], Mapping[str, str]] | None = None
    # Those that it recorded in another way.
    released_settings: Mapping[str, object] = field(default_factory=dict)
    # Outside code may write without `atomic_path`, so whatever appears meanwhile is ours.
    by_plugin: bool = False
    # The named set, for those that an earlier release did not have.
    usual_settings: Settings | None = None
    former: Mapping[str, object] = field(default_factory=dict)

    def record(self) -> MadeFrom:
        inputs = {name: each.content for name, each in self.inputs.items()}
        stamps = {name: each.stamp for name, each in self.inputs.items() if each.stamp}
        return MadeFrom(
            to_plain({"command": self.command, **self.settings}),
            inputs,
            stamps,
            version=RECORD_VERSION,
            former=dict(self.former),
        )


class OutputFolder:
    """`work` holds what is done so far, and goes when the command ends with no failure."""

    def __init__(self, path: Path, request: Request) -> None:
        self.path = path
        self.work = path / STATE / "work"
        self._cache = self.work / "scratch" / "cache"
        self.ledger = Ledger(path, "command")
        self._adopted = Ledger(path, "adopted")
        self._request = request
        self._record = request.record()
        self._found: set[str] = set()

    def finished(self, output: str) -> Result | None:
        """The earlier result, if this request was met in full and its files are as it left them."""
        result = self._record.result
        if result is None or result.failures:
            return None
        return msgspec.structs.replace(
            result, output=output, notes=[*result.notes, "Already complete."]
        )

    def finish(self, result: Result, has_spare_core: bool = False) -> Result:
        self._adopt()
        with ThreadPoolExecutor(1) as background:
            if has_spare_core and not result.failures:
                # It can be made again. If this fails, so does the removal below, which reports it.
                background.submit(remove, self._cache)
            self._record.outputs = self._digests(self.own_files())
        self._record.result = msgspec.structs.replace(result, output="", next=None)
        write_record(self.path, self._record)
        if not result.failures:
            remove(self.work)
            remove(self.path / STATE / "written")
        return result

    def own_files(self) -> set[str]:
        return set(self._record.outputs).union(
            *(ledger.names() for ledger in Ledger.all_of(self.path))
        )

    def discard(self, ledgers: Sequence[Ledger]) -> None:
        """Delete the files of some ledgers, but not those that another lists too."""
        if not ledgers:
            return
        names = set[str]().union(*(ledger.names() for ledger in ledgers))
        for other in set(Ledger.all_of(self.path)) - set(ledgers):
            names -= other.names()
        delete_files(self.path, names)
        for ledger in ledgers:
            ledger.forget()

    def _digests(self, names: Iterable[str]) -> dict[str, str]:
        with Fingerprints() as fingerprints:
            return {
                name: fingerprints.exact(self.path / name)
                for name in sorted(names)
                if (self.path / name).is_file()
            }

    def _adopt(self) -> None:
        if self._request.by_plugin:
            self._adopted.add(set(files_below(self.path)) - self._found - self.own_files())

    def _remove_partials(self) -> None:
        for parent in {self.path, *((self.path / name).parent for name in self.own_files())}:
            if parent.resolve().is_relative_to(self.path):
                for partial in list(parent.glob(f"{PARTIAL_PREFIX}*")):
                    remove(partial)

    def _clear(self) -> None:
        self._remove_partials()
        remove(self.work)
        # The manifest goes first, so that a folder that has one is whole.
        delete_files(
            self.path,
            sorted(self.own_files(), key=lambda name: "/" in name or not name.endswith(".json")),
        )
        remove(self.path / STATE / "written")
        self._record.outputs = {}

    def _start(self, result: Result | None = None) -> None:
        self._record = self._request.record()
        self._record.result = result
        write_record(self.path, self._record)

    def _take_over(self, overwrite: bool) -> bool:
        """Go on with the folder's job, which returns True, or start the new one."""
        earlier = read_record(self.path)
        if earlier is None and not overwrite:
            if {entry.name for entry in self.path.iterdir()} - _CLUTTER:
                raise refusal(self.path, "is not empty")
        elif earlier is not None and not overwrite:
            self._resume(earlier)
            return True
        else:
            self._record = earlier or self._record
            if earlier is None or earlier.version == 1:
                self._adopted.add(self._unlisted(earlier))
            self._clear()
            remove_reports(self.path)
        self._start()
        return False

    def _same_job(self, earlier: MadeFrom) -> MadeFrom:
        """The earlier record in today's form. It is refused if it was for another request or other inputs."""
        asked = self._record.request
        if earlier.version == 1:
            asked = asked | to_plain(self._request.released_settings)
        cause = other_request(earlier, asked, to_plain(self._request.usual_settings or {}))
        if cause:
            raise refusal(self.path, cause)
        if earlier.version == 1:
            earlier = self._upgraded(earlier)
        cause = other_inputs(earlier, self._record.inputs)
        if cause:
            raise refusal(self.path, cause)
        return earlier

    def _has_all_outputs(self, earlier: MadeFrom) -> bool:
        """An output that was edited is refused."""
        present = self._digests(earlier.outputs)
        for name, digest in present.items():
            if digest != earlier.outputs[name]:
                raise refusal(self.path, f"its {name} was edited after it was written")
        return len(present) == len(earlier.outputs)

    def _resume(self, earlier: MadeFrom) -> None:
        asked = self._record
        earlier = self._same_job(earlier)
        self._record = earlier
        is_whole = self._has_all_outputs(earlier)
        self._remove_partials()
        doubted = [
            name for name in asked.inputs if earlier.stamps.get(name) != asked.stamps.get(name)
        ]
        if doubted:
            warn(
                f"files of {doubted[0]} that are too large to compare have new times, so the work on them is redone"
            )
        if doubted or earlier.inputs != asked.inputs:
            remove(self._cache)
        if earlier.failures:
            self.discard([self.ledger])
            self._start(earlier.result)  # which scenes failed still tells which may be mended
            return
        if earlier.result and is_whole and not doubted:
            write_record(self.path, earlier)
            return
        if earlier.result or (doubted and self._request.released_inputs is None):
            self._clear()
        self._start()

    def _unlisted(self, earlier: MadeFrom | None) -> set[str]:
        names = unlisted_files(self.path, earlier)
        if earlier is not None and self._request.by_plugin:
            names |= counted_files(self.path, earlier) or set()
        return names

    def _upgraded(self, earlier: MadeFrom) -> MadeFrom:
        """A record of release 0.1.0, whose digests miss some edits. It is trusted while no input is newer than it."""
        request = self._request
        record = self._request.record()
        released = request.released_inputs
        if released is not None and (cause := other_inputs(earlier, released())):
            raise refusal(self.path, cause)
        names = self._unlisted(earlier)
        if earlier.result is not None:
            record.outputs = self._digests(names)
            if "items.jsonl" in record.outputs and (self.path / "benchmark.json").is_file():
                record.outputs["items.jsonl"] = read_json(self.path / "benchmark.json")["id"]
            if self._digests(record.outputs) != record.outputs:
                raise refusal(self.path, "its items.jsonl was edited after it was written")
        self._adopted.add(names)
        recorded_ns = record_path(self.path).stat().st_mtime_ns
        is_trusted = released is None or all(
            each.touched_ns < recorded_ns for each in request.inputs.values()
        )
        is_whole = (
            earlier.result is not None
            and not earlier.failures
            and counted_files(self.path, earlier) is not None
        )
        if is_whole and is_trusted:
            record.result = earlier.result
        elif released is not None:
            warn(
                f"{self.path} is from an earlier release, whose record cannot vouch for it, so it is made again"
            )
            self._clear()
            record.outputs = {}
        else:
            record.outputs = {}
        return record


@contextmanager
def claim(
    path: Path,
    request: Request,
    overwrite: bool,
    worth_keeping: Callable[[OutputFolder], bool] = lambda folder: any(folder.work.glob("*.done")),
) -> Iterator[OutputFolder]:
    """Lock `path` for one request. `--overwrite` deletes only what an earlier command wrote.

    If the block fails before it has done anything `worth_keeping`, a new folder is left as it was found.
    """
    path = path.resolve()
    if path.exists() and not path.is_dir():
        raise InputError(path, "is a file, but the output is a folder")
    for source in request.reads:
        if source.resolve().is_relative_to(path):
            raise InputError(path, f"holds the input {source}; write the output somewhere else")
    was_there = path.exists()
    folder = OutputFolder(path, request)
    try:
        with locked(path / STATE, path):
            resumed = folder._take_over(overwrite)
            with _working(folder, lambda: resumed or worth_keeping(folder)):
                yield folder
            mark_stale(path)
    finally:
        if not was_there:
            with suppress(OSError):
                path.rmdir()


@contextmanager
def _working(folder: OutputFolder, is_kept: Callable[[], bool]) -> Iterator[None]:
    folder.work.mkdir(exist_ok=True)
    if folder._request.by_plugin:
        folder._found = set(files_below(folder.path))
    try:
        with folder.ledger.in_use():
            yield
        folder._adopt()
    except BaseException:
        with suppress(OSError):
            folder._adopt()
        if not is_kept():
            folder._clear()
            remove(record_path(folder.path))
        raise
    finally:
        with suppress(OSError):
            folder.work.rmdir()
