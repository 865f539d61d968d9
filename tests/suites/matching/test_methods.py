import json

import cv2
import numpy as np
import pytest

import scenegauge
from scenegauge.core.errors import ScenegaugeError
from scenegauge.suites.matching import eval_loop, eval_loop_cached
from scenegauge.suites.matching.methods.classical import classical_method
from scenegauge.suites.matching.methods.filters import ransac_inliers
from scenegauge.suites.matching.methods.local_filter import locally_consistent
from scenegauge.suites.matching.methods.method import held_bytes
from tests.suites.matching.helpers import entry, values, write_set

CORNERS = """
import numpy as np

def extract_fn(sample):
    return np.argwhere(sample["mask"])[[0, -1], ::-1]

def match_fn(first, second):
    return first, second, np.array([[0, 0], [1, 0]])
"""


def run_and_score(bench, model, folder, **settings):
    assert not scenegauge.run(bench, model, folder, settings=settings, workers=1).failures
    return values(scenegauge.score(bench, folder, workers=1))


@pytest.fixture
def corners(tmp_path):
    (tmp_path / "corners.py").write_text(CORNERS)
    return f"py:{tmp_path / 'corners.py'}"


def test_baselines_on_the_real_pair(sample_bench, tmp_path):
    names = ("sift", "sift-ransac", "sift-local", "orb")
    found = {name: run_and_score(sample_bench, f"baseline:{name}", tmp_path / name) for name in names}
    assert found["sift"] == pytest.approx((0.145, 0.359, 0.546), abs=0.005)
    assert found["orb"][:2] == pytest.approx((0.059, 0.194), abs=0.005)  # by Euclidean distance: 0.032, 0.099
    assert 0.115 < found["sift-ransac"][0] < 0.135
    assert 0.66 < found["sift-ransac"][1] < 0.75
    assert all(found["sift-local"][k] > found["sift-ransac"][k] for k in (0, 1))


def test_rootsift_agrees_with_opencv_on_the_hellinger_distance():
    image = cv2.resize(np.random.default_rng(0).integers(256, size=(30, 30), dtype=np.uint8), (180, 180))
    views, method = (image, cv2.resize(image, (200, 130))), classical_method("rootsift", 500)
    ours = method.match_fn(*(method.extract_fn({"image": view, "mask": None}) for view in views))[2]
    plain = [cv2.SIFT.create(500).detectAndCompute(view, None)[1][:500] for view in views]
    theirs = cv2.BFMatcher(crossCheck=True).match(*(np.sqrt(each / each.sum(axis=1, keepdims=True)) for each in plain))
    assert len(ours) > 30
    assert len(set(map(tuple, ours.tolist())) ^ {(each.queryIdx, each.trainIdx) for each in theirs}) <= 2


@pytest.mark.parametrize("name", ["sift-ransac", "rootsift-local", "orb"])
def test_views_without_keypoints_score_zero(square_bench, tmp_path, name):
    assert run_and_score(square_bench, f"baseline:{name}", tmp_path / "run") == (0, 0, 0)


def test_filters_on_a_wave_that_no_affine_map_follows():
    rng = np.random.default_rng(0)
    first = rng.uniform(0, 400, (400, 2))
    second = first + 40 * np.sin(first[:, ::-1] / 70) + rng.normal(0, 0.4, first.shape)
    second[250:] = rng.uniform(0, 400, (150, 2))
    kept = locally_consistent(first, second)
    assert kept[:250].mean() > 0.95
    assert kept[250:].mean() < 0.03
    once, again = (ransac_inliers(first, second, np.random.default_rng(1)) for _ in range(2))
    assert (once == again).all()
    assert once[:250].sum() < kept[:250].sum()


@pytest.mark.parametrize("count", [1, 2, 4, 5, 30])
def test_filters_survive_matches_on_a_line_or_a_point(count):
    for points in (np.arange(count)[:, None] * (9.0, 0.0), np.ones((count, 2))):
        assert ransac_inliers(points, points + 3, np.random.default_rng(0)).all()
        assert locally_consistent(points, points + 3).shape == (count,)


def test_published_loops(tmp_path):
    write_set(tmp_path / "data" / "test_scale", {"scale_1": 2, "scale_2": 1})
    places, extracted = (tmp_path / "data", tmp_path / "out"), []

    def match_fn(first, second):
        assert first["image"][0, 0].tolist() == [10, 20, 30]
        assert set(second) == {"image", "mask"}
        return [cv2.KeyPoint(12, 12, 1)], [(np.float32(17), 14)], [cv2.DMatch(0, 0, 1.0)]

    def extract_fn(sample):
        extracted.append(sample)
        return np.zeros(1 << 20, np.uint8)

    eval_loop(*places, match_fn, datasets=["test_scale"])
    eval_loop(*places, lambda *_: pytest.fail("a finished split is skipped"), datasets=["test_scale"])
    file = tmp_path / "out/test_scale/scale_1.json"
    assert json.loads(file.read_text()) == json.loads(json.dumps([entry()] * 2))
    for cache_mb, calls in ((3, 2), (1.5, 6)):
        extracted.clear()
        eval_loop_cached(*places, extract_fn, lambda *_: ([], [], []), ["test_scale"], cache_mb=cache_mb)
        assert len(extracted) == calls
    assert json.loads(file.read_text()) == [entry([], [], [])] * 2
    assert 3000 < held_bytes({"slice": np.zeros(2000, np.uint8)[:5], "more": [np.zeros(1000, np.uint8)]}) < 4000


def test_a_bad_return_fails_its_pair_alone(square_bench, tmp_path):
    method = tmp_path / "method.py"
    method.write_text("xs = iter([-1, 12, 12])\ndef match(a, b): return [[next(xs), 12]], [[17, 14]], [[0, 0]]")
    (cause,) = scenegauge.run(square_bench, f"py:{method}:match", tmp_path / "run").failures.values()
    assert "deformation_1, pair 0: field keypoints1[0]" in cause
    assert values(scenegauge.score(square_bench, tmp_path / "run", workers=1)) == (0.5, 0.5, 0.5)


def test_without_truth_a_run_still_exports(square_bench, corners, tmp_path):
    write_set(tmp_path / "test_single_obj", {"deformation_1": 1, "viewpoint": 2}, truth=False)
    scenegauge.build("matching", tmp_path / "test_single_obj", tmp_path / "bench", workers=1)
    scenegauge.run(tmp_path / "bench", corners, tmp_path / "run")
    with pytest.raises(ScenegaugeError, match="export RUN --to submission"):
        scenegauge.score(tmp_path / "bench", tmp_path / "run", workers=1)
    scenegauge.export(tmp_path / "run", "submission", tmp_path / "files")
    assert values(scenegauge.score(square_bench, tmp_path / "files", workers=1)) == (0.5, 0.5, 1)


def test_a_participant_copy_has_no_truth_and_exports(square_bench, corners, tmp_path):
    scenegauge.export(square_bench, "participant", tmp_path / "copy")
    assert {path.name for path in (tmp_path / "copy").rglob("*.png")} == {"rgba_00000.png", "bgmask_00000.png"}
    assert json.loads((tmp_path / "copy/benchmark.json").read_text())["truth_public"]
    scenegauge.run(tmp_path / "copy", corners, tmp_path / "run")
    scenegauge.export(tmp_path / "run", "submission", tmp_path / "files")
    for given in ("run", "files"):
        assert values(scenegauge.score(square_bench, tmp_path / given, workers=1)) == (0.5, 0.5, 1)


def test_part_of_a_split_is_not_exported(square_bench, corners, tmp_path):
    scenegauge.run(square_bench, corners, tmp_path / "run", tasks="viewpoint", limit=1)
    with pytest.raises(ScenegaugeError, match="viewpoint has 1 of 2 pairs"):
        scenegauge.export(tmp_path / "run", "submission", tmp_path / "files")
