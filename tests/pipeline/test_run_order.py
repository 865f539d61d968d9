"""The order in which a run asks, and runs over several benchmarks."""

import json
import shutil
import threading

import pytest
from click.testing import CliRunner

import scenegauge
from scenegauge import ScenegaugeError
from scenegauge.cli import app
from tests.models.helpers import chat_server, completion, text_of
from tests.models.walks import write_walks
from tests.suites.indoor.helpers import lines

MODEL = """
from pathlib import Path
with Path(__file__).with_suffix(".log").open("a") as log:
    log.write("loaded ")
def answer(prompt):
    return "1"
"""


@pytest.fixture(scope="module")
def walks(tmp_path_factory):
    return write_walks(tmp_path_factory.mktemp("walks"), scenes=3, size=(64, 48))


def test_each_scene_is_in_the_servers_cache_before_its_other_questions_come(walks, tmp_path):
    cached, first_questions = set(), threading.Barrier(2, timeout=20)

    def respond(body):
        frames = str(body["messages"][-1]["content"][:-1])
        is_cached = frames in cached
        if cached and not is_cached:
            first_questions.wait()  # the other two scenes are begun side by side
        cached.add(frames)
        status, payload = completion("1")
        payload["usage"]["prompt_tokens_details"] = {"cached_tokens": 8 * is_cached}
        return status, payload

    with chat_server(respond) as (url, requests):
        scenegauge.run(walks, "openai:m", tmp_path, base_url=url, concurrency=8)
    report = scenegauge.score(walks, tmp_path)
    assert report.details["tokens"]["cached"] == 8 * (len(requests) - 3)
    assert f"({8 * (len(requests) - 3)} of them cached)" in " ".join(report.notes)


def test_a_rerun_asks_for_untried_items_before_those_that_failed(walks, tmp_path):
    with chat_server(lambda body: (400, {"error": "no"})) as (url, failing):
        scenegauge.run(walks, "openai:m", tmp_path, base_url=url, concurrency=1, limit=3)
    with chat_server(lambda body: completion("1")) as (url, requests):
        scenegauge.run(walks, "openai:m", tmp_path, base_url=url, concurrency=1)
    assert [each["messages"] for each in requests[-3:]] == [each["messages"] for each in failing]
    assert len({(text_of(each), str(each["messages"])) for each in requests}) == len(lines(walks / "items.jsonl"))


def test_several_benchmarks_share_one_loading_and_each_has_its_run(walks, paper_bench, tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    second = shutil.copytree(paper_bench, tmp_path / "second")
    model = f"py:{tmp_path / 'model.py'}"
    result = scenegauge.run([walks, second], model, tmp_path / "runs", limit=4)
    assert (tmp_path / "model.log").read_text() == "loaded "
    assert (result.counts["items"], result.counts["benchmarks"]) == (8, {"bench": 4, "second": 4})
    assert scenegauge.score(second, tmp_path / "runs/second").n == 4
    assert scenegauge.run([walks, second], model, tmp_path / "runs", limit=5).counts["asked"] == 2


def test_the_command_takes_several_benchmarks(walks, paper_bench, tmp_path, monkeypatch):
    monkeypatch.setattr("scenegauge.cli.show_warnings", lambda: None)
    second = shutil.copytree(paper_bench, tmp_path / "second")
    words = ["run", walks, f"{second}/", "--model", "baseline:random", "-o", tmp_path / "runs", "--json"]
    done = CliRunner().invoke(app, list(map(str, words)))
    assert list(json.loads(done.stdout)["counts"]["benchmarks"]) == ["bench", "second"]
    assert sorted(path.parent.name for path in tmp_path.glob("runs/*/run.json")) == ["bench", "second"]


def test_a_fault_in_any_benchmark_shows_before_the_first_is_run(walks, paper_bench, tmp_path):
    with pytest.raises(ScenegaugeError, match="second benchmark named bench"):
        scenegauge.run([walks, paper_bench], "baseline:random", tmp_path / "runs")
    with pytest.raises(ScenegaugeError, match="absent"):
        scenegauge.run([walks, tmp_path / "absent"], "baseline:random", tmp_path / "runs")
    assert not (tmp_path / "runs").exists()
