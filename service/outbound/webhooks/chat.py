"""Messages for Slack and Teams. Reviewers' text stays text in them, and mentions nobody."""

import html
import re
from itertools import accumulate, starmap
from typing import Any

from pydantic_core import to_json

from service.outbound.webhooks.messages import LINK_TEXT, Message

# Slack takes 50 blocks, with 150 characters in a header and 3,000 in a section. Teams takes 28 KB in all.
# These leave room for the link.
_HEADLINE, _PARAGRAPH, _BLOCKS, _BYTES = 150, 1_000, 49, 25_000
_CUT_SHORT = "The rest did not fit here. It is in brandtide."
# What could begin a mention, a tag, a link or a template. An invisible joiner breaks it and leaves its look.
_ACTIVE = re.compile(r"[@<{\]]|:(?=/)|(?<=\w)\.(?=[^\W\d]{2})")


def slack_message(message: Message) -> dict[str, Any]:
    def block(text: str, is_heading: bool = False) -> dict[str, Any]:
        kind, most = ("header", _HEADLINE) if is_heading else ("section", _PARAGRAPH)
        return {"type": kind, "text": {"type": "plain_text", "text": _for_slack(text, most), "emoji": False}}

    blocks = [block(message.headline, is_heading=True), *starmap(block, message.paragraphs)]
    blocks = _fitted(blocks, block(_CUT_SHORT))
    if message.link:
        link = f"<{html.escape(message.link, quote=False)}|{LINK_TEXT}>"
        blocks.append({"type": "section", "text": {"type": "mrkdwn", "text": link, "verbatim": True}})
    return {
        "text": _for_slack(message.headline, _HEADLINE),  # for notifications
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
        "blocks": blocks,
    }


def teams_message(message: Message) -> dict[str, Any]:
    def block(text: str, **style: str) -> dict[str, Any]:
        # A TextBlock would read Markdown, and a TextRun does not.
        return {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": _inert(text)[:_PARAGRAPH], **style}]}

    blocks = [block(message.headline, size="Large", weight="Bolder")]
    blocks += [block(text, weight="Bolder") if is_heading else block(text) for text, is_heading in message.paragraphs]
    card: dict[str, Any] = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": _fitted(blocks, block(_CUT_SHORT)),
    }
    if message.link:
        card["actions"] = [{"type": "Action.OpenUrl", "title": LINK_TEXT, "url": message.link}]
    return {
        "type": "message",
        "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}],
    }


def _fitted(blocks: list[dict[str, Any]], notice: dict[str, Any]) -> list[dict[str, Any]]:
    fitting = sum(size <= _BYTES for size in accumulate(len(to_json(block)) for block in blocks[:_BLOCKS]))
    return blocks if fitting == len(blocks) else [*blocks[: fitting - 1], notice]


def _inert(text: str) -> str:
    return _ACTIVE.sub("\\g<0>\N{WORD JOINER}", " ".join(text.split()))


def _for_slack(text: str, most: int) -> str:
    escaped = html.escape(_inert(text), quote=False)
    # Slack may count a character beyond the basic plane as two.
    units = escaped.encode("utf-16-le")
    if len(units) <= 2 * most:
        return escaped
    return re.sub(r"&\w*$", "", units[: 2 * most - 2].decode("utf-16-le", "ignore")) + "\N{HORIZONTAL ELLIPSIS}"
