"""A leaderboard's data folder and its database, brought up to date when opened."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock
from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.jsonio import read_json, write_json


def _engine(folder: Path, database: str | None) -> Engine:
    try:
        if database:
            url = make_url(database)
        else:
            url = URL.create("sqlite", database=str(folder / "board.sqlite"))
    except ArgumentError:
        raise ScenegaugeError(
            "--database must be a URL such as postgresql://user@host/name"
        ) from None
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        return create_engine(
            url.set(drivername="postgresql+psycopg"),
            pool_pre_ping=True,
            pool_size=10,
            max_overflow=40,
        )
    if url.drivername != "sqlite":
        raise ScenegaugeError(f"--database must be SQLite or PostgreSQL, not {url.drivername}")
    engine = create_engine(url, connect_args={"timeout": 60}, pool_size=10, max_overflow=40)

    @event.listens_for(engine, "connect")
    def prepare(connection: Any, _: object) -> None:
        for setting in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
            connection.execute(f"PRAGMA {setting}")

    return engine


class Storage:
    def __init__(self, folder: Path, database: str | None = None) -> None:
        self.folder = folder.resolve()
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        self.editions = self.folder / "editions"
        self.downloads = self.folder / "downloads"
        self.engine = _engine(self.folder, database)
        self._site = self.folder / "site.json"
        if self._site.exists() and (kind := read_json(self._site)["database"]) != self.engine.name:
            raise InputError(
                folder, f"belongs to a {kind} database; give the same --database as before"
            )
        config = Config()
        config.set_main_option(
            "script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%")
        )
        try:
            with FileLock(self.folder / "schema.lock"), self.engine.begin() as connection:
                if self.engine.name == "sqlite":
                    # Its driver would commit each table by itself.
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                config.attributes["connection"] = connection
                command.upgrade(config, "head")
        except CommandError as error:
            raise InputError(
                folder, f"the database is from a newer release ({error}). Upgrade scenegauge"
            ) from None
        except DBAPIError as error:
            raise ScenegaugeError(
                f"the database {self.engine.url} cannot be opened: {error.orig}"
            ) from None

    @classmethod
    def existing(cls, folder: Path, database: str | None = None) -> Self:
        if not (folder / "site.json").is_file():
            raise InputError(folder, "holds no leaderboard; start `scenegauge serve` with it first")
        return cls(folder, database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.dispose()

    @property
    def address(self) -> str:
        """Where visitors last reached the site, for links made on the command line."""
        return str(read_json(self._site)["address"])

    def record_address(self, address: str) -> None:
        write_json(self._site, {"address": address, "database": self.engine.name})

    @contextmanager
    def session(self) -> Iterator[Session]:
        """One transaction. What it read stays usable afterwards."""
        with Session(self.engine, expire_on_commit=False) as session, session.begin():
            yield session

    def uploads(self, submission_id: str) -> Path:
        return self.folder / "uploads" / submission_id

    def drop_uploads(self, submission_id: str) -> None:
        """Windows deletes no file that is being scored; that one goes when its scoring ends."""
        shutil.rmtree(self.uploads(submission_id), ignore_errors=True)
