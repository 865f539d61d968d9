import itertools
import json
import os
import shutil
import subprocess
import tempfile
from contextlib import nullcontext
from pathlib import Path

import pytest

from tests.models.helpers import free_port
from tests.suites.indoor.helpers import lines

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def postgresql():
    """A function that makes an empty database on a real server of our own, and returns its URL."""
    import psycopg

    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if found is None:
        pytest.skip("PostgreSQL is not installed")
    programs, port, numbers = Path(found).parent, free_port(), itertools.count()
    as_owner = {"user": "postgres", "cwd": "/"} if os.geteuid() == 0 else {}  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if as_owner:
            shutil.chown(folder, "postgres")
        subprocess.run(
            [programs / "initdb", "-D", folder, "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync"],
            check=True,
            **as_owner,
        )
        options = f"-p {port} -c listen_addresses=127.0.0.1 -k {folder}"
        subprocess.run(
            [programs / "pg_ctl", "-D", folder, "-o", options, "-l", f"{folder}/log", "-w", "start"],
            check=True,
            **as_owner,
        )

        def new_database():
            name = f"board{next(numbers)}"
            with psycopg.connect(f"postgresql://test@127.0.0.1:{port}/postgres", autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {name}")
            return f"postgresql://test@127.0.0.1:{port}/{name}"

        try:
            yield new_database
        finally:
            subprocess.run([programs / "pg_ctl", "-D", folder, "-m", "immediate", "stop"], check=True, **as_owner)


@pytest.fixture(scope="module", params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def new_database(request):
    return request.getfixturevalue("postgresql") if request.param == "postgresql" else lambda: None


@pytest.fixture(scope="session")
def perfect(paper_bench):
    """The lines of a submission that answers everything rightly."""
    answers = lines(paper_bench / "answers.jsonl")
    return [json.dumps({"id": each["id"], "response": str(each["answer"])}).encode() + b"\n" for each in answers]


@pytest.fixture(scope="session")
def builds(tmp_path_factory):
    """One indoor benchmark before and after corrections. Tests must not change them."""
    from tests.web.contests import Builds

    return Builds(tmp_path_factory.mktemp("builds"))


@pytest.fixture
def quick_scoring(monkeypatch):
    """A board in a thread scores there too, which saves starting a process for each entry."""
    from scenegauge.core.jsonio import to_plain
    from scenegauge.web.board import scorer, scoring_queue

    def in_this_process(request, scratch, *_):
        reply = scorer.reply_to(request, scratch)
        return scorer.ScorerReply(**to_plain(reply))

    monkeypatch.setattr(scoring_queue, "run_scorer", in_this_process)
    monkeypatch.setattr(scoring_queue, "_POLL_S", 0.02)
    monkeypatch.setattr(scorer, "memory_limit", lambda _: nullcontext())


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    if shutil.which("chromium") is None:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def page(chromium, tmp_path):
    with chromium.new_context() as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: faults.append(error))
        own = ("http://127.0.0.1", "data:", f"{tmp_path.as_uri()}/")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.on("response", lambda response: response.status < 500 or faults.append(response.url))
        yield page
    assert faults == []
