"""The one way that kernels are compiled."""

import os
import tempfile
from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any, TypeVar, cast

from scenegauge.core.garbage_collection import loading

F = TypeVar("F", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Kernel:
    """numba is slow to import, and most commands call no kernel, so it waits for the first call."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        update_wrapper(self, function)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._for_python(*arguments, **keywords)

    @cached_property
    def _for_python(self) -> Any:
        with loading():
            import numba

            from scenegauge.core.kernel_cache import KernelCache

        compiled = numba.njit(**_OPTIONS)(self._function)
        try:
            compiled._cache = KernelCache(self._function)
        except RuntimeError:
            # Neither the package folder nor the user's cache is writable. A shared temporary folder would let
            # another user plant compiled code, so use a private one, which worker processes inherit.
            folder = tempfile.mkdtemp(prefix="scenegauge-")
            numba.config.CACHE_DIR = os.environ["NUMBA_CACHE_DIR"] = folder
            compiled._cache = KernelCache(self._function)
        return compiled

    @cached_property
    def _for_kernels(self) -> Any:
        """It becomes part of its caller, so it needs neither a cache nor the code that unpacks Python's values."""
        import numba

        return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(self._function)

    @property
    def _numba_type_(self) -> Any:
        """What numba asks of a value that another kernel names."""
        return self._for_kernels._numba_type_


def kernel(function: F) -> F:
    """Compile with numba for one thread, cached on disk. Work is spread over scenes, not inside kernels."""
    return cast(F, _Kernel(function))
