import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=30, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

ROOT = Path(__file__).resolve().parent.parent
RELEASED_SUITES = ("driving", "driving-loop", "grounding", "grounding-loop", "indoor", "matching", "motion")


@pytest.fixture(scope="session", autouse=True)
def host_files(tmp_path_factory):
    """Tests leave the developer's own cache and secret alone."""
    folder = tmp_path_factory.mktemp("host")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SCENEGAUGE_CACHE", str(folder / "cache"))
        patch.setenv("SCENEGAUGE_SECRET_FILE", str(folder / "participants.sqlite"))
        yield folder


@pytest.fixture(scope="session")
def common_folder(tmp_path_factory):
    """A folder that all workers of this run of the tests share."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session")
def samples():
    """The folder of real sample files, read in place."""
    folder = Path(os.environ.get("SCENEGAUGE_SAMPLES", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"the real samples are not at {folder}; set SCENEGAUGE_SAMPLES")
    return folder.resolve()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"a skip is a failure in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def paper_scenes(tmp_path_factory):
    """Six small rooms with ten frames each, as metadata files."""
    from tests.suites.indoor.helpers import random_room, write_rooms

    return write_rooms(tmp_path_factory.mktemp("paper") / "scenes", [random_room(k, f"room{k}") for k in range(6)])


@pytest.fixture(scope="session")
def paper_bench(paper_scenes):
    """A small indoor benchmark. Tests must not change it."""
    import scenegauge

    scenegauge.build("indoor", paper_scenes, paper_scenes.parent / "bench", per_scene=1, workers=1)
    return paper_scenes.parent / "bench"


@pytest.fixture(scope="session", params=[2, pytest.param(16, marks=pytest.mark.slow)])
def generated(request, common_folder):
    """The room generator's folder, and the same rooms ingested. Tests must not change them."""
    import scenegauge

    root = common_folder / f"generated-{request.param}"
    quick = {"steps": 1, "video": False, "image_px": 320}
    # The second worker finds both complete.
    with FileLock(f"{root}.lock"):
        scenegauge.synth("rooms", root / "rooms", count=request.param, seed=request.param, settings=quick, workers=1)
        scenegauge.ingest([root / "rooms"], root / "scenes", settings={"video": False}, workers=1)
    return root / "rooms", root / "scenes"


@pytest.fixture
def released(tmp_path):
    """A copy of what release 0.1.0 stored."""
    return shutil.copytree(ROOT / "tests/released/0.1.0", tmp_path / "released")


@pytest.fixture
def own_plugins(monkeypatch):
    """What a test adds to a registry is gone after it."""
    from scenegauge import plugins
    from scenegauge.plugins import driving, indoor

    for registry in (plugins.answer_kinds, plugins.exporters, plugins.suites, driving.tasks, indoor.tasks):
        monkeypatch.setattr(registry, "_loaded", dict(registry._loaded))
