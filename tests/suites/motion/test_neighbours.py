"""Who counts as a neighbour, and what is seen of them."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import scenegauge
from scenegauge.core.errors import ScenegaugeError
from scenegauge.formats.motion.thor_magni import write_scenario
from scenegauge.scene.tracks import Track
from scenegauge.suites.motion import MotionDataset, collate, load_windows
from tests.suites.motion.helpers import build, lines, predictions, run_python, walk, write_table

COUNTING = "def predict(o):\n    return np.full((12, 2), o.neighbours.xy.sum() + o.neighbours.known)\n"


@pytest.fixture(scope="module")
def hall(tmp_path_factory):
    """Only `walker` has a window. Its last observed step is the eighth, at 2.8 s."""
    folder = tmp_path_factory.mktemp("hall")
    tracks = {
        "walker": walk(20, 0),
        "far": walk(12, 5),
        "newcomer": walk(6, 1, first=5),
        "hidden": np.delete(walk(10, -3), [3, 4], axis=0),
        "gone": walk(7, 0.5),
        "later": walk(6, 0.5, first=8),
        "offbeat": np.add(walk(9, 8), (0.2, 0.2, 0)),
    }
    return build(write_table(folder / "hall.csv", tracks), folder / "bench")


def test_neighbours_are_those_present_nearest_first_with_masks(hall):
    found = load_windows(hall).past(0).neighbours
    assert found.known
    assert found.valid.astype(int).tolist() == [
        [0, 0, 0, 0, 0, 1, 1, 1],
        [1, 1, 1, 0, 0, 1, 1, 1],
        [1, 1, 1, 1, 1, 1, 1, 1],
        [0, 1, 1, 1, 1, 1, 1, 0],  # its last step would need the row at 3.0 s
    ]
    expected = np.stack([walk(8, y)[:, 1:] for y in (1, -3, 5, 8)])
    assert found.xy == pytest.approx(expected * found.valid[..., None])


def test_a_run_has_the_same_neighbours_without_answers_or_private_files(hall, tmp_path):
    bare = shutil.copytree(hall, tmp_path / "bare", ignore=shutil.ignore_patterns("answers.jsonl", "private"))
    (given,) = predictions(run_python(bare, tmp_path, COUNTING)).values()
    assert given["path"][0][0] == pytest.approx(load_windows(hall).past(0).neighbours.xy.sum() + 1)
    shutil.rmtree(bare / "media")
    with pytest.raises(ScenegaugeError, match=r"hall.safetensors: is missing"):
        run_python(bare, tmp_path / "again", COUNTING)


def test_a_clock_that_jitters_is_carried_forward_and_never_read_ahead(tmp_path):
    times_s = np.arange(90) / 10
    tracks = {"walker": np.c_[times_s, times_s, 0 * times_s], "other": np.c_[times_s + 0.03, times_s, 1 + 0 * times_s]}
    tracks["other"][28:, 1] += 0.9  # from 2.83 s on
    windows = load_windows(build(write_table(tmp_path / "hall.csv", tracks), tmp_path / "bench"))
    found = windows.past(0).neighbours
    assert found.valid[0].tolist() == [False] + [True] * 7
    assert found.xy[0, -1] == pytest.approx([2.77, 1])


def test_people_of_other_recordings_are_no_neighbours(tmp_path):
    write_table(tmp_path / "in/a.csv", {"one": walk(20, 0), "two": walk(20, 1)})
    write_table(tmp_path / "in/b.csv", {"one": walk(20, 2)})
    found = load_windows(build(tmp_path / "in", tmp_path / "bench")).neighbours()
    assert found.valid.any(axis=2).sum(axis=1).tolist() == [1, 1, 0]
    assert found.known.all()


def test_trajnet_has_neighbours_who_have_no_scene_of_their_own(tmp_path):
    rows = [{"track": {"f": f, "p": p, "x": 0.4 * f, "y": p}} for p in (1, 2) for f in range(21)]
    rows.append({"scene": {"id": 0, "p": 1, "s": 0, "e": 20, "fps": 2.5}})
    (tmp_path / "a.ndjson").write_text("\n".join(map(json.dumps, rows)))
    ((past, _),) = load_windows(build(tmp_path / "a.ndjson", tmp_path / "bench"))
    assert past.neighbours.xy[0] == pytest.approx(np.add(past.xy, (0, 1)))


def test_eth_neighbours_are_the_other_rows_of_the_frame(data, tmp_path):
    table = np.loadtxt(data / "eth_ucy/biwi_eth.txt")
    windows = load_windows(build(data / "eth_ucy/biwi_eth.txt", tmp_path))
    for past, start_s, person in zip(windows.pasts(), windows.start_s, windows.people, strict=True):
        rows = table[(table[:, 0] == round(start_s * 25) + 70) & (table[:, 1] != int(person.split("/")[1]))]
        assert sorted(past.neighbours.xy[:, -1].tolist()) == sorted(rows[:, 2:].tolist())


def helmets_in_turn(path, helmets):
    times_s = 0.01 + 0.4 * np.arange(60)
    paths = [np.c_[times_s, 0 * times_s + k, 0 * times_s + 1.8] for k in range(len(helmets))]
    write_scenario(
        path, [Track("", name, times_s, xyz, "r", "0101_m.png") for name, xyz in zip(helmets, paths, strict=True)]
    )
    return path


def test_a_helmet_that_fits_two_recordings_is_said_to_be_in_doubt(tmp_path):
    # C may end the first recording or open the second.
    bench = build(helmets_in_turn(tmp_path / "s.csv", "ABCAB"), tmp_path / "bench")
    pasts = load_windows(bench).pasts()[::3]
    assert [past.neighbours.known for past in pasts] == [True, True, False, True, True]
    assert [past.neighbours.xy[:, -1, 1].tolist() for past in pasts] == [[1], [0], [], [4], [3]]
    assert any("in doubt" in each for each in json.loads((bench / "benchmark.json").read_text())["warnings"])
    scenegauge.run(bench, "baseline:cvm", tmp_path / "run")
    report = scenegauge.score(bench, tmp_path / "run", settings={"best_of": 2})
    assert any("1 helmet(s) in doubt" in note for note in report.notes)
    assert (report.n, report.metrics["collision_rate"].n) == (15, 12)


def test_a_table_in_another_order_or_without_helmets_leaves_everyone_in_doubt(tmp_path):
    table = pd.read_csv(helmets_in_turn(tmp_path / "s.csv", "AB"))
    by_time = table.assign(tracklet_id=table["tracklet_id"] % 3 * 2 + table["tracklet_id"] // 3)
    shuffled = table.assign(tracklet_id=table["tracklet_id"].map({0: 2, 1: 0, 2: 5, 3: 3, 4: 4, 5: 1}))
    for number, changed in enumerate([by_time, shuffled, table.assign(ag_id="")]):
        changed.to_csv(tmp_path / "s.csv", index=False)
        assert not load_windows(build(tmp_path / "s.csv", tmp_path / str(number))).neighbours().known.any()


def test_scenario_5_leaves_nobody_in_doubt(scenario_5):
    found = load_windows(scenario_5).neighbours()
    assert found.known.all()
    assert found.xy.shape[1] == 4  # at most five helmets were worn at once


def test_tested_people_are_no_neighbours_in_training(tmp_path):
    table = write_table(tmp_path / "hall.csv", {f"p{y}": walk(40, y) for y in range(5)})
    bench = build(table, tmp_path / "bench")
    training, test = load_windows(bench).leave_out("people-3")
    assert set(training.neighbours().xy[..., 1].flat) == {0, 1, 3, 4}
    assert set(test.neighbours().xy[..., 1].flat) == {0, 1, 3, 4}
    spy = """
def fit(training):
    global seen
    seen = set(training.neighbours().xy[..., 1].flat)
def predict(o):
    return np.full((12, 2), float(o.xy[0, 1] in seen))
"""
    assert {each["path"][0][0] for each in predictions(run_python(bench, tmp_path, spy)).values()} == {0}


def test_a_released_benchmark_says_that_it_knows_no_neighbours(request):
    old = request.config.rootpath / "tests/released/0.1.0/motion-bench"
    past = load_windows(old).past(0)
    assert (past.neighbours.known, past.neighbours.xy.shape) == (False, (0, 8, 2))
    assert "neighbours" not in lines(old / "items.jsonl")[0]


@pytest.mark.slow
def test_a_data_loader_pads_neighbours(bench):
    from torch.utils.data import DataLoader

    windows = load_windows(bench).take([0, -1])  # of seven people, and of five
    (batch,) = DataLoader(MotionDataset(windows, neighbours=8), batch_size=2, collate_fn=collate)
    assert batch["neighbours_valid"].all(dim=2).sum(dim=1).tolist() == [6, 4]
    assert batch["neighbours"].numpy() == pytest.approx(windows.neighbours().xy, abs=1e-5)
    assert (batch["trajectories"].shape, batch["neighbours_known"].tolist()) == ((2, 20, 3), [True, True])
