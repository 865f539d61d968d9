import json

import pytest

import scenegauge
from tests.suites.matching.helpers import write_set


@pytest.fixture(scope="session")
def square_bench(tmp_path_factory):
    root = tmp_path_factory.mktemp("rgba_sets")  # the name must not confuse the search for a view's files
    write_set(root / "test_single_obj", {"deformation_1": 1, "viewpoint": 2})
    scenegauge.build("matching", root / "test_single_obj", root / "bench", workers=1)
    return root / "bench"


@pytest.fixture(scope="session")
def expected(samples):
    return json.loads((samples / "matching" / "expected.json").read_text())


@pytest.fixture(scope="session")
def sample_set(samples):
    return samples / "matching" / "sample_dataset" / "single_object"


@pytest.fixture(scope="session")
def sample_bench(sample_set, tmp_path_factory):
    bench = tmp_path_factory.mktemp("sample") / "bench"
    scenegauge.build("matching", sample_set, bench, rules="published", workers=1)
    return bench
