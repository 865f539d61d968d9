import gzip
import json
import shutil

import numpy as np
import pytest
from scipy import stats

import scenegauge
from scenegauge.benchmark.statistics import Tally, _tail
from tests.pipeline.helpers import contents
from tests.suites.indoor.helpers import lines, write_lines


@pytest.fixture(scope="module")
def right(paper_bench):
    return [{"id": each["id"], "response": str(each["answer"])} for each in lines(paper_bench / "answers.jsonl")]


def test_every_status_but_ok_counts_against_the_model_and_is_counted_apart(paper_bench, right, tmp_path):
    task = [dict(each) for each in right if ":room_size_estimation:" in each["id"]]
    task[0] |= {"status": "failed"}
    task[1] |= {"status": "refused"}
    task[2] |= {"status": "cut_off"}
    task[3] |= {"response": "spacious"}
    others = [each for each in right if ":room_size_estimation:" not in each["id"]]
    report = scenegauge.score(paper_bench, write_lines(tmp_path / "p.jsonl", others + task[:5]))
    assert report.statuses == {
        "ok": len(others) + 1,
        "cut_off": 1,
        "refused": 1,
        "failed": 1,
        "unreadable": 1,
        "missing": 1,
    }
    assert report.groups["room_size_estimation"]["score"].value == pytest.approx(100 * 2 / 6)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (None, "p.jsonl:3: a second prediction for the id"),
        ('{"id": "nobody", "response": "A"}', "p.jsonl:3: no item .* has the id 'nobody'"),
        ('{"id": "x", "prediction": "A"}', "p.jsonl:3: the prediction has none of this suite's fields"),
        ('{"id": "x", "response": "A", "status": "fine"}', "p.jsonl:3: field status"),
        ('{"id": ', "p.jsonl:3: not valid JSON"),
        ("[" * 5000, "p.jsonl:3: JSON is nested more than 64"),
    ],
)
def test_bad_predictions_are_refused_by_file_line_and_cause(line, cause, paper_bench, right, tmp_path):
    path = write_lines(tmp_path / "p.jsonl", right[:2])
    path.write_text(path.read_text() + (line or json.dumps(right[0])) + "\n")
    with pytest.raises(scenegauge.InputError, match=cause):
        scenegauge.score(paper_bench, path)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
        lambda text: json.dumps([json.loads(line) for line in text.splitlines()], indent=2).encode(),
    ],
)
def test_predictions_read_alike_however_they_were_saved(save, paper_bench, right, tmp_path):
    (tmp_path / "saved").write_bytes(save(write_lines(tmp_path / "p.jsonl", right).read_text()))
    assert scenegauge.score(paper_bench, tmp_path / "saved").metrics["score"].value == pytest.approx(100)


def test_a_run_is_scored_on_what_it_set_out_to_answer(paper_scenes, tmp_path):
    scenegauge.build("indoor", paper_scenes, tmp_path / "b", tasks="room_size_estimation", split={"test": 0.5})
    for name, options, n, partial in (
        ("a", {}, 3, False),
        ("c", {"limit": 2}, 2, True),
        ("d", {"split": "all"}, 6, True),
    ):
        scenegauge.run(tmp_path / "b", "baseline:oracle", tmp_path / name, **options)
        report = scenegauge.score(tmp_path / "b", tmp_path / name)
        assert (report.n, report.partial, report.statuses["missing"]) == (n, partial, 0)
        assert any("a part of the benchmark" in note for note in report.notes) == (n < 6)


def test_a_run_of_another_build_is_scored_only_where_the_items_are_the_same(paper_scenes, tmp_path):
    both = "room_size_estimation,object_size_comparison"
    for name, options in {
        "a": {"tasks": both},
        "b": {"tasks": both, "seed": 1},
        "c": {"tasks": "room_size_estimation"},
    }.items():
        scenegauge.build("indoor", paper_scenes, tmp_path / name, **options)
    scenegauge.run(tmp_path / "a", "baseline:oracle", tmp_path / "run")
    assert scenegauge.score(tmp_path / "c", tmp_path / "run").n == 6
    with pytest.raises(scenegauge.InputError, match="another benchmark"):
        scenegauge.score(tmp_path / "b", tmp_path / "run")


def test_a_participant_copy_hides_the_truth_and_its_runs_are_scored_by_the_holder(paper_bench, tmp_path):
    scenegauge.export(paper_bench, "participant", tmp_path / "copy")
    files = contents(tmp_path / "copy")
    assert {name.partition("/")[0] for name in files} == {"benchmark.json", "items.jsonl", "media"}
    assert json.loads(files["benchmark.json"])["seed"] is None
    assert not any(each["id"].encode() in files["items.jsonl"] for each in lines(paper_bench / "items.jsonl"))
    (tmp_path / "m.py").write_text("def answer(prompt, images): return 'AB2'[len(prompt) % 3]")
    for name, bench in (("theirs", tmp_path / "copy"), ("ours", paper_bench)):
        scenegauge.run(bench, f"py:{tmp_path}/m.py", tmp_path / name)
    scores = [
        scenegauge.score(paper_bench, path).metrics["score"]
        for path in (tmp_path / "ours", tmp_path / "theirs/predictions.jsonl")
    ]
    assert scores[0].value == pytest.approx(scores[1].value)
    with pytest.raises(scenegauge.InputError, match="participant copy"):
        scenegauge.score(tmp_path / "copy", tmp_path / "theirs")


def test_media_cannot_lie_outside_the_benchmark(paper_bench, tmp_path):
    bench = shutil.copytree(paper_bench, tmp_path / "b")
    write_lines(bench / "items.jsonl", (each | {"media": ["../m.py"]} for each in lines(bench / "items.jsonl")))
    (tmp_path / "m.py").write_text("def answer(images): return 'A'")
    with pytest.raises(scenegauge.InputError, match="leaves the benchmark"):
        scenegauge.run(bench, f"py:{tmp_path}/m.py", tmp_path / "run", tasks="room_size_estimation")


def test_the_report_is_self_contained_and_keeps_a_reply_as_text(paper_bench, tmp_path):
    (tmp_path / "m.py").write_text("def answer(prompt): return '<script>alert(1)</script>'")
    scenegauge.run(paper_bench, f"py:{tmp_path}/m.py", tmp_path / "run", limit=3)
    scenegauge.score(paper_bench, tmp_path / "run")
    page = (tmp_path / "run/report.html").read_text()
    assert "&lt;script&gt;alert(1)" in page
    assert "<script" not in page
    assert page.count(' src="') == page.count(' src="data:image/') > 3


def test_compare_pairs_runs_and_warns_when_they_differ(paper_bench, tmp_path):
    scenegauge.run(paper_bench, "baseline:random", tmp_path / "a")
    scenegauge.run(paper_bench, "baseline:oracle", tmp_path / "b", rules="published")
    scenegauge.run(paper_bench, "baseline:random", tmp_path / "c")
    found = scenegauge.compare([tmp_path / name for name in "abc"])
    gaps = [run.difference.metrics["score"] for run in found.runs[1:]]
    assert gaps[0].value == pytest.approx(100 - scenegauge.score(paper_bench, tmp_path / "a").metrics["score"].value)
    assert 0 < gaps[0].low < gaps[0].value < gaps[0].high
    assert (gaps[1].low, gaps[1].value, gaps[1].high) == (0, 0, 0)
    assert len(found.warnings) == 1
    assert "rules" in found.warnings[0]


def interval(means, items_each):
    tally = Tally()
    for scene, mean in enumerate(means):
        for _ in range(items_each):
            tally.add(str(scene), "", (), {"x": mean})
    return tally.estimates(lambda strata: dict.fromkeys(strata, 1.0)).metrics["x"]


def test_intervals_from_few_scenes_hold_the_true_mean():
    found = [interval(means.tolist(), 1) for means in np.random.default_rng(0).normal(size=(600, 8))]
    assert 0.925 < np.mean([each.low <= 0 <= each.high for each in found]) < 0.975


@pytest.mark.parametrize("places", [5, 6, 7, 50, 289, 10_000])
def test_the_tails_of_an_interval_follow_students_t(places):
    widened = np.sqrt(places / (places - 1)) * stats.t.ppf(0.025, places - 1)
    assert _tail(places) == pytest.approx(stats.norm.cdf(widened), rel=1e-10)


def test_intervals_come_from_scenes_not_items():
    means = np.random.default_rng(0).normal(size=200).tolist()
    once, repeated = interval(means, 1), interval(means, 50)
    assert once.high - once.low == pytest.approx(2 * 1.96 * np.std(means) / np.sqrt(200), rel=0.1)
    assert (repeated.low, repeated.high, repeated.n) == (pytest.approx(once.low), pytest.approx(once.high), 10_000)
    assert [interval(means[:count], 100).low is None for count in (4, 5)] == [True, False]
