"""A board's blind floor and intervals."""

import pytest

import scenegauge
from tests.web.helpers import board_in_thread, browser, until


@pytest.mark.slow
def test_the_floor_is_the_best_blind_entrant_for_the_metric_on_view_as_in_a_report(tmp_path):
    # Twelve people of two recordings go half a metre a step, and turn back eight steps into their future.
    xs = [0.5 * min(step, 30 - step) for step in range(20)]
    rows = [
        f"r{person % 2},{person},{0.4 * step:.1f},{x},{person}\n" for person in range(12) for step, x in enumerate(xs)
    ]
    (tmp_path / "hall.csv").write_text("recording,person,time,x,y\n" + "".join(rows))
    bench = tmp_path / "bench"
    scenegauge.build("motion", tmp_path / "hall.csv", bench, workers=1)
    scenegauge.run(bench, "baseline:still", tmp_path / "run")
    report = scenegauge.score(bench, tmp_path / "run")

    with board_in_thread([bench], tmp_path / "data", baselines=True) as address:

        def floors(metric):
            entries = browser(address).get(f"/api/boards/bench?sort={metric}").json()["entries"]
            marked = [(each["name"], each["metrics"][metric]) for each in entries if each["kind"] == "blind floor"]
            assert not marked or sum(each["blind"] for each in entries) == 4  # not before all are scored
            return marked

        until(lambda: floors("fde"))
        # Standing ends 2 m off, and going on 4 m. But going on is wrong only at the end, by 1, 2, 3 and 4 m.
        for metric, name, value in (("fde", "baseline:still", 2), ("ade", "baseline:cvm", 10 / 12)):
            two_places = {"value": pytest.approx(value), "low": None, "high": None, "n": 12}
            assert floors(metric) == [(name, two_places)]
            assert report.blind.metrics[metric].value == pytest.approx(value)
        assert browser(address).get("/boards/bench").text.count(">blind floor<") == 1
    assert report.scenes == 12
