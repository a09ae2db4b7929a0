"""Signatures by the Standard Webhooks specification."""

import base64
import hmac
import secrets
from datetime import datetime, timedelta

from service.outbound.webhooks.tables import Webhook

_PREFIX = "whsec_"
_OVERLAP = timedelta(hours=24)


def new_secret() -> str:
    return _PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def rotate_secret(webhook: Webhook, now: datetime) -> None:
    """The old secret signs too for a while, so that the receiver can change over without a gap."""
    webhook.old_secret, webhook.old_secret_until, webhook.secret = webhook.secret, now + _OVERLAP, new_secret()


def signed_headers(webhook: Webhook, message_id: str, body: bytes, now: datetime) -> dict[str, str]:
    timestamp, signing = str(int(now.timestamp())), [webhook.secret]
    if webhook.old_secret and webhook.old_secret_until and now < webhook.old_secret_until:
        signing.append(webhook.old_secret)
    signed = f"{message_id}.{timestamp}.".encode() + body
    digests = (hmac.digest(base64.b64decode(secret.removeprefix(_PREFIX)), signed, "sha256") for secret in signing)
    return {
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": " ".join(f"v1,{base64.b64encode(digest).decode()}" for digest in digests),
    }
