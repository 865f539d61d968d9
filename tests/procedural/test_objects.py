import json
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pytest
import trimesh

import scenegauge
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.notices import collected_warnings
from scenegauge.formats.meshes.textured_mesh import read_textured_mesh
from scenegauge.formats.nonrigid.geometry import read_view_geometry
from scenegauge.procedural.objects.conditions import published_plan
from scenegauge.procedural.objects.deformation import Deformation
from scenegauge.procedural.objects.object_models import load_thing, package
from scenegauge.suites.matching import PairDataset, dense_correspondence, load_benchmark

HARDEST = "deformation_3-illumination-viewpoint"


def synth(folder, count=1, seed=0, workers=1, **settings):
    settings = {"sets": "single", "splits": HARDEST, "pairs": "first", "image_px": 64} | settings
    assert not scenegauge.synth("objects", folder, count=count, seed=seed, settings=settings, workers=workers).failures
    return folder


def agreement(pair):
    """Of the pixels with a truth by uv, the share that lies within 3 px of the mesh's projection."""
    by_uv, by_mesh = dense_correspondence(*pair, "uv"), dense_correspondence(*pair, "mesh")
    assert (by_uv.visible & by_mesh.visible).sum() > 0.85 * (by_uv.visible | by_mesh.visible).sum()
    return (np.linalg.norm(by_uv.positions - by_mesh.positions, axis=2)[by_uv.visible] < 3).mean()


@pytest.fixture(scope="module")
def pile(tmp_path_factory):
    folder = synth(tmp_path_factory.mktemp("pile") / "data", sets="multiple", image_px=512, pile_size=3)
    return folder / "test_multiple_obj"


def test_every_published_split_is_planned():
    changes = ["illumination", "viewpoint", "illumination-viewpoint"]
    levels, scales = [f"deformation_{n}" for n in (1, 2, 3)], [f"scale_{n}" for n in (1, 2, 3, 4)]
    for kind, others in (("single", changes), ("multiple", changes), ("scale", scales)):
        assert set(published_plan(kind)) == {*levels, *others, *(f"{a}-{b}" for a in levels for b in others)}
    assert {len(pairs) for name, pairs in published_plan("single").items() if name in changes} == {8}


def test_files_of_a_view(pile):
    view = pile / "sequence_000" / "scenario_000"
    names = ("rgba", "bgmask", "segmentation", "uv", "normal")
    rgba, mask, ids, uv, normal = (cv2.imread(str(view / f"{name}_00000.png"), cv2.IMREAD_UNCHANGED) for name in names)
    assert (rgba.shape, rgba[..., 3].min(), uv.dtype, uv[..., 0].min()) == ((512, 512, 4), 255, np.uint16, 65535)
    assert (ids.dtype, np.unique(ids).tolist()) == (np.uint16, [1, 2, 3, 4])
    assert (mask == 255 * (ids > 1)).all()
    assert (np.array(PIL.Image.open(view / "segmentation_00000_palette.png")) == ids).all()
    assert ids[-1, 0] == 1  # the floor, which is at z = 0 and faces up
    assert normal[-1, 0, ::-1] / 32767.5 - 1 == pytest.approx([0, 0, 1], abs=1e-3)
    seen = read_view_geometry(view / "rgba_00000.png")
    ray = seen.camera.unproject([0, 511], 1.0)
    distance = cv2.imread(str(view / "depth_00000.tiff"), cv2.IMREAD_UNCHANGED)[-1, 0]
    assert seen.world_from_camera.apply(ray / np.linalg.norm(ray) * distance)[2] == pytest.approx(0, abs=1e-3)


def test_truth_holds_in_a_pile_with_two_copies(pile):
    names = json.loads((pile / "sequence_000" / "objects.json").read_text())
    assert names["3"] == names["4"] != names["2"]
    assert agreement(load_benchmark(pile)[HARDEST][0]) > 0.99


def test_training_pairs_show_the_same_surface_at_corresponding_pixels(pile):
    (pair,) = PairDataset(pile)
    x, y = pair["positions"][pair["visible"]].round().astype(int).T
    grey1, grey2 = pair["image1"][pair["visible"]].mean(axis=1), pair["image2"][y, x].mean(axis=1)
    assert np.corrcoef(grey1, grey2)[0, 1] > 0.7
    assert (pair["visible"] ^ pair["occluded"] == pair["mask1"]).all()
    assert 0.02 < pair["occluded"].sum() / pair["mask1"].sum() < 0.6


def test_deformation_grows_steadily_and_hardly_stretches():
    mesh = package("any", np.random.default_rng(3)).mesh
    levels = Deformation(mesh.vertices, mesh.faces, np.random.default_rng(4)).at(np.linspace(0, 1, 4))
    assert (levels[0] == mesh.vertices).all()
    steps = np.diff(levels, axis=0).reshape(3, -1)
    assert np.corrcoef(steps).min() > 0.85
    lengths = np.linalg.norm(levels[:, mesh.faces[:, 0]] - levels[:, mesh.faces[:, 1]], axis=2)
    assert np.median(np.abs(lengths[3] / lengths[0] - 1)) < 0.05


def write_cube(path, uv=""):
    """With `uv`, every face is given those same three coordinates."""
    cube, corner = trimesh.creation.box((1, 2, 3)), "{}/{}" if uv else "{}"
    lines = [f"v {x} {y} {z}" for x, y, z in cube.vertices] + [uv]
    lines += ["f " + " ".join(corner.format(n + 1, k + 1) for k, n in enumerate(face)) for face in cube.faces]
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(lines))
    return path


@pytest.mark.parametrize(("uv", "fault"), [("", "are missing"), ("vt 0 0\nvt 1 0\nvt 0 1", "overlap")])
def test_unusable_texture_coordinates_are_replaced(tmp_path, uv, fault):
    path = write_cube(tmp_path / "cube.obj", uv)
    with collected_warnings() as warnings:
        load_thing(path, "cube")
    assert f"cube.obj: its texture coordinates {fault}" in warnings[0]
    folder = synth(tmp_path / "data", meshes_folder=str(path), image_px=320)
    assert agreement(load_benchmark(folder / "test_single_obj")[HARDEST][0]) > 0.99


def test_gltf_is_turned_upright_with_its_texture(tmp_path):
    mesh = package("any", np.random.default_rng(1)).mesh
    visual = trimesh.visual.TextureVisuals(mesh.uv, image=PIL.Image.fromarray(mesh.textures[0]))
    trimesh.Trimesh(mesh.vertices[:, [1, 2, 0]], mesh.faces, visual=visual, process=False).export(tmp_path / "a.glb")
    thing = load_thing(tmp_path / "a.glb", "a")
    assert np.allclose(thing.mesh.vertices, mesh.vertices, atol=1e-5)
    assert np.allclose(thing.truth_uv, mesh.uv[mesh.faces], atol=1e-5)
    assert (thing.mesh.textures[0] == mesh.textures[0]).all()


@pytest.mark.parametrize("named", [r"maps\My Paint.png", "-s 1 1 1 maps/my paint.PNG", "./maps/My Paint.png"])
def test_a_texture_is_found_however_it_is_spelt(tmp_path, named):
    path = write_cube(tmp_path / "cube.obj", "vt 0 0\nvt 1 0\nvt 0 1")
    path.write_text("mtllib cube.mtl\nusemtl paint\n" + path.read_text())
    (tmp_path / "cube.mtl").write_text(f"newmtl paint\r\nmap_Kd {named}\r\n", encoding="utf-8-sig")
    (tmp_path / "maps").mkdir()
    PIL.Image.new("RGB", (8, 8), (1, 2, 3)).save(tmp_path / "maps" / "My Paint.png")
    assert read_textured_mesh(path).textures[0][0, 0].tolist() == [1, 2, 3]


@pytest.mark.parametrize("text", ["", "v 0 0 0\nv 1 0 0\nv nan 1 0\nf 1 2 3", "v 0 0 0\nf 1 1 1", "v 0 0 0\nf 1 2 9"])
def test_a_broken_mesh_is_refused_by_name(tmp_path, text):
    (tmp_path / "broken.obj").write_text(text)
    with pytest.raises(ScenegaugeError, match=r"broken\.obj: "):
        synth(tmp_path / "data", meshes_folder=str(tmp_path / "broken.obj"))


@pytest.mark.slow
def test_a_broken_mesh_fails_its_own_scene_alone(tmp_path):
    (tmp_path / "meshes").mkdir()
    (tmp_path / "meshes" / "broken.obj").write_text("")
    trimesh.creation.cylinder(0.04, 2, sections=8).export(tmp_path / "meshes" / "rod.obj")
    settings = {"meshes_folder": str(tmp_path / "meshes"), "train_share": 0, "image_px": 64, "pile_size": 3}
    settings |= {"sets": "multiple", "splits": HARDEST, "pairs": "first"}
    result = scenegauge.synth("objects", tmp_path / "data", count=2, settings=settings, workers=1)
    assert list(result.failures) == ["scene 1"]
    assert len(load_benchmark(tmp_path / "data" / "test_multiple_obj")[HARDEST]) == 1


@pytest.mark.slow
def test_training_and_test_share_no_mesh_whatever_the_seed(tmp_path):
    for name in "abcd":
        write_cube(tmp_path / "meshes" / f"{name}.obj")
    shown = {"train": set(), "test": set()}
    for seed in (1, 2):
        settings = {"meshes_folder": str(tmp_path / "meshes"), "train_share": 0.5, "sets": "multiple", "pile_size": 3}
        folder = synth(tmp_path / str(seed), 2, seed, **settings)
        for part, names in shown.items():
            names.update(json.loads((folder / f"{part}_multiple_obj/sequence_000/objects.json").read_text()).values())
    assert len(shown["train"]) == len(shown["test"]) == 2
    assert not shown["train"] & shown["test"]


@pytest.mark.slow
def test_sequences_depend_on_neither_count_nor_workers_and_a_long_seed_is_secret(tmp_path):
    few, more = synth(tmp_path / "few", 1, 1 << 50), synth(tmp_path / "more", 2, 1 << 50, workers=2)
    files = [path.relative_to(few) for path in few.glob("*/sequence*/**/*.*")]
    assert len(files) == 2 * 8 + 2
    assert all((few / file).read_bytes() == (more / file).read_bytes() for file in files)
    scenegauge.build("matching", few, tmp_path / "bench", workers=1)
    scenegauge.export(tmp_path / "bench", "participant", tmp_path / "copy")
    assert not json.loads((tmp_path / "copy" / "benchmark.json").read_text())["truth_public"]


@pytest.mark.slow
def test_pairs_of_the_real_objects(samples, tmp_path):
    levels = [f"deformation_{level}" for level in (1, 2, 3)]
    settings = {"meshes_folder": str(samples / "matching" / "objects"), "train_share": 0, "image_px": 512}
    alone = synth(tmp_path / "alone", 10, 21, splits=levels, **settings) / "test_single_obj"
    piles = synth(tmp_path / "piles", 3, 21, sets="multiple", **settings) / "test_multiple_obj"
    pairs = load_benchmark(alone)["deformation_3"]
    assert min(map(agreement, pairs + load_benchmark(piles)[HARDEST])) > 0.99
    moves = []
    for truth in (dense_correspondence(*map(Path, pair), "uv") for pair in pairs):
        moves += np.linalg.norm(truth.positions[truth.visible] - np.argwhere(truth.visible)[:, ::-1], axis=1).tolist()
    assert np.percentile(moves, [50, 95]) == pytest.approx([15, 34], rel=0.25)  # those of the real pair
    scenegauge.build("matching", [alone, piles], tmp_path / "bench", workers=1)
    reports = {}
    for name in ("ransac", "local"):
        scenegauge.run(tmp_path / "bench", f"baseline:sift-{name}", tmp_path / name, workers=1)
        reports[name] = scenegauge.score(tmp_path / "bench", tmp_path / name, workers=1)
    first, second, third = (reports["ransac"].groups[f"test_single_obj/{level}"]["ms"].value for level in levels)
    assert first > second > third
    assert all(reports["local"].metrics[name].value > reports["ransac"].metrics[name].value for name in ("ms", "ma"))
