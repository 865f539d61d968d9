"""`predict_batch`, and weighted futures from users' code."""

import pytest

import scenegauge
from scenegauge.core.errors import ScenegaugeError
from tests.suites.motion.helpers import build, predictions, run_python, walk, write_table

BOTH = """
def predict(o):
    return Futures(np.stack([constant_velocity(o), constant_velocity(o) + o.neighbours.xy[0, -1]]), [0.25, 0.75])
def predict_batch(batch):
    assert batch.xy.shape == (len(batch), 8, 2) and len(batch) in (1, 2)
    straight = constant_velocity(batch, batch.horizon)
    paths = np.stack([straight, straight + batch.neighbours.xy[:, 0, -1:]], axis=1)
    return paths, np.tile([0.25, 0.75], (len(batch), 1))
"""


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    folder = tmp_path_factory.mktemp("three")
    return build(write_table(folder / "hall.csv", {y: walk(40, y) for y in (0, 1, 3)}), folder / "bench")


def test_batches_give_what_single_windows_do_and_the_heaviest_future_is_the_path(three, tmp_path):
    single = predictions(run_python(three, tmp_path / "a", BOTH))
    batched = predictions(run_python(three, tmp_path / "b", BOTH.replace("def predict(", "def other("), batch_size=2))
    assert single == batched
    first = single["hall-0@0.0"]
    assert (first["path"], first["weights"]) == (first["samples"][1], [0.25, 0.75])
    assert first["path"][0] == pytest.approx([3.2 + 2.8, 1])


def test_a_batch_holds_one_moment_of_a_recording(three, tmp_path):
    code = "class M:\n    def predict_batch(self, b):\n        return [np.full((12, 2), len(b))] * len(b)\n"
    found = predictions(run_python(three, tmp_path, code, batch_size=100))
    assert [each["path"][0][0] for each in found.values()] == [3] * 6


def test_a_helper_named_predict_batch_is_left_alone_unless_asked_for(three, tmp_path):
    code = "def predict_batch(xy):\n    return xy[:, :1].repeat(12, 1) * 0\n"
    code += "def predict(o):\n    return predict_batch(o.xy[None])[0] + 7\n"
    assert {each["path"][0][0] for each in predictions(run_python(three, tmp_path, code)).values()} == {7}


def test_a_batch_size_is_refused_without_predict_batch(three, tmp_path):
    with pytest.raises(ScenegaugeError, match="batch_size has no effect"):
        run_python(three, tmp_path, "def predict(o):\n    return constant_velocity(o)\n", batch_size=4)


@pytest.mark.parametrize(
    ("returned", "failures", "cause"),
    [
        ("paths[1:]", 6, "one entry for each of its 3 windows"),
        ("np.where(b.xy[:, -1:, 1:] == 3, np.nan, paths)", 2, "a value that is not finite"),
        ("np.where(b.xy[:, -1:, 1:] == 3, 1e12, paths)", 2, "is past 1e+09 m"),
        ("Futures(paths[:, None], np.full((3, 1), 2.0))", 6, "weights that sum to 2, not to 1"),
        ("Futures(np.stack([paths, paths], 1), [[1.5, -0.5]] * 3)", 6, "not negative"),
    ],
)
def test_faults_of_a_batch_fail_the_windows_that_they_concern(three, tmp_path, returned, failures, cause):
    code = f"def predict_batch(b):\n    paths = constant_velocity(b)\n    return {returned}\n"
    run = run_python(three, tmp_path, code, batch_size=8)
    errors = [each["error"] for each in predictions(run).values() if each["status"] == "failed"]
    assert len(errors) == failures
    assert all(cause in error for error in errors)
    assert scenegauge.score(three, run / "predictions.jsonl").statuses["failed"] == failures
