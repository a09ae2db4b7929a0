"""Messages as e-mail, in plain text and HTML. Users' text stays text in the subject and in both parts."""

import html
import unicodedata
from datetime import datetime
from email.header import Header
from email.message import EmailMessage
from email.policy import SMTP

from service.outbound.webhooks.messages import LINK_TEXT, Message

_SUBJECT = 200
# Any server takes 7 bits. Refolding would decode a subject that has been encoded to keep it from being read so.
_POLICY = SMTP.clone(cte_type="7bit", refold_source="none")
_STYLE = "font: 15px/1.5 sans-serif; max-width: 42em"


def mail_message(message: Message, recipients: list[str], written_at: datetime) -> bytes:
    """The worker that sends it adds `From` and `Message-ID`."""
    headline = _one_line(message.headline)
    paragraphs = [(_one_line(text), is_heading) for text, is_heading in message.paragraphs]
    mail = EmailMessage(_POLICY)
    mail.set_raw("Subject", _subject(headline[:_SUBJECT]))
    mail["To"], mail["Date"], mail["Auto-Submitted"] = ", ".join(recipients), written_at, "auto-generated"

    plain = [f"{text}\n{'-' * len(text)}" if is_heading else text for text, is_heading in paragraphs]
    tagged = [("h2", headline), *(("h3" if is_heading else "p", text) for text, is_heading in paragraphs)]
    page = "\n".join(f"<{tag}>{html.escape(text)}</{tag}>" for tag, text in tagged)
    if message.link:
        plain.append(f"{LINK_TEXT}: {message.link}")
        page += f'\n<p><a href="{html.escape(message.link)}">{LINK_TEXT}</a></p>'
    mail.set_content("\n\n".join([headline, *plain]))
    mail.add_alternative(f'<!doctype html>\n<html><body style="{_STYLE}">\n{page}\n</body></html>', subtype="html")
    return mail.as_bytes()


def _one_line(text: str) -> str:
    return " ".join("".join(" " if unicodedata.category(c) == "Cc" else c for c in text).split())


def _subject(text: str) -> str:
    """`EmailMessage` would decode what looks like an encoded word, and that can hold a line break and a header."""
    charset = "us-ascii" if text.isascii() and "=?" not in text else "utf-8"
    return Header(text, charset, header_name="Subject").encode()
