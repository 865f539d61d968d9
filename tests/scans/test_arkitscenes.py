import json

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import scenegauge
from scenegauge.core.errors import InputError
from scenegauge.scans.rooms import ScanSettings, find_rooms
from tests.scans import helpers as h

TIMES = 99.8, 99.9, 100.0, 100.1


def annotation(things=h.THINGS[1:]):
    boxes = (
        {"centroid": c, "axesLengths": size, "normalizedAxes": np.eye(3).ravel().tolist()} for _, c, size in things
    )
    return {
        "data": [
            {"label": t[0], "objectId": 42, "segments": {"obbAligned": box}}
            for t, box in zip(things, boxes, strict=True)
        ]
    }


def video(root, name="41", raw=False, turns=0, times=TIMES):
    """Stored as a device that was held `turns` quarter turns from upright stores it."""
    folder = root / "Validation" / name
    frames = folder if raw else folder / f"{name}_frames"
    h.put(folder / f"{name}_3dod_annotation.json", annotation())
    h.put(folder / f"{name}_3dod_mesh.ply", h.ply_bytes(h.columns()))
    image, (width, height), (cx, cy) = h.shade(0), h.SIZE, (32, 24)
    image[:8, :8] = 255
    for _ in range(turns):
        image, width, height, cx, cy = np.rot90(image), height, width, cy, width - 1 - cx
    lines = []
    for time_s, pose in zip(TIMES, h.POSES, strict=True):
        rotation = pose[:3, :3] @ Rotation.from_euler("z", 90 * turns, degrees=True).as_matrix()
        lines.append([time_s + 0.0004, *Rotation.from_matrix(rotation.T).as_rotvec(), *(-rotation.T @ pose[:3, 3])])
    h.put(frames / "lowres_wide.traj", h.matrix_text(lines))
    for time_s in times:
        h.put(frames / f"lowres_wide/{name}_{time_s:.3f}.png", h.encoded(np.ascontiguousarray(image), ".png"))
        h.put(
            frames / f"lowres_wide_intrinsics/{name}_{time_s + 0.001:.3f}.pincam", f"{width} {height} 50 50 {cx} {cy}"
        )
    return folder


@pytest.mark.parametrize("turns", range(4))
def test_frames_come_in_time_order_and_upright_with_their_cameras(tmp_path, turns):
    room = h.load(video(tmp_path, raw=turns > 1, turns=turns), tmp_path)
    first = room.recording.frames[0]
    assert tuple(frame.time_s for frame in room.recording.frames) == TIMES
    np.testing.assert_allclose(first.world_from_camera.matrix, h.POSES[0], atol=1e-6)
    np.testing.assert_allclose(first.camera.matrix, h.LENS)
    assert cv2.imread(str(first.color))[3, 3, 0] > 240
    assert h.chair_box(first, instance_id=0) == (20, 12, 44, 35)  # the bottom row is too near the floor to tell
    assert (room.area_m2, room.area_source, room.split) == (pytest.approx(20, rel=0.002), "mesh", "val")


def test_a_frame_between_poses_gets_one_between_them(tmp_path):
    recording = h.load(video(tmp_path, times=(99.85, 107.0)), tmp_path).recording
    assert (len(recording.frames), recording.dropped_frames) == (1, 1)
    np.testing.assert_allclose(recording.frames[0].world_from_camera.translation, (0.55, 2, 0.5), atol=1e-3)


def test_videos_of_one_visit_share_a_place_and_those_of_none_do_not(tmp_path):
    for name in "1234":
        video(tmp_path, name)
    h.put(tmp_path / "metadata.csv", "video_id,visit_id,fold\n1,NA,x\n2,NA,x\n3,55,x\n4,55.0,x\n")
    assert [source.place for source in find_rooms([tmp_path], tmp_path, ScanSettings())] == [
        "1",
        "2",
        "visit55",
        "visit55",
    ]


def test_boxes_have_the_same_fields_as_every_other_dataset(tmp_path):
    scenegauge.ingest([video(tmp_path / "in")], tmp_path / "out", frames=0, workers=1)
    chairs = json.loads((tmp_path / "out/scene_metadata.json").read_text())["41"]["object_bboxes"]["chair"]
    assert [(box["instance_id"], box["min"]) for box in chairs] == [(0, [2.5, 1.5, 0]), (1, [0.75, 3.1, 0])]


def test_an_area_that_cannot_be_measured_is_unknown_and_not_zero(tmp_path):
    folder = video(tmp_path)
    (folder / "41_3dod_mesh.ply").unlink()
    room, warnings = h.load_with_warnings(folder, tmp_path)
    assert (room.area_m2, room.centre, len(room.objects)) == (None, None, 3)
    assert "neither a mesh nor depth" in warnings


def test_a_zero_edge_is_refused(tmp_path):
    h.put(video(tmp_path) / "41_3dod_annotation.json", annotation([("tv", (0, 0, 0), (1, 0, 1))]))
    with pytest.raises(InputError, match=r"annotation.json: object 0 \(tv\): the box has an edge of length 0"):
        h.load(tmp_path, tmp_path)
