"""Any set of questions, as people have it."""

import gzip
import io
import json
import os
import re

import numpy as np
import pandas as pd
import PIL.Image
import pytest

import scenegauge
from scenegauge import InputError, ScenegaugeError
from scenegauge.formats.questions.inline_options import inline_options
from scenegauge.formats.tables.list_cells import list_in
from scenegauge.suites.question_sets import media
from tests.pipeline.helpers import cli, contents
from tests.suites.question_sets import helpers
from tests.suites.question_sets.helpers import Imported, in_base64, photo, put, save, zipped

CHOICE = {"question": "Where is it?", "options": ["left", "right", "None"], "answer": "B"}


def imported(folder, rows, name="set.jsonl", **settings):
    return Imported(save(folder / name, rows), settings=settings)


@pytest.mark.parametrize("name", ["set.json", "set.jsonl", "set.parquet", "set.tsv", "set.csv", "set.xlsx"])
def test_every_format_gives_the_same_benchmark(tmp_path, name):
    question = ' Is "it", or\tit,\n left? '
    rows = [
        {"id": 5, "question": question, "options": ["it's", "b, c"], "answer": "b, c", "image": in_base64(photo(0))},
        {"id": 6, "question": "How far, in meters?", "options": None, "answer": "2.5", "image": "pics/a.jpg"},
        {"id": 7, "question": "What is it?", "options": None, "answer": "NA", "image": "5"},
    ]
    put(tmp_path / "pics/a.jpg", photo(1))
    bench = imported(tmp_path, rows, name)
    assert bench.column("id") == ["5", "6", "7"]
    assert (bench.items[0]["question"], bench.items[0]["options"]) == (question, ["it's", "b, c"])
    assert (bench.answers, bench.column("unit")) == (["B", 2.5, "NA"], [None, "m", None])
    assert [(bench.folder / each).read_bytes() for (each,) in bench.column("media")] == [photo(0), photo(1), photo(0)]
    first, second, third = bench.column("scene")
    assert first == third != second
    assert bench.score(["(B)", "250 cm", "na."]).metrics["score"].value == 100
    assert contents(Imported(tmp_path / name, tmp_path / "again").folder) == contents(bench.folder)


@pytest.mark.parametrize(
    "whole",
    [
        {"version": 1, "questions": [CHOICE | {"id": "k"}]},
        {"k": CHOICE},
        CHOICE | {"id": "k"},
        {name: {"0": value} for name, value in (CHOICE | {"id": "k"}).items()},
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_json_objects_that_hold_questions(tmp_path, whole, indent):
    bench = Imported(put(tmp_path / "set.json.gz", gzip.compress(json.dumps(whole, indent=indent).encode())))
    assert (bench.column("id"), bench.answers) == (["k"], ["B"])


@pytest.mark.parametrize(
    "cells",
    [
        {"options": ["left", "right"]},
        {"Choices": ["(A) left", "(B) right"]},
        {"options": ["A. left", "B. right", None]},
        {"options": "['left', \"right\"]"},
        {"options": "['left'\n 'right']"},
        {"options": "A. left\nB. right"},
        {"options": "(A) left; (B) right"},
        {"options": "left\nright"},
        {"options": {"B": "right", "A": "left"}},
        {"options": '{"A": "left", "B": "right"}'},
        {"choices": {"label": ["A", "B"], "text": ["left", "right"]}},
        {"choices": [{"label": "B", "text": "right"}, {"label": "A", "text": "left"}]},
        {"A": "left", "B": "right", "C": None, "x": 3},
        {"Option A": "left", "Option B": "right"},
        {"choice_1": "left", "choice_2": "right"},
        {"option0": "left", "option1": "right"},
        {"question": "Where? A. left B. right"},
        {"question": "Where?\nOptions:\n(A) left\n(B) right\nReply with a letter."},
        {"question": "Where? A. left B. right", "options": ["left", "right"]},
    ],
)
def test_forms_of_options(tmp_path, cells):
    bench = imported(tmp_path, [{"question": "Where?", "answer": "B"} | cells])
    assert (bench.items[0]["options"], bench.answers) == (["left", "right"], ["B"])
    assert bench.items[0]["question"] == cells.get("question", "Where?")
    assert bench.echoed(blind=True)[0].count("left") == 1


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (
            "Which? Options: A: up, then left, B: down, C: Both, D: neither.",
            ["up, then left", "down", "Both", "neither"],
        ),
        ("Go from A to B. Which? A. Point B. B. Point A.", ["Point B.", "Point A."]),
        ("I stand at A. I face B. Where is C?\nA. left\nB. right", ["left", "right"]),
        ("Images A: a hall, B: a door, C: a bed.\nWhich is first?\nA. hall\nB. door", ["hall", "door"]),
        ("Which?\n(A) A is closer\n(B) B is closer", ["A is closer", "B is closer"]),
        ("哪个\uff1fA.左 B.右", ["左", "右"]),
        ("How far? (a) 1.5 m (b) 2 m", ["1.5 m", "2 m"]),
        ("Is it (A) left or (B) right?", ["left", "right"]),
        ("Where? A. left B. right. Please answer with a letter.", ["left", "right"]),
        ("Is object (A) or object (B) closer to the camera?", None),
        ("How far is it from point (A) to point (B) in meters?", None),
        ("Give the distance between point (A) and point (B) in meters.", None),
        ("Is it 9 A.M. in B.C.?", None),
        ("Is point A closer than point B?", None),
        ("Which is nearer, (A) or (B)?", None),
        ("Two points are marked, A and B. Which is closer, A or B.", None),
        ("Start at A. Walk to B. How far did you go?", None),
    ],
)
def test_options_in_a_text(text, options):
    found = inline_options(text)
    assert (found and found.texts) == options


@pytest.mark.parametrize(
    ("answers", "settings", "options"),
    [
        (["B", "(c)", "A."], {}, ["x", "y", "z"]),
        (["B. y", "Z", "<answer>A</answer>"], {}, ["x", "y", "z"]),
        ([1, 2, 0], {"index_base": 0}, ["x", "y", "z"]),
        (["2", 3.0, 1], {"index_base": "1"}, ["x", "y", "z"]),
        ([1, 2, 0], {"index_base": 0}, ["2", "0", "1"]),
        ([0, 1, 2], {"answer_kind": "option"}, [2, 0, 1]),
        ([1, 7, 2], {}, [2, 1, 7]),  # 7 is no index
        (["A", "C", "B"], {"answer_kind": "option"}, ["B", "A", "C"]),
        (["B", "C", "A"], {}, ["B", "A", "none"]),  # C is no option's text
    ],
)
def test_forms_of_answers(tmp_path, answers, settings, options):
    bench = imported(tmp_path, [{"question": "?", "options": options, "answer": each} for each in answers], **settings)
    assert bench.answers == list("BCA")


@pytest.mark.parametrize(
    ("answers", "settings", "options", "message"),
    [
        ([0, 1, 2], {}, ["x", "y", "z"], "index_base=0"),
        ([0, 1, 2], {}, [2, 0, 1], "index_base=0"),
        ([0, 1, 9], {}, [2, 0, 5], "index_base=0"),
        ([0, 0, 1, 2], {"index_base": 1}, ["x", "y", "z"], "fit only index_base=0"),
        ([3, 3, 3, 1], {"index_base": 0}, ["x", "y", "z"], "fit only index_base=1"),
        (["A"], {}, ["B", "A"], "one option's letter and another's text"),
        (["B"], {}, None, "no options were found"),
    ],
)
def test_an_answer_in_doubt_is_never_guessed(tmp_path, answers, settings, options, message):
    with pytest.raises(InputError, match=rf"set\.jsonl.*{message}"):
        imported(tmp_path, [{"question": "?", "options": options, "answer": each} for each in answers], **settings)
    assert not (tmp_path / "set.jsonl-bench").exists()


def test_a_lettered_list_in_the_question_need_not_be_its_options(tmp_path):
    row = {"question": "Steps:\nA. turn\nB. walk\nIn what order?", "options": ["A, B", "B, A"], "answer": "B, A"}
    assert "Options:\nA. A, B\nB. B, A" in imported(tmp_path, [row]).echoed(blind=True)[0]


def test_answers_without_options(tmp_path):
    cases = [
        ("How many chairs?", 3, 3, "count"),
        ("How many degrees?", "-90", -90, "degrees"),
        ("What area, in square meters?", "12.5", 12.5, "m2"),
        ("How wide (cm)?", "12,5", 12.5, "cm"),
        ("How far?", "2 meters", 2, "m"),
        ("Which frames?", "1,2", "1,2", None),
        ("What code?", "007", "007", None),
        ("Is it near?", True, ["yes", "true"], None),
        ("Describe it.", "word " * 20, "", None),
    ]
    bench = imported(tmp_path, [{"question": question, "answer": answer} for question, answer, *_ in cases])
    assert list(zip(bench.answers, bench.column("unit"), strict=True)) == [each[2:] for each in cases]
    assert bench.echoed(blind=True)[4].endswith("Its unit is m.")
    scenegauge.run(bench.folder, "baseline:oracle", tmp_path / "oracle")
    report = scenegauge.score(bench.folder, tmp_path / "oracle")
    assert (report.metrics["score"].value, report.metrics["score"].n, report.published) == (100, 8, None)


def test_a_reply_may_repeat_or_convert_any_unit(tmp_path):
    cases = [("What angle?", "45\u00b0", "About 45 degrees."), ("For how many seconds?", 8, "8 seconds")]
    cases += [("How far?", "3 feet", "36 inches"), ("How far, in feet?", 10, "3 m")]
    bench = imported(tmp_path, [{"question": question, "answer": answer} for question, answer, _ in cases])
    assert bench.score([reply for *_, reply in cases]).metrics["score"].value == 100


def test_options_in_other_words_or_in_a_hint_turn_with_their_column(tmp_path):
    row = {"question": "Where? (A) to the left (B) to the right", "options": ["left", "right"], "answer": "A"}
    bench = imported(tmp_path, [row, row | {"question": "Where?", "hint": "Choices: A. left B. right"}])
    first, second = bench.echoed(blind=True, control="rotated-options")
    assert first.startswith("Where? (A) to the right (B) to the left\nReply")
    assert second.startswith("Choices: A. right B. left\nWhere?\nOptions:\nA. right")


def test_a_base_chooses_the_column_of_indices(tmp_path):
    row = {"question": "?", "options": [1, 2, 3], "answer": "2", "answer_idx": 1}
    assert imported(tmp_path, [row], index_base=0).answers == ["B"]


def test_ids_that_tasks_share(tmp_path):
    bench = imported(tmp_path, [CHOICE | {"id": n, "task": task} for n, task in ("1a", "1b", "2a", "2a")])
    assert (bench.column("id"), list(bench.result.failures)) == (["a:1", "b:1", "2"], ["set.jsonl, line 4"])


def test_odd_lines_cost_at_most_themselves(tmp_path):
    tsv = Imported(put(tmp_path / "a.tsv", 'question\tanswer\n"Left" means what?\tport\nHow many?\t2\n'))
    assert tsv.column("question") == ['"Left" means what?', "How many?"]
    cut = Imported(put(tmp_path / "a.jsonl", '{"question": "?", "answer":\n' + json.dumps(CHOICE)))
    assert (cut.answers, list(cut.result.failures)) == (["B"], ["a.jsonl, line 1"])


def test_tables_in_different_folders_keep_their_own_images(tmp_path):
    for split in ("test", "train", "val"):
        save(tmp_path / f"set/{split}/qa.jsonl", [CHOICE | {"image": "0.png"}])
    put(tmp_path / "set/test/images/0.png", photo(0, "PNG"))
    zipped(tmp_path / "set/train/images.zip", {"0.png": photo(1, "PNG")})
    bench = Imported(tmp_path / "set")
    assert [(bench.folder / name).read_bytes() for (name,) in bench.column("media")] == [
        photo(n, "PNG") for n in (0, 1)
    ]
    assert list(bench.result.failures) == ["val/qa.jsonl, record 1"]


def test_a_namesake_outside_the_stated_folder_is_not_taken(tmp_path):
    for n in range(4):
        put(tmp_path / f"{n}.jpg", photo(9))
    for n in range(3):
        put(tmp_path / f"data/marked/{n}.jpg", photo(n))
    bench = imported(tmp_path, [CHOICE | {"image": f"marked/{n}.jpg"} for n in range(4)])
    assert [(bench.folder / name).read_bytes() for (name,) in bench.column("media")] == list(map(photo, range(3)))


def test_bad_rows_are_named_and_counted_and_the_others_go_on(tmp_path):
    good = CHOICE | {"image": "a.jpg"}
    marker = tmp_path / "evaluated"
    rows = [
        good,
        good | {"answer": "D"},
        good | {"answer": "A. right"},
        {"question": "?", "image": "a.jpg"},
        good | {"question": None},
        good | {"image": "cut.jpg"},
        good | {"image": in_base64(b"no picture" * 9)},
        good | {"image": "absent.jpg"},
        good | {"image": None},
        good | {"options": f"[open({str(marker)!r}, 'w'), 'b']"},
        good | {"image": f"[open({str(marker)!r}, 'w')]"},
        good | {"options": ["a", None, "c"]},
        good | {"question": "Where? A. right B. left C. None"},
        good | {"id": 0},
        good,
    ]
    put(tmp_path / "a.jpg", photo(0))
    put(tmp_path / "cut.jpg", photo(1)[:-300])
    text = "".join(json.dumps({"id": n} | row) + "\n" for n, row in enumerate(rows))
    put(tmp_path / "set.jsonl", text + '{"id": 20, "quest\n[1]\n')
    done = cli("import", tmp_path / "set.jsonl", "-o", tmp_path / "bench", "--json")
    result = json.loads(done.stdout)
    assert done.returncode == 1 and "Traceback" not in done.stderr and not marker.exists()
    assert list(result["failures"]) == [f"set.jsonl, line {n}" for n in (*range(2, 15), 16, 17)]
    assert result["counts"]["left_out"] == {
        "answer_not_an_option": 2,
        "missing_cell": 2,
        "broken_media": 3,
        "missing_media": 2,
        "bad_options": 3,
        "repeated_id": 1,
        "unreadable_row": 2,
    }
    bench = Imported(tmp_path / "set.jsonl", tmp_path / "bench")
    assert bench.column("id") == ["0", "14"]
    assert sum(bench.manifest["skipped"]["all"].values()) == 15
    assert [name for name in contents(bench.folder) if name.startswith("media")] == ["media/a.jpg"]
    assert "15 rows" in bench.score("BB").paper.differences["items"]


def test_a_missing_column_is_named_and_can_be_given(tmp_path):
    source = save(tmp_path / "set.csv", [{"question": "Where?", "key": "left", "foto": "a.png"}])
    with pytest.raises(InputError, match=r"set\.csv: header: has no column for the answer.*key, foto.*answer_field"):
        Imported(source)
    with pytest.raises(InputError, match="has no column fotos"):
        Imported(source, settings={"answer_field": "key", "media_field": "fotos"})
    bench = Imported(source, settings={"answer_field": "Key", "media_field": "foto"})
    assert (bench.answers, bench.column("media")) == (["left"], [["media/a.png"]])


def test_a_row_keeps_its_number_and_its_image_serves_others_when_it_is_lost(tmp_path):
    rows = [helpers.vlmevalkit_row(0, "F"), helpers.vlmevalkit_row(1) | {"image": "7"}]
    bench = imported(tmp_path, rows, "set.tsv")
    assert (bench.folder / bench.items[0]["media"][0]).read_bytes() == photo(0)
    assert imported(tmp_path, [CHOICE | {"answer": "Z"}, CHOICE]).column("id") == ["1"]


@pytest.mark.parametrize(
    ("cell", "count"),
    [
        ("pics\\a.png", 1),
        ("./pics/a.png", 1),
        ("ABSOLUTE", 1),
        ("/on/another/machine/pics/a.png", 1),
        ("['pics/a.png', 'pics/a.png']", 2),
        ({"bytes": None, "path": "pics/a.png"}, 1),
        ("data:image/png;base64," + in_base64(photo(0, "PNG")), 1),
        (str([in_base64(photo(0, "PNG"))] * 3), 3),
        ("packed/b.png", 1),
        ("packed.zip/b.png", 1),
        ("c.png", 1),
    ],
    ids=lambda value: str(value)[:20],
)
def test_forms_of_images(tmp_path, cell, count):
    data = photo(0, "PNG")
    absolute = put(tmp_path / "pics/a.png", data)
    zipped(tmp_path / "packed.zip", {"b.png": data})
    zipped(tmp_path / "images.zip", {"all/c.png": data})
    bench = imported(tmp_path, [CHOICE | {"images": str(absolute) if cell == "ABSOLUTE" else cell}])
    assert [(bench.folder / name).read_bytes() for name in bench.items[0]["media"]] == [data] * count
    assert bench.manifest["media_root"] is None and str(tmp_path) not in json.dumps(bench.items)


def test_nothing_outside_the_sets_folder_is_read_or_written(tmp_path):
    secret = put(tmp_path / "secret.png", photo(0, "PNG"))
    for n in range(3):
        put(tmp_path / f"set/{n}.png", photo(n + 1, "PNG"))
    paths = ["0.png", "1.png", "2.png", "../secret.png", str(secret), "http://127.0.0.1:9/a.png"]
    bench = imported(tmp_path / "set", [CHOICE | {"image": path} for path in paths])
    assert len(bench.items) == 3 and len(bench.result.failures) == 3
    assert secret.read_bytes() not in contents(bench.folder).values()
    allowed = Imported(tmp_path / "set/set.jsonl", tmp_path / "allowed", media=tmp_path)
    assert allowed.column("media")[2:] == [["media/set/2.png"], ["media/secret.png"], ["media/secret.png"]]


def test_videos_as_paths_and_as_bytes(tmp_path):
    data = helpers.clip(tmp_path / "videos/a.mp4", 5)
    put(tmp_path / "videos/cut.mp4", data[:200])
    cells = [{"bytes": None, "path": "a.mp4"}, {"bytes": data, "path": None}, {"bytes": None, "path": "cut.mp4"}]
    bench = imported(tmp_path, [CHOICE | {"video": each} for each in cells], "set.parquet")
    assert bench.echoed("len(images)") == ["5", "5"]
    assert list(bench.result.failures) == ["set.parquet, row 3"]


@pytest.mark.parametrize("home", ["whole", "inner", "zips"])
def test_images_that_come_later_are_found_with_media(tmp_path, home):
    rows = [helpers.viewspatial_row(n) for n in range(3)]
    bench = imported(tmp_path / "set", rows, "v.json")
    with pytest.raises(InputError, match="--media"):
        bench.echoed("len(images)")
    files = {row["image_path"][0]: photo(n, size=(40 + n, 30)) for n, row in enumerate(rows)}
    for name, data in files.items():
        put(tmp_path / "whole" / name, data)
        put(tmp_path / "inner" / name.split("/", 1)[1], data)
    zipped(tmp_path / "zips/scannetv2_val.zip", {name.split("/", 1)[1]: data for name, data in files.items()})
    assert bench.echoed("images[0].shape[1]", media=tmp_path / home) == ["40", "41", "42"]
    assert Imported(tmp_path / "set/v.json", tmp_path / "with", media=tmp_path / home).items == bench.items


def test_a_namesake_in_another_room_is_not_taken_for_a_missing_image(tmp_path):
    rows = [helpers.viewspatial_row(n) for n in range(3)]
    zipped(tmp_path / "scannetv2_val.zip", {row["image_path"][0]: photo(n) for n, row in enumerate(rows[:2])})
    assert imported(tmp_path, rows, "v.json").result.counts["left_out"] == {"missing_media": 1}


def test_bulky_media_stays_where_it_is(tmp_path, monkeypatch):
    monkeypatch.setattr(media, "MOST_COPIED_BYTES", 10)
    zipped(tmp_path / "set/images.zip", {"x/a.jpg": photo(0)})
    bench = imported(tmp_path / "set", [CHOICE | {"image": "x/a.jpg"}])
    assert not (bench.folder / "media").exists()
    assert bench.echoed("images[0].shape") == ["(72, 96, 3)"]


def test_a_turned_photograph_reaches_every_model_upright(tmp_path):
    stored = np.zeros((20, 40, 3), np.uint8)
    stored[:, :20] = 255  # the tag says that this side is up
    tags = PIL.Image.Exif()
    tags[0x0112] = 6
    data = io.BytesIO()
    PIL.Image.fromarray(stored).save(data, "JPEG", exif=tags)
    put(tmp_path / "a.jpg", data.getvalue())
    bench = imported(tmp_path, [CHOICE | {"image": "a.jpg"}, CHOICE | {"image": in_base64(data.getvalue())}])
    assert bench.echoed("(images[0].shape, int(images[0][5, 10, 0]) > 200)") == ["((40, 20, 3), True)"] * 2


def test_items_that_share_images_are_one_place(tmp_path):
    for name, seed in {"a": 0, "b": 1, "c": 2, "d": 3, "copy_of_c": 2}.items():
        put(tmp_path / f"{name}.jpg", photo(seed))
    shown = [["a"], ["d"], ["c"], ["a", "b"], ["b", "copy_of_c"]]
    scenes = imported(tmp_path, [CHOICE | {"images": [f"{n}.jpg" for n in each]} for each in shown]).column("scene")
    assert [scenes.index(each) for each in scenes] == [0, 1, 0, 0, 0]


def test_splits_and_shards_of_a_folder(tmp_path):
    for name in ("train-00000-of-00002", "train-00001-of-00002", "validation-00000-of-00001"):
        save(tmp_path / f"set/data/{name}.parquet", [CHOICE])
    put(tmp_path / "set/info.json", '{"size": 3}')
    assert Imported(tmp_path / "set").column("split") == ["train", "train", "validation"]
    (tmp_path / "set/data/train-00001-of-00002.parquet").unlink()
    with pytest.raises(InputError, match="only 1 of the 2 files"):
        Imported(tmp_path / "set", tmp_path / "other")


@pytest.mark.parametrize("to", ["datasets", "llava", "sharegpt"])
def test_our_exports_come_back(tmp_path, to):
    bench = helpers.in_layout(tmp_path, "BLINK", "BDA")
    scenegauge.export(bench.folder, to, tmp_path / to)
    back = Imported(tmp_path / to)
    assert (back.column("id"), back.answers) == (bench.column("id"), list("BDA"))
    assert back.column("options") == [helpers.OPTIONS] * 3 and back.echoed("len(images)") == ["2"] * 3


@pytest.mark.slow
def test_a_dataset_of_the_hub(tmp_path):
    """From the hub's own cache, as when it was downloaded before."""
    home = tmp_path / "hub/datasets--acme--quiz"
    put(home / "refs/main", "c" * 40)
    save(home / "blobs/1.parquet", [helpers.mmsi_row(0)])
    (home / "snapshots" / ("c" * 40)).mkdir(parents=True)
    (home / "snapshots" / ("c" * 40) / "MMSI_Bench.parquet").symlink_to("../../blobs/1.parquet")
    offline = {"env": os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}, "cwd": tmp_path}
    assert cli("import", "acme/quiz", "-o", "bench", **offline).returncode == 0
    assert json.loads((tmp_path / "bench/benchmark.json").read_text())["imported"] == "acme/quiz"
    absent = cli("import", "acme/other", "-o", "other", **offline)
    assert absent.returncode == 2 and "acme/other: no such file or folder, and the hub" in absent.stderr


def test_a_mistyped_path_is_not_sought_on_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sets").mkdir()
    for path in ("sets/quiz", "data/quiz.json"):
        with pytest.raises(ScenegaugeError, match=r"no such file or folder$"):
            scenegauge.import_benchmark(path, "bench")


@pytest.mark.parametrize(
    ("cell", "entries"),
    [
        ("[]", []),
        (str(["it's", 'a "b"', "c, d", "é\n"]), ["it's", 'a "b"', "c, d", "é\n"]),
        (json.dumps(["\U0001f600", None, 1.5]), ["\U0001f600", None, "1.5"]),
        (str(np.array(["a b", "c"])), ["a b", "c"]),
        (str(np.array([1, 20])), ["1", "20"]),
        ("[left, far right]", ["left", "far right"]),
        *((cell, None) for cell in ("left", "[['a']]", "['a]", "[print('x')]", "['a'] + ['b']", "[" * 100_000 + "]")),
    ],
    ids=lambda value: str(value)[:20],
)
def test_lists_in_cells(cell, entries):
    assert list_in(cell) == entries


def test_vlmevalkits_results_are_scored_by_their_index(tmp_path):
    bench = helpers.in_layout(tmp_path, "VLMEvalKit TSV", "ABC")
    results = pd.read_csv(tmp_path / "Quiz.tsv", sep="\t").drop(columns="image").assign(prediction=["A", "green", "D"])
    results[::-1].to_excel(tmp_path / "model_Quiz.xlsx", index=False)
    assert scenegauge.score(bench.folder, tmp_path / "model_Quiz.xlsx").metrics["score"].value == pytest.approx(200 / 3)


def test_a_log_may_state_the_answer_as_the_set_does(tmp_path):
    row = CHOICE | {"id": "a", "answer": 1}
    bench = imported(tmp_path, [row], index_base=0)
    log = save(tmp_path / "log.jsonl", [{"doc_id": 0, "doc": row, "filtered_resps": ["B"]}])
    assert scenegauge.score(bench.folder, log).metrics["score"].value == 100
    save(log, [{"doc_id": 0, "doc": row | {"answer": 2}, "filtered_resps": ["B"]}])
    with pytest.raises(InputError, match=re.escape("its truth is not the benchmark's")):
        scenegauge.score(bench.folder, log)
