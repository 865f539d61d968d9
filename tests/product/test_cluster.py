"""A real Dask scheduler and two workers, on loopback."""

import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

import scenegauge
from scenegauge.pipeline.execution.workers import Workers
from scenegauge.questions.blind.balancing import MIN_PLACES
from tests.models.helpers import free_port
from tests.pipeline.helpers import contents
from tests.suites.indoor.helpers import random_room, write_rooms

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    dask, port = Path(sys.executable).with_name("dask"), free_port()
    address = f"tcp://127.0.0.1:{port}"
    worker = [dask, "worker", address, "--nthreads", "1", *LOOPBACK]
    with ExitStack() as stack:
        for command in ([dask, "scheduler", "--port", str(port), *LOOPBACK], worker, worker):
            process = stack.enter_context(
                subprocess.Popen(command, cwd=tmp_path_factory.mktemp("dask"), stderr=subprocess.DEVNULL)
            )
            stack.callback(process.terminate)
        from distributed import Client

        with Client(address, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        yield address


@pytest.mark.slow
def test_one_worker_two_workers_and_dask_give_the_same_bytes(scheduler, tmp_path, monkeypatch):
    many = write_rooms(tmp_path / "many", [random_room(k, f"room{k}", frame_count=0) for k in range(MIN_PLACES + 4)])
    for name, where in {"one": {"workers": 1}, "two": {"workers": 2}, "dask": {"scheduler": scheduler}}.items():
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        scenegauge.synth("rooms", "rooms", count=2, settings={"steps": 1, "image_px": 320}, **where)
        scenegauge.ingest("rooms", "scenes", **where)
        scenegauge.build("indoor", "scenes", "bench", per_scene=2, **where)
        scenegauge.build("indoor", many, "balanced", tasks="object_rel_direction_hard,object_abs_distance", **where)
        scenegauge.run("bench", "baseline:random", "run", **where)
        scenegauge.score("bench", "run", **where)
        scenegauge.synth("objects", "objects", count=2, **where)
        scenegauge.build("matching", "objects", "pairs", per_scene=1, **where)
        scenegauge.run("pairs", "baseline:orb", "matches", limit=6, **where)
        scenegauge.score("pairs", "matches", **where)
    one, two, dask = (contents(tmp_path / name) for name in ("one", "two", "dask"))
    assert one.keys() == two.keys() == dask.keys()
    assert [name for name in one if not one[name] == two[name] == dask[name]] == []


@pytest.mark.slow
def test_a_lost_worker_costs_only_its_scene(scheduler, tmp_path):
    def work(number):
        import os

        with (tmp_path / "calls").open("a") as calls:
            calls.write(f"{number} ")
        if number == 3 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return 10 * number

    with Workers(scheduler=scheduler) as workers:
        assert [each.value for each in workers.map_in_order(work, range(6))] == [0, 10, 20, 30, 40, 50]
    assert (tmp_path / "calls").read_text().split().count("3") == 2


def test_a_scheduler_needs_a_host_and_a_port():
    with pytest.raises(scenegauge.ScenegaugeError, match="needs a host and a port"), Workers(scheduler="localhost"):
        pass
