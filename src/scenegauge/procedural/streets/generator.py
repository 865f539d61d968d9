"""`synth streets`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta

from scenegauge.core.producers import Generator, Produced
from scenegauge.core.seeding import digest_of, rng_for
from scenegauge.core.settings import Rules, Settings
from scenegauge.formats.driving.scenarionet import write_scenario, write_summary
from scenegauge.procedural.streets.layout import ARM_M, StreetLayout
from scenegauge.procedural.streets.traffic import Traffic
from scenegauge.scene.traffic import STEP_S, Scenario


class StreetSettings(Settings, frozen=True, kw_only=True):
    steps: Annotated[int, Meta(ge=11, le=1000)] = 121
    junction_share: Annotated[float, Meta(ge=0, le=1)] = 0.7
    density: Annotated[float, Meta(ge=0, le=5)] = 1.0


def street_name(index: int, seed: int) -> str:
    """Names reach participant copies, so the seed shows only as a digest."""
    return f"street-{digest_of(seed, 'street', length=8)}-{index:04d}"


def make_street(index: int, seed: int, settings: StreetSettings) -> Scenario:
    rng = rng_for(seed, "street", index)
    layout = StreetLayout(rng, junction=rng.random() < settings.junction_share)
    traffic = Traffic(layout, settings.steps, rng)
    traffic.add_vehicle(ARM_M - rng.uniform(25, 60), ego=True)
    moving = round(settings.density * 4 * len(layout.arms) * layout.lanes)
    for start_m in sorted(rng.uniform(10, ARM_M + 60, moving), reverse=True):
        traffic.add_vehicle(start_m)
    extras = (
        (traffic.add_road_works, 3),
        (traffic.add_parked, 12),
        (traffic.add_cyclist, 5),
        (traffic.add_pedestrian, 26),
    )
    for add, tries in extras:
        for _ in range(round(settings.density * tries)):
            add()
    times_s = np.arange(settings.steps) * STEP_S
    features = tuple(layout.features)
    return Scenario(
        street_name(index, seed),
        "scenegauge",
        times_s,
        traffic.tracks(),
        0,
        features,
        traffic.lights(),
    )


class StreetGenerator(Generator[StreetSettings]):
    name = "streets"
    suite = "driving"

    def settings(self, rules: Rules) -> StreetSettings:
        return StreetSettings()

    def generate(self, index: int, seed: int, output: Path, settings: StreetSettings) -> Produced:
        scenario = make_street(index, seed, settings)
        name = f"sd_scenegauge_v1_{scenario.id}"
        write_scenario(output / f"{name}.pkl", scenario)
        return Produced(name, counts={"tracks": len(scenario.tracks)})

    def finish(self, produced: Iterable[Produced], output: Path, settings: StreetSettings) -> None:
        write_summary(output, [f"{scene.scene}.pkl" for scene in produced])
