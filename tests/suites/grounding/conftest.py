import json

import pytest

import scenegauge
from tests.suites.grounding.helpers import write_root


@pytest.fixture(scope="session")
def vla3d(samples):
    return samples / "grounding" / "vla3d"


@pytest.fixture(scope="session")
def expected(samples):
    return json.loads((samples / "grounding" / "expected.json").read_text())


@pytest.fixture(scope="session")
def bench(tmp_path_factory):
    """Fourteen studies, of which `s0` and `s1` are unseen."""
    folder = tmp_path_factory.mktemp("studies")
    root = write_root(folder / "root", [f"s{number}" for number in range(14)])
    scenegauge.build("grounding", root, folder / "bench", settings={"unseen": "s0,s1"}, workers=1)
    return folder / "bench"
