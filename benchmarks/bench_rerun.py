"""Finding out that a finished `ingest` has nothing to do, against doing it."""

import tempfile
import time
from pathlib import Path
from unittest import mock

from measure import Figure, show

import scenegauge

ROOMS = 40


def ingest_seconds(rooms, output):
    start = time.perf_counter()
    result = scenegauge.ingest(rooms, output, workers=1)
    return time.perf_counter() - start, "Already complete." in result.notes


def figures():
    with tempfile.TemporaryDirectory() as name, mock.patch.dict("os.environ", SCENEGAUGE_CACHE=f"{name}/cache"):
        folder = Path(name)
        scenegauge.synth("rooms", folder / "rooms", count=ROOMS)
        ingest_seconds(min((folder / "rooms").glob("room_*")), folder / "warm-up")  # imports and compiled kernels
        first_s, _ = ingest_seconds(folder / "rooms", folder / "scenes")
        for label, cache in (("", "cache"), (", on a machine that has not seen the files", "empty")):
            with mock.patch.dict("os.environ", SCENEGAUGE_CACHE=f"{name}/{cache}"):
                again_s, is_complete = ingest_seconds(folder / "rooms", folder / "scenes")
            yield Figure(
                f"Rerun a finished `ingest` of {ROOMS} rooms{label}, after imports",
                f"{again_s:.2f} s by the clock",
                f"the first run: {first_s:.0f} s",
                f"{again_s / first_s:.3f}x",
                "under 0.1x",
                is_complete and again_s < first_s / 10,
            )


if __name__ == "__main__":
    show(figures())
