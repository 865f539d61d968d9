"""What a host can choose. The GitHub client secret comes from the environment alone."""

import time
from datetime import datetime
from typing import Annotated

from msgspec import Meta

from scenegauge.core.settings import Settings

SECRET_VARIABLE = "SCENEGAUGE_GITHUB_SECRET"
Address = Annotated[str, Meta(pattern=r"^https?://[^/\s]+/?$")]


class BoardSettings(Settings, frozen=True, kw_only=True):
    title: str = "Leaderboard"
    about: str = ""
    public_url: Address | None = None
    daily_quota: Annotated[int, Meta(ge=1)] = 5  # for each person and board, in any 24 hours
    deadline: str | None = None  # ISO 8601 with a time zone
    publish_after_deadline: bool = True  # entries that were uploaded in time
    max_upload_mb: Annotated[float, Meta(gt=0)] = 256  # all files together, after unpacking
    scoring_timeout_s: Annotated[float, Meta(gt=0)] = 1800
    scoring_memory_mb: Annotated[int, Meta(ge=1)] = 4096
    scoring_workers: Annotated[int, Meta(ge=0, le=64)] = 1
    baselines: bool = True
    github_client_id: str | None = None
    github_url: Address = "https://github.com"
    github_api_url: str = "https://api.github.com"

    def __post_init__(self) -> None:
        if self.deadline is not None and datetime.fromisoformat(self.deadline).tzinfo is None:
            raise ValueError("the deadline needs a time zone, as in 2027-06-01T12:00Z")
        if self.deadline is None and not self.publish_after_deadline:
            raise ValueError("publish_after_deadline has no effect without a deadline")

    def is_closed(self) -> bool:
        return self.deadline_s is not None and time.time() > self.deadline_s

    def may_publish(self) -> bool:
        return self.publish_after_deadline or not self.is_closed()

    @property
    def deadline_s(self) -> float | None:
        if self.deadline is None:
            return None
        return datetime.fromisoformat(self.deadline).timestamp()

    @property
    def max_upload_bytes(self) -> int:
        return int(self.max_upload_mb * (1 << 20))
