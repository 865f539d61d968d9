"""Users, and the secrets that stand for them."""

import hashlib
import secrets
import time
import unicodedata
from typing import Literal

from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session

from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import JsonObject
from scenegauge.web.board.tables import Credential, User

Kind = Literal["session", "token", "link"]
LIFETIMES_S: dict[Kind, int | None] = {"session": 30 * 86400, "link": 7 * 86400, "token": None}
MAX_NAME = 80
BLOCKED = "The host has shut this account out."


def digest(secret: str) -> str:
    """Secrets are 256 random bits, so a plain hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def clean_name(text: str) -> str:
    """One line with no control characters, which could hide or reverse what stands beside it."""
    name = " ".join(
        "".join(
            each for each in text if each.isspace() or unicodedata.category(each)[0] != "C"
        ).split()
    )
    if not 0 < len(name) <= MAX_NAME:
        raise ScenegaugeError(f"A name needs 1 to {MAX_NAME} characters.")
    return name


def issue(session: Session, user: User, kind: Kind, label: str = "") -> str:
    secret = f"sg_{secrets.token_urlsafe(32)}"
    now = time.time()
    lifetime = LIFETIMES_S[kind]
    session.execute(
        delete(Credential).where(Credential.user_id == user.id, Credential.expires_s < now)
    )
    expires = None
    if lifetime:
        expires = now + lifetime
    session.add(
        Credential(
            digest=digest(secret),
            kind=kind,
            user_id=user.id,
            label=label,
            created_s=now,
            expires_s=expires,
        )
    )
    return secret


def holder(session: Session, kind: Kind, secret: str) -> User | None:
    is_live = or_(Credential.expires_s.is_(None), Credential.expires_s > time.time())
    return session.scalar(
        select(User)
        .join(Credential)
        .where(Credential.digest == digest(secret), Credential.kind == kind, is_live)
        .where(~User.blocked)
    )


def spend(session: Session, kind: Kind, secret: str) -> User | None:
    """The holder of a secret, which then stops working. Of two who try at once, one gets None."""
    user = holder(session, kind, secret)
    gone = (
        delete(Credential)
        .where(Credential.digest == digest(secret), Credential.kind == kind)
        .returning(Credential.digest)
    )
    if not session.scalar(gone):
        return None
    return user


def issue_link(session: Session, name: str) -> str:
    user = session.scalar(
        select(User).where(User.github_id.is_(None), User.name == clean_name(name))
    )
    if user is None:
        session.add(user := User(name=clean_name(name)))
        session.flush()
    if user.blocked:
        raise ScenegaugeError(f"{user.name} is blocked; `admin unblock` lets them in again")
    return issue(session, user, "link")


def github_user(session: Session, profile: JsonObject) -> User:
    """The account for a GitHub profile, by its number: a login can change hands."""
    user = session.scalar(select(User).where(User.github_id == profile["id"]))
    if user is None:
        user = User(github_id=profile["id"])
    picture = profile.get("avatar_url")
    email = profile.get("email")
    # Anyone can take any display name, so the login is the name that is shown.
    user.name = clean_name(str(profile.get("login") or profile["id"])[:MAX_NAME])
    user.picture_url = None
    if isinstance(picture, str) and picture.startswith("https://"):
        user.picture_url = picture
    user.email = None
    if isinstance(email, str) and email.isprintable():
        user.email = email
    session.add(user)
    session.flush()
    return user
