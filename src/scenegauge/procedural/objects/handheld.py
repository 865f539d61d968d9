"""The shared camera step, set for the views of one sequence."""

from dataclasses import replace

from scenegauge.core.arrays import Image
from scenegauge.core.seeding import rng_for
from scenegauge.procedural.objects.conditions import ViewCondition
from scenegauge.render.sensor import CameraSensor

_ROUGHNESS = 0.6
_SHAKE_SIDES_PER_S = 0.3  # a standard deviation, along each axis of the image


def handheld(color: Image, sequence_key: str, view: ViewCondition) -> Image:
    """Each view has its own noise and shake.

    Exposure and white balance are locked for the sequence, so only splits that name a change of light have one.
    """
    drawn = CameraSensor.drawn(rng_for(0, sequence_key, "camera"), _ROUGHNESS)
    # Sunlit white is already near the top of the range, and a label that burns out cannot be matched.
    exposure = drawn.exposure / drawn.contrast**0.75
    sensor = replace(drawn, exposure=exposure, adaptation=0.0, flicker=0.0)
    rng = rng_for(0, sequence_key, "camera", view.level, view.scenario)
    x, y = rng.normal(0, _SHAKE_SIDES_PER_S * sensor.shutter_s * len(color), 2).tolist()
    return sensor.develop(color, rng, (x, y))
