"""One command at a time on one output."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from scenegauge.core.errors import ScenegaugeError


@contextmanager
def locked(home: Path, output: Path) -> Iterator[None]:
    """Hold a lock in the folder `home`, which goes afterwards if nothing else is in it."""
    from filelock import FileLock, Timeout

    home.mkdir(parents=True, exist_ok=True)
    lock = FileLock(home / "lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise ScenegaugeError(
            f"{output}: another scenegauge command is writing there; wait for it to end"
        ) from None
    try:
        yield
    finally:
        lock.release()  # first, since Windows deletes no open file
        with suppress(OSError):
            if all(entry.name == "lock" for entry in home.iterdir()):
                (home / "lock").unlink(missing_ok=True)
                home.rmdir()
