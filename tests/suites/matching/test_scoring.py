import gzip
import json

import cv2
import numpy as np
import pytest

import scenegauge
from scenegauge.benchmark.jobs import ScoreJob
from scenegauge.benchmark.suite import open_benchmark, suites
from scenegauge.core.errors import ScenegaugeError
from scenegauge.suites.matching import dense_correspondence, load_benchmark, load_sample
from scenegauge.suites.matching.drawing import RIGHT, WRONG
from scenegauge.suites.matching.records import PairPrediction, PairScoreSettings
from scenegauge.suites.matching.truth import Surface, true_positions
from tests.suites.matching.helpers import FIRST, entry, values, write_entries, write_set

RIGHT_AND_WRONG = [[12, 12], [20, 20]], [[17, 14], [30, 14]]


def scored(bench, folder, *entries, split="deformation_1", **options):
    return scenegauge.score(bench, write_entries(folder / f"{split}.json", *entries), workers=1, **options)


def test_sample_submission_scores_as_published(samples, sample_bench, expected):
    submission = samples / "matching" / expected["submission"]
    for threshold, wanted in expected["scores_by_threshold_px"].items():
        report = scenegauge.score(sample_bench, submission, settings={"threshold_px": threshold}, workers=1)
        assert values(report) == (wanted["ms"], wanted["ma"], wanted["rr"])
        assert report.details["by_threshold"]["ma"][int(threshold) - 1] == wanted["ma"]
    bounded = scenegauge.score(sample_bench, submission, rules="corrected", workers=1)
    assert values(bounded) == (56 / 416, 56 / 100, 187 / 372)
    assert bounded.published.metrics["rr"].value == 203 / 372
    assert bounded.details["result_lines"] == {"single_object/deformation_3": expected["official_result_line"]}


def test_result_line_of_the_sample(samples, sample_bench, expected, tmp_path):
    method = tmp_path / "replay.py"
    submission = samples / "matching" / expected["submission"]
    method.write_text(f"import json\ndef match_fn(a, b): return json.load(open({str(submission)!r}))[0]")
    scenegauge.run(sample_bench, f"py:{method}", tmp_path / "run", rules="corrected")
    scenegauge.export(tmp_path / "run", "results", tmp_path / "out")
    assert (tmp_path / "out/single_object/deformation_3.txt").read_text() == expected["official_result_line"]


def test_truth_points_of_the_sample(sample_set, expected):
    (pair,) = load_benchmark(sample_set)["deformation_3"]
    dense, counts = dense_correspondence(*pair), expected["dense_ground_truth"]
    for point in expected["ground_truth_points"]:
        x, y = point["view1"]
        assert (dense.positions[y, x].tolist() if dense.visible[y, x] else None) == point["view2"]
    assert dense.visible.sum() == counts["with_ground_truth"]
    assert dense.occluded.sum() == counts["object_pixels_view1"] - counts["with_ground_truth"]
    assert load_sample(pair[0], read_coords=True)["uv_coords"][256, 256].tolist() == [65535, 32605, 48707]


@pytest.mark.parametrize(
    ("given", "published", "bounded"),
    [
        (entry(), (1, 1, 1), (1, 1, 1)),
        (entry(matches=[[0, 0]] * 5), (5, 1, 1), (1, 1, 1)),
        (entry(keypoints2=[[17, 14], [18, 14], [17, 15]]), (1, 1, 3), (1, 1, 1)),
        (entry([[12, 12]], [[17, 14], [18, 14]], [[0, 0], [0, 1]]), (2, 1, 2), (1, 0.5, 1)),
        (entry(*RIGHT_AND_WRONG, [[0, 0]] * 9 + [[1, 1]]), (4.5, 0.9, 0.5), (0.5, 0.5, 0.5)),
        (
            entry(*([right] * 9 + [wrong] for right, wrong in RIGHT_AND_WRONG), [[n, n] for n in range(10)]),
            (0.9, 0.9, 0.9),
            (0.5, 0.5, 0.5),
        ),
        (entry([[12.9, 12.9]], [[19.9, 14]], [[0, 0, 7]]), (1, 1, 1), (1, 1, 1)),  # only view 1 is truncated
        (entry(keypoints2=[[20, 14]]), (0, 0, 0), (0, 0, 0)),  # the threshold is strict
        (entry([[12, 12], [1, 1]], [[17, 14], [1, 1]], [[0, 0], [1, 1]]), (1, 1, 1), (1, 1, 1)),  # off the object
        (entry(matches=[]), (0, 0, 1), (0, 0, 1)),
        (entry(keypoints1=[], matches=[]), (0, 0, 0), (0, 0, 0)),
        (entry(keypoints2=[], matches=[]), (0, 0, 0), (0, 0, 0)),
    ],
)
def test_published_and_bounded_values(square_bench, tmp_path, given, published, bounded):
    assert values(scored(square_bench, tmp_path, given, rules="published")) == pytest.approx(published)
    assert values(scored(square_bench, tmp_path, given)) == pytest.approx(bounded)


def test_pairing_off_gives_way_where_the_nearest_choice_would_block_another(square_bench, tmp_path):
    """The truths are at x = 17, 20 and 30. Only the keypoint at 18 is near the second, and none is near the third."""
    given = entry([[12, 12], [15, 12], [25, 12]], [[18, 14], [15, 14]], [[0, 0], [0, 1], [1, 0]])
    metrics = scored(square_bench, tmp_path, given).metrics
    assert (metrics["ma"].value, metrics["rr_paired"].value) == (2 / 3, 2 / 3)


def test_flooding_keypoints_gains_nothing_past_one(square_bench, tmp_path):
    flood = entry([[20, 20]], [[x, y] for x in range(15, 35) for y in range(12, 32)], [])
    report = scored(square_bench, tmp_path, flood)
    assert report.published.metrics["rr"].value == 25
    every_guess = scored(square_bench, tmp_path, flood | {"matches": [[0, j] for j in range(400)]})
    assert (every_guess.published.metrics["ms"].value, every_guess.metrics["ms"].value) == (25, 25 / 400)
    assert (report.metrics["rr"].value, report.metrics["rr_paired"].value) == (1, 1 / 400)
    assert report.details["flooded_pairs"] == 1
    assert "Compare by coverage" in report.notes[-1]
    assert scored(square_bench, tmp_path, entry()).details["flooded_pairs"] == 0


@pytest.mark.parametrize("rules", ["corrected", "published"])
@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ([entry()], "pair 1 is missing"),
        ([], "pair 0 is missing"),
        ([entry()] * 3, "3 entries, but the split has 2"),
        ([entry(), entry(keypoints1=[[-12, 12]])], r"pair 1: field keypoints1\[0\].*outside"),
        ([entry(), entry(keypoints2=[[40, 12]])], r"pair 1: field keypoints2\[0\].*outside"),
        ([entry(), entry(keypoints2=[[float("nan"), 12]])], r"pair 1: field keypoints2\[0\].*finite"),
        ([entry(), entry(keypoints1=[[1, 2, 3]])], r"pair 1: field keypoints1\[0\]"),
        ([entry(), entry(keypoints1=[["1", 2]])], r"pair 1: field keypoints1\[0\].*numbers"),
        ([entry(matches=[[-1, -1]]), entry()], r"pair 0: field matches\[0\].*range"),
        ([entry(matches=[[0, 0], [0, 1]]), entry()], r"pair 0: field matches\[1\].*range"),
        ([entry(matches=[[0.0, 0]]), entry()], r"pair 0: field matches\[0\].*integers"),
        ([entry(matches=None), entry()], "pair 0: field matches must be a list"),
        ([entry(), {"keypoints1": []}], "pair 1: field keypoints2 is missing"),
    ],
)
def test_malformed_files_are_refused_by_pair_and_field(square_bench, tmp_path, entries, message, rules):
    with pytest.raises(ScenegaugeError, match=f"viewpoint.json: .*{message}"):
        scored(square_bench, tmp_path, *entries, split="viewpoint", rules=rules)


def test_unknown_split_is_refused(square_bench, tmp_path):
    with pytest.raises(ScenegaugeError, match=r"no split 'deformation_9'.*available: deformation_1, viewpoint"):
        scored(square_bench, tmp_path, entry(), split="deformation_9")


def test_own_lines_are_checked_too(square_bench, tmp_path):
    path = tmp_path / "predictions.jsonl"
    path.write_text(json.dumps({"id": "test_single_obj.viewpoint.0001", **entry(matches=[[0, 4]])}))
    with pytest.raises(ScenegaugeError, match="viewpoint, pair 1: field matches"):
        scenegauge.score(square_bench, path, workers=1)


def test_files_as_people_save_them(square_bench, tmp_path):
    (tmp_path / "Deformation_1 (1).JSON").write_text(json.dumps([entry()], indent=2), encoding="utf-16")
    (tmp_path / "viewpoint.json.gz").write_bytes(gzip.compress(json.dumps([entry(), entry(matches=[])]).encode()))
    report = scenegauge.score(square_bench, tmp_path, workers=1)
    assert values(report) == (0.75, 0.75, 1)  # the mean of the two splits, not of the three pairs
    assert not report.partial


def test_other_instances_are_never_the_truth():
    ids1, ids2 = np.array([[2, 1], [1, 1]]), np.array([[1, 1], [1, 2]])
    uv1, uv2 = np.zeros((2, 2, 2, 3), np.uint16)
    uv1[0, 0] = uv2[0, 1] = 0, 100, 100
    for offset, found in ((301, False), (300, True)):
        uv2[1, 1] = offset, 100, 100
        positions, known = true_positions(
            Surface.of(ids1 > 1, ids1, uv1), Surface.of(ids2 > 1, ids2, uv2, background=True), np.zeros((1, 2))
        )
        assert known.tolist() == [found]
    assert positions.tolist() == [[1, 1]]


def test_truth_agrees_with_a_search_of_every_pixel():
    rng = np.random.default_rng(0)
    ids, uv = rng.integers(2, 5, (2, 30, 30)), rng.integers(0, 90, (2, 30, 30, 3)) * (100, 100, 1)
    points = np.argwhere(ids[0])[:, ::-1]
    positions, known = true_positions(*(Surface.of(ids[k] > 1, ids[k], uv[k]) for k in (0, 1)), points.astype(float))
    gaps = np.linalg.norm(uv[0].reshape(-1, 1, 3) - uv[1].reshape(1, -1, 3), axis=2)
    gaps[ids[0].reshape(-1, 1) != ids[1].reshape(1, -1)] = np.inf
    assert 0.3 < known.mean() < 0.9
    assert (known == (gaps.min(axis=1) <= 300)).all()
    assert (positions[known] == points[gaps.argmin(axis=1)][known]).all()


def test_a_split_is_known_by_its_set(tmp_path):
    for name in ("test_single_obj", "test_scale", "train_scale"):
        write_set(tmp_path / "data" / name)
    bench = tmp_path / "bench"
    assert scenegauge.build("matching", tmp_path / "data", bench, workers=1).counts["items"] == 2
    with pytest.raises(ScenegaugeError, match="could be test_scale/deformation_1 or test_single_obj/deformation_1"):
        scored(bench, tmp_path, entry())
    files = [
        write_entries(tmp_path / "Single Object" / "deformation_1.json", entry()),
        write_entries(tmp_path / "test_scale__deformation_1.json", entry(matches=[])),
        write_entries(tmp_path / "test_multiple_obj" / "deformation_1.json", entry()),
    ]
    groups = scenegauge.score(bench, files, workers=1).groups
    assert [groups[f"{name}/deformation_1"]["ms"].value for name in ("test_single_obj", "test_scale")] == [1, 0]
    with pytest.raises(ScenegaugeError, match="a set that this benchmark does not hold"):
        scenegauge.score(bench, files[2], workers=1)
    assert suites.get("matching").split_family("test_scale/deformation_2-scale_4") == "test_scale/deformation-scale"


def test_damaged_sets_are_refused_by_file(tmp_path):
    folder = write_set(tmp_path / "set")
    cv2.imwrite(str(folder / FIRST / "uv_00000.png"), np.zeros((40, 40, 3), np.uint8))
    with pytest.raises(ScenegaugeError, match=r"uv_00000.png: must be a 16-bit"):
        scenegauge.build("matching", folder, tmp_path / "bench", workers=1)
    (folder / "selected_pairs.json").write_text('{"viewpoint": [["a/rgba_0.png", "../rgba_0.png"]]}')
    with pytest.raises(ScenegaugeError, match=r"split viewpoint, pair 0: '../rgba_0.png'"):
        scenegauge.build("matching", folder, tmp_path / "other", workers=1)


def test_right_and_wrong_matches_are_drawn_apart(square_bench):
    benchmark = open_benchmark(square_bench)
    item, answer = next(benchmark.pairs())
    prediction = PairPrediction(id=item.id, **entry(*RIGHT_AND_WRONG, [[0, 0], [1, 1]]))
    shown = suites.get("matching").draw(benchmark, item, answer, prediction, ScoreJob(PairScoreSettings(), "corrected"))
    pixels = shown.pictures[0].pixels
    assert pixels[12, 12] == pytest.approx(RIGHT, abs=30)
    assert pixels[20, 20] == pytest.approx(WRONG, abs=30)
