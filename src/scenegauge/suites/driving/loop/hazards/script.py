"""What happens in one hazard or twin. A benchmark keeps it as a JSON file beside the scenario."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from scenegauge.core.files import read_bytes
from scenegauge.core.jsonio import decode
from scenegauge.core.limits import MAX_SETTINGS_BYTES

HazardKind = Literal[
    "lead_brakes", "stopped_vehicle", "cut_in", "pedestrian", "crossing_traffic", "red_light"
]
_Metres = Annotated[float, Meta(ge=-1e7, le=1e7)]
_Size = Annotated[float, Meta(gt=0, le=30)]
_Speed = Annotated[float, Meta(ge=0, le=60)]
_Steps = Annotated[int, Meta(ge=0, le=10_000)]


class _Part(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Actor(_Part, frozen=True, kw_only=True):
    """The road user that is put in. It keeps to its path, and `..._at_m` are distances along that."""

    kind: Literal["VEHICLE", "PEDESTRIAN"]
    category: str
    size_m: tuple[_Size, _Size, _Size]
    path: Annotated[list[tuple[_Metres, _Metres]], Meta(min_length=2, max_length=10_000)]
    start_mps: _Speed = 0.0
    cruise_mps: _Speed
    # It goes no farther until the hazard is set off, and then no farther until that is over.
    waits_at_m: _Metres
    blocks_at_m: _Metres
    clears_at_m: _Metres  # past this, it is out of the ego's way
    ends_at_m: _Metres | None = None  # it stays here for good, if not at its path's end
    # For one that drives ahead of the ego: how far along the ego's route its path begins.
    route_from_m: _Metres | None = None


class Script(_Part, frozen=True, kw_only=True):
    """A twin differs from its hazard in `is_harmless` and in its actor, and in nothing else."""

    kind: HazardKind
    is_harmless: bool = False
    deadline_steps: Annotated[int, Meta(ge=1, le=10_000)]
    pace_mps: _Speed  # the speed that the driver is told to keep
    stop_m: _Metres  # along the route: the ego's centre must stay short of this
    warning_s: Annotated[float, Meta(ge=0, le=30)]  # from setting off until the ego must brake
    entry_steps: _Steps  # from setting off until the hazard can be told from its twin
    hold_steps: _Steps  # from setting off until it begins to clear the way
    holds_until_step: _Steps = 0  # at the least, so that nothing is won by rushing up to it
    actor: Actor | None = None
    lights: list[str] = []  # the lanes whose lights turn red
    left_out: list[str] = []  # the tracks that the actor would touch


def read_script(path: Path) -> Script:
    return decode(read_bytes(path, MAX_SETTINGS_BYTES), Script, path)
