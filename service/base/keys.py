"""API keys and their scopes."""

import hashlib
import secrets
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal

from sqlalchemy import JSON, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base.columns import NEVER_REUSE_IDS, Table
from service.base.errors import NotFound


class ApiKey(Table):
    __tablename__ = "api_keys"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    digest: Mapped[bytes] = mapped_column(unique=True)
    scopes: Mapped[list[str]] = mapped_column(JSON)
    created_at: Mapped[datetime]
    revoked_at: Mapped[datetime | None]


Scope = Literal["read", "ingest", "admin"]


def new_secret() -> str:
    return f"bt_{secrets.token_urlsafe(32)}"


def create_key(session: Session, name: str, scopes: Iterable[Scope], now: datetime) -> tuple[ApiKey, str]:
    """Return the key and its secret, which is not stored."""
    secret = new_secret()
    key = ApiKey(name=name, digest=digest_of(secret), scopes=sorted(set(scopes)), created_at=now)
    session.add(key)
    session.flush()
    return key, secret


def list_keys(session: Session) -> Sequence[ApiKey]:
    return session.scalars(select(ApiKey).order_by(ApiKey.id)).all()


def revoke_key(session: Session, key_id: int, now: datetime) -> None:
    key = next((key for key in list_keys(session) if key.id == key_id), None)
    if key is None:
        raise NotFound(f"There is no key {key_id}.")
    key.revoked_at = key.revoked_at or now


def scopes_of(session: Session, secret: str, admin_key: str | None) -> set[str]:
    if admin_key and secrets.compare_digest(digest_of(secret), digest_of(admin_key)):
        return {"admin"}
    return set(key.scopes) if (key := find_key(session, secret)) else set()


def find_key(session: Session, secret: str) -> ApiKey | None:
    return session.scalar(select(ApiKey).where(ApiKey.digest == digest_of(secret), ApiKey.revoked_at.is_(None)))


def digest_of(secret: str) -> bytes:
    # A secret has 256 random bits, so a slow, salted hash would add nothing.
    return hashlib.sha256(secret.encode()).digest()
