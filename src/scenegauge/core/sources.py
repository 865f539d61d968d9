"""The unit of work of every command: one scene, found cheaply and loaded where it is worked on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic

from typing_extensions import TypeVar

from scenegauge.core.errors import ScenegaugeError

T_co = TypeVar("T_co", covariant=True, default=object)


@dataclass(frozen=True, slots=True)
class SceneSource(Generic[T_co]):
    """A scene that has not been read yet.

    `load` is sent to worker processes: make it a `functools.partial` of a module-level function with small
    arguments and absolute paths. `files` (or folders) are digested to notice changed inputs. So are those that
    `more_files()` lists, such as the frames that a metadata file names. Scenes with one `place` show the same spot,
    and stay together in a split. Those that are variants of it show it with a few things changed.
    """

    id: str
    load: Callable[[], T_co]
    files: tuple[Path, ...]
    place: str | None = None
    more_files: Callable[[], Iterable[Path]] = tuple
    is_variant: bool = False


def check_scene_id(name: str) -> str:
    """Scene ids become file names, so one that could leave its folder is refused."""
    if (
        not name
        or name.startswith(".")
        or len(name.encode()) > 200
        or any(c in "/\\" or c < " " for c in name)
    ):
        raise ScenegaugeError(
            f"{name!r} cannot be a scene name: it must be usable as a plain file name"
        )
    return name
