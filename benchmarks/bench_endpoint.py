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
            python_usage(["-m", "scenegauge", *run, "--concurrency", IN_FLIGHT])
    rate, ideal = count / (max(moments) + DELAY_S - min(moments)), IN_FLIGHT / DELAY_S
    what = f"{count} requests of 32 frames, 16 in flight, to a server that takes 200 ms"
    yield Figure(what, f"{rate:.1f} a second", f"ideal: {ideal:.0f}", f"{rate / ideal:.0%}", "90%", rate >= 0.9 * ideal)


if __name__ == "__main__":
    show(figures())
