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
from scenegauge.procedural.objects.arranging import arrange, rest_mesh
from scenegauge.procedural.objects.conditions import ViewCondition, published_plan
from scenegauge.procedural.objects.creases import drawn_wrinkles, wrinkled
from scenegauge.procedural.objects.crumpling import crumpled
from scenegauge.procedural.objects.handheld import handheld
from scenegauge.procedural.objects.object_models import load_thing, package
from scenegauge.procedural.objects.viewpoints import Framing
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
    # Shares of the brightness, which the pair's change of light and its shadows leave alone.
    first, second = (
        each / (each.sum(axis=1, keepdims=True) + 30.0)
        for each in (pair["image1"][pair["visible"]], pair["image2"][y, x])
    )
    hues = [each - each.mean(axis=1, keepdims=True) for each in (first, second)]
    assert min(np.corrcoef(hues[0][:, k], hues[1][:, k])[0, 1] for k in range(3)) > 0.9
    assert (pair["visible"] ^ pair["occluded"] == pair["mask1"]).all()
    assert 0.02 < pair["occluded"].sum() / pair["mask1"].sum() < 0.6


def crumpled_package(strength=1.0):
    rng = np.random.default_rng(4)
    placed = arrange([package("any", np.random.default_rng(3))], rng)
    framing = Framing.drawn(*rest_mesh(placed), False, rng)
    return placed[0], crumpled(placed, framing, "single", strength, rng)


def test_deformation_grows_steadily_and_hardly_stretches():
    placed, arrangement = crumpled_package()
    mesh, levels, given = arrangement.mesh, arrangement.levels, placed.thing.mesh.vertices
    assert np.allclose(levels[0, : len(given)], given + placed.position, atol=1e-6)
    steps = np.diff(levels, axis=0).reshape(3, -1)
    assert np.corrcoef(steps).min() > 0.85
    lengths = np.linalg.norm(levels[:, mesh.faces[:, 0]] - levels[:, mesh.faces[:, 1]], axis=2)
    assert np.median(np.abs(lengths[3] / lengths[0] - 1)) < 0.05


def test_finer_faces_along_wrinkles_open_no_crack_and_keep_the_truth():
    placed, arrangement = crumpled_package()
    faces = arrangement.mesh.faces
    assert len(faces) > len(placed.thing.mesh.faces)
    assert np.allclose(arrangement.truth_uv, arrangement.mesh.uv[faces])
    assert trimesh.Trimesh(arrangement.levels[3], faces).is_watertight


def test_nothing_moves_or_darkens_at_a_strength_of_zero():
    _, arrangement = crumpled_package(0)
    assert (arrangement.levels == arrangement.levels[0]).all()
    assert (arrangement.light == 1).all()


@pytest.mark.parametrize("seed", range(4))
def test_wrinkles_overhang_a_sheet_but_never_turn_space_inside_out(seed):
    rng = np.random.default_rng(seed)
    sheet = np.column_stack([rng.uniform(-0.7, 0.7, (4000, 2)), np.zeros(4000)])
    wrinkles = drawn_wrinkles(sheet, np.array([0, 0, 4]), rng)

    def derivatives(points, time):
        moved = wrinkled(points, wrinkles, time)[0]
        return np.stack([wrinkled(points + 1e-6 * axis, wrinkles, time)[0] - moved for axis in np.eye(3)], 1) / 1e-6

    along_x, along_y, _ = derivatives(sheet, 1).transpose(1, 0, 2)
    assert np.cross(along_x, along_y)[:, 2].min() < 0
    for time in (1, 2):
        assert np.linalg.det(derivatives(rng.uniform(-0.7, 0.7, (4000, 3)), time)).min() > 0


def median_move_px(pair):
    truth = dense_correspondence(*pair, "uv")
    moves = truth.positions[truth.visible] - np.argwhere(truth.visible)[:, ::-1]
    return np.median(np.linalg.norm(moves, axis=1))


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["package", "rod", "plate", "ball"])
def test_every_last_level_moves_and_the_levels_are_in_order(tmp_path, shape):
    """The real pair moves by 15 px; the furthest camera of a scale set is 2.4 times as far."""
    meshes = {
        "rod": trimesh.creation.cylinder(0.08, 2, sections=8),
        "plate": trimesh.creation.box((2, 1.5, 0.05)),
        "ball": trimesh.creation.icosphere(2),
    }
    levels = [f"deformation_{level}" for level in (1, 2, 3)]
    settings = {"sets": "single,multiple,scale", "splits": levels[2:], "pairs": "all", "pile_size": 3}
    if shape in meshes:
        meshes[shape].export(tmp_path / "mesh.obj")
        settings = {"meshes_folder": str(tmp_path / "mesh.obj"), "splits": levels}
    folder = synth(tmp_path / "data", seed=5, image_px=512, train_share=0, **settings)
    for found in folder.glob("test_*"):
        splits = load_benchmark(found)
        for pair in splits["deformation_3"]:
            further = 2.4 if "scale" in found.name and "scenario_000" not in str(pair[0]) else 1
            assert median_move_px(pair) > max(13 / further, 7.5)
    if shape in meshes:
        first, second, third = (median_move_px(splits[level][0]) for level in levels)
        assert 0 < first < second < third


def test_the_camera_changes_colours_alone_and_not_the_light_within_a_sequence(tmp_path):
    settings = {"splits": "deformation_3", "image_px": 128}
    mixed, clean = synth(tmp_path / "mixed", **settings), synth(tmp_path / "clean", camera="clean", **settings)
    files = [path.relative_to(clean) for path in clean.glob("*/sequence*/**/*.*")]
    changed = [file for file in files if (mixed / file).read_bytes() != (clean / file).read_bytes()]
    assert [file.name for file in changed] == 2 * ["rgba_00000.png"]
    first, second = (cv2.imread(str(mixed / file), cv2.IMREAD_UNCHANGED).astype(float) for file in changed)
    assert first[..., 3].min() == 255
    assert first[:8].mean(axis=(0, 1)) == pytest.approx(second[:8].mean(axis=(0, 1)), abs=0.5)
    assert (first[:8] != second[:8]).any()


@pytest.mark.parametrize("seed", range(8))
def test_the_camera_leaves_a_spot_where_it_is_whatever_surrounds_it(seed):
    spot = np.full((512, 512, 3), 60, np.uint8)
    spot[200:240, 300:340] = 180
    filmed = handheld(spot, str(seed), ViewCondition(3, seed % 4)).mean(axis=2)
    assert np.argwhere(filmed > (filmed.min() + filmed.max()) / 2).mean(axis=0) == pytest.approx(
        [219.5, 319.5], abs=0.2
    )
    spot[300:] = 250
    brighter = handheld(spot, str(seed), ViewCondition(0, 0))
    assert brighter[:100].mean() == pytest.approx(filmed[:100].mean(), abs=0.3)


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
