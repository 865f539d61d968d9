"""Which items a board scores as its benchmark changes, and which of an upload's answers count."""

import shutil

import pytest
from sqlalchemy import MetaData, select

import scenegauge
from scenegauge.pipeline.released_builds import keep_released_build
from scenegauge.web.admin import entries
from scenegauge.web.board.storage import Storage
from tests.suites.indoor.helpers import lines
from tests.web.contests import Host, by_id, entered, jsonl, under_opaque_ids, zip_of_run, zipped
from tests.web.helpers import board_in_thread, until
from tests.web.test_upgrades import restore_first_release

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_scoring")]


@pytest.fixture
def host(builds, tmp_path):
    return Host(tmp_path, builds.first)


def test_a_new_round_scores_all_items_and_no_answer_to_an_earlier_wording(host, builds, tmp_path):
    right, mended = builds.right_answers(builds.first), builds.right_answers(builds.corrected)
    items = by_id(builds.first / "items.jsonl")
    with host.serving() as ada:
        opaque = under_opaque_ids(right, builds.first, host.download("old"))
        # As other tools write them: with the questions, which the correction rewords.
        quoting = [new | {"question": items[old["id"]]["question"]} for old, new in zip(right, opaque, strict=True)]
        early = entered(ada, quoting)
    host.rebuild(builds.corrected)
    with host.serving() as ada:
        assert ada.settled(early)["statuses"] == {"ok": len(builds.remaining)}
        assert entered(ada, quoting)["statuses"] == {"ok": len(builds.remaining)}
        broken = jsonl(quoting[:-1]) + b"{oops}\n"
        assert ada.upload(broken).json()["error"].startswith(f"predictions.jsonl:{len(right)}: ")
        current = entered(ada, mended)
        # Its owner cannot widen what others must have answered.
        ada.post(f"/submissions/{early['id']}/delete")
    with host.serving(scoring_workers=0):
        assert host.board()["scored_items"] == len(builds.remaining)
    host.admin("new-round", "bench")
    with host.serving() as ada:
        assert ada.settled(current)["statuses"] == {"ok": len(mended)}
        (tmp_path / "old.jsonl").write_bytes(jsonl(opaque))
        result = scenegauge.submit(tmp_path / "old.jsonl", host.address, token=ada.token, wait=False)
        assert f"partial: it has no prediction for {builds.new_or_changed} of the {len(mended)}" in result.notes[0]
        assert "made on an earlier download" in result.notes[1]


@pytest.mark.parametrize("change", ["words", "pictures"])
def test_predictions_that_fit_two_downloads_must_say_which(change, host, builds, tmp_path):
    """Nobody had entered, so the changed items are scored, and they have kept their ids."""
    right = builds.right_answers(builds.first)
    with host.serving(scoring_workers=0):
        old = host.download("old")
    scenegauge.run(old, "baseline:random", tmp_path / "run", workers=1)
    changed = 1
    if change == "words":
        host.rebuild(builds.reworded)
    else:
        with (host.bench / "media/room0/001.png").open("ab") as picture:
            picture.write(b"\0")
        changed = sum("media/room0/001.png" in item["media"] for item in lines(old / "items.jsonl"))
    with host.serving() as ada:
        bare = jsonl(under_opaque_ids(right, builds.first, old))
        assert f"also fit an earlier download, in which {changed} of" in ada.upload(bare).json()["error"]
        assert entered(ada, zip_of_run(tmp_path / "run"), file="run.zip")["statuses"]["missing"] == changed
        manifest = (host.download("new") / "benchmark.json").read_bytes()
        files = [("files", ("predictions.jsonl", bare)), ("files", ("benchmark.json", manifest))]
        sent = ada.api.post("/api/boards/bench/submissions", data={"name": "new"}, files=files)
        assert ada.settled(sent.json())["statuses"] == {"ok": len(right)}


def test_a_build_that_was_served_by_mistake_leaves_no_trace(host, builds):
    right = builds.right_answers(builds.first)
    with host.serving() as ada:
        entry = entered(ada, right)
    host.rebuild(builds.corrected)
    with host.serving() as ada:
        assert ada.settled(entry)["statuses"] == {"ok": len(builds.remaining)}
    host.rebuild(builds.first)
    with host.serving() as ada:
        assert ada.settled(entry) == entry


def test_a_rebuild_under_a_running_site_scores_nothing_against_new_questions(host, builds):
    right = builds.right_answers(builds.first)
    with host.serving() as ada:
        host.rebuild(builds.corrected)
        entry = entered(ada, right)
        assert (entry["statuses"], entry["earlier_scorer"]) == ({"ok": len(builds.remaining)}, True)
    with host.serving() as ada:
        assert not ada.settled(entry)["earlier_scorer"]


def test_a_fault_in_the_answers_is_told_to_the_host_alone(host, builds, caplog):
    answers = lines(host.bench / "answers.jsonl")
    spoiled = next(each for each in answers if each["answer"] == "A")
    spoiled["answer"] = "hidden truth"
    (host.bench / "answers.jsonl").write_bytes(jsonl(answers))
    with host.serving() as ada:
        opaque = under_opaque_ids(builds.right_answers(builds.first), builds.first, host.download("copy"))
        assert entered(ada, opaque)["error"].startswith("Scoring failed for a cause that lies with this site.")
        unknown = ada.upload(jsonl([opaque[0] | {"id": "p-0"}])).json()["error"]
        twice = ada.upload(jsonl([*opaque[:3], opaque[1]])).json()["error"]
    assert unknown == "predictions.jsonl:1: no item of the benchmark has the id 'p-0'"
    assert twice == f"predictions.jsonl:4: a second prediction for the id '{opaque[1]['id']}'"
    assert spoiled["id"] in caplog.text and "hidden truth" in caplog.text
    assert "hidden truth" in entries(host.data, failed=True)[0].error


def test_failures_that_a_correction_mends_are_no_way_round_the_quota(host, builds):
    right = builds.right_answers(builds.first)
    items = by_id(builds.first / "items.jsonl")
    doomed = next(name for name in items if name not in builds.remaining and items[name]["options"])
    spoiled = [each | {"stands_for": "Z", "shown_options": []} if each["id"] == doomed else each for each in right]
    with host.serving(daily_quota=2) as ada:
        made = [entered(ada, each) for each in (spoiled, spoiled, right)]
        assert [each["status"] for each in made] == ["failed", "failed", "scored"]
    host.rebuild(builds.corrected)
    with host.serving(daily_quota=2) as ada:
        assert [ada.settled(each)["status"] for each in made] == ["scored", "failed", "scored"]
        assert ada.upload(jsonl(right)).status_code == 429


@pytest.mark.parametrize("old_build", ["overwritten", "deleted"])
def test_of_two_folders_called_alike_the_right_one_gets_the_entries_of_the_first_release(
    old_build, released, builds, new_database, tmp_path, monkeypatch
):
    """The host also rebuilds with a correction before the upgraded site first starts."""
    monkeypatch.setenv("SCENEGAUGE_SECRET_FILE", str(tmp_path / "participants.sqlite"))
    host = Host(tmp_path, released / "bench", new_database())
    shutil.copytree(released / "board", host.data)
    restore_first_release(host.data, host.database)
    files = [path for path in (released / "participant").rglob("*") if path.is_file()]
    copy = {f"bench/{path.relative_to(released / 'participant')}": path.read_bytes() for path in files}
    (host.data / "downloads").mkdir()
    (host.data / "downloads/bench-ad4ad046333ceffa.zip").write_bytes(zipped(copy))
    (upload,) = host.data.glob("uploads/*/predictions.jsonl")
    replies = lines(upload)
    if old_build == "overwritten":
        keep_released_build(host.bench)  # as `build --overwrite` does
    else:
        upload.write_bytes(jsonl(under_opaque_ids(replies, released / "bench", released / "participant")))
    host.rebuild(released / "corrected-bench")
    other = shutil.copytree(builds.first, tmp_path / "other/bench")
    before, after = (by_id(released / name / "items.jsonl") for name in ("bench", "corrected-bench"))
    remaining = [each for each in replies if before[each["id"]] == after.get(each["id"])]
    (tmp_path / "remaining.jsonl").write_bytes(jsonl(remaining))
    with board_in_thread([("other", other), ("rooms", host.bench)], host.data, host.database) as host.address:
        (entry,) = until(lambda: [each for each in host.board("rooms")["entries"] if each["rank"]])
        assert (entry["name"], entry["metrics"]["score"]["n"]) == ("random guesses", len(remaining))
        assert 0 < len(remaining) < len(after) and host.board("other")["entries"] == []
    alone = scenegauge.score(host.bench, tmp_path / "remaining.jsonl", answered_only=True)
    assert entry["metrics"]["score"]["value"] == pytest.approx(alone.metrics["score"].value)


def back_to_schema_2(host):
    """The data folder as it was before boards had names and editions."""
    shutil.rmtree(host.data / "editions")
    with Storage(host.data, host.database) as storage, storage.engine.begin() as connection:
        for statement in (
            "DROP TABLE editions",
            "DROP TABLE boards",
            "ALTER TABLE submissions DROP COLUMN edition",
            "ALTER TABLE submissions DROP COLUMN host_error",
            "ALTER TABLE users DROP COLUMN blocked",
            "UPDATE alembic_version SET version_num = '2'",
        ):
            connection.exec_driver_sql(statement)
        tables = MetaData()
        tables.reflect(connection, only=["users", "credentials", "submissions", "standings"])
        return tables, contents(connection, tables)


def contents(connection, tables):
    return [sorted(map(str, connection.execute(select(table)))) for table in tables.sorted_tables]


def test_schema_2_migrates_whole_even_with_a_correction_and_a_name(builds, new_database, tmp_path):
    host = Host(tmp_path, builds.first, new_database())
    right = builds.right_answers(builds.first)
    with host.serving() as ada:
        opaque = under_opaque_ids(right, builds.first, host.download("old"))
        made = [entered(ada, right, "own ids"), entered(ada, opaque, "opaque ids")]
        token = ada.token
    tables, before = back_to_schema_2(host)
    assert all(before)
    with Storage(host.data, host.database) as storage, storage.engine.connect() as connection:
        assert contents(connection, tables) == before

    host.rebuild(builds.corrected)
    with host.serving(("rooms", host.bench)) as ada:
        ada.api.headers["Authorization"] = f"Bearer {token}"
        expected = pytest.approx(builds.score_on_remaining(right, tmp_path))
        assert [ada.settled(each)["metrics"]["score"]["value"] for each in made] == [expected] * 2
        assert [each["rank"] for each in host.board("rooms")["entries"]] == [1, 1]
