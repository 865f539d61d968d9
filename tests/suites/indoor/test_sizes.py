"""How many questions a scene gives where nothing is balanced."""

from collections import Counter

import pytest

import scenegauge
from scenegauge.core.notices import collected_warnings
from scenegauge.suites.indoor.task import Draft, Task
from scenegauge.suites.indoor.tasks import tasks
from tests.suites.indoor.helpers import lines, random_room, room, thing, write_rooms

RICH = "camera_movement_direction_v3"


@pytest.fixture(scope="module")
def one_scene(tmp_path_factory):
    return write_rooms(tmp_path_factory.mktemp("one") / "scenes", [random_room(1, frame_count=12)])


def sizes(scenes, output, rules="published", **options):
    scenegauge.build("indoor", scenes, output, rules=rules, workers=1, **options)
    return Counter((item["scene"], item["task"]) for item in lines(output / "items.jsonl"))


def test_the_published_rules_keep_six_of_each_scene_and_task(one_scene, paper_scenes, tmp_path):
    for name, scenes in (("one", one_scene), ("six", paper_scenes)):
        found = sizes(scenes, tmp_path / name)
        assert max(found.values()) == 6
        assert sum(count == 6 for count in found.values()) >= 12


def test_routes_come_in_sets_and_still_keep_to_six(generated, tmp_path):
    assert max(sizes(generated[1], tmp_path / "b", tasks="route_planning").values()) == 6


def test_a_task_that_offers_too_many_is_cut_at_random(one_scene, tmp_path, own_plugins):
    def ask(survey, rng, budget):
        return (Draft(number + 1, words={"number": number}) for number in range(20))

    tasks.add("flood", Task("flood", "What follows {number}?", ask, "count"))
    drawn = set()
    for seed in range(12):
        assert sizes(one_scene, tmp_path / str(seed), tasks="flood", seed=seed).total() == 6
        drawn |= {each["answer"] for each in lines(tmp_path / str(seed) / "answers.jsonl")}
    assert len(drawn) >= 18
    assert scenegauge.open_benchmark(tmp_path / "0").manifest.skipped["flood"] == {"over_candidates_per_scene": 14}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"per_scene": 2}, 2),
        ({"per_scene": 9}, 9),
        ({"settings": {"candidates_per_scene": 11}}, 11),
        ({"total": 4}, 4),
        ({"total": 20, "settings": {"total_lifts_cap": True}}, 20),
        ({"total": 20, "per_scene": 30}, 20),
        ({"rules": "corrected", "balance": False, "settings": {"candidates_per_scene": 3}}, 3),
        ({"rules": "corrected", "balance": False, "total": 20, "settings": {"candidates_per_scene": 3}}, 20),
    ],
)
def test_a_size_that_is_asked_for_is_kept(options, expected, one_scene, tmp_path):
    assert sizes(one_scene, tmp_path / "b", tasks=RICH, **options).total() == expected


def test_a_total_does_not_lift_the_six_and_says_what_is_short(one_scene, tmp_path):
    result = scenegauge.build("indoor", one_scene, tmp_path / "b", rules="published", tasks=RICH, total=20, workers=1)
    assert (result.counts["items"], result.counts["shortfall"]) == (6, {"all": 14})


@pytest.mark.parametrize("setting", ["items_per_scene", "candidates_per_scene"])
def test_a_size_that_cannot_apply_gives_a_warning(setting, one_scene, tmp_path):
    with collected_warnings() as warnings:
        assert sizes(one_scene, tmp_path / "b", tasks=RICH, per_scene=2, settings={setting: 9}).total() == 2
    assert any(setting in each for each in warnings)


def test_corrections_fill_a_scene_up_to_six_and_no_further(tmp_path):
    names = ["fan", "clock", "plant", "object", "object", "object"]
    scenes = write_rooms(tmp_path / "in", [room([thing(k, name, (k, k % 2, 0)) for k, name in enumerate(names)])])
    assert sizes(scenes, tmp_path / "a", tasks="object_abs_distance").total() == 3
    (tmp_path / "fix.toml").write_text("[scenes.room]\nrename = {3 = 'piano', 4 = 'kettle', 5 = 'guitar'}")
    assert sizes(scenes, tmp_path / "b", tasks="object_abs_distance", corrections=tmp_path / "fix.toml").total() == 6
