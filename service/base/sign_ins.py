"""Sign-ins, each of which holds only as long as its key does."""

import hmac
import secrets
from datetime import datetime, timedelta

from sqlalchemy import delete
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base.columns import Table, owned_by
from service.base.keys import FULL_ACCESS, Access, ApiKey, access_of, digest_of, find_key


class SignIn(Table):
    """A browser's stand-in for an API key. Only a hash of its token is stored."""

    __tablename__ = "sign_ins"

    digest: Mapped[bytes] = mapped_column(primary_key=True)
    key_id: Mapped[int | None] = owned_by("api_keys")  # null for the key in BRANDTIDE_API_KEY
    seal: Mapped[str | None]  # ties the token to that key, which is not stored
    by_link: Mapped[bool]  # the token may also come in a URL
    expires_at: Mapped[datetime]


LIFETIME = timedelta(days=30)


def sign_in(
    session: Session, secret: str, admin_key: str | None, now: datetime, *, by_link: bool = False
) -> str | None:
    """Exchange a key for a token, if it may read."""
    access = access_of(session, secret, admin_key)
    if access is None or not access.may("read"):
        return None
    token, key = secrets.token_urlsafe(32), None if secret == admin_key else find_key(session, secret)
    proof = {"key_id": key.id} if key else {"seal": _signed(secret, token)}
    session.execute(delete(SignIn).where(SignIn.expires_at <= now))
    session.add(SignIn(digest=digest_of(token), by_link=by_link, expires_at=now + LIFETIME, **proof))
    return token


def sign_out(session: Session, token: str) -> None:
    session.execute(delete(SignIn).where(SignIn.digest == digest_of(token)))


def access_of_token(session: Session, token: str, admin_key: str | None, now: datetime) -> Access | None:
    found = session.get(SignIn, digest_of(token))
    if found is None or found.expires_at <= now:
        return None
    if found.key_id is None:
        return FULL_ACCESS if admin_key and found.seal == _signed(admin_key, token) else None
    key = session.get_one(ApiKey, found.key_id)
    return None if key.revoked_at else key.access


def key_id_of(session: Session, token: str) -> int | None:
    found = session.get(SignIn, digest_of(token))
    return found.key_id if found else None


def secret_for(token: str, seed: str) -> str:
    """Return a secret for a new key, which only this sign-in can work out from the seed."""
    return f"bt_{_signed(token, f'key {seed}')}"


def is_link(session: Session, token: str) -> bool:
    found = session.get(SignIn, digest_of(token))
    return found is not None and found.by_link


def csrf_token(token: str) -> str:
    return _signed(token, "csrf")


def _signed(key: str, message: str) -> str:
    return hmac.new(key.encode(), message.encode(), "sha256").hexdigest()
