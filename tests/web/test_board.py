import csv
import gzip
import io
import json
import os
import re
import shutil
import signal
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select

import scenegauge
from scenegauge.web import rescore, sign_in_link
from scenegauge.web.admin import block
from scenegauge.web.board.storage import Storage
from scenegauge.web.board.tables import Base, StoredSubmission, User
from tests.suites.indoor.helpers import lines
from tests.web.helpers import SECRET, Person, board_in_thread, browser, in_process, stand_in_github, until

MARKUP = '=<script>alert("x")</script>'


@pytest.fixture(scope="module")
def site(paper_bench, perfect, new_database, tmp_path_factory):
    """A board on which Ada has one private, scored entry."""
    data, database = tmp_path_factory.mktemp("board"), new_database()
    with board_in_thread([paper_bench], data, database, daily_quota=8, max_upload_mb=1) as address:
        ada, other = (Person(name, address, data, database) for name in ("ada", MARKUP))
        private = ada.settled(ada.upload(b"".join(perfect), "secret plan").json())
        yield SimpleNamespace(address=address, data=data, database=database, ada=ada, other=other, private=private)


def entries(site):
    return browser(site.address).get("/api/boards/bench").json()["entries"]


def test_the_migrations_give_the_tables_that_the_code_expects(site):
    with Storage(site.data, site.database) as storage, storage.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_nobody_else_reads_changes_or_deletes_a_private_submission(site):
    name, nobody = site.private["id"], browser(site.address)
    assert site.private["metrics"]["score"]["value"] == pytest.approx(100)
    for client in (nobody, site.other.web, site.other.api):
        assert {client.get(f"{prefix}/submissions/{name}").status_code for prefix in ("", "/api")} == {404}
        for path in ("/", "/account", "/boards/bench", "/api/boards/bench", "/boards/bench/entries.csv"):
            assert not re.search(f"secret plan|{name}", client.get(path).text)
    for action in ("publish", "withdraw", "rename", "delete"):
        assert site.other.post(f"/submissions/{name}/{action}", name="mine").status_code == 404
        assert nobody.post(f"/submissions/{name}/{action}", data={"name": "mine"}).status_code == 401
    assert site.ada.state(site.private) == site.private


def test_forms_resist_other_sites(site, perfect):
    path, ada = f"/submissions/{site.private['id']}/delete", site.ada
    assert ada.web.post(path).status_code == 403
    assert ada.web.post(path, data={"csrf": site.other.csrf}).status_code == 403
    assert ada.web.post(path, data={"csrf": ada.csrf}, headers={"Origin": "http://127.0.0.1:1"}).status_code == 403
    upload = {"data": {"name": "x"}, "files": {"files": ("p.jsonl", perfect[0])}}
    assert ada.web.post("/boards/bench/submissions", **upload).status_code == 403
    assert ada.web.post("/api/boards/bench/submissions", **upload).status_code == 401  # a cookie is not a token
    assert ada.state(site.private) == site.private


def test_no_route_gives_away_answers_or_files(site, paper_bench):
    client = browser(site.address)
    with zipfile.ZipFile(io.BytesIO(client.get("/boards/bench/download").content)) as archive:
        assert {name.split("/")[1] for name in archive.namelist()} == {"", "benchmark.json", "items.jsonl", "media"}
        assert json.loads(archive.read("bench/benchmark.json"))["seed"] is None
    up = "%2e%2e/" * 12
    for path in (
        "/boards/bench/answers.jsonl",
        f"/static/{up}{paper_bench}/answers.jsonl",
        f"/static/{paper_bench}/answers.jsonl",
        "/static/..%2fsite.py",
        "/boards/..%2f/download",
    ):
        assert client.get(path).status_code == 404
    key = scenegauge.open_benchmark(paper_bench).manifest.id
    assert not [
        path for path in ("/api/boards", f"/api/submissions/{site.private['id']}") if key in site.ada.api.get(path).text
    ]


def test_publishing_ranking_renaming_withdrawing_and_deleting(site, perfect):
    other, wrong = (
        site.other,
        [json.dumps(json.loads(line) | {"response": "?"}).encode() + b"\n" for line in perfect[:30]],
    )
    full, part = (
        other.upload(b"".join(each), name, public="true").json()
        for name, each in ((MARKUP, wrong + perfect[30:]), ("part", perfect[:-1]))
    )
    best = site.ada.upload(b"".join(perfect), "best").json()
    other.settled(full), other.settled(part), site.ada.settled(best)
    site.ada.post(f"/submissions/{best['id']}/publish")
    assert [(each["rank"], each["name"], each["partial"]) for each in entries(site)] == [
        (1, "best", False),
        (2, MARKUP, False),
        (None, "part", True),
    ]
    assert [each["rank"] for each in other.api.get("/api/boards/bench?order=worst").json()["entries"]] == [2, 1, None]
    for path in ("/", "/account", "/boards/bench", f"/submissions/{full['id']}"):
        page = other.web.get(path).text
        assert "&lt;script&gt;alert" in page
        assert "<script>" not in page
    rows = list(csv.DictReader(io.StringIO(other.web.get("/boards/bench/entries.csv").text)))
    assert (rows[1]["name"], rows[1]["owner"]) == (f"'{MARKUP}", f"'{MARKUP}")
    other.post(f"/submissions/{full['id']}/rename", name="second")
    other.post(f"/submissions/{part['id']}/delete")
    site.ada.post(f"/submissions/{best['id']}/withdraw")
    assert [(each["rank"], each["name"]) for each in entries(site)] == [(1, "second")]
    assert not (site.data / "uploads" / part["id"]).exists()
    assert "6 of 8 left" in other.web.get("/boards/bench").text


@pytest.mark.parametrize(
    ("content", "status", "cause"),
    [
        (b"x" * 2_000_000, 413, "larger than the limit of 1 MB"),
        (gzip.compress(b"\n" * 50_000_000), 413, "Unpacked"),
        (b'{"id": ', 400, "p.jsonl:1: not valid JSON"),
        (b'{"id": "nobody", "response": "A"}', 400, "no item of the benchmark has the id 'nobody'"),
        (b"", 400, "holds no prediction"),
    ],
    ids=["large", "bomb", "malformed", "unknown", "empty"],
)
def test_a_bad_upload_is_refused_with_its_cause_and_costs_no_quota(site, content, status, cause):
    def kept():
        return re.search(r"\d+ of 8 left", site.ada.web.get("/boards/bench").text)[0], set(
            (site.data / "uploads").iterdir()
        )

    before, response = kept(), site.ada.upload(content, file="../../p.jsonl")
    assert (response.status_code, kept()) == (status, before)
    assert cause in response.json()["error"]
    assert str(site.data) not in response.text


def test_a_published_format_is_scored_and_a_pickle_that_names_anything_else_is_not_run(new_database, tmp_path):
    bench, database = tmp_path / "bench", new_database()
    scenegauge.synth("walkers", tmp_path / "walkers", settings={"recordings": 1, "duration_s": 24})
    scenegauge.build("motion", tmp_path / "walkers", bench)
    scenegauge.run(bench, "baseline:cvm", tmp_path / "run")

    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    np.save(tmp_path / "trap.npy", np.array([Trap()] * 5, dtype=object))
    scenegauge.export(tmp_path / "run", "submission", tmp_path / "sound.npy", settings={"team_name": "ants"})
    with board_in_thread([bench], tmp_path / "data", database, daily_quota=1) as address:
        ada = Person("ada", address, tmp_path / "data", database)
        trap, sound = (
            ada.upload((tmp_path / name).read_bytes(), board=bench.name, file=name)
            for name in ("trap.npy", "sound.npy")
        )
        assert (trap.status_code, (tmp_path / "sprung").exists()) == (400, False)
        assert "mkdir" in trap.json()["error"]
        scenegauge.export(bench, "participant", tmp_path / "copy")
        scenegauge.run(tmp_path / "copy", "baseline:cvm", tmp_path / "on-copy")
        expected = scenegauge.score(bench, tmp_path / "on-copy").metrics["fde"].value
        assert ada.settled(sound.json())["metrics"]["fde"]["value"] == pytest.approx(expected)


@pytest.mark.slow
def test_a_downloaded_copy_is_run_and_submitted(site, paper_bench, tmp_path):
    zipfile.ZipFile(io.BytesIO(site.ada.web.get("/boards/bench/download").content)).extractall(tmp_path)
    scenegauge.run(tmp_path / "bench", "baseline:random", tmp_path / "run")
    result = scenegauge.submit(tmp_path / "run", site.address, token=site.ada.token)
    assert result.counts["score"] == pytest.approx(
        scenegauge.score(paper_bench, tmp_path / "run").metrics["score"].value
    )
    with pytest.raises(scenegauge.ScenegaugeError, match="valid token"):
        scenegauge.submit(tmp_path / "run", site.address, token="sg_wrong")


def test_links_work_once_and_secrets_are_stored_hashed_and_can_be_ended(site):
    link = sign_in_link("cy", site.data, site.database)
    assert [browser(site.address).request(method, link).status_code for method in ("GET", "POST", "POST")] == [
        200,
        200,
        404,
    ]
    cy = Person("cy", site.address, site.data, site.database)
    cookies = dict(cy.web.cookies)
    with Storage(site.data, site.database) as storage, storage.session() as session:
        stored = str([session.execute(select(table)).all() for table in Base.metadata.sorted_tables])
    assert not [secret for secret in (cy.token, *cookies.values()) if secret in stored]
    revoke = re.search(r"/account/tokens/\w+/revoke", cy.web.get("/account").text)[0]
    site.other.post(revoke)
    assert cy.api.get("/api/me").status_code == 200
    cy.post(revoke)
    cy.post("/sign-out")
    cy.web.cookies = cookies
    assert (cy.api.get("/api/me").status_code, cy.web.get("/account").status_code) == (401, 401)


def test_the_quota_holds_under_concurrent_uploads_and_the_deadline_closes(paper_bench, perfect, new_database, tmp_path):
    database = new_database()
    with board_in_thread([paper_bench], tmp_path, database, daily_quota=3, scoring_workers=0) as address:
        ada = Person("ada", address, tmp_path, database)
        with ThreadPoolExecutor(12) as pool:
            assert sorted(pool.map(lambda _: ada.upload(perfect[0]).status_code, range(12))) == [201] * 3 + [429] * 9
    with board_in_thread([paper_bench], tmp_path, database, scoring_workers=0, deadline="2020-01-01T00:00Z") as address:
        assert "deadline" in Person("bo", address, tmp_path, database).upload(perfect[0]).json()["error"]


@pytest.mark.parametrize(
    ("limit", "cause"), [({"scoring_timeout_s": 0.05}, "took longer"), ({"scoring_memory_mb": 1}, "memory")]
)
@pytest.mark.slow
def test_scoring_has_limits_and_a_failure_says_why(limit, cause, paper_bench, perfect, new_database, tmp_path):
    database = new_database()
    with board_in_thread([paper_bench], tmp_path, database, daily_quota=1, **limit) as address:
        ada = Person("ada", address, tmp_path, database)
        padded = b"".join(perfect[1:]) + json.dumps(json.loads(perfect[0]) | {"reasoning": "x" * 12_000_000}).encode()
        assert cause in ada.settled(ada.upload(padded).json())["error"]
        assert ada.upload(perfect[0]).status_code == 201


def test_github_sign_in(paper_bench, new_database, tmp_path, monkeypatch):
    monkeypatch.setenv("SCENEGAUGE_GITHUB_SECRET", SECRET)
    database, profile = (
        new_database(),
        {"id": 2**40, "login": "ada", "avatar_url": "javascript:1", "email": None, "bio": "x"},
    )
    with stand_in_github(profile) as github, board_in_thread([paper_bench], tmp_path, database, **github) as address:
        assert ">ada<" in browser(address).get("/sign-in").text
        profile["login"] = "ada-renamed"
        client = browser(address)
        callback = client.get(
            client.get("/sign-in", follow_redirects=False).headers["location"], follow_redirects=False
        ).headers["location"]
        assert browser(address).get(callback).status_code == 400  # another browser
        assert "declined" in client.get(re.sub(r"code=\w+", "error=access_denied", callback)).text
        assert "bad_verification_code" in client.get(callback.replace("code=", "code=0")).text
        assert ">ada-renamed<" in client.get(callback).text
        assert client.get(callback).status_code == 400
        block("ada-renamed", tmp_path, database=database)
        assert "shut this account out" in client.get("/sign-in").text
    with Storage(tmp_path, database) as storage, storage.session() as session:
        assert session.execute(select(User.github_id, User.name, User.picture_url)).all() == [
            (2**40, "ada-renamed", None)
        ]


@pytest.mark.slow
def test_kept_uploads_are_scored_again_on_request_and_when_an_answer_is_mended(
    paper_bench, perfect, new_database, tmp_path
):
    bench, data, database = shutil.copytree(paper_bench, tmp_path / "bench"), tmp_path / "data", new_database()
    with board_in_thread([bench], data, database) as address:
        ada = Person("ada", address, data, database)
        entry = ada.settled(ada.upload(b"".join(perfect)).json())
        assert rescore(data, database=database) == 1
        assert ada.settled(entry) == entry
    (bench / "answers.jsonl").write_text(
        (bench / "answers.jsonl").read_text().replace('"answer":"A"', '"answer":"B"', 1)
    )
    with board_in_thread([bench], data, database) as address:
        assert Person("ada", address, data, database).settled(entry)["metrics"]["score"]["value"] < 100


def scorer_of(server):
    children = [
        int(pid)
        for task in Path(f"/proc/{server.pid}/task").iterdir()
        for pid in (task / "children").read_text().split()
    ]
    return next(iter(children), None)


@pytest.mark.slow
def test_killing_the_worker_or_the_server_loses_nothing(paper_bench, perfect, new_database, tmp_path):
    database = new_database()
    arguments = [
        "serve",
        paper_bench,
        "--data",
        tmp_path,
        "--set",
        "baselines=false",
        *(["--database", database] if database else []),
    ]
    with in_process(*arguments) as (address, server):
        ada = Person("ada", address, tmp_path, database)
        first = ada.upload(b"".join(perfect), public="true").json()
        os.kill(until(lambda: scorer_of(server)), signal.SIGKILL)
        assert ada.settled(first)["status"] == "scored"
        second = ada.upload(b"".join(perfect), public="true").json()
        until(lambda: ada.state(second)["status"] == "scoring")
    with in_process(*arguments) as (address, _):
        assert Person("ada", address, tmp_path, database).settled(second)["status"] == "scored"
        listed = browser(address).get("/api/boards/bench").json()["entries"]
    assert [(each["id"], each["rank"]) for each in listed] == [(first["id"], 1), (second["id"], 1)]
    with Storage(tmp_path, database) as storage, storage.session() as session:
        assert session.get(StoredSubmission, second["id"]).attempts == 1


@pytest.mark.slow
def test_a_data_folder_takes_the_ids_that_it_handed_out_to_another_machine(paper_bench, tmp_path, monkeypatch):
    data, ids = tmp_path / "data", []
    for machine in ("old", "new"):
        monkeypatch.setenv("SCENEGAUGE_SECRET_FILE", str(tmp_path / machine))
        with board_in_thread([paper_bench], data, baselines=False) as address:
            zipfile.ZipFile(io.BytesIO(browser(address).get("/boards/bench/download").content)).extractall(tmp_path)
            ids.append([each["id"] for each in lines(tmp_path / "bench/items.jsonl")])
            scenegauge.run(tmp_path / "bench", "baseline:random", tmp_path / "run")
            result = scenegauge.submit(tmp_path / "run", address, token=Person(machine, address, data).token)
            assert result.counts["status"] == "scored"
        shutil.rmtree(data / "downloads")
    assert ids[0] == ids[1]
