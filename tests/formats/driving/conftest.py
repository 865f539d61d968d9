from tests.suites.driving.conftest import data, expected, private_cache  # noqa: F401
