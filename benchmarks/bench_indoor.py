"""A build from the official scenes, and the cost of an audit."""

from pathlib import Path
from tempfile import TemporaryDirectory

from measure import SAMPLES, Figure, command_usage, python_usage, show

import scenegauge
from scenegauge.core.notices import collected_warnings

OFFICIAL = sorted(SAMPLES.glob("indoor/*_meta_info_val.json.gz"))


def official_build(bench):
    used = command_usage("build", "indoor", *OFFICIAL, "-o", bench)
    count = len(scenegauge.open_benchmark(bench))
    return Figure(
        f"`build indoor` on the metadata of VSI-Bench's 288 scenes: {count:,} balanced questions",
        f"{used.cpu_s:.0f} s, {used.peak_mb:.0f} MB",
        "none",
        f"{used.peak_mb:.0f} MB",
        "under 400 MB",
        used.peak_mb < 400,
        headline=True,
    )


def audits(folder):
    usages = []
    for total in (5_000, 50_000):
        bench = folder / f"audit{total}"
        with collected_warnings():
            scenegauge.build("indoor", OFFICIAL, bench, total=total, settings={"balance": False}, workers=1)
        usages.append(python_usage(["-m", "scenegauge", "audit", bench]))
    small, large = usages
    seconds = f"{small.cpu_s:.1f} s"
    what = "`audit` 5,000 questions on those scenes: floor, blind models and geometry"
    yield Figure(what, seconds, "none", seconds, "at most 15 s", small.cpu_s <= 15, headline=True)
    time, memory = large.cpu_s / small.cpu_s, large.peak_mb / small.peak_mb
    ours, base = (f"{each.cpu_s:.0f} s, {each.peak_mb:.0f} MB" for each in (large, small))
    yield Figure(
        "`audit` 50,000 questions on VSI-Bench's 288 scenes",
        ours,
        f"5,000: {base}",
        f"{time:.1f}x time, {memory:.1f}x memory",
        "at most 10x",
        max(time, memory) <= 10,
    )


def figures():
    with TemporaryDirectory() as name:
        yield official_build(Path(name) / "official")
        yield from audits(Path(name))


if __name__ == "__main__":
    show(figures())
