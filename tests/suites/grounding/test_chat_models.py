import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import scenegauge
from scenegauge.benchmark.predictor import ChatModel, ChatReply
from scenegauge.core.errors import ScenegaugeError
from scenegauge.models import cached_chat
from scenegauge.suites.grounding import LanguageSensor, Mixture, Speaker
from scenegauge.suites.grounding.sensors.llm import placers
from tests.suites.grounding.helpers import lines, study


class Scripted(ChatModel):
    def __init__(self):
        self.requests, self.answer = [], None

    def reply(self, request):
        self.requests.append(request)
        reply = self.answer(request)
        return (
            reply if isinstance(reply, ChatReply) else ChatReply(reply if isinstance(reply, str) else json.dumps(reply))
        )


@pytest.fixture
def model(monkeypatch):
    scripted = Scripted()
    monkeypatch.setattr(cached_chat, "load_chat_model", lambda spec, settings: scripted)
    return scripted


def at_anchor(request, variance=0.01):
    return {"mu": json.loads(request.text)["anchors"][0]["center"], "sigma": [variance] * 3}


def run(bench, folder, model="openai:fake", **settings):
    scenegauge.run(bench, model, folder, split="val_unseen", settings={"concurrency": 1, **settings})
    return scenegauge.score(bench, folder)


@pytest.mark.parametrize(
    ("reply", "mean", "variances", "fallback"),
    [
        ('Like {"mu": [x]}:\n```json\n{"mu": [1, 2, 3], "sigma": [1, 4, 0.001]}\n```', [1, 2, 3], [1, 4, 0.01], None),
        (
            {"mu": [1, 2, 3], "sigma": [[1, 0, 0], [0, -2, 0], [0, 0, 1]]},
            [1, 2, 3],
            [1, 0.01, 1],
            "not_positive_definite",
        ),
        ({"mu": [1, 2], "sigma": [1, 1, 1]}, [1.5, 1, 0.375], [0.25] * 3, "unusable_reply"),
        ('{"mu": [NaN, 0, 0], "sigma": [1, 1, 1]}', [1.5, 1, 0.375], [0.25] * 3, "unusable_reply"),
        ('[{"' * 5000, [1.5, 1, 0.375], [0.25] * 3, "unusable_reply"),
    ],
    ids=range(5),
)
def test_scaffolded_replies(model, caplog, reply, mean, variances, fallback):
    model.answer = lambda request: reply
    mixture = LanguageSensor("openai:fake").locate(study(), "There is a mug on the desk")
    assert (mixture.mean, mixture.covariance) == (pytest.approx(mean), pytest.approx(np.diag(variances)))
    assert fallback in caplog.text if fallback else not caplog.text


def test_proposer_drops_unknown_ids_and_counts_them(model, bench, tmp_path):
    entries = [
        {"anchor_ids": ["desk"]},
        {"anchor_ids": [99, "4"], "confidence": 0.2},
        {"anchor_ids": [5], "confidence": 0.6},
    ]
    model.answer = lambda request: {"hypotheses": entries}
    report = run(bench, tmp_path / "run", "baseline:prior", proposer="llm", proposer_model="openai:fake")
    answered = lines(tmp_path / "run" / "predictions.jsonl")
    both = [line for line in answered if len(line["anchors"]) == 2]
    assert both and all(
        line["anchors"] == [[5], [4]] and line["weights"] == pytest.approx([0.75, 0.25]) for line in both
    )
    # The first two entries are always at fault, and the third when object 5 is the target and so not in the graph.
    without_five = sum([5] not in line["anchors"] for line in answered)
    assert report.details["fallbacks"] == {"unknown_anchor_id": 2 * len(answered) + without_five}


def test_no_hypothesis_falls_back_on_the_first_room(model, caplog):
    model.answer = lambda request: "I cannot tell."
    sensor = LanguageSensor(proposer="llm", proposer_model="openai:fake")
    assert sensor.locate(study(), "There is a mug on the desk").mean == pytest.approx([3, 2.5, 1.4])
    assert "no_hypothesis" in caplog.text


def term(relation, name, *picks, **more):
    return {"relation": relation, "things": [{"name": name, "terms": picks, "ids": None}], **more}


def test_a_chat_model_gives_the_same_tree_as_the_parser(model, caplog):
    places = [[term("on", "The Nightstand", term("closest", "desk"))], [term("near", "bed", distance_m="1")]]
    model.answer = lambda request: f"Here it is: {json.dumps({'target': 'mug', 'places': places})}"
    sensor = LanguageSensor(proposer="llm", proposer_model="openai:fake")
    asked = sensor.locate(study(), "Die Tasse steht ...", Speaker((1, 3), 0))
    said = "The mug is on the nightstand closest to the desk, or 1 m from the bed"
    parsed = LanguageSensor().locate(study(), said, Speaker((1, 3), 0))
    assert asked.means == pytest.approx(parsed.means) and asked.weights == pytest.approx(parsed.weights)
    assert not caplog.text and '"faces":[1.0,0.0]' in model.requests[0].text
    model.answer = lambda request: {"places": [[term("on", "desk")]], "unread": ["yonder"]}
    assert sensor.locate(study(), "on yonder desk").weights == pytest.approx([0.75, 0.25]) and "yonder" in caplog.text


def nested(depth):
    return term("near", "bed", *([nested(depth - 1)] if depth else []))


@pytest.mark.parametrize("bad", [term("atop", "desk"), term("on", "desk", negate=True), {"things": []}, nested(20)])
def test_a_tree_with_a_fault_is_not_used_in_part(model, caplog, bad):
    model.answer = lambda request: {"places": [[term("on", "bed"), bad]]}
    mixture = LanguageSensor(proposer="llm", proposer_model="openai:fake").locate(study(), "a mug")
    assert mixture.mean == pytest.approx([3, 2.5, 1.4]) and "no_hypothesis" in caplog.text


def test_the_papers_proposer_is_asked_for_anchors(model):
    model.answer = lambda request: {"hypotheses": [{"anchor_ids": [0]}]}
    for proposal in ("tree", "anchors"):
        LanguageSensor(proposer="llm", proposer_model="openai:fake", proposal=proposal).locate(study(), "a mug")
    assert ["anchor_ids" in request.system for request in model.requests] == [False, True]


def test_end_to_end(model):
    parts = [{"weight": weight, "mu": [x, 0, 0], "sigma": [1, 1, 1]} for weight, x in ((3, 0), (1, 4))]
    model.answer, sensor = lambda request: {"components": parts}, LanguageSensor("openai:fake", form="end-to-end")
    assert sensor.locate(study(), "a mug").mean == pytest.approx([1, 0, 0])
    model.answer = lambda request: "no"
    assert sensor.locate(study(), "a mug").mean == pytest.approx(np.mean([o.center for o in study().objects], axis=0))


def test_rescaling_factors():
    gaussians, errors = [Mixture.gaussian([0, 0, 0], 4 * np.eye(3))] * 2, [np.array([2, 4, 0]), np.array([-2, 4, 0])]
    assert placers.rescaling(gaussians, errors, per_axis=True) == pytest.approx([1, 2, 0.001])
    assert placers.rescaling(gaussians, errors, per_axis=False) == pytest.approx([np.sqrt(5 / 3)] * 3)


def test_rescaling_calibrates_and_the_cache_serves_an_offline_run(model, bench, tmp_path):
    model.answer, shared = at_anchor, {"cache_folder": str(tmp_path / "cache"), "proposer": "oracle"}
    with pytest.raises(ScenegaugeError, match="offline"):
        run(bench, tmp_path / "early", offline=True, **shared)
    assert run(bench, tmp_path / "plain", **shared).metrics["anees"].value > 50
    assert 2 < run(bench, tmp_path / "global", form="rescaled", **shared).metrics["anees"].value < 4
    asked = len(model.requests)
    assert (
        2 < run(bench, tmp_path / "axes", form="rescaled-per-axis", offline=True, **shared).metrics["anees"].value < 4
    )
    assert len(model.requests) == asked


def test_in_context_and_picture_prompts_and_a_refusal(model, bench, tmp_path):
    model.answer = at_anchor
    run(bench, tmp_path / "context", form="in-context")
    assert model.requests[-1].system.count('"target":') == 8
    model.answer = lambda request: ChatReply(None, "refused")
    report = run(bench, tmp_path / "vlm", form="vlm")
    assert model.requests[-1].images[0].startswith(b"\x89PNG")
    assert report.statuses["refused"] == report.n == report.metrics["nll"].n


def test_through_an_endpoint():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            message = {"role": "assistant", "content": '{"mu": [1, 2, 3], "sigma": [1, 1, 1]}'}
            body = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        sensor = LanguageSensor("openai:fake", base_url=f"http://127.0.0.1:{server.server_port}/v1")
        assert sensor.locate(study(), "a mug on the desk").mean == pytest.approx([1, 2, 3])
        server.shutdown()
