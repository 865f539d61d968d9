"""Collecting cycles between scenes, not within them.

By default Python looks for cycles after every 700 new lists or dictionaries. A scene's records are hundreds of
thousands of those and hold no cycle, so the search would take longer than decoding them.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_NEW_CONTAINERS = 500_000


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
