import os
import runpy
import subprocess
import sys
from urllib.parse import quote

import pytest

import scenegauge
from scenegauge.web.viewer.app import viewer
from tests.conftest import ROOT
from tests.pipeline.helpers import cli
from tests.suites.indoor.helpers import lines, room, thing, write_lines, write_rooms
from tests.web.helpers import browser, in_thread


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


def test_the_kind_of_answer_on_a_room_solved_on_paper(tmp_path, own_plugins):
    runpy.run_path(str(ROOT / "examples/offset_answer.py"))
    things = [thing(0, "piano", (0, 0, 0.6), 1.2), thing(1, "clock", (0, 4, 2), 0.3), thing(2, "fan", (3, 4, 1), 0.5)]
    bench = tmp_path / "bench"
    scenegauge.build("indoor", write_rooms(tmp_path / "in", [room(things)]), bench, tasks="object_offset", workers=1)
    answers = {tuple(each["evidence"]["categories"]): each for each in lines(bench / "answers.jsonl")}
    asked = answers["piano", "clock", "fan"]
    assert asked["answer"] == [3, 4]
    assert answers["clock", "piano", "fan"]["answer"] == [-3, 0]

    for reply, credit in {"**(3 m, 4 m)**": 100, "(3, 3)": 80, "(-3, -4)": 0, "A": 0, "(3, 4) or (4, 3)": 0}.items():
        write_lines(tmp_path / "p.jsonl", [{"id": asked["id"], "response": reply}])
        score = scenegauge.score(bench, tmp_path / "p.jsonl").metrics["score"]
        assert score.value * score.n == pytest.approx(credit), reply

    scenegauge.run(bench, "baseline:oracle", tmp_path / "run", workers=1)
    assert scenegauge.score(bench, tmp_path / "run").metrics["score"].value == 100
    scenegauge.export(bench, "llava", tmp_path / "llava")
    assert '"value":"(3, 4)"' in (tmp_path / "llava/test.json").read_text()
    with in_thread(lambda _: viewer([tmp_path / "run"])) as address:
        assert "(3, 4)" in browser(address).get(f"/item?id={quote(asked['id'])}").text


@pytest.mark.slow
def test_the_kind_of_answer_as_a_script(tmp_path):
    done = subprocess.run(
        [sys.executable, ROOT / "examples/offset_answer.py", tmp_path], capture_output=True, text=True
    )
    assert "value=100.0" in done.stdout, done.stderr
    assert (tmp_path / "run/report.html").is_file()
    assert "(right, ahead)" in (tmp_path / "llava/test.json").read_text()
