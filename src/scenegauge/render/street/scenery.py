"""What stands round a street, and the light over it."""

import math
from dataclasses import dataclass, replace

from scenegauge.core.seeding import rng_for
from scenegauge.render.street.choices import Scenery
from scenegauge.render.street.painter import Rgb
from scenegauge.render.street.parts import Color


@dataclass(frozen=True, slots=True)
class Weather:
    """The defaults are the cloudless noon of a bare street."""

    name: str = "clear"
    is_dusk: bool = False
    zenith: Rgb = (104, 158, 226)
    horizon: Rgb = (214, 228, 242)
    glow: Rgb | None = None  # of the horizon below the sun
    haze: Rgb = (186, 198, 204)
    skyline: Rgb = (172, 186, 204)
    cloud_cover: float = 0.0  # about the share of the sky
    cloud_rim: Rgb = (250, 250, 252)
    cloud_core: Rgb = (206, 212, 224)
    cloud_offset: tuple[float, float] = (
        0.0,
        0.0,
    )  # which part of the endless cloud layer is overhead
    sun: tuple[float, float, float] = (0.42, 0.3, 0.856)  # towards it
    # Light on a road user's face: `ambient`, plus `direct` times the cosine to the sun.
    ambient: float = 0.82
    direct: float = 0.2
    ground_light: Color = (1.0, 1.0, 1.0)

    def on_ground(self, color: Rgb) -> Rgb:
        red, green, blue = (round(a * b) for a, b in zip(color, self.ground_light, strict=True))
        return red, green, blue


# Road users keep most of their light at dusk, and none of its tint: their paint is asked about.
_DUSK = Weather(
    "clear dusk",
    is_dusk=True,
    zenith=(52, 66, 122),
    horizon=(170, 146, 170),
    glow=(255, 176, 104),
    haze=(122, 112, 134),
    skyline=(92, 86, 116),
    cloud_rim=(236, 160, 142),
    cloud_core=(104, 88, 124),
    ambient=0.74,
    direct=0.06,
    ground_light=(0.76, 0.73, 0.8),
)
_OVERCAST = Weather(
    "overcast",
    zenith=(176, 182, 192),
    horizon=(212, 215, 219),
    haze=(184, 188, 192),
    skyline=(170, 175, 183),
    cloud_cover=0.8,
    cloud_rim=(204, 208, 214),
    cloud_core=(150, 156, 168),
    direct=0.1,
    ground_light=(0.92, 0.93, 0.95),
)
_HAZY = Weather(
    "hazy",
    zenith=(160, 186, 216),
    horizon=(232, 228, 218),
    glow=(255, 244, 214),
    haze=(208, 206, 198),
    skyline=(204, 204, 204),
    direct=0.14,
    ground_light=(1.04, 1.02, 0.97),
)
_SHARES = {
    Weather(zenith=(78, 140, 222)): 0.2,
    Weather("clouds", cloud_cover=0.42): 0.28,
    _OVERCAST: 0.17,
    _HAZY: 0.1,
    _DUSK: 0.12,
    replace(_DUSK, name="cloudy dusk", cloud_cover=0.42): 0.13,
}


def weather_of(scenario_id: str, scenery: Scenery) -> Weather:
    if scenery == "bare":
        return Weather()
    rng = rng_for(0, "weather", scenario_id)
    kind = list(_SHARES)[rng.choice(len(_SHARES), p=list(_SHARES.values()))]
    bearing = rng.uniform(0, math.tau)
    elevation = 0.1 if kind.is_dusk else rng.uniform(0.95, 1.15)
    level = math.cos(elevation)
    return replace(
        kind,
        sun=(level * math.cos(bearing), level * math.sin(bearing), math.sin(elevation)),
        cloud_cover=kind.cloud_cover * rng.uniform(0.7, 1.25),
        cloud_offset=(rng.random(), rng.random()),
    )
