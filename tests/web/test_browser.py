"""The viewer and the leaderboard in a real browser. Set SCENEGAUGE_SCREENSHOTS to a folder to keep pictures."""

import shutil
import zipfile
from urllib.parse import unquote

import pytest

import scenegauge
from scenegauge.benchmark.suite import suites
from scenegauge.pipeline.demo import _run_folder
from tests.pipeline.helpers import cli
from tests.suites.indoor.test_pairs import write_variants
from tests.web.helpers import in_process, look, stand_in_github, until

pytestmark = pytest.mark.slow


def demo_of(suite, common_folder, tmp_path):
    """The clean install's demo if the tests of packaging have finished with it, and otherwise a small one."""
    if (common_folder / "demos").exists():
        return (common_folder / "demos" / suite).resolve()
    scenegauge.demo(suite, tmp_path / "demo", count=None if suite in ("motion", "grounding") else 2, workers=1)
    return tmp_path / "demo"


@pytest.mark.parametrize("suite", suites.names())
def test_the_viewer_walks_every_suite(suite, page, common_folder, tmp_path):
    demo = demo_of(suite, common_folder, tmp_path)
    runs = {model: _run_folder(demo, model) for model in suites.get(suite).demo.models}
    moved = shutil.copytree(demo, tmp_path / "moved", ignore=shutil.ignore_patterns("scenes"))
    follow_the_demos_links(page, suite, moved, runs)
    with in_process("view", *list(runs.values())[:2]) as (address, _):
        page.goto(address)
        look(page, f"{suite}-list")
        page.keyboard.press("j")
        page.keyboard.press("Enter")
        page.wait_for_url("**/item?id=*")
        assert page.locator("figure img, figure video").count() > 0
        assert page.locator(".sides > section").count() == min(2, len(runs))
        look(page, f"{suite}-item")
        page.keyboard.press("ArrowRight")
        page.get_by_text("2 of ", exact=False).first.wait_for()
        page.wait_for_load_state()
        page.keyboard.press("Escape")
        page.get_by_label("Task").select_option(index=1)
        page.wait_for_url("**/?task=*")
        assert page.locator("[data-row]").count() > 0
        check_worst_first(page, suites.get(suite).metrics_under("corrected")[0])


def check_worst_first(page, metric):
    page.get_by_label("Order").select_option(label="Worst first")
    page.wait_for_url("**order=worst*")
    shown = page.locator("tbody td:nth-child(2) .tag", has_text=metric.name).all_inner_texts()
    values = [float(each.split()[-1].replace(",", "")) for each in shown]
    assert values == sorted(values, reverse=not metric.higher_is_better) != []


def test_the_viewer_shows_a_pair_side_by_side(page, tmp_path):
    scenes = write_variants(tmp_path / "scenes", 1)
    scenegauge.build("indoor", scenes, tmp_path / "bench", tasks="object_counting", workers=1)
    scenegauge.run(tmp_path / "bench", "baseline:oracle", tmp_path / "run", workers=1)
    with in_process("view", tmp_path / "run") as (address, _):
        page.goto(address)
        page.locator("[data-row]").first.click()
        page.wait_for_url("**/item?id=*")
        look(page, "pair")
        left, right = page.locator(".twins > section").all()
        assert [side.locator("dd").first.inner_text() for side in (left, right)] == ["3", "1"]
        assert left.bounding_box()["y"] == right.bounding_box()["y"]
        assert page.locator(".strip").count() == 2


def follow_the_demos_links(page, suite, home, models):
    """`home` is a copy of the folder, so that only relative links can work."""
    page.goto((home / "report.html").as_uri())
    look(page, f"{suite}-demo")
    assert page.locator("article img").count() > 0
    for video in page.locator("video").all():
        assert (home / unquote(video.get_attribute("src"))).is_file()
    titles = {model: model for model in models} | {"The audit": "bench"}
    for link, title in titles.items():
        page.get_by_role("link", name=link, exact=True).click()
        assert page.url.startswith(home.as_uri())
        assert page.locator("h1").inner_text() == title
        page.go_back()


def test_from_signing_in_to_the_board(page, paper_bench, tmp_path):
    with stand_in_github({"id": 7, "login": "ada"}) as github:
        sets = [word for name, value in github.items() for word in ("--set", f"{name}={value}")]
        with in_process("serve", paper_bench, "--data", tmp_path / "data", *sets) as (address, _):
            page.goto(address)
            page.get_by_role("link", name="Sign in").click()
            page.get_by_role("link", name="ada").wait_for()
            page.locator("a.card").click()
            with page.expect_download() as download:
                page.get_by_role("link", name="Download").click()
            zipfile.ZipFile(download.value.path()).extractall(tmp_path)
            assert cli("run", tmp_path / "bench", "--model", "baseline:random", "-o", tmp_path / "run").returncode == 0
            page.get_by_label("Name of the entry").fill("<b>first try</b>")
            page.locator("[type=file]").set_input_files(tmp_path / "bench/benchmark.json")
            page.get_by_role("button", name="Upload").click()
            assert "benchmark.json" in page.get_by_role("alert").inner_text()
            page.locator("[type=file]").set_input_files([tmp_path / "run/run.json", tmp_path / "run/predictions.jsonl"])
            page.get_by_role("button", name="Upload").click()
            page.get_by_role("button", name="Publish", exact=True).click()
            page.get_by_role("button", name="Withdraw").wait_for()
            look(page, "submission")
            until(lambda: page.goto(f"{address}/boards/bench") and page.get_by_text("blind floor").count())
            row = page.locator(".standings tbody tr").first.inner_text()
            score = scenegauge.score(paper_bench, tmp_path / "run").metrics["score"]
            assert row.split()[:5] == ["1", "<b>first", "try</b>", "ada", f"{score.value:.1f}"]
            assert f"{score.low:.1f} to {score.high:.1f}" in row
            look(page, "board")
            for name, path in (("home", "/"), ("account", "/account")):
                page.goto(address + path)
                look(page, name)
