"""The floors of grounding and of its loop, and their places."""

import json
import shutil

import numpy as np
import pytest

import scenegauge
from scenegauge.benchmark.jobs import ScoreJob
from scenegauge.benchmark.suite import suite_of
from scenegauge.suites.grounding import LanguageSensor
from scenegauge.suites.grounding.loop.settings import PLAIN_EPISODES
from scenegauge.suites.grounding.suite import UNFILMED_ROOMS
from tests.suites.grounding.helpers import study, write_root

UNTUNED_SEED = 90210


def reports_of(bench, names, folder, **options):
    for name in names:
        scenegauge.run(bench, f"baseline:{name}", folder / name, workers=1, **options)
    return {name: scenegauge.score(bench, folder / name, workers=1) for name in names}


def assert_no_blind_entrant_gains(bench, blind, metrics):
    """And the floor is no higher than the best of them."""
    assert {each.name for each in suite_of(scenegauge.open_benchmark(bench)).blind_entrants()} == set(blind)
    for metric in metrics:
        assert max(each.blind.gain.metrics[metric].value for each in blind.values()) == pytest.approx(0, abs=1e-9)


def shortcuts_audit(bench):
    return scenegauge.audit(bench).as_json()["shortcuts"]


@pytest.fixture(scope="module")
def rooms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("untuned") / "rooms"
    scenegauge.synth("rooms", folder, count=20, seed=UNTUNED_SEED, settings=UNFILMED_ROOMS, workers=1)
    return folder


def test_the_blob_is_at_the_anchors_whatever_the_relation():
    sensor = LanguageSensor("baseline:anchor")
    first, *others = (
        sensor.locate(study(), f"There is a cup that is {words} the desk")
        for words in ("on", "under", "above", "inside", "next to")
    )
    assert first.mean[:2] == pytest.approx([1.5, 1])
    for other in others:
        assert np.array_equal(other.means, first.means)
        assert np.array_equal(other.covariances, first.covariances)
    between = sensor.locate(study(), "There is a cup between the desk and the bed")
    assert between.mean[:2] == pytest.approx([(1.5 + 4) / 2, (1 + 3.8) / 2])


@pytest.mark.slow
def test_the_fitted_blob_ignores_the_relation_too(bench, tmp_path):
    reworded = shutil.copytree(bench, tmp_path / "reworded")
    text = (bench / "items.jsonl").read_text()
    assert " is on the " in text
    (reworded / "items.jsonl").write_text(text.replace(" is on the ", " is under the "))
    before, after = (
        reports_of(folder, ["anchor", "regression"], tmp_path / name, split="val_unseen")
        for name, folder in (("before", bench), ("after", reworded))
    )
    assert after["anchor"].metrics == before["anchor"].metrics
    assert after["regression"].metrics["nll"] != before["regression"].metrics["nll"]


@pytest.mark.parametrize("rules", ["corrected", "published"])
@pytest.mark.slow
def test_no_shortcut_gains_and_hearing_the_relation_does(rooms, tmp_path, rules):
    """Pass marks, in nats: the blob is 1 better than the room, and the honest baseline 0.15 better again."""
    bench, settings = tmp_path / "bench", {"unseen_share": 0.4, "seen_share": 0.0, "all_phrases": False}
    scenegauge.build("grounding", rooms, bench, rules=rules, settings=settings, workers=1)
    reports = reports_of(bench, ["anchor", "room", "regression"], tmp_path, seed=3)
    honest = reports.pop("regression")
    assert_no_blind_entrant_gains(bench, reports, ("nll", "distance", "box_mass"))
    assert reports["anchor"].metrics["nll"].value < reports["room"].metrics["nll"].value - 1
    assert honest.blind.gain.metrics["nll"].value > 0.15


@pytest.mark.slow
def test_with_no_train_split_the_blob_is_still_a_strong_floor(rooms, tmp_path):
    """Pass mark: 1 nat better than the room."""
    bench = tmp_path / "bench"
    built = scenegauge.build("grounding", rooms, bench, settings={"unseen": "rooms"}, workers=1)
    assert list(built.counts["splits"]) == ["val_unseen"]
    reports = reports_of(bench, ["anchor", "room"], tmp_path)
    assert_no_blind_entrant_gains(bench, reports, ("nll", "distance"))
    blob = reports["anchor"].metrics["nll"].value
    assert blob < reports["room"].metrics["nll"].value - 1
    assert shortcuts_audit(bench)["floor"]["value"] == pytest.approx(blob)


def test_rescans_are_one_place_and_a_report_says_when_that_is_not_known(tmp_path):
    write_root(tmp_path / "root", ["scene0001_00", "scene0001_01"], "Scannet")
    write_root(tmp_path / "root", ["41000001", "41000002", "41000003"], "ARKitScenes")
    (tmp_path / "visits.csv").write_text("video_id,visit_id\n41000001,7\n41000002,7\n41000003,8\n")
    found = []
    for name, settings in (("unknown", {}), ("known", {"places_file": str(tmp_path / "visits.csv")})):
        scenegauge.build("grounding", tmp_path / "root", tmp_path / name, settings=settings, workers=1)
        (report,) = reports_of(tmp_path / name, ["room"], tmp_path / f"{name}-runs", split="all").values()
        found.append((report.scenes, report.places, "which of 3 scans show the same place" in " ".join(report.notes)))
    assert found == [(5, 4, True), (5, 3, False)]


@pytest.fixture(scope="module")
def homes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("homes")
    plans = {**UNFILMED_ROOMS, "plans": ["multi-room"]}
    scenegauge.synth("rooms", folder / "rooms", count=4, seed=UNTUNED_SEED, settings=plans, workers=1)
    small = {"frames": 16, "image_width_px": 96, "episodes": 6, "search": False}
    scenegauge.build("grounding-loop", folder / "rooms", folder / "bench", settings=small, workers=1)
    return folder / "bench"


@pytest.mark.slow
def test_no_shortcut_gains_in_the_loop(homes, tmp_path):
    """Pass marks: the blob and the honest baseline each end with 0.1 more mass than vision alone."""
    reports = reports_of(homes, ["anchor", "vision", "prior"], tmp_path, settings={"videos": 0, "similarity": "names"})
    mass = {name: each.metrics["surface_mass"].value for name, each in reports.items()}
    del reports["prior"]
    assert_no_blind_entrant_gains(homes, reports, ("surface_mass", "info_gain", "success_rate", "distance"))
    assert min(mass["anchor"], mass["prior"]) > mass["vision"] + 0.1


@pytest.mark.slow
def test_the_loop_s_entrants_report_no_figures_of_their_own(homes):
    benchmark = scenegauge.open_benchmark(homes)
    suite, item = suite_of(benchmark), next(benchmark.items())
    job = ScoreJob(suite.score_settings("corrected"), "corrected")
    for name, mixtures in (("vision", 0), ("anchor", 1)):
        (given,) = suite.shortcut_predictor(benchmark, name, job).predict([item])
        assert (len(given.mixtures), given.steps, given.published_steps) == (mixtures, [], [])


def test_rescans_in_a_closed_loop_root_are_one_place(tmp_path):
    write_root(tmp_path / "scenes", ["scene0001_00", "scene0001_01", "41000001", "41000002"])
    small = {"frames": 4, "image_width_px": 64, **PLAIN_EPISODES}
    scenegauge.build("grounding-loop", tmp_path / "scenes", tmp_path / "first", settings=small, workers=1)
    scenegauge.export(tmp_path / "first", "closed-loop", tmp_path / "root")
    (tmp_path / "places.csv").write_text("scene,place\n41000001,flat\n41000002,flat\n")
    settings = {"places_file": str(tmp_path / "places.csv")}
    scenegauge.build("grounding-loop", tmp_path / "root", tmp_path / "bench", settings=settings, workers=1)
    places = json.loads((tmp_path / "bench/benchmark.json").read_text())["places"]
    assert places == {"scene0001_00": "scene0001", "scene0001_01": "scene0001", "41000001": "flat", "41000002": "flat"}
