"""A question's evidence, drawn: its objects in the frames, and a floor plan with what was measured."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import cv2
import numpy as np

from scenegauge.benchmark.exhibits import Picture
from scenegauge.benchmark.folder import Benchmark
from scenegauge.core.arrays import FloatArray, Image
from scenegauge.formats.media.images import read_color
from scenegauge.geometry.boxes import OrientedBox
from scenegauge.questions.records import Question, QuestionAnswer
from scenegauge.questions.wording import spoken
from scenegauge.render.floor_plan import PlanBox, PlanPath, Rgb, draw_floor_plan
from scenegauge.scene.room import Frame, Room, RoomObject
from scenegauge.suites.indoor.model_inputs import frames_of
from scenegauge.suites.indoor.names import can_be_named
from scenegauge.suites.indoor.recompute import NotRecomputable, recompute
from scenegauge.suites.indoor.store import stored_room

_COLOURS: tuple[Rgb, ...] = ((0, 114, 178), (213, 94, 0), (0, 158, 115), (204, 121, 167), (230, 159, 0))
_INK: Rgb = (40, 44, 52)
_WALK: Rgb = (176, 200, 222)
_MOST_FRAMES = 5


def _named(room: Room, item: Question, evidence: dict[str, Any]) -> tuple[list[RoomObject], list[RoomObject], Any]:
    """The objects in the text, those behind the options, and the measure. An import has only names to go by."""
    if "objects" in evidence:
        known = {thing.instance_id: thing for thing in room.objects}
        named, offered = (
            [known[k] for k in evidence.get(key, ()) if k in known] for key in ("objects", "option_objects")
        )
        return named, offered, evidence.get("measure")
    try:
        found = recompute(room, item, evidence)
    except NotRecomputable:
        return [], [], None
    return list(found.objects), list(found.option_objects), found.measure


def _marked(pixels: Image, frame: Frame, colours: dict[int, tuple[str, Rgb]]) -> Image:
    scale = np.array([pixels.shape[1] / frame.camera.width, pixels.shape[0] / frame.camera.height] * 2)
    size = max(pixels.shape) / 800
    for sighting in frame.sightings:
        if sighting.instance_id in colours:
            (name, colour), (left, top, right, bottom) = (
                colours[sighting.instance_id],
                (scale * sighting.bbox_2d).astype(int).tolist(),
            )
            cv2.rectangle(pixels, (left, top), (right, bottom), colour, max(1, round(4 * size)))
            (width, height), _ = cv2.getTextSize(name, cv2.FONT_HERSHEY_SIMPLEX, size, 2)
            x, y = max(0, min(left, pixels.shape[1] - width - 8)), max(top, height + 10)
            cv2.rectangle(pixels, (x, y - height - 10), (x + width + 8, y), colour, -1)
            cv2.putText(pixels, name, (x + 4, y - 6), cv2.FONT_HERSHEY_SIMPLEX, size, (255, 255, 255), 2, cv2.LINE_AA)
    return pixels


def _nearest_in(box: OrientedBox, point: FloatArray) -> FloatArray:
    return np.asarray(box.centre + np.clip(box.to_local(point), -box.lengths / 2, box.lengths / 2) @ box.axes)


def _gap(first: OrientedBox, second: OrientedBox) -> FloatArray:
    """Two nearest points, by projecting onto each box in turn."""
    here = first.centre
    for _ in range(40):
        there = _nearest_in(second, here)
        here = _nearest_in(first, there)
    return np.array([here, there])


def _measured(
    item: Question, named: Sequence[RoomObject], offered: Sequence[RoomObject], frames: Sequence[Frame]
) -> list[FloatArray]:
    """The segments that the answer rests on."""
    if item.task.startswith("object_rel_direction") and named:
        return [np.array([named[0].box.centre, thing.box.centre]) for thing in named[1:]]
    if item.task.startswith(("object_abs_distance", "object_rel_distance")) and named:
        return [_gap(named[0].box, thing.box) for thing in (*named[1:], *offered)]
    if not item.task.startswith(("camera_", "obj_obj_")) or not frames:
        return []
    pose = frames[0].world_from_camera
    ends = [frame.world_from_camera.translation for frame in frames[1:]]
    if item.task.startswith("camera_obj"):
        ends += [_nearest_in(thing.box, pose.translation) for thing in (*named, *offered)]
    return [np.array([pose.translation, end]) for end in ends]


def _caption(item: Question, measure: Any) -> str:
    if item.task.startswith("object_rel_direction") and measure is not None:
        return f"Floor plan: {measure:.0f}° anticlockwise from straight ahead"
    if "dist" in item.task or item.task == "camera_displacement":
        values = measure if isinstance(measure, list) else [] if measure is None else [measure]
        return "Floor plan: " + ", ".join(f"{value:.2f} m" for value in values)
    return "Floor plan"


def evidence_pictures(
    benchmark: Benchmark[Any, Any], item: Question, answer: QuestionAnswer
) -> tuple[list[Picture], list[Picture]]:
    """The marked frames and the plan; either is empty where the benchmark lacks what it takes."""
    room = stored_room(benchmark, item.scene)
    if room is None:
        return [], []
    named, offered, measure = _named(room, item, answer.evidence)
    if item.task == "obj_appearance_order":
        named = [thing for thing in room.objects if thing.category in answer.evidence.get("categories", ())]
    by_kind = dict(zip(dict.fromkeys(thing.category for thing in (*named, *offered)), cycle(_COLOURS), strict=False))
    colours = {thing.instance_id: (spoken(thing.category), by_kind[thing.category]) for thing in (*named, *offered)}
    every = list(room.recording.frames) if room.recording else []
    cited = [frame for frame in every if frame.frame_id in answer.evidence.get("frames", ())]
    marked = [
        Picture(_marked(read_color(benchmark.path(name)), frame, colours), f"frame {number} of {len(item.media)}")
        for number, (name, frame) in enumerate(zip(item.media, frames_of(room, item), strict=False), 1)
        if frame in cited[:_MOST_FRAMES]
    ]
    boxes = [PlanBox(thing.box) for thing in room.objects if can_be_named(thing.category) or thing.category == "wall"]
    boxes += [PlanBox(thing.box, *colours[thing.instance_id]) for thing in (*named, *offered)]
    paths = [PlanPath(np.array([frame.world_from_camera.translation[:2] for frame in every]), _WALK)] if every else []
    if item.task.startswith(("camera_", "obj_obj_")) and cited:
        pose = cited[0].world_from_camera
        paths.append(PlanPath(np.array([pose.translation, pose.apply([0, 0, 0.7])])[:, :2], _COLOURS[2]))
    paths += [PlanPath(segment[:, :2], _INK) for segment in _measured(item, named, offered, cited)]
    if "path" in answer.evidence:
        paths.append(PlanPath(np.array(answer.evidence["path"]), _INK))
    return marked, [Picture(draw_floor_plan(boxes, paths, longest_px=480), _caption(item, measure))]
