"""`make bench`: run the benchmarks and write their rows into docs/performance.md.

`make bench ONLY="indoor web"` runs some and keeps the other rows. `--rows NAME FILE` takes the printed rows of a script
that was run by itself.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "performance.md"
HEADER = "| What | scenegauge | Peer or baseline | Result | Target | `ONLY=` |\n|---|---|---|---|---|---|\n"


def measured(name):
    paths = {"PYTHONPATH": str(ROOT)}  # some benchmarks borrow the tests' stand-ins
    command = [sys.executable, ROOT / "benchmarks" / f"bench_{name}.py"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=os.environ | paths).stdout


def replace_rows(name, printed):
    before, _, rest = PAGE.read_text().partition(HEADER)
    table, _, after = f"\n{rest}".partition("\n\n")
    rows = [row for row in table.splitlines() if row.startswith("|") and not row.endswith(f"| {name} |")]
    rows += [f"{row} {name} |" for row in printed.splitlines() if row.startswith("|")]
    rows.sort(key=lambda row: re.search(r"(\w+) \|$", row)[1])
    PAGE.write_text(before + HEADER + "\n".join(rows) + "\n\n" + after)
    print(printed, end="", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--rows"]:
        replace_rows(sys.argv[2], Path(sys.argv[3]).read_text())
    else:
        every = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
        for name in sys.argv[1:] or every:
            replace_rows(name, measured(name))
