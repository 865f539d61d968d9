import numpy as np
import pytest
import shapely

from scenegauge.geometry.rectangles import corners_of
from scenegauge.suites.driving.loop.drive import driven, driven_by
from scenegauge.suites.driving.loop.expert import expert_for
from scenegauge.suites.driving.loop.metrics import published_values

FIXED = {"always_stop": 3, "always_straight": 4}


def assert_baselines_agree(course, known):
    assert course.route_m == pytest.approx(known["ego_route_m"], abs=2e-3)
    for name, action in FIXED.items():
        episode = driven(course, [action] * 99)
        found, truth = published_values(episode), known[name]
        assert (episode.ending, episode.step, found["collision_rate"]) == (
            truth["end"],
            truth["steps"],
            truth["collided"],
        )
        assert found["route_completion"] == pytest.approx(truth["route_completion"], abs=1e-3)
        assert (found["ade"], found["fde"]) == pytest.approx((truth["ade"], truth["fde"]), abs=0.01)


def expert_drive(course, traffic="replay"):
    return driven_by(expert_for(course), course, traffic)


def assert_is_fair_attack(course, attacked, ego_path):
    """Measured from positions alone: it hits, keeps to the stated limits, and nothing else has changed."""
    before, after = course.scenario.tracks, attacked.tracks
    row = after.ids.index(attacked.adversary)
    changed = (before.xy_m != after.xy_m).any(axis=2)
    assert np.flatnonzero(changed.any(axis=1)).tolist() == [row]
    start = changed[row].argmax() - 1
    assert before.valid[row, start - 10 : start + 1].all()
    moves = np.diff(after.xy_m[row, start - 1 :], axis=0)
    speeds = np.hypot(*moves.T) * 10
    assert np.diff(speeds).min() >= -0.6 and np.diff(speeds).max() <= 0.3
    moving = np.minimum(speeds[2:], speeds[1:-1]) > 0.05
    turns = np.abs(np.diff(np.unwrap(np.arctan2(moves[1:, 1], moves[1:, 0]))))[moving]
    pace = ((speeds[2:] + speeds[1:-1]) / 2)[moving]
    assert (turns / (pace / 10)).max(initial=0) <= 0.2 and (turns * 10 * pace).max(initial=0) <= 5
    ego = np.column_stack([ego_path[:, :3], np.tile(before.size_m[course.scenario.ego, 0, :2], (len(ego_path), 1))])
    footprints = shapely.polygons(corners_of(ego)), shapely.polygons(corners_of(after.rectangles()[row, : len(ego)]))
    assert shapely.intersects(*footprints)[start:].any()
