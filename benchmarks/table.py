"""`make bench`: run the benchmarks and write their rows into docs/performance.md.

`make bench ONLY="indoor web"` runs some and keeps the other rows. `--rows NAME FILE` takes the printed rows of a script
that was run by itself. The page's sentences are written by hand and kept.
"""

import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import gettempdir

from filelock import FileLock

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "performance.md"
HEADER = "| What | scenegauge | Peer or baseline | Result | Target | `ONLY=` |\n|---|---|---|---|---|---|\n"
# The heading above each kind of row, in the page's order.
HEADINGS = {"headline": "## What users wait for", "cost": "### Speed and memory", "quality": "### Quality of results"}
# The scripts of each subject, in the page's order.
SUBJECTS = {
    "Whole commands": ("commands", "workers", "demo", "rerun", "growth"),
    "Scans and generated rooms": ("scans", "floor", "poses", "rooms", "probe", "rendering"),
    "Indoor questions": ("indoor", "views", "million", "pairs"),
    "Question sets, models and replies": ("question_sets", "endpoint", "local", "reading", "reward"),
    "Driving": ("driving", "driving_loop", "hazards"),
    "Grounding": ("grounding", "grounding_loop", "grounding_episodes"),
    "Matching": ("matching",),
    "Motion": ("motion", "social"),
    "The leaderboard and the viewer": ("web",),
}
SCRIPTS = [name for names in SUBJECTS.values() for name in names]


@dataclass(frozen=True)
class Row:
    script: str
    kind: str
    cells: str  # from the first bar to the one before the script's name


def tables_under(heading):
    """Matches a heading with its sentences, then its tables with their subjects."""
    return re.compile(rf"^({heading}\n\n(?:[^|#\n].*\n|\n)*)((?:\|.*\n|#### .*\n|\n)*)", re.MULTILINE)


def stored_rows(page):
    for kind, heading in HEADINGS.items():
        tables = tables_under(heading).search(page)[2]
        for cells, script in re.findall(r"^(\|.*\|) (\w+) \|$", tables, re.MULTILINE):
            yield Row(script, kind, cells)


def printed_rows(script, printed):
    found = re.findall(rf"^(\|.*\|) ({'|'.join(HEADINGS)})$", printed, re.MULTILINE)
    if not found:
        sys.exit(f"bench_{script}.py printed no rows, so the page keeps its old ones")
    return [Row(script, kind, cells) for cells, kind in found]


def table_of(rows, scripts):
    lines = [f"{row.cells} {script} |\n" for script in scripts for row in rows if row.script == script]
    return f"{HEADER}{''.join(lines)}\n" if lines else ""


def tables_of(rows, kind):
    rows = [row for row in rows if row.kind == kind]
    if kind == "headline":
        return table_of(rows, SCRIPTS)
    tables = {subject: table_of(rows, scripts) for subject, scripts in SUBJECTS.items()}
    return "".join(f"#### {subject}\n\n{table}" for subject, table in tables.items() if table)


def with_rows(page, rows):
    for kind, heading in HEADINGS.items():
        start, end = tables_under(heading).search(page).span(2)
        page = page[:start] + tables_of(rows, kind) + page[end:]
    return page


def replace_rows(script, printed):
    rows = printed_rows(script, printed)
    # Another process may be measuring other scripts.
    with FileLock(Path(gettempdir()) / f"scenegauge-performance-{os.getuid()}.lock"):
        page = PAGE.read_text()
        rows += [row for row in stored_rows(page) if row.script != script]
        PAGE.write_text(with_rows(page, rows))
    print(printed, end="", flush=True)


def measure(script):
    """Whether it ran to its end. One that fails keeps its old rows, and does not cost the others theirs."""
    settings = {"PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1"}  # some benchmarks borrow the tests' stand-ins
    command = [sys.executable, ROOT / "benchmarks" / f"bench_{script}.py"]
    start = time.perf_counter()
    ended = subprocess.run(command, stdout=subprocess.PIPE, text=True, env=os.environ | settings)
    print(f"{script}: {(time.perf_counter() - start) / 60:.1f} minutes", file=sys.stderr)
    if ended.returncode:
        print(ended.stdout, end="", flush=True)
        return False
    replace_rows(script, ended.stdout)
    return True


def checked(scripts):
    for script in scripts:
        if script not in SCRIPTS:
            sys.exit(f"no benchmark {script!r} in SUBJECTS of benchmarks/table.py; there are: {', '.join(SCRIPTS)}")
    return scripts


def main(arguments):
    if arguments[:1] == ["--rows"]:
        _, script, file = arguments
        checked([script])
        replace_rows(script, Path(file).read_text())
        return
    every = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    failed = [script for script in checked(arguments or every) if not measure(script)]
    if failed:
        sys.exit(f"failed, and the page keeps their old rows: {' '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
