import json

import pytest

import scenegauge


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("SCENEGAUGE_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture(scope="session")
def data(samples):
    return samples / "driving"


@pytest.fixture(scope="session")
def expected(data):
    return json.loads((data / "expected.json").read_text())


@pytest.fixture(scope="session")
def streets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streets") / "scenes"
    scenegauge.synth("streets", folder, count=2, settings={"steps": 31}, workers=1)
    return folder
