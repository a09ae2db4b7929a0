"""The private keys of the stores' accounts, and the short-lived tokens that they sign. Nothing here makes a call."""

import json
import re
from datetime import datetime, timedelta
from typing import NamedTuple, Self

_PEM = re.compile(r"-----BEGIN PRIVATE KEY-----([^-]+)-----END PRIVATE KEY-----")
_CLOCK_SLACK, _LIFE = timedelta(minutes=1), timedelta(minutes=10)  # Apple allows 20 minutes, and Google an hour


class SigningKey(NamedTuple):
    """All that a feed keeps of its credentials."""

    algorithm: str
    pem: str
    id: str | None
    issuer: str | None

    @classmethod
    def read(cls, algorithm: str, text: str, id: str | None, issuer: str | None) -> Self:
        """Raise ValueError unless it can sign. Pasting it into a field of one line may have taken its line ends."""
        if not (found := _PEM.search(text)):
            raise ValueError
        key = cls(algorithm, found[0].replace(found[1], "\n".join(["", *found[1].split(), ""])), id, issuer)
        key._encode({})
        return key

    @classmethod
    def loads(cls, stored: str) -> Self:
        return cls(*json.loads(stored))

    def dumps(self) -> str:
        return json.dumps(self)

    def sign(self, now: datetime, **claims: str) -> str:
        """A token is made for each call, so none is kept and none grows old."""
        return self._encode(claims | {"iat": now - _CLOCK_SLACK, "exp": now + _LIFE})

    def _encode(self, claims: dict[str, object]) -> str:
        import jwt  # with cryptography, it would slow every command's start
        from cryptography.exceptions import UnsupportedAlgorithm

        try:
            return jwt.encode(claims, self.pem, self.algorithm, {"kid": self.id} if self.id else None)
        except (jwt.PyJWTError, UnsupportedAlgorithm, TypeError):
            raise ValueError from None
