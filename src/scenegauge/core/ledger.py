"""Which files of a folder we wrote. Each is listed before it appears, so the list survives a kill."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

import msgspec

STATE = ".scenegauge"  # an output folder's own bookkeeping
RECORD = "job.json"
PARTIAL_PREFIX = ".partial-"
_in_use: ContextVar["Ledger | None"] = ContextVar("ledger", default=None)
# For the threads that a command starts, which do not inherit its context.
_open: list["Ledger"] = []


@dataclass(frozen=True, slots=True)
class Ledger:
    """One list of files, relative to `folder`. It has one writer, so that it is safe on a shared file system."""

    folder: Path  # resolved
    name: str

    @classmethod
    def all_of(cls, folder: Path, prefix: str = "") -> list["Ledger"]:
        return [
            cls(folder, path.name)
            for path in sorted((folder / STATE / "written").glob(f"{prefix}*"))
        ]

    @property
    def _path(self) -> Path:
        return self.folder / STATE / "written" / self.name

    def names(self) -> set[str]:
        data = b""
        if self._path.is_file():
            data = self._path.read_bytes()
        return {os.fsdecode(name) for name in data.split(b"\0")[:-1] if name}

    def add(self, names: Iterable[str]) -> None:
        data = b"".join(os.fsencode(name) + b"\0" for name in names)
        if data:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as stream:
                stream.write(b"\0" + data)  # the first mark ends a name that a full disk cut short

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """List what `atomic_path` writes below the folder during this block."""
        token = _in_use.set(self)
        _open.append(self)
        try:
            yield
        finally:
            _open.remove(self)
            _in_use.reset(token)


class _Finished(msgspec.Struct):
    outputs: dict[str, str] = {}


def listed_outputs(folder: Path) -> set[str]:
    """Every file that a folder lists as ours: in its ledgers, and in the record of a finished command."""
    names = set[str]().union(*(ledger.names() for ledger in Ledger.all_of(folder)))
    with suppress(OSError, msgspec.DecodeError):
        names.update(
            msgspec.json.decode((folder / STATE / RECORD).read_bytes(), type=_Finished).outputs
        )
    return names


def note_written(*paths: Path) -> None:
    """Say that these files, which lie in one output folder or in none, are about to be written."""
    for ledger in filter(None, (_in_use.get(), *_open)):
        if paths and paths[0].is_relative_to(ledger.folder):
            inside = (path.relative_to(ledger.folder) for path in paths)
            ledger.add(path.as_posix() for path in inside if path.parts and path.parts[0] != STATE)
            return


def files_below(folder: Path) -> list[str]:
    """Every file and link, by its name from `folder`, the folder's bookkeeping aside."""
    names: list[str] = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name != STATE]
        inside = Path(parent).relative_to(folder)
        names += ((inside / name).as_posix() for name in files)
    return sorted(names)


def delete_files(folder: Path, names: Iterable[str]) -> None:
    """Delete files, and the folders that this empties. A name that leads out of `folder` is passed over."""
    folder = folder.resolve()
    emptied: set[Path] = set()
    for name in names:
        path = folder / name
        if not path.parent.resolve().is_relative_to(folder) or path.name == "..":
            continue
        if path.is_symlink() or path.is_file():
            path.unlink()
        emptied.update(each for each in (path, *path.parents) if folder in each.parents)
    for path in sorted(emptied, reverse=True):
        with suppress(OSError):
            path.rmdir()
