"""`synth walkers`: scenarios in the layout of the THÖR-MAGNI challenge."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta

from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import write_json
from scenegauge.core.producers import Generator, Produced
from scenegauge.core.seeding import rng_for
from scenegauge.core.settings import Rules, Settings
from scenegauge.formats.media.images import write_image
from scenegauge.formats.motion import thor_magni
from scenegauge.procedural.walkers.crowd import TICK_S, HallCrowd, Party
from scenegauge.procedural.walkers.hall import OFFSET_PX, make_hall
from scenegauge.scene.tracks import Track

_ALONE = Party("Visitors-Alone")
_PAIR = Party("Visitors-Group 2", 2, 1.0)
_THREE = Party("Visitors-Group 3", 3, 0.95)
_BOX = Party("Carrier-Box", 1, 1.0, 3.0, True)
_BUCKET = Party("Carrier-Bucket", 1, 1.1, 1.5, True)
_LARGE = Party("Carrier-Large Object", 2, 0.75, 3.0, True)
_CALLED = Party("Visitors-Alone HRI", 1, 0.9, 6.0)
_ROBOT = Party("robot", 1, 0.5, 1.0)  # people give way to it, but it is not recorded
_SCENARIOS = (  # obstacles and parties
    (3, (_ALONE, _ALONE, _PAIR, _THREE)),
    (3, (_ALONE, _PAIR, _BOX, _BUCKET, _LARGE)),
    (4, (_ALONE, _PAIR, _BOX, _BUCKET, _LARGE, _ROBOT)),
    (2, (_ALONE, _ALONE, _ALONE, _PAIR, _CALLED, _ROBOT)),
    (1, (_ALONE, _ALONE, _PAIR, _CALLED, _ROBOT)),
)
_MOST_SCENARIOS = 99  # each has a day of its own, and none may be a day of the real dataset


class WalkerSettings(Settings, frozen=True, kw_only=True):
    recordings: Annotated[int, Meta(ge=1, le=1000)] = 3
    duration_s: Annotated[float, Meta(ge=8, le=3600)] = 120.0


class WalkerGenerator(Generator[WalkerSettings]):
    name = "walkers"
    suite = "motion"
    default_count = len(_SCENARIOS)

    def settings(self, rules: Rules) -> WalkerSettings:
        return WalkerSettings()

    def generate(self, index: int, seed: int, output: Path, settings: WalkerSettings) -> Produced:
        if index >= _MOST_SCENARIOS:
            raise ScenegaugeError(
                f"there are at most {_MOST_SCENARIOS} scenarios; for more data, --set recordings=..."
            )
        obstacles, parties = _SCENARIOS[index % len(_SCENARIOS)]
        hall = make_hall(obstacles, rng_for(seed, "hall", index))
        name = f"Scenario_{index + 1}"
        crowd = HallCrowd(hall)
        day = f"{index + 1:02d}01"
        map_name = f"{day}_SC{index + 1}_map.png"
        every = round(thor_magni.STEP_S / TICK_S)
        roles = [party.role for party in parties for _ in range(party.size)]
        tracks = []
        for recording in range(settings.recordings):
            rng = rng_for(seed, "walkers", index, recording)
            trails = crowd.walk(parties, round(settings.duration_s / TICK_S), rng)[:, ::every]
            times_s = 0.01 + thor_magni.STEP_S * np.arange(trails.shape[1])
            for helmet, (role, xy) in enumerate(zip(roles, trails, strict=True), 1):
                if role != _ROBOT.role:
                    xyz = np.column_stack(
                        [xy, rng.uniform(1.6, 1.95) + rng.normal(0, 0.005, len(xy))]
                    )
                    tracks.append(Track(name, f"Helmet_{helmet}", times_s, xyz, role, map_name))
        write_image(output / thor_magni.MAPS / map_name, hall.picture()[::-1])
        count = thor_magni.write_scenario(output / f"{name}.csv", tracks)
        return Produced(name, [day, hall.goals_m.tolist()], {"tracklets": count})

    def finish(self, produced: Iterable[Produced], output: Path, settings: WalkerSettings) -> None:
        thor_magni.write_goals(output / thor_magni.GOALS, dict(scene.record for scene in produced))
        write_json(
            output / thor_magni.MAPS / thor_magni.OFFSETS,
            {"May": OFFSET_PX, "September": OFFSET_PX},
        )
