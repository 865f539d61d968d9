"""The shared camera step, set for a car in daylight."""

import math
from dataclasses import replace

from scenegauge.core.arrays import FloatArray, Image
from scenegauge.core.seeding import rng_for
from scenegauge.geometry.poses import Pose
from scenegauge.render.sensor import CameraSensor, smear_between
from scenegauge.render.street.choices import StreetLook
from scenegauge.render.street.stage import StreetPicture
from scenegauge.scene.traffic import STEP_S

_ROUGHNESS = 0.5
# Of a drawn camera's cast and exposure. With more, white, grey and black cars could be confused.
_TONE_SHARE = 0.5
# A street's subjects are some eight times as far as a room's, so travel blurs them that much less.
_TRAVEL_SHARE = 1 / 8
# Of the image's width: a jump in a log's headings must not wipe out a small object.
_LONGEST_SMEAR = 0.005


def street_sensor(scenario_id: str) -> CameraSensor:
    """It depends only on the scenario, and so is the same in every frame and command."""
    drawn = CameraSensor.drawn(rng_for(0, "dashcam", scenario_id), _ROUGHNESS)
    red, green, blue = (gain**_TONE_SHARE for gain in drawn.white)
    return replace(
        drawn,
        exposure=drawn.exposure**_TONE_SHARE,
        adaptation=drawn.adaptation * _TONE_SHARE,
        flicker=drawn.flicker * _TONE_SHARE,
        contrast=drawn.contrast**_TONE_SHARE,
        white=(red, green, blue),
    )


def _smear_px(shot: StreetPicture, ego_path: FloatArray, shutter_s: float) -> tuple[float, float]:
    before, now = (Pose.from_yaw(heading, (x, y, 0)) for x, y, heading in ego_path[[0, -1], :3])
    ego_from_camera = now.inverse() @ shot.world_from_camera
    moved = shot.world_from_camera.inverse() @ before @ ego_from_camera
    earlier = Pose(moved.rotation, moved.translation * _TRAVEL_SHARE)
    x, y = smear_between(shot.camera, earlier, Pose.identity(), shutter_s / STEP_S)
    longest_px = _LONGEST_SMEAR * shot.camera.width
    shortened = longest_px / max(math.hypot(x, y), longest_px)
    return x * shortened, y * shortened


def recorded_color(shot: StreetPicture, look: StreetLook, ego_path: FloatArray, view: str) -> Image:
    """The colour image of a camera on the ego.

    `ego_path` has rows of x, y, heading: the step before, where that is known, and the picture's own.
    """
    if look == "clean":
        return shot.color()
    name = shot.stage.scenario.id
    sensor = street_sensor(name)
    rng = rng_for(0, "dashcam", name, shot.moment.step, view)
    return sensor.develop(shot.color(), rng, _smear_px(shot, ego_path, sensor.shutter_s))
