"""API keys, with their scopes and their markets."""

import hashlib
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import JSON, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base.columns import NEVER_REUSE_IDS, Table
from service.base.errors import NotFound

Scope = Literal["read", "ingest", "admin"]


@dataclass(frozen=True)
class Access:
    """What a key allows."""

    scopes: Sequence[str]
    market_ids: Sequence[int] | None  # None for every market

    @property
    def is_limited(self) -> bool:
        return self.market_ids is not None

    def may(self, scope: Scope) -> bool:
        return scope in self.scopes or "admin" in self.scopes

    def opens(self, market_id: int) -> bool:
        return self.market_ids is None or market_id in self.market_ids


FULL_ACCESS = Access(("admin",), market_ids=None)


class ApiKey(Table):
    __tablename__ = "api_keys"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    digest: Mapped[bytes] = mapped_column(unique=True)
    scopes: Mapped[list[str]] = mapped_column(JSON)
    # Null for every market. A deleted market's id may stay here, since it is never given out again.
    market_ids: Mapped[list[int] | None] = mapped_column(JSON(none_as_null=True))
    created_at: Mapped[datetime]
    revoked_at: Mapped[datetime | None]

    @property
    def access(self) -> Access:
        return Access(self.scopes, self.market_ids)


def new_secret() -> str:
    return f"bt_{secrets.token_urlsafe(32)}"


def create_key(
    session: Session,
    name: str,
    scopes: Iterable[Scope],
    now: datetime,
    market_ids: Iterable[int] | None = None,
    secret: str | None = None,
) -> tuple[ApiKey, str]:
    """Return the key and its secret, which is not stored."""
    secret = secret or new_secret()
    key = ApiKey(name=name, digest=digest_of(secret), scopes=sorted(set(scopes)), created_at=now)
    key.market_ids = None if market_ids is None else sorted(set(market_ids))
    session.add(key)
    session.flush()
    return key, secret


def list_keys(session: Session) -> Sequence[ApiKey]:
    return session.scalars(select(ApiKey).order_by(ApiKey.id)).all()


def get_key(session: Session, key_id: int) -> ApiKey:
    key = next((key for key in list_keys(session) if key.id == key_id), None)
    if key is None:
        raise NotFound(f"There is no key {key_id}.")
    return key


def revoke_key(session: Session, key_id: int, now: datetime) -> None:
    key = get_key(session, key_id)
    key.revoked_at = key.revoked_at or now


def access_of(session: Session, secret: str, admin_key: str | None) -> Access | None:
    if admin_key and secrets.compare_digest(digest_of(secret), digest_of(admin_key)):
        return FULL_ACCESS
    return key.access if (key := find_key(session, secret)) else None


def find_key(session: Session, secret: str) -> ApiKey | None:
    return session.scalar(select(ApiKey).where(ApiKey.digest == digest_of(secret), ApiKey.revoked_at.is_(None)))


def digest_of(secret: str) -> bytes:
    # A secret has 256 random bits, so a slow, salted hash would add nothing.
    return hashlib.sha256(secret.encode()).digest()
