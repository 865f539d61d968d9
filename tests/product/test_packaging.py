"""The wheel, and an install from git, as a new user gets them."""

import json
import os
import subprocess
import sys
import zipfile

import pytest

import scenegauge
from scenegauge.benchmark.suite import suites
from tests.conftest import ROOT

pytestmark = pytest.mark.slow


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call(sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_the_package_and_nothing_else(wheel):
    tracked = set(call("git", "ls-files", "scenegauge", cwd=ROOT / "src").split())
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert tracked <= packed
    assert {name.rpartition(".")[2] for name in packed} <= {"py", "html", "css", "js", "yaml", "csv", "toml", "typed"}
    assert wheel.stat().st_size < 2_000_000


def files_of(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_an_install_from_git_has_the_bytes_of_the_wheel(wheel, tmp_path):
    """So the demos below hold for it too. The repository is a commit of the working tree."""
    repository = tmp_path / "scenegauge.git"
    call("git", "init", "--bare", repository)
    git = ["git", "--git-dir", repository, "--work-tree", ROOT, "-c", "user.name=test", "-c", "user.email="]
    call(*git, "add", "--all")
    call(*git, "commit", "--no-gpg-sign", "--message", "The working tree")
    call(
        sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-cache-dir", "-w", tmp_path, f"git+file://{repository}"
    )
    assert files_of(tmp_path / wheel.name) == files_of(wheel)


@pytest.fixture(scope="module")
def demos(wheel, tmp_path_factory, common_folder):
    """The home folder of a clean install that cannot be written to, after every demo has run there."""
    tmp_path = tmp_path_factory.mktemp("clean")
    call(os.environ.get("SCENEGAUGE_TEST_PYTHON", sys.executable), "-m", "venv", tmp_path / "env")
    pins = [] if "SCENEGAUGE_TEST_PYTHON" in os.environ else ["-c", ROOT / "constraints.txt"]
    call(tmp_path / "env/bin/pip", "install", "-q", "--no-compile", *pins, wheel)
    (package,) = tmp_path.glob("env/lib/*/site-packages/scenegauge")
    # Permissions do not hold root back, so a file stands where each cache folder would go.
    call("find", package, "-name", "__pycache__", "-prune", "-exec", "rm", "-r", "{}", "+")
    for folder in [package, *(path for path in package.rglob("*") if path.is_dir())]:
        (folder / "__pycache__").touch()
    before = sorted(package.rglob("*"))
    (tmp_path / "home").mkdir()
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path / "home"), "OMP_NUM_THREADS": "1"}
    for suite in suites.names():
        printed = call(
            tmp_path / "env/bin/scenegauge", "demo", suite, "-o", suite, cwd=tmp_path / "home", env=environment
        )
        assert "overall" in printed
    assert sorted(package.rglob("*")) == before
    yield tmp_path / "home"
    (common_folder / "demos").symlink_to(tmp_path / "home")  # for the browser's tests


def test_every_demo_runs_from_a_clean_read_only_install(demos):
    for suite in suites.names():
        assert "data:image/jpeg" in (demos / suite / "report.html").read_text()


@pytest.mark.parametrize(
    "suite", ["indoor", "driving", "driving-loop", "grounding", "grounding-loop", "matching", "motion"]
)
def test_no_blind_entrant_gains_in_a_demo(demos, suite, tmp_path, monkeypatch):
    """Each entrant's own run is held against the floor that the demo measured, and against the demo's audit."""
    monkeypatch.setenv("SCENEGAUGE_CACHE", str(demos / ".cache/scenegauge"))
    bench = demos / suite / "bench"
    floor = json.loads((bench / "audit.json").read_text())["shortcuts"]
    settings = suites.get(suite).figures_only_changes
    entrants = [each.name for each in suites.get(suite).blind_entrants()]
    assert entrants
    for name in entrants:
        scenegauge.run(bench, f"baseline:{name}", tmp_path / name, settings=settings, workers=1)
        report = scenegauge.score(bench, tmp_path / name)
        # A sentence encoder and plain names differ in the eighth decimal.
        assert report.blind.gain.metrics[floor["metric"]].value <= 1e-6
        assert report.blind.metrics[floor["metric"]].value == pytest.approx(floor["floor"]["value"])
    if "baseline:oracle" in suites.get(suite).demo.models:
        oracle = json.loads((demos / suite / "runs/oracle/report.json").read_text())
        assert oracle["blind"]["gain"]["metrics"][floor["metric"]]["low"] > 0
