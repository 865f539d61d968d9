import os
import subprocess
import sys

import pytest

import scenegauge
from tests.conftest import ROOT
from tests.pipeline.helpers import cli
from tests.suites.indoor.helpers import lines, room, thing, write_rooms


def test_the_model(paper_bench, tmp_path):
    scenegauge.run(paper_bench, f"py:{ROOT}/examples/pose_model.py", tmp_path / "run", tasks="camera_displacement")
    assert scenegauge.score(paper_bench, tmp_path / "run").metrics["score"].value == 100


def test_the_reader(tmp_path):
    (tmp_path / "den.boxes").write_text("piano, 0, 0, 0.6, 1.5, 0.6, 1.2\nfan, 3, 0, 0.6, 0.5, 0.5, 1.2\n")
    subprocess.run([sys.executable, ROOT / "examples/box_list_reader.py", "den.boxes", "b"], cwd=tmp_path, check=True)
    assert [each["answer"] for each in lines(tmp_path / "b/answers.jsonl") if "abs_distance" in each["id"]] == [2.0]


@pytest.mark.slow
def test_the_task_as_an_installed_plugin(tmp_path):
    install = ["-m", "pip", "install", "-q", "--target", tmp_path / "site", ROOT / "examples/plugin"]
    subprocess.run([sys.executable, *install], check=True)
    scenes = write_rooms(
        tmp_path / "in", [room([thing(0, "piano", (0, 0, 0.6), 1.2), thing(1, "clock", (3, 0, 2), 0.2)])]
    )
    build = ["build", "indoor", scenes, "-o", tmp_path / "b", "--tasks", "object_top_height", "--no-balance"]
    assert cli(*build).returncode == 2
    assert cli(*build, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")}).returncode == 0
    assert sorted(each["answer"] for each in lines(tmp_path / "b/answers.jsonl")) == [120, 210]
