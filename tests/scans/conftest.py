import json

import pytest


@pytest.fixture(scope="session")
def scans(samples):
    return samples / "scans"


@pytest.fixture(scope="session")
def expected(scans):
    return json.loads((scans / "expected.json").read_text())
