import pytest

import scenegauge

QUICK = {"steps": 1, "video": False, "image_px": 320}


@pytest.fixture(scope="session", params=[2, pytest.param(16, marks=pytest.mark.slow)])
def generated(request, tmp_path_factory):
    """The generator's folder, and the same rooms ingested."""
    root = tmp_path_factory.mktemp("generated")
    scenegauge.synth("rooms", root / "rooms", count=request.param, seed=request.param, settings=QUICK, workers=1)
    scenegauge.ingest([root / "rooms"], root / "scenes", settings={"video": False}, workers=1)
    return root / "rooms", root / "scenes"
