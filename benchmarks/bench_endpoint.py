"""Requests in flight against a slow server on loopback."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import Figure, python_usage, show

import scenegauge
from tests.models.helpers import chat_server, completion

IN_FLIGHT, DELAY_S = 16, 0.2


def figures():
    with TemporaryDirectory() as name:
        folder, moments = Path(name), []
        scenegauge.synth("rooms", folder / "rooms", count=2, settings={"steps": 1, "video": False})
        count = scenegauge.build("indoor", folder / "rooms", folder / "bench", total=960).counts["items"]

        def respond(body):
            moments.append(time.perf_counter())
            body["messages"].clear()  # the stand-in keeps its requests
            time.sleep(DELAY_S)
            return completion("A")

        with chat_server(respond) as (url, _):
            run = ["run", folder / "bench", "--model", "openai:m", "-o", folder / "run", "--base-url", url]
            used = python_usage(["-m", "scenegauge", *run, "--concurrency", IN_FLIGHT])
    assert len(moments) == count
    ideal_s = count * DELAY_S / IN_FLIGHT
    asking_s = max(moments) + DELAY_S - min(moments)
    yield Figure(
        f"`run` {count} questions of 32 frames on an endpoint that takes 200 ms, {IN_FLIGHT} at a time",
        f"{used.wall_s:.1f} s by the clock, {asking_s:.1f} s of it from first request to last reply",
        f"the server's delays alone: {ideal_s:.1f} s",
        f"{ideal_s / used.wall_s:.0%} of the ideal rate",
        "90%",
        ideal_s / used.wall_s >= 0.9,
        headline=True,
    )


if __name__ == "__main__":
    show(figures())
