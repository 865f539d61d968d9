"""The scores of several futures."""

import json

import numpy as np
import pytest

import scenegauge
from scenegauge.core.errors import ScenegaugeError
from scenegauge.suites.motion import FloorMap, energy_score
from scenegauge.suites.motion.collisions import meets_map, meets_others
from scenegauge.suites.motion.suite import MotionSuite
from tests.suites.motion.helpers import build, lines, run_python, walk, write_table

TRUTH = walk(12, 0, first=8)[:, 1:]


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """One window, along y = 0. Someone else comes the other way along y = 2, once it has been observed."""
    folder = tmp_path_factory.mktemp("pair")
    tracks = {"walker": walk(20, 0), "other": walk(12, 2, first=8, x=10.8, pace=-0.4)}
    return build(write_table(folder / "hall.csv", tracks), folder / "bench")


def scored(bench, folder, samples, weights=None, status="ok", **settings):
    record = {"id": lines(bench / "items.jsonl")[0]["id"], "status": status, "path": TRUTH.tolist()}
    record |= {"samples": np.asarray(samples).tolist(), "weights": weights}
    (folder / "p.jsonl").write_text(json.dumps(record))
    report = scenegauge.score(bench, folder / "p.jsonl", settings={"best_of": 2} | settings)
    return {name: each.value for name, each in report.metrics.items()}


def test_each_score_on_paper(pair, tmp_path):
    swerving = np.add(TRUTH, (0, 2))  # it meets the other between two steps
    swerving[-1] = TRUTH[-1]
    found = scored(pair, tmp_path, [np.add(TRUTH, (0, -1.5)), swerving], [0.75, 0.25])
    apart = np.sqrt((11 * 3.5**2 + 1.5**2) / 12)
    assert found == pytest.approx(
        {
            "fde": 0,
            "ade": 0,
            "best_of_2_fde": 0,
            "best_of_2_ade": 1.5,
            "best_of_2_joint_ade": 22 / 12,
            "best_of_2_miss_rate": 0,
            "energy_score": 0.75 * 1.5 + 0.25 * np.sqrt(44 / 12) - 0.75 * 0.25 * apart,
            "collision_rate": 0.25,
            "true_collision_rate": 0,
        }
    )


def test_the_thresholds_are_settings_that_need_best_of(pair, tmp_path):
    assert scored(pair, tmp_path, [np.add(TRUTH, (0, 1.1))])["best_of_2_miss_rate"] == 1
    found = scored(pair, tmp_path, [np.add(TRUTH, (0, 1.1))], miss_m=1.2, collision_m=2.1)
    assert (found["best_of_2_miss_rate"], found["true_collision_rate"]) == (0, 1)
    with pytest.raises(ScenegaugeError, match="miss_m is for several futures"):
        scored(pair, tmp_path, [TRUTH], best_of=None, miss_m=2)


def test_a_thousand_futures_count_as_their_heaviest_or_first(pair, tmp_path):
    samples = [np.add(TRUTH, (0, -off)) for off in np.linspace(9.99, 0, 1000)]
    assert scored(pair, tmp_path, samples)["best_of_2_fde"] == pytest.approx(9.98)
    weights = [0.0] * 1000
    weights[500], weights[600] = 0.5, 0.5
    assert scored(pair, tmp_path, samples, weights)["best_of_2_fde"] == pytest.approx(3.99)


@pytest.mark.parametrize(
    ("weights", "cause"),
    [([1], "one for each of the 2"), ([2, -1], "not negative"), ([0, 0], "sum to 0"), ([None, 1], "finite")],
)
def test_faulty_weights_are_refused(pair, tmp_path, weights, cause):
    with pytest.raises(ScenegaugeError, match=f"item hall-walker@0.0: `weights` .*{cause}"):
        scored(pair, tmp_path, [TRUTH, TRUTH], weights)


def test_a_failure_stands_still_misses_and_collides(pair, tmp_path):
    found = scored(pair, tmp_path, [TRUTH], status="failed", miss_m=100)
    assert found["best_of_2_fde"] == pytest.approx(4.8)
    assert (found["best_of_2_miss_rate"], found["collision_rate"], found["true_collision_rate"]) == (1, 1, 0)


def test_a_fan_wins_best_of_k_and_loses_the_energy_score_to_the_true_odds():
    """Nine in ten go straight, and the others turn by 30 degrees either way."""

    def turned(degrees):
        return np.arange(1, 13)[:, None] * [np.cos(np.radians(degrees)), np.sin(np.radians(degrees))] / 2

    ways, odds = [turned(each) for each in (0, 30, -30)], [0.9, 0.05, 0.05]

    def expected(paths, weights=None):
        return sum(odd * energy_score(paths, way, weights) for way, odd in zip(ways, odds, strict=True))

    fan = [turned(each) for each in range(-45, 55, 5)]
    assert all(any(np.allclose(way, path) for path in fan) for way in ways)
    rivals = [expected(fan), expected(ways), expected(ways[:1]), expected(ways, [0.8, 0.1, 0.1])]
    assert expected(ways, odds) < min(rivals)
    assert expected(fan) > 3 * expected(ways, odds)


def test_an_unseen_step_of_another_is_no_collision():
    other = np.zeros((1, 3, 2))
    path = np.array([[[-1.0, 0], [0, 0], [1, 0]]])
    assert meets_others(path, other, np.array([[True, True, True]]), 0.2).tolist() == [True]
    assert meets_others(path, other, np.array([[True, False, True]]), 0.2).tolist() == [False]


@pytest.mark.parametrize(("floor", "wall"), [(255, 0), (0, 255)])
def test_a_thin_wall_is_hit_between_steps_whatever_its_colour(floor, wall):
    pixels = np.full((400, 400, 3), floor, np.uint8)
    pixels[:200, 200:204] = wall
    paths = np.array([[[1.8, 1], [2.3, 1]], [[1.8, 3], [2.3, 3]], [[1, 3], [1, 4.5]]])
    assert meets_map(paths, np.ones((8, 2)), FloorMap(pixels, (0, 0))).tolist() == [True, False, True]


def test_a_run_with_futures_is_scored_and_drawn_with_them(bench, tmp_path):
    code = "def predict(o):\n    return [constant_velocity(o) + (0, k) for k in range(3)]\n"
    run = run_python(bench, tmp_path, code, limit=10)
    report = scenegauge.score(bench, run)
    assert report.metrics["true_map_collision_rate"].value == 0
    assert report.metrics["map_collision_rate"].value > 0
    assert report.blind.metrics["best_of_3_fde"].value == report.blind.metrics["fde"].value
    assert "3 futures, the heavier with larger ends; faint dots" in (run / "report.html").read_text()


@pytest.mark.parametrize(("people", "steps"), [(1, 1), (17, 16)])
def test_bulk_scoring_reads_paths_of_any_length(tmp_path, people, steps):
    table = write_table(tmp_path / "hall.csv", {y: walk(8 + steps, y, pace=1) for y in range(people)})
    bench = build(table, tmp_path / "bench", predicted=steps, stride=1)
    scenegauge.run(bench, "baseline:still", tmp_path / "run")
    found = scenegauge.score(bench, tmp_path / "run/predictions.jsonl").metrics
    assert (found["fde"].value, found["ade"].value) == pytest.approx((steps, (steps + 1) / 2))


def test_bulk_scoring_writes_the_report_of_scoring_item_by_item(bench, tmp_path, monkeypatch):
    code = "def predict(o):\n    assert 'Box' not in o.role\n    return constant_velocity(o, v0_mode='linear')\n"
    file = run_python(bench, tmp_path, code) / "predictions.jsonl"
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:-9][::-1]))
    with monkeypatch.context() as patch:
        patch.setattr(MotionSuite, "summarise", None)
        assert scenegauge.score(bench, file, output=tmp_path / "a").statuses["missing"] == 9
    monkeypatch.setattr(MotionSuite, "bulk_scorer", lambda *_: None)
    scenegauge.score(bench, file, output=tmp_path / "b")
    for name in ("report.json", "report.html"):
        assert (tmp_path / "a" / name).read_text() == (tmp_path / "b" / name).read_text()
