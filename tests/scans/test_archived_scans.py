"""An archive gives what its unpacked folder gives."""

import pickle
import shutil
import zipfile

import pytest

import scenegauge
from scenegauge.core.errors import InputError
from scenegauge.core.files import digest_path, read_bytes
from scenegauge.formats.archives.paths import entered
from tests.scans.helpers import CHAIR_BOX, assert_is_the_room, chair_box, load, own_scene, put, scannet_scan, sens_bytes
from tests.suites.matching.helpers import entry, values, write_entries, write_set

KINDS = ["zip", "tar", "gztar", "xztar"]


def packed(folder, kind, into, with_folder=True):
    root, base = (folder.parent, folder.name) if with_folder else (folder, ".")
    return into / shutil.make_archive(str(into / folder.name), kind, root, base)


def written(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".scenegauge" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.mark.parametrize("kind", KINDS)
def test_members_are_read_in_any_order(tmp_path, kind):
    contents = {"a/one.bin": bytes(range(256)) * 300, "a/b/two é.txt": b"two", "empty": b""}
    for name, data in contents.items():
        put(tmp_path / "data" / name, data)
    root = pickle.loads(pickle.dumps(entered(packed(tmp_path / "data", kind, tmp_path / "out")) / "data"))
    assert [each.name for each in root.iterdir()] == ["a", "empty"]
    assert digest_path(root) == digest_path(tmp_path / "data")
    for name in sorted(contents, reverse=True):
        assert read_bytes(root / name) == contents[name]
    with (root / "a/one.bin").open("rb") as stream:
        assert [(stream.seek(at), stream.read(2))[1] for at in (70_000, 5, 76_799)] == [b"pq", b"\5\6", b"\xff"]
    with pytest.raises(InputError, match="data/a/three: no such file"):
        read_bytes(root / "a" / "three")


def test_damaged_and_swollen_zips_are_refused(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("x.txt", "right")
        archive.writestr("../outside.txt", "")
    path.write_bytes(path.read_bytes().replace(b"right", b"wrong"))
    assert [each.name for each in entered(path).iterdir()] == ["x.txt"]
    with pytest.raises(InputError, match=r"a.zip/x.txt: cannot be unpacked .*CRC"):
        read_bytes(entered(path) / "x.txt")
    with zipfile.ZipFile(path := tmp_path / "b.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("zeros", bytes(65 << 20))
    with pytest.raises(InputError, match=r"b.zip: expands past the limit"):
        entered(path).is_dir()


@pytest.mark.parametrize(("kind", "with_folder"), [("zip", True), ("zip", False), ("xztar", True)])
def test_matching_sets(tmp_path, kind, with_folder):
    folder = write_set(tmp_path / "sets" / "test_scale", {"deformation_1": 2})
    scenegauge.build("matching", folder, tmp_path / "plain", workers=1)
    archive = packed(folder, kind, tmp_path / "downloads", with_folder)
    packed(folder, kind, folder.parent, with_folder)
    for number, given in enumerate((archive, archive.parent, folder.parent)):
        scenegauge.build("matching", given, tmp_path / f"bench{number}", workers=1, settings={"link": False})
        assert written(tmp_path / f"bench{number}") == written(tmp_path / "plain")
    write_entries(tmp_path / "entry" / "test_scale" / "deformation_1.json", entry(), entry(matches=[]))
    report = scenegauge.score(tmp_path / "plain", packed(tmp_path / "entry", kind, tmp_path / "out"), workers=1)
    assert values(report) == (0.5, 0.5, 1)


def test_motion_tables_with_their_maps(tmp_path):
    scenegauge.synth("walkers", tmp_path / "hall", count=1, settings={"recordings": 1, "duration_s": 24}, workers=1)
    scenegauge.build("motion", tmp_path / "hall", tmp_path / "plain", workers=1)
    scenegauge.build("motion", packed(tmp_path / "hall", "zip", tmp_path / "out"), tmp_path / "bench", workers=1)
    assert any(name.startswith("media") for name in written(tmp_path / "bench"))
    assert written(tmp_path / "bench") == written(tmp_path / "plain")


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_scans(tmp_path, kind):
    put(scannet_scan(tmp_path / "scannet") / "scene0001_00.sens", sens_bytes())
    own_scene(tmp_path / "kitchen", video=True)
    scenegauge.ingest(tmp_path / "scannet", tmp_path / "scenes", workers=1)
    for name, scene in (("scannet", "scene0001_00"), ("kitchen", "kitchen"), ("scenes", "scene0001_00")):
        room = load(packed(tmp_path / name, kind, tmp_path / "out", with_folder=name != "kitchen"), tmp_path)
        assert_is_the_room(room)
        assert (room.id, len(room.recording.frames)) == (scene, 4)
        assert chair_box(room.recording.frames[0]) == pytest.approx(CHAIR_BOX, abs=1)
        assert shutil.copy(room.recording.frames[0].color, tmp_path)
