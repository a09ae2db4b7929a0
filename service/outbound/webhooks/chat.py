"""Summaries as Slack and Teams messages. Reviewers' text stays text in them, and mentions nobody."""

import html
import re
from typing import Any

from service.results.alerts.summary import Summary

# Slack's header takes 150 characters and its section 3,000. Teams takes 28 KB in all.
_HEADLINE, _PARAGRAPH = 150, 1_000
# What could begin a mention, a tag, a link or a template. An invisible joiner breaks it and leaves its look.
_ACTIVE = re.compile(r"[@<{\]]|:(?=/)|(?<=\w)\.(?=[^\W\d]{2})")


def slack_message(summary: Summary) -> dict[str, Any]:
    def plain(text: str, most: int) -> dict[str, Any]:
        return {"type": "plain_text", "text": _for_slack(text, most), "emoji": False}

    return {
        "text": _for_slack(summary.headline, _HEADLINE),  # for notifications
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
        "blocks": [
            {"type": "header", "text": plain(summary.headline, _HEADLINE)},
            *({"type": "section", "text": plain(paragraph, _PARAGRAPH)} for paragraph in summary.paragraphs),
        ],
    }


def teams_message(summary: Summary) -> dict[str, Any]:
    def block(text: str, **style: str) -> dict[str, Any]:
        # A TextBlock would read Markdown, and a TextRun does not.
        return {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": _inert(text)[:_PARAGRAPH], **style}]}

    body = [block(summary.headline, size="Large", weight="Bolder"), *map(block, summary.paragraphs)]
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": body,
    }
    return {
        "type": "message",
        "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}],
    }


def _inert(text: str) -> str:
    return _ACTIVE.sub("\\g<0>\N{WORD JOINER}", " ".join(text.split()))


def _for_slack(text: str, most: int) -> str:
    escaped = html.escape(_inert(text), quote=False)
    # Slack may count a character beyond the basic plane as two.
    units = escaped.encode("utf-16-le")
    if len(units) <= 2 * most:
        return escaped
    return re.sub(r"&\w*$", "", units[: 2 * most - 2].decode("utf-16-le", "ignore")) + "\N{HORIZONTAL ELLIPSIS}"
