"""Files of tracks: finding them, telling their kind from their content, and reading them."""

import re
from dataclasses import dataclass
from pathlib import Path

from scenegauge.core.errors import InputError
from scenegauge.core.files import read_text_head
from scenegauge.core.notices import warn
from scenegauge.formats.archives.paths import entered
from scenegauge.formats.folders import child, entries
from scenegauge.formats.motion import thor_magni, track_tables
from scenegauge.formats.tables.csv_table import possible_headers
from scenegauge.scene.tracks import Track
from scenegauge.suites.motion.records import MotionBuildSettings, Source

_TABLE_ENDING = re.compile(r"\.(csv|tsv|txt)(\.(gz|xz|zip))?$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class People:
    """The tracks of a file, or of one scene: a person or, in a crowd, people who turn up one after another."""

    source: Source
    scenario: str
    tracks: list[Track]
    folder: Path | None = None  # where goals and maps may lie
    training_only: bool = False
    fold: str | None = None


def _head(path: Path) -> str:
    return read_text_head(path, 16384).replace("\r\n", "\n").replace("\r", "\n")


def _kind(path: Path, settings: MotionBuildSettings, named_by_user: bool) -> str | None:
    head = _head(path)
    columns = track_tables.find_columns(
        head, {str(key): name for key, name in settings.columns.items()}
    )
    if not settings.columns and any(
        "tracklet_id" in header.names for header in possible_headers(head)
    ):
        return "challenge"
    missing = [name for name in (*track_tables.NEEDED, *settings.columns) if name not in columns]
    if not missing:
        return "table"
    if len(columns) < 2 and track_tables.looks_like_eth_ucy(head):
        return "eth_ucy"
    if len(columns) >= (1 if named_by_user and _TABLE_ENDING.search(path.name) else 3):
        cure = f"name it with --set columns.{missing[0]}=HEADER"
        raise InputError(path, f"has no column for {' or '.join(missing)}; {cure}")
    if (
        re.match(r"scenario[ _-]?\d+\.", path.name, re.IGNORECASE)
        or _stem(path) in track_tables.ETH_UCY_SCENES
    ):
        raise InputError(path, "is named like a file of tracks, but holds none")
    return None


def _stem(path: Path) -> str:
    return _TABLE_ENDING.sub("", path.name)


def read_people(path: Path, kind: str, settings: MotionBuildSettings) -> People:
    name = _stem(path)
    chosen = {str(key): header for key, header in settings.columns.items()}
    if kind == "challenge":
        table = thor_magni.read_scenario(path, settings.check_counts)
        return People(
            "thor_magni" if table.published else "walkers", table.name, table.tracks, path.parent
        )
    units = settings.seconds_per_unit, settings.metres_per_unit
    options = track_tables.TableOptions(settings.step_s, *units, settings.max_gap_s)
    if kind == "table":
        columns = track_tables.find_columns(_head(path), chosen)
        return People("table", name, track_tables.read_track_table(path, name, columns, options))
    tracks = track_tables.read_eth_ucy(path, name, options)
    known = next(
        (each for each in track_tables.ETH_UCY_SCENES if name.lower().startswith(each)), None
    )
    if known:
        scene = track_tables.ETH_UCY_SCENES[known]
    else:
        scene = name
    return People("eth_ucy", scene or name, tracks, training_only=scene is None)


def companions(people: People) -> list[Path]:
    """The goals and maps beside a scenario table."""
    if people.folder is None:
        return []
    goals = child(people.folder, thor_magni.GOALS)
    maps = child(people.folder, thor_magni.MAPS)
    return [*([goals] if goals else []), *sorted(file for file in entries(maps) if file.is_file())]


def tables_under(path: Path, settings: MotionBuildSettings) -> list[tuple[Path, str]]:
    if not _TABLE_ENDING.search(path.name):
        path = entered(path)
    if path.is_file():
        kind = _kind(path, settings, named_by_user=True)
        if not kind:
            return []
        return [(path, kind)]
    tables = []
    for file in sorted(path.rglob("*")):
        hidden = any(
            part.startswith((".", "~$", "__MACOSX")) for part in file.relative_to(path).parts
        )
        if _TABLE_ENDING.search(file.name) and file.is_file() and not hidden:
            kind = _kind(file, settings, named_by_user=False)
            if kind:
                tables.append((file, kind))
            elif file.name.lower() != thor_magni.GOALS and ".csv" in file.name.lower():
                warn(f"{file} is passed over: it has no columns for time, person, x and y")
    return tables
