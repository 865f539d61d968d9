import json

import numpy as np
import PIL.Image
import pytest
import trimesh

import scenegauge
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.seeding import rng_for
from scenegauge.procedural.rooms.groups import Group
from scenegauge.procedural.rooms.own_assets import find_assets
from scenegauge.procedural.rooms.own_shapes import own_shape
from scenegauge.procedural.rooms.parts import Finish, Shape
from scenegauge.procedural.rooms.small_objects import cup
from scenegauge.procedural.rooms.style import Style

MAGENTA = 255, 0, 255


def bench():
    """In millimetres. It faces +x, so its back is at -x; its seat is half as high."""
    seat = trimesh.creation.box(bounds=[(100, 0, 0), (500, 1000, 400)])
    back = trimesh.creation.box(bounds=[(0, 0, 0), (100, 1000, 800)])
    return trimesh.util.concatenate([seat, back])


def saved(mesh, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix.lower() == ".glb":
        mesh = mesh.copy().apply_transform(np.eye(4)[[1, 2, 0, 3]])
    mesh.export(path, path.suffix[1:].lower())
    return path


def block():
    shape = Shape()
    shape.box((-1, 1), (0, 1), (0, 0.9), Finish((0.2, 0.4, 0.6)))
    shape.top = (-1, 1), (0, 1), 0.9
    return shape


@pytest.mark.parametrize("name", ["a.glb", "a.obj", "a.ply", "A.STL", "inverted.obj"])
def test_a_mesh_fills_the_box_faces_the_room_and_carries_things_on_its_own_top(name, tmp_path):
    mesh = bench()
    if name.startswith("inverted"):
        mesh.invert()
    shape = own_shape(saved(mesh, tmp_path / name), block(), Finish((0.2, 0.4, 0.6)))
    np.testing.assert_allclose(shape.bounds, [(-1, 0, 0), (1, 1, 0.9)], atol=1e-6)
    (patch,) = shape.patches
    assert patch.finish.color == (0.2, 0.4, 0.6)
    assert patch.vertices[patch.vertices[:, 2] > 0.5, 1].max() == pytest.approx(0.2)
    assert patch.normals[patch.vertices[:, 2] > 0.89, 2].min() > -0.5
    (left, right), (back, front), height = shape.top
    assert (-1 <= left < -0.9, 0.9 < right <= 1, 0.2 <= back < 0.3, 0.9 < front <= 1) == (True,) * 4
    group = Group(Style(rng_for(0)))
    standing = group.put_on(group.add("sofa", shape), "cup", cup(group.style), 0, 0.5)
    assert standing.bounds[0, 2] == pytest.approx(0.45) == height


def test_rooms_show_own_meshes_and_textures_and_keep_their_truth(tmp_path):
    mesh = bench()
    mesh.visual.vertex_colors = (*MAGENTA, 255)
    (tmp_path / "textures/Floors").mkdir(parents=True)
    for number in range(40):
        saved(mesh, tmp_path / f"meshes/Toilets/{number}.ply")
        PIL.Image.new("RGB", (30, 20), (0, 255, 0)).save(tmp_path / f"textures/Floors/{number}.PNG")
    settings = {"kinds": ["bathroom"], "plans": ["rectangle"], "steps": 1, "image_px": 64}
    settings |= {"meshes_folder": str(tmp_path / "meshes"), "textures_folder": str(tmp_path / "textures")}
    scenegauge.synth("rooms", tmp_path / "rooms", count=1, settings=settings, workers=1)
    (room,) = (tmp_path / "rooms").glob("room_*")
    pixels = np.concatenate([PIL.Image.open(path) for path in room.glob("color/*.jpg")]).reshape(-1, 3).astype(int)
    assert (pixels[:, ::2].min(axis=1) > pixels[:, 1] + 80).sum() > 30
    assert (pixels[:, 1] > pixels[:, ::2].max(axis=1) + 80).sum() > 30
    (toilet,) = (
        each for each in json.loads((room / "truth.json").read_text())["objects"] if each["category"] == "toilet"
    )
    assert 0.6 < max(toilet["axesLengths"]) < 1.0


def test_each_file_is_chosen_about_as_often_as_the_built_in_one(tmp_path):
    files = [tmp_path / "chair/a.obj", tmp_path / "chair/b.obj"]
    chosen = [Style(rng_for(seed)).own_file({"chair": files}, "chair") for seed in range(300)]
    assert all(75 < chosen.count(each) < 125 for each in (None, *files))


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("spaceship/a.obj", r"a\.obj: must lie in a folder named for what it is: armchair, "),
        ("loose.obj", r"loose\.obj: must lie in a folder"),
        ("chair/a.fbx", "holds no mesh"),
    ],
)
def test_a_misplaced_mesh_is_refused_before_anything_is_written(file, cause, tmp_path):
    path = tmp_path / "meshes" / file
    path.parent.mkdir(parents=True)
    path.write_text("v 0 0 0\n")
    with pytest.raises(ScenegaugeError, match=cause):
        scenegauge.synth("rooms", tmp_path / "rooms", settings={"meshes_folder": str(tmp_path / "meshes")}, workers=1)
    assert not (tmp_path / "rooms").exists()


def test_a_texture_names_its_surface(tmp_path):
    (tmp_path / "sky").mkdir()
    PIL.Image.new("RGB", (4, 4)).save(tmp_path / "sky/a.jpg")
    with pytest.raises(InputError, match="floor, wall, wood"):
        find_assets(None, str(tmp_path))
