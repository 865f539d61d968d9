"""A limit on how long one call of a user's function may take."""

import signal
import threading
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
_LONGEST_ALARM_S = 1e8  # the system's timer overflows past some such value


class _Overdue(BaseException):
    """No `Exception`, so that a function which retries on any error does not swallow it."""


def _interrupt(*_: object) -> None:
    raise _Overdue


def _alarm_is_free() -> bool:
    in_main = threading.current_thread() is threading.main_thread()
    return (
        in_main
        and hasattr(signal, "setitimer")
        and signal.getsignal(signal.SIGALRM) == signal.SIG_DFL
    )


def within(limit_s: float, call: Callable[[], T]) -> T:
    """The value of `call`, or `TimeoutError`. Where no alarm can be set, a late call is awaited and then refused."""
    late = TimeoutError(f"no reply within {limit_s:g} s")
    start = time.monotonic()
    has_alarm = _alarm_is_free()
    try:
        try:
            if has_alarm:
                signal.signal(signal.SIGALRM, _interrupt)
                signal.setitimer(signal.ITIMER_REAL, min(limit_s, _LONGEST_ALARM_S))
            value = call()
        finally:
            if has_alarm:
                signal.setitimer(signal.ITIMER_REAL, 0)
    except _Overdue:
        raise late from None
    finally:
        if has_alarm:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
    if time.monotonic() - start > limit_s:
        raise late
    return value
