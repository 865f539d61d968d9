"""What the requests to one endpoint share: the first goes alone, and all pause or stop together."""

import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from scenegauge.core.errors import StopRun
from scenegauge.core.notices import warn

LONG_WAIT_S = 1.0  # from here on, a wait holds back every request
LONGEST_WAIT_S = 120.0


class RequestTraffic:
    def __init__(self, address: str) -> None:
        self._address = address
        self._first = threading.Lock()
        self._opened = threading.Event()
        self._halted = threading.Event()
        self._stop_message = ""
        self._lock = threading.Lock()
        self._paused_until: float | None = None

    @contextmanager
    def first_alone(self) -> Iterator[None]:
        """So that a wrong key, name, address or context costs one item's requests."""
        if not self._first.acquire(blocking=False):
            self._opened.wait()
        try:
            yield
        finally:
            self._opened.set()

    def stop(self, cause: str) -> StopRun:
        """The error to raise. Every later request raises it too, with the first cause."""
        with self._lock:
            if not self._halted.is_set():
                self._stop_message = (
                    f"{self._address}: {cause}. Answers so far are kept: mend that and run again"
                )
                self._halted.set()
        return StopRun(self._stop_message)

    def sleep(self, wait_s: float) -> None:
        """It ends early when the run stops."""
        self._halted.wait(wait_s)

    def wait_for_turn(self) -> None:
        while (until := self._paused_until) is not None:
            self.sleep(max(0.0, until - time.monotonic()))
            with self._lock:
                if self._paused_until == until:  # otherwise it was extended meanwhile
                    self._paused_until = None
        if self._halted.is_set():
            raise StopRun(self._stop_message)

    def heed(self, wait_s: float | None, cause: str) -> None:
        """Pause all requests if the server asks for a long wait."""
        if wait_s is None or wait_s < LONG_WAIT_S:
            return
        if wait_s > LONGEST_WAIT_S:
            raise self.stop(f"{cause}; the service asks for a wait of {wait_s:,.0f} s")
        with self._lock:
            if self._paused_until is None:
                warn(
                    f"{self._address} asks to wait {wait_s:.0f} s, so all requests pause ({cause})"
                )
            self._paused_until = max(self._paused_until or 0.0, time.monotonic() + wait_s)

    def back_off(self, tries: int, wait_s: float | None) -> None:
        """Wait before one request's next try. A long wait is served in `wait_for_turn`."""
        self._opened.set()  # the others need not sit out this item's tries
        if wait_s is None:
            self.sleep(min(8.0, 0.25 * 2**tries) * random.uniform(0.75, 1.0))
        elif wait_s < LONG_WAIT_S:
            self.sleep(wait_s)
