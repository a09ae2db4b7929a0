"""What people are sent, before it takes the form of a chat message or an e-mail."""

from typing import NamedTuple

LINK_TEXT = "Open in brandtide"


class Paragraph(NamedTuple):
    text: str
    is_heading: bool = False


class Message(NamedTuple):
    headline: str
    paragraphs: list[Paragraph]
    link: str | None = None
