"""Plug-ins by exact name. Built-in ones register the same way as a user's."""

import sys
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from importlib.metadata import EntryPoint, EntryPoints, entry_points
from typing import Generic, TypeVar, cast

from scenegauge.core.errors import ScenegaugeError, describe, unknown_name
from scenegauge.core.garbage_collection import loading, note_outside_code
from scenegauge.core.notices import warn

T = TypeVar("T")


@lru_cache(maxsize=1)
def _selector(search_path: tuple[str, ...]) -> Callable[..., EntryPoints]:
    """Finding one group reads every package on `search_path`, so all groups share one reading."""
    return entry_points().select


class Registry(Generic[T]):
    """The entry points of one group. One that names a class is instantiated; nothing is imported until asked for.

    `built_in` maps further names to an object or to `module:attribute`, for plug-ins too small to list in the
    package metadata.
    """

    def __init__(
        self, kind: str, group: str, built_in: Mapping[str, T | str] | None = None
    ) -> None:
        self._kind = kind
        self._group = group
        self._targets: dict[str, str] = {}
        self._loaded: dict[str, T] = {}
        self._points: dict[str, EntryPoint] | None = None
        for name, plugin in (built_in or {}).items():
            if isinstance(plugin, str):
                self._targets[name] = plugin
            else:
                self._targets[name] = "scenegauge"
                self._loaded[name] = plugin

    def _entry_points(self) -> dict[str, EntryPoint]:
        if self._points is None:
            points = {
                name: EntryPoint(name, target, self._group)
                for name, target in self._targets.items()
            }
            installed = _selector(tuple(sys.path))(group=self._group)
            for point in sorted(installed, key=lambda point: point.name):
                first = points.setdefault(point.name, point)
                if first.value != point.value:
                    raise ScenegaugeError(
                        f"the {self._kind} name {point.name!r} is taken by both {first.value} and {point.value}"
                    )
            self._points = points
        return self._points

    def names(self) -> list[str]:
        """Built-in names in their given order, then the others."""
        return list(dict.fromkeys([*self._entry_points(), *self._loaded]))

    def __contains__(self, name: object) -> bool:
        return name in self._loaded or name in self._entry_points()

    def add(self, name: str, plugin: object) -> None:
        """Register an object for this process alone."""
        if name in self:
            raise ScenegaugeError(f"the {self._kind} name {name!r} is taken")
        self._loaded[name] = cast(T, plugin)

    def get(self, name: str) -> T:
        if name not in self._loaded:
            if name not in self._entry_points():
                raise unknown_name(self._kind, name, self.names())
            point = self._entry_points()[name]
            if point.module.partition(".")[0] != "scenegauge":
                note_outside_code(point.module)
            try:
                with loading():
                    target = point.load()
            except (ImportError, AttributeError) as error:
                raise ScenegaugeError(
                    f"the {self._kind} {name!r} cannot be loaded: {describe(error)}"
                ) from error
            self._loaded[name] = cast(T, target() if isinstance(target, type) else target)
        return self._loaded[name]

    def __iter__(self) -> Iterator[T]:
        """Every plug-in that loads; a broken one costs a warning, not the others."""
        for name in self.names():
            try:
                plugin = self.get(name)
            except ScenegaugeError as error:
                warn(str(error))
            else:
                yield plugin
