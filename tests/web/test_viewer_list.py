"""The filters and orders of the viewer's list."""

import json
import math

import pytest

import scenegauge
from tests.suites.indoor.helpers import lines, write_lines
from tests.web.viewing import found, listed, page_of, viewing

TASK = "object_rel_direction_hard"
# What two runs reply to five questions. The letters stand for the truth and for two wrong options.
REPLIES = {
    "both right, in other words": ("{right}", "The answer is {right}."),
    "both wrong alike": ("{wrong}", "({wrong})"),
    "wrong in two ways": ("{wrong}", "{other}"),
    "only the first right": ("{right}", "{wrong}"),
    "the first unreadable": ("No idea.", "{right}"),
}


def run_with_replies(bench, folder, replies):
    scenegauge.run(bench, "baseline:random", folder, tasks=TASK, limit=len(REPLIES), workers=1)
    ids = [each["id"] for each in lines(folder / "predictions.jsonl")]
    truths = {each["id"]: each["answer"] for each in lines(bench / "answers.jsonl")}
    records = []
    for name, reply in zip(ids, replies, strict=True):
        wrong, other, _ = sorted(set("ABCD") - {truths[name]})
        records.append({"id": name, "response": reply.format(right=truths[name], wrong=wrong, other=other)})
    write_lines(folder / "predictions.jsonl", records)
    return ids


@pytest.fixture(scope="module")
def cases(paper_bench, tmp_path_factory):
    """A function from a query to the keys of `REPLIES` that it lists."""
    runs = [tmp_path_factory.mktemp("listed") / name for name in ("one", "two")]
    for run, replies in zip(runs, zip(*REPLIES.values(), strict=True), strict=True):
        names = dict(zip(run_with_replies(paper_bench, run, replies), REPLIES, strict=True))
    with viewing(*runs) as client:
        yield lambda **query: [names[each] for each in listed(client, **query)]


def test_runs_disagree_by_their_readings_and_the_largest_gaps_come_first(cases):
    assert cases(outcome="disagreement") == ["only the first right", "the first unreadable", "wrong in two ways"]
    assert cases()[:3] == cases(outcome="disagreement")


@pytest.mark.parametrize(
    ("outcome", "run", "expected"),
    [
        ("right", "first", {"both right, in other words", "only the first right"}),
        ("right", "second", {"both right, in other words", "the first unreadable"}),
        ("wrong", "either", {"both wrong alike", "wrong in two ways", "only the first right"}),
        ("wrong", "both", {"both wrong alike", "wrong in two ways"}),
        ("unreadable", "first", {"the first unreadable"}),
        ("unreadable", "second", set()),
    ],
)
def test_outcomes_go_by_either_run(cases, outcome, run, expected):
    assert set(cases(outcome=outcome, run=run)) == expected


def test_the_worst_go_by_either_run(cases):
    assert cases(order="worst")[0] == "the first unreadable"
    assert set(cases(order="worst", run="second")[3:]) == {"both right, in other words", "the first unreadable"}
    assert set(cases(order="worst", run="both")[:2]) == {"both wrong alike", "wrong in two ways"}
    assert cases(order="best", run="both")[0] == "both right, in other words"


def test_an_object_lists_the_questions_that_rest_on_it(paper_bench):
    resting = [
        each["id"]
        for each in lines(paper_bench / "answers.jsonl")
        if each["id"].startswith("room2:")
        and 1 in [*each["evidence"].get("objects", ()), *each["evidence"].get("option_objects", ())]
    ]
    with viewing(paper_bench) as client:
        assert 0 < len(resting) < len(listed(client, scene="room2"))
        assert listed(client, scene="room2", object=1) == resting
        assert listed(client, scene="room2", object=99) == listed(client, scene="nowhere", object=1) == []
        for query in ("object=1", "order=worst", "run=second", "outcome=fine", "flagged=1", "metric=nll"):
            assert client.get(f"/?{query}").status_code == 400


def test_a_flag_that_is_removed_leaves_its_neighbours_at_hand(paper_bench, tmp_path):
    ids = [each["id"] for each in lines(paper_bench / "items.jsonl")]
    (tmp_path / "fix.json").write_text(json.dumps({"drop": [ids[3], ids[70], "of another build"]}))
    with viewing(paper_bench, corrections=tmp_path / "fix.json") as client:
        assert listed(client, flagged="yes") == listed(client, flagged="yes", page=9) == [ids[3], ids[70]]
        assert listed(client, flagged="no")[:4] == [*ids[:3], ids[4]]
        neighbours = found('rel="(?:prev|next)"[^>]*href="(.*?)"', page_of(client, id=ids[20], flagged="yes"))
        assert [client.get(each).url.params["id"] for each in neighbours] == [ids[3], ids[70]]


@pytest.mark.slow
def test_the_worst_of_an_error_metric_is_its_largest(released):
    truths = {each["id"]: each["answer"] for each in lines(released / "motion-bench/answers.jsonl")}
    predictions = lines(released / "motion-run/predictions.jsonl")
    errors = {each["id"]: math.dist(each["path"][-1], truths[each["id"]][-1]) for each in predictions}
    with viewing(released / "motion-run") as client:
        assert listed(client, order="worst") == sorted(errors, key=errors.get, reverse=True)
        by_ade = [float(each) for each in found(r">ade ([\d.]+)<", page_of(client, "/", order="best", metric="ade"))]
    assert len(by_ade) == len(errors)
    assert by_ade == sorted(by_ade)
