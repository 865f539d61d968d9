"""The cost of generating a room, against release 0.1.0, whose rooms had no clutter and whose camera no faults."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import Figure, show
from release import ROOT, install_release

ROOMS = 8
MOST = 1.5
CASES = {"by default": "{}", "with 32 frames and no video": '{"steps": 1, "video": false}'}
# It makes one room for each line that it reads. The two versions take turns, since a machine's speed drifts.
_WORKER = """
import json, pathlib, sys, tempfile, time, msgspec
from scenegauge.procedural.rooms.generator import RoomGenerator
generator = RoomGenerator()
for line in sys.stdin:
    index, changes = json.loads(line)
    settings = msgspec.structs.replace(generator.settings("corrected"), **changes)
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        generator.generate(index, 0, pathlib.Path(folder), settings)
        print(time.process_time() - start, flush=True)
"""


def worker(source):
    environment = os.environ | {"PYTHONPATH": str(source), "OMP_NUM_THREADS": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", _WORKER], env=environment, text=True, **pipes)


def seconds(process, index, changes):
    print(f"[{index}, {changes}]", file=process.stdin, flush=True)
    return float(process.stdout.readline())


def figures():
    with tempfile.TemporaryDirectory() as scratch:
        release = install_release(Path(scratch))
        with worker(ROOT / "src") as ours, worker(release) as released:
            for process in (ours, released):
                seconds(process, ROOMS, "{}")  # compiles the kernels
            for what, changes in CASES.items():
                times = [[seconds(process, index, changes) for process in (ours, released)] for index in range(ROOMS)]
                now_s, before_s = (sum(each) / ROOMS for each in zip(*times, strict=True))
                yield Figure(
                    f"Kernel: generate and write a room {what}, mean of {ROOMS}",
                    f"{now_s:.2f} s",
                    f"release 0.1.0: {before_s:.2f} s",
                    f"{now_s / before_s:.2f} times the cost",
                    f"at most {MOST}",
                    now_s <= MOST * before_s,
                )


if __name__ == "__main__":
    show(figures())
