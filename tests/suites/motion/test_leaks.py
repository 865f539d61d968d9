"""Nothing after a window's last observed moment reaches its prediction, and no participant can look a future up."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import scenegauge
from scenegauge.core.sources import SceneSource
from scenegauge.formats.driving.nuscenes import as_scenario, read_recording
from scenegauge.formats.driving.scenarionet import write_scenario
from scenegauge.scene.traffic import Scenario, Tracks
from scenegauge.suites.motion import load_windows
from scenegauge.suites.motion.people import pedestrians
from scenegauge.suites.motion.records import MotionBuildSettings
from tests.suites.motion.helpers import SOCIAL, build, lines, predictions, run_python, write_table

# Its answer changes with any bit that it has been shown so far, in this batch or an earlier one.
SPONGE = """
import hashlib
memory = hashlib.sha256()
def predict_batch(batch):
    for o in batch:
        memory.update(repr([o.xy.tolist(), o.neighbours.xy.tolist(), o.neighbours.valid.tolist()]).encode())
    return np.full((len(batch), 12, 2), int(memory.hexdigest()[:7], 16))
"""
NOW_S = 6.0


def crowd(rng, interval_s, jitter_s):
    """People who come and go, each on a clock of their own if there is jitter."""
    tracks = {}
    for person in range(8):
        first_s, span_s = (0, 14) if person < 3 else rng.uniform((0, 2), (8, 12))
        times_s = np.arange(round(first_s / interval_s), round((first_s + span_s) / interval_s)) * interval_s
        times_s = (times_s + rng.uniform(0, jitter_s, len(times_s))).round(3)
        steps = rng.normal(rng.normal(0, 1, 2), 0.3, (len(times_s), 2)) * interval_s
        tracks[f"p{person}"] = np.c_[times_s, (rng.uniform(0, 5, 2) + steps.cumsum(axis=0)).round(3)]
    return tracks


def with_another_future(tracks, rng):
    """After `NOW_S` everyone is elsewhere, some have vanished, and someone new has come."""
    changed = {}
    for number, (person, rows) in enumerate(tracks.items()):
        is_later = rows[:, 0] > NOW_S
        moved = rows + is_later[:, None] * np.c_[np.zeros(len(rows)), rng.normal(0, 0.2, (len(rows), 2))]
        changed[person] = moved[~is_later] if number in (3, 4) else moved
    changed["new"] = tracks["p0"][tracks["p0"][:, 0] > NOW_S] + (0, 0.3, 0.3)
    return changed


def split_by_time(bench, run):
    """The predictions for windows that are last observed up to `NOW_S`, and for later ones."""
    given = predictions(run)
    parts = {}, {}
    for item in lines(bench / "items.jsonl"):
        parts[item["start_s"] + 2.8 > NOW_S + 1e-6][item["id"]] = given[item["id"]]
    return parts


def assert_only_later_ones_differ(first, second):
    shared = first[0].keys() & second[0].keys()
    assert len(shared) >= 9
    assert {name: first[0][name] for name in shared} == {name: second[0][name] for name in shared}
    later = first[1].keys() & second[1].keys()
    assert later
    assert all(first[1][name] != second[1][name] for name in later)


@pytest.mark.parametrize(("interval_s", "jitter_s"), [(0.4, 0), (0.1, 0.04), (0.5, 0)])
def test_later_rows_of_a_table_change_nothing_that_a_model_is_shown(tmp_path, interval_s, jitter_s):
    rng = np.random.default_rng(0)
    tracks = crowd(rng, interval_s, jitter_s)
    for person in ("p3", "p4"):  # too brief for a window, which they would lose with their future
        tracks[person] = tracks["p1"][(tracks["p1"][:, 0] > 4) & (tracks["p1"][:, 0] < 9)] + (0, 1, int(person[1]))
    found = []
    for name, own in (("a", tracks), ("b", with_another_future(tracks, rng))):
        bench = build(write_table(tmp_path / name / "hall.csv", own), tmp_path / name / "bench", stride=1)
        found.append(split_by_time(bench, run_python(bench, tmp_path / name, SPONGE, batch_size=64)))
    assert_only_later_ones_differ(*found)


def test_the_repair_of_a_later_jump_changes_no_neighbour_of_a_driving_log(tmp_path):
    found = []
    for name, leap_m in (("a", 0), ("b", 9)):
        kinds = ["VEHICLE", "PEDESTRIAN", "PEDESTRIAN"]
        tracks = Tracks.empty(["ego", "walker", "other"], kinds, kinds, 81)
        tracks.valid[:], tracks.size_m[:] = True, 1
        tracks.xy_m[:] = np.c_[np.arange(81) / 10, np.ones(81)] * np.arange(1, 4)[:, None, None]
        tracks.xy_m[2, 29:, 1] += leap_m  # the step after the last observed one
        write_scenario(tmp_path / name / "sd_a.pkl", Scenario("sd_a", "test", np.arange(81) / 10, tracks, 0))
        found.append(load_windows(build(tmp_path / name / "sd_a.pkl", tmp_path / name / "bench")).past(0).neighbours)
    assert found[1].valid.all()
    assert found[0].xy.tolist() == found[1].xy.tolist()


def test_rows_between_the_key_frames_of_nuscenes_tables_are_not_observed(samples):
    """They are interpolated from the next key frame, half a second later."""
    recording = read_recording((samples / "driving/nuscenes_rebuilt/v1.0-mini").resolve(), 0)
    frames = tuple(replace(recording.key_frames[0], time_s=time_s) for time_s in (0, 0.5, 1.1))
    scenario = as_scenario(replace(recording, key_frames=frames))
    people = pedestrians(SceneSource("log", lambda: scenario, ()), MotionBuildSettings())
    assert scenario.steps == 12
    assert {tuple(track.times_s.round(6)) for track in [*people.tracks, *people.crowd["log"]]} == {(0, 0.5, 1.1)}


@pytest.mark.slow
def test_later_rows_change_no_prediction_of_social(walkers, bench, tmp_path):
    """Each build trains a model of its own, on maps and goals too."""
    table = pd.read_csv(walkers / "Scenario_1.csv")
    table.loc[table["Time"] > 10.9, ["x", "y", "z"]] += 0.3
    found = []
    for name, first in (("a", pd.read_csv(walkers / "Scenario_1.csv")), ("b", table)):
        folder = tmp_path / name
        (folder / "in").mkdir(parents=True)
        first.to_csv(folder / "in/Scenario_1.csv", index=False)
        for file in ("Scenario_2.csv", "maps", "goals_positions.csv"):
            (folder / "in" / file).symlink_to(walkers / file)
        scenegauge.train(build(folder / "in", folder / "bench"), "social", folder / "model", settings=SOCIAL)
        scenegauge.run(folder / "bench", folder / "model", folder / "run", tasks="Scenario_1")
        found.append(predictions(folder / "run"))
    items = [item for item in lines(tmp_path / "a/bench/items.jsonl") if item["task"] == "Scenario_1"]
    same = {(item["start_s"], found[0][item["id"]] == found[1][item["id"]]) for item in items}
    assert same == {(0.01, True), (8.01, True), (16.01, False)}


def looked_up(bench, pasts):
    """The share of windows of which some true future position is among those that `pasts` show."""
    shown = {tuple(xy) for past in pasts for xy in [*past.xy.tolist(), *past.neighbours.xy.reshape(-1, 2).tolist()]}
    windows = load_windows(bench)
    future_of = dict(zip(map(str, windows.observed), windows.future.tolist(), strict=True))
    return np.mean([not shown.isdisjoint(map(tuple, future_of[str(past.xy)])) for past in pasts])


def test_a_participant_cannot_look_a_future_up_in_the_copy(tmp_path):
    rng = np.random.default_rng(1)
    tracks = {}
    for person in range(30):
        steps = np.arange(rng.integers(20, 70)) + rng.integers(150)
        xy = (rng.uniform(0, 9, 2) + rng.normal(0.2, 0.1, (len(steps), 2)).cumsum(axis=0)).round(5)
        tracks[f"p{person}"] = np.c_[(0.4 * steps).round(1), xy]
    bench = build(write_table(tmp_path / "hall.csv", tracks), tmp_path / "bench", stride=2)
    scenegauge.export(bench, "participant", tmp_path / "copy")
    assert not list((tmp_path / "copy").rglob("*.safetensors"))
    copied = load_windows(tmp_path / "copy").pasts()
    assert len(copied) >= 8
    assert looked_up(bench, copied) == 0
    # The same look-up succeeds where only each person's own windows are kept apart.
    windows = load_windows(bench)
    firsts = np.unique(windows.people, return_index=True)[1]
    assert looked_up(bench, windows.take(firsts).pasts()) > 0.5
    original = {str(past.xy): past.neighbours for past in windows.pasts()}
    assert sum(len(past.neighbours) for past in copied) > len(copied)
    for past in copied:
        assert past.neighbours.xy.tolist() == original[str(past.xy)].xy.tolist()
        assert past.neighbours.valid.tolist() == original[str(past.xy)].valid.tolist()
