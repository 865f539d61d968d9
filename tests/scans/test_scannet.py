import io
import json
import shutil
import zipfile

import av
import cv2
import numpy as np
import pytest

import scenegauge
from scenegauge.core.errors import InputError
from scenegauge.core.sampling import evenly
from scenegauge.formats.media.video import count_frames, read_frames
from scenegauge.geometry.poses import Pose
from scenegauge.scans.rooms import ScanSettings, find_rooms, load_geometry
from tests.scans import helpers as h

ID = "scene0001_00"
RAW_FROM_ALIGNED = Pose.from_yaw(0.7, (3, -2, 0.1)).matrix
RAW_POSES = [RAW_FROM_ALIGNED @ pose for pose in h.POSES]
LOST = np.full((4, 4), -np.inf)


def strict(path):
    return json.loads(path.read_text(), parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


def add_frames(root, folder, layout):
    if layout == "sens":
        h.put(folder / f"{ID}.sens", h.sens_bytes(RAW_POSES))
        return
    images, poses, lens, name = {
        "exporter": (folder / "color", folder / "pose", folder / "intrinsic/intrinsic_color.txt", "{}"),
        "posed": (posed := root / "posed_images" / ID, posed, posed / "intrinsic.txt", "{:05d}"),
        "vlm3r": (
            root / "color/val" / ID,
            root / "pose/val" / ID,
            root / f"intrinsic/val/intrinsic_depth_{ID}.txt",
            "{:06d}",
        ),
    }[layout]
    h.put(lens, h.matrix_text(h.four_by_four(h.LENS)))
    for index, number in enumerate((0, 2, 10, 100)):  # not in order as text
        h.put(images / f"{name.format(number)}.jpg", h.encoded(h.shade(index)))
        h.put(poses / f"{name.format(number)}.txt", h.matrix_text((h.POSES if layout == "vlm3r" else RAW_POSES)[index]))


@pytest.mark.parametrize("layout", ["sens", "exporter", "posed", "vlm3r"])
def test_every_layout_of_frames_is_aligned_with_the_mesh(tmp_path, layout):
    root = tmp_path / "Scan Net é"
    folder = h.scannet_scan(root, raw_from_aligned=RAW_FROM_ALIGNED)
    add_frames(root, folder, layout)
    for path in (root, root / "scans", folder):
        room = h.load(path, tmp_path)
        h.assert_is_the_room(room)
        assert room.area_m2 == pytest.approx(20, rel=0.002)
        assert [h.number_of(frame) for frame in room.recording.frames] == [0, 1, 2, 3]
        assert h.chair_box(room.recording.frames[0]) == h.CHAIR_BOX
        assert room.recording.frames[0].camera.fx == 50  # the frames' own, not the scene file's
    assert room.recording.frames[1].time_s == {"sens": 1 / 30, "posed": None}.get(layout, 2 / 30)


def test_sampling_includes_both_ends():
    chosen = evenly(range(5578), 32)
    assert (chosen[:4], chosen[-2:]) == ([0, 179, 359, 539], [5397, 5577])


def test_lost_frames_are_dropped_before_sampling_and_stay_in_the_video(tmp_path):
    folder = h.scannet_scan(tmp_path / "in")
    h.put(folder / f"{ID}.sens", h.sens_bytes([h.POSES[0], LOST, *h.POSES[1:], LOST]))
    scenegauge.ingest([tmp_path / "in"], tmp_path / "out", frames=3, settings={"image_px": 32}, workers=1)
    frames = strict(tmp_path / "out/frame_metadata.json")[ID]
    assert ([frame["frame_id"] for frame in frames["frames"]], frames["frames_dropped"]) == ([0, 2, 4], 2)
    assert (frames["img_width"], frames["img_height"], frames["camera_intrinsics"]["fx"]) == (32, 24, 25)
    assert cv2.imread(str(tmp_path / "out" / frames["frames"][0]["file_path_color"])).shape == (24, 32, 3)
    video = tmp_path / "out" / strict(tmp_path / "out/scene_metadata.json")[ID]["video_path"]
    with av.open(str(video)) as file:
        assert file.streams.video[0].codec_context.name == "h264"
    assert count_frames(video) == 6
    assert read_frames(video, [4])[0].mean() == pytest.approx(120, abs=4)


@pytest.mark.parametrize("name", ["instance-filt", "instance"])
def test_either_archive_of_masks_is_used(tmp_path, name):
    folder, mask, archive = h.scannet_scan(tmp_path), np.zeros((96, 128), np.uint8), io.BytesIO()
    h.put(folder / f"{ID}.sens", h.sens_bytes())
    mask[20:40, 10:30] = 2
    with zipfile.ZipFile(archive, "w") as masks:
        masks.writestr(f"{name}/0.png", h.encoded(mask, ".png"))
    h.put(folder / f"{ID}_2d-{name}.zip", archive.getvalue())
    first, second, *_ = h.load(folder, tmp_path).recording.frames
    assert [(s.instance_id, s.bbox_2d, s.pixels) for s in first.sightings] == [(1, (5, 10, 14, 19), 100)]
    assert h.chair_box(second) == (19, 11, 45, 37)  # no mask for this frame, so it is drawn


def test_the_label_table_and_one_vocabulary(tmp_path):
    folder = h.scannet_scan(tmp_path, labels=["floor", "Couches", "seating", "trash can"])
    assert list(h.load(folder, tmp_path).counts) == ["floor", "sofa", "seating", "trash bin"]
    h.put(tmp_path / "scannetv2-labels.combined.tsv", "id\traw_category\tcategory\n2\tseating\tchair\n")
    assert list(h.load(folder, tmp_path).counts) == ["floor", "sofa", "chair", "trash bin"]


def test_a_repeated_table_id_keeps_its_first_name(tmp_path):
    rows = "1\tfloor\tfloor\n2\tchair\tchair\n2\tstack of chairs\tstack\n3\ttable\ttable\n"
    h.put(tmp_path / "scannetv2-labels.combined.tsv", "id\traw_category\tcategory\n" + rows)
    fields = h.columns([*h.VERTICES, (4, 3, 2)], label=np.append(h.CLASSES, 0).astype("u4"))
    fields["instance_id"] = np.append(h.INSTANCES, 0).astype("u4")  # an unlabelled point has the floor's id
    h.assert_is_the_room(h.load(h.put(tmp_path / "clouds" / f"{ID}.ply", h.ply_bytes(fields)), tmp_path))


def test_objects_listed_twice_are_read_once(tmp_path):
    folder = h.scannet_scan(tmp_path)
    h.put(folder / f"{ID}.aggregation.json", {"segGroups": h.groups() + h.groups(first_id=4)})
    room, warnings = h.load_with_warnings(folder, tmp_path)
    h.assert_is_the_room(room)
    assert "4 objects are listed twice" in warnings


@pytest.mark.parametrize(
    ("suffix", "change", "cause"),
    [
        ("_vh_clean_2.ply", lambda data: data[:-40], "cut short"),
        (".aggregation.json", None, "no such file"),
        (".aggregation.json", lambda data: data[:50], "not valid JSON"),
        ("_vh_clean_2.0.010000.segs.json", lambda _: b'{"segIndices": [70]}', "lists 1 vertices, but the mesh has 32"),
        (".txt", lambda _: b"axisAlignment = 1 0 0", "has 3 numbers"),
        (".sens", lambda data: data[:-300], "cut short"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, suffix, change, cause):
    folder = h.scannet_scan(tmp_path)
    h.put(folder / f"{ID}.sens", h.sens_bytes())
    path = folder / f"{ID}{suffix}"
    path.write_bytes(change(path.read_bytes())) if change else path.unlink()
    with pytest.raises(InputError, match=cause) as error:
        h.load(folder, tmp_path)
    assert path.name in str(error.value)


def test_one_bad_scene_is_reported_and_the_others_are_written(tmp_path):
    h.scannet_scan(tmp_path / "in")
    (tmp_path / "in/scans/scene0002_00").mkdir()
    result = scenegauge.ingest([tmp_path / "in"], tmp_path / "out", frames=0, workers=1)
    assert list(result.failures) == ["scene0002_00"]
    assert list(strict(tmp_path / "out/scene_metadata.json")) == [ID]


def test_a_split_list_of_any_name_selects_scenes(tmp_path):
    for scene in (ID, "scene0001_01", "scene0002_00"):
        h.scannet_scan(tmp_path / "in", scene)
    listed = h.put(tmp_path / "mine.txt", "\ufeffscene0002_00 \r\n\r\nscene0001_01\r\nscene0009_00\r\n")
    sources = find_rooms([tmp_path / "in"], tmp_path, ScanSettings(split_list_file=str(listed)))
    assert [(source.id, source.place) for source in sources] == [
        ("scene0001_01", "scene0001"),
        ("scene0002_00", "scene0002"),
    ]
    with pytest.raises(InputError, match="lists none of the 3 scenes"):
        find_rooms([tmp_path / "in"], tmp_path, ScanSettings(split_list_file=str(h.put(listed, "other\n"))))


def test_published_rules_give_the_published_classes_and_locations(tmp_path):
    h.put(h.scannet_scan(tmp_path / "in") / f"{ID}.sens", h.sens_bytes())
    out, listed = tmp_path / "out", h.put(tmp_path / "scannetv2_val.txt", ID)
    scenegauge.ingest([tmp_path / "in"], out, rules="published", settings={"split_list_file": str(listed)}, workers=1)
    scene = strict(out / "metadata/val/scannet_metadata_val.json")[ID]
    assert (scene["object_counts"], scene["video_path"]) == ({"chair": 2, "table": 1}, f"scannet/videos/val/{ID}.mp4")
    frame = strict(out / "metadata/val/scannet_frame_metadata_val.json")[ID]["frames"][3]
    assert (frame["file_path_color"], frame["time_s"]) == (f"color/val/{ID}/000003.jpg", 3 / 24)
    np.testing.assert_allclose(np.loadtxt(out / f"pose/val/{ID}/000003.txt"), h.POSES[3], atol=1e-6)
    assert np.loadtxt(out / f"intrinsic/val/intrinsic_depth_{ID}.txt")[0, 0] == 50
    (out / "scene_metadata.json").unlink()
    (out / "frame_metadata.json").unlink()
    recording = h.load(out, tmp_path).recording
    assert (h.number_of(recording.frames[3]), recording.video) == (3, out / f"videos/val/{ID}.mp4")


def test_scenes_stand_alone_can_be_moved_and_ingest_again_unchanged(tmp_path):
    h.put(h.scannet_scan(tmp_path / "in") / f"{ID}.sens", h.sens_bytes())
    scenegauge.ingest([tmp_path / "in"], tmp_path / "out", workers=1)
    shutil.rmtree(tmp_path / "in")
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    scenegauge.ingest([moved], tmp_path / "again", workers=1)
    for name in ("scene_metadata.json", "frame_metadata.json", f"instance/{ID}/000002.png", f"videos/{ID}.mp4"):
        assert (moved / name).read_bytes() == (tmp_path / "again" / name).read_bytes()
    assert len(load_geometry(h.load(tmp_path / "again", tmp_path)).faces) == 48


def test_a_raw_scan_is_ingested_once(tmp_path):
    folder = h.scannet_scan(tmp_path / "in")
    (source,) = find_rooms([folder], tmp_path / "scratch", ScanSettings(frames=0))
    source.load()
    shutil.rmtree(folder)
    h.assert_is_the_room(source.load())


def test_a_path_without_rooms_is_named(tmp_path):
    (empty := tmp_path / "empty").mkdir()
    for paths in ([empty], [h.scannet_scan(tmp_path / "in"), empty]):
        with pytest.raises(InputError, match="empty: holds no room scan"):
            find_rooms(paths, tmp_path, ScanSettings())
