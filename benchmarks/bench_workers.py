"""Two workers against one, by the clock. It needs two idle cores."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import Figure, python_usage, show

import scenegauge

BUILDS = {"default settings": [], "unbalanced": ["--no-balance", "--per-scene", 20]}


def compared(rooms, name, options):
    def seconds(output, workers=1):
        build = ["build", "indoor", rooms, "-o", rooms.with_name(f"{name}-{output}"), "--workers", workers]
        return python_usage(["-m", "scenegauge", *build, *options]).wall_s

    one, two = seconds("one"), seconds("two", 2)
    # Two builds that share nothing show what the machine's second core is worth.
    with ThreadPoolExecutor(2) as pool:
        side_by_side = max(pool.map(seconds, ("left", "right")))
    gain, most = one / two, 2 * one / side_by_side
    return Figure(
        f"Build from 40 raw rooms with two workers, {name}",
        f"{two:.0f} s by the clock",
        f"one worker: {one:.0f} s; two separate builds at once gain {most:.2f}x",
        f"{gain:.2f}x; {gain / most:.0%} of what separate builds gain",
        "1.7x, or 95% of that",
        gain >= min(1.7, 0.95 * most),
        headline=not options,
    )


def figures():
    with TemporaryDirectory() as folder:
        rooms = Path(folder) / "rooms"
        scenegauge.synth("rooms", rooms, count=40, settings={"steps": 1, "video": False})
        scenegauge.build("indoor", rooms, rooms.with_name("warm"), per_scene=1)  # so that no timed build compiles
        for name, options in BUILDS.items():
            yield compared(rooms, name, options)


if __name__ == "__main__":
    show(figures())
