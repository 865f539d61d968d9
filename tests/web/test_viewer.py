import html
import re

import pytest

import scenegauge
from scenegauge.web.viewer.app import viewer
from tests.suites.indoor.helpers import lines
from tests.web.helpers import browser, in_thread


@pytest.fixture(scope="module")
def two_runs(paper_bench, tmp_path_factory):
    folder = tmp_path_factory.mktemp("viewed")
    (folder / "m.py").write_text("def answer(prompt): return 'A. <img src=x onerror=alert(x)>'")
    scenegauge.run(paper_bench, f"py:{folder}/m.py", folder / "first")
    scenegauge.run(paper_bench, "baseline:oracle", folder / "second")
    with in_thread(lambda _: viewer([folder / "first", folder / "second"], corrections=folder / "fix.json")) as address:
        yield browser(address), folder


def links(page):
    return [html.unescape(each) for each in re.findall('data-row href="(.*?)"', page.text)]


def test_filters_and_disagreements_first(two_runs, paper_bench):
    client, _ = two_runs
    answers = lines(paper_bench / "answers.jsonl")
    right = sum(each["answer"] == "A" for each in answers)
    assert f"<h1>{right} items" in client.get("/?outcome=right").text
    assert f"<h1>{len(answers) - right} items" in client.get("/?outcome=disagreement").text
    assert len(links(client.get("/?task=room_size_estimation&scene=room2"))) == 1
    assert not set(links(client.get("/"))) & {each.partition("&")[0] for each in links(client.get("/?outcome=right"))}


def test_an_item_shows_the_reply_as_text_with_its_frames_and_neighbours(two_runs):
    client, _ = two_runs
    first, second = links(client.get("/?task=object_rel_direction_hard"))[:2]
    page = client.get(first).text
    assert "A. &lt;img src=x onerror=alert(x)&gt;" in page
    assert "anticlockwise from straight ahead" in page
    assert html.unescape(re.search('rel="next".*?href="(.*?)"', page)[1]) == second
    frames = [html.unescape(each) for each in re.findall(r'src="(/frame\?.*?)"', page)]
    assert len(frames) == 10
    assert client.get(frames[3]).content.startswith(b"\x89PNG")


def test_only_media_is_served_and_only_to_this_machine(two_runs):
    client, _ = two_runs
    for path in (
        "/runs/0/predictions.jsonl",
        "/runs/0/%2e%2e/m.py",
        "/runs/5/x.mp4",
        "/frame?id=../answers.jsonl&position=0",
    ):
        assert client.get(path).status_code == 404
    assert client.get("/", headers={"Host": "rebound.example"}).status_code == 400


def test_flags_and_labels_reach_the_next_build(two_runs, paper_scenes, tmp_path):
    client, folder = two_runs
    page = client.get(links(client.get("/?task=room_size_estimation&scene=room1"))[0]).text
    form = dict(re.findall('type="hidden" name="(.*?)" value="(.*?)"', page))
    assert client.post("/flag", data=form | {"csrf": "guess"}).status_code == 403
    assert "blurred" in client.post("/flag", data=form | {"reason": "blurred"}).text
    assert (
        "1 → organ"
        in client.post("/label", data=form | {"action": "rename", "target": "1 piano", "value": "organ"}).text
    )
    tasks = "room_size_estimation,object_size_estimation"
    scenegauge.build(
        "indoor", paper_scenes, tmp_path / "b", tasks=tasks, settings={"corrections_file": folder / "fix.json"}
    )
    items = lines(tmp_path / "b/items.jsonl")
    assert form["item"] not in [item["id"] for item in items]
    assert [item["scene"] for item in items if "organ" in item["question"]] == ["room1"]


def test_scenes_show_their_objects_in_their_frames(paper_scenes):
    with in_thread(lambda _: viewer([paper_scenes])) as address:
        client = browser(address)
        page = client.get(links(client.get("/?scene=room4"))[0]).text
        assert ">piano 1</text>" in page
        assert client.get("/picture?id=room4&position=9").headers["content-type"] == "image/jpeg"
