import json
import subprocess
import sys

import pytest

from tests.pipeline.helpers import cli
from tests.suites.indoor.helpers import lines


@pytest.mark.slow
def test_a_real_scan_becomes_a_score(samples, tmp_path):
    steps = [
        ("ingest", samples / "scans/scannet", "-o", "scenes"),
        ("build", "indoor", "scenes", "-o", "bench"),
        ("run", "bench", "--model", "baseline:oracle", "-o", "run"),
    ]
    for step in steps:
        done = cli(*step, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        assert f"Wrote {step[-1]}\nNext: scenegauge " in done.stdout
    report = json.loads(cli("score", "bench", "run", "--json", cwd=tmp_path).stdout)
    assert report == json.loads((tmp_path / "run/report.json").read_text())
    assert report["metrics"]["score"] == {"value": pytest.approx(100), "low": None, "high": None, "n": report["n"]}
    items = lines(tmp_path / "bench/items.jsonl")
    assert len({item["task"] for item in items}) == 27
    assert {len(item["media"]) for item in items} == {32}
    for phrase in ("the table", "the wall", "the object", "the floor "):
        assert not [item for item in items if phrase in item["question"].replace("the floor under", "")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("build", "indor", ".", "-o", "x"), "no suite 'indor' (did you mean 'indoor'?)"),
        (("ingest", "empty", "-o", "x"), "empty: the folder is empty"),
        (("run", "nowhere", "--model", "baseline:random", "-o", "x"), "nowhere: no such folder"),
        (("synth", "rooms", "-o", "x", "--set", "colour=red"), "no setting 'colour'"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(arguments, message, tmp_path):
    (tmp_path / "empty").mkdir()
    done = cli(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr
    assert not (tmp_path / "x").exists()


def test_failed_items_are_listed_and_the_rest_are_written(paper_bench, tmp_path):
    (tmp_path / "m.py").write_text("def answer(item): return print('hmm') or 1 / (item['scene'] != 'room3')")
    done = cli(
        "run", paper_bench, "--model", "py:m.py", "-o", "run", "--tasks", "room_size_estimation", "--json", cwd=tmp_path
    )
    assert done.returncode == 1
    assert "ZeroDivisionError" in done.stderr
    assert json.loads(done.stdout)["counts"]["statuses"] == {"failed": 1, "ok": 5}


def test_help_imports_nothing_heavy():
    code = "import sys, scenegauge.cli; print(sorted({'numpy', 'cv2', 'jinja2', 'httpx'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


HEAVY = {"numba", "av", "cv2", "PIL", "shapely", "trimesh", "pandas", "sklearn", "scipy.spatial", "scipy.optimize"}
LISTING_MODULES = """
import sys, scenegauge
bench, model = sys.argv[1:]
scenegauge.run(bench, model, "fresh")
print(*sys.modules)
scenegauge.score(bench, "fresh/predictions.jsonl")
print(*sys.modules)
"""


@pytest.mark.parametrize(
    ("bench", "model"),
    [("bench", "random"), ("driving-bench", "random"), ("grounding-bench", "prior"), ("motion-bench", "cvm")],
)
def test_a_baseline_and_its_score_load_no_compiler_video_or_geometry(bench, model, released):
    command = [sys.executable, "-c", LISTING_MODULES, bench, f"baseline:{model}"]
    after_run, after_score = subprocess.check_output(command, cwd=released, text=True).splitlines()
    assert HEAVY & set(after_run.split()) == set()
    # A floor may learn, with SciPy and scikit-learn.
    assert {"numba", "av", "cv2", "PIL", "shapely", "trimesh"} & set(after_score.split()) == set()


def test_a_whole_number_may_end_in_a_point_and_zero(paper_bench, tmp_path):
    words = ("run", paper_bench, "--model", "baseline:random", "-o", tmp_path / "run", "--json", "--limit")
    assert "'2.5' is not a valid integer" in cli(*words, "2.5").stderr
    assert json.loads(cli(*words, "2.0").stdout)["counts"]["items"] == 2


def test_a_file_that_a_model_leaves_open_is_written_out(paper_bench, tmp_path):
    (tmp_path / "m.py").write_text("log = open('log', 'w')\ndef answer(prompt): return str(log.write('asked'))")
    assert cli("run", paper_bench, "--model", "py:m.py", "-o", "run", "--limit", 1, cwd=tmp_path).returncode == 0
    assert (tmp_path / "log").read_text() == "asked"


def test_a_missing_extra_names_the_install_command(paper_bench, tmp_path):
    code = "import sys; sys.modules['torch'] = None; from scenegauge.cli import main; main()"
    arguments = ["run", str(paper_bench), "--model", "hf:some/model", "-o", str(tmp_path / "run")]
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)
    assert done.returncode == 2
    assert 'pip install ".[torch]"' in done.stderr
