import json

import numpy as np
import pytest

import scenegauge
from scenegauge.formats.media.images import write_image
from scenegauge.plugins import (
    Candidate,
    Case,
    Draft,
    Imported,
    Question,
    QuestionAnswer,
    QuestionSuite,
    ScoreJob,
    Task,
    suites,
)
from scenegauge.plugins.indoor import tasks
from scenegauge.questions.kinds import answer_kinds, kind_of
from tests.suites.indoor.helpers import lines, write_lines


def question(**fields):
    return Question(**{"id": "q", "scene": "s", "task": "t", "question": "Which?"} | fields)


@pytest.mark.parametrize(
    ("fields", "truth", "kind"),
    [
        ({"options": ["up", "down"]}, "B", "choice"),
        ({"unit": "m"}, 2.5, "number"),
        ({}, 0, "number"),
        ({}, "", "unscored"),
        ({"options": ["up", "down"]}, "", "unscored"),
    ],
)
def test_an_item_without_a_kind_infers_it(fields, truth, kind):
    assert kind_of(question(**fields), QuestionAnswer(id="q", answer=truth)) is answer_kinds.get(kind)


@pytest.mark.parametrize(
    ("truth", "cure"),
    [("(120, 45)", "give the draft `others`, or give the task a `kind`"), ([120, 45], "give the task a `kind`")],
)
def test_a_point_without_a_kind_is_refused(truth, cure, paper_scenes, tmp_path, own_plugins):
    tasks.add("point", Task("point", "Where?", lambda *_: [Draft(truth)]))
    with pytest.raises(scenegauge.ScenegaugeError, match=cure):
        scenegauge.build("indoor", paper_scenes, tmp_path / "bench", tasks="point", workers=1)


@pytest.fixture
def imported(tmp_path, own_plugins):
    """A benchmark of one question, through a suite that only imports."""

    class Quiz(QuestionSuite):
        name = "quiz"

        def import_benchmark(self, job):
            fields = json.loads(job.path.read_text())
            answer = QuestionAnswer(id="q", answer=fields.pop("truth"))
            return Imported("quiz", [Candidate(question(**fields), answer)])

    suites.add("quiz", Quiz())

    def make(**fields):
        (tmp_path / "one.quiz").write_text(json.dumps(fields))
        scenegauge.import_benchmark(tmp_path / "one.quiz", tmp_path / "bench")
        return tmp_path / "bench"

    return make


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"options": ["only"], "truth": "A"}, "2 to 26 options, not 1"),
        ({"options": ["up", "down"], "truth": "C"}, "'C'"),
        ({"kind": "colour", "truth": "red"}, "no kind of answer 'colour'"),
    ],
)
def test_a_question_that_cannot_be_scored_is_not_imported(fields, cause, imported):
    with pytest.raises(scenegauge.InputError, match=f"one.quiz.*{cause}"):
        imported(**fields)


def test_free_text_without_a_kind_can_be_exported_but_is_never_scored(imported, tmp_path):
    bench = imported(truth="a red sofa", media=["sofa.png"])
    write_image(bench / "sofa.png", np.zeros((8, 8, 3), np.uint8))
    scenegauge.export(bench, "llava", tmp_path / "llava")
    assert "a red sofa" in (tmp_path / "llava/test.json").read_text()
    write_lines(tmp_path / "p.jsonl", [{"id": "q", "response": "a red sofa"}])
    with pytest.raises(scenegauge.ScenegaugeError, match="name the `kind`"):
        scenegauge.score(bench, tmp_path / "p.jsonl")


def test_a_stored_choice_of_one_option_is_not_scored(imported, tmp_path):
    bench = imported(options=["up", "down"], truth="A")
    opened = scenegauge.open_benchmark(bench)
    case = Case(question(options=["up"]), QuestionAnswer(id="q", answer="A"), None)
    job = ScoreJob(suites.get("quiz").score_settings("corrected"), "corrected")
    with pytest.raises(scenegauge.ScenegaugeError, match="2 to 26 options, not 1"):
        suites.get("quiz").score_scene(opened, [case], job)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, 100), ({"reader": "published"}, 0), ({"thresholds": "published"}, 100)],
)
def test_the_reader_is_a_setting_of_its_own(settings, expected, paper_bench, tmp_path):
    """The published scorer reads only a reply's first word."""
    replies = [
        {"id": each["id"], "response": f"The answer is {each['answer']}."}
        for each in lines(paper_bench / "answers.jsonl")
    ]
    write_lines(tmp_path / "p.jsonl", replies)
    assert scenegauge.score(paper_bench, tmp_path / "p.jsonl", settings=settings).metrics["score"].value == expected


def test_one_broken_byte_in_predictions_is_an_error_and_no_score(imported, tmp_path):
    bench = imported(unit="m2", truth=20)
    reply = '{"id": "q", "response": "20 m²", "error": "caf'.encode()
    (tmp_path / "p.jsonl").write_bytes(reply + b'e"}\n')
    assert scenegauge.score(bench, tmp_path / "p.jsonl").metrics["score"].value == 100
    (tmp_path / "p.jsonl").write_bytes(reply + b'\xe9"}\n')
    with pytest.raises(scenegauge.InputError, match=f"p.jsonl:1: byte {len(reply)} .*UTF-8"):
        scenegauge.score(bench, tmp_path / "p.jsonl")
