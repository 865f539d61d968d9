"""What can be read off an object in a picture, and how surely, by its build, its size and its hidden share."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from scenegauge.suites.driving.frames.showing import Build, Showing

Aspect = Literal["place", "type", "colour", "heading"]
TOO_SMALL = "too_small_to_tell"
TOO_HIDDEN = "too_hidden_to_tell"


class _Least(NamedTuple):
    height_px: float
    share: float


# Set by looking at sheets of objects. A person's front is a few pixels of face; a car's is its whole shape.
_PLACE: dict[Build, _Least] = {
    "vehicle": _Least(20, 0.5),
    "cycle": _Least(30, 0.6),
    "person": _Least(40, 0.6),
    "cone": _Least(20, 0.6),
    "barrier": _Least(20, 0.5),
}
_TYPE: dict[Build, _Least] = {
    "vehicle": _Least(28, 0.6),
    "cycle": _Least(50, 0.8),
    "person": _Least(45, 0.6),
    "cone": _Least(24, 0.6),
    "barrier": _Least(24, 0.6),
}
_LEAST: dict[Aspect, dict[Build, _Least]] = {
    "place": _PLACE,
    "type": _TYPE,
    "colour": _TYPE | {"vehicle": _Least(24, 0.65)},
    "heading": _TYPE
    | {"vehicle": _Least(32, 0.6), "cycle": _Least(55, 0.8), "person": _Least(90, 0.85)},
}
# The doubt in a heading: degrees at any size, and degrees times the height in pixels.
_HEADING_DOUBT: dict[Build, tuple[float, float]] = {"vehicle": (5, 300), "cycle": (8, 700)}
_PERSON_HEADING_DOUBT = (10, 1600)
# From this many times the least height, a smaller part is enough.
_LARGE = 4
_SHARE_IF_LARGE = 0.75
_SURE_OF_PLACE = 2  # from this many times the least height


@dataclass(frozen=True, slots=True)
class Legibility:
    build: Build
    showing: Showing
    strictness: float  # scales every limit and doubt; with 0, everything can be read

    def obstacle(self, aspect: Aspect) -> str | None:
        """Why the picture does not tell this, as a reason to skip."""
        least = _LEAST[aspect][self.build]
        if self.showing.height_px < self.strictness * least.height_px:
            return TOO_SMALL
        least_share = least.share
        if self.showing.height_px >= _LARGE * least.height_px:
            least_share *= _SHARE_IF_LARGE
        if self.showing.share < min(1, self.strictness * least_share):
            return TOO_HIDDEN
        return None

    def tells(self, aspect: Aspect) -> bool:
        return self.obstacle(aspect) is None

    @property
    def place_doubt(self) -> float:
        """How many times wider a margin of distance or position is than for an object in plain view."""
        sure_px = _SURE_OF_PLACE * _PLACE[self.build].height_px
        smallness = max(0.0, 1 - self.showing.height_px / sure_px)
        return 1 + self.strictness * (smallness + 1 - self.showing.share)

    @property
    def heading_doubt_deg(self) -> float:
        always, by_size = _HEADING_DOUBT.get(self.build, _PERSON_HEADING_DOUBT)
        in_plain_view = always + by_size / max(self.showing.height_px, 1)
        return self.strictness * in_plain_view * (2 - self.showing.share)
