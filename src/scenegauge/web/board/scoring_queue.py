"""The queue of submissions. Its state is in the database, so a crash at any moment loses none."""

import os
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import select, update

from scenegauge.core.atomic import remove
from scenegauge.core.cache import cache_folder
from scenegauge.core.jsonio import read_typed, write_json
from scenegauge.core.notices import logger
from scenegauge.pipeline.execution.workers import ONE_THREAD
from scenegauge.pipeline.handouts import FILE_VARIABLE, secret_file
from scenegauge.web.board import submissions
from scenegauge.web.board.allowance import fits_its_day
from scenegauge.web.board.hosted import Board, Leaderboard
from scenegauge.web.board.scorer import REPLY, REQUEST, ScorerReply, ScorerRequest
from scenegauge.web.board.tables import GONE, IS_ENTRY, StoredSubmission

_POLL_S = 0.2
_CLAIM_CHECK_S = 1
_MOST_ATTEMPTS = 3
_DIED = f"The scoring process stopped {_MOST_ATTEMPTS} times, perhaps for lack of memory."
_OVER_QUOTA = "It failed at first, and the quota of its day went to other entries. Upload it again."
_CHANGED = "the scorer or the benchmark of %s has changed; start `serve` again to rank new scores"


def _prepare(site: Leaderboard) -> None:
    """Queue what a crash left half done, what another version scored, and the baselines."""
    remove(site.storage.folder / "scoring")
    with site.storage.session() as session:
        session.execute(
            update(StoredSubmission)
            .where(StoredSubmission.status == "scoring")
            .values(status="queued", claim=None)
        )
        for board in site.boards.values():
            submissions.queue_again(session, [board.key], unless_version=board.version)
            submissions.retry_failures(session, board.key)
            ours = select(StoredSubmission.name).where(
                StoredSubmission.board == board.key, ~IS_ENTRY
            )
            known = set(session.scalars(ours))
            for model in _baselines(board):
                if site.settings.baselines and model not in known:
                    session.add(submissions.new_submission(board, None, model, public=True))


def _baselines(board: Board) -> list[str]:
    """Those that a board lists: the blind entrants, and the demo's that do not read the answers."""
    models = list(board.blind_models)
    if board.suite.demo:
        models += board.suite.demo.models
    return [
        model
        for model in dict.fromkeys(models)
        if model.startswith("baseline:") and "oracle" not in model
    ]


def _claim(site: Leaderboard, baselines: bool) -> StoredSubmission | None:
    if baselines:
        lane = ~IS_ENTRY
    else:
        lane = IS_ENTRY
    waiting = select(StoredSubmission.id).where(
        StoredSubmission.status == "queued", StoredSubmission.board.in_(site.by_key), lane
    )
    # A new upload does not wait for all the stored ones that an upgrade has queued.
    is_earlier = StoredSubmission.version.not_in([each.version for each in site.boards.values()])
    with site.storage.session() as session:
        first = session.scalar(waiting.order_by(is_earlier, StoredSubmission.created_s).limit(1))
        submission = None
        if first:
            submission = submissions.locked(session, first)
        if submission is None or submission.status != "queued":
            return None
        submission.status = "scoring"
        submission.claim = secrets.token_hex(8)
        return submission


def run_scorer(
    request: ScorerRequest, scratch: Path, timeout_s: float, is_wanted: Callable[[], bool]
) -> ScorerReply | None:
    """None if the process died, or was ended because its result is no longer wanted."""
    write_json(scratch / REQUEST, request)
    command = [sys.executable, "-P", "-m", "scenegauge.web.board.scorer", str(scratch)]
    plain = {
        name: value for name, value in os.environ.items() if not name.startswith("SCENEGAUGE_")
    }
    plain |= {FILE_VARIABLE: str(secret_file()), "SCENEGAUGE_CACHE": str(cache_folder())}
    deadline = time.monotonic() + timeout_s
    with subprocess.Popen(command, env=plain | ONE_THREAD, stdin=subprocess.PIPE) as worker:
        try:
            while worker.poll() is None and is_wanted():
                if time.monotonic() > deadline:
                    limit = f"this site's limit of {timeout_s:g} s"
                    return ScorerReply(error=f"Scoring took longer than {limit}.")
                time.sleep(0.05)
        finally:
            worker.kill()
    if not (scratch / REPLY).exists():
        return None
    return read_typed(scratch / REPLY, ScorerReply)


def _score(
    site: Leaderboard, submission: StoredSubmission, stop: threading.Event
) -> ScorerReply | None:
    board = site.by_key[submission.board]
    source = str(site.storage.uploads(submission.id))
    timeout_s = site.settings.scoring_timeout_s
    if submission.owner_id is None:
        source = submission.name
        timeout_s = float("inf")
    request = ScorerRequest(
        benchmark=str(board.benchmark.folder),
        source=source,
        contest=board.contest.until(submission.edition),
        is_first_try=submission.result is None,
        memory_mb=site.settings.scoring_memory_mb,
    )
    claim = select(StoredSubmission.claim).where(StoredSubmission.id == submission.id)
    checked_s = time.monotonic()

    def is_wanted() -> bool:
        nonlocal checked_s
        if time.monotonic() < checked_s + _CLAIM_CHECK_S:
            return not stop.is_set()
        checked_s = time.monotonic()
        with site.storage.session() as session:
            return session.scalar(claim) == submission.claim

    scratch = site.storage.folder / "scoring" / str(submission.claim)
    scratch.mkdir(parents=True)
    try:
        return run_scorer(request, scratch, timeout_s, is_wanted)
    finally:
        remove(scratch)


def _tell_host(site: Leaderboard, submission: StoredSubmission, reply: ScorerReply) -> None:
    """Of any failure but that of a new upload with a fault of its own."""
    board = site.by_key[submission.board]
    is_baseline = submission.owner is None
    is_again = submission.result is not None or submission.version != board.version
    if not (is_baseline or is_again or reply.for_host):
        return
    whose = submission.name
    if submission.owner is not None:
        whose = f"{submission.name!r} by {submission.owner.name}"
    logger.warning(
        "%s %s on %s failed: %s (%s)",
        "rescoring" if is_again else "scoring",
        whose,
        board.name,
        reply.for_host or reply.error,
        f"{site.address}/submissions/{submission.id}",
    )


def _settle(site: Leaderboard, claimed: StoredSubmission, reply: ScorerReply | None) -> None:
    board = site.by_key[claimed.board]
    with site.storage.session() as session:
        submission = submissions.locked(session, claimed.id)
        if submission is not None and submission.status in GONE:
            site.storage.drop_uploads(submission.id)
        if submission is None or submission.claim != claimed.claim:
            return  # withdrawn, deleted or queued again meanwhile
        submission.attempts += 1
        was_free = submission.result is None and not submission.counted and submission.owner
        if (
            was_free
            and reply
            and reply.result
            and not fits_its_day(session, submission, site.settings)
        ):
            reply = ScorerReply(error=_OVER_QUOTA)
        if reply is None and submission.attempts < _MOST_ATTEMPTS:
            submission.status = "queued"
            submission.claim = None
        elif reply is None or reply.result is None:
            reply = reply or ScorerReply(error=_DIED, for_host=_DIED)
            _tell_host(site, submission, reply)
            submissions.record_failure(submission, reply.error, board.version, reply.for_host)
        else:
            submissions.record_result(session, submission, reply.result, reply.version)
            if reply.version != board.version:
                logger.warning(_CHANGED, board.name)


def _work(site: Leaderboard, baselines: bool, stop: threading.Event) -> None:
    claimed = None
    while not stop.is_set():
        try:
            claimed = claimed or _claim(site, baselines)
            if claimed is None:
                stop.wait(10 * _POLL_S if baselines else _POLL_S)
                continue
            reply = _score(site, claimed, stop)
            if not stop.is_set():
                _settle(site, claimed, reply)
            claimed = None
        # The database or the disk may come back, and the claim still stands.
        except Exception as error:
            logger.warning("scoring is held up: %s", type(error).__name__)
            stop.wait(5)


@contextmanager
def working(site: Leaderboard) -> Iterator[None]:
    """Score submissions in the background. Baselines have a lane of their own, so a slow one holds nobody up."""
    _prepare(site)
    stop = threading.Event()
    lanes = [False] * site.settings.scoring_workers + [True] * site.settings.baselines
    threads = [
        threading.Thread(target=_work, args=(site, lane, stop), daemon=True) for lane in lanes
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()
