import json

import pytest

import scenegauge


@pytest.fixture(scope="session")
def data(samples):
    return samples / "motion"


@pytest.fixture(scope="session")
def expected(data):
    return json.loads((data / "expected.json").read_text())


@pytest.fixture(scope="session")
def scenario_5(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenario_5") / "bench"
    scenegauge.build("motion", data / "thor_magni", folder, workers=1)
    return folder


@pytest.fixture(scope="session")
def walkers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walkers") / "scenes"
    scenegauge.synth("walkers", folder, settings={"recordings": 2, "duration_s": 24}, workers=1)
    return folder


@pytest.fixture(scope="session")
def bench(walkers):
    scenegauge.build("motion", walkers, walkers.parent / "bench", workers=1)
    return walkers.parent / "bench"


@pytest.fixture(scope="session")
def cvm_run(bench):
    scenegauge.run(bench, "baseline:cvm", bench.parent / "cvm")
    return bench.parent / "cvm"
