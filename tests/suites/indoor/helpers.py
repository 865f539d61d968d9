"""Rooms small enough to solve on paper, and the published files that hold them."""

import json
from collections import Counter

import cv2
import msgspec
import numpy as np

from scenegauge.benchmark.records import Skip
from scenegauge.geometry.boxes import OrientedBox
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose, camera_pose
from scenegauge.questions.records import truth_text
from scenegauge.scene.room import Frame, Recording, Room, RoomObject, Sighting
from scenegauge.suites.indoor.drafting import questions_of
from scenegauge.suites.indoor.settings import BUILD_SETTINGS
from scenegauge.suites.indoor.survey import Survey
from scenegauge.suites.indoor.tasks import tasks

CAMERA = Camera(640, 480, 500.0, 500.0, 319.5, 239.5)
KINDS = ["sofa", "piano", "guitar", "clock", "plant", "toilet", "bicycle", "mirror", "fan", "kettle"]


def thing(number, category, centre, size=0.2, yaw=0.0):
    return RoomObject(number, category, OrientedBox.upright(centre, np.broadcast_to(size, 3), yaw))


def frame(number, pose, things=(), pixels=5000, time_s=None):
    """A frame that shows `things` where their boxes project."""
    sightings = []
    for each in things:
        corners = CAMERA.project(pose.inverse().apply(each.box.corners))
        sightings.append(
            Sighting(each.instance_id, (*map(int, corners.min(0)), *map(int, corners.max(0))), pixels, 0.5)
        )
    return Frame(number, time_s, pose, CAMERA, sightings=tuple(sightings))


def at(x, y, z):
    """A camera whose axes are the world's."""
    return Pose(np.eye(3), np.array([x, y, z], float))


def room(things, frames=None, area=20.0, name="room"):
    recording = Recording(tuple(frames)) if frames else None
    return Room(name, "paper", name, area, None, tuple(things), Counter(t.category for t in things), recording)


def ask(scene, task, rules="corrected", seed=0, budget=10_000, **changes):
    """The task's candidates, and its skips by reason."""
    survey = Survey(scene, msgspec.structs.replace(BUILD_SETTINGS[rules], **changes))
    made = list(questions_of(survey, tasks.get(task), tasks.get(task).template, budget, seed))
    skips = Counter()
    for each in made:
        if isinstance(each, Skip):
            skips[each.reason] += each.count
    return [each for each in made if not isinstance(each, Skip)], +skips


def truths(scene, task, **options):
    """Truth by the names that a question holds."""
    return {
        tuple(c.answer.evidence["categories"]): truth_text(c.item, c.answer) for c in ask(scene, task, **options)[0]
    }


def random_room(seed, name="room", frame_count=10):
    rng = np.random.default_rng(seed)
    kinds = [*KINDS[:8], *rng.choice(KINDS[8:], rng.integers(1, 6))]
    places = rng.uniform((-2.5, -2.5, 0.3), (2.5, 2.5, 2.2), (len(kinds), 3))
    things = [
        thing(k, str(kind), places[k], rng.uniform(0.1, 0.8, 3), rng.uniform(0, 3)) for k, kind in enumerate(kinds)
    ]
    frames = []
    for number in range(frame_count):
        yaw = rng.uniform(0, 2 * np.pi)
        pose = camera_pose((*(rng.uniform(-1, 1, 2) - 4 * np.array([np.cos(yaw), np.sin(yaw)])), 1.4), yaw, -0.1)
        ahead = [t for t in things if pose.inverse().apply(t.box.corners)[:, 2].min() > 0.3]
        frames.append(frame(number, pose, [t for t in ahead if t.instance_id <= 1.2 * number]))
    return room(things, frames, float(rng.uniform(15, 60)), name)


def write_rooms(folder, rooms):
    """Scene and frame metadata as another tool writes them. Frame k is grey 20 k, with a white left edge."""
    folder.mkdir(parents=True)
    scenes, recordings = {}, {}
    for each in rooms:
        boxes = {}
        for t in each.objects:
            box = {"centroid": t.box.centre.tolist(), "axesLengths": t.box.lengths.tolist()}
            box |= {"normalizedAxes": t.box.axes.ravel().tolist(), "instance_id": t.instance_id}
            boxes.setdefault(t.category, []).append(box)
        scenes[each.id] = {"room_size": each.area_m2, "object_counts": dict(each.counts), "object_bboxes": boxes}
        frames = []
        for f in each.recording.frames if each.recording else ():
            names = {kind: f"{kind}/{each.id}/{f.frame_id:06d}.png" for kind in ("color", "depth")}
            color = np.full((48, 64, 3), 20 * f.frame_id, np.uint8)
            color[:, :8] = 255
            for kind, pixels in (("color", color), ("depth", np.full((48, 64), 1000 + f.frame_id, np.uint16))):
                (folder / names[kind]).parent.mkdir(parents=True, exist_ok=True)
                cv2.imwrite(str(folder / names[kind]), pixels)
            record = {"frame_id": f.frame_id, "file_path_color": names["color"], "file_path_depth": names["depth"]}
            record["camera_pose_camera_to_world"] = f.world_from_camera.matrix.tolist()
            record["bboxes_2d"] = [
                {"instance_id": s.instance_id, "bbox_2d": s.bbox_2d, "pixels": s.pixels} for s in f.sightings
            ]
            frames.append(record)
        if frames:
            lens = {"fx": CAMERA.fx, "fy": CAMERA.fy, "cx": CAMERA.cx, "cy": CAMERA.cy}
            recordings[each.id] = {"camera_intrinsics": lens, "img_width": 640, "img_height": 480, "frames": frames}
    (folder / "scene_metadata.json").write_text(json.dumps(scenes))
    if recordings:
        (folder / "frame_metadata.json").write_text(json.dumps(recordings))
    return folder


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path
