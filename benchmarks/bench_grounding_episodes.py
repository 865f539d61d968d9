"""Closed-loop grounding: whether hard episodes tell models apart, and whether the frame rate moves a belief.

Give a folder to keep the homes, the trained model and the runs in; a second call then repeats only what has changed.
No setting was chosen on the homes of these seeds.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import Figure, show, show_for_guide

import scenegauge
from scenegauge.formats.rooms.trajectory import CLASSES, Trajectory
from scenegauge.suites.grounding.loop.classes import sought_class
from scenegauge.suites.grounding.suite import UNFILMED_ROOMS

HOMES, RATE_HOMES, SEED = 24, 6, 2027
TRAINING_HOMES, TRAINING_SEED = 50, 77
QUICK = {"videos": 0, "similarity": "names", "also_published": False}
RATE_SETTINGS = {"image_width_px": 160, "episodes": 20, "walk_share": 1, "false_share": 0, "search": False}
PLAIN_VIEW_SHARE = 0.01  # of one frame's pixels


def _homes(folder, count, seed):
    settings = {**UNFILMED_ROOMS, "plans": ["multi-room"]}
    scenegauge.synth("rooms", folder, count=count, seed=seed, settings=settings, workers=1)
    return folder


def _trained(folder):
    if not (folder / "lsm" / "model.json").exists():
        homes = _homes(folder / "training-homes", TRAINING_HOMES, TRAINING_SEED)
        scenegauge.build("grounding", homes, folder / "queries", workers=1)
        scenegauge.train(folder / "queries", "lsm-small", folder / "lsm")
    return folder / "lsm"


def _text(estimate, decimals):
    return f"{estimate.value:.{decimals}f} ({estimate.low:.{decimals}f} to {estimate.high:.{decimals}f})"


def _show_breakdown(runs):
    decimals = {"surface_mass": 2, "spl": 3, "search_success_rate": 0}

    def cells(metrics):
        return [_text(metrics[name], places) for name, places in decimals.items()]

    rows = [["Model", *decimals], *([run.run, *cells(run.scores.metrics)] for run in runs)]
    rows += [[f"{run.run} less prior", *cells(run.difference.metrics)] for run in runs if run.difference]
    rows.append(["success_rate on", "Episodes", *(run.run for run in runs)])
    for group, metrics in runs[0].scores.groups.items():
        rates = [f"{run.scores.groups[group]['success_rate'].value:.0f}" for run in runs]
        rows.append([group, metrics["success_rate"].n, *rates])
    show_for_guide("docs/grounding-episodes.md", rows)


def _paired(where, metric, other, prior, target="none"):
    gap = other.difference.metrics[metric]
    met = {"below 0": gap.high < 0, "above 0": gap.low > 0, "none": True}[target]
    what = f"{where}: `{metric}` of `{other.run}`, and its paired difference from `prior`"
    beside = f"`prior`: {prior.scores.metrics[metric].value:.1f}"
    return Figure(what, _text(other.scores.metrics[metric], 1), beside, _text(gap, 1), target, met, quality=True)


def episode_figures(folder):
    bench = folder / "episodes"
    scenegauge.build("grounding-loop", _homes(folder / "homes", HOMES, SEED), bench, workers=1)
    models = {name: f"baseline:{name}" for name in ("prior", "anchor", "vision")} | {"lsm-small": _trained(folder)}
    for name, model in models.items():
        scenegauge.run(bench, model, folder / "runs" / name, settings=QUICK, workers=1)
    runs = scenegauge.compare([folder / "runs" / name for name in models]).runs
    _show_breakdown(runs)
    prior, anchor, vision, trained = runs
    success = prior.scores.metrics["success_rate"]
    where = f"{success.n} hard episodes in {HOMES} homes"
    what = f"{where}: `success_rate` of `prior`"
    met = success.n >= 100 and 40 <= success.value <= 90
    yield Figure(what, _text(success, 0), "none", f"{success.value:.0f}%", "40 to 90%", met, quality=True)
    yield _paired(where, "success_rate", trained, prior)
    yield _paired(where, "success_rate", anchor, prior, "below 0")
    yield _paired(where, "success_rate", vision, prior, "below 0")
    yield _paired(where, "path_length", trained, prior)
    yield _paired(where, "path_length", anchor, prior)
    yield _paired(where, "path_length", vision, prior, "above 0")


def _last_masses(folder):
    """(episodes, 2): with language, and by vision alone."""
    run = folder.with_name(f"{folder.name}-run")
    scenegauge.run(folder, "baseline:prior", run, settings=QUICK, workers=1)
    lines = map(json.loads, (run / "predictions.jsonl").read_text().splitlines())
    last = {each["id"]: each["steps"][-1] for each in lines}
    return np.array([(last[key]["surface_mass"], last[key]["vision_surface_mass"]) for key in sorted(last)])


def _in_plain_view(folder):
    """For each episode: whether its target is alone in its class, and fills a hundredth of some frame."""
    bench, found = scenegauge.open_benchmark(folder), {}
    for rows in bench.index.by_scene(bench.index.rows()).values():
        items = bench.items_at(rows)
        trajectory = Trajectory(bench.path(items[0].trajectory))
        images = map(trajectory.labels, range(len(trajectory)))
        shares = np.max([np.bincount(each.ravel(), minlength=len(CLASSES)) / each.size for each in images], axis=0)
        for item, answer in zip(items, bench.answers_at(rows), strict=True):
            is_alone = "class/unique" in answer.evidence["groups"]
            found[item.id] = is_alone and shares[sought_class(item.target_label)] >= PLAIN_VIEW_SHARE
    return np.array([found[key] for key in sorted(found)])


def rate_figures(folder):
    homes = _homes(folder / "rate-homes", RATE_HOMES, SEED + 2)
    for camera, noisy_share in (("exact", 0), ("noisy", 1)):
        masses = []
        for frames in (60, 240):
            settings = RATE_SETTINGS | {"frames": frames, "noisy_share": noisy_share}
            scenegauge.build("grounding-loop", homes, folder / f"{camera}-{frames}", settings=settings, workers=1)
            masses.append(_last_masses(folder / f"{camera}-{frames}"))
        where = f"The same walks at 60 and 240 frames, {camera} camera, with language and without"
        moves = np.abs(masses[0] - masses[1]).max(axis=1)
        what = f"{where}: move in the last mass of {len(moves)} episodes"
        ours = f"mean {moves.mean():.3f}; under 0.1 in {np.sum(moves < 0.1)}"
        yield Figure(what, ours, "none", f"at most {moves.max():.2f}", "under 0.1", moves.max() < 0.1, quality=True)
        least = np.min(masses, axis=(0, 2))[_in_plain_view(folder / "exact-60")]
        what = f"{where}: last mass of {len(least)} targets in plain view, each alone in its class"
        ours = f"median {np.median(least):.2f}; above 0.8 in {np.sum(least > 0.8)}"
        yield Figure(what, ours, "none", f"at least {least.min():.2f}", "above 0.8", least.min() > 0.8, quality=True)


def figures(folder=None):
    with TemporaryDirectory() as scratch:
        yield from episode_figures(Path(folder or scratch))
        yield from rate_figures(Path(folder or scratch))


if __name__ == "__main__":
    show(figures(*sys.argv[1:2]))
