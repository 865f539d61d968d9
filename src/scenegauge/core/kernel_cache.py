"""Loading a compiled kernel without numba's compiler."""

from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class KernelCache(FunctionCache):  # type: ignore[misc]
    """numba's own cache first imports all that compiling needs, SciPy included, which is most of its start-up.

    Compiled code needs only the runtime. If nothing is cached, the compiler makes its imports itself.
    """

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, target_context)
