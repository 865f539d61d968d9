import json
import lzma
import math

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from scenegauge.geometry.rectangles import corners_of, first_contact, separation
from scenegauge.suites.driving.relations import bearing_sector, distance_bin, heading_sector, sector
from scenegauge.suites.driving.vehicle import ACTIONS, roll_out

place, side = st.floats(-6, 6), st.floats(0.3, 8)
rectangles = st.tuples(place, place, place, side, side).map(np.array)


@given(rectangles, rectangles)
def test_contact_agrees_with_shapely(first, second):
    gap, distance = (
        separation(first, second),
        shapely.distance(*shapely.polygons(corners_of(np.array([first, second])))),
    )
    assert gap <= distance + 1e-9
    assert abs(gap) < 1e-6 or (gap < 0) == (distance == 0)


def test_a_sweep_stops_at_the_first_touch():
    mover, other = np.array([0.0, 0, 0, 4, 2]), np.array([20.0, 1.5, math.pi / 2, 4, 2])
    assert first_contact(mover, other, 1.0, 0.0, 100.0) == pytest.approx(17)
    assert first_contact(mover, other, 1.0, 0.0, 16.0) == first_contact(mover, other, -1.0, 0.0, 100.0) == math.inf


def test_every_distance_and_heading_has_one_bin():
    assert [distance_bin(m) for m in (0, 2, 2.01, 10, 30, 30.01)] == ["very close"] * 2 + ["close"] * 2 + [
        "medium",
        "far",
    ]
    clockwise = {
        15: "front",
        16: "right-front",
        75: "right",
        105: "right",
        150: "right-back",
        195: "back",
        300: "left-front",
        345: "front",
        810: "right",
    }
    assert {degrees: heading_sector(-math.radians(degrees))[0] for degrees in clockwise} == clockwise


@pytest.mark.parametrize(
    ("x", "y", "name", "margin"),
    [
        (10, 1.5, "front", 0.5),
        (10, 2, "left-front", 0),
        (3, -5, "right", 1),
        (-9, -5, "right-back", 3),
        (1, 1, "next-to", 1),
    ],
)
def test_sectors_go_by_whole_footprints(x, y, name, margin):
    assert sector(np.array([0, 0, 0, 4, 2]), np.array([x, y, 0, 4, 2])) == (name, pytest.approx(margin))


def test_a_destination_dead_astern_is_back():
    assert [bearing_sector(*point) for point in ((-9, 0), (9, 0.5), (9, 2), (-9, -2))] == [
        "back",
        "front",
        "left-front",
        "right-back",
    ]
    assert bearing_sector(-9, 0, knows_back=False) == "left-back"


def test_a_run_lasts_as_long_as_is_stated():
    assert roll_out(ACTIONS[4], 13.41, 20)[-1, 0] == pytest.approx(27.7, abs=0.01)


def test_turning_has_the_closed_loops_curvature_and_says_that_it_speeds_up():
    states = roll_out(ACTIONS[0], 1.0, 10)
    assert states[-1, 2] / np.hypot(*np.diff(states[:, :2], axis=0).T).sum() == pytest.approx(0.043, abs=0.001)
    assert states[-1, 3] == pytest.approx(1 + 2.327, abs=0.001) and "gain 2.3 m/s" in ACTIONS[0].effect


def test_straight_runs_follow_the_recorded_ones(data):
    """The recordings are 0.12 s shorter than they say."""
    recorded = json.loads(lzma.decompress((data / "metavqa/processed_trajectories.json.xz").read_bytes()))
    runs = {key: run for key, run in recorded.items() if key[:5] in ("c_20_", "d_20_", "e_20_") and float(key[5:]) < 21}
    assert len(runs) > 80
    for key, run in runs.items():
        ours = np.interp(18.8, np.arange(21), roll_out(ACTIONS["abcde".index(key[0])], float(key[5:]), 20)[:, 0])
        assert ours == pytest.approx(np.hypot(*np.mean(run["egocentric_boxes"][-1], axis=0)), abs=0.4)
