import json
import threading

import pytest

import scenegauge
from scenegauge.benchmark.predictor import ChatModel, ChatReply
from scenegauge.core.errors import InputError
from scenegauge.formats.driving.scenarionet import write_scenario
from scenegauge.formats.driving.traffic_inputs import find_scenarios
from scenegauge.formats.media.video import count_frames
from scenegauge.questions.reading import READER_VERSION
from tests.suites.driving.helpers import lines, scenario, two_way_road

QUICK = {"replays": False, "camera": {"width": 160, "height": 90}}
FLAKY = """
from pathlib import Path

def load_model():
    return None, None, None

def inference(model, processor, tokenizer, prompt, rgb):
    assert rgb.shape == (90, 160, 3) and "(H) BIG_RIGHT" in prompt
    if "is 5.0 m/s" in prompt and Path(__file__).with_name("broken").exists():
        raise TimeoutError("no reply")
    return "D)"
"""


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    write_scenario(folder / "sd_fast.pkl", scenario((18, 0, 0, 10), steps=41, features=two_way_road()))
    write_scenario(folder / "sd_slow.pkl", scenario(speed=5, steps=21))
    write_scenario(folder / "sd_parked.pkl", scenario(speed=0, steps=21))
    return folder


@pytest.fixture(scope="module")
def bench(logs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("loop") / "bench"
    scenegauge.build("driving-loop", logs, folder, workers=1)
    return folder


def test_a_short_route_is_skipped_unless_the_rules_are_the_published(logs, bench, tmp_path):
    assert json.loads((bench / "benchmark.json").read_text())["skipped"] == {"all": {"route_under_2_m": 1}}
    assert scenegauge.build("driving-loop", logs, tmp_path / "b", rules="published", workers=1).counts["items"] == 3


def test_a_model_that_raises_fails_that_scenario_and_the_run_resumes(bench, tmp_path):
    (tmp_path / "model.py").write_text(FLAKY)
    (tmp_path / "broken").touch()
    model, run = f"py:{tmp_path / 'model.py'}", tmp_path / "run"
    assert list(scenegauge.run(bench, model, run, settings=QUICK).failures) == ["sd_slow"]
    failed = lines(run / "predictions.jsonl")[1]
    assert (failed["status"], failed["steps"]) == ("failed", []) and "TimeoutError" in failed["error"]
    report = scenegauge.score(bench, run, workers=1)
    assert report.statuses["failed"] == 1 and report.details["results"]["action_statistics"] == {"d": 8}
    (tmp_path / "broken").unlink()
    assert scenegauge.run(bench, model, run, settings=QUICK).counts["asked"] == 1
    assert [step["action"] for step in lines(run / "predictions.jsonl")[1]["steps"]] == ["D"] * 4


def test_a_model_that_hangs_fails_that_scenario(bench, tmp_path):
    retrying = "while True:\n            with suppress(Exception): Event().wait(1)"
    imports = "from contextlib import suppress\nfrom threading import Event"
    (tmp_path / "model.py").write_text(imports + FLAKY.replace('raise TimeoutError("no reply")', retrying))
    (tmp_path / "broken").touch()
    result = scenegauge.run(bench, f"py:{tmp_path / 'model.py'}", tmp_path / "run", settings=QUICK | {"timeout_s": 2})
    assert list(result.failures) == ["sd_slow"]
    assert "no reply within 2 s" in lines(tmp_path / "run/predictions.jsonl")[1]["error"]


def test_scenarios_run_side_by_side_and_unreadable_replies_are_counted(bench, tmp_path, monkeypatch):
    both_waiting, seen = threading.Barrier(2, timeout=30), set()

    class Mumbler(ChatModel):
        concurrency, wants = 2, frozenset()

        def reply(self, request):
            if threading.get_ident() not in seen:
                seen.add(threading.get_ident())
                both_waiting.wait()
            return ChatReply("hmm")

    monkeypatch.setattr("scenegauge.suites.driving.loop.drivers.load_chat_model", lambda *_: Mumbler())
    monkeypatch.setattr("scenegauge.suites.driving.loop.observation.DriverCamera.stage", None)
    assert not scenegauge.run(bench, "openai:stub", tmp_path / "run", settings=QUICK).failures
    monkeypatch.undo()
    report = scenegauge.score(bench, tmp_path / "run", workers=1)
    assert report.details["unreadable_replies"] == report.details["decisions"] and report.statuses["unreadable"] == 2
    assert report.metrics["route_completion"].value == 0 and report.published.metrics["route_completion"].value > 0.95
    assert {"renderer", "prompt", "vehicle"} <= set(report.paper.differences)
    assert report.reader_version == READER_VERSION


def test_replays_results_and_training_data(bench, tmp_path):
    scenegauge.run(bench, "baseline:expert", tmp_path / "run", workers=1)
    scenegauge.score(bench, tmp_path / "run", workers=1)
    episodes = lines(tmp_path / "run/predictions.jsonl")
    assert all(count_frames(tmp_path / "run" / each["replay"]) == len(each["steps"]) + 1 for each in episodes)
    assert '<video src="replays/' in (tmp_path / "run/report.html").read_text()
    scenegauge.export(tmp_path / "run", "metavqa", tmp_path / "results.json")
    results = json.loads((tmp_path / "results.json").read_text())
    assert (results["num_scenarios"], results["total_collision"], results["offroad_scenarios"]) == (2, 0, [])
    assert results["total_completions"] == pytest.approx(1.93, abs=0.05)
    scenegauge.export(bench, "llava", tmp_path / "llava", settings={"camera": QUICK["camera"]})
    records = json.loads((tmp_path / "llava/train.json").read_text())
    assert [record["conversations"][1]["value"] for record in records] == [
        step["action"] for each in episodes for step in each["steps"]
    ]
    assert all((tmp_path / "llava" / record["image"]).is_file() for record in records)


def test_an_episode_that_stops_early_is_refused(bench, tmp_path):
    (tmp_path / "p.jsonl").write_text(json.dumps({"id": "sd_slow", "steps": [{"action": "E"}]}))
    with pytest.raises(InputError, match=r"sd_slow.*before the episode ends"):
        scenegauge.score(bench, tmp_path / "p.jsonl", workers=1)


def test_an_adversary_aimed_at_a_run_hits_that_model(logs, bench, tmp_path):
    scenegauge.run(bench, "baseline:always_straight", tmp_path / "first", settings=QUICK, workers=1)
    scenegauge.build(
        "driving-loop", logs, tmp_path / "hard", settings={"against_run_folder": str(tmp_path / "first")}, workers=1
    )
    scenegauge.run(tmp_path / "hard", "baseline:always_straight", tmp_path / "second", settings=QUICK, workers=1)
    rates = [
        scenegauge.score(b, tmp_path / r, workers=1).metrics["collision_rate"].value
        for b, r in ((bench, "first"), (tmp_path / "hard", "second"))
    ]
    assert rates == [0, 1]
    scenegauge.export(tmp_path / "hard", "scenarionet", tmp_path / "dataset")
    (source,) = find_scenarios([tmp_path / "dataset"])
    assert (source.load().adversary, source.place) == ("1", "sd_fast")


@pytest.mark.slow
def test_smolvlm_drives_a_short_episode(tmp_path):
    write_scenario(tmp_path / "sd_short.pkl", scenario((18, 0, 0, 10), steps=11, features=two_way_road()))
    scenegauge.build("driving-loop", tmp_path / "sd_short.pkl", tmp_path / "bench", workers=1)
    model = "hf:HuggingFaceTB/SmolVLM-256M-Instruct"
    assert not scenegauge.run(tmp_path / "bench", model, tmp_path / "run", settings={"max_tokens": 8}).failures
    (episode,) = lines(tmp_path / "run/predictions.jsonl")
    assert [step["step"] for step in episode["steps"]] == [0, 5] and all(
        step["response"].strip() for step in episode["steps"]
    )
    assert scenegauge.score(tmp_path / "bench", tmp_path / "run", workers=1).n == 1
