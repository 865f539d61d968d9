"""`submit`: send a run or submission files to a leaderboard."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from scenegauge.benchmark import runs
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.jsonio import JsonObject
from scenegauge.core.notices import warn
from scenegauge.pipeline.arguments import checked
from scenegauge.pipeline.common import Paths, Result, existing_paths
from scenegauge.pipeline.item_digests import ASKED

_POLL_S = 0.5
_PATIENCE_S = 900  # for a site that is down; a start may have a large download to pack
_ASKING_TIMEOUT_S = 30


class _SiteDown(ScenegaugeError):
    """No answer, or a proxy's in place of the site's."""


def _files(path: Path, run_files: Sequence[str]) -> list[tuple[str, Path]]:
    """Each file with the name that it is sent under. A folder's layout is kept, since it can say what a file holds."""
    if runs.is_run(path):
        extra = [name for name in run_files if (path / name).is_file()]
        return [(name, path / name) for name in (runs.MANIFEST, runs.PREDICTIONS, *extra)]
    if path.is_file():
        return [(path.name, path)]
    inside = [file.relative_to(path.parent) for file in sorted(path.rglob("*")) if file.is_file()]
    found = [
        (name.as_posix(), path.parent / name)
        for name in inside
        if not any(p.startswith(".") for p in name.parts)
    ]
    if not found:
        raise InputError(path, "the folder is empty")
    return found


def _call(client: httpx.Client, method: str, path: str, **options: Any) -> Any:
    try:
        response = client.request(method, path, **options)
    except httpx.HTTPError as error:
        raise _SiteDown(f"{client.base_url}: {type(error).__name__}: {error}") from None
    if response.is_server_error:
        raise _SiteDown(f"{client.base_url}: HTTP {response.status_code}")
    try:
        body = response.json()
    except ValueError:
        raise ScenegaugeError(
            f"{client.base_url}: HTTP {response.status_code}, and no leaderboard's reply"
        ) from None
    if not response.is_success:
        raise ScenegaugeError(
            f"{client.base_url}: {body.get('error', body) if isinstance(body, dict) else body}"
        )
    return body


def _choose_board(boards: list[JsonObject], name: str | None, run: Path | None) -> JsonObject:
    """A server of release 0.1.0 tells of no former names or earlier downloads."""
    fitting = [each for each in boards if name in (None, each["name"])]
    fitting = fitting or [each for each in boards if name in each.get("former_names", ())]
    if len(fitting) > 1 and run is not None:
        manifest = runs.read_run_manifest(run)
        same = [
            each
            for each in fitting
            if manifest.benchmark_id in each.get("download_ids", [each["download_id"]])
        ]
        fitting = same or [each for each in fitting if each["suite"] == manifest.suite]
    if len(fitting) != 1:
        raise ScenegaugeError(
            f"choose a board with --board: {', '.join(each['name'] for each in boards)}"
        )
    return fitting[0]


def _client(server: str, token: str) -> httpx.Client:
    try:
        address = httpx.URL(server)
    except httpx.InvalidURL as error:
        raise ScenegaugeError(f"--server {server!r}: {error}") from None
    return httpx.Client(
        base_url=address,
        trust_env=address.host not in ("localhost", "127.0.0.1", "::1"),
        headers={"Authorization": f"Bearer {token}"},
        timeout=httpx.Timeout(600, connect=20),
    )


def _upload(
    client: httpx.Client, sources: list[Path], board: str | None, name: str | None, publish: bool
) -> Any:
    """The new entry, as the server describes it."""
    run = None
    if runs.is_run(sources[0]):
        run = sources[0]
    if run:
        usual_name = runs.read_run_manifest(run).model
    else:
        usual_name = sources[0].stem
    fields = {"name": name or usual_name[-80:], "public": str(publish)}
    _call(client, "GET", "/api/me")
    chosen = _choose_board(_call(client, "GET", "/api/boards")["boards"], board, run)
    # A board that keeps its earlier downloads tells them apart by a run's record of its items.
    run_files = [ASKED] if "download_ids" in chosen else []
    files = [each for path in sources for each in _files(path, run_files)]
    if sum(path.stat().st_size for _, path in files) > chosen["max_upload_bytes"]:
        raise InputError(
            sources[0], f"is larger than this board's limit of {chosen['max_upload_bytes']:,} bytes"
        )
    with ExitStack() as stack:
        parts = [("files", (label, stack.enter_context(path.open("rb")))) for label, path in files]
        return _call(
            client,
            "POST",
            f"/api/boards/{quote(chosen['name'])}/submissions",
            data=fields,
            files=parts,
        )


def _settled(client: httpx.Client, entry: JsonObject, page: str) -> JsonObject:
    """The entry once it has left the queue, which outlasts a restart of the site."""
    down_since_s = None
    while entry["status"] in ("queued", "scoring"):
        time.sleep(_POLL_S)
        try:
            entry = _call(
                client, "GET", f"/api/submissions/{entry['id']}", timeout=_ASKING_TIMEOUT_S
            )
            down_since_s = None
        except _SiteDown as error:
            if down_since_s is None:
                down_since_s = time.monotonic()
                warn(f"the site does not answer; waiting up to {_PATIENCE_S / 60:g} minutes for it")
            if time.monotonic() > down_since_s + _PATIENCE_S:
                raise ScenegaugeError(
                    f"{error}. The entry is kept, so do not send it again; its score will be at {page}"
                ) from None
    return entry


def _result(entry: JsonObject, page: str) -> Result:
    if entry["status"] in ("failed", "removed"):
        raise ScenegaugeError(f"{page}: {entry['error']}")
    if entry["status"] == "withdrawn":
        raise ScenegaugeError(f"{page}: it was withdrawn before it was scored")
    counts = {
        "status": entry["status"],
        **{metric: each["value"] for metric, each in entry["metrics"].items()},
    }
    # A server of release 0.1.0 has no notes, and does not say whose figures they are.
    notes = list(entry.get("notes", ()))
    if entry.get("partial") and not notes:
        notes.append("This entry is partial, so it is not ranked on the whole board.")
    if entry.get("earlier_scorer"):
        notes.insert(
            0, "These figures are not from the board's own scorer, so they are not ranked."
        )
    if not entry.get("public"):
        notes.append("It is private until you publish it on that page.")
    return Result(command="submit", output=page, counts=counts, notes=notes)


@checked
def submit(
    paths: Paths,
    server: str,
    *,
    token: str | None = None,
    board: str | None = None,
    name: str | None = None,
    publish: bool = False,
    wait: bool = True,
    on_accepted: Callable[[str], None] | None = None,
) -> Result:
    """Upload and, with `wait`, return the score. The token comes from `SCENEGAUGE_TOKEN` unless it is given.

    `on_accepted` is called with the entry's address as soon as the site has it.
    """
    sources = existing_paths(paths)
    token = (token or os.environ.get("SCENEGAUGE_TOKEN", "")).strip()
    if not sources or not token or not (token.isascii() and token.isprintable()):
        raise ScenegaugeError(
            "name a run or files, and set SCENEGAUGE_TOKEN to a token from your account page"
        )
    with _client(server, token) as client:
        entry = _upload(client, sources, board, name, publish)
        page = f"{server.rstrip('/')}/submissions/{entry['id']}"
        if on_accepted is not None:
            on_accepted(page)
        if wait:
            entry = _settled(client, entry, page)
    return _result(entry, page)
