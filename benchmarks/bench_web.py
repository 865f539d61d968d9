"""The leaderboard and the viewer under load, on loopback."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from measure import Figure, show

import scenegauge
from scenegauge.web.board.storage import Storage
from scenegauge.web.board.submissions import post_standings
from scenegauge.web.board.tables import StoredSubmission
from scenegauge.web.viewer.app import viewer
from tests.suites.indoor.helpers import lines, random_room, write_lines, write_rooms
from tests.web.helpers import Person, board_in_thread, browser, in_thread


def answer_ms(client, *paths):
    """The median time to fetch all of `paths`."""
    times = []
    for _ in range(15):
        start = time.perf_counter()
        for path in paths:
            client.get(path).raise_for_status()
        times.append(time.perf_counter() - start)
    return 1000 * median(times)


def growth(what, small_name, small_ms, large_ms):
    ratio = large_ms / small_ms
    return Figure(
        what,
        f"{large_ms:.0f} ms by the clock",
        f"{small_name}: {small_ms:.0f} ms",
        f"{ratio:.1f}x",
        "at most 3x",
        ratio <= 3,
    )


def copy_entry(data, entry, count):
    with Storage(data) as storage, storage.session() as session:
        first = session.get(StoredSubmission, entry["id"])
        for _ in range(count):
            figures = {"score": {"value": random.uniform(0, 100), "low": 0.0, "high": 100.0, "n": 1}}
            result = first.result | {"families": {"all": {"metrics": figures, "statuses": {}, "partial": False}}}
            kept = {column.name: getattr(first, column.name) for column in StoredSubmission.__table__.columns}
            session.add(twin := StoredSubmission(**kept | {"id": random.randbytes(12).hex(), "result": result}))
            post_standings(session, twin)


def board(folder, bench):
    scenegauge.run(bench, "baseline:random", folder / "run")
    content, data = (folder / "run/predictions.jsonl").read_bytes(), folder / "data"
    with board_in_thread([bench], data, daily_quota=50, scoring_workers=2) as address:
        person, start = Person("one", address, data), time.perf_counter()
        with ThreadPoolExecutor(50) as pool:
            entries = list(pool.map(lambda _: person.upload(content, public="true").json(), range(50)))
        accepted_s = time.perf_counter() - start
        scored = sum(person.settled(entry)["status"] == "scored" for entry in entries)
        yield Figure(
            "50 small uploads at once",
            f"accepted in {accepted_s:.1f} s by the clock",
            "none",
            f"{scored} scored",
            "none lost",
            scored == 50,
        )
        times = []
        for more in (50, 9_900):
            copy_entry(data, entries[0], more)
            times.append(answer_ms(browser(address), "/boards/bench"))
    yield growth("A board's page with 10,000 copies of a submission", "100", *times)


def viewer_ms(folder, bench, count):
    """The benchmark's items over and over, under new ids."""
    large = folder / f"items{count}"
    large.mkdir()
    for name in ("benchmark.json", "media", "private"):
        (large / name).symlink_to(bench / name)
    for name in ("items.jsonl", "answers.jsonl"):
        records = lines(bench / name)
        write_lines(large / name, (records[k % len(records)] | {"id": str(k)} for k in range(count)))
    scenegauge.run(large, "baseline:random", folder / f"run{count}", workers=1)
    with in_thread(lambda _: viewer([folder / f"run{count}"])) as address:
        return answer_ms(browser(address), "/", "/?outcome=wrong&page=2", "/item?id=500&outcome=wrong")


def figures():
    with TemporaryDirectory() as name:
        folder = Path(name)
        scenes = write_rooms(folder / "scenes", [random_room(k, f"room{k}") for k in range(6)])
        scenegauge.build("indoor", scenes, folder / "bench", per_scene=1)
        yield from board(folder, folder / "bench")
        times = [viewer_ms(folder, folder / "bench", count) for count in (1_000, 100_000)]
        yield growth("The viewer with 100,000 repeated items: two lists and an item", "1,000", *times)


if __name__ == "__main__":
    show(figures())
