"""The `server` extra."""

from scenegauge.core.extras import require


def require_server() -> None:
    for module in ("fastapi", "uvicorn", "python_multipart", "sqlalchemy", "alembic", "authlib"):
        require(module, "server")
