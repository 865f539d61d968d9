"""Two workers against one, by the clock. It needs two idle cores."""

from pathlib import Path
from tempfile import TemporaryDirectory

from measure import Figure, python_usage, show

import scenegauge


def figures():
    with TemporaryDirectory() as name:
        folder = Path(name)
        scenegauge.synth("rooms", folder / "rooms", count=40, settings={"steps": 1, "video": False})
        build = ["-m", "scenegauge", "build", "indoor", folder / "rooms", "--no-balance", "--per-scene", 20]
        one, two = (python_usage([*build, "-o", folder / f"b{count}", "--workers", count]).wall_s for count in (1, 2))
    what = "Build from 40 raw rooms with two workers, unbalanced"
    yield Figure(
        what, f"{two:.0f} s by the clock", f"one worker: {one:.0f} s", f"{one / two:.2f}x", "1.7x", one / two >= 1.7
    )


if __name__ == "__main__":
    show(figures())
