"""Mask private details in a text that is about to be shown: long numbers, e-mail addresses and street addresses.

Libraries for phone numbers and addresses must be told the country, which a review does not say. So these go by shape.
"""

from collections.abc import Iterator
from functools import cache

import regex

from model.text.languages import read_list

_compiled = cache(regex.compile)  # at first use, so that no command starts more slowly
_LONGEST_DETAIL = 150

_DOT = r"(?:\.|[ ]dot[ ])"
_EMAIL = rf"""(?xi) (?<![\w.+-]) [\w.+-]{{1,64}}
    (?: (?: @ | [ ]?[(\[]at[)\]][ ]? ) [\w-]{{1,63}} (?:{_DOT}[a-z][\w-]{{1,62}}){{1,4}}
      | [ ]?@[ ]? [\w-]{{1,63}} {_DOT} (?:com|net|org|co{_DOT}[a-z]{{2}}) \b
      | [ ]at[ ] (?: (?:gmail|hotmail|yahoo|outlook|icloud)\. | [\w-]{{1,63}}[ ]dot[ ] ) [a-z]{{2,3}} \b )"""

_HOUSE_FIRST = r"(?<![\w$€£#.,:/-])\d{1,5}(?:-\d{1,4})?[A-Za-z]?\b"
_HOUSE_LAST = r"\d{1,4}[A-Za-z]?\b(?![.,:/]\d|[ ]?(?i:%|min|km|jam|uur|euro))"
_NAME = r"(?:(?:[NSEW]|St)\.|\p{Lu}[\w'\u2019-]{0,24}|\d{1,3}(?:st|nd|rd|th))"
_NO_NAME = (  # "2 blocks from Market Street" and "a 20 Minute Drive" are no addresses
    r"(?!(?i:an?|and|at|but|by|down|for|from|in|is|off?|on|one|or|the|to|up|was|with|[ap]m|each|more|other|way"
    r"|(?:block|mile|km|min|minute|hour|hr|day|night|week|year|time|star|lane)s?)\b)"
)
_PARTICLES = r"(?:(?:de|del|della|du|des|da|do|la|las|los)[ ]|[ld]['\u2019])"
_ADDRESS = rf"""(?x)
    (?: (?i:flat|apt\.?|apartment|unit)[ ]\w{{1,4}},?[ ] )? {_HOUSE_FIRST}
    (?: ,?[ ] (?:{_NO_NAME}{_NAME}[ ]){{1,4}}
              (?i:street|st|road|rd|avenue|ave|lane|ln|boulevard|blvd|terrace|crescent|parkway|highway)
      | [ ] (?:{_NO_NAME}{_NAME}[ ]){{1,4}} (?<!(?i:great|good|nice|best|hard|wheel)[ ])
        (?=\p{{Lu}}) (?i:drive|dr|close|court|ct|way|place|gardens|grove|circle|square|mews)
      | [ ] (?:{_NO_NAME}\p{{L}}{{2,24}}[ ]){{1,2}} (?:street|st|road|rd|avenue|ave|lane|blvd|crescent) ) \b
    (?: [ ][NS][EW]\b )? (?: \.?,?[ ] (?: (?i:apt\.?|apartment|unit|suite)[ ]\#? | \# ) \d\w{{0,4}} )?
  # French, Spanish, Portuguese and Italian
  | {_HOUSE_FIRST} (?:[ ]bis)? ,?[ ] (?i:rue|avenue|boulevard|chaussée|allée|impasse|chemin|quai) [ ]
    (?: {_PARTICLES}{{1,2}} \p{{L}}[\w-]{{1,24}} | {_NAME} ) (?:[ ]{_NAME}){{0,2}}
  | \b (?: (?i:rue|chaussée|calle|avenida|rua|viale) | Avenue | Boulevard | Via | Piazza ) [ ]
    {_PARTICLES}{{0,2}} {_NAME} (?:[ ]{_NAME}){{0,2}} ,?[ ] {_HOUSE_LAST}
  # Dutch, German and Scandinavian
  | \b (?: \p{{L}}[\w-]{{2,30}} (?:straat|steenweg|gracht|straße|strasse|str\.|gasse|gatan|vej)
         | \p{{Lu}}[\w-]{{2,30}} (?:laan|plein|weg|platz|allee|[ ]Stra(?:ß|ss)e|[ ]Str\.) ) [ ] {_HOUSE_LAST}
  # Indonesian
  | \b (?i: (?:jl|jln|jalan|gg)\b\.?[ ]? (?:[\w.]{{1,24}}[ ]){{1,4}} no\.?[ ]? ) {_HOUSE_LAST}
  | \b (?: Jl\.? | Jln\.? | Jalan ) (?:[ ]{_NAME}){{1,4}} [ ] {_HOUSE_LAST}
  | \b (?i: rt\.?[ ]?\d{{1,3}} [ /,]{{1,3}} rw\.?[ ]?\d{{1,3}} )
  # Korean, Chinese and Japanese
  | (?<=[시구군][ ]) \p{{Hangul}}{{1,12}}[로길] [ ]? (?:\d{{1,3}}번?길[ ]?)? \d[\d-]{{0,6}}+ (?![번분일시개원년])
  | \d{{1,4}}동[ ]?\d{{1,4}}호 | \p{{Han}}{{2,6}}[路街道]\d{{1,4}}[号號]
  | \p{{Han}}{{1,6}}\d{{1,2}}丁目[\d番号-]{{1,10}}
  # A post box, a British postcode, and a state with its ZIP code
  | \b (?i: p\.?[ ]?o\.?[ ]box[ ]\d{{1,6}} )
  | \b (?i: [a-pr-uwyz][a-hk-y]?\d[a-z\d]?[ ]\d(?!st|nd|rd|th|hr|[gt]b)[abd-hjlnp-uw-z]{{2}} ) \b
  | (?<=,[ ]) [A-Z]{{2}}[ ]\d{{5}}(?:-\d{{4}})? \b"""

_ACCOUNT = r"""(?x)
    \b [A-Z]{2}\d\d (?:[ ]?[A-Z]{4})? (?:[ ]?\d{4}){2,7} (?:[ ]?\d{1,3})? \b  # an IBAN
  | (?<![A-Za-z\d]) [A-Za-z]{1,4} \d{7,}+ (?:-\d{1,4})?
  | (?:[*xX•]{4}[ -]?){1,3} \d{4} \b
  | (?i: \b(?:card|visa|mastercard|amex|account)[ ](?:\w{1,8}[ ])?end(?:ing|s)[ ](?:in|with)?[ \#]{0,3} \K \d{4} \b
       | \b(?:account|acct|policy|member|membership|customer)[ ]?(?:number|no\.?|id|\#)(?:[ ]is|[ ]was)?[ :\#]{0,3}
         \K [a-z]{0,4} \d[\d-]{3,30}\d )"""

_DASH = r"[-\u2010-\u2013]"
_GAP = rf"[ \xa0]?{_DASH}[ \xa0]?|[ \xa0]{{1,2}}|[./]| ?\(\d{{1,4}}\) ?"
_DIGITS = rf"(?<!\d|\d[.,:])\+?(?:\(\+?\d{{1,4}}\)(?:{_GAP})?)?\d+(?:(?:{_GAP})\d+){{0,12}}"
_DAY, _YEAR = r"[0-3]?\d", r"(?:19|20)\d\d"
_DATE = (
    rf"(?<![\d+])(?:{_YEAR}([-./]){_DAY}\1{_DAY}|(?<!\d[-.]){_DAY}([-./]){_DAY}\2{_YEAR}|{_DAY}/{_DAY}(?:/\d\d)?)(?!\d)"
)
_AMOUNT = r"\d+\.\d+(?:\D+\d+\.\d\d)*|[1-9]\d{0,2}(?:(?:\.\d{3})+|(?:\s\d{3})*\s000|\d?000+)"
_VERSION = r"(?!0\d|1\.\d{3}\.)(?:\d+\.)*\d\d?(?:\.\d+)+"
_UNIT_AFTER = r"(?i)[ ]?(?:[%$€£원円元]|,\d|(?:dollars?|euros?|eur|usd|pounds|rupiah|won|points|miles)\b)"
# (?r) matches backwards, from where the number begins.
_UNIT_BEFORE = r"(?ri)(?:[$€£¥₩]|\b(?:rp|idr|usd|eur|rs|v|version|versi|build))\.?[ ]?"
_NAMED_BEFORE = (
    r"(?ri)(?:\b(?:phone|tel|tél|téléphone|call|mobile|cell|fax|whatsapp|wa|hp|telp|account|acct|sort code|compte"
    r"|rekening|rek|konto|cuenta)|전화|계좌)(?:\W{1,3}(?:me|on|at|is|number|no|nr|n°|numéro|nummer)){0,3}\W{0,3}"
)


def masked(text: str, within: str = "") -> str:
    """Return the text with "[number]", "[e-mail]" or "[address]" in each detail's place.

    A passage may begin or end in the middle of a detail, so give the text that it was cut from as `within`.
    """
    if (at := within.find(text)) < 0:
        within, at = text, 0
    start = min(at, _LONGEST_DETAIL)
    around = within[at - start : at + len(text) + _LONGEST_DETAIL]
    end, shown = start + len(text), ""
    for first, last, kind in sorted(_details(around)):
        if first < end and last > start:
            if first >= start or not shown:  # or else it overlaps the one before
                shown += f"{around[start:first]}[{kind}]"
            start = last
    return shown + around[start:end]


def names_a_person(text: str) -> bool:
    """Only common given names and titles are known."""
    return any(word in _people() or word.lower() in _people() for word in _compiled(r"\p{L}+").findall(text))


@cache
def _people() -> frozenset[str]:
    return frozenset(" ".join(read_list("people").values()).split())


def _details(text: str) -> Iterator[tuple[int, int, str]]:
    if any(map(text.lower().__contains__, ("@", " at ", "at)", "at]"))):
        yield from ((*found.span(), "e-mail") for found in _compiled(_EMAIL).finditer(text))
    if _compiled(r"\d").search(text):
        yield from ((*found.span(), "address") for found in _compiled(_ADDRESS).finditer(text))
        undated = _compiled(_DATE).sub(lambda date: "_" * len(date[0]), text)
        yield from ((*found.span(), "number") for found in _compiled(_DIGITS).finditer(undated) if _is_private(found))
        yield from ((*found.span(), "number") for found in _compiled(_ACCOUNT).finditer(text))


def _is_private(found: regex.Match[str]) -> bool:
    """Tell a phone, card or account number from an amount, a version, a range or a list of small numbers."""
    number, text, groups = found[0], found.string, _compiled(r"\d+").findall(found[0])
    lengths = list(map(len, groups))
    if (digits := sum(lengths)) < 6 or _compiled(_UNIT_BEFORE).match(text, 0, found.start()):
        return False
    if digits < 10 and _compiled(_UNIT_AFTER).match(text, found.end()):
        return False
    if number[0] == "0" and lengths[0] > 1 and digits >= 9 and max(lengths) > 2:  # no amount or version begins so
        return True
    if lengths == [3, 7]:  # an area code and the rest, even with a dot between them
        return True
    if _compiled(f"{_AMOUNT}|{_VERSION}").fullmatch(number) or _is_range(groups):
        return False
    if number[0] == "+" or _compiled(_NAMED_BEFORE).match(text, 0, found.start()):
        return True
    if all(len(group) <= 2 or _compiled(_YEAR).fullmatch(group) for group in groups):
        return number[0] == "0" and lengths == [2] * 5  # as France writes them
    return max(lengths) >= 7 or digits >= 9 or bool(_compiled(rf"\d{{3,4}}{_DASH}\d{{4}}").fullmatch(number))


def _is_range(groups: list[str]) -> bool:
    """Its ends are round, as in "800-1000" and "0630-0900", or close, as in "2022-2023"."""
    if len(groups) != 2 or max(map(len, groups)) > (4 if groups[0][0] == "0" else 6):
        return False
    low, high = map(int, groups)
    return 0 < high - low < 100 or low % 10 == high % 50 == 0
