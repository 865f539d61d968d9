import json
import shutil

import numpy as np
import pandas as pd
import pytest

import scenegauge
from scenegauge.core.errors import ScenegaugeError
from scenegauge.suites.motion import (
    FloorMap,
    HeadingModel,
    Mlp,
    MotionDataset,
    Roles,
    Scaler,
    ade_fde,
    constant_velocity,
    load_windows,
)
from scenegauge.suites.motion.models.network import gradients, mean_error
from tests.suites.motion.helpers import QUICK, build, lines


def test_a_crop_is_centred_at_the_edge_and_on_a_wide_map():
    pixels = np.full((1000, 2000, 3), 100, np.uint8)
    pixels[500, [100, 1500]] = 200
    floor = FloorMap(pixels, (-650, -1040))
    assert floor.to_pixels([0, 0]).tolist() == [650, 1040]
    at_edge, far_right = (floor.crop(floor.to_world([column, 500])) for column in (100, 1500))
    for crop in (at_edge, far_right):
        assert crop.shape == (3, 700, 700)
        assert np.argwhere(crop[0] == 1).tolist() == [[350, 350]]
    assert (at_edge[:, :, :250].max(), at_edge[:, :, 250:].min(), far_right.min()) == (0, 0.5, 0.5)
    assert not floor.crop([-99, 99]).any()


def test_visitors_merge_into_one_role(data, scenario_5, tmp_path):
    assert len(set(load_windows(scenario_5).roles)) == 3
    assert set(load_windows(build(data / "thor_magni", tmp_path, merge_visitors=True)).roles) == {"Visitors"}


def test_role_numbers_do_not_depend_on_row_order():
    assert Roles.fit(["b", "a", None]) == Roles.fit(["a", "b"])
    assert [Roles.fit(["b", "a"]).number(role) for role in "abc"] == [0, 1, 2]


def test_scaler_and_dataset(bench):
    scaler = Scaler.fit([[[1, 5], [3, 5]]])
    assert scaler.scale([3, 6]).tolist() == [1, 1]
    assert scaler.unscale([-1, 0]).tolist() == [1, 5]
    windows = load_windows(bench)
    item = MotionDataset(windows, Roles.fit(windows.roles), reach_m=0.5)[3]
    shapes = {"trajectories": (20, 3), "speeds": (20, 3), "period": (20,), "roles": (20,)}
    assert {key: each.shape for key, each in item.items()} == shapes | {
        "img": (3, 100, 100),
        "trajectories_pixels": (20, 2),
    }
    assert item["speeds"].cumsum(axis=0) * 0.4 == pytest.approx(
        item["trajectories"] - item["trajectories"][0], abs=1e-5
    )


def test_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    layers = [rng.normal(size=shape) for shape in ((3, 5), (5,), (5, 8), (8,))]
    batch = rng.normal(size=(6, 3)), rng.normal(size=(6, 4, 2))
    before = mean_error(layers, *batch)
    for number, slope in enumerate(gradients(layers, *batch)):
        nudge = 1e-7 * rng.normal(size=slope.shape)
        after = mean_error([layer + nudge if k == number else layer for k, layer in enumerate(layers)], *batch)
        assert after - before == pytest.approx((slope * nudge).sum(), rel=1e-3)


@pytest.mark.parametrize(
    ("model", "settings"), [("heading", QUICK), pytest.param("mlp", {"epochs": 2}, marks=pytest.mark.slow)]
)
def test_a_folds_futures_reach_neither_its_model_nor_its_predictions(walkers, bench, tmp_path, model, settings):
    shutil.copytree(walkers, tmp_path / "changed")
    table = pd.read_csv(walkers / "Scenario_1.csv")
    table.loc[table.index % 20 >= 8, ["x", "y", "z", "x_speed", "y_speed"]] += 0.7
    table.to_csv(tmp_path / "changed/Scenario_1.csv", index=False)
    found = []
    for name, source in (("a", bench), ("b", build(tmp_path / "changed", tmp_path / "bench"))):
        scenegauge.train(source, model, tmp_path / name, settings=settings)
        scenegauge.run(source, tmp_path / name, tmp_path / f"run-{name}", tasks="Scenario_1")
        files = (f"{name}/fold-1.safetensors", f"run-{name}/predictions.jsonl", f"{name}/fold-2.safetensors")
        found.append([(tmp_path / file).read_bytes() for file in files])
    assert [one == other for one, other in zip(*found, strict=True)] == [True, True, False]


def test_a_prediction_does_not_depend_on_the_other_windows(bench):
    training, test = load_windows(bench).leave_out("Scenario_2")
    model = HeadingModel(**QUICK)
    model.fit(training)
    assert model.inputs == ["motion", "height", "goals", "map"]
    assert model.predict(test.take([4])) == pytest.approx(model.predict(test)[4:5], abs=2e-6)


def test_a_model_is_not_run_on_what_all_its_folds_have_seen(walkers, bench, tmp_path):
    scenegauge.build("motion", walkers, tmp_path / "split", split={"test": 0.2}, workers=1)
    scenegauge.train(tmp_path / "split", "heading", tmp_path / "model", settings=QUICK)
    assert not scenegauge.run(tmp_path / "split", tmp_path / "model", tmp_path / "fair").failures
    with pytest.raises(ScenegaugeError, match="all its models were trained on Scenario_"):
        scenegauge.run(bench, tmp_path / "model", tmp_path / "unfair")


SPY = """
import numpy as np
seen = []
def fit(training):
    seen.extend(int(name[-1]) for name in set(training.scenarios))
def predict(observed):
    assert observed.xy.base is None and np.shape(observed) == (8, 2)
    return np.full((observed.horizon, 2), 15 - sum(seen))
"""


def test_a_module_keeps_nothing_from_the_training_of_another_benchmark(bench, tmp_path, monkeypatch):
    (tmp_path / "spy_of_two.py").write_text(SPY)
    monkeypatch.syspath_prepend(tmp_path)
    second = shutil.copytree(bench, tmp_path / "second")
    scenegauge.run([bench, second], "py:spy_of_two", tmp_path / "runs")
    left_out = {(each["id"][:10], each["path"][0][0]) for each in lines(tmp_path / "runs/second/predictions.jsonl")}
    assert left_out == {(f"Scenario_{k}", k) for k in range(1, 6)}


def test_fit_is_called_afresh_without_the_tested_scenario(bench, tmp_path):
    (tmp_path / "spy.py").write_text(SPY)
    scenegauge.run(bench, f"py:{tmp_path / 'spy.py'}", tmp_path / "run")
    left_out = {(each["id"][:10], each["path"][0][0]) for each in lines(tmp_path / "run/predictions.jsonl")}
    assert left_out == {(f"Scenario_{k}", k) for k in range(1, 6)}
    assert "afresh" in json.loads((tmp_path / "run/run.json").read_text())["notes"]["protocol"]


def test_a_model_without_fit_is_labelled_and_its_faults_are_listed(bench, tmp_path):
    (tmp_path / "m.py").write_text("def predict(o):\n    return [[float('nan' if 'Box' in o.role else 0), 0]] * 12\n")
    result = scenegauge.run(bench, f"py:{tmp_path / 'm.py'}", tmp_path / "run")
    assert "Scenario_2: predict returned a value that is not finite, or is past 1e+09 m" in result.failures.values()
    report = scenegauge.score(bench, tmp_path / "run")
    assert report.statuses["failed"] == 12
    assert report.details["protocol"] == "not known to be leave-one-out"


@pytest.mark.slow
def test_the_mlp_has_the_published_size_and_beats_cvm(scenario_5):
    from torch.utils.data import DataLoader

    assert sum(each.numel() for each in Mlp().network().parameters()) == 1834
    training, test = load_windows(scenario_5).leave_out("Scenario_5-r2")
    model = Mlp()
    model.fit(training)
    assert ade_fde(model.predict(test), test.future)[1] < ade_fde(constant_velocity(test.observed), test.future)[1]
    assert next(iter(DataLoader(MotionDataset(test), batch_size=4)))["speeds"].shape == (4, 20, 3)


@pytest.mark.slow
@pytest.mark.parametrize(("inputs", "gain"), [("motion", 0.18), ("position", 0.35)])
def test_our_model_beats_cvm_on_scenario_5(scenario_5, tmp_path, inputs, gain):
    scenegauge.train(scenario_5, "heading", tmp_path / "model", settings={"inputs": inputs, "members": 2})
    scenegauge.run(scenario_5, tmp_path / "model", tmp_path / "run")
    assert scenegauge.score(scenario_5, tmp_path / "run").metrics["ade"].value < (1 - gain) * 0.947761
