"""What a model may be given beyond the frames: boxes as text, depth, poses and intrinsics."""

from collections.abc import Sequence
from pathlib import PurePosixPath

import numpy as np

from scenegauge.benchmark.folder import Benchmark
from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import InputError
from scenegauge.formats.media.images import read_unchanged
from scenegauge.questions.item_frames import video_of
from scenegauge.questions.records import Question
from scenegauge.questions.wording import spoken
from scenegauge.scene.room import Frame, Room
from scenegauge.suites.indoor.names import can_be_named
from scenegauge.suites.indoor.records import IndoorEvidence
from scenegauge.suites.indoor.store import stored_room


def _room(benchmark: Benchmark, item: Question) -> Room:
    room = stored_room(benchmark, item.scene)
    if room is None:
        cure = "import it with --scenes"
        if benchmark.manifest.participant:
            cure = "a participant copy has none"
        raise InputError(
            benchmark.folder, f"holds no boxes or poses for scene {item.scene}; {cure}"
        )
    return room


def frames_of(benchmark: Benchmark, room: Room, item: Question) -> list[Frame]:
    """The frame behind each of an item's images. Those of a walk are named by their position."""
    if room.recording is None or video_of(item):
        return []
    if item.views:
        (answer,) = benchmark.answers_for([item])
        by_id = {frame.frame_id: frame for frame in room.recording.frames}
        return [by_id[frame_id] for frame_id in IndoorEvidence.behind(answer).frames or ()]
    return [room.recording.frames[int(PurePosixPath(name).stem) - 1] for name in item.media]


def _vector(values: FloatArray) -> str:
    return f"({', '.join(f'{value:.2f}' for value in np.round(values, 2) + 0.0)})"


def boxes_as_text(benchmark: Benchmark, item: Question) -> str:
    room = _room(benchmark, item)
    lines = [
        "The objects of a room, in metres with z up. Each box has a centre, and three edges with their directions."
    ]
    for thing in room.objects:
        if can_be_named(thing.category):
            edges = zip(thing.box.lengths, thing.box.axes, strict=True)
            sides = ", ".join(f"{length:.2f} along {_vector(axis)}" for length, axis in edges)
            lines.append(
                f"- {spoken(thing.category)}: centre {_vector(thing.box.centre)}, edges {sides}"
            )
    names = {
        thing.instance_id: spoken(thing.category)
        for thing in room.objects
        if can_be_named(thing.category)
    }
    frames = frames_of(benchmark, room, item)
    word = item.media_word.capitalize()
    for number, frame in enumerate(frames, 1):
        pose = frame.world_from_camera
        seen = (
            ", ".join(
                sorted({names[s.instance_id] for s in frame.sightings if s.instance_id in names})
            )
            or "nothing"
        )
        lines.append(
            f"{word} {number} of {len(frames)}: camera at {_vector(pose.translation)}, looking along "
            f"{_vector(pose.rotation[:, 2])}, its right along {_vector(pose.rotation[:, 0])}; in view: {seen}"
        )
    return "\n".join(lines)


def sensor(
    benchmark: Benchmark, item: Question, name: str, positions: Sequence[int]
) -> list[FloatArray]:
    """For each frame: depth in metres (0 for no reading), the 4x4 `world_from_camera`, or the 3x3 camera matrix."""
    every = frames_of(benchmark, _room(benchmark, item), item)
    if not every:
        raise InputError(benchmark.folder, f"holds no {name} for the frames of scene {item.scene}")
    frames = [every[position] for position in positions]
    if name != "depths":
        return [
            frame.world_from_camera.matrix if name == "poses" else frame.camera.matrix
            for frame in frames
        ]
    if any(frame.depth is None for frame in frames):
        raise InputError(benchmark.folder, f"holds no depth for the frames of scene {item.scene}")
    return [
        read_unchanged(frame.depth).astype(np.float32) / 1000 for frame in frames if frame.depth
    ]
