"""`serve` and `submit` as real processes, on stand-ins for macOS and Windows."""

import os
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

import scenegauge
from tests.pipeline.helpers import command
from tests.web.helpers import Person, board_in_thread

MACOS = """
import resource
def refuse(*_):
    raise ValueError("current limit exceeds maximum limit")
resource.setrlimit = refuse
"""
# There a virtual environment starts Python through a launcher, so a process's parent is not the one that asked.
WINDOWS = """
import os, sys
sys.modules["resource"] = sys.modules["fcntl"] = None
for name in ("fork", "killpg", "setsid", "setpgid", "getpgid"):
    delattr(os, name)
os.getppid = lambda: 1
"""


@contextmanager
def running(*arguments, **environment):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command(*arguments), env=os.environ | environment, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.slow
@pytest.mark.parametrize("system", [MACOS, WINDOWS], ids=["macos", "windows"])
def test_serve_says_which_limit_does_not_hold_and_submit_waits_for_it(system, paper_bench, perfect, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(system)
    (tmp_path / "part.jsonl").write_bytes(b"".join(perfect[3:]))
    data = tmp_path / "data"
    search = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    with ExitStack() as stack:
        with board_in_thread([paper_bench], data, scoring_workers=0) as address:
            token = Person("ada", address, data).token
            arguments = ("submit", tmp_path / "part.jsonl", "--server", address, "--token", token)
            submit = stack.enter_context(running(*arguments, PYTHONPATH=search))
            assert submit.stdout.readline().startswith(f"Accepted: {address}/submissions/")
        assert "the site does not answer; waiting" in submit.stderr.readline()
        for lock in data.glob("*.lock"):  # without fcntl or Windows's own locks, a file that is left counts as held
            lock.unlink()
        arguments = ("serve", f"rooms={paper_bench}", "--data", data, "--port", address.rpartition(":")[2])
        serve = stack.enter_context(running(*arguments, "--set", "baselines=false", PYTHONPATH=search))
        printed = submit.communicate(timeout=120)[0]
        assert submit.returncode == 0
        assert "status: scored" in printed and f"partial: it has no prediction for 3 of the {len(perfect)}" in printed
        serve.kill()
        warnings = serve.communicate()[1]
    assert "scoring_memory_mb does not hold here" in warnings and "bench is now called rooms" in warnings


@pytest.mark.slow
def test_submit_gives_up_with_the_entrys_address(paper_bench, perfect, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("scenegauge.web.client._PATIENCE_S", 0)
    (tmp_path / "all.jsonl").write_bytes(b"".join(perfect))
    with ExitStack() as site:
        address = site.enter_context(board_in_thread([paper_bench], tmp_path / "data", scoring_workers=0))
        token = Person("ada", address, tmp_path / "data").token
        with pytest.raises(scenegauge.ScenegaugeError, match=f"do not send it again.* {address}/submissions/"):
            scenegauge.submit(tmp_path / "all.jsonl", address, token=token, on_accepted=lambda _: site.close())
    assert "does not hold here" not in caplog.text
