"""What a receiver's answer means, by Standard Webhooks, by SMTP and by the chats' own ways. Nothing here does I/O."""

import re
from http import HTTPStatus
from typing import Literal, NamedTuple

from service.outbound.webhooks.tables import Format

Action = Literal["retry", "slow_down", "drop_message", "disable", "tell"]

MAIL_TAKEN_FOR_SOME = "It was sent to all but"

_BUSY = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT)
_RECEIVERS: dict[Format, str] = {"json": "The receiver", "slack": "Slack", "teams": "Teams"}
_FOR_GOOD: dict[Format, tuple[int, ...]] = {"json": (410,), "slack": (403, 404, 410), "teams": (404, 410)}
_OF_THE_MESSAGE: dict[Format, tuple[int, ...]] = {"json": (), "slack": (400,), "teams": (413,)}
_DEAD_ADDRESS = {
    "slack": re.compile(
        r"\b(action_prohibited|channel_is_archived|channel_not_found|invalid_token|no_active_hooks|no_service"
        r"|no_service_id|no_team|posting_to_general_channel_denied|team_disabled)\b"
    ),
    "teams": re.compile(r"\b(WorkflowNotFound|WorkflowTriggerIsNotEnabled)\b"),
}
_TEAMS_FAILED = re.compile(r"message delivery failed|endpoint returned HTTP error", re.IGNORECASE)
_TEAMS_STATUS = re.compile(r"HTTP error ([45]\d\d)")
_WRONG_PASSWORD = "The user name or password in BRANDTIDE_SMTP_URL was not accepted."
_SIGN_IN_REFUSALS = {  # by enhanced status code
    "5.7.9": "The mail server does not take the account's own password (5.7.9). For Gmail, turn on 2-Step "
    "Verification, make an app password, and put that in BRANDTIDE_SMTP_URL.",
    "5.7.30": "Microsoft 365 has turned off sending mail with a password (5.7.30), so no password will work. Set "
    "BRANDTIDE_SMTP_URL to a relay: a Microsoft 365 connector, Azure Communication Services or another mail service.",
    "5.7.139": "Microsoft 365 refused the sign-in (5.7.139). Ask its administrator to allow Authenticated SMTP for "
    "this mailbox, and check the user name and password in BRANDTIDE_SMTP_URL.",
}


class Failure(NamedTuple):
    action: Action
    reason: str  # any key may read it, so it quotes no body: that could repeat the URL


def failure_of(format: Format, status: int | None, body: str) -> Failure | None:
    """Return None if the message was accepted."""
    if format == "email":
        return _mail_failure(status, body)
    receiver = _RECEIVERS[format]
    if status is None:
        return Failure("retry", f"{receiver} could not be reached.")
    if 200 <= status < 300:
        if format != "teams" or not _TEAMS_FAILED.search(body):
            return None
        if not (inner := _TEAMS_STATUS.search(body)):
            return Failure("retry", "Teams answered that it could not deliver the message.")
        status = int(inner[1])
    dead = _DEAD_ADDRESS[format].search(body) if format in _DEAD_ADDRESS else None
    reason = f"{receiver} answered {_in_words(status)}{f' ({dead[0]})' if dead else ''}."
    if dead or status in _FOR_GOOD[format]:
        return Failure("disable", reason)
    if status in _OF_THE_MESSAGE[format]:
        return Failure("drop_message", reason)
    return Failure("slow_down" if status in _BUSY else "retry", reason)


def sign_in_refusal(status: int, text: str) -> str:
    """Say why in our own words, since the mail server's may repeat the password."""
    code = text.partition(" ")[0]
    if code in _SIGN_IN_REFUSALS:
        return _SIGN_IN_REFUSALS[code]
    return _WRONG_PASSWORD if status == 535 else "The mail server refused the sign-in, and did not blame the password."


def _mail_failure(status: int | None, text: str) -> Failure | None:
    """No refusal disables the webhook: most are the mail server's settings, whose mending should be enough."""
    if status is None:
        return Failure("retry", "The mail server could not be reached, or not securely.")
    if status != 250:
        is_ours = text in (_WRONG_PASSWORD, *_SIGN_IN_REFUSALS.values())
        reason = text if is_ours else f"The mail server answered {status}."
        return Failure("drop_message" if status >= 500 else "retry", reason)
    if text.startswith(MAIL_TAKEN_FOR_SOME):
        return Failure("tell", "The mail server refused some of the addresses.")
    return None


def _in_words(status: int) -> str:
    try:
        return f"{status} {HTTPStatus(status).phrase}"
    except ValueError:
        return str(status)
