"""Running one function over many scenes: here, in local processes, or on a Dask cluster."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, Self, TypeVar

from threadpoolctl import threadpool_limits

from scenegauge.core.errors import ScenegaugeError, StopRun, describe, is_out_of_room
from scenegauge.core.garbage_collection import note_own_process, rare_collections
from scenegauge.core.notices import collected_warnings, warn
from scenegauge.pipeline.execution.cluster import Cluster

A = TypeVar("A")
R = TypeVar("R")

_WORTH_PROCESSES_S = 6.0  # starting workers takes a second or two
_FIRST_CALL_S = 4.0  # what loading libraries and kernels may add to it
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_LOST = "its worker process died twice, perhaps for lack of memory"
# Within `processes_kept`: the idle pools, by their number of processes.
_spare_pools: ContextVar[dict[int, Any] | None] = ContextVar("spare_pools", default=None)


@dataclass(frozen=True, slots=True)
class Attempt(Generic[R]):
    """The value of one call, or why it has none."""

    value: R | None
    error: str | None = None
    warnings: Sequence[str] = ()


class Deferred(Sequence[A]):
    """Arguments that are made only when a worker is ready for them."""

    def __init__(self, make: Callable[[int], A], count: int) -> None:
        self._make = make
        self._count = count

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, position: Any) -> Any:
        return self._make(position)


def stops_everything(error: BaseException) -> bool:
    """Whether an error is no fault of the scene in hand."""
    return isinstance(error, StopRun) or is_out_of_room(error)


def attempt(function: Callable[[A], R], argument: A) -> Attempt[R]:
    with collected_warnings() as warnings, rare_collections():
        try:
            return Attempt(function(argument), None, warnings)
        except Exception as error:
            if stops_everything(error) or os.environ.get("SCENEGAUGE_TRACEBACK"):
                raise
            return Attempt(None, describe(error), warnings)


def start_worker(parent: int) -> None:
    """Prepare a child process: it leaves Ctrl-C and standard output to its parent, and ends when that does."""

    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)  # an orphan would go on writing into a folder that a rerun has claimed

    note_own_process()
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()


@contextmanager
def processes_kept() -> Iterator[None]:
    """Commands in the block hand their worker processes on, so that those start and load their libraries once."""
    spare: dict[int, Any] = {}
    token = _spare_pools.set(spare)
    try:
        yield
    finally:
        _spare_pools.reset(token)
        for pool in spare.values():
            pool.shutdown(kill_workers=True)


class Workers:
    """With `count` None, work starts in this process and moves to one process per core if it proves long."""

    def __init__(self, count: int | None = None, scheduler: str | None = None) -> None:
        if count is not None and count < 1:
            raise ScenegaugeError(f"--workers must be at least 1, not {count}")
        if count is not None and scheduler:
            raise ScenegaugeError(
                "--workers counts local processes, and --scheduler uses none; give one of them"
            )
        self._count = count
        self._scheduler = scheduler
        self._pool: Any = None
        self._unfinished = 0  # calls that the pool was given
        self._cluster: Cluster | None = None
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        if self._scheduler:
            self._cluster = self._stack.enter_context(Cluster(self._scheduler))
        self._stack.callback(self._leave_pool)
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def has_processes(self) -> bool:
        return self._pool is not None

    def warn_unused(self, reason: str) -> None:
        if self._scheduler or (self._count or 1) > 1:
            warn(f"{'--scheduler' if self._scheduler else '--workers'} is not used: {reason}")

    def map(
        self, function: Callable[[A], R], arguments: Sequence[A]
    ) -> Iterator[tuple[int, Attempt[R]]]:
        """Yield each argument's position and attempt, as they finish."""
        if self._cluster is not None:
            for position, outcome in self._cluster.map(attempt, function, arguments):
                yield position, outcome if outcome is not None else Attempt(None, _LOST)
            return
        waiting = deque(range(len(arguments)))
        # Running workers have loaded what the work needs, so even a single call goes to them.
        is_in_doubt = self._count is None or len(arguments) == 1
        if self._count == 1 or (is_in_doubt and not self.has_processes):
            yield from self._map_here(function, arguments, waiting)
        if not waiting:
            return
        count = self._count or _cores()
        suspects: deque[int] = deque()
        yield from self._map_in_pool(function, arguments, waiting, suspects, 2 * count)
        # One at a time, so that a scene that kills its worker is told from those that were beside it.
        lost: deque[int] = deque()
        yield from self._map_in_pool(function, arguments, suspects, lost, 1)
        yield from ((position, Attempt(None, _LOST)) for position in lost)

    def map_in_order(
        self, function: Callable[[A], R], arguments: Sequence[A]
    ) -> Iterator[Attempt[R]]:
        early: dict[int, Attempt[R]] = {}
        due = 0
        for position, outcome in self.map(function, arguments):
            early[position] = outcome
            while due in early:
                yield early.pop(due)
                due += 1

    def _map_here(
        self, function: Callable[[A], R], arguments: Sequence[A], waiting: deque[int]
    ) -> Iterator[tuple[int, Attempt[R]]]:
        times: list[float] = []
        with threadpool_limits(1):  # as in workers, so that sums come out the same
            while waiting:
                position = waiting.popleft()
                start = time.monotonic()
                outcome = attempt(function, arguments[position])
                times.append(time.monotonic() - start)
                yield position, outcome
                # The first call also pays for imports, so it speaks for the rest only when it is very slow.
                if len(times) > 1:
                    usual_s = sum(times[1:][-8:]) / len(times[1:][-8:])
                else:
                    usual_s = times[0] - _FIRST_CALL_S
                is_long = len(waiting) > 1 and usual_s * len(waiting) > _WORTH_PROCESSES_S
                if is_long and (self._count or _cores()) > 1:
                    return

    def _map_in_pool(
        self,
        function: Callable[[A], R],
        arguments: Sequence[A],
        waiting: deque[int],
        lost: deque[int],
        window: int,
    ) -> Iterator[tuple[int, Attempt[R]]]:
        running: dict[Future[Attempt[R]], int] = {}
        while waiting or running:
            try:
                while waiting and len(running) < window:
                    running[
                        self._started_pool().submit(attempt, function, arguments[waiting[0]])
                    ] = waiting[0]
                    waiting.popleft()
                    self._unfinished += 1
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    outcome = future.result()
                    self._unfinished -= 1
                    yield running.pop(future), outcome
            except BrokenExecutor:
                lost.extend(running.values())
                running.clear()
                self._stop_pool()

    def _started_pool(self) -> Any:
        if self._pool is None:
            self._pool = (_spare_pools.get() or {}).pop(self._count or _cores(), None)
        if self._pool is None:
            from loky import ProcessPoolExecutor

            self._pool = ProcessPoolExecutor(
                self._count or _cores(),
                initializer=start_worker,
                initargs=(os.getpid(),),
                env=ONE_THREAD,
            )
        return self._pool

    def _leave_pool(self) -> None:
        spare = _spare_pools.get()
        if self._pool is not None and spare is not None and not self._unfinished:
            # Any that another command left meanwhile is stopped in its place.
            size = self._count or _cores()
            spare[size], self._pool = self._pool, spare.get(size)
        self._stop_pool()

    def _stop_pool(self) -> None:
        self._unfinished = 0
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)
            self._pool = None


@cache
def _cores() -> int:
    from loky import cpu_count

    return int(cpu_count())
