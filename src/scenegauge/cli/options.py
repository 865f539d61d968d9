"""Options that several commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

from scenegauge.cli.parameters import Argument, Option
from scenegauge.core.errors import ScenegaugeError

Bench = Annotated[Path, Argument(metavar="BENCH", help="A folder that `build` or `import` wrote.")]
Output = Annotated[Path, Option("--output", "-o", help="Where to write.")]
Rules = Annotated[str, Option(metavar="corrected|published", help="The set of rules.")]
InheritedRules = Annotated[
    str | None,
    Option(
        "--rules", metavar="corrected|published", help="By default, those of the run or benchmark."
    ),
]
Seed = Annotated[int, Option(help="The same seed gives the same output.")]
Config = Annotated[Path | None, Option(metavar="FILE.toml", help="Settings from a file.")]
Sets = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change one setting; repeatable.")
]
Workers = Annotated[
    int | None, Option(help="Local processes. By default, one per core when the work is long.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster instead.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what the output holds.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Media = Annotated[
    Path | None, Option(metavar="DIR", help="The folder of media that the benchmark refers to.")
]
Split = Annotated[
    list[str] | None, Option(metavar="NAME", help="Only these splits (commas), or `all`.")
]
Scenes = Annotated[
    list[Path] | None, Option(metavar="PATH...", help="The scenes that the items are about.")
]
MoreScenes = Annotated[
    list[Path] | None, Argument(metavar="[PATH]...", help="Further scenes, after --scenes.")
]
BaseUrl = Annotated[
    str | None, Option(metavar="URL", help="The address of an OpenAI-compatible endpoint.")
]
MovedBench = Annotated[Path | None, Option("--bench", help="The run's benchmark, if it has moved.")]
MODEL_HELP = (
    "baseline:NAME, openai:NAME, hf:NAME_OR_FOLDER, py:FILE[:NAME], or a folder that `train` wrote."
)
Model = Annotated[str, Option(metavar="MODEL", help=MODEL_HELP)]
Limit = Annotated[int | None, Option(help="Only this many items, spread over the tasks.")]
Frames = Annotated[int | None, Option(help="Most frames shown for one item.")]
ImageSize = Annotated[
    int | None, Option(metavar="PIXELS", help="Shrink images to this longest side.")
]
Device = Annotated[str | None, Option(help="For local models: auto, cpu, cuda, ...")]
BatchSize = Annotated[int | None, Option(help="Items that a local model takes at once.")]
TrustCode = Annotated[
    bool, Option("--trust-remote-code", help="Let an hf: model run its own code.")
]
Data = Annotated[
    Path, Option(metavar="DIR", help="Where the leaderboard keeps its database and uploads.")
]
Database = Annotated[
    str | None,
    Option(
        metavar="URL",
        envvar="SCENEGAUGE_DATABASE_URL",
        help="PostgreSQL; by default, SQLite in DIR.",
    ),
]


def _value(text: str) -> Any:
    """Lists, tables, quoted text and null are JSON; the rest stays text until the setting's type is known."""
    if text.startswith(("[", "{", '"')) or text == "null":
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            return text
    return text


def changes(sets: list[str] | None) -> dict[str, Any]:
    """Settings from `--set`."""
    found: dict[str, Any] = {}
    for entry in sets or []:
        key, equals, text = entry.partition("=")
        if not equals:
            raise ScenegaugeError(f"--set needs KEY=VALUE, not {entry!r}")
        found[key.strip().replace("-", "_")] = _value(text.strip())
    return found


def scene_paths(flagged: list[Path] | None, following: list[Path] | None) -> list[Path]:
    """`--scenes a b c`, as a shell expands a pattern: all but the first arrive as bare arguments."""
    if following and not flagged:
        raise ScenegaugeError(f"unexpected argument {following[0]}; scenes go after --scenes")
    return [*(flagged or []), *(following or [])]
