"""The names of scenes, files and people."""

import re

from scenegauge.core.seeding import digest_of


def safe_name(text: str) -> str:
    """`text` as part of an id or a file name; two texts never share one."""
    plain = re.sub(r"[^\w.-]+", "_", text).lstrip(".")[:40]
    if plain == text:
        return plain
    return f"{plain}-{digest_of(text, length=6)}"


def person_name(scene: str, person: str | None) -> str:
    """Unique within a benchmark."""
    return f"{scene}/{person}"


def scene_of(name: str) -> str:
    """Of a `person_name`."""
    return name.partition("/")[0]
