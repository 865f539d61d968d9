"""How services end a request, played through `scenegauge.run`. The bodies follow each service's own."""

import json
import threading

import pytest

import scenegauge
from scenegauge.benchmark.predictor import ChatRequest
from scenegauge.core.errors import StopRun
from scenegauge.models.remote.traffic import RequestTraffic
from tests.models.helpers import (
    chat_server,
    completion,
    counted,
    endpoint_for,
    error,
    frames_of,
    picture,
    recorded_waits,
    text_tokens,
)
from tests.suites.indoor.helpers import lines

COUNT = 30


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    return recorded_waits(monkeypatch)


@pytest.fixture
def run(paper_bench, tmp_path):
    """Run against a stand-in, always into one folder. Returns the requests and the stop's message."""

    def against(respond, **options):
        with chat_server(respond) as (url, requests):
            options = {"limit": COUNT, "concurrency": 1, "retries": 1} | options
            try:
                scenegauge.run(paper_bench, "openai:m", tmp_path / "run", base_url=url, **options)
            except StopRun as stop:
                return requests, str(stop)
        return requests, None

    journal = tmp_path / "run/predictions.jsonl"  # a run that stops with no answer leaves no folder
    against.stored = lambda: lines(journal) if journal.exists() else []
    against.statuses = lambda: [each.get("status", "ok") for each in against.stored()]
    against.notes = lambda: json.loads((tmp_path / "run/run.json").read_text())["notes"]
    return against


def in_turn(responses):
    waiting = iter(responses)
    return lambda body: next(waiting, completion("A"))


def gemini_429(quota, delay):
    details = [
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota}]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]
    message = "You exceeded your current quota, please check your plan and billing details."
    return 429, [error(429, message, code=429, status="RESOURCE_EXHAUSTED", details=details)[1]]


MODERATED = {"reasons": ["violence"], "flagged_input": "..."}
PROVIDER = "Provider returned error"
SPENT = error(400, "Could not finish the message because max_tokens or model output limit was reached.")
# The responses that one item gets, its status and reply, and a word of its error or note.
ROWS = [
    ([completion("B")], "ok", "B", None),
    ([completion("The answer is C", "abort"), completion("B")], "ok", "B", None),
    ([completion("The answer is C", "abort")] * 2, "failed", None, "abort"),
    ([completion("It is", "model_length")], "cut_off", "It is", None),
    ([completion("B", "repetition")], "ok", "B", "repetition"),
    ([SPENT], "cut_off", None, "limit was reached"),
    ([error(403, "flagged", code=403, metadata=MODERATED)], "refused", None, "violence"),
    ([error(200, "flagged", code=403, metadata=MODERATED)], "refused", None, "violence"),
    ([error(400, PROVIDER, code=400, metadata={"raw": "bad picture"})], "failed", None, "bad picture"),
    ([error(200, PROVIDER, code=400, metadata={"raw": "bad picture"})], "failed", None, "bad picture"),
    ([error(400, PROVIDER, metadata={"raw": '{"error": {"code": "content_filter"}}'})], "refused", None, "filter"),
    ([error(200, PROVIDER, code=502), completion("B")], "ok", "B", None),
    ([(200, {"choices": [{"message": {"content": "C"}, "error": {"code": 502}}]}), completion("B")], "ok", "B", None),
    ([gemini_429("GenerateRequestsPerMinutePerProjectPerModel", "37s"), completion("B")], "ok", "B", None),
    ([completion("C", "content_filter: PROHIBITED_CONTENT")], "refused", None, "PROHIBITED_CONTENT"),
    ([completion([{"type": "output_text", "text": "B"}])], "ok", "B", None),
    ([completion([{"type": "refusal", "refusal": "I cannot"}])], "refused", None, "I cannot"),
    ([error(400, "too long", code="context_length_exceeded")], "failed", None, "--max-model-len"),
]


def test_each_ending_gets_its_status_and_a_rerun_asks_only_for_the_failed(run, waits, caplog):
    script = in_turn(response for responses, *_ in ROWS for response in responses)
    requests, stop = run(script, limit=len(ROWS))
    assert (stop, len(requests)) == (None, sum(len(responses) for responses, *_ in ROWS))
    for stored, (_, status, text, word) in zip(run.stored(), ROWS, strict=True):
        assert (stored.get("status", "ok"), stored.get("response")) == (status, text)
        remark = stored.get("error") or stored.get("note")
        assert word in remark if word else remark is None
    assert 30 < max(waits) <= 37
    assert "37 s" in caplog.text

    before = run.statuses()
    requests, _ = run(in_turn([]), limit=len(ROWS))
    assert len(requests) == 4
    assert run.statuses() == [status.replace("failed", "ok") for status in before]


@pytest.mark.parametrize(
    ("response", "word"),
    [
        (error(400, "Your credit balance is too low to access the Anthropic API."), "credit balance"),
        (error(200, "Payment required", code=402), "Payment required"),
        (error(403, "Key is disabled", code=403), "disabled"),
        (gemini_429("GenerateRequestsPerDayPerProjectPerModel-FreeTier", "20s"), "daily quota"),
        (error(429, "Rate limit exceeded: free-models-per-day"), "daily quota"),
        ((429, b"", {"Retry-After": 3600}), "3,600 s"),
    ],
)
def test_what_waiting_cannot_cure_stops_the_run_and_keeps_its_answers(response, word, run):
    requests, stop = run(in_turn([completion("B"), completion("B"), response]), limit=5)
    assert word in stop
    assert (len(requests), run.statuses()) == (3, ["ok", "ok"])
    assert len(run(in_turn([]), limit=5)[0]) == 3


@pytest.mark.parametrize(
    "response",
    [
        SPENT,
        error(400, "Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 32."),
        error(400, "`max_tokens` must be greater than `thinking.budget_tokens`."),
    ],
)
def test_a_budget_too_small_to_think_in_stops_at_once(response, run):
    requests, stop = run(lambda body: response, max_tokens=16, concurrency=4)
    assert "--max-tokens" in stop
    assert (len(requests), run.stored()) == (1, [])


def test_ollama_cutting_the_prompt_stops_the_run_with_nothing_stored(run):
    def ollama(context):
        def respond(body):
            kept = min(len(frames_of(body)), (context - text_tokens(body)) // 1000)
            return counted(text_tokens(body) + 1000 * kept)

        return respond

    requests, stop = run(ollama(4096), concurrency=4)
    assert "OLLAMA_CONTEXT_LENGTH" in stop
    assert run.stored() == []
    assert [body["max_tokens"] for body in requests].count(4096) == 1
    requests, stop = run(ollama(16384), concurrency=4)
    assert (stop, run.statuses(), run.notes()["prompt_check"]) == (None, ["ok"] * COUNT, "whole")
    assert len(requests) <= COUNT + 6


OVERFLOWS = [
    "This model's maximum context length is {context} tokens. However, you requested {total} tokens "
    "({prompt} in the messages, {budget} in the completion).",
    "'max_tokens' or 'max_completion_tokens' is too large: {budget}. This model's maximum context length is "
    "{context} tokens and your request has {prompt} input tokens ({budget} > {context} - {prompt}).",
    "This model's maximum context length is {context} tokens. However, you requested {budget} output tokens and "
    "your prompt contains at least {least} input tokens, for a total of at least {over} tokens.",
    "Requested token count exceeds the model's maximum context length of {context} tokens. You requested a total "
    "of {total} tokens: {prompt} tokens from the input messages and {budget} tokens for the completion.",
]


def vllm(context, wording=OVERFLOWS[0]):
    def respond(body):
        prompt, budget = text_tokens(body) + 500 * len(frames_of(body)), body["max_tokens"]
        if prompt + budget <= context:
            return counted(prompt)
        figures = {"total": prompt + budget, "least": context - budget + 1, "over": context + 1}
        return error(400, wording.format(context=context, prompt=prompt, budget=budget, **figures))

    return respond


@pytest.mark.parametrize("wording", OVERFLOWS)
def test_a_default_budget_is_lowered_to_fit_and_recorded(wording):
    request = ChatRequest("?", [picture()] * 10)  # 5,020 tokens, which leave 1,980
    with endpoint_for(vllm(7000, wording)) as (model, requests):
        model.reply(request)
        requests.clear()
        reply = model.reply(request)
        (budget,) = [body["max_tokens"] for body in requests]
        assert (1000 if "at least" in wording else 1800) < budget <= 1980
        assert (reply.status, str(budget) in reply.note) == ("ok", True)
        assert model.describe()["lowered_budget"] == {"from": 4096, "to": budget}

        assert (model.reply(ChatRequest("?")).note, requests[-1]["max_tokens"]) == (None, 4096)


def test_a_run_records_its_lowered_budget(run):
    assert run(vllm(7000), limit=4)[1] is None
    assert run.statuses() == ["ok"] * 4
    assert run.notes()["decoding"]["max_tokens"] == run.notes()["lowered_budget"]["to"] < 2000
    assert all("lowered" in each["note"] for each in run.stored())


def test_a_budget_that_the_user_set_is_never_lowered(run):
    requests, stop = run(vllm(7000), max_tokens=4096)
    assert "lower --max-tokens" in stop
    assert ({body["max_tokens"] for body in requests}, run.stored()) == ({4096}, [])


@pytest.mark.parametrize("wording", OVERFLOWS[::2])
def test_frames_that_alone_pass_the_context_stop_the_run(wording, run):
    _, stop = run(vllm(4500, wording))
    assert "--max-model-len" in stop
    assert run.stored() == []


def test_one_overlong_question_fails_alone():
    with endpoint_for(vllm(16000)) as (model, _):
        texts = ["why " * 20000, "why?"]
        assert [model.reply(ChatRequest(text, [picture()] * 10)).status for text in texts] == ["failed", "ok"]


@pytest.mark.parametrize("response", [error(503, "down"), error(400, "down"), completion("A", "abort")])
def test_a_service_that_keeps_failing_stops_the_run_resumably(response, run):
    _, stop = run(in_turn([completion("B")] * 3 + [response] * 1000), concurrency=2)
    assert "keeps failing" in stop
    assert run.statuses().count("ok") == 3
    assert len(run.stored()) < COUNT / 2
    assert len(run(in_turn([]))[0]) == COUNT - 3


def test_a_service_that_fails_on_every_request_of_the_real_size_stops_the_run(run):
    _, stop = run(lambda body: error(400, "At most 1 image(s)") if len(frames_of(body)) > 1 else completion("A"))
    assert "At most 1 image" in stop
    assert len(run.stored()) < COUNT / 2


def test_items_that_always_fail_do_not_keep_a_rerun_from_the_rest(run):
    first, _ = run(in_turn([error(400, "no"), completion("A")] * 12 + [error(401, "expired")]))
    doomed = [body["messages"] for body in first[:24:2]]
    assert run.statuses() == ["failed", "ok"] * 12

    assert run(lambda body: error(500, "no") if body["messages"] in doomed else completion("A"))[1] is None
    assert run.statuses() == ["failed", "ok"] * 12 + ["ok"] * 6


def test_a_long_wait_holds_back_requests_that_were_not_told_of_it(monkeypatch):
    asleep, wake = threading.Semaphore(0), threading.Event()
    monkeypatch.setattr(RequestTraffic, "sleep", lambda self, wait_s: (asleep.release(), wake.wait(30)))
    with endpoint_for(in_turn([(429, b"", {"Retry-After": 60})])) as (model, requests):
        threads = [threading.Thread(target=model.reply, args=(ChatRequest("?"),)) for _ in range(4)]
        for thread in threads:
            thread.start()
        assert all(asleep.acquire(timeout=30) for _ in threads)
        assert len(requests) == 1
        wake.set()
        for thread in threads:
            thread.join()
    assert len(requests) == 5
