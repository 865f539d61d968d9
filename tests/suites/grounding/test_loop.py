import json
import shutil

import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree

import scenegauge
from scenegauge.core.errors import ScenegaugeError
from scenegauge.formats.media.video import count_frames
from scenegauge.formats.rooms.trajectory import Trajectory
from scenegauge.formats.vla3d.episodes import read_episodes
from scenegauge.formats.vla3d.folders import SceneFolder
from scenegauge.formats.vla3d.tables import write_tables
from scenegauge.scene.mesh import LabelledMesh
from scenegauge.suites.grounding.facts import scene_records
from scenegauge.suites.grounding.loop.episodes import choose_episodes, eligible_records, target_surface
from scenegauge.suites.grounding.loop.grid import Grid
from scenegauge.suites.grounding.loop.settings import EPISODE_SETTINGS, PLAIN_EPISODES
from scenegauge.suites.grounding.loop.tsdf import SemanticMap
from scenegauge.suites.grounding.sources import find_sources
from tests.suites.grounding.helpers import items_and_answers, lines, room_of, study, thing

NAMES = {"similarity": "names", "videos": 0}
SMALL = {"frames": 12, "image_width_px": 96, "sentences_per_episode": 2}


def build(inputs, output, **settings):
    scenegauge.build("grounding-loop", inputs, output, settings=PLAIN_EPISODES | settings, workers=1)
    return output


def run(bench, folder, model="baseline:prior", rules=None, **settings):
    scenegauge.run(bench, model, folder, rules=rules, settings=NAMES | settings, workers=1)
    return scenegauge.score(bench, folder, workers=1)


@pytest.fixture(scope="module")
def loop(tmp_path_factory):
    """One study, with the bed and the desk as targets; `root` is its export."""
    folder = tmp_path_factory.mktemp("loop")
    graph = room_of(*study().objects, thing(7, "stool", (1.5, 1.9, 0.25), (0.4, 0.4, 0.5)))
    write_tables(SceneFolder(folder / "scenes" / "a", "scenes", "a"), graph)
    build(folder / "scenes", folder / "bench", **SMALL)
    scenegauge.export(folder / "bench", "closed-loop", folder / "root")
    return folder / "bench"


@pytest.fixture
def root(loop, tmp_path):
    return shutil.copytree(loop.parent / "root", tmp_path / "root")


def test_episodes_of_the_samples(vla3d, expected, tmp_path):
    settings = EPISODE_SETTINGS["published"]
    for entry, source in find_sources([vla3d], tmp_path):
        scene, wanted = source.load(), expected["scenes"][f"{entry.dataset}/{entry.id}"]["episodes"]
        groups = eligible_records(scene_records(scene, settings, 121), scene.graph, settings)
        assert (sum(map(len, groups.values())), len(groups)) == (
            wanted["eligible_statements"],
            wanted["eligible_targets"],
        )
        chosen = choose_episodes(groups, scene.graph, settings, 121)
        for episode, listed in zip(chosen, wanted["selected"], strict=True):
            assert {key: getattr(episode, key, None) or getattr(episode.utterances[0], key) for key in listed} == listed


def test_surface_keeps_the_first_point_of_each_cell():
    points = np.array([(0.03, 0, 0), (0.01, 0, 0), (0.02, 0, 0), (-0.01, 0, 0), (1, 1, 1)])
    cloud = LabelledMesh(points, np.zeros((0, 3), int), np.array([7, 7, 7, 7, 2]))
    assert target_surface(cloud, 7)[:, 0] == pytest.approx([0.03, 0.01, -0.01])
    assert target_surface(cloud, 3).shape == (0, 3)


def test_published_layout(root):
    assert {"pc_result.ply", "object_split.npy", "scene_graph.json"} <= {
        p.name for p in (root / "a" / "scene").iterdir()
    }
    assert (root / "a" / "trajectory" / "poses.csv").read_text().startswith("timestamp_ns,tx,ty,tz,qw,qx,qy,qz\n")
    for episode, folder in read_episodes(root / "a"):
        objects = json.loads((folder / "scene_graph.json").read_text())["objects"]
        assert {each["id"] for each in objects} == set(range(8)) - {episode.target_object_id}
        assert np.load(folder / "gt_surface.npy").dtype == np.float32 and len(episode.target_bbox) == 24
        assert [said.timestep for said in episode.utterances] == [0, 6][: len(episode.utterances)]


@pytest.mark.slow
def test_a_published_root_replays_like_the_benchmark_that_wrote_it(loop, root, tmp_path, monkeypatch):
    monkeypatch.setenv("CLOSED_LOOP_ROOT", str(root))
    again = build([], tmp_path / "again")
    assert not (again / "media" / "a" / "trajectory").exists()
    first, second = run(loop, tmp_path / "first"), run(again, tmp_path / "second")
    assert second.metrics["surface_mass"].value == pytest.approx(first.metrics["surface_mass"].value, abs=0.03)
    shutil.rmtree(root / "a" / "scene")
    assert run(build(root, tmp_path / "bare"), tmp_path / "third").statuses["ok"] == first.n


def test_run_report_video_and_time_series(loop, tmp_path):
    report, alone = run(loop, tmp_path / "run", videos=1), run(loop, tmp_path / "alone", "baseline:vision")
    assert alone.metrics["surface_mass"].value == pytest.approx(report.metrics["vision_surface_mass"].value, rel=1e-3)
    assert json.loads((tmp_path / "run" / "run.json").read_text())["notes"]["label_similarity"] == "names"
    predictions, page = lines(tmp_path / "run" / "predictions.jsonl"), (tmp_path / "run" / "report.html").read_text()
    assert count_frames(tmp_path / "run" / predictions[0]["video"]) == 12
    assert "Mass on the target" in page and "<video" in page
    scenegauge.export(tmp_path / "run", "timeseries", tmp_path / "series")
    series = json.loads((tmp_path / "series" / "metrics_timeseries.json").read_text())
    assert [len(each["entropy"]) for each in series] == [12] * report.n
    assert np.mean([each["terminal_surface_mass"] for each in series]) == pytest.approx(
        report.metrics["surface_mass"].value
    )
    published = scenegauge.score(loop, tmp_path / "run", rules="published").metrics["surface_mass"].value
    assert published == pytest.approx(np.mean([each["published_steps"][-1]["surface_mass"] for each in predictions]))


def test_the_report_says_which_fusion_was_run(loop, tmp_path):
    settings = {"similarity": "names", "videos": 0, "fusion": {"vision": "evidence"}}
    scenegauge.run(loop, "baseline:prior", tmp_path / "run", rules="published", settings=settings, workers=1)
    report = scenegauge.score(loop, tmp_path / "run", rules="published", settings={"success_mass": 0.5})
    assert "accumulates" in report.paper.differences["scorer"] and "a mass from 0.5" in " ".join(report.notes)


def test_a_run_on_a_participant_copy_is_replayed_with_its_own_fusion(loop, tmp_path):
    scenegauge.export(loop, "participant", tmp_path / "copy")
    deaf = {"similarity": "names", "fusion": {"language_power": 0}}
    scenegauge.run(tmp_path / "copy", "baseline:prior", tmp_path / "run", settings=deaf, workers=1)
    assert scenegauge.score(loop, tmp_path / "run").metrics["mean_lead"].value == pytest.approx(0, abs=1e-5)


def test_mixtures_alone_are_replayed_and_a_missing_episode_is_a_miss(loop, tmp_path):
    run(loop, tmp_path / "run")
    first = lines(tmp_path / "run" / "predictions.jsonl")[0]
    (tmp_path / "p.jsonl").write_text(json.dumps({"id": first["id"], "mixtures": first["mixtures"]}))
    report = scenegauge.score(loop, tmp_path / "p.jsonl")
    assert report.statuses["missing"] == report.n - 1 > 0
    assert report.metrics["surface_mass"].value == pytest.approx(first["steps"][-1]["surface_mass"] / report.n)


def test_observed_follows_depth_unless_a_list_is_given(loop, root, tmp_path):
    assert all(answer["evidence"]["first_seen_frame"] is not None for _, answer in items_and_answers(loop))
    episode, folder = next(read_episodes(root / "a"))
    np.save(folder / "gt_surface.npy", np.load(folder / "gt_surface.npy") * (1, 1, 0) - (0, 0, 0.3))  # under the floor
    assert run(build(root, tmp_path / "bench"), tmp_path / "run").groups["never_observed"]["surface_mass"].n == 1
    for listed, groups in (("", {"observed"}), (episode.episode_id, {"observed", "never_observed"})):
        (tmp_path / "list.txt").write_text(listed)
        report = scenegauge.score(
            tmp_path / "bench", tmp_path / "run", settings={"never_observed_file": tmp_path / "list.txt"}
        )
        assert {name for name in report.groups if "/" not in name} == groups


def _edit_image(name, change):
    def edit(folder):
        cv2.imwrite(str(folder / name), change(cv2.imread(str(folder / name), cv2.IMREAD_UNCHANGED)))

    return edit


def _edit_poses(change):
    def edit(folder):
        header, table = (
            (folder / "poses.csv").read_text().split("\n")[0],
            np.loadtxt(folder / "poses.csv", delimiter=",", skiprows=1),
        )
        np.savetxt(folder / "poses.csv", change(table), delimiter=",", header=header, comments="")

    return edit


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda folder: (folder / "depth" / "depth_0000004.tiff").unlink(), "11 images, but poses.csv has 12.*0000004"),
        (_edit_poses(lambda table: table[:-2]), "12 images, but poses.csv has 10"),
        (_edit_poses(lambda table: table * ([1] * 4 + [2] * 4)), "poses.csv:2: the quaternion has length 2"),
        (_edit_poses(lambda table: table + np.eye(8)[1] * 50), "outside the scene's cloud"),
        (_edit_image("depth/depth_0000007.tiff", lambda depth: depth * 1000), "0000007.tiff.*millimetres"),
        (_edit_image("depth/depth_0000007.tiff", lambda depth: (depth * 1000).astype(np.uint16)), "millimetres"),
        (_edit_image("labels/labels_0000011.png", lambda labels: labels * 0 + 40), r"unknown class ids \[40\]"),
        (_edit_image("labels/labels_0000001.png", lambda labels: labels[::2]), "is 96 x 36, but camera_info.yaml"),
        (lambda folder: (folder / "camera_info.yaml").write_text("fx: 48"), "camera_info.yaml.*missing"),
    ],
)
def test_bad_trajectories(root, tmp_path, edit, message):
    edit(root / "a" / "trajectory")
    with pytest.raises(ScenegaugeError, match=message):
        build(root, tmp_path / "bench")


def test_a_wrong_turn_names_the_right_one_and_holes_are_no_fault(root, tmp_path):
    with pytest.raises(ScenegaugeError, match="it fits with turn_deg=90"):
        build(root, tmp_path / "turned", turn_deg=0)
    _edit_image("depth/depth_0000000.tiff", lambda depth: depth * np.nan)(root / "a" / "trajectory")
    assert np.isfinite(run(build(root, tmp_path / "bench"), tmp_path / "run").metrics["info_gain"].value)


@pytest.mark.slow
def test_real_frames_map_onto_the_mesh_and_episodes_score(samples, tmp_path):
    scan = samples / "scans" / "scannet" / "scans" / "scene0000_00"
    bench = build(scan, tmp_path / "bench")
    item, answer = items_and_answers(bench)[0]
    assert (item["frames"], answer["evidence"]["trajectory"]) == (100, "recorded")
    trajectory, world = Trajectory(bench / item["trajectory"]), SemanticMap(Grid(item["bounds"]))
    for frame, pose in enumerate(trajectory.world_from_camera):
        world.integrate(trajectory.camera, pose, trajectory.depth_m(frame), trajectory.labels(frame))
    mesh, surface = find_sources([scan], tmp_path)[0][1].load().geometry(), world.surface_points()
    assert len(surface) > 5000 and np.median(KDTree(mesh.vertices).query(surface)[0]) < 0.1
    report = run(bench, tmp_path / "run")
    assert report.statuses["ok"] == 10 and report.metrics["final_lead"].value > 0


@pytest.mark.slow
def test_language_helps_over_fifty_episodes_in_generated_homes(tmp_path):
    quick = {"plans": ["multi-room"], "key_views": 2, "steps": 1, "image_px": 64, "video": False}
    scenegauge.synth("rooms", tmp_path / "homes", count=12, seed=5, settings=quick, workers=1)
    small = {"frames": 60, "image_width_px": 128, "episodes": 6, "search": False}
    scenegauge.build("grounding-loop", tmp_path / "homes", tmp_path / "bench", settings=small, workers=1)
    report = run(tmp_path / "bench", tmp_path / "run")
    assert report.n >= 50
    for name in ("final_lead", "mean_lead", "time_saved"):
        assert report.metrics[name].low > 0 and report.published.metrics[name].low > 0, name
