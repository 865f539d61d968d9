"""Replies that are a letter or a number and nothing else. They need no parser, which is slow to load."""

import re
from collections.abc import Sequence

from scenegauge.questions.records import LETTERS

_NUMBER = re.compile(r"[0-9]{1,9}(\.[0-9]{1,9})?")


def bare_letter(reply: str, options: Sequence[str]) -> str | None:
    if len(reply) == 1 and reply.upper() in LETTERS[: len(options)]:
        return reply.upper()
    return None


def bare_number(reply: str) -> float | None:
    if _NUMBER.fullmatch(reply):
        return float(reply)
    return None
