from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from service.columns import Table, owned_by


class SignIn(Table):
    """A browser's stand-in for an API key. Only a hash of its token is stored."""

    __tablename__ = "sign_ins"

    digest: Mapped[bytes] = mapped_column(primary_key=True)
    key_id: Mapped[int | None] = owned_by("api_keys")  # null for the key in BRANDTIDE_API_KEY
    seal: Mapped[str | None]  # ties the token to that key, which is not stored
    by_link: Mapped[bool]  # the token may also come in a URL
    expires_at: Mapped[datetime]
