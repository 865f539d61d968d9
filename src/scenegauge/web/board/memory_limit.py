"""The limit on the memory of a scoring process, on systems that can hold one."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from scenegauge.core.limits import MEGABYTE

_REFUSALS = (ImportError, ValueError, OSError)  # Windows has no `resource`, and macOS refuses
_HARMLESS_MB = 1 << 30


@contextmanager
def _limited(megabytes: int) -> Iterator[None]:
    import resource

    allowed = resource.getrlimit(resource.RLIMIT_DATA)
    most = megabytes * MEGABYTE
    if allowed[0] != resource.RLIM_INFINITY:
        most = min(most, allowed[0])
    resource.setrlimit(resource.RLIMIT_DATA, (most, allowed[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, allowed)


@contextmanager
def memory_limit(megabytes: int) -> Iterator[None]:
    """Where the system has none to give, the block runs without."""
    with ExitStack() as stack:
        with suppress(*_REFUSALS):
            stack.enter_context(_limited(megabytes))
        yield


def can_limit_memory() -> bool:
    # macOS takes a limit that is too high to matter, and refuses any other.
    if sys.platform == "darwin":
        return False
    with suppress(*_REFUSALS), _limited(_HARMLESS_MB):
        return True
    return False
