"""A contest as its host and entrants meet it, in a real browser and on both databases."""

import csv
import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest

import scenegauge
from scenegauge.web import sign_in_link
from tests.suites.indoor.helpers import lines
from tests.web.contests import Host, entered, jsonl, under_opaque_ids, zip_of_run
from tests.web.helpers import browser, look, until

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_scoring")]
PAST = "2020-01-01T00:00Z"


@pytest.fixture
def host(builds, new_database, tmp_path):
    return Host(tmp_path, builds.first, new_database())


def sign_in(page, host, name="ada"):
    page.goto(sign_in_link(name, host.data, host.database))
    page.get_by_role("button", name="Sign in as").click()
    page.get_by_role("link", name=name).wait_for()


def text(page):
    return " ".join(page.locator("main").inner_text().split())


def rows(page, host, path="/boards/bench"):
    """Each row's rank, name and first figure."""
    page.goto(host.address + path)
    return page.evaluate("""() => [...document.querySelectorAll(".standings tr:has(.name)")].map(
        row => [".rank", ".name a", "strong"].map(part => row.querySelector(part).innerText))""")


def upload(page, host, name, content, file="predictions.jsonl"):
    page.goto(f"{host.address}/boards/bench")
    page.get_by_label("Name of the entry").fill(name)
    page.get_by_label("A zip of your run").set_input_files({"name": file, "mimeType": "text/plain", "buffer": content})
    page.get_by_label("Publish it as soon").check()
    page.get_by_role("button", name="Upload").click()


def accepted(page):
    page.wait_for_url("**/submissions/*")
    return {"id": page.url.rpartition("/")[2]}


def test_entries_outlast_a_correction_and_the_host_hears_of_any_that_does_not(page, host, builds, caplog, tmp_path):
    right = builds.right_answers(builds.first)
    with host.serving() as ada:
        copy = host.download("old")
        scenegauge.run(copy, "baseline:random", tmp_path / "run", workers=1)
        sign_in(page, host)
        upload(page, host, "guesses", zip_of_run(tmp_path / "run"), "run.zip")
        made = [ada.settled(accepted(page))]
        made.append(entered(ada, under_opaque_ids(right, builds.first, copy), "from the download"))
        made.append(entered(ada, right, "own ids"))
        made.append(entered(ada, right[:1], "one answer"))
        lost = entered(ada, right, "lost")
    shutil.rmtree(host.data / "uploads" / lost["id"])
    host.rebuild(builds.corrected)

    with host.serving(baselines=True) as ada:
        made.append(entered(ada, under_opaque_ids(right, builds.first, copy), "late, from the old download"))
        new_copy, mended = host.download("new"), builds.right_answers(builds.corrected)
        made.append(entered(ada, under_opaque_ids(mended, builds.corrected, new_copy), "from the new download"))
        assert [ada.settled(each)["status"] for each in (*made, lost)] == ["scored"] * 6 + ["failed"]
        until(lambda: any(each["kind"] == "blind floor" for each in host.board()["entries"]))
        # All but the answer that was mended.
        kept = f"{builds.score_on_remaining(right, tmp_path):.1f}"
        assert 90 < float(kept) < 100
        guessed = scenegauge.score(builds.corrected, tmp_path / "run").metrics["score"]
        assert guessed.n == len(builds.remaining)
        assert rows(page, host)[:5] == [
            ["1", "from the new download", "100.0"],
            ["2", "from the download", kept],
            ["2", "own ids", kept],
            ["2", "late, from the old download", kept],
            ["5", "guesses", f"{guessed.value:.1f}"],
        ]
        current = [each for each in host.board()["entries"] if not each["earlier_scorer"]]
        assert {each["metrics"]["score"]["n"] for each in current} == {len(builds.remaining)}
        assert f"the same {len(builds.remaining)} items" in text(page)
        assert f"{builds.new_or_changed} more items of the download are new or changed" in text(page)
        look(page, "board-corrected")
        stated = ada.web.get(page.get_by_role("link", name="the same").get_attribute("href")).text.split()
        remaining = under_opaque_ids([{"id": name} for name in builds.remaining], builds.corrected, new_copy)
        assert stated == sorted(each["id"] for each in remaining)

        page.goto(f"{host.address}/submissions/{made[2]['id']}")
        assert page.locator(".big").inner_text() == kept
        page.goto(f"{host.address}/submissions/{lost['id']}")
        assert "Scoring it again failed" in text(page)
        look(page, "submission-failed-again")
    (told,) = (message for message in caplog.messages if "failed" in message)
    assert all(part in told for part in ("rescoring 'lost' by ada", "files are missing", lost["id"]))
    assert [line.split()[0] for line in host.admin("entries", "--failed").splitlines()[2:]] == [lost["id"]]


def test_a_challenge_file_and_a_run_are_scored_on_the_same_windows(page, walker_builds, new_database, tmp_path):
    host = Host(tmp_path, walker_builds / "bench", new_database())
    with host.serving() as ada:
        scenegauge.run(host.download("copy"), "baseline:cvm", tmp_path / "run", workers=1)
        entered(ada, zip_of_run(tmp_path / "run"), "run", file="run.zip")
        file = entered(ada, (walker_builds / "cvm.npy").read_bytes(), "file", file="cvm.npy")
        fde = scenegauge.score(host.bench, tmp_path / "run").metrics["fde"]
        surplus = len(lines(host.bench / "items.jsonl")) - fde.n
        assert file["notes"][0].startswith(f"It also answers {surplus} items that this board does not score")
        assert rows(page, host) == [["1", "run", f"{fde.value:.4f}"], ["1", "file", f"{fde.value:.4f}"]]

        records = lines(tmp_path / "run/predictions.jsonl")
        records[6]["path"] = records[6]["path"][:5]
        sign_in(page, host)
        upload(page, host, "short", jsonl(records), "mine.jsonl")
        ada.settled(accepted(page))
        page.reload()
        notice = page.locator(".notice").inner_text()
        assert notice.startswith("mine.jsonl:7: ") and f"item {records[6]['id']}: `path` has the shape" in notice
        assert not [item for item in lines(host.bench / "items.jsonl") if item["id"] in page.content()]
        look(page, "submission-failed")


@pytest.fixture(scope="module")
def walker_builds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walkers")
    scenegauge.synth("walkers", folder / "walkers", settings={"recordings": 1, "duration_s": 24}, workers=1)
    scenegauge.build("motion", folder / "walkers", folder / "bench", workers=1)
    scenegauge.run(folder / "bench", "baseline:cvm", folder / "run", workers=1)
    scenegauge.export(folder / "run", "submission", folder / "cvm.npy", settings={"team_name": "ants"})
    return folder


def test_figures_that_look_equal_share_a_rank(page, walker_builds, new_database, tmp_path):
    host = Host(tmp_path, walker_builds / "bench", new_database())
    answers = lines(host.bench / "answers.jsonl")
    with host.serving() as ada:
        for name, metres in (("a", 1.00004), ("b", 0.99996), ("c", 1.00006)):
            paths = [{"id": each["id"], "path": [[x + metres, y] for x, y in each["answer"]]} for each in answers]
            entered(ada, paths, name)
        assert rows(page, host) == [["1", "a", "1.0000"], ["1", "b", "1.0000"], ["3", "c", "1.0001"]]
        assert [row[0] for row in rows(page, host, "/boards/bench?order=worst")] == ["3", "1", "1"]


def test_tasks_have_columns_and_failed_items_are_marked(page, host, builds):
    right = builds.right_answers(builds.first)
    task_of = {item["id"]: item["task"] for item in lines(builds.first / "items.jsonl")}
    counting = [name for name, task in task_of.items() if task == "object_counting"]
    failing = [{"id": each["id"], "status": "failed"} if each["id"] in counting else each for each in right]
    counter = [each if each["id"] in counting else each | {"response": "?"} for each in right]
    with host.serving() as ada:
        entry = entered(ada, failing, "=cannot count")
        entered(ada, counter, "A model with a long name that can only count things")
        assert rows(page, host)[0][:2] == ["1", "=cannot count"]
        first, second = page.locator(".standings tr:has(.name)").all()
        assert f"{len(counting)} failed" in first.inner_text() and "failed" not in second.inner_text()
        tasks = sorted(set(task_of.values()))
        assert page.locator("th.task").all_inner_texts() == tasks
        assert first.locator("td.task").all_inner_texts() == [
            "0.0" if task == "object_counting" else "100.0" for task in tasks
        ]
        look(page, "board-tasks")
        page.set_viewport_size({"width": 390, "height": 850})
        page.locator(".scroll").evaluate("box => box.scrollLeft = box.scrollWidth")
        assert 0 <= first.locator(".name a").bounding_box()["x"] < 100

        page.get_by_role("link", name="object_counting", exact=True).click()
        page.wait_for_url("**task=object_counting*")
        assert page.locator(".standings .name a").all_inner_texts()[1] == "=cannot count"
        page.wait_for_function("document.querySelector('th a.active').getBoundingClientRect().right < 390")
        with page.expect_download() as download:
            page.get_by_role("link", name="CSV").click()
        table = list(csv.DictReader(download.value.path().read_text().splitlines()))
        assert [(row["rank"], row["failed"], float(row["object_counting:score"])) for row in table] == [
            ("1", "0", 100),
            ("2", str(len(counting)), 0),
        ]
        assert table[1]["name"] == "'=cannot count"
        assert ada.web.get("/boards/bench?task=juggling").status_code == 404
        page.goto(f"{host.address}/submissions/{entry['id']}")
        assert f"failed on {len(counting)} of the {len(right)} items" in text(page)
        look(page, "submission-with-failures")


def test_a_board_that_is_given_a_name_keeps_its_entries_and_addresses(page, host, builds, walker_builds):
    right = builds.right_answers(builds.first)
    with host.serving(daily_quota=2) as ada:
        entry = entered(ada, right, "early")
    host.rebuild(builds.corrected)
    with host.serving(("Walkers", walker_builds / "bench"), ("Rooms 2027", host.bench), daily_quota=2) as ada:
        ada.settled(entry)
        page.goto(host.address)
        assert page.locator(".boards h2").all_inner_texts() == ["Walkers", "Rooms 2027"]
        look(page, "home-named")
        page.set_viewport_size({"width": 390, "height": 850})
        page.get_by_role("navigation").get_by_role("link", name="Rooms 2027").click()
        page.wait_for_url("**/boards/Rooms-2027")
        assert [row[:2] for row in rows(page, host, "/boards/bench")] == [["1", "early"]]
        assert rows(page, host, "/boards/Walkers") == []
        assert entered(ada, builds.right_answers(builds.corrected), board="bench")["board"] == "Rooms-2027"
        assert ada.upload(jsonl(right), board="Rooms-2027").status_code == 429
        assert host.download("copy", "Rooms-2027").is_dir()
        assert "Queued 2 " in host.admin("rescore", "--board", "Rooms-2027")
        assert "no entry" in host.admin("entries", "--board", "Walkers")


def test_the_longest_names_fit_a_phone(page, builds, tmp_path):
    host, long = Host(tmp_path, builds.first), "W" * 80
    items = lines(host.bench / "items.jsonl")
    split = [item | {"split": f"test_{long}_{number % 2}"} for number, item in enumerate(items)]
    (host.bench / "items.jsonl").write_bytes(jsonl(split))
    with host.serving((long, host.bench)):
        entry = entered(host.person(long), builds.right_answers(builds.first), long, board=long)
        assert len(host.board(long)["families"]) == 3
        page.goto(sign_in_link(long, host.data))
        look(page, "long-sign-in")
        page.get_by_role("button", name="Sign in as").click()
        page.get_by_role("navigation").locator("[href='/account']").wait_for()
        for path in ("", f"boards/{long}", f"submissions/{entry['id']}", "account"):
            page.goto(f"{host.address}/{path}")
            look(page, f"long-{path.partition('/')[0]}")


def test_the_host_removes_an_entry_and_shuts_out_an_account(page, host, builds):
    right = builds.right_answers(builds.first)
    with host.serving(daily_quota=2) as ada:
        cheat, _ = entered(ada, right, "cheat"), entered(ada, right, "other")
        entered(host.person("bo"), right, "honest")
        address = f"{host.address}/submissions/{cheat['id']}"
        assert "Removed 'cheat'" in host.admin("remove", address, "--reason", "It read <the> answers.")
        assert [row[1] for row in rows(page, host)] == ["other", "honest"]
        assert page.goto(address).status == 404
        look(page, "refusal")
        assert not (host.data / "uploads" / cheat["id"]).exists()
        sign_in(page, host)
        page.goto(address)
        assert "The host has removed this entry. It read <the> answers." in text(page)
        look(page, "submission-removed")
        assert ada.post(f"/submissions/{cheat['id']}/publish").status_code == 403
        assert "Queued 2 " in host.admin("rescore")
        assert ada.upload(jsonl(right)).status_code == 429

        unused = sign_in_link("ada", host.data, host.database)
        assert "(1) stay" in host.admin("block", "ada")
        assert page.goto(f"{host.address}/account").status == ada.api.get("/api/me").status_code == 401
        assert page.goto(unused).status == 404
        with pytest.raises(scenegauge.ScenegaugeError, match="ada is blocked"):
            host.admin("link", "ada")
        assert "ada (id:1, blocked)" in host.admin("entries")
        host.admin("block", "id:1", "--remove-entries")
        assert [row[:2] for row in rows(page, host)] == [["1", "honest"]]
        host.admin("unblock", "ada")
        assert ada.api.get("/api/me").status_code == 401
        assert host.person("ada").upload(jsonl(right)).status_code == 429


def test_the_form_states_its_terms_and_a_queued_entry_can_be_withdrawn(page, host, builds):
    right = jsonl(builds.right_answers(builds.first))
    with host.serving(daily_quota=2, scoring_workers=0, deadline="2099-06-01T14:00+02:00") as ada:
        sign_in(page, host)
        upload(page, host, "bad", right.replace(b"\n", b"\n{oops}\n", 1), "my answers.jsonl")
        assert page.get_by_role("alert").inner_text().startswith("my_answers.jsonl:2: not valid JSON")
        terms = ("2099-06-01 12:00 UTC", "may still be published after", "a zip of a run", "lmms-eval", "256 MB")
        assert [part for part in (*terms, "2 of 2 left", "upload now") if part not in text(page)] == []
        look(page, "board-form")

        upload(page, host, "regretted", right)
        withdrawn = accepted(page)
        page.get_by_role("button", name="Withdraw").click()
        page.get_by_text("withdrawn before it was scored").wait_for()
        look(page, "submission-withdrawn")
        waiting = ada.upload(right, "wanted", public="true").json()
        page.goto(f"{host.address}/boards/bench")
        sent = datetime.fromtimestamp(ada.state(withdrawn)["created_s"], UTC)
        allowed = f"allowed from {sent + timedelta(days=1, minutes=1):%Y-%m-%d %H:%M} UTC"
        assert allowed in text(page) and page.get_by_role("button", name="Upload").is_disabled()
        refusal = ada.upload(right)
        assert allowed in refusal.text and 86000 < int(refusal.headers["Retry-After"]) <= 86460
    with host.serving() as ada:
        ada.settled(waiting)
        assert ada.state(withdrawn)["status"] == "withdrawn"
        page.goto(f"{host.address}/submissions/{withdrawn['id']}")
        page.get_by_role("button", name="Queue it again").click()
        assert (ada.settled(withdrawn)["status"], ada.state(withdrawn)["public"]) == ("scored", False)


def test_publishing_after_the_deadline_is_as_the_board_states(page, host, builds):
    right = jsonl(builds.right_answers(builds.first))
    with host.serving(scoring_workers=0) as ada:
        private, withdrawn = (ada.upload(right, name).json() for name in ("private", "withdrawn"))
        ada.upload(right, "in time", public="true")
        ada.post(f"/submissions/{withdrawn['id']}/withdraw")
        sign_in(page, host)
    with host.serving(deadline=PAST, publish_after_deadline=False) as ada:
        ada.settled(private)
        until(lambda: host.board()["entries"])
        assert [row[1] for row in rows(page, host)] == ["in time"]
        assert "was 2020-01-01 00:00 UTC. No entry can be published after" in text(page)
        look(page, "board-closed")
        page.goto(f"{host.address}/submissions/{private['id']}")
        assert page.get_by_role("button").all_inner_texts() == ["Rename", "Delete"]
        assert ada.post(f"/submissions/{private['id']}/publish").status_code == 403
    with host.serving(deadline=PAST) as ada:
        for action in ("publish", "requeue"):
            assert ada.post(f"/submissions/{withdrawn['id']}/{action}").status_code == 403
        page.goto(f"{host.address}/submissions/{private['id']}")
        assert "may still be published" in text(page)
        page.get_by_role("button", name="Publish").click()
        page.get_by_role("button", name="Withdraw").wait_for()
        assert [row[1] for row in rows(page, host)] == ["private", "in time"]


def test_a_new_token_is_in_view_once_and_nothing_personal_is_cached(page, host, builds):
    with host.serving(scoring_workers=0) as ada:
        line = json.dumps(builds.right_answers(builds.first)[0]).encode()
        waiting, *_ = (ada.upload(line, f"try {number}").json() for number in range(12))
        page.goto(sign_in_link("ada", host.data, host.database))
        look(page, "sign-in")
        page.set_viewport_size({"width": 390, "height": 600})
        page.get_by_role("button", name="Sign in as").click()
        page.get_by_role("link", name="ada").click()
        page.get_by_role("button", name="New token").click()
        token = page.locator("#token")
        assert 0 < token.bounding_box()["y"] < 500
        bearer = {"Authorization": f"Bearer {token.inner_text()}"}
        assert browser(host.address).get("/api/me", headers=bearer).json() == {"name": "ada"}
        look(page, "account-new-token")
        page.reload()
        # The other is the one that `Person` made.
        assert (page.get_by_role("button", name="Revoke").count(), token.count()) == (2, 0)

        for path in ("/", "/boards/bench", f"/submissions/{waiting['id']}", "/account"):
            assert "no-store" in page.goto(host.address + path).headers["cache-control"]
        assert "no-store" in ada.api.get(f"/api/submissions/{waiting['id']}").headers["cache-control"]
        page.get_by_role("button", name="Sign out").click()
        page.get_by_role("link", name="Sign in").wait_for()
        page.go_back()
        assert "Please sign in first" in text(page)
