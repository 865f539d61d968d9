"""A board across upgrades of its scorer. The scorer is a real plug-in package, which the tests rewrite."""

import csv
import io
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, create_engine, insert, select

import scenegauge
from scenegauge.web import rescore
from scenegauge.web.board import migrations
from scenegauge.web.board.storage import Storage
from scenegauge.web.board.tables import Standing
from tests.suites.indoor.helpers import lines
from tests.web.helpers import Person, board_in_thread, browser, in_process, until

FIRST = """
from scenegauge.suites.motion.suite import MotionSuite

class Strolls(MotionSuite):
    name = "strolls"
"""
# It has a new headline, and doubles `fde`. A file beside it makes it fail, with no change of source.
SECOND = """
import os
from pathlib import Path
from msgspec.structs import replace
from scenegauge import ScenegaugeError
from scenegauge.plugins import Metric
from scenegauge.suites.motion.suite import MotionSuite

class Strolls(MotionSuite):
    name = "strolls"

    def metrics_under(self, rules):
        return (Metric("nearness", "10 m less the last error"), *self.metrics)

    def score_scene(self, benchmark, cases, job):
        if Path(__file__).with_name("crash").exists():
            os._exit(1)
        if Path(__file__).with_name("refuse").exists() and any(case.prediction for case in cases):
            raise ScenegaugeError("<b>no ruler</b>")
        for each in super().score_scene(benchmark, cases, job):
            fde = each.values["fde"]
            yield replace(each, values={**each.values, "nearness": 10 - fde, "fde": 2 * fde})
"""


@pytest.fixture(scope="module")
def walks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walks")
    scenegauge.synth("walkers", folder / "walkers", count=2, settings={"recordings": 1, "duration_s": 24}, workers=1)
    scenegauge.build("motion", folder / "walkers", folder / "bench", workers=1)
    return folder / "bench"


class Host:
    """A machine with the plug-in installed, its benchmark and a data folder."""

    def __init__(self, folder, walks, database):
        self.packages, self.data, self.database = folder / "packages", folder / "data", database
        self.bench = shutil.copytree(walks, folder / "bench")
        self.edit_manifest(suite="strolls")
        self.install(FIRST)

    def edit_manifest(self, **fields):
        path = self.bench / "benchmark.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | fields))

    def install(self, source, version="1"):
        about = self.packages / "strolls.dist-info"
        about.mkdir(parents=True, exist_ok=True)
        (about / "METADATA").write_text(f"Metadata-Version: 2.1\nName: strolls\nVersion: {version}\n")
        (about / "entry_points.txt").write_text("[scenegauge.suites]\nstrolls = strolls:Strolls\n")
        (self.packages / "strolls.py").write_text(source)

    def missing_by(self, metres):
        """Predictions whose every error is `metres`."""
        answers = lines(self.bench / "answers.jsonl")
        paths = ({"id": each["id"], "path": [[x + metres, y] for x, y in each["answer"]]} for each in answers)
        return "".join(json.dumps(each) + "\n" for each in paths).encode()

    @contextmanager
    def serving(self, *settings):
        flags = [word for each in ("baselines=false", *settings) for word in ("--set", each)]
        if self.database:
            flags += ["--database", self.database]
        with in_process("serve", self.bench, "--data", self.data, *flags) as (address, _):
            self.address = address
            yield Person("ada", address, self.data, self.database)

    def listed(self, query=""):
        """Each entry's name, rank, `fde`, and whether it is marked."""
        entries = browser(self.address).get(f"/api/boards/bench{query}").json()["entries"]
        return [
            (each["name"], each["rank"], round(each["metrics"]["fde"]["value"], 6), each["earlier_scorer"])
            for each in entries
        ]


@pytest.fixture
def new_host(walks, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "packages"), prepend=os.pathsep)
    return lambda database=None: Host(tmp_path, walks, database)


@pytest.mark.slow
def test_entries_keep_their_figures_apart_until_the_new_scorer_has_scored_them(new_host, new_database):
    host = new_host(new_database())
    with host.serving() as ada:
        far, near, hidden = (
            ada.settled(ada.upload(host.missing_by(metres), name, public=public).json())
            for name, metres, public in (("far", 3, "true"), ("near", 1, "true"), ("hidden", 2, "false"))
        )
        assert host.listed() == [("near", 1, 1, False), ("far", 2, 3, False)]

    host.install(SECOND)
    with host.serving("scoring_workers=0") as ada:
        waiting = [("far", None, 3, True), ("near", None, 1, True)]
        assert host.listed() == host.listed("?sort=fde") == host.listed("?sort=fde&order=worst") == waiting
        assert "2 entries have figures from an earlier scorer" in ada.web.get("/").text
        assert ada.web.get("/boards/bench").text.count(">earlier scorer<") == 2
        page = ada.web.get(f"/submissions/{near['id']}").text
        assert all(text in page for text in (">earlier scorer<", "1.0000", "Withdraw"))
        ada.post(f"/submissions/{hidden['id']}/publish")
        ada.post(f"/submissions/{far['id']}/withdraw")
        assert host.listed() == [("near", None, 1, True), ("hidden", None, 2, True)]
        ada.post(f"/submissions/{far['id']}/publish")

    upload = host.data / "uploads" / near["id"]
    upload.rename(host.data / "mislaid")
    with host.serving() as ada:
        lost, *_ = (ada.settled(each) for each in (near, far, hidden))
        assert (lost["status"], lost["earlier_scorer"], lost["metrics"]) == ("failed", True, near["metrics"])
        assert "files are missing" in lost["error"]
        # Its 1 m would be first, were the two scorers ranked together.
        mixed = [("hidden", 1, 4, False), ("far", 2, 6, False), ("near", None, 1, True)]
        assert host.listed() == host.listed("?sort=fde") == mixed
        rows = list(csv.DictReader(io.StringIO(ada.web.get("/boards/bench/entries.csv").text)))
        assert [(row["rank"], row["earlier_scorer"]) for row in rows] == [("1", "False"), ("2", "False"), ("", "True")]
        assert (float(rows[0]["nearness"]), rows[2]["nearness"]) == (pytest.approx(8), "")
        home = ada.web.get("/").text
        assert ("by nearness" in home, ">hidden<" in home, ">near<" in home) == (True, True, False)

    (host.data / "mislaid").rename(upload)
    with host.serving() as ada:
        assert ada.settled(near)["error"] is None
        assert host.listed() == [("near", 1, 2, False), ("hidden", 2, 4, False), ("far", 3, 6, False)]
        page = ada.web.get("/boards/bench").text
        assert ("2 of 5 left" in page, "earlier scorer" in page) == (True, False)


@pytest.mark.slow
def test_a_failed_rescoring_says_why_wipes_nothing_and_is_tried_at_each_start(new_host):
    host = new_host()
    with host.serving() as ada:
        entry = ada.settled(ada.upload(host.missing_by(1), public="true").json())
    host.install(SECOND)
    for fault, limit_s, cause in (
        ("none", 0.05, "took longer"),
        ("crash", 1800, "stopped 3 times"),
        ("refuse", 1800, "&lt;b&gt;no ruler"),
    ):
        (host.packages / fault).touch()
        with host.serving(f"scoring_timeout_s={limit_s}") as ada:
            assert ada.settled(entry)["status"] == "failed"
            assert cause in browser(host.address).get(f"/submissions/{entry['id']}").text
            assert host.listed() == [("entry", None, 1, True)]
            assert "4 of 5 left" in ada.web.get("/boards/bench").text
        (host.packages / fault).unlink()

    with host.serving() as ada:
        assert ada.settled(entry)["status"] == "scored"
        # The figures are now the board's own, so a failure leaves them ranked.
        (host.packages / "refuse").touch()
        rescore(host.data)
        assert ada.settled(entry)["status"] == "failed"
        assert host.listed() == [("entry", 1, 2, False)]
    (host.packages / "refuse").unlink()
    with host.serving() as ada:
        assert ada.settled(entry)["status"] == "scored"


@pytest.mark.slow
def test_an_upgrade_under_a_running_site_does_not_mix_scorers(new_host, tmp_path):
    host = new_host()
    (tmp_path / "late.jsonl").write_bytes(host.missing_by(1))
    with host.serving() as ada:
        early = ada.settled(ada.upload(host.missing_by(1.5), "early", public="true").json())
        host.install(SECOND)
        result = scenegauge.submit(tmp_path / "late.jsonl", host.address, token=ada.token, publish=True)
        assert "not ranked" in result.notes[0]
        assert host.listed() == [("early", 1, 1.5, False), ("late", None, 2, True)]
    with host.serving() as ada:
        ada.settled(early)
        assert host.listed() == [("late", 1, 2, False), ("early", 2, 3, False)]


@pytest.mark.slow
def test_every_part_of_the_scorer_is_in_the_version(new_host):
    host = new_host()

    def version(change=""):
        program = f"""
import scenegauge.core.release as release, strolls
from scenegauge.suites.motion.records import MotionScoreSettings
{change}
from scenegauge import open_benchmark
from scenegauge.web.board.version import board_version
print(board_version(open_benchmark({str(host.bench)!r})))
"""
        return subprocess.run([sys.executable, "-c", program], check=True, capture_output=True).stdout

    versions = [version()]
    assert version() == versions[0]
    versions.append(version("release.VERSION = '99'"))
    versions.append(version("strolls.Strolls.scorer_version += 1"))
    versions.append(version("strolls.Strolls.score_settings = lambda *_: MotionScoreSettings(best_of=2)"))
    host.install(FIRST, version="2")
    versions.append(version())
    host.install(SECOND, version="2")
    versions.append(version())
    host.edit_manifest(places={each["scene"]: "hall" for each in lines(host.bench / "items.jsonl")})
    versions.append(version())
    assert len(set(versions)) == 7


def restore_first_release(data, database):
    """The stored SQLite database; or its rows, in PostgreSQL with the tables of that release."""
    with closing(sqlite3.connect(data / "board.sqlite")) as connection:
        connection.executescript((data / "board.sql").read_text())
    if database is None:
        return
    (data / "site.json").unlink()
    source = create_engine(f"sqlite:///{data}/board.sqlite")
    target = create_engine(database.replace("postgresql:", "postgresql+psycopg:"))
    tables, config = MetaData(), Config()
    tables.reflect(source, only=["users", "submissions", "standings"])
    config.set_main_option("script_location", str(Path(migrations.__file__).parent))
    with source.connect() as reading, target.begin() as writing:
        config.attributes["connection"] = writing
        command.upgrade(config, "1")
        for table in tables.sorted_tables:
            writing.execute(insert(table), [dict(row) for row in reading.execute(select(table)).mappings()])
    source.dispose()
    target.dispose()


def test_a_database_of_the_first_release_opens_whole_and_is_scored_again(released, new_database):
    data, database = released / "board", new_database()
    stored = pytest.approx(json.loads((released / "run/report.json").read_text())["metrics"]["score"]["value"])
    restore_first_release(data, database)
    with Storage(data, database) as storage, storage.session() as session:
        standings = session.execute(select(Standing.family, Standing.version, -Standing.cost)).all()
    assert sorted(standings) == [(family, "ad4ad046333ceffa", stored) for family in ("all", "test")]

    def listed(address):
        (entry,) = browser(address).get("/api/boards/bench").json()["entries"]
        return entry["rank"], entry["earlier_scorer"], entry["owner"], entry["metrics"]["score"]["value"]

    with board_in_thread([released / "bench"], data, database, scoring_workers=0) as address:
        assert listed(address) == (None, True, "example", stored)
    with board_in_thread([released / "bench"], data, database) as address:
        until(lambda: listed(address)[0])
        assert listed(address) == (1, False, "example", stored)
