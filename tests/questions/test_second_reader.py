"""`score --reader`, and the figures of other readings beside the headline. All are worked out on paper."""

import json

import pytest

import scenegauge
from scenegauge import ScenegaugeError
from scenegauge.questions.reading import READER_VERSION
from tests.models.helpers import chat_server, completion, text_of
from tests.suites.indoor.helpers import lines, write_lines

NEAREST = "Which of these is the closest to the bed?"
THINGS = ["A. chair", "B. table", "C. sofa", "D. tv"]
# The question, its truth, the reply, and what the stand-in reader makes of that reply.
ASKED = [
    (NEAREST, "B", "B", None),
    (NEAREST, "C", "Answer: C", None),
    (NEAREST, "D", "The one that shows the news.", "D"),
    (NEAREST, "A", "Hard to call between the two seats.", "NONE"),
    ("How long is the sofa, in centimeters?", "187", "187", None),
    ("How long is the bed, in centimeters?", "213", "As long as a door is tall, and a hand.", "2.13 m"),
    ("How long is the desk, in centimeters?", "141", "Error: request timed out after 141 s", None),
    ("How long is the rug, in centimeters?", "263", "", None),
]
BY_FIRST_WORD = 25  # one of four in each task
BY_RULES = (50 + 25) / 2
WITH_READER = (75 + 50) / 2


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    folder = tmp_path_factory.mktemp("second_reader")
    docs = [
        {
            "id": number,
            "dataset": "scans",
            "scene_name": f"room{number}",
            "question_type": "object_rel_distance" if question == NEAREST else "object_size_estimation",
            "question": question,
            "options": THINGS if question == NEAREST else None,
            "ground_truth": truth,
        }
        for number, (question, truth, *_) in enumerate(ASKED)
    ]
    scenegauge.import_benchmark(write_lines(folder / "test.jsonl", docs), folder / "bench")
    return folder / "bench"


@pytest.fixture
def replies(tmp_path):
    records = [{"id": str(number), "response": each[2]} for number, each in enumerate(ASKED)]
    return write_lines(tmp_path / "replies.jsonl", records)


def as_reader(body):
    return completion(next(reading for *_, reply, reading in ASKED if reading and reply in text_of(body)))


def figure(estimates):
    return estimates.metrics["score"].value


def test_without_the_flag_the_rules_read_alone(bench, replies):
    report = scenegauge.score(bench, replies, rules="corrected")
    assert figure(report) == pytest.approx(BY_RULES)
    assert (report.second_reader, report.read_in_full) == (None, None)
    assert report.reader_version == READER_VERSION


def test_the_published_figure_comes_with_that_of_reading_in_full(bench, replies, tmp_path):
    report = scenegauge.score(bench, replies, rules="published", output=tmp_path / "out")
    assert figure(report) == pytest.approx(BY_FIRST_WORD)
    assert figure(report.read_in_full) == pytest.approx(BY_RULES)
    assert any("25.0" in note and "37.5" in note for note in report.notes)
    assert "read in full" in (tmp_path / "out/report.html").read_text()


def test_the_same_figure_is_not_given_twice(bench, tmp_path):
    plain = [{"id": str(number), "response": each[1]} for number, each in enumerate(ASKED)]
    report = scenegauge.score(bench, write_lines(tmp_path / "plain.jsonl", plain), rules="published")
    assert (figure(report), report.read_in_full) == (100, None)


def test_only_unreadable_replies_are_sent_once_and_without_the_truth(bench, replies, tmp_path):
    with chat_server(as_reader) as (url, requests):
        options = {"rules": "corrected", "reader": "openai:reader", "base_url": url}
        report = scenegauge.score(bench, replies, output=tmp_path / "out", **options)
        assert scenegauge.score(bench, replies, **options) == report
    sent = [text_of(body) for body in requests]
    assert len(sent) == 3
    assert not any("213" in text for text in sent)
    nearest = [text.replace(ASKED[2][2], "").replace(ASKED[3][2], "") for text in sent if NEAREST in text]
    assert nearest[0] == nearest[1]  # though their truths differ
    assert figure(report) == pytest.approx(WITH_READER)
    second = report.second_reader
    assert (second.asked, second.read, second.readings) == (3, 2, {"2": "D", "5": 213})
    assert figure(second.without) == pytest.approx(BY_RULES)
    assert "openai:reader read 2" in report.paper.differences["scorer"]
    assert "without the second reader" in (tmp_path / "out/report.html").read_text()


def test_the_published_figure_never_takes_its_readings(bench, replies):
    with chat_server(as_reader) as (url, _):
        report = scenegauge.score(bench, replies, rules="published", reader="openai:reader", base_url=url)
    assert figure(report) == pytest.approx(BY_FIRST_WORD)
    assert figure(report.read_in_full) == pytest.approx(WITH_READER)
    assert figure(report.second_reader.without) == pytest.approx(BY_RULES)


def test_a_failure_of_the_reader_is_counted_and_asked_again(bench, replies):
    is_down = True

    def respond(body):
        if is_down and "news" in text_of(body):
            return 500, {"error": {"message": "busy"}}
        return as_reader(body)

    with chat_server(respond) as (url, requests):
        options = {"rules": "corrected", "reader": "openai:reader", "base_url": url, "settings": {"retries": 0}}
        assert list(scenegauge.score(bench, replies, **options).second_reader.failures) == ["2"]
        is_down = False
        report = scenegauge.score(bench, replies, **options)
    assert len(requests) == 4
    assert figure(report) == pytest.approx(WITH_READER)


def test_a_reader_sees_rotated_options_as_the_model_did_and_an_edit_to_it_is_noticed(bench, tmp_path):
    model = tmp_path / "model.py"
    model.write_text("def answer(prompt):\n    return 'The one that shows the news.'\n")
    run = tmp_path / "run"
    settings = {"blind": True, "control": "rotated-options"}
    scenegauge.run(bench, f"py:{model}", run, rules="corrected", settings=settings)
    assert all(each["stands_for"] != "ABCD" for each in lines(run / "predictions.jsonl") if each.get("stands_for"))
    reader = tmp_path / "reader.py"
    for thing, letter in (("tv", "D"), ("chair", "A")):
        reader.write_text(f"def answer(options):\n    return 'ABCD'[options.index({thing!r})] if options else 'None'\n")
        scenegauge.score(bench, run, reader=f"py:{reader}")
        stored = json.loads((run / "report.json").read_text())
        assert stored["second_reader"]["readings"] == dict.fromkeys("0123", letter)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"base_url": "http://127.0.0.1:1"}, "none is given"),
        ({"reader": "baseline:oracle"}, "no chat model"),
        ({"reader": "py:reader.py", "base_url": "http://127.0.0.1:1"}, "base_url does not apply"),
        ({"settings": {"retries": 1}}, "retries"),
    ],
)
def test_what_cannot_apply_is_refused(bench, replies, options, cause):
    with pytest.raises(ScenegaugeError, match=cause):
        scenegauge.score(bench, replies, **options)
