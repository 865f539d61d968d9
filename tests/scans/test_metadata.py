import gzip
import json
import pickle

import numpy as np
import pytest

from scenegauge.core.errors import InputError
from scenegauge.scans.reader import FoundScan, Scan, ScanReader, scan_readers
from scenegauge.scans.rooms import ScanSettings, find_rooms
from scenegauge.scene.mesh import LabelledMesh
from tests.scans import helpers as h

BOX = {"centroid": [1, 2, 3], "axesLengths": [4, 2, 1], "normalizedAxes": [0, 1, 0, 0, 0, 1, 1, 0, 0]}


def scene(key="object_bboxes", boxes=(BOX,), **more):
    return {"room_size": 12.5, "object_counts": {"trash can": 1}, key: {"trash can": list(boxes)}} | more


def frames(*poses):
    listed = [
        {"frame_id": 48 * (len(poses) - n), "camera_pose_camera_to_world": np.asarray(pose).tolist()}
        | {"bboxes_2d": [{"instance_id": 0, "bbox_2d": [1, 2, 3, 4]}]}
        for n, pose in enumerate(poses)
    ]
    return {
        "camera_intrinsics": {"fx": 5, "fy": 5, "cx": 3, "cy": 2},
        "img_width": 640,
        "img_height": 480,
        "frames": listed,
    }


@pytest.mark.parametrize("key", ["object_bbox", "object_bboxes"])
@pytest.mark.parametrize("axes", [BOX["normalizedAxes"], np.reshape(BOX["normalizedAxes"], (3, 3)).tolist()])
def test_every_spelling(tmp_path, key, axes):
    box = BOX | {"normalizedAxes": axes, "min_corner": [0, 0, 0]}
    data = json.dumps({"123": scene(key, [box, box], dataset="ARkitScenes", room_size=0.0)}).encode()
    room, warnings = h.load_with_warnings(h.put(tmp_path / "any.json.gz", gzip.compress(data)), tmp_path)
    assert (room.id, room.dataset, room.area_m2, dict(room.counts)) == ("123", "arkitscenes", None, {"trash can": 1})
    np.testing.assert_allclose([thing.box.bounds for thing in room.objects], [[(0.5, 0, 2), (1.5, 4, 4)]])
    assert "listed twice" in warnings


def test_frames_are_sorted_timed_and_cleared_of_lost_poses(tmp_path):
    h.put(tmp_path / "in/metadata/val/scannet_metadata_val.json", {"s": scene(boxes=[BOX | {"instance_id": 0}])})
    lost = np.eye(4)
    lost[0, 3] = -np.inf
    h.put(
        tmp_path / "in/metadata/val/scannet_frame_metadata_val.json",
        {"s": frames(np.eye(4), lost, lost * np.nan, np.eye(4))},
    )
    recording = h.load(tmp_path / "in", tmp_path).recording
    assert ([(frame.frame_id, frame.time_s) for frame in recording.frames], recording.dropped_frames) == (
        [(48, 2), (192, 8)],
        2,
    )


def test_boxes_without_ids_do_not_take_the_sightings_of_others(tmp_path):
    h.put(tmp_path / "in/scene_metadata.json", {"s": scene()})
    h.put(tmp_path / "in/frame_metadata.json", {"s": frames(np.eye(4))})
    room, warnings = h.load_with_warnings(tmp_path / "in", tmp_path)
    assert (room.objects[0].instance_id, "cannot be joined" in warnings) == (1, True)


def test_a_bad_scene_fails_alone_and_sources_are_small(tmp_path):
    scenes = {
        "a": scene(boxes=[BOX | {"axesLengths": [1, 0, 1]}]),
        "b": scene(padding="x" * 50_000),
        "c": {"object_bbox": 3},
    }
    bad, good, worse = find_rooms([h.put(tmp_path / "scenes.json", scenes)], tmp_path, ScanSettings())
    with pytest.raises(InputError, match=r"scenes.json: scene a, trash can 1: the box has an edge of length 0"):
        bad.load()
    with pytest.raises(InputError, match=r"scenes.json: scene c: field object_bbox"):
        worse.load()
    assert good.load().area_m2 == 12.5
    assert len(pickle.dumps(good)) < 3000


def test_a_scene_in_two_files_and_frames_without_scenes_are_refused(tmp_path):
    first, second = (h.put(tmp_path / name, {"s": scene()}) for name in ("a.json", "b.json"))
    with pytest.raises(InputError, match="scene s is also in"):
        find_rooms([first, second], tmp_path, ScanSettings())
    with pytest.raises(InputError, match="give the scene metadata file with it"):
        find_rooms([h.put(tmp_path / "f.json", {"s": frames(np.eye(4))})], tmp_path, ScanSettings())


def test_a_reader_plugs_in(tmp_path, monkeypatch):
    class ToyReader(ScanReader):
        def find(self, path, settings):
            return [FoundScan(path.stem, path)] if path.suffix == ".toy" else []

        def read(self, found, settings):
            return Scan("toys", LabelledMesh(h.VERTICES, h.FACES, h.INSTANCES, dict(enumerate(t[0] for t in h.THINGS))))

    monkeypatch.setattr(scan_readers, "_loaded", {})
    scan_readers.add("toy", ToyReader())
    h.assert_is_the_room(h.load(h.put(tmp_path / "in/a.toy", "").parent, tmp_path))
