"""Saving, checking and undoing corrections in the viewer, and the object review in a browser."""

import json
import re
import shutil
from contextlib import contextmanager

import pytest

import scenegauge
from scenegauge.web.site import listen
from scenegauge.web.viewer.app import viewer
from tests.suites.indoor.helpers import lines, random_room, write_rooms
from tests.web.helpers import browser, in_thread, look, until

TASKS = "object_size_estimation,object_abs_distance,object_counting"


def build(home, **options):
    scenegauge.build("indoor", home / "scenes", home / "bench", tasks=TASKS, workers=1, overwrite=True, **options)


@pytest.fixture
def home(tmp_path):
    """Two rooms and their benchmark. The den has one of each of eight kinds, and kettles 8 to 10."""
    write_rooms(tmp_path / "scenes", [random_room(1, "den"), random_room(2, "hall", frame_count=0)])
    build(tmp_path)
    return tmp_path


def saved(home):
    return json.loads((home / "scenes-corrections.json").read_text())


@contextmanager
def poster(*paths):
    """A function that sends a form as the viewer's pages do."""
    with in_thread(lambda _: viewer(paths)) as address, browser(address) as client:
        first = client.get("/review").text
        if "csrf" not in first:
            first = client.get(re.search('data-row href="(.*?)"', first)[1]).text
        token = re.search('name="csrf" value="(.*?)"', first)[1]

        def post(path, headers=None, **fields):
            form = {"csrf": token, "back": "/corrections", "scene": "den"} | fields
            return client.post(path, data=form, headers={"Accept": "application/json"} | (headers or {}))

        post.get = client.get
        yield post


def test_each_correction_is_undone_alone(home):
    made = [("rename", 1, "Grand  Piano"), ("count", 8, "5"), ("merge", 8, "9"), ("exclude", 2, "")]
    made += [("confirm", 3, ""), ("more", 4, ""), ("unrecognisable", 5, ""), ("wrong_box", 5, "")]
    whole = {"rename": {"1": "grand piano"}, "counts": {"kettle": 5}, "merge": [[8, 9]], "exclude": [2]}
    whole |= {"confirmed": [3], "more": [4], "unrecognisable": [5], "wrong_box": [5]}
    keys = ["1", "kettle", "9", "2", "3", "4", "5", "5"]
    with poster(home / "bench") as post:
        for action, target, value in made:
            post("/label", action=action, target=target, value=value).raise_for_status()
        for (kind, _, _), key, field in zip(made, keys, list(whole), strict=True):
            assert saved(home)["scenes"] == {"den": whole}
            post("/undo", kind=kind, key=key).raise_for_status()
            del whole[field]
    assert saved(home)["scenes"] == {}


def test_what_a_build_would_refuse_is_not_saved(home):
    refused = [
        ({"action": "exclude", "target": "77"}, "no object with the id 77"),
        ({"action": "exclude", "target": "piano"}, "by its id"),
        ({"action": "exclude", "target": "1", "scene": "attic"}, "'attic'"),
        ({"action": "exclude", "target": "1", "value": "organ"}, "takes no name"),
        ({"action": "merge", "target": "1", "value": "77"}, "no object with the id 77"),
        ({"action": "merge", "target": "1", "value": "1"}, "the other part"),
        ({"action": "count", "target": "1", "value": "-1"}, "whole number"),
        ({"action": "rename", "target": "1", "value": " "}, "in words"),
        ({"action": "rename", "target": "1", "value": "12"}, "in words"),
        ({"action": "rename", "target": "1", "value": "<b>organ</b>"}, "cannot hold"),
        ({"action": "rename", "target": "1", "value": "Piano"}, "already called"),
    ]
    with poster(home / "bench") as post:
        for fields, cause in refused:
            assert cause in post("/label", **fields).json()["error"]
        assert "No item has the id" in post("/flag", item="den:made:up").json()["error"]
        foreign = post("/label", {"Origin": "http://127.0.0.1:1"}, action="exclude", target="1")
        assert foreign.status_code == 403
        assert not (home / "scenes-corrections.json").exists()
        post("/label", action="rename", target="1", value="Kettles")
    assert saved(home)["scenes"] == {"den": {"rename": {"1": "kettle"}}}


def test_scenes_and_their_benchmark_share_one_file(home):
    with poster(home / "scenes") as of_scenes, poster(home / "bench") as of_bench:
        of_scenes("/label", action="confirm", target="0")
        of_bench("/label", action="more", target="1")
        assert "0 is confirmed" in of_bench.get("/review?scene=den").text
        assert "piano 1 has others of its kind" in of_scenes.get("/scene?id=den").text
    assert [path.name for path in home.glob("*corrections.json")] == ["scenes-corrections.json"]


def test_a_correction_that_was_built_in_can_be_undone(home):
    (home / "mine.json").write_text(json.dumps({"scenes": {"den": {"exclude": [1], "rename": {"2": "lute"}}}}))
    build(home, corrections=home / "mine.json")
    with poster(home / "bench") as post:
        assert 'id="object-1"' in post.get("/review?scene=den").text
        assert "not in the file" in post("/undo", kind="exclude", key="1").text
        assert json.loads((home / "mine.json").read_text())["scenes"] == {"den": {"rename": {"2": "lute"}}}
        assert "not in the file" not in post("/restore", kind="exclude", key="1").text


def test_the_corrections_of_the_last_release_are_reviewed_on(released):
    scene = "room_0000_0338ee9c"
    before = json.loads((released / "bench-corrections.json").read_text())
    for bench in ("bench", "corrected-bench"):
        with poster(released / bench) as post:
            assert "11 → ottoman" in post("/label", scene=scene, action="wrong_box", target="11").text
        after = json.loads((released / f"{bench}-corrections.json").read_text())
        assert after["scenes"][scene] == before["scenes"][scene] | {"wrong_box": [11]}
        assert after["drop"] == before["drop"]


def chosen(page):
    return int(page.evaluate("document.activeElement.id").removeprefix("object-"))


@pytest.mark.slow
def test_a_review_by_keys_reaches_the_rebuild_and_the_open_viewer(page, home):
    texts = [item["question"] for item in lines(home / "bench/items.jsonl") if item["scene"] == "den"]
    with in_thread(lambda _: viewer([home / "bench"])) as address:
        page.goto(address)
        page.set_viewport_size({"width": 390, "height": 850})
        page.get_by_role("link", name="Review objects").click()
        look(page, "review-rooms")
        page.get_by_role("link", name="den").click()
        look(page, "review")
        piano = page.locator("#object-1")
        assert f"· {sum('piano' in text for text in texts)} question" in piano.inner_text()
        assert piano.locator("img").count() == 3
        order = []
        for key in "cmnbxr":
            order.append(chosen(page))
            page.keyboard.press(key)
        page.keyboard.type("tuba <\n")
        assert "cannot hold" in page.get_by_role("alert").inner_text()
        page.keyboard.press("r")
        page.keyboard.press("Control+a")
        page.keyboard.type("tuba\n")
        page.get_by_text(f"{order[5]} → tuba").wait_for()
        fields = ("confirmed", "more", "unrecognisable", "wrong_box", "exclude")
        expected = {field: [key] for field, key in zip(fields, order[:5], strict=True)}
        assert saved(home)["scenes"]["den"] == expected | {"rename": {str(order[5]): "tuba"}}
        for key in "kkz":
            page.keyboard.press(key)
        page.get_by_text("is not there").first.wait_for(state="hidden")
        until(lambda: "exclude" not in saved(home)["scenes"]["den"])
        look(page, "review-judged")
        page.get_by_role("link", name="Corrections", exact=True).click()
        look(page, "corrections")
        page.locator("form", has_text="is confirmed").get_by_role("button", name="Undo").click()
        page.get_by_role("heading", name="4 corrections").wait_for()
        assert "tuba" not in browser(address).get("/?scene=den").text
        build(home, corrections=home / "scenes-corrections.json")
        page.goto(f"{address}/?scene=den")
        assert page.get_by_text("tuba").count() > 0


@pytest.mark.slow
def test_a_verdict_given_while_the_viewer_is_down_is_saved_when_it_is_back(page, home, monkeypatch):
    with listen("127.0.0.1", 0) as socket:
        port = socket.getsockname()[1]
    monkeypatch.setattr("tests.web.helpers.listen", lambda host, _: listen(host, port))
    with in_thread(lambda _: viewer([home / "scenes"])) as address:
        page.goto(f"{address}/scene?id=den")
        look(page, "scene")
        page.get_by_role("link", name="Review its objects").click()
        page.wait_for_load_state()
        first = chosen(page)
    page.keyboard.press("b")
    assert "does not answer" in page.get_by_role("alert").inner_text()
    with in_thread(lambda _: viewer([home / "scenes"])):
        page.get_by_text(f"{first} has a wrong box").wait_for()
    assert saved(home)["scenes"] == {"den": {"wrong_box": [first]}}


@pytest.mark.slow
def test_a_flag_keeps_the_place_on_the_page(page, home):
    with in_thread(lambda _: viewer([home / "bench"])) as address:
        page.set_viewport_size({"width": 900, "height": 400})
        page.goto(f"{address}/?scene=den")
        page.locator("[data-row]").nth(1).click()
        page.get_by_label("Reason").fill("blurred")
        page.wait_for_load_state()
        here, scrolled = page.url, page.evaluate("scrollY")
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Remove the flag").wait_for()
        assert scrolled > 0
        assert (page.url, page.evaluate("scrollY")) == (here, pytest.approx(scrolled, abs=60))
    assert list(saved(home)["reasons"].values()) == ["blurred"]


def test_the_viewer_waits_out_a_rebuild(home):
    with poster(home / "bench") as post:
        shutil.rmtree(home / "bench")
        waiting = post.get("/")
        assert (waiting.status_code, 'http-equiv="refresh"' in waiting.text) == (503, True)
        build(home, per_scene=1)
        assert f"<h1>{len(lines(home / 'bench/items.jsonl'))} items" in post.get("/").text
