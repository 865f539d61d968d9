"""The variants of one generated room, and which of them is asked what."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.notices import collected_warnings
from scenegauge.core.seeding import uniform_for
from scenegauge.core.sources import SceneSource
from scenegauge.scene.room import Room
from scenegauge.suites.indoor.tasks import tasks

MOST_VARIANTS = 64  # of one place, each of which reads all the others


@dataclass(frozen=True, slots=True)
class VariantSource(SceneSource[Room]):
    others: tuple[SceneSource[Room], ...] = ()  # of its place, among the inputs


def _files_of_all(source: SceneSource[Room], others: Sequence[SceneSource[Room]]) -> Iterator[Path]:
    yield from source.more_files()
    for other in others:
        yield from other.files
        yield from other.more_files()


def _with_others(source: SceneSource[Room], family: Sequence[SceneSource[Room]]) -> VariantSource:
    """Its questions rest on the others too, so their files count among its own."""
    others = tuple(each for each in family if each is not source)
    more_files = partial(_files_of_all, source, others)
    return VariantSource(
        source.id, source.load, source.files, source.place, more_files, True, others
    )


def with_variants(sources: Sequence[SceneSource[Room]]) -> list[SceneSource[Room]]:
    """A variant that comes without another of its place is a room like any other."""
    families: dict[str | None, list[SceneSource[Room]]] = defaultdict(list)
    for source in sources:
        if source.is_variant:
            families[source.place].append(source)
    linked: dict[str, SceneSource[Room]] = {}
    for place, family in families.items():
        if len(family) > MOST_VARIANTS:
            raise ScenegaugeError(
                f"the place {place} has {len(family):,} variants; the limit is {MOST_VARIANTS}"
            )
        if len(family) > 1:
            linked |= {source.id: _with_others(source, family) for source in family}
    return [linked.get(source.id, source) for source in sources]


@dataclass(frozen=True, slots=True)
class RoomFamily:
    """A room among the variants of its place that can be read."""

    own: Room
    rooms: Sequence[Room]  # by name, with its own

    @classmethod
    def of(cls, source: SceneSource[Room], own: Room) -> "RoomFamily":
        rooms = [own]
        for other in source.others if isinstance(source, VariantSource) else ():
            # Its own scene reports its faults.
            with suppress(ScenegaugeError), collected_warnings():
                rooms.append(other.load())
        return cls(own, sorted(rooms, key=lambda room: room.id))

    @property
    def partners(self) -> list[Room]:
        """Each variant is paired with the one before it and the one after it, in a ring."""
        at = self.rooms.index(self.own)
        around = (self.rooms[(at + step) % len(self.rooms)] for step in (-1, 1))
        return [room for room in dict.fromkeys(around) if room is not self.own]

    def single_budgets(self, budgets: Mapping[str, int], seed: int) -> dict[str, int]:
        """Those of the tasks that the room gives outside pairs.

        One variant gets the tasks that make no pairs. In the others they would be mostly the same again.
        """
        if not self.partners:
            return dict(budgets)
        chosen = min(self.rooms, key=lambda room: uniform_for(seed, "asked singly", room.id))
        if chosen is not self.own:
            return {}
        return {name: budget for name, budget in budgets.items() if not tasks.get(name).pairs}

    def check_one_split(self) -> None:
        for room in self.rooms:
            if room.split != self.own.split:
                raise ScenegaugeError(
                    f"{self.own.id} and {room.id} are variants of one room, but were ingested into "
                    "different splits; ingest them together, or give --split"
                )
