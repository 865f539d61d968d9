"""The corrections file: what people found wrong in labels and questions. TOML or JSON."""

from pathlib import Path
from typing import Annotated

import msgspec

from scenegauge.core.jsonio import convert, read_json
from scenegauge.core.limits import MAX_SETTINGS_BYTES
from scenegauge.core.settings import read_toml

Name = Annotated[str, msgspec.Meta(pattern=r"\S", max_length=200)]


class SceneCorrections(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """An object is named by its instance id, a whole category by its name."""

    rename: dict[str, Name] = {}
    merge: list[Annotated[list[int], msgspec.Meta(min_length=2)]] = []  # parts of one object; the first id stays
    exclude: list[int | str] = []  # annotations of things that are not there
    counts: dict[str, Annotated[int, msgspec.Meta(ge=0)]] = {}


class Corrections(msgspec.Struct, forbid_unknown_fields=True):
    drop: list[str] = []  # item ids
    reasons: dict[str, str] = {}  # item id -> why it is dropped
    scenes: dict[str, SceneCorrections] = {}


def read_corrections(path: Path) -> Corrections:
    raw = read_json(path, MAX_SETTINGS_BYTES) if path.suffix.lower() == ".json" else read_toml(path)
    return convert(raw, Corrections, path)
