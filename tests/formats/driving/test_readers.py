import gzip
import json
import pickle
import shutil
import zipfile
from collections import Counter

import numpy as np
import pytest
import shapely

from scenegauge.core.errors import InputError
from scenegauge.core.notices import collected_warnings
from scenegauge.core.unpickle import read_pickle
from scenegauge.formats.driving import nuscenes_index
from scenegauge.formats.driving.nuscenes import read_recording
from scenegauge.formats.driving.scenarionet import write_scenario
from scenegauge.formats.driving.traffic_inputs import find_scenarios, read_scenario
from tests.suites.driving.helpers import scenario, two_way_road


def test_a_dataset_folder_is_read_in_the_order_of_its_summary(data, expected):
    sources = find_scenarios([data / "scenarionet_dataset"])
    assert [f"{source.id}.pkl" for source in sources] == list(
        read_pickle(data / "scenarionet_dataset/dataset_summary.pkl")
    )
    for source in sources:
        read, known = source.load(), expected["other_scenarios"][f"scenarionet_dataset/{source.id}.pkl"]
        assert Counter(read.tracks.kinds) == known["tracks"]
        assert (read.steps, len(read.features)) == (known["length"], known["map_features"])
        assert "lanes_moved_to_world" not in read.notes


def test_without_a_summary_the_order_is_that_of_the_names(tmp_path):
    for name in ("10", "2", "1"):
        write_scenario(tmp_path / f"{name}.pkl", scenario())
    assert [source.id for source in find_scenarios([tmp_path])] == ["1", "2", "10"]


def test_the_swapped_ego_and_the_shifted_lanes_are_repaired_and_reported(data):
    path = data / "scenarios/sd_nuscenes_v1.0-trainval_scene-1059.pkl"
    with collected_warnings() as said:
        read = read_scenario(path)
    assert read.tracks.size_m[read.ego, 0, :2] == pytest.approx([4.08, 1.73], abs=0.01)
    raw = read_pickle(path)["tracks"]
    for row, name in enumerate(read.tracks.ids):
        assert row == read.ego or read.tracks.size_m[row, :, 0].max() == raw[name]["state"]["length"].max()
    outlined = [lane for lane in read.lanes if lane.polygon is not None]
    assert outlined and all(
        shapely.Polygon(lane.polygon).intersects(shapely.LineString(lane.polyline)) for lane in outlined
    )
    assert len(said) == 2 and all(message.startswith("repaired") for message in said)


def test_an_adversary_at_the_origin_is_invalid_there(data):
    read = read_scenario(data / "scenarios/sd_adv_reconstructed_v0_8d21c8470442896_random_adv.pkl")
    row = read.tracks.ids.index(read.adversary)
    assert np.flatnonzero(~read.tracks.valid[row]).tolist() == [0, 1, 2, 3, 4, 5, 6]
    assert np.hypot(*read.tracks.velocity_mps[row].T).max() < 10


def test_a_scenario_survives_writing_and_an_ego_may_start_at_the_origin(tmp_path):
    made = scenario((20, 3.5, 180, 5), features=two_way_road())
    write_scenario(tmp_path / "sd_x.pkl", made)
    read = read_scenario(tmp_path / "sd_x.pkl")
    assert read.tracks.valid.all() and not read.notes
    np.testing.assert_array_equal(read.tracks.rectangles(), made.tracks.rectangles())
    np.testing.assert_array_equal(read.features[1].polyline, made.features[1].polyline)


def edited(tmp_path, change):
    write_scenario(tmp_path / "sd_x.pkl", scenario((20, 0, 0, 5)))
    raw = read_pickle(tmp_path / "sd_x.pkl")
    change(raw)
    (tmp_path / "sd_x.pkl").write_bytes(pickle.dumps(raw))
    return tmp_path / "sd_x.pkl"


def test_an_unknown_track_type_is_named_and_counted(tmp_path):
    with collected_warnings() as said:
        read = read_scenario(edited(tmp_path, lambda raw: raw["tracks"]["1"].update(type="TRAM")))
    assert read.tracks.ids == ("ego",) and read.notes == {"tracks_of_unknown_type": 1} and "'TRAM'" in said[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda raw: raw["tracks"]["1"]["state"].pop("heading"), "track 1: has no 'heading'"),
        (lambda raw: raw["tracks"]["1"]["state"].update(position=np.zeros((3, 3))), "track 1.*61 steps"),
        (lambda raw: raw["metadata"].update(sdc_id="7"), "the ego, '7'"),
        (lambda raw: raw.update(length=10**12), "steps"),
        (lambda raw: raw.update(tracks=[1]), "malformed"),
        (lambda raw: raw.update(extra=Counter()), "collections.Counter"),
    ],
)
def test_a_bad_scenario_gets_one_clear_error(tmp_path, change, message):
    with pytest.raises(InputError, match=f"sd_x.pkl.*{message}"):
        read_scenario(edited(tmp_path, change))


def test_a_scenario_given_twice_is_read_once_and_a_namesake_is_kept(tmp_path):
    write_scenario(tmp_path / "a/0.pkl", scenario())
    write_scenario(tmp_path / "b/0.pkl", scenario(speed=3))
    with zipfile.ZipFile(tmp_path / "c.zip", "w") as archive:
        archive.write(tmp_path / "a/0.pkl", "inner/0.pkl")
    speeds = [source.load().tracks.velocity_mps[0, 0, 0] for source in find_scenarios([tmp_path])]
    assert speeds == [10, 3]


def test_the_waymo_record(data, expected, tmp_path):
    known, raw = expected["waymo_tfrecord"], (data / "waymo/motion_data_one_scenario.tfrecord").read_bytes()
    (tmp_path / "shard.gz").write_bytes(gzip.compress(raw, 1))
    (source,) = find_scenarios([tmp_path / "shard.gz"])
    read = source.load()
    assert (source.id, read.steps, read.ego) == (known["scenario_id"], known["timestamps"], known["sdc_track_index"])
    assert Counter(read.tracks.kinds) == known["tracks"]
    assert read.tracks.xy_m[read.ego, 0] == pytest.approx(known["ego_start"], abs=1e-3)
    assert len(read.lanes) == known["map_features"]["lane"] - sum(
        len(f.polyline) < 2 for f in read.features if f.type.startswith("LANE")
    )
    assert len(read.features) == sum(known["map_features"].values())

    (tmp_path / "flipped").write_bytes(raw[:5000] + bytes([raw[5000] ^ 1]) + raw[5001:])
    with pytest.raises(InputError, match="checksum"):
        find_scenarios([tmp_path / "flipped"])[0].load()
    (tmp_path / "cut").write_bytes(raw[:-9])
    with pytest.raises(InputError, match=r"record 1.*cut short"):
        find_scenarios([tmp_path / "cut"])


def test_lyft_tables_with_broken_links_give_tracks(data):
    (source,) = find_scenarios([data / "lyft_tables"])
    assert Counter(source.load().tracks.kinds) == {"VEHICLE": 5}


def test_tables_are_streamed_once_and_dangling_tokens_are_counted(data, tmp_path, monkeypatch):
    tables = shutil.copytree(data / "nuscenes_rebuilt/v1.0-mini", tmp_path / "v1.0-mini", copy_function=shutil.copyfile)
    rows = json.loads((tables / "sample_annotation.json").read_text())
    rows[0]["instance_token"], rows[1]["sample_token"] = "gone", "lost"
    (tables / "sample_annotation.json").write_text(json.dumps(rows))
    monkeypatch.setattr(nuscenes_index, "read_typed", None)
    with collected_warnings() as said:
        assert len(find_scenarios([tmp_path])) == 2
        monkeypatch.setattr(nuscenes_index, "_rows", None)
        recordings = [read_recording(tables.resolve(), number) for number in (0, 1)]
    assert sum(len(frame.boxes) for each in recordings for frame in each.key_frames) == 121 - 2
    assert "'lost'" in said[0] and rows[0]["token"] in said[1]
    assert sum(each.notes.get("boxes_with_a_dangling_token", 0) for each in recordings) == 1
