"""The same seed gives the same bytes in every process."""

import subprocess
import sys

import cv2
import numpy as np
import pytest

from scenegauge.geometry.grids import cells_to_nearest_zero
from tests.pipeline.helpers import contents

# Where arrays lie in memory is what differs between processes, so each of these shifts them.
ROOMS = """
import random, sys
random.seed(sys.argv[1])
padding = [bytearray(random.randrange(600, 90000)) for _ in range(40)]
import scenegauge
scenegauge.synth("rooms", sys.argv[1], count=10, settings={"image_px": 64, "steps": 1}, workers=1)
"""


@pytest.mark.slow
def test_twelve_processes_give_the_same_rooms_and_videos(tmp_path):
    for number in range(12):
        subprocess.run([sys.executable, "-c", ROOMS, str(number)], cwd=tmp_path, check=True)
    first = contents(tmp_path / "0")
    assert sum(name.endswith(".mp4") for name in first) == 10
    for number in range(1, 12):
        assert contents(tmp_path / str(number)) == first


@pytest.mark.parametrize("shape", [(90, 131), (200, 201)])
def test_grid_distances_do_not_depend_on_memory_or_threads(shape):
    grid = (np.random.default_rng(0).random(shape) > 0.003).astype(np.uint8)
    held, usual = [], cv2.getNumThreads()
    for step in range(40):
        cv2.setNumThreads(1 + step % 2)
        held += [np.empty(1100 + 16 * step, np.uint8), cells_to_nearest_zero(grid)]
    cv2.setNumThreads(usual)
    assert len({each.tobytes() for each in held[1::2]}) == 1
    zeros = np.argwhere(grid == 0)
    assert held[1][7, 9] == pytest.approx(np.linalg.norm(zeros - (7, 9), axis=1).min())
