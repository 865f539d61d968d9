"""A question's evidence, drawn: its objects in the frames, and a floor plan with what was measured."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import cycle
from pathlib import Path

import msgspec
import numpy as np

from scenegauge.benchmark.exhibits import Picture
from scenegauge.benchmark.folder import Benchmark
from scenegauge.core.arrays import FloatArray, Image
from scenegauge.core.files import file_version
from scenegauge.formats.media.images import read_color
from scenegauge.geometry.outline import area_inside_m2
from scenegauge.questions.checking import NotRecomputable, Recomputed
from scenegauge.questions.records import Question, QuestionAnswer
from scenegauge.questions.tasks import Task
from scenegauge.questions.wording import spoken
from scenegauge.render.floor_plan import PlanArea, PlanBox, PlanPath, camera_walk, draw_floor_plan
from scenegauge.render.palette import BLUE, GREEN, ORANGE, PURPLE, VERMILION, Rgb
from scenegauge.scene.room import Frame, Room, RoomObject
from scenegauge.suites.indoor.box_edges import box_edges
from scenegauge.suites.indoor.checking import RoomAnswer
from scenegauge.suites.indoor.frame_marks import FrameSketch, in_cm
from scenegauge.suites.indoor.model_inputs import frames_of
from scenegauge.suites.indoor.names import can_be_named
from scenegauge.suites.indoor.records import IndoorEvidence
from scenegauge.suites.indoor.room_geometry import nearest_point, nearest_points
from scenegauge.suites.indoor.store import stored_room
from scenegauge.suites.indoor.survey import Survey
from scenegauge.suites.indoor.tasks import (
    names_frames,
    object_size,
    recompute,
    room_size,
    task_named,
)
from scenegauge.suites.indoor.views.drawing import truth_picture

_COLORS = (BLUE, VERMILION, GREEN, PURPLE, ORANGE)
_INK: Rgb = (40, 44, 52)
_WALK: Rgb = (176, 200, 222)
_GAZE: Rgb = (120, 70, 190)
_MOST_FRAMES = 5
_SAME_AREA_M2 = 0.05  # an answer is rounded to a tenth
_SAME_AREA_SHARE = 0.005
_LEVEL = 0.1  # the most that an edge may rise in a metre, to have its length on the plan
_MEASURED = {
    "bearings": "directions compared",
    "gaps": "shortest gap",
    "camera_gaps": "gap from the camera",
    "camera_move": "camera's move",
}


@dataclass(frozen=True, slots=True)
class _Grounds:
    """What an answer rests on, looked up in its room."""

    room: Room
    task: Task[Survey] | None
    cited: RoomAnswer
    things: Sequence[RoomObject]
    frames: Sequence[Frame]

    @property
    def sketch(self) -> str | None:
        return self.task.sketch if self.task else None

    @property
    def is_of_size(self) -> bool:
        return self.task is object_size.ESTIMATE or self.task is object_size.COMPARE

    def color(self, thing: RoomObject) -> Rgb:
        """That of its kind."""
        kinds = dict.fromkeys(each.category for each in self.things)
        return dict(zip(kinds, cycle(_COLORS), strict=False))[thing.category]


def _cited(room: Room, item: Question, evidence: IndoorEvidence) -> RoomAnswer:
    """The objects in the text, those behind the options, and the measure. An import has only names to go by."""
    if evidence.objects is None:
        try:
            return recompute(room, item, evidence)
        except NotRecomputable:
            return Recomputed("")
    known = {thing.instance_id: thing for thing in room.objects}
    named = [known[key] for key in evidence.objects if key in known]
    offered = [known[key] for key in evidence.option_objects or () if key in known]
    measure = None
    if evidence.measure is not msgspec.UNSET:
        measure = evidence.measure
    return Recomputed("", measure, named, offered)


def _grounds(room: Room, item: Question, evidence: IndoorEvidence) -> _Grounds:
    task = task_named(item.task)
    cited = _cited(room, item, evidence)
    things = list(dict.fromkeys([*cited.objects, *cited.option_objects]))
    if task and task.sketch == "kinds":
        things = [thing for thing in room.objects if thing.category in (evidence.categories or ())]
    every = room.recording.frames if room.recording else ()
    frames = [frame for frame in every if frame.frame_id in (evidence.frames or ())]
    return _Grounds(room, task, cited, things, frames)


def _label(thing: RoomObject) -> str:
    return f"{spoken(thing.category)} #{thing.instance_id}"


def _marked(pixels: Image, frame: Frame, grounds: _Grounds) -> Image:
    marked = FrameSketch(pixels, frame)
    things = {thing.instance_id: thing for thing in grounds.things}
    seen = [
        (each, things[each.instance_id]) for each in frame.sightings if each.instance_id in things
    ]
    for sighting, thing in seen:
        if grounds.is_of_size:
            marked.measure(thing.box, grounds.color(thing))
        else:
            marked.outline(sighting, grounds.color(thing))
    for sighting, thing in seen:
        marked.name(sighting, _label(thing), grounds.color(thing))
    return marked.pixels


@lru_cache(maxsize=32)
def _decoded(path: Path, version: Hashable) -> Image:
    return read_color(path)


def _frame_pixels(path: Path) -> Image:
    """A room's questions cite the same frames, which are decoded once."""
    return _decoded(path, file_version(path))


def _marked_frames(benchmark: Benchmark, item: Question, grounds: _Grounds) -> Iterator[Picture]:
    frames = frames_of(benchmark, grounds.room, item)
    for position, (name, frame) in enumerate(zip(item.media, frames, strict=False)):
        if frame in grounds.frames[:_MOST_FRAMES]:
            pixels = _marked(_frame_pixels(benchmark.path(name)), frame, grounds)
            caption = f"{item.media_word} {position + 1} of {len(item.media)}"
            if grounds.is_of_size:
                caption += ". Yellow: the longest side"
            yield Picture(pixels, caption, frame=position)


def _segments(grounds: _Grounds) -> list[FloatArray]:
    """Those that a distance or a direction rests on."""
    cited = grounds.cited
    things = [*cited.objects, *cited.option_objects]
    if grounds.sketch == "bearings":
        return [np.array([things[0].box.centre, thing.box.centre]) for thing in things[1:]]
    if grounds.sketch == "gaps" and cited.objects:
        return [np.array(nearest_points(things[0].box, thing.box)) for thing in things[1:]]
    if grounds.sketch not in ("camera_gaps", "camera_move") or not grounds.frames:
        return []
    camera = grounds.frames[0].world_from_camera.translation
    ends = [frame.world_from_camera.translation for frame in grounds.frames[1:]]
    ends += [nearest_point(thing.box, camera) for thing in things]
    return [np.array([camera, end]) for end in ends]


def _longest_sides(things: Sequence[RoomObject]) -> Iterator[PlanPath]:
    """One that is not level would look shorter from above than it is, and is left to the caption."""
    for box in (thing.box for thing in things):
        longest = int(box.lengths.argmax())
        if abs(box.axes[longest, 2]) < _LEVEL:
            ends = next(ends for axis, ends in box_edges(box) if axis == longest)
            yield PlanPath(ends[:, :2], _INK, "longest side", is_plain=True)


def _sides_in_words(thing: RoomObject) -> str:
    box = thing.box
    sides = [
        in_cm(box.lengths[axis]) + " high" * bool(abs(box.axes[axis, 2]) > 1 - _LEVEL)
        for axis in np.argsort(-box.lengths, kind="stable")
    ]
    return f"{_label(thing)} is {' by '.join(sides)}"


def _plan_boxes(grounds: _Grounds) -> list[PlanBox]:
    rest = [thing for thing in grounds.room.objects if thing not in grounds.things]
    others = [thing for thing in rest if can_be_named(thing.category)]
    meaning = "other objects, by id" if grounds.things else "objects, by id"
    boxes = [PlanBox(thing.box) for thing in rest if thing.category == "wall"]
    for thing in others:
        boxes.append(PlanBox(thing.box, str(thing.instance_id), meaning=meaning, is_aside=True))
    for thing in grounds.things:
        kind = spoken(thing.category).encode("ascii", "replace").decode()
        label = _label(thing)
        if grounds.is_of_size:
            label += f": {in_cm(thing.box.lengths.max())}"
        boxes.append(PlanBox(thing.box, label, grounds.color(thing), kind))
    return boxes


def _camera_paths(item: Question, grounds: _Grounds) -> Iterator[PlanPath]:
    """The walk, and the way that the cameras of the question's frames look."""
    yield from camera_walk(grounds.room, _WALK)
    if not names_frames(item.task):
        return
    for frame in grounds.frames if item.views else grounds.frames[:1]:
        pose = frame.world_from_camera
        ends = np.array([pose.translation, pose.apply([0, 0, 0.7])])
        yield PlanPath(ends[:, :2], _GAZE, "where the camera looks")


def _plan_paths(item: Question, evidence: IndoorEvidence, grounds: _Grounds) -> list[PlanPath]:
    paths = list(_camera_paths(item, grounds))
    for segment in _segments(grounds):
        paths.append(PlanPath(segment[:, :2], _INK, _MEASURED[str(grounds.sketch)]))
    if grounds.is_of_size:
        paths += _longest_sides(grounds.things)
    if evidence.path is not None:
        paths.append(PlanPath(np.array(evidence.path), _INK, "route"))
    return paths


def _floor_of(room: Room, truth: object) -> PlanArea | None:
    """Only an outline that holds the answer's area. An imported answer may have been measured otherwise."""
    if not isinstance(truth, int | float):
        return None
    for rings in (room.area_outline, [region.outline_xy for region in room.regions]):
        rings = [ring for ring in rings if len(ring) > 2]
        gap_m2 = abs(abs(area_inside_m2(rings)) - truth)
        if rings and gap_m2 <= _SAME_AREA_M2 + _SAME_AREA_SHARE * truth:
            return PlanArea(rings, ORANGE, "measured floor")
    return None


def _caption(grounds: _Grounds) -> str:
    task = grounds.task
    measure = grounds.cited.measure
    if grounds.is_of_size and grounds.things:
        return "Floor plan: " + "; ".join(map(_sides_in_words, grounds.things))
    if task is None or task.views or measure is None:
        return "Floor plan"
    if task.sketch == "bearings":
        return f"Floor plan: {measure:.0f}° anticlockwise from straight ahead"
    if task.sketch in ("gaps", "camera_gaps") or (task.sketch, task.unit) == ("camera_move", "m"):
        return "Floor plan: " + ", ".join(f"{value:.2f} m" for value in np.atleast_1d(measure))
    return "Floor plan"


def _plan(item: Question, answer: QuestionAnswer, grounds: _Grounds) -> Picture:
    floor = None
    caption = _caption(grounds)
    if grounds.task is room_size.TASK:
        floor = _floor_of(grounds.room, answer.answer)
        caption = "Floor plan. The scene does not hold the outline that this area was measured in"
        if floor:
            caption = f"Floor plan: {answer.answer} m² inside the outline"
    paths = _plan_paths(item, IndoorEvidence.behind(answer), grounds)
    return Picture(draw_floor_plan(_plan_boxes(grounds), paths, 480, floor), caption)


def evidence_pictures(
    benchmark: Benchmark, item: Question, answer: QuestionAnswer
) -> tuple[list[Picture], list[Picture]]:
    """The marked frames and the plan; either is empty where the benchmark lacks what it takes."""
    room = stored_room(benchmark, item.scene)
    if room is None:
        return [], []
    grounds = _grounds(room, item, IndoorEvidence.behind(answer))
    plan = _plan(item, answer, grounds)
    if item.image_size:  # its own truth is drawn on it
        return [truth_picture(benchmark, item, answer)], [plan]
    return list(_marked_frames(benchmark, item, grounds)), [plan]
