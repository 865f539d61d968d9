"""Finding out that a finished `ingest` has nothing to do, against doing it."""

from pathlib import Path
from tempfile import TemporaryDirectory

from measure import Figure, command_usage, empty_cache, show

import scenegauge

ROOMS = 10


def figures():
    with TemporaryDirectory() as name:
        rooms, scenes = Path(name, "rooms"), Path(name, "scenes")
        scenegauge.synth("rooms", rooms, count=ROOMS, workers=1)
        command_usage("ingest", min(rooms.glob("room_*")), "-o", Path(name, "warm-up"))  # compiles the kernels
        with empty_cache():
            first, again = (command_usage("ingest", rooms, "-o", scenes) for _ in range(2))
        with empty_cache():
            elsewhere = command_usage("ingest", rooms, "-o", scenes)
        assert "Already complete." in scenegauge.ingest(rooms, scenes, workers=1).notes
    for label, used in (("", again), (", on a machine that has not seen the files", elsewhere)):
        share = used.wall_s / first.wall_s
        yield Figure(
            f"Repeat a finished `ingest` of {ROOMS} generated rooms{label}",
            f"{used.wall_s:.2f} s by the clock",
            f"the first run: {first.wall_s:.0f} s",
            f"{share:.1%} of the time",
            "under 10%",
            share < 0.1,
        )


if __name__ == "__main__":
    show(figures())
