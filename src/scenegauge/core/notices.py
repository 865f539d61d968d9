"""Warnings about inputs. They go through `logging`, and travel back from worker processes with their scene."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

logger = logging.getLogger("scenegauge")
_collected: ContextVar[list[str] | None] = ContextVar("collected_warnings", default=None)


def warn(message: str) -> None:
    """Tell the user of something that was repaired, assumed or left out."""
    collected = _collected.get()
    if collected is None:
        logger.warning(message)
    elif message not in collected:
        collected.append(message)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Hold back warnings in the list that this yields, each once."""
    messages: list[str] = []
    token = _collected.set(messages)
    try:
        yield messages
    finally:
        _collected.reset(token)
