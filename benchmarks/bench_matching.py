"""Scoring against a search tree over the whole image for each instance, and the speed of `synth objects`."""

import json
import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from measure import SAMPLES, Figure, cpu_seconds, show
from scipy.spatial import KDTree

import scenegauge
from scenegauge.procedural.objects.generator import ObjectGenerator, ObjectSettings
from scenegauge.suites.matching import load_benchmark

COPIES = 16
FOLDER = SAMPLES / "matching"
DATASET, SUBMISSION = FOLDER / "sample_dataset" / "single_object", FOLDER / "sample_result" / "deformation_3.json"


def _read(rgba):
    paths = (Path(rgba).with_name(f"{prefix}_00000.png") for prefix in ("bgmask", "segmentation", "uv"))
    return [cv2.imread(str(path), cv2.IMREAD_UNCHANGED) for path in paths]


def plain_scores(pair):
    (mask1, ids1, uv1), (mask2, ids2, uv2) = map(_read, pair)
    (entry,) = json.loads(SUBMISSION.read_text())
    points1, points2, matches = (np.array(entry[name]) for name in ("keypoints1", "keypoints2", "matches"))
    (x1, y1), (x2, y2) = points1.astype(int).T, points2.astype(int).T
    on1, on2, truth = mask1[y1, x1] > 0, mask2[y2, x2] > 0, np.full(points1.shape, np.inf)
    for instance in np.unique(ids1):
        tree = KDTree((uv2 * (ids2 == instance)[..., None]).reshape(-1, 3))
        rows = np.flatnonzero(on1 & (ids1[y1, x1] == instance))
        gaps, pixels = tree.query(uv1[y1[rows], x1[rows]])
        truth[rows[gaps <= 300]] = np.column_stack(np.divmod(pixels[gaps <= 300], ids2.shape[1])[::-1])
    i, j = matches[on1[matches[:, 0]] & on2[matches[:, 1]]][:, :2].T
    right, known = (np.linalg.norm(points2[j] - truth[i], axis=1) < 3).sum(), truth[np.isfinite(truth[:, 0])]
    repeated = (KDTree(known).query(points2[on2])[0] < 3).sum()
    return [right / min(on1.sum(), on2.sum()), right / len(i), repeated / len(known)]


def scoring_figure(scratch):
    """Copies of the sample pair, each in files of its own, so that no view is read for two pairs."""
    (pair,) = load_benchmark(DATASET)["deformation_3"]
    pairs = [[f"sequence_{copy}/view_{view}/rgba_00000.png" for view in (0, 1)] for copy in range(COPIES)]
    for copy in pairs:
        for original, name in zip(pair, copy, strict=True):
            shutil.copytree(Path(original).parent, (scratch / "set" / name).parent, copy_function=shutil.copyfile)
            (scratch / "set" / name).parent.chmod(0o755)
    (scratch / "set" / "selected_pairs.json").write_text(json.dumps({"deformation_3": pairs}))
    (scratch / SUBMISSION.name).write_text(json.dumps(json.loads(SUBMISSION.read_text()) * COPIES))
    build = partial(scenegauge.build, "matching", scratch / "set", scratch / "bench", rules="published", workers=1)
    built = cpu_seconds(build, repeats=1) / COPIES

    def scores():
        report = scenegauge.score(scratch / "bench", scratch / SUBMISSION.name, workers=1)
        return [each.value for each in report.metrics.values()]

    assert np.allclose(scores(), plain_scores(pair), rtol=1e-12)
    ours, plain = cpu_seconds(scores) / COPIES, cpu_seconds(lambda: plain_scores(pair))
    what = "Matching: `score` of a pair, reading included"
    measured = f"{ours:.3f} s; `build` unpacks the truth once, in {built:.3f} s"
    baseline = f"a tree over the image for each instance {plain:.2f} s (the original: 0.55 s, in another run)"
    return Figure(what, measured, baseline, f"{plain / ours:.1f}x", "8x", plain >= 8 * ours)


def generator_figure(folder, name, settings):
    counts = {}

    def generate():
        counts.update(ObjectGenerator().generate(0, 0, folder, settings).counts)

    seconds = cpu_seconds(generate, repeats=2)
    rate, megabytes = counts["views"] / seconds, sum(path.stat().st_size for path in folder.rglob("*.*")) / 1e6
    times = 2e6 / counts["test_pairs"]
    ours = f"{seconds:.1f} s for {counts['views']} views; two million pairs: {times * seconds / 3600:.0f} CPU hours"
    ours += f", {times * megabytes / 1e6:.1f} TB"
    return Figure(f"Matching: 512x512 views of {name}", ours, "-", f"{rate:.1f} views/s", "3 views/s", rate >= 3)


def figures():
    with TemporaryDirectory() as name:
        scratch = Path(name)
        yield scoring_figure(scratch)
        yield generator_figure(scratch / "packages", "generated packages", ObjectSettings())
        yield generator_figure(scratch / "scans", "YCB scans", ObjectSettings(meshes_folder=str(FOLDER / "objects")))


if __name__ == "__main__":
    show(figures())
