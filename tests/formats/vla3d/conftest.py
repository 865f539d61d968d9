from tests.suites.grounding.conftest import bench, vla3d  # noqa: F401
