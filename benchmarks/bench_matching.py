"""Scoring a submission against a plain SciPy scorer, and the speed of `synth objects`."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import SAMPLES, Figure, command_usage, python_usage, show

from scenegauge.suites.matching import load_benchmark

COPIES = 200
FOLDER = SAMPLES / "matching"
DATASET, SUBMISSION = FOLDER / "sample_dataset" / "single_object", FOLDER / "sample_result" / "deformation_3.json"
PLAIN = Path(__file__).with_name("plain_matching.py")


def write_copies(folder, count):
    """Copies of the sample pair, each in files of its own, so that no view is read for two pairs."""
    (pair,) = load_benchmark(DATASET)["deformation_3"]
    dataset, submission = folder / "set", folder / SUBMISSION.name
    pairs = [[f"sequence_{copy}/view_{view}/rgba_00000.png" for view in (0, 1)] for copy in range(count)]
    for copy in pairs:
        for original, name in zip(pair, copy, strict=True):
            shutil.copytree(Path(original).parent, (dataset / name).parent, copy_function=shutil.copyfile)
            (dataset / name).parent.chmod(0o755)
    (dataset / "selected_pairs.json").write_text(json.dumps({"deformation_3": pairs}))
    submission.write_text(json.dumps(json.loads(SUBMISSION.read_text()) * count))
    return dataset, submission


def built_and_scored(folder, dataset, submission):
    built = command_usage("build", "matching", dataset, "-o", folder / "bench", "--rules", "published")
    return built, command_usage("score", folder / "bench", submission, "-o", folder / "first")


def scoring_figures(folder):
    built_and_scored(folder / "warm-up", *write_copies(folder / "warm-up", 1))
    dataset, submission = write_copies(folder, COPIES)
    built, first = built_and_scored(folder, dataset, submission)
    later = command_usage("score", folder / "bench", submission, "-o", folder / "later")
    plain = python_usage([PLAIN, dataset, submission, folder / "plain.json"])
    metrics = json.loads((folder / "first/report.json").read_text())["metrics"]
    for name, value in json.loads((folder / "plain.json").read_text()).items():
        assert np.isclose(metrics[name]["value"], value, rtol=1e-12), name
    peer = f"an OpenCV and SciPy scorer with no floor or report: {plain.cpu_s:.1f} s"
    ratio = plain.cpu_s / (built.cpu_s + first.cpu_s)
    yield Figure(
        f"Score a first matching submission of {COPIES} copies of the sample pair: `build` and `score`",
        f"{built.cpu_s:.1f} + {first.cpu_s:.1f} s",
        peer,
        f"{ratio:.2f}x",
        "8x",
        ratio >= 8,
        headline=True,
    )
    ratio = plain.cpu_s / later.cpu_s
    what = f"Score a further matching submission of those {COPIES} pairs, once the benchmark is built and has its floor"
    yield Figure(what, f"{later.cpu_s:.1f} s", peer, f"{ratio:.2f}x", "8x", ratio >= 8)


def generator_figure(folder, name, *options):
    seconds = command_usage("synth", "objects", "-o", folder, "--count", 1, *options).cpu_s
    views = len(list(folder.rglob("rgba_*.png")))
    splits = [pairs for path in folder.rglob("selected_pairs.json") for pairs in json.loads(path.read_text()).values()]
    times = 2e6 / sum(map(len, splits))
    terabytes = times * sum(path.stat().st_size for path in folder.rglob("*.*")) / 1e12
    scaled = f"multiplied up to two million pairs, {times * seconds / 3600:.0f} CPU hours and {terabytes:.1f} TB"
    rate = views / seconds
    what = f"`synth objects`: one scene of {name}, {views} views of 512 x 512"
    return Figure(what, f"{seconds:.1f} s; {scaled}", "none", f"{rate:.1f} views/s", "3 views/s", rate >= 3)


def figures():
    with TemporaryDirectory() as name:
        scratch = Path(name)
        yield from scoring_figures(scratch)
        command_usage("synth", "objects", "-o", scratch / "warm", "--count", 1, "--set", "splits=deformation_1")
        yield generator_figure(scratch / "packages", "generated packages")
        yield generator_figure(scratch / "scans", "YCB scans", "--set", f"meshes_folder={FOLDER / 'objects'}")


if __name__ == "__main__":
    show(figures())
