"""Work on an existing Dask cluster whose workers share the file system."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, Self, TypeVar

from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.extras import require

A = TypeVar("A")
F = TypeVar("F")

R = TypeVar("R")
_CONNECT_S = 15


class Cluster:
    def __init__(self, address: str) -> None:
        # Without a host Dask looks for this machine's outward address, and `inproc://` does the same.
        scheme, _, place = address.rpartition("://")
        host, _, port = place.rpartition(":")
        if scheme not in ("", "tcp", "tls") or not host or not port.isdigit():
            raise ScenegaugeError(
                f"--scheduler needs a host and a port, such as tcp://127.0.0.1:8786, not {address!r}"
            )
        self._address = address
        self._dask = require("distributed", "cluster")

    def __enter__(self) -> Self:
        try:
            self._client = self._dask.Client(
                self._address, timeout=_CONNECT_S, set_as_default=False
            )
        except OSError as error:
            raise ScenegaugeError(
                f"no Dask scheduler answers at {self._address}: {error}"
            ) from None
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def map(
        self, guard: Callable[[F, A], R], function: F, arguments: Sequence[A]
    ) -> Iterator[tuple[int, R | None]]:
        """Yield `guard(function, argument)` by position. Dask retries a lost worker's task; None means it gave up."""
        waiting = iter(enumerate(arguments))
        running: dict[Any, int] = {}
        finished = self._dask.as_completed(loop=self._client.loop)

        def top_up() -> None:
            window = max(16, 4 * sum(self._client.nthreads().values()))
            for position, argument in islice(waiting, max(0, window - len(running))):
                future = self._client.submit(_Call(guard, function, argument), pure=False)
                running[future] = position
                finished.add(future)

        top_up()
        for future in finished:
            try:
                value = future.result()
            except self._dask.KilledWorker:
                value = None
            yield running.pop(future), value
            top_up()


class _Call:
    """Keeps arguments whole: Dask would otherwise search them for keys and rebuild their dataclasses."""

    def __init__(self, function: Callable[..., object], *arguments: object) -> None:
        self.function = function
        self.arguments = arguments

    def __call__(self) -> object:
        return self.function(*self.arguments)
