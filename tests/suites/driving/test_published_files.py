import json

import numpy as np
import pytest

import scenegauge
from scenegauge.core.errors import InputError
from scenegauge.formats.media.images import write_image
from scenegauge.questions.reading import read_choice
from scenegauge.suites.driving.published import published_choice
from tests.suites.driving.helpers import lines


def test_the_parser_cases_under_each_set_of_rules(expected):
    for case in expected["parser_cases"]:
        options = [str(text) for text in case["options"].values()]
        assert (published_choice(case["response"], options) or "") == case["reference"], case
        assert read_choice(case["response"], options) == case["right"], case


@pytest.fixture
def old_questions(data, tmp_path):
    scenegauge.import_benchmark(data / "metavqa/static_questions.json", tmp_path / "bench")
    return json.loads((data / "metavqa/static_questions.json").read_text())


def respond(path, records):
    path.write_text(json.dumps({name: record | {"model_response": "B"} for name, record in records}))
    return path


@pytest.mark.parametrize("rules", ["published", "corrected"])
def test_the_statistics_file_from_merged_responses(old_questions, expected, tmp_path, rules):
    records = list(old_questions.items())
    files = [respond(tmp_path / "a.json", records[:9]), respond(tmp_path / "b.json", records[9:])]
    report = scenegauge.score(tmp_path / "bench", files, rules=rules)
    assert report.details["statistics"] == expected["scorer"]
    assert report.metrics["accuracy"].value == report.groups["domain/sim"]["accuracy"].value == pytest.approx(11 / 27)
    assert report.groups["group/embodied"]["accuracy"].value == 0.5
    assert list(report.paper.differences) == (["items"] if rules == "published" else ["items", "scorer"])
    with pytest.raises(InputError, match=r"record 0.*also in"):
        scenegauge.score(tmp_path / "bench", [files[0], respond(tmp_path / "c.json", records[:1])])


def test_a_missing_response_is_wrong(old_questions, tmp_path):
    easy = respond(tmp_path / "a.json", [pair for pair in old_questions.items() if pair[1]["answer"] == "B"])
    report = scenegauge.score(tmp_path / "bench", easy, rules="published")
    assert report.metrics["accuracy"].value == pytest.approx(11 / 27) and report.statuses["missing"] == 17


def test_old_files_have_their_options_in_the_text(old_questions, tmp_path):
    items = {item["id"]: item for item in lines(tmp_path / "bench/items.jsonl")}
    assert items["2"]["options"] == ["Very close", "Close", "Medium", "Far"] and items["23"]["options"] is None
    assert all(items[name]["question"] == record["question"] for name, record in old_questions.items())


RECORD = {
    "question": "Which? (A) 7; (B) 12.",
    "answer": "B",
    "explanation": "",
    "type": "grounding",
    "objects": [],
    "world": ["/elsewhere/scene-0001_0_39/0_0"],
    "obs": ["/elsewhere/obs/0.png"],
    "options": {"A": 7, "B": 12},
    "domain": "real",
}
PAIR = """
def load_model():
    return "model", None, None

def inference(model, processor, tokenizer, prompt, rgb):
    assert (model, prompt, rgb.shape, rgb[0, 0].tolist()) == ("model", "Which? (A) 7; (B) 12.", (9, 16, 3), [200, 0, 0])
    return "(B) 12"
"""


def test_an_imported_question_is_sent_as_it_is_to_a_load_model_and_inference_pair(tmp_path):
    write_image(tmp_path / "set/obs/0.png", np.tile(np.uint8([200, 0, 0]), (9, 16, 1)))
    (tmp_path / "set/data.json").write_text(json.dumps({"5": RECORD}))
    (tmp_path / "pair.py").write_text(PAIR)
    scenegauge.import_benchmark(tmp_path / "set", tmp_path / "bench")
    scenegauge.run(tmp_path / "bench", f"py:{tmp_path / 'pair.py'}", tmp_path / "run")
    scenegauge.export(tmp_path / "run", "metavqa", tmp_path / "merged")
    scenegauge.export(tmp_path / "run", "metavqa-stats", tmp_path / "stats.json")
    merged = json.loads((tmp_path / "merged/data.json").read_text())
    assert merged == {"5": RECORD | {"obs": ["obs/0.png"], "model_response": "(B) 12", "final_choice": "B"}}
    assert json.loads((tmp_path / "stats.json").read_text())["real_correct"] == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [({"answer": "C"}, "'C' is not the letter"), ({"domain": "moon"}, "domain"), ({"obs": []}, "no image")],
)
def test_a_bad_record_is_named(tmp_path, change, message):
    (tmp_path / "q.json").write_text(json.dumps({"0": RECORD, "1": RECORD | change}))
    with pytest.raises(InputError, match=f"record 1: .*{message}"):
        scenegauge.import_benchmark(tmp_path / "q.json", tmp_path / "bench")


def imported(folder, records):
    folder.mkdir()
    (folder / "data.json").write_text(json.dumps(records))
    scenegauge.import_benchmark(folder, folder / "bench", rules="published")
    return folder / "bench"


@pytest.mark.slow
def test_only_a_file_of_the_test_sets_size_compares_with_the_paper(tmp_path):
    for count, differences in ((9375, []), (9374, ["items"])):
        records = {str(number): RECORD for number in range(count)}
        bench = imported(tmp_path / str(count), records)
        report = scenegauge.score(bench, respond(tmp_path / "responses.json", records.items()), workers=1)
        assert list(report.paper.differences) == differences


def test_responses_to_another_file_with_the_same_ids_are_refused(tmp_path):
    bench = imported(tmp_path / "test", {"0": RECORD})
    other = respond(tmp_path / "val.json", [("0", RECORD | {"question": "Which? (A) 12; (B) 7."})])
    with pytest.raises(InputError, match="record 0: its question is not the benchmark's"):
        scenegauge.score(bench, other)
    bare = respond(tmp_path / "bare.json", [("0", {})])
    assert scenegauge.score(bench, bare).metrics["accuracy"].value == 1


def test_an_export_keeps_imported_ids(tmp_path):
    scenegauge.export(imported(tmp_path / "test", {"val_7": RECORD}), "metavqa", tmp_path / "out")
    assert list(json.loads((tmp_path / "out/data.json").read_text())) == ["val_7"]
