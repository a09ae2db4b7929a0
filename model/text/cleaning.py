"""Take out of a text what its author did not say: markup, links, codes, a shop's reply and a second language."""

import html
import re

_BLOCK_TAGS, _INLINE_TAGS = (
    "br|p|div|li|ul|ol|h[1-6]|hr|tr|td|table|blockquote",
    "a|b|i|u|em|strong|span|font|img|small",
)
_BLOCK_CODES, _INLINE_CODES = (
    r"h[1-6]|hr|list|olist|\*|quote|code|center|indent|table|tr|td|th",
    "b|i|u|s|url|img|spoiler|strike|color|size|font|sub|sup|noparse",
)
_BREAK = re.compile(rf"(?:</?(?:{_BLOCK_TAGS})\b[^<>]{{0,300}}>|\[/?(?:{_BLOCK_CODES})(?:=[^][]{{0,300}})?\])+", re.I)
_MARKUP = re.compile(
    rf"</?(?:{_INLINE_TAGS})(?:\s[^<>]{{0,300}})?/?>|\[/?(?:{_INLINE_CODES})(?:=[^][]{{0,300}})?\]", re.I
)
_NO_SPACES = r"\u0e00-\u0e7f\u2e80-\u9fff\uff00-\uffef"  # in these scripts, the next words follow a link at once
_SIGN = rf"[^\W{_NO_SPACES}]"
_LINK = re.compile(
    rf"(?:https?://|www\.(?=[\w-]{{1,64}}\.\w))[^\s{_NO_SPACES}]*[^\s{_NO_SPACES}.,;:!?)]"
    rf"|(?:(?<!{_SIGN})(?:{_SIGN}{{1,64}}[.+-]){{0,4}}{_SIGN}{{1,64}}|(?<!\S)\.)?"  # a mailbox, or the dot of ".@Acme"
    rf"@{_SIGN}(?:(?:\.|-{{0,2}}){_SIGN})+",
    re.I,
)
_ENDLESS_ENTITY = re.compile(r"&#\d{9,}")  # on which `html.unescape` would fail
# "AB12-99X", "#88213" and "20240117", but not "PS5", "covid19", "100-DAY" or "2024".
_CODE = re.compile(
    r"(?<![\w#$€£.,-])(?!\d{1,4}-?[A-Z]{2,}\b(?!-))(?:#\w*\d\w*|\d{6,}|(?=(?:[A-Z-]*\d){3})(?=[\d-]*[A-Z])[A-Z\d-]{6,})\b"
)
_THREE_DIGITS = re.compile(r"[0-9]\D{0,6}\d\D{0,6}\d")
# "Reply from support took a month" is the author's own.
_NO_VERB = (
    r"(?![^\n:.!?]{0,60}?(?-i:\b(?:is|was|were|are|has|had|took|takes|came|comes|said|says|never|[a-z]{3,12}ed)\b))"
)
_REPLY = re.compile(
    rf"(?:^|(?<=[\n.!?\])]))[ \t*\[(-]{{0,8}}(?:(?:reply|response) from {_NO_VERB}[^\n:.!?]{{1,60}}"
    r"|(?:developer|owner|seller|company|management|business|store|shop)(?:'s)? (?:reply|response))[ *\])]{0,4}[:\n]",
    re.I,
)
_TRANSLATED = re.compile(r"[(\[](?:\w+[ -])?translated(?: (?:by|from|with) [\w ]{1,30})?[)\]]", re.I)
_NOTICE = re.compile(r"[(\[][^][()]{1,200}[)\]]\s*")
_ORIGINAL = re.compile(r"[(\[]original(?: text| review)?[)\]]", re.I)


def cleaned(text: str) -> str:
    """Each check for a character spares most texts a pattern."""
    if "&" in text:
        for _ in range(2):  # some exports escape twice
            text = html.unescape(_ENDLESS_ENTITY.sub("", text))
    if "<" in text or "[" in text:
        text = _MARKUP.sub("", _BREAK.sub("\n\n", text))
    if "ranslated" in text and (tag := _TRANSLATED.search(text)):
        text = _translation(text[: tag.start()], text[tag.end() :])
    if "@" in text or "://" in text or "www." in text:
        text = _LINK.sub("", text)
    if _THREE_DIGITS.search(text):
        text = _CODE.sub("", text)
    if ("eply" in text or "esponse" in text) and (reply := _REPLY.search(text)):
        text = text[: reply.start()]
    return text.strip()


def whole_text(title: str | None, text: str | None) -> str:
    """A title that repeats the text's opening, which may follow a platform's notice, would count it twice."""
    if not (title and text):
        return text or title or ""
    opening, notice = title.rstrip(".\N{HORIZONTAL ELLIPSIS} "), _NOTICE.match(text)
    is_repeated = text.startswith(opening) or (notice and text.startswith(opening, notice.end()))
    return text if is_repeated else f"{title}\n\n{text}"


def _translation(before: str, after: str) -> str:
    """Return the text once. Its original stands under a tag of its own, or else in a paragraph before the other tag."""
    if original := _ORIGINAL.search(after):
        return before + after[: original.start()]
    return after if before.endswith("\n") and after.strip() else before + after
