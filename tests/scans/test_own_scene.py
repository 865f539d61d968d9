import gzip
import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from scenegauge.core.errors import InputError
from scenegauge.formats.rooms.class_names import read_class_names
from scenegauge.geometry.surfaces import surface_points
from scenegauge.scans.vocabulary import canonical_name, is_group, is_nameable
from tests.scans import helpers as h

ENCODINGS = [("ply", "ascii"), ("ply", "binary_little_endian"), ("ply", "binary_big_endian")]
ENCODINGS += [("pcd", "ascii"), ("pcd", "binary"), ("pcd", "binary_compressed")]
SPELLINGS = {
    "byte-order mark": lambda text: ("\ufeff" + text).encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "spaces": lambda text: text.replace(" ", "   ").replace("\n", "  \n ").encode(),
}


def cloud(tmp_path, fields, faces=h.FACES, names=h.CLASS_NAMES):
    h.put(tmp_path / "classes.txt", names)
    return h.put(tmp_path / "room.ply", h.ply_bytes(fields, faces))


@pytest.mark.parametrize(("kind", "encoding"), ENCODINGS)
def test_every_encoding_with_fields_in_any_order(tmp_path, kind, encoding):
    fields = {"objectId": h.INSTANCES.astype("f8")} | h.columns() | {"scalar_Label": h.CLASSES.astype("u1")}
    data = h.ply_bytes(fields, encoding=encoding) if kind == "ply" else h.pcd_bytes(fields, encoding)
    h.put(tmp_path / "classes.txt", h.CLASS_NAMES)
    room = h.load(h.put(tmp_path / f"Salón 1.{kind.upper()}.gz", gzip.compress(data)), tmp_path)
    h.assert_is_the_room(room)
    assert room.id == "Salón 1"


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_text_files_as_people_save_them(tmp_path, spelling):
    own, scan = h.own_scene(tmp_path / "mi habitación"), h.scannet_scan(tmp_path / "net", raw_from_aligned=np.eye(4))
    h.put(own / "room.ply", h.ply_bytes(h.labelled(), encoding="ascii"))
    h.put(pcd := tmp_path / "pcd/room.pcd", h.pcd_bytes(h.labelled(), "ascii"))
    h.put(tmp_path / "pcd/classes.txt", h.CLASS_NAMES)
    for path in [*own.glob("*.*"), *scan.glob("*.json"), *scan.glob("*.txt"), pcd]:
        path.write_bytes(SPELLINGS[spelling](path.read_text()))
    for path in [*own.rglob("*.*"), *scan.iterdir()]:
        path.rename(path.with_suffix(path.suffix.upper()))
    rooms = [h.load(path, tmp_path) for path in (own, scan, pcd)]
    for room in rooms:
        h.assert_is_the_room(room)
    assert h.chair_box(rooms[0].recording.frames[0]) == h.CHAIR_BOX


@pytest.mark.parametrize("form", ["lines", "named", "blocks", "files", "tum", "video", "inverse", "opengl"])
def test_every_form_of_recording(tmp_path, form):
    folder, changes = h.own_scene(tmp_path / "room", video=form == "video"), {}
    if form == "named":
        h.put(
            folder / "poses.txt", "".join(f"{n}.jpg,{','.join(map(str, h.POSES[n][:3].flat))}\n" for n in (3, 1, 0, 2))
        )
    elif form == "blocks":
        h.put(folder / "poses.txt", "\n".join(map(h.matrix_text, h.POSES)))
    elif form == "files":
        (folder / "poses.txt").unlink()
        for index, pose in enumerate(h.POSES):
            h.put(folder / f"pose/frame-{index:06d}.pose.txt", h.matrix_text(pose))
    elif form == "tum":
        rows = [[7 + n, *pose[:3, 3], *Rotation.from_matrix(pose[:3, :3]).as_quat()] for n, pose in enumerate(h.POSES)]
        h.put(folder / "poses.txt", "# timestamp tx ty tz qx qy qz qw\n" + h.matrix_text(rows))
    elif form == "inverse":
        h.put(folder / "poses.txt", h.matrix_text([np.linalg.inv(pose).ravel() for pose in h.POSES]))
        changes = {"poses": "world-to-camera"}
    elif form == "opengl":
        h.put(folder / "poses.txt", h.matrix_text([(pose * (1, -1, -1, 1)).ravel() for pose in h.POSES]))
        h.put(folder / "scene.json", {"camera_axes": "opengl"})
    frames = h.load(folder, tmp_path, **changes).recording.frames
    np.testing.assert_allclose([frame.world_from_camera.matrix for frame in frames], h.POSES, atol=1e-6)
    assert list(map(h.number_of, frames)) == [0, 1, 2, 3]
    assert frames[1].time_s == {"tum": 8, "video": 0.5}.get(form)


@pytest.mark.parametrize(
    ("up", "file_from_world"), [("y", [[1, 0, 0], [0, 0, 1], [0, -1, 0]]), ("-z", [[1, 0, 0], [0, -1, 0], [0, 0, -1]])]
)
def test_units_and_up_axis_move_the_poses_too(tmp_path, up, file_from_world):
    folder, turn = h.own_scene(tmp_path / "room"), h.four_by_four(file_from_world)
    h.put(folder / "room.ply", h.ply_bytes(h.labelled(100 * h.VERTICES @ turn[:3, :3].T)))
    h.put(folder / "poses.txt", h.matrix_text([((turn @ pose)[:3] * (1, 1, 1, 100)).ravel() for pose in h.POSES]))
    assert "give --units" in h.load_with_warnings(folder, tmp_path, frames=0)[1]
    room, warnings = h.load_with_warnings(folder, tmp_path, units="cm", up=up)
    h.assert_is_the_room(room)
    assert (h.chair_box(room.recording.frames[0]), warnings) == (h.CHAIR_BOX, "")


def test_a_wrong_up_axis_and_poses_that_miss_the_room_get_warnings(tmp_path):
    folder = h.own_scene(tmp_path / "room")
    assert "give --up" in h.load_with_warnings(folder, tmp_path, up="y", frames=0)[1]
    assert "show no object" in h.load_with_warnings(folder, tmp_path, camera_axes="opengl")[1]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("poses.txt", h.matrix_text([h.POSES[0].ravel()] * 3), "has 3 poses for 4 frames"),
        ("poses.txt", h.matrix_text([pose.T.ravel() for pose in h.POSES]), "row by row"),
        ("poses.txt", h.matrix_text([2 * pose[:3].ravel() for pose in h.POSES]), "scales or mirrors"),
        ("intrinsics.txt", "500 500 320 240", "does not fit frames of 64 x 48"),
        ("classes.txt", "floor\nchair\ntable\n", "The first line is class 0"),
        ("classes.txt", "id\n1\n2\n3\n", "holds no class names"),
        ("scene.json", '{"unit": "cm"}', "unknown field"),
    ],
)
def test_what_cannot_be_right_is_refused(tmp_path, name, text, cause):
    h.put(h.own_scene(tmp_path / "room") / name, text)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        h.load(tmp_path / "room", tmp_path)


def test_a_damaged_image_costs_one_frame(tmp_path):
    h.put(h.own_scene(tmp_path / "room") / "color/2.jpg", h.encoded(h.shade(2))[:-30])
    room, warnings = h.load_with_warnings(tmp_path / "room", tmp_path)
    assert ([frame.frame_id for frame in room.recording.frames], room.recording.dropped_frames) == ([0, 1, 3], 1)
    assert "2.jpg" in warnings


@pytest.mark.parametrize("instances", [{}, {"instance": np.zeros(32, "i4")}, {"instance": np.full(32, -1, "i4")}])
def test_classes_without_instances_are_refused(tmp_path, instances):
    with pytest.raises(InputError, match=r"room.ply: has (classes but no instances|no point with both)"):
        h.load(cloud(tmp_path, h.columns(label=h.CLASSES.astype("i4"), **instances)), tmp_path)


def test_one_class_with_one_instance_number_is_not_one_chair(tmp_path):
    fields = h.columns(label=np.where(h.CLASSES == 2, 2, 0).astype("i4"), instance=np.zeros(32, "i4"))
    with pytest.raises(InputError, match="has classes but no instances"):
        h.load(cloud(tmp_path, fields), tmp_path)


def test_instances_numbered_within_each_class(tmp_path):
    fields = h.columns(label=h.CLASSES.astype("i4"), instance=np.repeat([1, 1, 2, 1], 8).astype("i4"))
    room, warnings = h.load_with_warnings(cloud(tmp_path, fields), tmp_path)
    assert (dict(room.counts), "repeat across classes" in warnings) == (h.COUNTS, True)


def test_instance_zero_across_classes_is_no_instance(tmp_path):
    fields = h.columns(label=h.CLASSES.astype("i4"), instance=np.repeat([0, 0, 0, 1], 8).astype("i4"))
    room, warnings = h.load_with_warnings(cloud(tmp_path, fields), tmp_path)
    assert (dict(room.counts), "spans several classes (chair, floor)" in warnings) == ({"table": 1}, True)


def test_fields_given_by_name_and_a_flat_instance(tmp_path):
    flat = h.VERTICES * (1, 1, 0)
    room = h.load(
        cloud(tmp_path, h.columns(flat, a=h.CLASSES.astype("i4"), b=h.INSTANCES.astype("i4"))),
        tmp_path,
        class_field="a",
        instance_field="b",
    )
    np.testing.assert_allclose(room.objects[-1].box.lengths, (1.2, 0.6, 0.001), atol=1e-6)


def test_a_cloud_without_faces_hides_what_is_behind(tmp_path):
    points, nearest = surface_points(h.VERTICES, h.FACES, 0.04)
    folder = h.own_scene(tmp_path / "room")
    fields = h.columns(points, label=h.CLASSES[nearest].astype("i4"), instance=h.INSTANCES[nearest].astype("i4"))
    h.put(folder / "room.ply", h.ply_bytes(fields, []))
    recording = h.load(folder, tmp_path).recording
    chair = next(sighting for sighting in recording.frames[0].sightings if sighting.instance_id == 1)
    np.testing.assert_allclose(chair.bbox_2d, h.CHAIR_BOX, atol=2)
    assert (recording.visibility, chair.pixels) == ("points", pytest.approx(25 * 25, rel=0.15))
    assert chair.seen_share == pytest.approx(1 / 6, abs=0.06)  # one face of six


def test_frames_are_rendered_when_there_are_none(tmp_path):
    recording = h.load(cloud(tmp_path, h.labelled()), tmp_path, render="missing", image_px=96, frames=12).recording
    assert (recording.rendered, len(recording.frames)) == (True, 12)
    assert {s.instance_id for frame in recording.frames for s in frame.sightings} == {0, 1, 2, 3}


@pytest.mark.parametrize(
    "text",
    [
        "none\nfloor\ntrash can\n",
        "0 none\n1: floor\n2,trash can\n",
        'id;name\r\n0;none\r\n2;"trash can"\r\n1;floor\r\n',
        "none\t0\nfloor\t1\ntrash can\t2",
        json.dumps({"none": 0, "floor": 1, "trash can": 2}),
        json.dumps(["none", "floor", "trash can"]),
    ],
)
def test_files_of_class_names(tmp_path, text):
    assert read_class_names(h.put(tmp_path / "names", text)).by_number == {0: "none", 1: "floor", 2: "trash can"}


def test_unlabelled_clouds_deep_in_another_dataset_are_not_rooms(tmp_path):
    h.put(tmp_path / "drive/samples/RADAR/sweep.pcd", h.pcd_bytes(h.columns()))
    with pytest.raises(InputError, match="holds no room scan"):
        h.load(tmp_path / "drive", tmp_path)
    with pytest.raises(InputError, match="has no classes and no instances; its fields are: x, y, z"):
        h.load(tmp_path / "drive/samples/RADAR", tmp_path)


def test_vocabulary():
    names = {"Couches": "sofa", "tv_monitor": "tv", "bookshelves": "bookshelf", "boxes": "box", "mattress": "mattress"}
    names |= {
        "trash cans": "trash bin",
        "blinds": "blinds",
        "vases": "vase",
        "batteries": "battery",
        "washer": "washing machine",
    }
    assert {label: canonical_name(label) for label in names} == names
    assert [is_nameable(name) for name in ("wall", "shower wall", "class 7", "wall lamp")] == [
        False,
        False,
        False,
        True,
    ]
    assert [is_group(label) for label in ("pillows", "stack of chairs", "couch", None)] == [True, True, False, False]


@pytest.mark.parametrize("video", [False, True])
def test_poses_or_depth_counted_from_one_are_not_paired_with_the_next_frame(tmp_path, video):
    folder = h.own_scene(tmp_path / "room", video)
    for number in range(1, 5):
        h.put(folder / "depth" / f"{number}.png", h.encoded(np.full(h.SIZE[::-1], 2000, np.uint16), ".png"))
    with pytest.raises(InputError, match="depth: is numbered from 1, but the frames from 0"):
        h.load(folder, tmp_path)
    (folder / "depth").rename(folder / "unused")
    h.put(folder / "poses.txt", "".join(f"{n} {h.matrix_text([pose.ravel()])}" for n, pose in enumerate(h.POSES, 1)))
    with pytest.raises(InputError, match=r"poses.txt: is numbered from 1, but the frames from 0"):
        h.load(folder, tmp_path)
