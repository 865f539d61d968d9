"""`train --model social`."""

import subprocess
import sys

import numpy as np
import pytest

import scenegauge
from scenegauge.core.errors import ScenegaugeError
from scenegauge.suites.motion import SocialModel, ade_fde, constant_velocity, energy_score, load_windows
from tests.suites.motion.helpers import QUICK, SOCIAL, build, predictions, walk, write_straight_scenario, write_table

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def dodgers(tmp_path_factory):
    """Each steps aside, away from someone who stands ahead, but only after being observed."""
    folder = tmp_path_factory.mktemp("dodgers")
    rng = np.random.default_rng(0)
    tracks = {}
    for person in range(100):
        side = rng.choice([-1, 1])
        rows = walk(20, 0, first=30 * person, x=-12 * person)
        rows[8:, 2] -= side * np.arange(1, 13) * rng.uniform(0.08, 0.12)
        tracks[f"w{person}"] = rows
        tracks[f"s{person}"] = walk(10, 0.5 * side, first=30 * person, x=5, pace=0)
    return load_windows(build(write_table(folder / "hall.csv", tracks), folder / "bench")).leave_out("people-1")


def test_it_learns_from_neighbours_and_beats_a_fan_on_the_energy_score(dodgers):
    training, test = dodgers
    settings = SOCIAL | {"steps": 200, "width": 32, "futures": 20, "learning_rate": 0.01}
    models = SocialModel(**settings), SocialModel(**settings | {"neighbours": 0})
    for model in models:
        model.fit(training)
    among, alone = (ade_fde(model.predict(test), test.future)[1] for model in models)
    assert among < 0.4 < 0.8 < alone  # they end 1.2 m to one side or the other
    paths, weights = models[0].futures(test)
    assert weights.sum(axis=1) == pytest.approx(1, abs=1e-4)
    assert (np.diff(weights) <= 0).all()
    sideways = np.linspace(-0.2, 0.2, 20)[:, None, None] * np.arange(1, 13)[:, None] * (0, 1)
    fans = constant_velocity(test.observed)[:, None] + sideways
    ours = np.mean(list(map(energy_score, paths, test.future, weights)))
    assert ours < np.mean(list(map(energy_score, fans, test.future)))
    assert models[0].futures(test.take([3])).paths[0].tolist() == paths[3].tolist()


def test_an_interrupted_training_ends_as_an_unbroken_one(dodgers, tmp_path, monkeypatch):
    from scenegauge.suites.motion.models import social_training

    monkeypatch.setattr(social_training, "_ROUND", 2)
    whole, resumed = SocialModel(**SOCIAL), SocialModel(**SOCIAL)
    whole.fit(dodgers[0])
    resumed.checkpoints = tmp_path
    real, begun = social_training.SocialTrainer._round, []

    def interrupted(self, seed, steps):
        begun.append(steps.start)
        if len(begun) == 2:
            raise KeyboardInterrupt
        return real(self, seed, steps)

    monkeypatch.setattr(social_training.SocialTrainer, "_round", interrupted)
    with pytest.raises(KeyboardInterrupt):
        resumed.fit(dodgers[0])
    resumed.fit(dodgers[0])
    assert begun == [0, 2, 2, 4]
    assert all(np.array_equal(values, resumed.arrays[name]) for name, values in whole.arrays.items())
    assert not list(tmp_path.iterdir())


def test_its_most_likely_path_is_its_entry_and_it_runs_on_a_participant_copy(tmp_path, request):
    for number in (1, 2):
        write_straight_scenario(tmp_path / f"in/Scenario_{number}.csv", tracklets=3)
    bench = build(tmp_path / "in", tmp_path / "bench")
    scenegauge.train(bench, "social", tmp_path / "model", settings=SOCIAL)
    scenegauge.run(bench, tmp_path / "model", tmp_path / "run")
    given = list(predictions(tmp_path / "run").values())
    scenegauge.export(tmp_path / "run", "prediction", tmp_path / "p.npy")
    entered = np.concatenate(np.load(tmp_path / "p.npy", allow_pickle=True))
    assert entered.tolist() == [each["samples"][np.argmax(each["weights"])] for each in given]
    scenegauge.export(bench, "participant", tmp_path / "copy")
    scenegauge.run(tmp_path / "copy", tmp_path / "model", tmp_path / "copied")
    assert all(
        each["samples"] in [one["samples"] for one in given] for each in predictions(tmp_path / "copied").values()
    )
    old = request.config.rootpath / "tests/released/0.1.0/motion-bench"
    with pytest.raises(ScenegaugeError, match=r"do not say who else was there.*neighbours=0"):
        SocialModel(**SOCIAL).fit(load_windows(old))


def test_heading_trains_and_runs_without_torch(bench, tmp_path):
    code = f"""
import sys
sys.modules["torch"] = None
import scenegauge
scenegauge.train({str(bench)!r}, "heading", "model", settings={QUICK!r})
assert not scenegauge.run({str(bench)!r}, "model", "run", limit=5).failures
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
