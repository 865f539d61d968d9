import json

import numpy as np

import scenegauge
from scenegauge.formats.motion.thor_magni import write_scenario
from scenegauge.scene.tracks import Track

QUICK = {"members": 1, "steps": 20, "width": 8, "samples": 300}


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def build(source, folder, **settings):
    scenegauge.build("motion", source, folder, settings=settings, workers=1)
    return folder


def write_straight_scenario(path, people=2, tracklets=1, map_name="0101_map.png"):
    """Person k walks along y = 5k at 1 m/s."""
    times_s = 0.01 + 0.4 * np.arange(20 * tracklets)
    tracks = [
        Track(
            "",
            f"Helmet_{k}",
            times_s,
            np.c_[times_s, 0 * times_s + 5 * k, 0 * times_s + 1.8],
            "Visitors-Alone",
            map_name,
        )
        for k in range(people)
    ]
    write_scenario(path, tracks)
    return path


def save_objects(path, blocks):
    content = np.empty(len(blocks), object)
    for number, block in enumerate(blocks):
        content[number] = block
    np.save(path, content)
    return path
