import json
import os

import numpy as np
import pytest

import scenegauge
from scenegauge.core.errors import ScenegaugeError
from scenegauge.formats.motion.motion_submission import read_challenge_file
from scenegauge.suites.motion import ade_fde, constant_velocity, load_windows
from tests.suites.motion.helpers import build, lines, save_objects, write_straight_scenario


def figures(metrics):
    return [metrics["ade"].value, metrics["fde"].value]


@pytest.mark.parametrize(
    ("key", "settings"),
    [
        ("constant", {}),
        ("linear", {"v0_mode": "linear"}),
        ("gaussian_sigma_1.5", {"v0_mode": "gaussian"}),
        ("gaussian_sigma_1.0", {"v0_mode": "gaussian", "v0_sigma": 1}),
    ],
)
def test_cvm_gives_the_published_figures(scenario_5, expected, tmp_path, key, settings):
    known = expected["scenario_5"]["cvm"][key]
    scenegauge.run(scenario_5, "baseline:cvm", tmp_path, settings=settings)
    assert lines(tmp_path / "predictions.jsonl")[0]["path"][-1] == pytest.approx(known["tracklet_0_step_12"], abs=1e-9)
    report = scenegauge.score(scenario_5, tmp_path / "predictions.jsonl")
    assert figures(report.metrics) == pytest.approx([known["ade"], known["fde"]], abs=1e-6)


@pytest.mark.slow
def test_cvm_on_eth_ucy_gives_the_published_figures(data, expected, tmp_path):
    bench, known = build(data / "eth_ucy", tmp_path / "bench"), expected["eth_ucy"]
    scenegauge.run(bench, "baseline:cvm", tmp_path / "run")
    report = scenegauge.score(bench, tmp_path / "run")
    for name, scene in known["scenes"].items():
        assert figures(report.groups[name]) == pytest.approx([scene["ade"], scene["fde"]], abs=1e-6)
        assert report.groups[name]["ade"].n == scene["windows"]
    assert figures(report.metrics) == pytest.approx(list(known["mean_of_scenes"].values()), abs=1e-6)


@pytest.mark.parametrize("name", ["cvm_submission.npy", "mlp_submission.npy"])
def test_real_submissions_give_their_leaderboard_figures(scenario_5, data, expected, name):
    known = expected["scenario_5"]["submissions"][name]
    report = scenegauge.score(scenario_5, data / "submissions" / name)
    assert report.details["challenge"] == dict(zip(("ADE_SC5", "FDE_SC5"), known["leaderboard"], strict=True))
    assert report.model == f"{known['team_name']} / {known['method_name']}"
    assert any("Only Scenario_5" in note for note in report.notes)


def test_the_stale_file_is_refused_for_its_counts_and_for_its_order(scenario_5, data, tmp_path):
    stale = data / "submissions/stale_prediction.npy"
    with pytest.raises(ScenegaugeError, match=r"Scenario_1: has 2937 tracklets, but .* has 2935"):
        scenegauge.score(scenario_5, stale)
    np.save(tmp_path / "fifth.npy", read_challenge_file(stale).blocks[4])
    with pytest.raises(ScenegaugeError, match="Scenario_5: is in another order"):
        scenegauge.score(scenario_5, tmp_path / "fifth.npy")


@pytest.fixture
def blocks(bench):
    windows = load_windows(bench)
    return [constant_velocity(windows.observed[windows.scenarios == f"Scenario_{k}"]) for k in range(1, 6)]


def test_totals_pool_tracklets(bench, blocks, tmp_path):
    report = scenegauge.score(bench, save_objects(tmp_path / "p.npy", blocks))
    errors = np.linalg.norm(np.concatenate(blocks) - load_windows(bench).future, axis=2)
    assert figures(report.metrics) == pytest.approx([errors.mean(), errors[:, -1].mean()])
    assert report.details["horizon"]["pooled"] == pytest.approx(errors.mean(axis=0), abs=1e-6)
    assert report.details["challenge"]["Total_FDE"] == round(errors[:, -1].mean(), 4)
    assert "role/Carrier-Box" in report.groups
    assert report.blind.gain.metrics["fde"].value == pytest.approx(0, abs=1e-9)  # constant velocity is the floor


def test_faulty_files_are_refused_by_scenario(bench, blocks, tmp_path):
    def refused(changed, message):
        with pytest.raises(ScenegaugeError, match=message):
            scenegauge.score(bench, save_objects(tmp_path / "p.npy", changed))

    refused(blocks[:4], r"has 4 scenarios, expected 5; missing: Scenario_5 \(30 tracklets\)")
    refused([blocks[0][1:], *blocks[1:]], "Scenario_1: has 41 tracklets, but the benchmark has 42")
    refused([block[:, :11] for block in blocks], "Scenario_1: has the shape")
    blocks[1][3, 0, 0] = np.nan
    refused(blocks, "Scenario_2: tracklet 3 has nan at step 1")


def test_a_pickle_that_names_code_is_refused_and_not_run(bench, tmp_path):
    class Planted:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(ScenegaugeError, match=r"pickle is refused.*mkdir"):
        scenegauge.score(bench, save_objects(tmp_path / "p.npy", [Planted()]))
    assert not (tmp_path / "ran").exists()


def test_equal_counts_are_written_as_five_blocks_and_read_either_way(tmp_path):
    for k in range(1, 6):
        write_straight_scenario(tmp_path / "in" / f"Scenario_{k}.csv")
    bench = build(tmp_path / "in", tmp_path / "bench")
    scenegauge.run(bench, "baseline:still", tmp_path / "run")
    scenegauge.export(tmp_path / "run", "prediction", tmp_path / "p.npy")
    written = np.load(tmp_path / "p.npy", allow_pickle=True)
    assert (written.shape, written[0].shape, written[0].dtype) == ((5,), (2, 12, 2), np.float64)
    assert b"numpy._core" not in (tmp_path / "p.npy").read_bytes()  # NumPy 1 has no such module
    np.save(tmp_path / "merged.npy", np.array(list(written), dtype=object))
    for name in ("p.npy", "merged.npy"):
        assert figures(scenegauge.score(bench, tmp_path / name).metrics) == pytest.approx([2.6, 4.8])


def test_a_packaged_submission_opens_with_numpy(bench, cvm_run, blocks, tmp_path):
    (tmp_path / "config.ini").write_text("[DEFAULT]\nteam-name = 100% Ants\nmethod-name = CVM\n")
    scenegauge.export(cvm_run, "submission", tmp_path / "s.npy", settings={"config_file": tmp_path / "config.ini"})
    package = np.load(tmp_path / "s.npy", allow_pickle=True).item()
    assert (package["team_name"], package["method_name"]) == ("100% Ants", "CVM")
    assert package["predictions"][2] == pytest.approx(blocks[2])
    scenegauge.run(bench, "baseline:cvm", tmp_path / "part", limit=5)
    with pytest.raises(ScenegaugeError, match="Scenario_1: the run has 1 predictions, but a submission needs all 42"):
        scenegauge.export(tmp_path / "part", "prediction", tmp_path / "p.npy")


def test_best_of_k_has_its_own_name_and_a_missing_path_stands_still(tmp_path):
    bench = build(write_straight_scenario(tmp_path / "s.csv"), tmp_path / "bench")
    truth, file = lines(bench / "answers.jsonl")[0], tmp_path / "p.jsonl"
    samples = [np.add(truth["answer"], [0, off]).tolist() for off in (3, 1, 0)]
    file.write_text(json.dumps({"id": truth["id"], "path": samples[0], "samples": samples}))
    report = scenegauge.score(bench, file, settings={"best_of": 2})
    assert report.metrics["fde"].value == pytest.approx((3 + 4.8) / 2)
    assert report.metrics["best_of_2_fde"].value == pytest.approx((1 + 4.8) / 2)
    assert list(scenegauge.score(bench, file).metrics) == ["fde", "ade"]
    file.write_text(json.dumps({"id": truth["id"], "path": [[float("nan"), 0]] * 12}))
    with pytest.raises(ScenegaugeError, match="not finite"):
        scenegauge.score(bench, file)


def test_errors_of_unequal_shapes_are_refused():
    assert ade_fde([[[3, 4], [0, 1]]], [[[0, 0], [0, 0]]]) == (3, 1)
    with pytest.raises(ValueError, match="shapes"):
        ade_fde(np.zeros((2, 12, 2)), np.zeros((1, 12, 2)))


def test_the_participant_copy_has_gaps_and_no_order(bench, tmp_path):
    scenegauge.export(bench, "participant", tmp_path / "copy")
    start_of = {(item["scene"], str(item["observed"])): item["start_s"] for item in lines(bench / "items.jsonl")}
    copied = lines(tmp_path / "copy/items.jsonl")
    assert {start_of[item["scene"], str(item["observed"])] for item in copied} == {0.01, 16.01}
    assert {(item["start_s"], item["tracklet"], item["person"]) for item in copied} == {(None, None, None)}
    scenegauge.run(tmp_path / "copy", "baseline:cvm", tmp_path / "run")
    assert scenegauge.score(bench, tmp_path / "run").n == len(copied)
    assert "data:image/jpeg" in (tmp_path / "run/report.html").read_text()


def test_only_published_data_is_marked_public(bench, scenario_5, tmp_path):
    for source, public in ((bench, False), (scenario_5, True)):
        scenegauge.export(source, "participant", tmp_path / str(public))
        assert json.loads((tmp_path / str(public) / "benchmark.json").read_text())["truth_public"] is public
