"""Results as other tools write them. The questions are small enough to score on paper."""

import csv
import datetime
import json
import shutil
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scenegauge
from scenegauge import InputError, ScenegaugeError
from scenegauge.formats.tables.spreadsheet import as_cell, from_cell
from tests.suites.indoor.helpers import lines, write_lines

COUNT = "How many {}(s) are in this room?"
SIDE = "If I am standing by the bed and facing the tv, is the lamp to the left or the right of the tv?"
# Ids have gaps, so that they are no row numbers. The first and the third ask the same of two rooms.
ASKED = [
    (0, "41069025", COUNT.format("table"), None, "4", "4"),
    (1, "41069025", COUNT.format("chair"), None, "2", "1"),
    (3, "41069043", COUNT.format("table"), None, "2", "2"),
    (4, "41069043", COUNT.format("sofa"), None, "3", "3"),
    (7, "scene0011_00", SIDE, ["A. left", "B. right"], "B", "B"),
    (9, "scene0012_00", SIDE, ["A. right", "B. left"], "A", "B"),
]
DOCS = [
    {
        "id": name,
        "dataset": "scans",
        "scene_name": scene,
        "question_type": "object_rel_direction_easy" if options else "object_counting",
        "question": question,
        "options": options,
        "ground_truth": truth,
    }
    for name, scene, question, options, truth, _ in ASKED
]
REPLIES = [each[-1] for each in ASKED]
# Counting: three right, and one off by half, which earns a tenth. Direction: one of two.
RIGHT = (100 * 3.1 / 4 + 50) / 2


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    scenegauge.import_benchmark(write_lines(folder / "test.jsonl", DOCS), folder / "bench")
    return folder / "bench"


def figure(bench, path, **options):
    return scenegauge.score(bench, path, **options).metrics["score"].value


def prompt(doc):
    options = ["Options:", *doc["options"]] if doc["options"] else []
    return "\n".join(["These are frames of a video.", doc["question"], *options, "Answer with A) or B), or a number."])


def each_row(make):
    return [make(k, doc, reply) for k, (doc, reply) in enumerate(zip(DOCS, REPLIES, strict=True))]


def samples_of(**more):
    return each_row(lambda k, doc, reply: {"doc_id": k, "doc": doc, "resps": [[reply]], **more})


def numbered():
    return each_row(
        lambda k, doc, reply: {
            "doc_id": k,
            "input": prompt(doc),
            "target": doc["ground_truth"],
            "filtered_resps": [reply],
        }
    )


def frame():
    """As VLMEvalKit has it."""
    return pd.DataFrame(
        each_row(
            lambda k, doc, reply: {
                "index": k,
                "video": f"scans/{doc['scene_name']}.mp4",
                "question": doc["question"],
                "candidates": str(doc["options"]) if doc["options"] else None,
                "answer": doc["ground_truth"],
                "prediction": reply,
            }
        )
    )


def video_r1():
    return each_row(
        lambda k, doc, reply: {
            "problem_id": doc["id"],
            "problem": doc["question"],
            "options": doc["options"],
            "solution": f"<answer>{doc['ground_truth']}</answer>",
            "path": f"./scans/{doc['scene_name']}.mp4",
            "output": f"<think>There are 17 frames.</think><answer>{reply}</answer>",
            "prediction": reply,
        }
    )


def as_json(value, **options):
    return lambda path: path.write_text(json.dumps(value, **options))


def plain(id_field, reply_field):
    return each_row(lambda k, doc, reply: {id_field: doc["id"], reply_field: reply})


def messy_workbook(path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "none"])
    sheet = book.create_sheet("ALL")
    for row in (["Results of run 3"], [], ["Question ID", "Scene", "A", "B", "Answer", "Prediction"]):
        sheet.append(row)
    for doc, reply in zip(DOCS, REPLIES, strict=True):
        texts = [option[3:] for option in doc["options"] or ()] or [None, None]
        cells = [doc["scene_name"], *texts, doc["ground_truth"], reply]
        sheet.append([float(doc["id"]), *(float(each) if str(each).isdigit() else each for each in cells)])
        sheet.append([])
    book.save(path)


LAYOUTS = {
    "log.json": as_json({"args": {}, "model_configs": {}, "logs": samples_of(), "time": "0101"}, indent=4),
    "one_line.json": as_json({"args": {}, "logs": samples_of()}),
    "by_hand.json": lambda path: path.write_text('{"results": [\n' + ",\n".join(map(json.dumps, video_r1())) + "]}"),
    "video_r1.json": as_json({"results": video_r1(), "final_acc": [{"mean_acc": 0.5}]}, indent=2),
    "numbered.jsonl": lambda path: write_lines(path, numbered()),
    "from_one.jsonl": lambda path: write_lines(path, [each | {"doc_id": each["doc_id"] + 1} for each in numbered()]),
    "kit.xlsx": lambda path: frame().to_excel(path, index=False),
    "kit.tsv": lambda path: frame().to_csv(path, sep="\t", index=False),
    "kit.json": lambda path: frame().to_json(path, orient="records"),
    "columns.json": lambda path: frame().to_json(path),
    "split.json": lambda path: frame().to_json(path, orient="split"),
    "index_is_id.csv": lambda path: frame().assign(index=[doc["id"] for doc in DOCS]).to_csv(path),
    "renumbered.csv": lambda path: frame()[::-1].assign(index=range(6)).to_csv(path, index=False),
    "excel.csv": lambda path: frame().to_csv(path, sep=";", encoding="utf-8-sig", lineterminator="\r\n"),
    "spaced.csv": lambda path: path.write_text(
        "Run 3\n\nid, response\n" + "".join(f"{each[0]}.0, {each[-1]}\n,\n" for each in ASKED)
    ),
    "messy.xlsx": messy_workbook,
    "llava.jsonl": lambda path: write_lines(path, plain("question_id", "text")),
    "vqa.json": as_json(plain("question_id", "answer")),
    "by_id.json": as_json({each[0]: each[-1] for each in ASKED}),
    "records_by_id.json": as_json({each[0]: {"model_output": each[-1]} for each in ASKED}),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_figure(name, bench, tmp_path):
    LAYOUTS[name](tmp_path / name)
    report = scenegauge.score(bench, tmp_path / name, rules="published")
    assert report.metrics["score"].value == pytest.approx(RIGHT)
    assert (report.statuses["ok"], report.partial, report.model) == (6, False, name.partition(".")[0])


def test_the_logs_of_the_official_tool(samples, tmp_path):
    logs = samples.parent / "cases/logs"
    scenegauge.import_benchmark(logs / "questions.jsonl", tmp_path / "four")
    report = scenegauge.score(tmp_path / "four", logs / "vsibench.json", rules="published")
    assert (report.metrics["score"].value, report.model) == (pytest.approx(27.5), "m")
    whole = tmp_path / "whole"
    scenegauge.import_benchmark(samples / "indoor/vsibench_questions.json.gz", whole)
    report = scenegauge.score(whole, logs / "partial_samples.jsonl", rules="published", answered_only=True)
    assert (report.metrics["score"].value, report.n) == (pytest.approx(27.5), 4)
    assert report.partial and not report.paper.compares
    with pytest.raises(InputError, match=r"samples.jsonl:1: its question is not .* id '0' .*camera move"):
        scenegauge.score(whole, logs / "other_questions_samples.jsonl")


@pytest.mark.parametrize(
    "stated",
    [
        {"question": f"<video>  {SIDE.upper().replace(' ', '  ')}\\n(A) left; (B) right."},
        {"prompt": [{"role": "user", "content": [{"type": "text", "text": prompt(DOCS[4])}]}]},
        {"question": SIDE, "prompt": "cot-v2", "options": "['A. left' 'B. right']"},
        {"options": {"A": "left", "B": "right"}, "video": "scene0011_00"},
        {"video_path": "C:\\data\\scene0011_00_32frames.mp4", "path": "out/7.txt"},
        *({"ground_truth": truth} for truth in ("B", "(b)", "right", "B. right", ["B"], "nan")),
        {"ground_truth": "B", "answer": "A"},
        *({"id": 3, "answer": truth} for truth in (2, 2.0, "2.0", "2,0")),
        {"id": 3, "ground_truth": "2", "options": ["A. 2", "B. 5"], "mc_answer": "A"},
        {"prompt": "templates/cot.txt"},
        {"id": "3.0", "scene": "41069043.0"},
    ],
    ids=str,
)
def test_true_statements_pass_however_they_are_spelt(stated, bench, tmp_path):
    path = write_lines(tmp_path / "p.jsonl", [{"id": 7, "response": "B"} | stated])
    assert scenegauge.score(bench, path, answered_only=True).n == 1


@pytest.mark.parametrize(
    ("stated", "what"),
    [
        ({"question": SIDE.replace("lamp", "sink")}, "question is"),
        ({"prompt": prompt(DOCS[0])}, "question is"),
        ({"prompt": prompt(DOCS[5])}, "options are"),
        ({"options": ["right", "left"]}, "options are"),
        ({"options": "['A. left', 'B. right', 'C. back']"}, "options are"),
        ({"A": "right", "B": "left"}, "options are"),
        ({"scene_name": "scene0011_01"}, "scene is"),
        ({"path": "scans/scene0012_00.mp4"}, "scene is"),
        ({"id": 3, "scene": 41069025}, "scene is"),
        *(({"answer": truth}, "truth is") for truth in ("A", "left", 2)),
        ({"id": 3, "gt": 2.1}, "truth is"),
    ],
    ids=str,
)
def test_a_false_statement_is_refused_by_its_line(stated, what, bench, tmp_path):
    rows = [{"id": 0, "response": "4"}, {"id": 7, "response": "B"} | stated, {"id": 1, "response": "2", "gt": 9}]
    with pytest.raises(InputError, match=f"p.jsonl:2: its {what} not the benchmark's"):
        scenegauge.score(bench, write_lines(tmp_path / "p.jsonl", rows))


def without(rows, *names):
    return [{name: value for name, value in row.items() if name not in names} for row in rows]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (without(numbered(), "input"), "doc_id may be only a row number, and no question.*id_field=doc_id"),
        # The first of a subset, whose question the benchmark's first item also asks.
        ([numbered()[2] | {"doc_id": 0}], "its truth is not the benchmark's: for doc_id 0"),
        (without([numbered()[2] | {"doc_id": 0}], "target"), "fit other items as well"),
        ([each | {"doc_id": k} for k, each in enumerate(numbered()[::-1])], ":1: its question is not"),
        ([{"id": 0, "question_id": 3, "response": "2"}], "id and question_id name different items"),
        ([{"0": "4", "1": "2"}], "key may be only a row number"),
        ([{"response": "2"}], "it has no id"),
    ],
)
def test_a_reply_is_never_scored_against_an_item_that_may_not_be_its_own(rows, cause, bench, tmp_path):
    with pytest.raises(InputError, match=cause):
        scenegauge.score(bench, write_lines(tmp_path / "p.jsonl", rows), answered_only=True)


@pytest.mark.parametrize(
    ("row", "cause", "settings"),
    [
        ({"n": 0, "response": "4"}, "id_field=NAME", {"id_field": "n"}),
        ({"index": 0, "prediction": "4"}, "id_field=index", {"id_field": "index"}),
        ({"id": 0, "Said It": "4"}, "fields are id, said_it.*accepts.*VLMEvalKit", {"reply_field": "Said It"}),
        ({"id": 0, "output": {"text": "4"}}, "as in output.text", {"reply_field": "output.text"}),
        ({"id": 0, "output": "4", "reply": "9"}, "output and reply may each", {"reply_field": "output"}),
        ({"id": 0, "question": COUNT.format("table"), "answer": 4}, "may be the truth", {"reply_field": "answer"}),
        ({"id": 0, "answer": 4, "said": "4"}, "may be the truth", {"reply_field": "said"}),
        ({"id": 0, "response": "4", "answer": "A"}, "ignore_fields=answer", {"ignore_fields": "answer"}),
    ],
)
def test_an_unclear_field_gets_an_error_whose_cure_works(row, cause, settings, bench, tmp_path):
    path = write_lines(tmp_path / "p.jsonl", [row])
    with pytest.raises(InputError, match=cause):
        scenegauge.score(bench, path)
    assert figure(bench, path, settings=settings, answered_only=True) == 100


@pytest.mark.parametrize("setting", ["id_field", "reply_field", "ignore_fields", "sheet"])
def test_a_setting_that_nothing_uses_is_refused(setting, bench, tmp_path):
    scenegauge.run(bench, "baseline:oracle", tmp_path / "run")
    for path in (tmp_path / "run", tmp_path / "run/predictions.jsonl"):
        with pytest.raises(InputError, match=r"no effect|no field other"):
            scenegauge.score(bench, path, settings={setting: "other"})


def test_a_folder_stands_for_its_predictions(bench, tmp_path):
    write_lines(tmp_path / "predictions.jsonl", plain("id", "response"))
    assert figure(bench, tmp_path) == pytest.approx(RIGHT)


def test_the_answers_and_the_questions_are_not_taken_for_replies(bench, tmp_path):
    first_failed = [{"id": 0, "answer": 4, "error": "busy"}, {"id": 1, "answer": 2, "response": "9"}]
    for path in (write_lines(tmp_path / "p.jsonl", first_failed), bench / "answers.jsonl", bench.parent / "test.jsonl"):
        with pytest.raises(InputError, match="reply_field"):
            scenegauge.score(bench, path)


@pytest.mark.parametrize("content", [b"\x89PNG\r\n\x1a\n\0\0\xff", b"Dear all,\nsee below.", b"x,y\n1,2", b"[1]"])
def test_an_unknown_file_is_told_what_is_accepted(content, bench, released, tmp_path):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=r"accepts.*lmms-eval.*Video-R1.*xlsx, TSV or CSV"):
        scenegauge.score(bench, tmp_path / "file")
    with pytest.raises(InputError, match=r"accepts.*predictions.jsonl.*\.npy"):
        scenegauge.score(released / "motion-bench", tmp_path / "file")


def test_failures_count_against_the_model_even_among_the_answered(bench, tmp_path):
    replies = ["Failed to obtain answer via API. 4 tries", "NA", None, "3"]
    frame()[:4].assign(prediction=replies).to_excel(tmp_path / "kit.xlsx", index=False)
    report = scenegauge.score(bench, tmp_path / "kit.xlsx", answered_only=True)
    assert {name: n for name, n in report.statuses.items() if n} == {"failed": 1, "unreadable": 2, "ok": 1}
    assert (report.metrics["score"].value, report.n, report.partial) == (25, 4, True)
    assert "answered" in report.paper.differences["items"]
    assert any("--answered-only" in note and "2 with no prediction" in note for note in report.notes)
    whole = scenegauge.score(bench, tmp_path / "kit.xlsx")
    assert (whole.metrics["score"].value, whole.partial) == (12.5, False)
    assert any("--answered-only leaves them out" in note for note in whole.notes)


@pytest.mark.parametrize("suite", ["motion", "grounding", "driving"])
def test_an_interrupted_run_of_any_suite_is_scored_on_what_it_answered(suite, released):
    run = released / f"{suite}-run"
    first = (run / "predictions.jsonl").read_text().splitlines(keepends=True)[0]
    (run / "predictions.jsonl").write_text(first + '{"id": "half a li')
    assert scenegauge.score(released / f"{suite}-bench", run).statuses["missing"] > 0
    report = scenegauge.score(released / f"{suite}-bench", run, answered_only=True)
    assert (report.n, report.statuses["missing"], report.partial) == (1, 0, True)


MODEL = """
import itertools
replies = itertools.cycle(["A", "", "-3", "B", "=2", " 2", "'=1", 'It is\\r\\n"2", I think', "C", "NA"])
def answer(prompt): return next(replies) if len(prompt) % 7 else 1 / 0
"""


@pytest.mark.parametrize(
    "options", [{"control": "rotated-options"}, {"rules": "published", "limit": 40}], ids=["rotated", "published"]
)
def test_our_own_table_scores_as_its_run_does(options, paper_bench, tmp_path):
    (tmp_path / "m.py").write_text(MODEL)
    scenegauge.run(paper_bench, f"py:{tmp_path}/m.py", tmp_path / "run", workers=1, **options)
    made = lines(tmp_path / "run/predictions.jsonl")
    made[0] |= {"status": "cut_off", "response": "x" * 140_000}  # longer than `csv` takes by default
    write_lines(tmp_path / "run/predictions.jsonl", made[:-2])
    scenegauge.export(tmp_path / "run", "csv", tmp_path / "table.csv")
    ours, theirs = (scenegauge.score(paper_bench, tmp_path / name) for name in ("run", "table.csv"))
    assert all(ours.statuses[name] for name in ("ok", "failed", "unreadable", "missing", "cut_off"))
    for name in ("metrics", "groups", "statuses", "n", "partial", "rules", "model"):
        assert getattr(theirs, name) == getattr(ours, name)


def test_an_earlier_table_of_rotated_options_is_refused(bench, tmp_path):
    header = "id,scene,task,split,question,answer,response,reading,status,score"
    (tmp_path / "old.csv").write_text(f"{header}\n7,scene0011_00,t,test,,B,A,B,ok,100\n")
    with pytest.raises(InputError, match=r"old.csv:2: .* export it again"):
        scenegauge.score(bench, tmp_path / "old.csv")


@given(st.text("'=+-@ \t\na1"))
def test_the_apostrophe_of_a_formula_comes_off_again(text):
    assert from_cell(as_cell(text)) == text


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in [["id", "prediction"], *rows]:
            sheet.append(row)
    book.save(path)
    return path


def test_of_several_sheets_one_must_be_chosen(bench, tmp_path):
    path = workbook(tmp_path / "two.xlsx", small=[[0, 40]], large=[[0, 4]])
    with pytest.raises(InputError, match=r"several sheets that fit \(small, large\)"):
        scenegauge.score(bench, path)
    assert figure(bench, path, settings={"sheet": "large"}, answered_only=True) == 100
    with pytest.raises(InputError, match="no sheet 'lage'"):
        scenegauge.score(bench, path, settings={"sheet": "lage"})


def test_what_a_spreadsheet_did_to_a_reply_is_said(bench, tmp_path):
    cut = workbook(tmp_path / "cut.xlsx", results=[[0, ("Let me look again. " * 2000)[:32767]]])
    report = scenegauge.score(bench, cut, answered_only=True)
    assert report.statuses["cut_off"] == 1 and any("32,767" in note for note in report.notes)
    with pytest.raises(InputError, match=r"sheet results, row 2: .* a date"):
        scenegauge.score(bench, workbook(tmp_path / "date.xlsx", results=[[0, datetime.date(2026, 3, 4)]]))
    (tmp_path / "comma.csv").write_text("id;prediction\n0;4,1\n")
    assert figure(bench, tmp_path / "comma.csv", rules="published", answered_only=True) == 100


def test_damaged_and_oversized_tables_are_refused(bench, tmp_path):
    good = workbook(tmp_path / "good.xlsx", results=[[0, 4]])
    with zipfile.ZipFile(
        shutil.copy(good, tmp_path / "large.xlsx"), "a", zipfile.ZIP_DEFLATED, compresslevel=3
    ) as more:
        more.writestr("xl/padding.xml", bytes(70 << 20))
    with zipfile.ZipFile(tmp_path / "broken.xlsx", "w") as broken:
        broken.writestr("xl/workbook.xml", "<")
    (tmp_path / "short.xlsx").write_bytes(good.read_bytes()[:900])
    (tmp_path / "quote.csv").write_text('id,prediction\n0,4\n1,"two\n3,2\n')
    (tmp_path / "comma.csv").write_text("id,prediction\n0,well, 4\n")
    (tmp_path / "twice.csv").write_text("id,prediction,Prediction\n0,4,3\n")
    usual_limit = csv.field_size_limit()
    for name, cause in {
        "large.xlsx": "expands to 70 MB; the limit is",
        "broken.xlsx": "not a readable xlsx workbook",
        "short.xlsx": "damaged or cut short",
        "quote.csv": "quote.csv:3: a cell's quotes do not match",
        "comma.csv": "comma.csv:2: has 3 cells",
        "twice.csv": "two columns named prediction",
    }.items():
        with pytest.raises(ScenegaugeError, match=cause):
            scenegauge.score(bench, tmp_path / name)
    assert csv.field_size_limit() == usual_limit


def test_the_report_is_named_after_the_model(bench, tmp_path):
    arguments = {"model": "llava_onevision", "model_args": "pretrained=lab/ov-7b,max_frames_num=32"}
    as_json({"args": arguments, "logs": samples_of()})(tmp_path / "vsibench.json")
    (tmp_path / "Qwen2.5").mkdir()
    named = {
        tmp_path / "vsibench.json": "lab/ov-7b",
        write_lines(tmp_path / "Qwen2.5/20260101_120000_samples_vsibench.jsonl", samples_of()): "Qwen2.5",
        write_lines(tmp_path / "Qwen2.5/predictions.jsonl", samples_of()): "Qwen2.5/predictions",
        write_lines(tmp_path / "Qwen2.5-7B.jsonl", samples_of()): "Qwen2.5-7B",
        write_lines(tmp_path / "p.jsonl", samples_of(model_id="llava")): "llava",
    }
    assert {path: scenegauge.score(bench, path).model for path in named} == named


@pytest.mark.parametrize("content", [{"name": "x", "version": "1"}, [{"x": 1}]])
def test_any_other_json_is_told_what_is_accepted(bench, tmp_path, content):
    path = tmp_path / "other.json"
    path.write_text(json.dumps(content))
    with pytest.raises(InputError, match="suite accepts"):
        scenegauge.score(bench, path)
