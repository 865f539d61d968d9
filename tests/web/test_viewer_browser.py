"""The viewer's list and items in a real browser."""

import re

import pytest

import scenegauge
from tests.suites.indoor.helpers import lines
from tests.web.helpers import look
from tests.web.viewing import served

pytestmark = pytest.mark.slow

DRIVER = """
replies = iter(["A", "<b>No idea</b> " + "x" * 200])

def answer(prompt, images):
    return next(replies, "D")
"""
# The grey of each frame's middle, and whether its left edge is white.
SHADES = """images => Promise.all(images.map(async (image) => {
  image.loading = "eager";
  await image.decode();
  const pen = new OffscreenCanvas(64, 48).getContext("2d");
  pen.drawImage(image, 0, 0, 64, 48);
  const grey = (x) => pen.getImageData(x, 24, 1, 1).data[0];
  return [Math.round(grey(32) / 20), grey(2) > 240];
}))"""


def choose(page, label, value):
    with page.expect_navigation():
        page.get_by_label(label, exact=True).select_option(label=value)


def open_first(page):
    page.locator("[data-row]").first.click()
    page.wait_for_url("**/item?*")


def run_of(source, bench, folder, **options):
    folder.with_suffix(".py").write_text(source)
    scenegauge.run(bench, f"py:{folder.with_suffix('.py')}", folder, **options)
    return folder


def test_two_runs_each_show_their_own_frames_and_outcomes(page, paper_bench, tmp_path):
    tasks = "room_size_estimation,object_size_estimation"
    model = "def answer(prompt, images): return '{}'"
    mirrored = run_of(model.format(9000), paper_bench, tmp_path / "flipped", tasks=tasks, control="mirrored")
    thinned = run_of(model.format(9999), paper_bench, tmp_path / "two", tasks=tasks, frames=2)
    with served(mirrored, thinned) as address:
        page.goto(address)
        assert page.locator("thead .caveat").all_inner_texts() == ["mirrored", "thinned to 2"]
        every = page.locator("[data-row]").count()
        choose(page, "Outcome", "wrong")
        choose(page, "Run", "Going by both runs")
        assert page.locator("[data-row]").count() == every
        choose(page, "Outcome", "disagreement")
        assert page.locator("[data-row]").count() == every
        choose(page, "Task", "room_size_estimation")
        look(page, "two-runs-list")
        open_first(page)
        first, second = (page.locator(f".given[data-run='{run}'] img").evaluate_all(SHADES) for run in (0, 1))
        assert first == [[number, False] for number in range(10)]
        assert second == [[0, True], [9, True]]
        assert page.locator("figure", has_text="frame 4 of 10").locator(".met").all_inner_texts() == [
            "flipped got this mirrored, as frame 4 of 10.",
            "two never got this frame.",
        ]
        page.get_by_text("Its prompt").first.click()
        look(page, "two-runs-item")


def test_a_flag_shows_in_the_list_at_the_place_that_was_left(page, paper_bench, tmp_path):
    from playwright.sync_api import expect

    item = lines(paper_bench / "items.jsonl")[80]
    with served(paper_bench, corrections=tmp_path / "fix.json") as address:
        page.goto(f"{address}/?page=2")
        row = page.locator("[data-row]").nth(30)
        row.scroll_into_view_if_needed()
        scrolled = page.evaluate("scrollY")
        row.click()
        page.wait_for_url("**/item?*")
        page.keyboard.press("f")
        page.keyboard.type("<i>blurred</i>\n")
        page.get_by_role("button", name="Remove the flag").wait_for()
        page.go_back()
        expect(page.locator("tr:focus-within .flag")).to_have_text("flagged <i>blurred</i>", timeout=60_000)
        page.wait_for_load_state()
        page.keyboard.press("Enter")
        page.wait_for_url("**/item?*")
        with page.expect_navigation():
            page.keyboard.press("Escape")
        assert page.evaluate("scrollY") == scrolled > 0
        assert page.locator("tr:focus-within .flag").count() == 1
        choose(page, "Flags", "Flagged")
        assert page.locator("[data-row]").inner_text()[:60] == item["question"][:60]
        look(page, "flagged-list")


def test_the_review_leads_to_the_questions_on_an_object(page, paper_bench, tmp_path):
    with served(paper_bench, corrections=tmp_path / "fix.json") as address:
        page.goto(f"{address}/review?scene=room2")
        link = page.locator("a[href^='/?'][href*='object=']").first
        count = int(re.search(r"\d+", link.inner_text())[0])
        with page.expect_navigation():
            link.click()
        assert page.locator("[data-row]").count() == count
        choose(page, "Object", "Every object")
        assert page.locator("[data-row]").count() > count


def test_a_drive_shows_its_replies_actions_and_ending(page, released, tmp_path):
    settings = {"replays": False, "camera": {"width": 160, "height": 90}}
    run = run_of(DRIVER, released / "driving-loop-bench", tmp_path / "run", settings=settings)
    with served(run) as address:
        page.goto(address)
        open_first(page)
        rows = [row.locator("td").all_inner_texts() for row in page.locator(".steps tbody tr").all()]
        assert [(time, action, reply[:14]) for time, _, action, reply in rows[:3]] == [
            ("0.0 s", "turn left", "A"),
            ("0.5 s", "keep straight (the fallback)", "<b>No idea</b>"),
            ("1.0 s", "brake", "D"),
        ]
        assert re.match(
            r"(out of time|off route) after [\d.]+ s, \d+% of", page.locator("dt:text('Ending') + dd").inner_text()
        )
        assert page.locator(".given img").count() == len(rows)
        assert page.locator("figure .caveat").all_inner_texts() == ["rendered"]
        look(page, "drive")


def test_sizes_show_what_was_measured_on_frames_marked_as_rendered(page, released):
    with served(released / "run") as address:
        page.goto(f"{address}/?task=object_size_estimation")
        open_first(page)
        truth = page.locator("dt:text('Truth') + dd").inner_text()
        frame, *_, plan = page.locator("figcaption").all_inner_texts()
        assert "Yellow: the longest side rendered" in frame
        assert re.search(rf"#\d+ is {truth}", plan)
        page.goto(f"{address}/?task=room_size_estimation")
        open_first(page)
        truth = page.locator("dt:text('Truth') + dd").inner_text()
        assert page.locator("figcaption").last.inner_text() == f"Floor plan: {truth} inside the outline"
