"""Controls, audits, exports, the viewer and the board, on imported sets."""

import html
import io
import json
import re
import runpy
import zipfile

import PIL.Image
import pytest

import scenegauge
from scenegauge import ScenegaugeError
from scenegauge.web.viewer.app import viewer
from tests.models.helpers import chat_server, completion
from tests.pipeline.helpers import cli
from tests.suites.indoor.helpers import lines, write_lines
from tests.suites.question_sets import helpers
from tests.suites.question_sets.helpers import Imported, in_base64, in_layout, photo, put, save
from tests.web.helpers import Person, board_in_thread, browser, in_thread

# It reads the prompt alone, so it fails if the text and the scoring disagree about the order.
SEEKS_GREEN = r"import re; return re.search(r'([A-D])[.:)] green', prompt)[1]"


def score_of(bench, run, **options):
    return scenegauge.score(bench.folder, run, **options).metrics["score"].value


@pytest.mark.parametrize("layout", helpers.LAYOUTS)
def test_circular_scoring_credits_content_and_not_letters(tmp_path, layout):
    bench = in_layout(tmp_path, layout, "BBBA")
    for rules in ("corrected", "published"):
        assert score_of(bench, bench.run(SEEKS_GREEN, f"green-{rules}", control="circular", rules=rules)) == 75
    assert score_of(bench, bench.run(SEEKS_GREEN, "rotated", control="rotated-options")) == 75
    assert score_of(bench, bench.run("return 'B'", "plain")) == 75
    assert score_of(bench, bench.run("return 'B'", "habit", control="circular")) == 0


def test_one_wrong_unreadable_or_failed_rotation_costs_the_item(tmp_path):
    bench = in_layout(tmp_path, "BLINK", "B")
    for name, otherwise, status in (("wrong", "'red'", "ok"), ("mute", "''", "unreadable"), ("bad", "1 / 0", "failed")):
        run = bench.run(f"return {otherwise} if options[0] == 'white' else 'green'", name, control="circular")
        report = scenegauge.score(bench.folder, run)
        assert (report.metrics["score"].value, report.statuses[status]) == (0, 1)


def test_a_circular_run_counts_resumes_and_survives_export(tmp_path):
    rows = [{"question": "Colour?", "options": ["red", "green", "blue"], "answer": "B"}, {"question": "?", "answer": 2}]
    bench = Imported(save(tmp_path / "q.jsonl", rows))
    with chat_server(lambda body: completion("B" if "Colour" in str(body) else "2")) as (url, requests):
        options = {"base_url": url, "control": "circular", "blind": True}
        assert scenegauge.run(bench.folder, "openai:m", dry_run=True, **options).counts["requests"] == 4
        for _ in range(2):
            scenegauge.run(bench.folder, "openai:m", tmp_path / "run", **options)
        assert len(requests) == 4
    scenegauge.export(tmp_path / "run", "csv", tmp_path / "run.csv")
    for source in ("run", "run.csv", "run/predictions.jsonl"):
        assert score_of(bench, tmp_path / source) == 50
    first, second = lines(tmp_path / "run/predictions.jsonl")
    write_lines(tmp_path / "cut.jsonl", [first | {"rotations": first["rotations"][:1]}, second])
    with pytest.raises(ScenegaugeError, match="each rotation"):
        score_of(bench, tmp_path / "cut.jsonl")


def test_a_second_reader_reads_each_rotation(tmp_path):
    bench = in_layout(tmp_path, "MMSI-Bench", "B")
    run = bench.run("return 'the colour of grass'", control="circular")
    reader = put(tmp_path / "reader.py", "def answer(options): return 'ABCD'[options.index('green')]")
    assert (score_of(bench, run), score_of(bench, run, reader=f"py:{reader}")) == (0, 100)


def test_circular_scoring_of_built_questions(paper_bench, tmp_path):
    model = put(tmp_path / "m.py", "def answer(options): return 'A' if options else '2'")
    scenegauge.run(paper_bench, f"py:{model}", tmp_path / "run", control="circular", tasks="object_rel_distance_v3")
    assert scenegauge.score(paper_bench, tmp_path / "run").metrics["score"].value == 0


def test_a_mirror_image_swaps_every_side_in_the_words(tmp_path):
    question = "Turn left, then clockwise, to face northeast. Which side?"
    bench = in_layout(tmp_path, "CV-Bench", "A", question=question, options=["left", "right"])
    (prompt,) = bench.echoed(control="mirrored")
    assert "Turn right, then counterclockwise, to face northwest." in prompt and "(A) right\n(B) left" in prompt
    assert score_of(bench, bench.run("return 'right'", control="mirrored")) == 100


def test_an_answer_in_words_changes_sides_in_a_mirror(tmp_path):
    rows = [{"question": "Where?", "answer": each, "image": in_base64(photo(0))} for each in ("front left", "left")]
    bench = Imported(save(tmp_path / "q.jsonl", rows))
    run = bench.run("return 'Front-right.'", control="mirrored")
    scenegauge.export(run, "csv", tmp_path / "run.csv")
    assert score_of(bench, run) == score_of(bench, tmp_path / "run.csv") == 50


def test_the_controls_of_frames(tmp_path):
    bench = in_layout(tmp_path, "MMSI-Bench", "ABC")
    seen = "[int(each.sum()) for each in images]"
    own = list(map(json.loads, bench.echoed(seen)))
    assert list(map(json.loads, bench.echoed(seen, control="single-frame"))) == [each[1:] for each in own]
    others = list(map(json.loads, bench.echoed(seen, control="other-scene")))
    assert all(theirs in own and theirs != ours for ours, theirs in zip(own, others, strict=True))
    assert [sorted(json.loads(each)) for each in bench.echoed(seen, control="shuffled-frames")] == list(
        map(sorted, own)
    )


def test_the_audit_finds_and_prunes_a_planted_leak(tmp_path):
    def row(n, task):
        options = helpers.OPTIONS[n % 4 :] + helpers.OPTIONS[: n % 4]
        truth = "green" if task == "leaky" and n % 5 < 3 else options[n // 4 % 4]
        return {"question": "Colour?", "options": options, "answer": truth, "task": task, "image": f"{task}{n}.jpg"}

    bench = Imported(save(tmp_path / "q.jsonl", [row(n, task) for task in ("leaky", "fair") for n in range(320)]))
    found = scenegauge.audit(bench.folder, prune=tmp_path / "pruned").as_json()["blind"]
    assert {task: each["verdict"] for task, each in found["tasks"].items()} == {"leaky": "leaks", "fair": "at_chance"}
    kept = scenegauge.open_benchmark(tmp_path / "pruned").manifest.counts["tasks"]
    assert kept["fair"] == 320 and 80 < kept["leaky"] < 200


def test_against_finds_the_same_image_in_a_training_set(tmp_path):
    def blank(shade):
        data = io.BytesIO()
        PIL.Image.new("RGB", (32, 32), (shade, 9, 9)).save(data, "PNG")
        return data.getvalue()

    large = [photo(n, "PNG", (640, 480)) for n in range(4)]
    ours = [
        {"id": n, "question": "?", "answer": 1, "image": in_base64(each)} for n, each in enumerate([*large, blank(9)])
    ]
    theirs = {"same.png": large[0], "small.jpg": photo(1, size=(320, 240), quality=60), "other.jpg": photo(9)}
    theirs["blank.png"] = blank(10)
    turns = [{"from": "human", "value": "<image>\nWhat is it?"}, {"from": "gpt", "value": "A room."}]
    for name, data in theirs.items():
        put(tmp_path / "train" / name, data)
    training = Imported(save(tmp_path / "train/train.json", [{"image": n, "conversations": turns} for n in theirs]))
    bench = Imported(save(tmp_path / "q.jsonl", ours))
    found = scenegauge.audit(bench.folder, against=training.folder).as_json()["same_images"]
    matches = sorted((each["items"], each["there"], each["match"]) for each in found["images"])
    assert matches == [(["0"], "media/same.png", "identical"), (["1"], "media/small.jpg", "alike")]
    assert not found["passed"]
    scenegauge.audit(bench.folder, against=training.folder, prune=tmp_path / "pruned")
    assert {"0", "1"}.isdisjoint(each["id"] for each in lines(tmp_path / "pruned/items.jsonl"))


def test_against_a_built_benchmark_and_without_images(paper_bench, tmp_path):
    built = scenegauge.open_benchmark(paper_bench)
    rows = [helpers.viewspatial_row(0), helpers.viewspatial_row(2) | {"image_path": ["x/room1/a.jpg"]}]
    bench = Imported(save(tmp_path / "v.json", rows), settings={"scene_pattern": r"(room\d|scene\d+)"})
    found = scenegauge.audit(bench.folder, against=built.folder).as_json()
    assert found["overlap"]["places"] == ["room1"]
    assert found["same_images"]["not_compared"]["here"] == 2


def test_against_says_when_places_share_only_a_number(tmp_path):
    def overlap(scene, **settings):
        rows = [{"question": "?", "answer": 1, "scene": scene, "image": in_base64(photo(n))} for n in range(2)]
        ours = Imported(save(tmp_path / "a.jsonl", rows[:1]), overwrite=True, settings=settings)
        theirs = Imported(save(tmp_path / "b.jsonl", rows[1:]), overwrite=True)
        return scenegauge.audit(ours.folder, against=theirs.folder).as_json()["overlap"]

    assert "1 of those places are named only by a short number" in overlap(7)["verdict"]
    assert "short number" not in overlap(40777060)["verdict"]
    assert overlap(7, scene_field="")["passed"]


@pytest.mark.parametrize(
    ("truth", "reply", "credit"),
    [
        ("B", "<answer>B. green</answer>", 1),
        ("B", "``B``", 1),
        ("B", "<answer>A. red</answer>", 0),
        (-30, "-30", 1),
        (-30, "-33", 0.9),
        (-30, "30", 0),
        (1e-5, "1e-05", 1),
    ],
)
def test_an_lmms_eval_task_credits_what_the_sets_ask_for(tmp_path, truth, reply, credit):
    options = helpers.OPTIONS if truth == "B" else None
    row = {"question": "?", "options": options, "answer": truth, "image": in_base64(photo(0))}
    scenegauge.export(Imported(save(tmp_path / "q.jsonl", [row])).folder, "lmms-eval", tmp_path / "task")
    process_results = runpy.run_path(str(tmp_path / "task/utils.py"))["process_results"]
    (doc,) = lines(tmp_path / "task/questions.jsonl")
    assert process_results(doc, [reply])["quick_score"]["credit"] == credit


@pytest.mark.slow
def test_the_viewer_and_the_board(tmp_path):
    tasks = [("Counting", "B"), ("Counting", "B"), ("Jigsaw", "A")]
    rows = [helpers.blink_row(n, truth, "Which <b>colour</b>?", task=task) for n, (task, truth) in enumerate(tasks)]
    bench = Imported(save(tmp_path / "val.parquet", rows), tmp_path / "bench")
    run = bench.run(SEEKS_GREEN, control="circular")
    with in_thread(lambda _: viewer([run])) as address:
        client = browser(address)
        link = html.unescape(re.search('data-row href="(.*?)"', client.get("/?outcome=right").text)[1])
        page = client.get(link).text
        assert "Look closely. Which &lt;b&gt;" in page and page.count("Read as") == 4 and "Flag this" not in page
        assert client.get("/frame", params={"id": "val_Counting_0", "position": 1}).content == photo(2)
    with board_in_thread([bench.folder], tmp_path / "board", baselines=False) as address:
        ada = Person("ada", address, tmp_path / "board")
        (download,) = (tmp_path / "board/downloads").glob("*.zip")
        with zipfile.ZipFile(download) as archive:
            archive.extractall(tmp_path / "copy")
        assert "stated_answer" not in "".join(each.read_text() for each in (tmp_path / "copy/bench").glob("*.json*"))
        scenegauge.run(tmp_path / "copy/bench", f"py:{tmp_path}/run.py", tmp_path / "entry")
        entry = ada.settled(ada.upload((tmp_path / "entry/predictions.jsonl").read_bytes()).json())
    assert entry["metrics"]["score"]["value"] == 50  # the mean over tasks, as in a report


@pytest.mark.slow
def test_one_run_of_a_real_model_and_one_table(tmp_path):
    names = {"MMSI-Bench": "mmsi", "BLINK": "blink", "VLMEvalKit TSV": "tsv"}
    for layout, name in names.items():
        in_layout(tmp_path / "sets" / name, layout, "BA").folder.rename(tmp_path / name)
    model = "hf:HuggingFaceTB/SmolVLM-256M-Instruct"
    done = cli("run", *names.values(), "--model", model, "--max-tokens", 8, "-o", "runs", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    table = json.loads(cli("compare", "runs", "--to", "markdown", "--json", cwd=tmp_path).stdout)["table"]
    assert [column["title"] for column in table["columns"]] == sorted(names.values())
    assert [row["name"] for row in table["rows"]] == ["Blind floor", model]
    for name, cell in zip(sorted(names.values()), table["rows"][1]["cells"], strict=True):
        report = scenegauge.score(tmp_path / name, tmp_path / "runs" / name)
        assert cell["estimate"]["value"] == report.metrics["score"].value
        assert all(each["response"] for each in lines(tmp_path / "runs" / name / "predictions.jsonl"))
