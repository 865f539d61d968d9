"""Files that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scenegauge.core.ledger import PARTIAL_PREFIX, files_below, note_written


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path, with the same suffix, that takes the place of `path` if the block ends well.

    The block may make a file or a folder there. A folder joins one that exists, whose other files stay.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{PARTIAL_PREFIX}{secrets.token_hex(6)}{path.suffix[:16]}")
    try:
        note_written(path)
        yield scratch
        if scratch.is_dir():
            note_written(*(path / name for name in files_below(scratch)))
        move_into_place(scratch, path)
    except OSError as error:
        if error.errno and (error.filename is None or PARTIAL_PREFIX in str(error.filename)):
            # FFmpeg's errors cannot be changed.
            raise OSError(error.errno, error.strerror, os.fspath(path)) from error
        raise
    finally:
        remove(scratch)


def move_into_place(source: Path, target: Path) -> None:
    """Rename a file or folder. Where both are folders, the entries move one by one."""
    if source.is_dir() and target.is_dir():
        for entry in sorted(source.iterdir()):
            move_into_place(entry, target / entry.name)
    else:
        source.replace(target)


def write_bytes(path: Path, data: bytes) -> None:
    with atomic_path(path) as scratch:
        scratch.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def copy_file(source: Path, target: Path) -> None:
    with atomic_path(target) as scratch:
        shutil.copyfile(source, scratch)


def copy_folder(source: Path, target: Path) -> None:
    with atomic_path(target) as scratch:
        shutil.copytree(source, scratch, copy_function=shutil.copyfile)


def remove(path: Path) -> None:
    """Delete a file, link or folder if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
