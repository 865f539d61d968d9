"""What models are given: one window's past, or many windows as arrays."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.formats.motion.thor_magni import read_map
from scenegauge.scene.floor_map import FloorMap
from scenegauge.suites.motion.crowd_files import CrowdFile
from scenegauge.suites.motion.names import scene_of
from scenegauge.suites.motion.neighbours import MOST_NEIGHBOURS, Moment, Neighbours, moments

_PASTS_AT_ONCE = 1024


@dataclass(frozen=True, slots=True)
class Venue:
    """The goals and the map of a day's recordings."""

    goals: tuple[tuple[float, float], ...] = ()
    map_file: Path | None = None
    map_offset_px: tuple[float, float] | None = None

    def floor_map(self) -> FloorMap | None:
        if self.map_file is None or self.map_offset_px is None:
            return None
        return _floor_map(self.map_file, self.map_offset_px)


_floor_map = lru_cache(maxsize=32)(read_map)  # a benchmark names its maps by their content


@dataclass(frozen=True, slots=True, eq=False)
class Observed:
    """One person's past, and nothing that ties it to another window. It can be used as the array `xy`."""

    xy: FloatArray  # (observed, 2) metres
    z: FloatArray | None  # (observed,) metres
    step_s: float
    horizon: int  # steps to predict
    role: str | None
    site: Venue
    neighbours: Neighbours = field(default_factory=lambda: Neighbours.unknown(0))

    @property
    def goals(self) -> FloatArray:
        """(G, 2) metres; G is 0 where the data has none."""
        return np.array(self.site.goals, float).reshape(-1, 2)

    @property
    def map(self) -> FloorMap | None:
        return self.site.floor_map()

    def map_crop(self, reach_m: float = 3.5) -> FloatArray:
        """The map around the last observed position; see `FloorMap.crop`."""
        if self.map is None:
            raise ScenegaugeError(
                "this window has no map; put maps/ beside the scenario table and build again"
            )
        return self.map.crop(self.xy[-1], reach_m)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> FloatArray:
        return np.array(self.xy, dtype)

    def __getitem__(self, key: Any) -> Any:
        return self.xy[key]

    def __len__(self) -> int:
        return len(self.xy)


@dataclass(frozen=True, slots=True, eq=False)
class Windows:
    """N windows as arrays. Iterating gives pairs of `Observed` and its future."""

    observed: FloatArray  # (N, observed, 2) metres
    future: FloatArray  # (N, horizon, 2); no steps where the truth is withheld
    observed_z: FloatArray  # (N, observed); zeros where the data has no height
    future_z: FloatArray
    has_z: NDArray[np.bool_]
    roles: NDArray[Any]  # (N,) text or None, as are the next four
    scenarios: NDArray[Any]
    recordings: NDArray[Any]
    folds: NDArray[Any]
    people: NDArray[Any]  # unique across recordings
    sites: NDArray[Any]  # (N,) Site
    start_s: FloatArray
    step_s: float
    horizon: int
    # (N,) where neighbours come from: a `CrowdFile`, the `Neighbours` themselves, or None.
    company: NDArray[Any] | None = None

    def __len__(self) -> int:
        return len(self.observed)

    @property
    def last_s(self) -> FloatArray:
        """The time of each window's last observed step."""
        return self.start_s + float(self.observed.shape[1] - 1) * self.step_s

    def _company(self) -> Sequence[Any]:
        if self.company is None:
            return [None] * len(self)
        return list(self.company)

    @property
    def may_know_neighbours(self) -> bool:
        """False for a benchmark, or its participant copy, that was built without them."""
        return any(source is not None for source in self._company())

    def moments(self) -> Iterator[Moment]:
        """The windows whose crowd is at hand, grouped by crowd and last observed time."""
        rows_of: dict[CrowdFile, list[int]] = {}
        for row, source in enumerate(self._company()):
            if isinstance(source, CrowdFile):
                rows_of.setdefault(source, []).append(row)
        last_s = self.last_s
        for file, listed in rows_of.items():
            rows = np.array(listed)
            for moment in moments(
                file.read(), self.people[rows].tolist(), last_s[rows], self.step_s
            ):
                yield replace(moment, rows=rows[moment.rows])

    def _each_neighbours(self, most: int) -> list[Neighbours]:
        steps = self.observed.shape[1]
        found = [Neighbours.unknown(steps)] * len(self)
        if not most:
            return found
        for row, source in enumerate(self._company()):
            if isinstance(source, Neighbours):
                found[row] = replace(
                    source, xy=source.xy[:most].copy(), valid=source.valid[:most].copy()
                )
        for moment in self.moments():
            pasts = moment.pasts(self.observed[moment.rows, -1], steps, most)
            for row, neighbours in zip(moment.rows.tolist(), pasts, strict=True):
                found[row] = neighbours
        return found

    def neighbours(self, most: int = MOST_NEIGHBOURS) -> Neighbours:
        """The `most` nearest of each window, as padded arrays (N, M, ...)."""
        return Neighbours.stacked(self._each_neighbours(most))

    def pasts(self, most_neighbours: int = MOST_NEIGHBOURS) -> list[Observed]:
        each = self._each_neighbours(most_neighbours)
        return [self._past(row, neighbours) for row, neighbours in enumerate(each)]

    def past(self, row: int) -> Observed:
        return self.take([row]).pasts()[0]

    def _past(self, row: int, neighbours: Neighbours) -> Observed:
        z = None
        if self.has_z[row]:
            z = self.observed_z[row].copy()
        return Observed(
            self.observed[row].copy(),
            z,
            self.step_s,
            self.horizon,
            self.roles[row],
            self.sites[row],
            neighbours,
        )

    def __getitem__(self, row: int) -> tuple[Observed, FloatArray]:
        return self.past(row), self.future[row].copy()

    def __iter__(self) -> Iterator[tuple[Observed, FloatArray]]:
        for start in range(0, len(self), _PASTS_AT_ONCE):
            part = self.take(slice(start, start + _PASTS_AT_ONCE))
            yield from zip(part.pasts(), part.future.copy(), strict=True)

    def take(self, rows: Any) -> "Windows":
        """The windows that an index array, a mask or a slice picks."""
        columns = {name: getattr(self, name) for name in COLUMNS}
        return replace(
            self, **{name: each[rows] for name, each in columns.items() if each is not None}
        )

    def apart_from(self, scenes: Collection[str]) -> "Windows":
        """For training: the people of those scenes are no neighbours, since their pasts hold tested futures."""
        company = self._company()
        absent = frozenset(scenes)
        files = {each: each.without(absent) for each in set(company) if isinstance(each, CrowdFile)}
        return replace(self, company=object_column([files.get(each, each) for each in company]))

    def leave_out(self, fold: str) -> tuple["Windows", "Windows"]:
        """The training part and the test part of a fold."""
        tested = self.folds == fold
        if not tested.any():
            raise ScenegaugeError(
                f"no fold {fold!r}; available: {', '.join(sorted(set(self.folds) - {None}))}"
            )
        scenes = set(map(scene_of, set(self.people[tested])))
        return self.take(~tested).apart_from(scenes), self.take(tested)

    def xyz(self) -> FloatArray:
        """(N, observed + horizon, 3): past and future with heights."""
        heights = np.concatenate([self.observed_z, self.future_z], axis=1)
        return np.dstack([np.concatenate([self.observed, self.future], axis=1), heights])


COLUMNS = [each.name for each in fields(Windows) if each.name not in ("step_s", "horizon")]


def object_column(values: Sequence[Any]) -> NDArray[Any]:
    """Equal values share one object, so a column costs a pointer a row."""
    shared: dict[Any, Any] = {}
    return np.fromiter((shared.setdefault(value, value) for value in values), object, len(values))
