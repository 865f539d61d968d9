"""Errors that a user can act on. The command line prints them without a traceback and exits with status 2."""

import errno
from collections.abc import Iterable
from difflib import get_close_matches
from os import PathLike


class ScenegaugeError(Exception):
    """A request that cannot be met; the message says why and, where known, what to do."""


class InputError(ScenegaugeError):
    """A file that cannot be used. `place` is a line number or a phrase such as "scene 12, box 3"."""

    def __init__(
        self, path: str | PathLike[str], cause: str, place: str | int | None = None
    ) -> None:
        super().__init__(path, cause, place)
        self.path = path
        self.cause = cause
        self.place = place

    def __str__(self) -> str:
        if self.place is None:
            return f"{self.path}: {self.cause}"
        separator = ": "
        if isinstance(self.place, int):
            separator = ":"
        return f"{self.path}{separator}{self.place}: {self.cause}"


class StopRun(ScenegaugeError):
    """A model fault that no other item would escape, such as a wrong key. The run stops and can be resumed."""


def unknown_name(kind: str, name: str, choices: Iterable[str]) -> ScenegaugeError:
    """The error for a name that is not among `choices`, which it lists."""
    known = sorted(choices)
    close = get_close_matches(name, known, n=1)
    hint = ""
    if close:
        hint = f" (did you mean {close[0]!r}?)"
    return ScenegaugeError(f"no {kind} {name!r}{hint}; available: {', '.join(known) or 'none'}")


def describe(error: BaseException) -> str:
    """One line for a list of failures: our own message as it is, any other error with its type."""
    if isinstance(error, ScenegaugeError):
        return str(error)
    return f"{type(error).__name__}: {error}"


def is_out_of_room(error: BaseException) -> bool:
    """Whether a write failed for a cause that lies with the disk, and with no input."""
    return isinstance(error, OSError) and error.errno in (
        errno.ENOSPC,
        errno.EDQUOT,
        errno.EFBIG,
        errno.EROFS,
    )
