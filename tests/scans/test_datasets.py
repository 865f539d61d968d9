"""Replica, 3RScan, S3DIS and Pointcept's folders, and ScanNet with its other aggregation file."""

import io
import json
import shutil
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest

import scenegauge
from scenegauge.core.errors import InputError
from scenegauge.core.notices import collected_warnings
from scenegauge.formats.meshes.ply import read_ply
from scenegauge.scans import benchmark_classes
from scenegauge.scans.rooms import ScanSettings, find_rooms, load_geometry
from scenegauge.scans.search import search_rooms
from scenegauge.scans.vocabulary import canonical_name
from tests.scans import helpers as h

CASES = Path(__file__).with_name("dataset_cases.tar.xz")
LABELS = [label for label, *_ in h.THINGS]


def load(path, tmp_path, **changes):
    return h.load_with_warnings(path, tmp_path, **({"frames": 0} | changes))


def found(path, **changes):
    return {room.id: room.found for room in search_rooms([path], None, ScanSettings(**changes))}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    shutil.unpack_archive(CASES, folder, filter="data")
    return folder


@pytest.mark.parametrize(
    ("name", "areas"),
    [
        ("replica", {"room_8": 24, "room_9": 20}),  # floors of 6 x 4 and 5 x 4 m
        ("s3dis", {"Area_1_office_1": 20}),
        ("pointcept", {"scene9000_00": 20}),
        ("scannet_other_aggregation", {"scene9000_00": 20}),
    ],
)
@pytest.mark.parametrize("zipped", [False, True])
def test_each_case_is_a_bedroom(cases, tmp_path, name, areas, zipped):
    path = Path(shutil.make_archive(tmp_path / name, "zip", cases, name)) if zipped else cases / name
    with collected_warnings() as warnings:
        rooms = [source.load() for source in find_rooms([path], tmp_path / "s", ScanSettings(frames=0))]
    assert {room.id: room.area_m2 for room in rooms} == pytest.approx(areas, abs=0.05)
    assert all([room.counts[kind] for kind in ("chair", "table", "bed")] == [2, 1, 1] for room in rooms)
    assert not warnings


def test_a_preprocessed_copy_yields_to_its_original(cases):
    with collected_warnings() as warnings:
        scans = found(cases)
    assert "scannet_other_aggregation" in scans["scene9000_00"].path.parts
    assert "1 preprocessed scenes" in warnings[0]


@pytest.mark.slow
def test_questions_are_built_straight_from_a_download(cases, tmp_path):
    scenegauge.build("grounding", [cases / "s3dis"], tmp_path / "bench", workers=1)
    items = (tmp_path / "bench/items.jsonl").read_text().splitlines()
    assert {json.loads(line)["scene"] for line in items} == {"Area_1_office_1"}


@pytest.mark.parametrize("name", ["replica/room_9", "s3dis", "pointcept"])
def test_labels_can_be_left_unread_and_a_foreign_setting_is_refused(cases, tmp_path, name):
    room, warnings = load(cases / name, tmp_path, objects=False)
    assert (room.objects, round(room.area_m2), warnings) == ((), 20, "")
    with pytest.raises(InputError, match="units has no effect"):
        load(cases / name, tmp_path, units="cm")


def replica(folder, vertices=h.VERTICES, faces=h.FACES, face_ids=None, labels=LABELS, **info):
    face_ids = h.INSTANCES[faces[:, 0]] + 1 if face_ids is None else face_ids
    head = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(vertices)}\n"
    head += "".join(f"property float {axis}\n" for axis in "xyz")
    head += f"element face {len(faces)}\nproperty list uint8 uint32 vertex_indices\nproperty uint16 object_id\n"
    rows = (struct.pack(f"<B{len(f)}IH", len(f), *f, i) for f, i in zip(faces, face_ids, strict=True))
    body = np.asarray(vertices, "<f4").tobytes() + b"".join(rows)
    h.put(folder / "habitat/mesh_semantic.ply", f"{head}end_header\n".encode() + body)
    h.put(folder / "mesh.ply", h.ply_bytes(h.columns()))
    things = [
        {"id": i, "class_id": -1 if name == "undefined" else 7, "class_name": name} for i, name in enumerate(labels, 1)
    ]
    h.put(folder / "habitat/info_semantic.json", {"objects": things} | info)
    return folder


def test_replica_is_turned_by_its_gravity(tmp_path):
    y_up = h.VERTICES[:, [0, 2, 1]] * (1, 1, -1)
    h.assert_is_the_room(load(replica(tmp_path / "room_0", y_up, gravity_dir=[0, -1, 0]), tmp_path)[0])
    with pytest.raises(InputError, match="no direction"):
        load(replica(tmp_path / "room_1", gravity_dir=[0, 0, 0]), tmp_path)


def test_replica_names_and_undefined_objects(tmp_path):
    folder = replica(tmp_path / "room_0", labels=["floor", "tv-screen", "undefined", "indoor-plant"])
    room, warnings = load(folder, tmp_path)
    assert (dict(room.counts), warnings) == ({"floor": 1, "tv": 1, "plant": 1}, "")
    published = load(folder, tmp_path, classes="published")[0]
    assert set(published.counts) == {"floor", "tv screen", "indoor plant"}


def test_replica_falls_back_on_its_class_table_and_misses_unnamed_objects(tmp_path):
    classes = [{"id": 40, "name": "floor"}, {"id": 20, "name": "chair"}]
    folder = replica(tmp_path / "room_0", labels=[], classes=classes, id_to_label=[-2, 40, 20, 20])
    room, warnings = load(folder, tmp_path)
    assert dict(room.counts) == {"floor": 1, "chair": 2}
    assert "does not name 1 objects" in warnings


def test_replica_objects_that_share_vertices_keep_their_size(tmp_path):
    vertices = [(x, y, 0) for x in (0, 2, 3, 7) for y in (0, 4)]
    quads = np.array([(2, 4, 5, 3), (0, 2, 3, 1), (4, 6, 7, 5)])
    room, _ = load(replica(tmp_path / "room_0", vertices, quads, [1, 2, 3], ["rug", "mat", "floor"]), tmp_path)
    widths = {thing.category: thing.box.bounds[1][0] - thing.box.bounds[0][0] for thing in room.objects}
    assert widths == pytest.approx({"rug": 1, "mat": 2, "floor": 4})


def test_replica_ids_and_places(tmp_path):
    for name in ("frl_apartment_0", "frl_apartment_3", "apartment_0"):
        folder = replica(tmp_path / name)
    places = {name: scan.place for name, scan in found(tmp_path).items()}
    assert places == {
        "frl_apartment_0": "frl_apartment",
        "frl_apartment_3": "frl_apartment",
        "apartment_0": "apartment_0",
    }
    mesh = folder / "habitat/mesh_semantic.ply"
    assert list(found(mesh)) == list(found(mesh.parent)) == ["apartment_0"]
    assert found(mesh)["apartment_0"].other_files == (mesh.with_name("info_semantic.json"),)
    # With the user's own names it is a cloud, under the id that it has always had.
    assert list(found(mesh, class_names_file="names.txt")) == ["mesh_semantic"]


def rscan(folder, version=".v2"):
    palette = {name: np.full(32, 200, "u1") for name in ("red", "green", "blue")}
    fields = h.columns(**palette, objectId=(h.INSTANCES + 1).astype("u2"), globalId=np.full(32, 188, "u2"))
    h.put(folder / f"labels.instances.annotated{version}.ply", h.ply_bytes(fields, encoding="ascii"))
    h.put(folder / f"semseg{version}.json", {"scan_id": folder.name, "segGroups": h.groups(first_id=1)})
    return folder


def rscan_index(root):
    rooms = [
        {"reference": "aa", "type": "validation", "ambiguity": [], "scans": [{"reference": "ab", "rigid": []}]},
        {"reference": "ba", "type": "test", "scans": [{"reference": "bb"}]},
    ]
    return h.put(root / "3RScan.json", rooms)


def rscan_surface(folder):
    """Green below the middle of its texture, where every vertex lies."""
    lines = ["mtllib mesh.refined.mtl", "usemtl m", *(f"v {x} {y} {z}" for x, y, z in h.VERTICES), "vt 0.5 0.1"]
    lines += ["f " + " ".join(f"{corner + 1}/1" for corner in face) for face in h.FACES]
    h.put(folder / "mesh.refined.v2.obj", "\n".join(lines))
    h.put(folder / "mesh.refined.mtl", "newmtl m\nmap_Kd mesh.refined_0.png\n")
    texture = np.zeros((8, 8, 3), np.uint8)
    texture[4:, :, 1] = 255
    h.put(folder / "mesh.refined_0.png", h.encoded(texture, ".png"))


def test_3rscan_rescans_share_a_place_and_a_split(tmp_path):
    root = tmp_path / "3RScan"
    index = rscan_index(root)
    for name, version in (("aa", ".v2"), ("ab", ""), ("ba", ".v2")):
        rscan(root / name, version)
    scans = found(root)
    assert [(s.place, s.split) for s in scans.values()] == [("aa", "val"), ("aa", "val"), ("ba", "test")]
    assert scans["ab"].other_files == (index,)
    for name in scans:
        room, warnings = load(root / name, tmp_path)
        h.assert_is_the_room(room)
        assert (room.dataset, warnings, load_geometry(room).colors) == ("3rscan", "", None)
    index.unlink()
    assert "3RScan.json was not found" in load(root / "ab", tmp_path)[1]
    (root / "aa/semseg.v2.json").unlink()
    with pytest.raises(InputError, match=r"semseg\.v2\.json: no such file"):
        load(root / "aa", tmp_path)


def test_3rscan_colours_come_from_its_texture(tmp_path):
    rscan_surface(folder := rscan(tmp_path / "aa"))
    assert np.unique(load_geometry(load(folder, tmp_path)[0]).colors, axis=0).tolist() == [[0, 255, 0]]


def test_3rscan_hidden_rescans_have_no_objects(tmp_path):
    rscan_index(tmp_path)
    rscan_surface(tmp_path / "bb")
    room, warnings = load(tmp_path / "bb", tmp_path)
    assert (room.objects, round(room.area_m2), room.place) == ((), 20, "ba")
    assert "no annotation was found" in warnings
    room, warnings = load(rscan(tmp_path / "bb", ""), tmp_path)
    assert not room.objects
    assert "hidden test set" in warnings


@pytest.mark.parametrize("where", ["sequence.zip", "sequence", "."])
def test_3rscan_frames(tmp_path, where):
    folder = rscan(tmp_path / "aa")
    lens = " ".join(map(str, h.four_by_four(h.LENS).flat))
    info = f"m_colorWidth = 64\nm_colorHeight = 48\nm_depthShift = 1000\nm_calibrationColorIntrinsic = {lens} \n"
    files = {"_info.txt": info}
    for index, pose in enumerate(h.POSES):
        # The large chair's face, and no reading around it.
        depth = np.zeros((20, 16), ">u2")
        depth[8:12, 7:9] = 2000 - 100 * index
        files[f"frame-{index:06}.color.jpg"] = h.encoded(h.shade(index))
        files[f"frame-{index:06}.depth.pgm"] = b"P5\n# depth in mm\n16 20\n65535\n" + depth.tobytes()
        files[f"frame-{index:06}.pose.txt"] = h.matrix_text(pose)
    del files["frame-000002.pose.txt"]
    if where.endswith(".zip"):
        with zipfile.ZipFile(folder / where, "w") as archive:
            for name, data in files.items():
                archive.writestr(name, data)
    else:
        for name, data in files.items():
            h.put(folder / where / name, data)
    recording = h.load(folder, tmp_path, fps=10).recording
    frames = recording.frames
    assert [(f.frame_id, f.time_s, h.number_of(f)) for f in frames] == [(0, 0, 0), (1, 0.1, 1), (3, 0.3, 3)]
    assert recording.dropped_frames == 1
    assert h.chair_box(frames[0], 2) == h.CHAIR_BOX
    assert h.cv2.imread(str(frames[1].depth), -1).max() == 1900


def s3dis_room(folder, names=("floor_1", "chair_1", "chair_2", "table_1")):
    for name, corners in zip(names, h.VERTICES.reshape(-1, 8, 3), strict=True):
        h.put(folder / f"Annotations/{name}.txt", "".join(f"{x:.3f} {y:.3f} {z:.3f} 71 64 54\n" for x, y, z in corners))
    h.put(folder / f"{folder.name}.txt", "0 0 0 1 2 3\n")
    return folder


def test_s3dis_rooms_are_named_with_their_area(tmp_path):
    root = tmp_path / "Stanford3dDataset_v1.2_Aligned_Version"
    for area in ("Area_1", "Area_5"):
        room = s3dis_room(root / area / "office_1")
        h.put(root / area / f"{area}_alignmentAngle.txt", "office_1 90\n")
    assert list(found(root)) == ["Area_1_office_1", "Area_5_office_1"]
    assert list(found(room.parent)) == list(found(room)) == list(found(room / "Annotations")) == ["Area_5_office_1"]
    listed = found(root, split_list_file=str(h.put(tmp_path / "val.txt", "Area_5/office_1\n")))
    assert [(scan.id, scan.split) for scan in listed.values()] == [("Area_5_office_1", "val")]
    assert list(found(s3dis_room(tmp_path / "moved"))) == ["moved"]


def test_s3dis_faults_of_the_download_cost_a_warning(tmp_path):
    room = s3dis_room(tmp_path / "Area_5/hallway_6")
    for name, line in (("floor_1", b"2.350 1.692 0.000 185\x10187 182\n"), ("table_1", b"4.0 -9.1\x100 0.5 1 2 3\n")):
        path = room / f"Annotations/{name}.txt"
        h.put(path, path.read_bytes() + line)
    shutil.copy(room / "Annotations/chair_1.txt", room / "Annotations/chair_1 (1).txt")
    h.put(room / "Annotations/Icon\r", b"")
    scene, warnings = load(room, tmp_path)
    assert dict(scene.counts) == h.COUNTS
    assert max(thing.box.lengths.max() for thing in scene.objects) == pytest.approx(5)
    assert "floor_1.txt:9: has a stray character" in warnings
    assert "chair_1 (1).txt: is named as a copy" in warnings


@pytest.mark.parametrize(
    ("line", "cause"), [("1 2 3 4\n", ":9: has 4 values"), ("1,5 2 3 4 5 6\n", ":9: '1,5' is not")]
)
def test_s3dis_other_damage_is_refused(tmp_path, line, cause):
    path = s3dis_room(tmp_path / "Area_1/WC_1") / "Annotations/chair_2.txt"
    h.put(path, path.read_text() + line)
    with pytest.raises(InputError, match=f"chair_2.txt{cause}"):
        load(tmp_path / "Area_1", tmp_path)


def test_s3dis_names(tmp_path):
    room = s3dis_room(tmp_path / "Area_1/WC_1", ("floor_1", "clutter_1", "clutter_12", "bookcase_1"))
    assert dict(load(room, tmp_path)[0].counts) == {"floor": 1, "object": 2, "bookshelf": 1}


def pointcept(folder, **arrays):
    for name, values in ({"coord": h.VERTICES.astype("f4"), "instance": h.INSTANCES} | arrays).items():
        if values is not None:
            np.save(stream := io.BytesIO(), values)
            h.put(folder / f"{name}.npy", stream.getvalue())
    return folder


def per_point(*classes):
    return np.repeat(classes, 8).astype("i2")


@pytest.mark.parametrize(
    ("where", "arrays", "expected"),
    [
        ("train/scene0001_02", {"segment200": per_point(2, 1, 1, 3)}, ("scannet", "scene0001", "train")),
        # A chair of a kind that the 200 classes lack is still one of the 20.
        (
            "val/scene0001_02",
            {"segment200": per_point(2, 1, -1, 3), "segment20": per_point(1, 4, 4, 19)},
            ("scannet", "scene0001", "val"),
        ),
        ("Area_2/office_3", {"segment": per_point(1, 8, 8, 7)[:, None]}, ("s3dis", "Area_2_office_3", None)),
        ("val/0a5c013435", {"segment": per_point(2, 9, 9, 3)}, ("scannetpp", "0a5c013435", "val")),
        ("val/00800_TEEsavR23oF_000_002", {"segment": per_point(1, 2, 2, 4)}, ("hm3d", "00800_TEEsavR23oF", "val")),
    ],
)
def test_pointcept_datasets_are_told_apart(tmp_path, where, arrays, expected):
    pointcept(tmp_path / "data" / where, **arrays)
    room, warnings = load(tmp_path / "data", tmp_path)
    h.assert_is_the_room(room)
    assert (room.dataset, room.place, room.split) == expected
    assert "classes" not in warnings


def test_pointcept_points_of_several_objects_are_in_each_box(tmp_path):
    instance, segment = np.full((2, 32, 3), -1)
    instance[:, 0], segment[:, 0] = h.INSTANCES, per_point(2, 9, 9, 3)
    top = (h.INSTANCES == 3) & (h.VERTICES[:, 2] > 0.5)
    instance[top], segment[top] = (9, 3, -1), (30, 3, -1)
    room, _ = load(pointcept(tmp_path / "0a5c013435", instance=instance, segment=segment), tmp_path)
    assert dict(room.counts) == h.COUNTS | {"blanket": 1}
    assert next(t for t in room.objects if t.category == "table").box.lengths[2] == pytest.approx(0.7)


def test_pointcept_never_guesses_a_class_list(tmp_path):
    folder = pointcept(tmp_path / "data/train/kitchen", segment=per_point(1, 2, 2, 3))
    with pytest.raises(InputError, match=r"does not tell of which dataset.*--class-names"):
        load(folder, tmp_path)
    names = h.put(tmp_path / "names.txt", h.CLASS_NAMES)
    h.assert_is_the_room(load(folder, tmp_path, class_names_file=str(names))[0])
    assert found(folder, class_names_file=str(names))["kitchen"].other_files == (names,)
    with pytest.raises(InputError, match="has class 13, which the dataset's list of 13 lacks"):
        load(pointcept(tmp_path / "Area_1/office_1", segment=per_point(1, 13, 2, 3)), tmp_path)
    assert (
        "13 classes of S3DIS" in load(pointcept(tmp_path / "Area_1/barn", segment=per_point(1, 8, 8, 7)), tmp_path)[1]
    )
    assert "ScanNet's 20 classes" in load(pointcept(tmp_path / "barn", segment20=per_point(1, 4, 4, 6)), tmp_path)[1]


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"instance": None}, r"no instance\.npy"),
        ({"instance": np.arange(5)}, "but coord.npy has 32 points"),
        ({"instance": np.array([{}] * 32, object)}, "an array of numbers is needed"),
        ({"coord": np.zeros((32, 2))}, "expected a row of x y z"),
    ],
)
def test_pointcept_faults(tmp_path, arrays, cause):
    with pytest.raises(InputError, match=cause):
        load(pointcept(tmp_path / "scene0001_00", segment20=per_point(1, 4, 4, 6), **arrays), tmp_path)


def test_pointcept_training_chunks_are_no_rooms_and_test_scenes_have_no_objects(tmp_path):
    pointcept(tmp_path / "data/train_grid1mm_chunk6x6_stride3x3/0a5c013435_0", segment=per_point(2, 9, 9, 3))
    pointcept(tmp_path / "data/test/1b5c013435", instance=None)
    room, warnings = load(tmp_path / "data", tmp_path)
    assert (room.id, room.split, room.objects) == ("1b5c013435", "test", ())
    assert "pieces of rooms" in warnings
    assert "no annotation was found" in warnings


def test_scannet200_names_follow_the_label_table(scans):
    """The classes are in the order of their ids there."""
    rows = [line.split("\t") for line in (scans / "scannet/scannetv2-labels.combined.tsv").read_text().splitlines()[1:]]
    first_id = {row[1]: int(row[0]) for row in reversed(rows)}
    ids = [first_id[name] for name in benchmark_classes.SCANNET200]
    assert ids == sorted(set(ids))
    assert (len(ids), ids[0], ids[-1]) == (200, 1, 1191)


def test_words_of_the_datasets_join_the_vocabulary():
    words = "computer keyboard", "chest_of_drawers", "items", "shelving"
    assert list(map(canonical_name, words)) == ["keyboard", "dresser", "object", "shelf"]


def test_the_real_scannet_scan_is_the_same_with_either_aggregation_file(scans, tmp_path):
    source = scans / "scannet/scans/scene0000_00"
    boxes = []
    for left_out in ("scene0000_00.aggregation.json", "scene0000_00_vh_clean.aggregation.json"):
        (folder := tmp_path / left_out / source.name).mkdir(parents=True)
        for file in source.iterdir():
            if file.name != left_out:
                (folder / file.name).symlink_to(file)
        boxes.append([(t.instance_id, t.category, t.box.corners.tolist()) for t in load(folder, tmp_path)[0].objects])
    assert len(boxes[0]) == 67
    assert boxes[0] == boxes[1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"segGroups": [*h.groups()[:3], h.groups()[3] | {"segments": [9000]}]}, "1 of its 4 segments are not in"),
        ({"segmentsFile": "scannet.scene0001_00_vh_clean.segs.json"}, "groups the segments of"),
    ],
)
def test_an_aggregation_of_another_mesh_is_refused(tmp_path, change, cause):
    folder = h.scannet_scan(tmp_path)
    (folder / "scene0001_00.aggregation.json").unlink()
    h.put(folder / "scene0001_00_vh_clean.aggregation.json", {"segGroups": h.groups()} | change)
    with pytest.raises(InputError, match=cause):
        load(folder, tmp_path)


@pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian"])
def test_a_stray_header_line_is_passed_over_but_a_misspelt_declaration_is_not(tmp_path, encoding):
    data = h.ply_bytes(h.labelled(), encoding=encoding)
    stray = data.replace(b"comment made for a test", b"Created by Blender3D 249 - www.blender.org, source file: ")
    np.testing.assert_allclose(read_ply(h.put(tmp_path / "a.ply", stray)).xyz(), h.VERTICES, atol=1e-6)
    for right, wrong in ((b"property ushort", b"propety ushort"), (b"element face", b"elment face")):
        with pytest.raises(InputError, match="this header line cannot be read"):
            read_ply(h.put(tmp_path / "b.ply", data.replace(right, wrong)))


def test_an_object_with_an_empty_name_is_missed_aloud(tmp_path):
    folder = rscan(tmp_path / "aa")
    h.put(folder / "semseg.v2.json", {"segGroups": h.groups(["floor", "chair", "", "table"], first_id=1)})
    assert "does not name 1 objects" in load(folder, tmp_path)[1]


def test_a_list_found_above_a_known_dataset_is_not_taken_in_silence(tmp_path):
    folder = pointcept(tmp_path / "val/scene0001_00", segment20=per_point(1, 2, 0, 3))
    h.put(tmp_path / "classes.txt", h.CLASS_NAMES)
    room, warnings = load(folder, tmp_path)
    assert dict(room.counts) == {"floor": 1, "chair": 1, "table": 1}
    assert "in place of the dataset's own list" in warnings
