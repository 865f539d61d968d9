"""Collecting cycles between scenes, and neither within them nor on the way out.

By default Python looks for cycles after every 700 new lists or dictionaries. A scene's records are hundreds of
thousands of those and hold no cycle, so the search would take longer than decoding them.
"""

import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_NEW_CONTAINERS = 500_000
_outside_code: set[str] = set()
_is_own_process = threading.Event()


@contextmanager
def rare_collections() -> Iterator[None]:
    """Blocks may nest, or overlap in threads: the first to begin restores the usual pace."""
    usual = gc.get_threshold()
    is_first = 0 < usual[0] < _NEW_CONTAINERS
    if is_first:
        gc.set_threshold(_NEW_CONTAINERS, *usual[1:])
    try:
        yield
    finally:
        if is_first:
            gc.set_threshold(*usual)


@contextmanager
def loading() -> Iterator[None]:
    """For imports. What they make lives as long as the process, so in one of our own it is never searched."""
    modules = len(sys.modules)
    with rare_collections():
        yield
        if _is_own_process.is_set() and len(sys.modules) > modules:
            gc.freeze()


def note_own_process() -> None:
    """To be called by the command line, since a program that imports us has its own ways."""
    _is_own_process.set()


def note_outside_code(name: str) -> None:
    """To be called before a user's model or plug-in is loaded."""
    _outside_code.add(name)


def skip_last_collection() -> None:
    """For a process that is about to end: taking every loaded library apart can cost more than the command did.

    Our own code closes what it opens. Other code may leave a file to be flushed by that collection, so it gets one.
    """
    # Where transformers puts the code that comes with a checkpoint.
    if _outside_code or "transformers_modules" in sys.modules:
        gc.unfreeze()
    else:
        gc.freeze()
