"""Real files, against values that other libraries measured."""

import json
import shutil
import zlib
from collections import Counter

import cv2
import numpy as np
import pytest

import scenegauge
from scenegauge.formats.meshes.pcd import read_pcd
from scenegauge.formats.meshes.ply import read_ply
from scenegauge.formats.tables.number_text import pose_or_lost, read_numbers
from scenegauge.geometry.polylines import arc_lengths
from scenegauge.scans.readers.arkitscenes import ARKitScenesReader, read_trajectory
from scenegauge.scans.rooms import ScanSettings, find_rooms, load_geometry, scan_settings
from scenegauge.scans.vocabulary import is_nameable
from tests.scans.helpers import columns, load, load_with_warnings, pcd_bytes, put, sens_frame, sens_head

SCAN, POSED = "scannet/scans/scene0000_00", "scannet/posed_images/scene0000_00"
ARKIT = "arkitscenes/3dod/Training/40777060"


@pytest.fixture(scope="module")
def flat(scans, tmp_path_factory):
    return load(scans / "scannet", tmp_path_factory.mktemp("flat"), frames=100)


def test_boxes_and_area_of_the_scannet_scan(flat, expected):
    truth, objects = expected[SCAN], {thing.instance_id: thing for thing in flat.objects}
    assert len(objects) == truth["instances"] == 67
    for instance in truth["instance_list"]:
        thing, box = objects[instance["instance_id"]], instance["upright_box"]
        assert (thing.raw_label or thing.category) == instance["raw_label"]
        np.testing.assert_allclose(thing.box.centre, box["centroid"], atol=0.01)
        np.testing.assert_allclose(thing.box.lengths, [*box["footprint_long_short"], box["height"]], atol=0.01)
        np.testing.assert_allclose(thing.box.axes[2], (0, 0, 1))
    assert flat.area_m2 == pytest.approx(47.279688, rel=0.002)
    assert [flat.counts[name] for name in ("sofa", "door", "pillow", "trash bin")] == [1, 1, 1, 3]
    assert flat.place == "scene0000"
    mesh = load_geometry(flat)
    assert (len(mesh.vertices), len(mesh.faces), (mesh.instance_ids < 0).sum()) == (81369, 153587, 4357)
    np.testing.assert_allclose(mesh.vertices.min(axis=0), truth["aligned_min"], atol=1e-5)


def test_frames_of_the_scannet_scan(flat, expected):
    truth, frames = expected[POSED], {frame.frame_id: frame for frame in flat.recording.frames}
    camera = frames[0].camera
    assert (len(frames), camera.size, frames[0].time_s) == (100, (640, 480), None)
    np.testing.assert_allclose([camera.fx, camera.fy, camera.cx, camera.cy], truth["intrinsics_640x480_fx_fy_cx_cy"])
    for number, sample in truth["sample_frames"].items():
        frame = frames[int(number)]
        np.testing.assert_allclose(frame.world_from_camera.matrix, sample["aligned_pose"], atol=1e-5)
        seen = {sighting.instance_id: sighting for sighting in frame.sightings}
        for instance in sample["instances"]:
            np.testing.assert_allclose(seen[instance["instance_id"]].bbox_2d, instance["bbox_2d"], atol=2)
            assert seen[instance["instance_id"]].pixels == pytest.approx(instance["pixels"], rel=0.01, abs=3)
    first = {}
    for frame in reversed(flat.recording.frames):
        first |= {str(s.instance_id): frame.frame_id for s in frame.sightings if s.pixels >= 1000}
    assert first == truth["first_file_number_with_1000_pixels_by_instance_id"]
    depth = cv2.imread(str(frames[0].depth), cv2.IMREAD_UNCHANGED)
    assert [(depth == 0).sum(), depth.max(), depth[240, 320]] == list(truth["depth_00000"].values())


def test_published_classes_include_those_that_repeated_table_ids_lost(scans, expected, tmp_path):
    settings = ScanSettings(frames=0, classes="published")
    lost = {"sofa": 1, "door": 1, "pillow": 1, "counter": 1, "table": 3}  # the third is the coffee table
    for path in (SCAN, "scannet/labelled_ply"):
        reference = expected["reference_scene_metadata_scene0000_00"]["output"]["object_counts"]
        assert dict(load(scans / path, tmp_path, settings).counts) == reference | lost


def _summary(room):
    return {o.instance_id: (o.category, *o.box.centre.round(3), *o.box.lengths.round(3)) for o in room.objects}


def test_scan_ply_pcd_and_sens_give_the_same_room(scans, flat, tmp_path):
    table, table_file = (
        read_ply(scans / "scannet/labelled_ply/scene0000_00.ply"),
        scans / "scannet/scannetv2-labels.combined.tsv",
    )
    fields = columns(table.xyz(), label=table.columns["label"], instance_id=table.columns["instance_id"])
    pcd = put(tmp_path / "flat.pcd", pcd_bytes(fields, "binary_compressed"))
    folder = shutil.copytree(scans / SCAN, tmp_path / "scene0000_00", copy_function=shutil.copyfile)
    folder.chmod(0o755)
    sens = sens_head(3, np.loadtxt(scans / POSED / "intrinsic.txt"), (1296, 968), (640, 480))
    for name in ("00000", "00060", "00120"):
        depth = cv2.imread(str(scans / POSED / f"{name}.png"), cv2.IMREAD_UNCHANGED)
        pose, jpeg = np.loadtxt(scans / POSED / f"{name}.txt"), (scans / POSED / f"{name}.jpg").read_bytes()
        sens += sens_frame(pose, jpeg, zlib.compress(depth.tobytes(), 1))
    put(folder / "scene0000_00.sens", sens)
    from_sens, warnings = load_with_warnings(folder, tmp_path)
    rooms = load(scans / "scannet/labelled_ply", tmp_path), load(pcd, tmp_path, labels_file=str(table_file)), from_sens
    for room in rooms:
        assert _summary(room).keys() == _summary(flat).keys()
        for instance_id, (category, *numbers) in _summary(room).items():
            assert (category, pytest.approx(numbers, abs=0.002)) == (
                _summary(flat)[instance_id][0],
                list(_summary(flat)[instance_id][1:]),
            )
        assert room.area_m2 == pytest.approx(flat.area_m2, rel=0.002)
    assert not warnings
    boxes = [[s.bbox_2d for s in room.recording.frames[at].sightings] for room, at in ((from_sens, 1), (flat, 20))]
    assert boxes[0] == boxes[1]


def test_label_meshes(scans, expected):
    labels = read_ply(scans / SCAN / "scene0000_00_vh_clean_2.labels.ply").columns["label"]
    assert Counter(map(str, labels.tolist())) == expected[SCAN]["labels_ply_vertices_per_nyu40id"]
    fields = read_ply(scans / "scannet/labelled_ply/scene0000_00.ply").columns
    assert ((fields["label"] == 0).sum(), (fields["instance_id"] == 0).sum()) == (4357, 4961)


def test_real_lost_poses(scans, expected):
    for scene in ("scene0000_00", "scene0448_01"):
        files = sorted((scans / "scannet/poses_only" / scene).glob("0*.txt"))
        poses = {file.stem: pose_or_lost(read_numbers(file), file) for file in files}
        assert [name for name, pose in poses.items() if pose is None] == expected["scannet/poses_only"][scene][
            "non_finite"
        ]
        if length_m := expected["scannet/poses_only"][scene].get("path_length"):
            assert arc_lengths(np.array([pose.translation for pose in poses.values()]))[-1] == pytest.approx(length_m)


def test_votenet_arrays(scans, expected, tmp_path):
    room, truth = load(scans / "scannet/npy", tmp_path), expected["scannet/npy/scene0000_01"]
    by_id = truth["instances_per_nyu40id"]
    assert (room.id, room.place, len(room.objects)) == ("scene0000_01", "scene0000", truth["instances"])
    assert [room.counts[name] for name in ("wall", "cabinet", "door", "tv")] == [
        by_id[n] for n in ("1", "3", "8", "25")
    ]
    assert room.area_m2 == pytest.approx(truth["room_area_all_points"], rel=0.002)
    assert (load_geometry(room).instance_ids < 0).sum() == truth["unlabelled"]


def test_arkitscenes(scans, expected, tmp_path):
    room, truth = load(scans / "arkitscenes", tmp_path), expected[ARKIT]
    assert (dict(room.counts), room.area_source, room.split) == (truth["object_counts"], "depth", "train")
    for thing, stated in zip(sorted(room.objects, key=lambda o: o.instance_id), truth["objects"], strict=True):
        np.testing.assert_allclose(thing.box.bounds, (stated["min"], stated["max"]), atol=3e-4)
    frames = room.recording.frames
    assert [frames[0].time_s, frames[-1].time_s, len(frames)] == [98.764, 164.155, 32]
    assert [frame.time_s for frame in frames] == sorted(frame.time_s for frame in frames)
    assert frames[0].camera.size == (192, 256)
    assert all(frame.world_from_camera.rotation[2, 1] < -0.5 for frame in frames)  # image down is world down
    x, y, z, position = np.array(truth["first_pose_camera_to_world"])[:3].T
    np.testing.assert_allclose(frames[0].world_from_camera.matrix[:3].T, [-y, x, z, position], atol=1e-5)
    stored = cv2.imread(str(scans / ARKIT / "40777060_frames/lowres_depth/40777060_98.764.png"), cv2.IMREAD_UNCHANGED)
    assert (cv2.imread(str(frames[0].depth), cv2.IMREAD_UNCHANGED) == cv2.rotate(stored, cv2.ROTATE_90_CLOCKWISE)).all()
    assert len({s.instance_id for frame in frames for s in frame.sightings}) == 33
    poses = read_trajectory(scans / ARKIT / "40777060_frames/lowres_wide.traj")
    assert arc_lengths(np.array([p.translation for p in poses.values()]))[-1] == pytest.approx(truth["path_length_m"])


def test_arkitscenes_depth_falls_in_boxes_read_by_rows(scans, expected):
    reader, settings, inside = ARKitScenesReader(), ScanSettings(), 0
    scan = reader.read(reader.find(scans / ARKIT, settings)[0], settings)
    pixels, shots = np.mgrid[0:192:4, 0:256:4][::-1].reshape(2, -1).T, scan.capture.shots
    for shot, depth_m in zip(shots, scan.capture.depths_m(range(len(shots))), strict=True):
        points = shot.world_from_camera.apply(shot.camera.unproject(pixels, depth_m[::4, ::4].ravel()))
        inside += sum(thing.box.contains(points).sum() for thing in scan.objects)
    assert (len(shots), inside) == (110, pytest.approx(expected[ARKIT]["depth_points_in_boxes_axes_as_rows"], abs=5))


@pytest.mark.parametrize("name", ["bun0", "colored_cloud", "lamppost", "milk_color", "mosd_learn0"])
def test_pcd_files(scans, expected, name):
    table, truth = read_pcd(scans / "pcd" / f"{name}.pcd"), expected["pcd"][f"{name}.pcd"]
    finite = np.isfinite(xyz := table.xyz()).all(axis=1)
    assert (list(table.columns), len(xyz), finite.sum()) == (truth["fields"], truth["points"], truth["finite_points"])
    measured = xyz[finite].min(axis=0), xyz[finite].max(axis=0), xyz[finite][0]
    np.testing.assert_allclose(measured, [truth[key] for key in ("min", "max", "first_finite_point")], atol=1e-6)
    if "first_finite_rgb" in truth:
        assert table.colors()[finite][0].tolist() == truth["first_finite_rgb"]
    if "label_counts" in truth:
        assert Counter(map(str, table.columns["label"].tolist())) == truth["label_counts"]


def test_a_label_field_can_be_named_as_the_instances(scans, tmp_path):
    names = put(tmp_path / "names.txt", "1 table\n20 box\n30 box\n")
    path = scans / "pcd/mosd_learn0.pcd"
    room, warnings = load_with_warnings(path, tmp_path, instance_field="label", class_names_file=str(names))
    assert dict(room.counts) == {"table": 1, "box": 2}
    assert "124,908 of 307,200 points have no finite position" in warnings


def test_official_metadata(samples, tmp_path):
    rooms = [source.load() for source in find_rooms([samples / "indoor"], tmp_path, scan_settings("corrected"))]
    assert Counter(room.dataset for room in rooms) == {"arkitscenes": 150, "scannet": 88, "scannetpp": 50}
    assert sum(dict(room.counts) != Counter(o.category for o in room.objects) for room in rooms) == 2


@pytest.mark.slow
@pytest.mark.parametrize("path", ["scannet/labelled_ply", "scannet/npy"])
def test_a_scan_without_a_recording_gets_a_rendered_walk(scans, tmp_path, path):
    scenegauge.ingest([scans / path], tmp_path / "scenes", workers=1)
    room = load(tmp_path / "scenes", tmp_path)
    things = {thing.instance_id for thing in room.objects if is_nameable(thing.category)}
    shown = {s.instance_id for frame in room.recording.frames for s in frame.sightings if s.pixels >= 1500}
    assert room.recording.rendered and room.recording.video.is_file()
    assert len(things & shown) >= 0.8 * len(things)
    assert json.loads((tmp_path / "scenes/frame_metadata.json").read_text())[room.id]["rendered"]
