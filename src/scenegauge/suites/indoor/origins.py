"""Frames that are no recording of a real room."""

from scenegauge.benchmark.given import Caveat
from scenegauge.scene.room import Room

_STAND_INS = Caveat(
    "stand-ins",
    "The frames are no recording: they show generated models in the scan's boxes.",
)
_RENDERED = Caveat("rendered", "The frames are no recording: they were drawn from the scan.")
_GENERATED = Caveat("rendered", "The room is generated, and its frames are rendered.")


def origin_of_frames(room: Room | None) -> Caveat | None:
    if room is None or room.recording is None:
        return None
    if room.recording.stand_ins is not None:
        return _STAND_INS
    if room.dataset == "generated":
        return _GENERATED
    if room.recording.rendered:
        return _RENDERED
    return None
