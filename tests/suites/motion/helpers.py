import json

import numpy as np

import scenegauge
from scenegauge.formats.motion.thor_magni import write_scenario
from scenegauge.scene.tracks import Track

QUICK = {"members": 1, "steps": 20, "width": 8, "samples": 300}
SOCIAL = {"steps": 6, "width": 8, "depth": 1, "futures": 3, "batch_size": 32, "neighbours": 2, "device": "cpu"}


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


def write_table(path, tracks):
    """`tracks` maps a person to rows of time, x and y."""
    rows = [f"{t!r},{person},{x!r},{y!r}\n" for person, own in tracks.items() for t, x, y in np.asarray(own).tolist()]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("time,person,x,y\n" + "".join(rows))
    return path


def walk(steps, y, first=0, x=0.0, pace=0.4):
    """Rows 0.4 s apart from the step `first`, along x."""
    numbers = np.arange(first, first + steps)
    return np.c_[(0.4 * numbers).round(6), x + pace * numbers, np.full(steps, y)]


def run_python(bench, folder, code, **options):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.py").write_text(f"import numpy as np\nfrom scenegauge.suites.motion import *\n{code}")
    scenegauge.run(bench, f"py:{folder / 'model.py'}", folder / "run", **options)
    return folder / "run"


def predictions(run):
    return {each["id"]: each for each in lines(run / "predictions.jsonl")}
