"""Every shortcut beside SIFT. Nothing in the suite was chosen on pairs of `SEED`."""

import json
import shutil

import cv2
import numpy as np
import pytest

import scenegauge
from scenegauge.benchmark.suite import open_benchmark, suites
from scenegauge.core.errors import ScenegaugeError
from scenegauge.suites.matching import dense_correspondence

SEED = 4021
SPLITS = "deformation_1,deformation_2,deformation_3,deformation_2-viewpoint,deformation_3-scale_2"
SHORTCUTS = ("still", "starve", "flood", "repeat", "cluster")


class Pairs:
    def __init__(self, sets, folder):
        self.sets, self.folder, self.bench = sets, folder, folder / "bench"

    def of_baseline(self, name):
        assert not scenegauge.run(self.bench, f"baseline:{name}", self.folder / name, workers=1).failures
        return scenegauge.score(self.bench, self.folder / name, workers=1)

    def of_rows(self, rows_by_id):
        """The coverage of rows x1, y1, x2, y2."""
        with (self.folder / "rows.jsonl").open("w") as stream:
            for name, rows in rows_by_id.items():
                ends = {"keypoints1": rows[:, :2].tolist(), "keypoints2": rows[:, 2:].tolist()}
                print(json.dumps({"id": name, **ends, "matches": [[k, k] for k in range(len(rows))]}), file=stream)
        return scenegauge.score(self.bench, self.folder / "rows.jsonl", workers=1)


def coverage(report):
    return report.metrics["coverage"].value


@pytest.fixture(scope="module", params=["real", pytest.param("generated", marks=pytest.mark.slow)])
def pairs(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "real":
        given = request.getfixturevalue("sample_set")
        sets = given.parent
    else:
        given = sets = folder / "sets"
        settings = {"splits": SPLITS, "pairs": "first", "image_px": 384, "pile_size": 3, "train_share": 0}
        scenegauge.synth("objects", sets, count=1, seed=SEED, settings=settings, workers=1)
    scenegauge.build("matching", given, folder / "bench", workers=1)
    return Pairs(sets, folder)


@pytest.fixture(scope="module")
def sift(pairs):
    report = pairs.of_baseline("sift")
    assert coverage(report) > 0.1
    return report


def test_these_are_all_the_shortcuts():
    assert tuple(each.name for each in suites.get("matching").shortcuts) == SHORTCUTS


@pytest.mark.parametrize("name", ["still", "starve", "cluster"])
def test_a_shortcut_gets_under_half_of_sift(pairs, sift, name):
    report = pairs.of_baseline(name)
    assert 0 < coverage(report) < coverage(sift) / 2
    assert report.metrics["rr"].value > sift.metrics["rr"].value  # it is a trick that works elsewhere


@pytest.mark.parametrize(("name", "inflated"), [("repeat", "ms"), ("flood", "rr")])
def test_repeating_and_flooding_raise_no_split(pairs, sift, name, inflated):
    report = pairs.of_baseline(name)
    for split, figures in report.groups.items():
        assert figures["coverage"].value <= sift.groups[split]["coverage"].value
    assert report.published.metrics[inflated].value > 2 * sift.published.metrics[inflated].value


@pytest.mark.parametrize("reach_px", [0.3, 1, 2])
def test_jittered_repeats_do_not_raise_it(pairs, sift, reach_px):
    rng, jittered = np.random.default_rng(0), {}
    for line in map(json.loads, (pairs.folder / "sift/predictions.jsonl").read_text().splitlines()):
        rows = np.array([line["keypoints1"][i] + line["keypoints2"][j] for i, j in line["matches"]])
        offsets = np.tile(rng.uniform(-reach_px, reach_px, (8 * len(rows), 2)), 2)
        jittered[line["id"]] = np.vstack([rows, rows.repeat(8, axis=0) + offsets])
    assert coverage(pairs.of_rows(jittered)) <= coverage(sift)


def test_the_true_dense_correspondence_gets_over_nine_tenths(pairs):
    """For generated pairs it comes from the meshes, which the scorer never sees."""
    dense = {}
    for item in open_benchmark(pairs.bench).items():
        found = dense_correspondence(*(pairs.sets / name.removeprefix("media/") for name in item.media[:2]))
        dense[item.id] = np.hstack([np.argwhere(found.visible)[:, ::-1], found.positions[found.visible].clip(0)])
    assert min(figures["coverage"].value for figures in pairs.of_rows(dense).groups.values()) > 0.9


def test_the_audit_passes_with_the_floor_of_the_report(pairs, sift):
    found = scenegauge.audit(pairs.bench).as_json()["shortcuts"]
    assert found["passed"]
    assert set(found["entrants"]) == {"sift", *SHORTCUTS}
    floor = coverage(pairs.of_baseline("still"))
    assert found["floor"]["value"] == pytest.approx(floor)
    assert sift.blind.metrics["coverage"].value == pytest.approx(floor)


def test_under_the_published_rules_the_audit_finds_that_repeats_pay(sample_bench, tmp_path):
    found = scenegauge.audit(sample_bench, output=tmp_path).as_json()["shortcuts"]
    assert (found["metric"], found["passed"]) == ("ms", False)
    assert "repeat" in found["paying"]


@pytest.mark.parametrize(("name", "wanted"), [("still", 0), ("outline", 1)])
def test_entrants_of_the_masks_read_no_image(square_bench, tmp_path, name, wanted):
    """The square moves by 5.4 px, so nothing stays within 3, and aligning the outlines is exact."""
    bench = shutil.copytree(square_bench, tmp_path / "bench")
    for image in bench.rglob("rgba_00000.png"):
        image.write_bytes(b"not an image")
    assert not scenegauge.run(bench, f"baseline:{name}", tmp_path / "run", workers=1).failures
    assert coverage(scenegauge.score(bench, tmp_path / "run", workers=1)) == wanted


@pytest.mark.parametrize("name", [*SHORTCUTS, "outline"])
def test_an_empty_view_scores_zero(square_bench, tmp_path, name):
    bench = shutil.copytree(square_bench, tmp_path / "bench")
    cv2.imwrite(str(next(bench.rglob("bgmask_00000.png"))), np.zeros((40, 40), np.uint8))
    assert not scenegauge.run(bench, f"baseline:{name}", tmp_path / "run", workers=1).failures
    assert coverage(scenegauge.score(bench, tmp_path / "run", workers=1)) == 0


@pytest.mark.parametrize(
    ("name", "setting"), [("still", "max_keypoints"), ("outline", "cache_mb"), ("starve", "min_score")]
)
def test_a_setting_that_is_not_obeyed_is_refused(square_bench, tmp_path, name, setting):
    with pytest.raises(ScenegaugeError, match=setting):
        scenegauge.run(square_bench, f"baseline:{name}", tmp_path / "run", settings={setting: 1})
