import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scenegauge
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.notices import collected_warnings
from scenegauge.formats.motion.thor_magni import read_goals, read_scenario
from scenegauge.procedural.streets.generator import StreetSettings, make_street
from scenegauge.scene.tracks import Track, cut_windows, unbroken_stretches
from scenegauge.suites.motion import load_windows
from tests.suites.motion.helpers import build, lines, write_straight_scenario


def test_scenario_5_has_its_four_recordings_as_folds(scenario_5, expected):
    items = lines(scenario_5 / "items.jsonl")
    assert [item["tracklet"] for item in items] == list(range(502))
    spans = pd.DataFrame(items).groupby("fold").tracklet.agg(["min", "max"]).to_numpy().tolist()
    assert spans == expected["scenario_5"]["runs_inferred_tracklet_id_ranges"]
    assert items[0]["observed"][0] == [-3.926, -0.455969]
    assert len(items[0]["observed"]) == 8
    assert items[0]["goals"][0] == [6.064, 1.589]


SAVED_AS = {
    "semicolons and decimal commas": lambda table: table.to_csv(index=False, sep=";", decimal=",").encode(),
    "byte-order mark": lambda table: table.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig"),
    "upper case": lambda table: table.rename(columns=str.upper).to_csv(index=False).encode(),
    "reordered columns": lambda table: table[table.columns[::-1]].to_csv(index=False).encode(),
    "title and empty rows": lambda table: b"My data,,\n\n" + table.to_csv(index=False).encode() + b",,,\n\n",
    "utf-16 with tabs": lambda table: table.to_csv(index=False, sep="\t").encode("utf-16"),
    "rows reversed": lambda table: table[::-1].to_csv(index=False).encode(),
    "compressed": lambda table: gzip.compress(table.to_csv(index=False).encode()),
}


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("layout", ["challenge", "plain"])
def test_a_table_reads_the_same_after_a_spreadsheet(tmp_path, form, layout):
    table = pd.read_csv(write_straight_scenario(tmp_path / "clean.csv", tracklets=2))
    table = table if layout == "challenge" else table[["Time", "ag_id", "x", "y"]]
    (tmp_path / "saved.csv").write_bytes(SAVED_AS[form](table))
    windows = load_windows(build(tmp_path / "saved.csv", tmp_path / "bench"))
    assert windows.observed[:, 0].tolist() == [[0.01, 0], [8.01, 0], [0.01, 5], [8.01, 5]]
    assert windows.future[:, -1].tolist() == [[7.61, 0], [15.61, 0], [7.61, 5], [15.61, 5]]


def test_short_tracklets_and_wrong_counts_are_refused(tmp_path):
    path = write_straight_scenario(tmp_path / "Scenario_5.csv", map_name="3009_map.png")
    with pytest.raises(ScenegaugeError, match="Scenario_5 has 2 tracklets, but the published one has 502"):
        read_scenario(path)
    assert len(read_scenario(path, check_counts=False).tracks) == 2
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    with pytest.raises(ScenegaugeError, match=r"Scenario_5.csv:22: tracklet 1 has 19 rows, expected 20"):
        read_scenario(path)


def test_other_horizons_are_cut_across_adjoining_tracklets(tmp_path):
    path = write_straight_scenario(tmp_path / "Scenario_1.csv", people=1, tracklets=3)
    windows = load_windows(build(path, tmp_path / "bench", observed=10, predicted=20))
    assert windows.future[:, -1, 0].tolist() == [11.61, 23.61]


@pytest.mark.parametrize("cells", ["6.1,1.5", "6.064,950"])
def test_goals_in_metres_or_with_thousands_marks_are_refused(tmp_path, cells):
    (tmp_path / "goals.csv").write_text(f"day,goal,x,y\n101,1,{cells}\n101,2,-3,2\n")
    with pytest.raises(ScenegaugeError, match="millimetres"):
        read_goals(tmp_path / "goals.csv")


def test_text_with_a_title_and_another_column_order(tmp_path):
    rows = "".join(f"7 {10 * k} {k},5 2\n" for k in range(20))
    (tmp_path / "walk.txt").write_text(f"Square, day 2\nid frame x y\n{rows}")
    (item,) = lines(build(tmp_path / "walk.txt", tmp_path / "bench") / "items.jsonl")
    assert (item["person"], item["observed"][-1]) == ("7", [7.5, 2])


def test_a_missing_height_breaks_a_track():
    positions = np.array([[0, 0, 1], [0, 0, np.nan], [0, 0, 1]])
    assert list(unbroken_stretches(np.array([0, 0.4, 0.8]), positions, 1.0)) == [slice(0, 1), slice(2, 3)]


def test_a_table_is_resampled_and_never_bridges_a_gap(tmp_path):
    times = np.r_[0:8:0.03, 10:18:0.03]
    table = pd.DataFrame({"Time (s)": times + 1.7e9, "ID": "a", "pos_x": 2000 * times, "pos_y": 0})
    table.to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(ScenegaugeError, match="metres_per_unit"):
        build(tmp_path / "t.csv", tmp_path / "bench")
    windows = load_windows(build(tmp_path / "t.csv", tmp_path / "bench", metres_per_unit=0.001))
    assert np.diff(windows.xyz()[..., 0]) == pytest.approx(np.full((2, 19), 0.8), abs=1e-5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("frame,id,x,y\n1,1,0,0\n2,1,0,0\n", "seconds_per_unit"),
        ("time,id,x,y\n0,1,0,0\n400,1,0,0\n", "400 s apart"),
        ("time,id,x,y\n0,1,0,0\n0,1,5,0\n1,1,0,0\n", "person 1: is in two places"),
        ("time,who,x,y\n0,1,0,0\n", "columns.person=HEADER"),
        ("time,id,x,y\n0,1,0,0\n0.4,1,far,0\n", r":3: x is 'far'"),
        ("0 1 0 0\n6 1 1 0\n12 1 2 0\n", "frames are 6 apart"),
        ("0 1 0 0\n10 1 1 0\n20 1 2\n", ":3: has 3 values"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(ScenegaugeError, match=message):
        build(tmp_path / "t.csv", tmp_path / "bench")


@given(st.integers(0, 1000))
def test_no_later_row_has_a_part_in_a_resampled_past(seed):
    rng = np.random.default_rng(seed)
    times_s, xy = rng.uniform(0.05, 0.5, 60).cumsum(), rng.normal(size=(60, 2))
    starts_s, windows = cut_windows(Track("r", "p", times_s, xy), 0.4, 8, 12, 20)
    changed = np.where(times_s[:, None] > starts_s[0] + 2.8 + 1e-9, 99.0, xy)
    _, others = cut_windows(Track("r", "p", times_s, changed), 0.4, 8, 12, 20)
    assert np.array_equal(others[0, :8], windows[0, :8])
    assert others[0, -1].tolist() == [99, 99]


def test_pedestrians_of_driving_scenarios_become_windows(tmp_path):
    scenegauge.synth("streets", tmp_path / "streets", count=2, workers=1)
    items = lines(build(tmp_path / "streets", tmp_path / "bench") / "items.jsonl")
    tracks = make_street(0, 0, StreetSettings()).tracks
    row = tracks.ids.index(items[0]["person"])
    assert tracks.kinds[row] == "PEDESTRIAN"
    assert items[0]["observed"] == pytest.approx(tracks.xy_m[row, tracks.valid[row]][:32:4], abs=1e-4)
    assert len({item["fold"] for item in items}) == 2


def test_generated_walkers_move_keep_clear_and_fit_the_layout(walkers, bench):
    windows = load_windows(bench)
    assert sorted(set(windows.folds)) == [f"Scenario_{k}" for k in range(1, 6)]
    assert len(set(windows.recordings)) == 10
    assert 0.5 < np.linalg.norm(np.diff(windows.future, axis=1), axis=2).mean() / 0.4 < 1.3
    for past, future in windows:
        columns, rows = past.map.to_pixels(np.vstack([past.xy, future, past.goals])).astype(int).T
        assert past.map.pixels[rows, columns].min() == 255
    table = pd.read_csv(walkers / "Scenario_1.csv")
    deltas = table.groupby("tracklet_id").x.diff().fillna(0)
    assert table.x_speed.to_numpy() == pytest.approx(deltas.to_numpy() / 0.4, abs=1e-6)
    xy = table[: len(table) // 2][["x", "y"]].to_numpy().reshape(7, -1, 2)
    assert np.linalg.norm(xy[:, None] - xy, axis=-1)[np.triu_indices(7, 1)].min() > 0.25


def test_decimal_commas_in_quotes_are_read_unless_they_may_be_thousands_marks(tmp_path):
    plain = write_straight_scenario(tmp_path / "plain.csv")
    pd.read_csv(plain).to_csv(tmp_path / "quoted.csv", decimal=",", index=False)
    first, second = (read_scenario(path).tracks[1].positions_m for path in (plain, tmp_path / "quoted.csv"))
    assert first.tolist() == second.tolist()
    (tmp_path / "marks.csv").write_text('time,person,x,y\n0,1,"1,250",0\n1,1,"2,250",0\n')
    with pytest.raises(ScenegaugeError, match="x is '1,250'"):
        build(tmp_path / "marks.csv", tmp_path / "bench")


def test_other_units_and_axes_do_not_pass_in_silence(tmp_path):
    table = pd.read_csv(write_straight_scenario(path := tmp_path / "tracks.csv"))
    table.assign(x=1000 * table.x).to_csv(path, index=False)
    with pytest.raises(ScenegaugeError, match=r"tracks.csv:2: this tracklet jumps by 400 m"):
        read_scenario(path)
    table = table[["Time", "ag_id", "x", "y", "z"]]
    table.assign(x=8 + table.x / 1e5).to_csv(path, index=False)
    with pytest.raises(ScenegaugeError, match=r"faster than 1e-05 m/s; project degrees"):
        build(path, tmp_path / "degrees")
    table.assign(y=1.8, z=table.x).to_csv(path, index=False)
    with collected_warnings() as warnings:
        build(path, tmp_path / "y-up")
        swapped = build(path, tmp_path / "swapped", columns={"y": "z", "z": "y"})
    assert ["columns.y=z" in each for each in warnings] == [True]
    assert lines(swapped / "items.jsonl")[0]["observed"][1] == [0.41, 0.41]
