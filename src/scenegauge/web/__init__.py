"""The viewer and the leaderboard. All but `submit` need the `server` extra, so they import it late."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

from scenegauge.pipeline.arguments import checked
from scenegauge.pipeline.common import (
    Changes,
    PathLike,
    Paths,
    existing_paths,
    optional_path,
    setting_changes,
)
from scenegauge.web.admin import rescore, sign_in_link
from scenegauge.web.client import submit
from scenegauge.web.extra import require_server

__all__ = ["rescore", "serve", "sign_in_link", "submit", "view"]


def _named_folder(given: PathLike) -> Path | tuple[str, Path]:
    """A folder, or `NAME=FOLDER` where no folder is called that."""
    name, sign, folder = os.fspath(given).partition("=")
    if not (sign and folder) or Path(given).exists():
        return existing_paths(given)[0]
    # A shell leaves a tilde alone in the middle of a word.
    return name, existing_paths(Path(folder).expanduser())[0]


def _named_folders(benchmarks: Paths | Mapping[str, PathLike]) -> list[Path | tuple[str, Path]]:
    if isinstance(benchmarks, Mapping):
        return [(name, existing_paths(folder)[0]) for name, folder in benchmarks.items()]
    if isinstance(benchmarks, str | os.PathLike):
        return [_named_folder(benchmarks)]
    return list(dict.fromkeys(map(_named_folder, benchmarks)))


@checked
def view(
    paths: Paths,
    *,
    port: int | None = None,
    benchmark: PathLike | None = None,
    corrections: PathLike | None = None,
    media: PathLike | None = None,
    rules: str | None = None,
    on_ready: Callable[[str], None] = print,
) -> None:
    """Serve scenes, a benchmark, or one or two runs on loopback, until interrupted."""
    require_server()
    from scenegauge.web.site import listen, run_site
    from scenegauge.web.viewer.app import viewer

    chosen = (
        optional_path(benchmark),
        Path(corrections) if corrections else None,
        optional_path(media),
        rules,
    )
    with (
        viewer(existing_paths(paths), *chosen) as app,
        listen("127.0.0.1", *((8765, 0) if port is None else (port,))) as server,
    ):
        on_ready(f"Open http://127.0.0.1:{server.getsockname()[1]}/ (Ctrl-C stops)")
        run_site(app, server)


@checked
def serve(
    benchmarks: Paths | Mapping[str, PathLike],
    data: PathLike,
    *,
    port: int = 8000,
    host: str = "127.0.0.1",
    database: str | None = None,
    public_url: str | None = None,
    quota: int | None = None,
    deadline: str | None = None,
    config: PathLike | None = None,
    settings: Changes = None,
    on_ready: Callable[[str], None] = print,
) -> None:
    """Host a leaderboard until interrupted. `database` is a PostgreSQL URL; by default SQLite lies in `data`.

    A board is named after its folder, unless it is given as `NAME=FOLDER`, or `benchmarks` maps names to folders.
    """
    require_server()
    from scenegauge.core.settings import resolve
    from scenegauge.web.board.app import leaderboard
    from scenegauge.web.board.settings import BoardSettings
    from scenegauge.web.site import listen, run_site

    changes = setting_changes(
        config, settings, public_url=public_url, daily_quota=quota, deadline=deadline
    )
    chosen = resolve(BoardSettings(), changes)
    folders = _named_folders(benchmarks)
    with listen(host, port) as server:
        address = f"http://{f'[{host}]' if ':' in host else host}:{server.getsockname()[1]}"
        with leaderboard(folders, Path(data), chosen, database, address) as app:
            on_ready(f"Open {address}/ (Ctrl-C stops)")
            if not chosen.github_client_id:
                on_ready(
                    f"Next: scenegauge admin link NAME --data {data}, for each person who may submit"
                )
            run_site(app, server)
