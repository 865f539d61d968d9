"""The viewer and the leaderboard. All but `submit` need the `server` extra, so they import it late."""

from collections.abc import Callable
from pathlib import Path

from scenegauge.core.extras import require
from scenegauge.pipeline.arguments import checked
from scenegauge.pipeline.common import (
    Changes,
    PathLike,
    Paths,
    existing_paths,
    optional_path,
    setting_changes,
)
from scenegauge.web.client import submit

__all__ = ["rescore", "serve", "sign_in_link", "submit", "view"]


def _require_server() -> None:
    for module in ("fastapi", "uvicorn", "python_multipart", "sqlalchemy", "alembic", "authlib"):
        require(module, "server")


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
    _require_server()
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
    benchmarks: Paths,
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
    """Host a leaderboard until interrupted. `database` is a PostgreSQL URL; by default SQLite lies in `data`."""
    _require_server()
    from scenegauge.core.settings import resolve
    from scenegauge.web.board.app import leaderboard
    from scenegauge.web.board.settings import BoardSettings
    from scenegauge.web.site import listen, run_site

    changes = setting_changes(
        config, settings, public_url=public_url, daily_quota=quota, deadline=deadline
    )
    chosen = resolve(BoardSettings(), changes)
    folders = existing_paths(benchmarks)
    with listen(host, port) as server:
        address = f"http://{f'[{host}]' if ':' in host else host}:{server.getsockname()[1]}"
        with leaderboard(folders, Path(data), chosen, database, address) as app:
            on_ready(f"Open {address}/ (Ctrl-C stops)")
            if not chosen.github_client_id:
                on_ready(
                    f"Next: scenegauge admin link NAME --data {data}, for each person who may submit"
                )
            run_site(app, server)


def sign_in_link(name: str, data: PathLike, database: str | None = None) -> str:
    """A link that signs `name` in once."""
    _require_server()
    from scenegauge.web.board.accounts import issue_link
    from scenegauge.web.board.storage import Storage

    with Storage.existing(Path(data), database) as storage, storage.session() as session:
        return f"{storage.address}/sign-in/link/{issue_link(session, name)}"


def rescore(data: PathLike, board: str | None = None, database: str | None = None) -> int:
    """Queue the kept uploads of one board, or of all, and return their number."""
    _require_server()
    from scenegauge.web.board.storage import Storage
    from scenegauge.web.board.submissions import queue_again

    with Storage.existing(Path(data), database) as storage, storage.session() as session:
        return queue_again(session, board)
