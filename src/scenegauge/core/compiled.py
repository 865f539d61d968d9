"""The one way that kernels are compiled."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile with numba for one thread, cached on disk. Work is spread over scenes, not inside kernels."""
    try:
        return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    except RuntimeError:
        # Neither the package folder nor the user's cache is writable. A shared temporary folder would let another
        # user plant compiled code, so use a private one, which worker processes inherit.
        numba.config.CACHE_DIR = os.environ["NUMBA_CACHE_DIR"] = str(
            Path(tempfile.mkdtemp(prefix="scenegauge-"))
        )
        return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
