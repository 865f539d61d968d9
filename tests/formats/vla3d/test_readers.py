import numpy as np
import pytest

import scenegauge
from scenegauge.core.errors import InputError
from scenegauge.formats.vla3d import clouds, folders
from scenegauge.formats.vla3d.graphs import read_graph
from scenegauge.formats.vla3d.statements import read_statements
from scenegauge.formats.vla3d.tables import read_tables
from scenegauge.scene.graph import box_corners
from scenegauge.scene.mesh import LabelledMesh
from tests.suites.grounding.helpers import lines, study, write_root


@pytest.fixture
def folder(tmp_path):
    return folders.find_scene_folders(write_root(tmp_path, ["a"]))[0]


def test_graph_file_and_tables_give_the_same_turned_rooms(vla3d):
    (loft,) = folders.find_scene_folders(vla3d / "Unity")
    stored, tabled = read_graph(loft), read_tables(loft)
    assert (len(stored.objects), len(stored.regions)) == (101, 3)
    assert box_corners([*stored.objects, *stored.regions]) == pytest.approx(
        box_corners([*tabled.objects, *tabled.regions])
    )
    assert stored.regions[0].corners()[0] == pytest.approx([-1.96404377, 3.74090382, 5.5096964])


def test_second_edition(samples):
    said = list(read_statements(samples / "grounding" / "iref_vla" / "47204840_referential_statements.json.xz"))
    assert said[0].text == "the fireplace that is between both of the tables"
    assert (said[0].target.id, [anchor.id for anchor in said[0].anchors]) == (3, [2, 4])
    assert "second_closest" in {statement.relation for statement in said}


def test_real_split_array_and_cloud_with_extra_properties(vla3d, samples, tmp_path):
    assert clouds.read_split(vla3d / "Unity" / "loft" / "loft_object_split.npy")[:2, 0].tolist() == [11, 26]
    (tmp_path / "pc_result.ply").symlink_to(samples / "grounding" / "iref_vla" / "loft_free_space_pc_result.ply")
    assert clouds.read_cloud(folders.SceneFolder(tmp_path, "Unity", "loft")).vertices.shape == (193, 3)


def test_cloud_round_trip_and_a_split_that_does_not_fit(folder):
    points, ids = np.arange(15.0).reshape(5, 3), np.array([4, -1, 1, 4, 1])
    clouds.write_cloud(folder.path, "a_", LabelledMesh(points, np.zeros((0, 3), int), ids), study())
    cloud = clouds.read_cloud(folder)
    assert cloud.vertices[cloud.instance_ids == 4].tolist() == points[[0, 3]].tolist()
    for runs, cause in (([[1, 4]], "covers 4 points"), ([[1, 4], [2, 3]], "ends before"), ([1, 5], "two columns")):
        np.save(folder.target(folders.OBJECT_SPLIT), runs)
        with pytest.raises(InputError, match=cause):
            clouds.read_cloud(folder)
    np.save(folder.target(folders.OBJECT_SPLIT), np.array([{}]), allow_pickle=True)
    with pytest.raises(InputError, match=r"holds object .* but an array of numbers is needed"):
        clouds.read_cloud(folder)


def test_table_as_a_european_spreadsheet_saves_it(folder):
    before, path = read_tables(folder), folder.target(folders.OBJECTS)
    text = "Objects;;\n" + path.read_text().replace(",", ";").replace(".", ",") + ";;;\n"
    path.write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    assert read_tables(folder) == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1.5,1.0,0.375", "nan,1.0,0.375", r"csv:2: object_bbox_cx is 'nan'"),
        ("1.6,0.8,0.75", "-1.6,0.8,0.75", r"csv:2: a size is negative"),
        ("\n1,0,", "\n0,0,", "two objects have the id 0"),
        ("\n1,0,", "\n1,7,", "region 7, which is not listed"),
        ("nyu_label", "name", "no header with the column nyu_label"),
    ],
)
def test_bad_tables(folder, old, new, message):
    path = folder.target(folders.OBJECTS)
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        read_tables(folder)


def test_exported_scenes_build_the_same_queries(bench, tmp_path):
    scenegauge.export(bench, "vla3d", tmp_path / "root")
    folder = folders.find_scene_folders(tmp_path / "root")[0]
    assert "the lamp that is on the desk" in {s.text for s in read_statements(folder.need(folders.STATEMENTS))}
    scenegauge.build("grounding", tmp_path / "root", tmp_path / "again", settings={"unseen": "s0,s1"}, workers=1)
    assert lines(tmp_path / "again" / "items.jsonl") == lines(bench / "items.jsonl")


def test_a_table_may_state_its_units(folder):
    path = folder.target(folders.OBJECTS)
    header, first, *rest = (line.split(",") for line in path.read_text().splitlines())
    box = slice(header.index("object_bbox_cx"), header.index("object_bbox_heading") + 1)
    header[box] = [f"{name} ({'deg' if 'heading' in name else 'cm'})" for name in header[box]]
    first[box] = ["150", "100", "40", "160", "80", "75", "90"]
    path.write_text("\n".join(map(",".join, [header, first, *rest])))
    thing = read_tables(folder).objects[0]
    assert (*thing.center, *thing.size, thing.heading) == pytest.approx((1.5, 1, 0.4, 1.6, 0.8, 0.75, np.pi / 2))
