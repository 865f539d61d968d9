"""An output folder: claimed by one command at a time, resumed when the request is the same, never lost by accident."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from scenegauge.core.atomic import PARTIAL_PREFIX, remove
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.jsonio import encode, read_typed, to_plain, write_json
from scenegauge.pipeline.common import Result

STATE = ".scenegauge"
_CLUTTER = {STATE, ".DS_Store", "Thumbs.db", "lost+found"}


class _Job(msgspec.Struct):
    request: dict[str, Any]  # the command and everything that shapes its output
    inputs: dict[str, str]
    foreign: list[str] = []  # entries that were here before, which `--overwrite` leaves alone
    written: list[str] | None = None  # ours, once the command has ended
    files: int = 0
    result: Result | None = None


def differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """The values that differ between two sets of settings, in words."""
    found = []
    for key in dict.fromkeys([*old, *new]):
        before, after = old.get(key), new.get(key)
        if isinstance(before, dict) and isinstance(after, dict):
            found += differing(before, after)
        elif before != after:
            found.append(f"{key} {encode(before).decode()[:60]} against {encode(after).decode()[:60]}")
    return found


class OutputFolder:
    """`work` holds what is done so far, and goes when the command ends with no failure."""

    def __init__(self, path: Path, job: _Job) -> None:
        self.path, self._job = path, job
        self.work = path / STATE / "work"

    def _entries(self) -> list[str]:
        return sorted({entry.name for entry in self.path.iterdir()} - _CLUTTER - set(self._job.foreign))

    def _count_files(self, names: Sequence[str]) -> int:
        return sum((self.path / name).exists() + sum(1 for _ in (self.path / name).rglob("*")) for name in names)

    def _save(self) -> None:
        write_json(self.path / STATE / "job.json", self._job, indent=0)

    def _clear(self) -> None:
        for name in self._entries() if self._job.written is None else self._job.written:
            if name == Path(name).name and name not in ("", ".."):
                remove(self.path / name)
        remove(self.work)

    def finished(self, output: str) -> Result | None:
        """The earlier result, if this request was met in full and its files are all still here."""
        job = self._job
        if job.result is None or job.result.failures or self._count_files(job.written or []) < job.files:
            return None
        return msgspec.structs.replace(job.result, output=output, notes=[*job.result.notes, "Already complete."])

    def finish(self, result: Result) -> Result:
        job = self._job
        job.written = self._entries()
        job.files = self._count_files(job.written)
        job.result = msgspec.structs.replace(result, output="", next=None)
        self._save()
        if not result.failures:
            remove(self.work)
        return result


def _conflict(old: _Job, new: _Job) -> str | None:
    if old.request.get("command") != new.request["command"]:
        return f"holds the output of `{old.request.get('command')}`"
    changed = differing(old.request, new.request)
    if changed:
        return f"was made with other settings ({'; '.join(changed[:3])})"
    failed = old.result.failures if old.result else {}
    for name in dict.fromkeys([*old.inputs, *new.inputs]):
        # Mending a failed scene changes its files, which other scenes may share.
        is_mended = name in failed or (failed and name in old.inputs and name in new.inputs)
        if old.inputs.get(name) != new.inputs.get(name) and not is_mended:
            return f"was made from other inputs ({name} differs)"
    return None


@contextmanager
def claim(
    path: Path,
    request: Mapping[str, Any],
    inputs: Mapping[str, str],
    overwrite: bool,
    *,
    reads: Sequence[Path] = (),
    replaces: Collection[str] = (),
    worth_keeping: Callable[[OutputFolder], bool] = lambda folder: any(folder.work.glob("*.done")),
) -> Iterator[OutputFolder]:
    """Lock `path` for one request. `--overwrite` deletes only what an earlier command wrote, and `replaces`.

    If the block fails before it has done anything `worth_keeping`, a new folder is left as it was found.
    """
    path = path.resolve()
    if path.exists() and not path.is_dir():
        raise InputError(path, "is a file, but the output is a folder")
    for source in reads:
        if source.resolve().is_relative_to(path):
            raise InputError(path, f"holds the input {source}; write the output somewhere else")
    was_there, state = path.exists(), path / STATE
    job = _Job(to_plain(request), dict(inputs))
    folder = OutputFolder(path, job)
    if was_there and not overwrite and not state.exists() and folder._entries():
        raise InputError(path, "is not empty; choose another folder, or add --overwrite")
    state.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(state / "lock").acquire(timeout=0)
    except Timeout:
        raise ScenegaugeError(f"{path}: another scenegauge command is writing there; wait for it to end") from None
    with lock:
        resumed = _take_over(folder, overwrite, replaces)
        folder.work.mkdir(exist_ok=True)
        try:
            yield folder
        except BaseException:
            if not resumed and not worth_keeping(folder):
                folder._clear()
                remove(state)
                if not was_there:
                    with suppress(OSError):
                        path.rmdir()
            raise
        finally:
            with suppress(OSError):
                folder.work.rmdir()


def _take_over(folder: OutputFolder, overwrite: bool, replaces: Collection[str]) -> bool:
    """Resume the folder's job, which returns True, or start the new one."""
    path = folder.path
    record = path / STATE / "job.json"
    earlier = OutputFolder(path, read_typed(record, _Job)) if record.exists() else None
    if earlier is not None and not overwrite:
        conflict = _conflict(earlier._job, folder._job)
        if conflict:
            raise InputError(path, f"{conflict}; choose another folder, or add --overwrite")
        earlier._job.inputs = folder._job.inputs
        folder._job = earlier._job
        for partial in list(path.rglob(f"{PARTIAL_PREFIX}*")):
            remove(partial)
        return True
    if earlier is not None:
        earlier._clear()
    elif folder._entries() and not overwrite:
        raise InputError(path, "is not empty; choose another folder, or add --overwrite")
    for name in replaces:
        remove(path / name)
    folder._job.foreign = folder._entries()
    folder._save()
    return False
