"""`compare --to`: the table agrees with the reports, and says what does not compare."""

import csv
import io
import json
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

import scenegauge
from scenegauge.plugins import QuestionSuite, TableColumn, suites
from tests.conftest import RELEASED_SUITES
from tests.pipeline.helpers import cli, contents
from tests.suites.indoor import test_vsti
from tests.suites.indoor.helpers import lines, write_lines

VSI_TITLES = [
    "Avg.",
    "Obj. Count",
    "Abs. Dist.",
    "Obj. Size",
    "Room Size",
    "Rel. Dist.",
    "Rel. Dir.",
    "Route Plan",
    "Appr. Order",
]
VSTI_TITLES = [
    "Avg.",
    "Cam-Obj Abs. Dist.",
    "Cam. Displace.",
    "Cam. Mov. Dir.",
    "Obj-Obj Rel. Pos.",
    "Cam-Obj Rel. Dist.",
]
# Not in the paper's order. Each has two questions in each of five scenes.
VSI_TASKS = [
    *("obj_appearance_order", "object_abs_distance", "object_counting", "object_rel_direction_easy"),
    *("object_rel_direction_hard", "object_rel_distance", "object_size_estimation", "room_size_estimation"),
    "route_planning",
]
ODD_NAMES = [
    "my_model & co 100%",
    "[v2] *a* | _b_ `c` <b>d</b> &amp; ~~e~~ $f$",
    '=1+1,"x"',
    "*\\input{x} #1 ^~ -- ?`",
    "Thör-é ß λ 通义 🙂",
    "org/" + "W" * 90,
]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    records = [
        {"id": k, "scene_name": f"s{k % 5}", "question_type": VSI_TASKS[k // 10], "question": f"Which, {k}?"}
        | {"dataset": "scannet", "options": ["A. this", "B. that"], "ground_truth": "AB"[k % 2]}
        for k in range(90)
    ]
    scenegauge.import_benchmark(write_lines(folder / "test.jsonl", records), folder / "vsi")
    for name, right in (("good", [9, 8, 7, 10, 2, 5, 4, 3, 1]), ("poor", [1, 2, 3, 4, 2, 5, 6, 1, 0])):
        replies = ({"id": k, "response": "AB"[(k + (k % 10 >= right[k // 10])) % 2]} for k in range(90))
        scenegauge.score(folder / "vsi", write_lines(folder / f"{name}.jsonl", replies), output=folder / name)
    scenegauge.run(folder / "vsi", "baseline:oracle", folder / "oracle")
    scenegauge.run(folder / "vsi", "baseline:random", folder / "random")
    return folder


@pytest.fixture
def home(made, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(made, tmp_path / "home"))
    return tmp_path / "home"


def table(*folders, **options):
    return scenegauge.compare(folders, to="csv", **options).table


def csv_rows(*folders, **options):
    text = scenegauge.compare(folders, to="csv", **options).text
    return {row["Model"]: row for row in csv.DictReader(io.StringIO(text))}


def bold(found):
    return {row.name: [k for k, cell in enumerate(row.cells) if cell.is_best] for row in found.rows}


def notes(found):
    return {row.name: " ".join(found.footnotes[mark] for mark in row.marks) for row in found.rows}


def edit_report(folder, change):
    report = json.loads((folder / "report.json").read_text())
    change(report)
    (folder / "report.json").write_text(json.dumps(report))


class Grid(HTMLParser):
    """The text of each cell of a page, without marks, and the tags within cells."""

    def __init__(self, page):
        super().__init__()
        self.rows, self.tags, self._open = [], set(), []
        self.feed(page[page.index("<table") : page.index("</table>")])

    def handle_starttag(self, tag, _):
        self._open.append(tag)
        self.tags.add(tag)
        if tag == "tr":
            self.rows.append([])
        if tag in ("td", "th"):
            self.rows[-1].append("")

    def handle_endtag(self, _):
        self._open.pop()

    def handle_data(self, data):
        if {"td", "th"} & set(self._open) and "sup" not in self._open:
            self.rows[-1][-1] += data


def rendered(text):
    return Grid(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text))


def test_tasks_stand_in_the_papers_order_with_their_figures(home):
    text = scenegauge.compare(["good", "poor", "oracle"], to="markdown", name={"good": "G", "poor": "P"}).text
    header, floor, *rows = rendered(text).rows
    assert header == ["Model", *VSI_TITLES]
    assert floor[0] == "Blind floor"
    assert rows == [
        ["G", "53.8", "70.0", "80.0", "40.0", "30.0", "50.0", "60.0", "10.0", "90.0"],
        ["P", "26.2", "30.0", "20.0", "60.0", "10.0", "50.0", "30.0", "0.0", "10.0"],
        ["baseline:oracle", *["100.0"] * 9],
    ]
    assert re.findall(r"\*\*(.*?)\*\*", text) == [
        *("53.8", "70.0", "80.0", "30.0", "50.0", "60.0", "10.0", "90.0"),
        *("60.0", "50.0"),
    ]


def test_csv_holds_the_reports_own_numbers(home):
    report = json.loads((home / "good/report.json").read_text())
    rows = csv_rows("good", intervals=True, name={"good": "G"})
    for name, figures in (("G", report), ("Blind floor", report["blind"])):
        wanted = {"Avg.": figures["metrics"], "Rel. Dir.": figures["groups"]["family/object_rel_direction"]}
        for title, metrics in wanted.items():
            found = [float(rows[name][title + ending]) for ending in ("", " low", " high")]
            assert found == [metrics["score"][key] for key in ("value", "low", "high")]
    assert not any(bold(table("good")).values())


def test_figures_that_look_alike_tie(home):
    edit_report(home / "poor", lambda report: report["metrics"]["score"].update(value=53.84))
    assert [row.cells[0].is_best for row in table("good", "poor").rows] == [False, True, True]
    edit_report(home / "poor", lambda report: report["metrics"]["score"].update(value=53.86))
    assert [row.cells[0].is_best for row in table("good", "poor").rows] == [False, False, True]


def test_a_partial_run_is_marked_and_changes_no_other_row(home):
    (home / "m.py").write_text("def answer(prompt): return 'AB'[int(prompt.split(', ')[1].split('?')[0]) % 2]")
    scenegauge.run("vsi", "py:m.py", "few", limit=4, blind=True)
    found = table("few", "good", "poor")
    assert found.rows[1].cells[0].estimate.value == 100
    assert "4 of the benchmark's 90 items" in notes(found)["py:m.py (blind)"]
    assert bold(found)["py:m.py (blind)"] == []
    assert [row.cells for row in found.rows if "py:" not in row.name] == [
        row.cells for row in table("good", "poor").rows
    ]
    assert "Partial" in notes(table("few"))["Blind floor"]


def test_a_partial_run_does_not_cut_paired_runs_down(home):
    scenegauge.run("vsi", "baseline:oracle", "few", limit=9)
    alone = scenegauge.compare(["random", "oracle"])
    found = scenegauge.compare(["random", "oracle", "few"])
    assert (found.n, found.runs[:2]) == (90, alone.runs)
    few = found.runs[2]
    assert (few.partial, few.n, few.scores.metrics["score"].value) == (True, 9, 100)
    asked = {each["id"] for each in lines(home / "few/predictions.jsonl")}
    same = write_lines(home / "same.jsonl", (p for p in lines(home / "random/predictions.jsonl") if p["id"] in asked))
    random = scenegauge.score("vsi", same, answered_only=True).metrics["score"].value
    assert few.difference.metrics["score"].value == pytest.approx(100 - random)
    assert scenegauge.compare(["few", "random"]).runs[1].scores == alone.runs[0].scores


def test_marks_say_what_differs(home):
    for name, options in (("rules", {"rules": "published"}), ("set", {"settings": {"thresholds": "published"}})):
        scenegauge.score("vsi", "good.jsonl", output=name, **options)
    scenegauge.score("vsi", write_lines(home / "half.jsonl", lines(home / "good.jsonl")[:45]), output="half")
    shutil.copytree("good", "old")
    edit_report(home / "old", lambda report: report.update(reader_version=0))
    folders = ["rules", "good", "poor", "set", "half", "old"]
    found = notes(table(*folders, name={name: name for name in folders}))
    assert found["good"].count(".") == found["poor"].count(".") <= 1  # at most the paper's scorer
    assert "Scored under the published rules, and good under the corrected rules." in found["rules"]
    assert 'thresholds "published" against "corrected"' in found["set"]
    assert "45 of 90 items failed or have no prediction" in found["half"]
    assert "read by version 0 of the reader, and those of rules by version" in found["old"]


def test_a_second_reader_is_marked_where_it_counts(home):
    (home / "reader.py").write_text("def answer(prompt): return 'A'")
    vague = write_lines(home / "vague.jsonl", ({"id": k, "response": "Hmm."} for k in range(90)))
    report = scenegauge.score("vsi", vague, output="helped", reader="py:reader.py")
    found = table("good", "helped")
    assert found.rows[2].cells[0].estimate == report.metrics["score"]
    assert "py:reader.py read 90 of the replies" in notes(found)["vague"]


def test_runs_of_one_model_get_their_own_names_and_are_held_to_each_other(home):
    (home / "m.py").write_text("def answer(prompt): return 'A'")
    (home / "prompt.txt").write_text("Say: {question} {options}")
    for name, options in (("odd", {"prompt": "prompt.txt"}), ("first", {}), ("second", {})):
        scenegauge.run("vsi", "py:m.py", name, blind=True, **options)
    found = notes(table("odd", "first", "second", "random"))
    assert [name for name, text in found.items() if "Not run like py:m.py (blind) (first): " in text] == [
        "py:m.py (blind) (odd)"
    ]
    assert len(found) == 5
    assert "Not run like" not in found["baseline:random"]


def test_a_stored_report_stands_until_it_is_out_of_date(home, caplog):
    (home / "m.py").write_text("def answer(prompt): return 'The answer is A'")
    scenegauge.run("vsi", "py:m.py", "run", blind=True)
    before = contents(home)
    assert table("run").rows[1].cells[0].text == "50.0"
    assert contents(home) == before
    scenegauge.score("vsi", "run", rules="published")
    assert table("run").rows[1].cells[0].text == "0.0"
    assert "published rules" in table("run").legend[0]
    assert not caplog.text
    assert table("run", rules="corrected").rows[1].cells[0].text == "50.0"
    assert "is under the published rules, so the table has other figures" in caplog.text
    predictions = home / "run/predictions.jsonl"
    predictions.write_text(predictions.read_text().replace("The answer is ", ""))
    assert table("run").rows[1].cells[0].text == "50.0"
    assert "is out of date (run has changed" in caplog.text


def test_a_report_that_cannot_be_written_anew_is_refused(home):
    with pytest.raises(scenegauge.InputError, match="is under the corrected rules; write it anew"):
        table("good", rules="published")
    answers = home / "vsi/answers.jsonl"
    write_lines(answers, [each | {"answer": "A"} for each in lines(answers)])
    with pytest.raises(scenegauge.InputError, match="out of date"):
        table("good")
    shutil.rmtree("vsi")
    assert table("good/report.json").rows[1].cells[0].text == "53.8"


def test_several_benchmarks_give_a_column_each(home):
    replies = test_vsti.download(home / "data")
    scenegauge.import_benchmark("data", "vsti")
    scenegauge.score("vsti", replies, output="other")
    for seed in (1, 2):
        scenegauge.run(["vsi", "vsti"], "baseline:random", f"runs/seed{seed}", seed=seed)
    scenegauge.run("vsti", "baseline:prior", "runs/few", limit=5)
    rows = csv_rows("runs/seed1", "runs", "good", "other", name={"good": "mine", "other": "mine"})
    assert list(rows) == ["Blind floor", "baseline:random (seed1)", "baseline:prior", "baseline:random (seed2)", "mine"]
    assert list(rows["mine"])[1:3] == ["vsi", "vsti"]
    assert [float(rows["mine"][name]) for name in ("vsi", "vsti")] == pytest.approx([53.75, test_vsti.FIVE_COLUMNS])
    for name in ("vsi", "vsti"):
        own = scenegauge.score(name, f"runs/seed2/{name}").metrics["score"].value
        assert float(rows["baseline:random (seed2)"][name]) == own
    assert rows["baseline:prior"]["vsi"] == ""
    assert "vsti: Partial" in rows["baseline:prior"]["Notes"]
    for options, cause in (({"to": "csv", "breakdown": True}, "of one benchmark"), ({}, "add --to markdown")):
        with pytest.raises(scenegauge.ScenegaugeError, match=cause):
            scenegauge.compare("runs/seed1", **options)


def test_vsti_has_its_five_columns_and_refuses_an_earlier_average(home):
    replies = test_vsti.download(home / "data")
    scenegauge.import_benchmark("data", "vsti")
    scenegauge.score("vsti", replies, output="out")
    header, _, row = rendered(scenegauge.compare("out", to="markdown").text).rows
    assert header[1:] == [*VSTI_TITLES, "Nine-type mean"]
    assert row[1:] == ["57.0", "40.0", "20.0", "60.0", "75.0", "90.0", "68.3"]
    assert [each.title for each in table("out", breakdown=True).columns] == ["Overall", *sorted(test_vsti.TYPES)]
    edit_report(home / "out", lambda report: report["metrics"].update(score=report["metrics"].pop("nine_type_mean")))
    with pytest.raises(scenegauge.InputError, match="averaged in another way"):
        table("out")


@pytest.mark.parametrize("suite", RELEASED_SUITES)
def test_a_released_run_enters_a_table_with_todays_figures(suite, released, tmp_path):
    prefix = "" if suite == "indoor" else f"{suite}-"
    run = released / f"{prefix}run"
    found = table(run)
    scenegauge.score(released / f"{prefix}bench", run, output=tmp_path / "today")
    report = json.loads((tmp_path / "today/report.json").read_text())
    assert suites.get(suite).metrics_under(report["rules"])[0].name in {each.metric for each in found.columns}
    (row,) = (each for each in found.rows if each.kind != "floor")
    assert len(found.columns) > 1
    assert len({each.full_title for each in found.columns}) == len(found.columns)
    for column, cell in zip(found.columns, row.cells, strict=True):
        metrics = report["groups"][column.group] if column.group else report["metrics"]
        assert cell.estimate.value == metrics[column.metric]["value"]


def test_a_released_report_without_its_benchmark_is_marked_or_refused(released):
    for suite in ("grounding", "matching"):
        shutil.rmtree(released / f"{suite}-bench")
    assert "scored by another release" in scenegauge.compare(released / "grounding-run", to="markdown").text
    with pytest.raises(scenegauge.InputError, match="its benchmark is no longer at"):
        table(released / "matching-run")  # it has no `coverage`


def test_the_best_error_is_the_lowest_and_the_best_anees_is_nearest_to_three(released):
    scenegauge.score(released / "grounding-bench", released / "grounding-run")
    for name, nll, anees in (("a", 1.0, 0.5), ("b", 2.0, 3.4), ("c", 3.0, 9.0)):

        def change(report, nll=nll, anees=anees):
            report["metrics"]["nll"]["value"] = nll
            for metrics in report["groups"].values():
                metrics["anees"]["value"] = anees

        edit_report(shutil.copytree(released / "grounding-run", released / name), change)
    found = table(*(released / name for name in "abc"))
    best = {
        (column.metric, column.group is None): [row.cells[k].is_best for row in found.rows if row.kind == "model"]
        for k, column in enumerate(found.columns)
    }
    assert best["nll", True] == [True, False, False]
    assert best["anees", False] == [False, True, False]


@pytest.mark.usefixtures("own_plugins")
def test_a_plug_in_suite_gets_columns_of_its_own_or_one_for_each_task(home):
    class Plain(QuestionSuite):
        name = "plain"

    class Titled(QuestionSuite):
        name = "titled"

        def table_columns(self, groups, rules):
            return [TableColumn("Way", "route_planning", over="Hard"), TableColumn("None", "absent")]

    for suite, titles in ((Plain(), ["Overall", *VSI_TASKS]), (Titled(), ["Overall", "Hard Way"])):
        suites.add(suite.name, suite)
        manifest = shutil.copytree(home / "vsi", home / suite.name) / "benchmark.json"
        manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"suite": suite.name}))
        scenegauge.score(suite.name, "good.jsonl", output=f"{suite.name}-report")
        assert [each.full_title for each in table(f"{suite.name}-report").columns] == titles


def with_odd_names(home, count=1):
    folders = []
    for k, name in enumerate(ODD_NAMES * count):
        folders.append(shutil.copytree(home / "good", home / f"odd {k}#"))
        edit_report(folders[-1], lambda report, name=name: report.update(model=name))
    return folders


def test_names_stay_text(home):
    folders = with_odd_names(home)
    for to, read in (("markdown", rendered), ("html", Grid)):
        grid = read(scenegauge.compare(folders, to=to).text)
        assert [row[0] for row in grid.rows[2:]] == ODD_NAMES
        assert {len(row) for row in grid.rows} == {10}
        assert grid.tags <= {"table", "thead", "tbody", "tr", "th", "td", "strong", "a"}
    assert list(csv_rows(*folders))[1:] == [f"'{name}" if name[0] == "=" else name for name in ODD_NAMES]
    assert 'href="../odd%200%23/report.html"' in scenegauge.compare(folders, output="out/t.html").text


def test_only_an_earlier_table_is_replaced_without_asking(home):
    for ending, start in (("tex", "% "), ("MD", "| Model"), ("csv", "Model,"), ("html", "<!doctype")):
        for folders in (["good"], ["good", "poor"]):
            done = scenegauge.compare(folders, output=f"t.{ending}")
        assert (home / f"t.{ending}").read_text() == done.text
        assert done.text.startswith(start)
    (home / "README.md").write_text(f"# Mine\n\n{(home / 't.MD').read_text()}")
    for path in ("README.md", "good/report.html"):
        with pytest.raises(scenegauge.InputError, match="add --overwrite"):
            scenegauge.compare("good", output=path)
    scenegauge.compare("good", output="README.md", overwrite=True)
    assert "Mine" not in (home / "README.md").read_text()


@pytest.mark.parametrize(
    ("paths", "options", "cause"),
    [
        ("good", {"to": "pdf"}, "available: csv, html, latex, markdown"),
        ("good", {"output": "t.txt"}, "add --to"),
        ("good", {"to": "csv", "output": "poor"}, "is a folder"),
        ("good", {"to": "csv", "name": {"nobody": "X"}}, "to rename: 'nobody'"),
        ("good.jsonl", {"to": "csv"}, "score it with"),
        ("vsi", {"to": "csv"}, "is not a run"),
        (["good", "poor"], {}, "differences need the run itself; add --to"),
        ("random", {}, "at least two"),
    ],
)
def test_bad_input_is_named(paths, options, cause, made, monkeypatch):
    monkeypatch.chdir(made)
    with pytest.raises(scenegauge.ScenegaugeError, match=cause):
        scenegauge.compare(paths, **options)


def test_without_an_output_the_table_alone_is_printed(home):
    done = cli("compare", "good", "random", "--to", "csv", "--name", "good=a=b")
    assert [row[0] for row in csv.reader(io.StringIO(done.stdout))] == [
        *("Model", "Blind floor", "a=b", "baseline:random")
    ]


def compiled(folder, body):
    """The text of the PDF. Nothing may stick out of the page."""
    (folder / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=120)
    assert done.returncode == 0, done.stdout
    log = (folder / "paper.log").read_text(errors="replace")
    assert re.findall(r"Overfull.*|Float too large.*|Missing character.*", log) == []
    return subprocess.check_output(["pdftotext", "-layout", "paper.pdf", "-"], cwd=folder, text=True)


needs_latex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex and pdftotext"
)


@pytest.mark.slow
@needs_latex
@pytest.mark.parametrize("intervals", [False, True])
def test_the_latex_table_compiles_with_odd_names(intervals, home, caplog):
    # The last name takes half a page, and is left to the test of long tables.
    scenegauge.compare([*with_odd_names(home)[:-1], "oracle"], output="t.tex", intervals=intervals)
    assert "longer than a page" not in caplog.text
    assert "pdfLaTeX has no 通" in caplog.text
    text = compiled(home, r"\begin{table}\centering\caption{Results}\input{t}\end{table}")
    for piece in ("model & co", "100%", "[v2] *a*", "<b>d</b>", "$f$", "\\input{x}", "#1", "U+901A", "53.8"):
        assert piece in text
    assert ("[100.0, 100.0]" in text) == intervals


@pytest.mark.slow
@needs_latex
def test_long_and_wide_latex_tables_fit_the_page(home, released, paper_bench, caplog):
    scenegauge.run(paper_bench, "baseline:oracle", "every-task")
    runs = [each for each in released.glob("*run") if (each / "report.json").is_file()]
    tables = [with_odd_names(home, 8), "every-task", runs, *runs]
    for k, folders in enumerate(tables):
        scenegauge.compare(folders, output=f"t{k}.tex", intervals=True)
        scenegauge.compare(folders, output=f"u{k}.tex", breakdown=folders is not runs)
    text = compiled(home, "".join(rf"\input{{t{k}}}\input{{u{k}}}" for k in range(len(tables))))
    assert "47#)" in text
    assert "longer than a page" in caplog.text
