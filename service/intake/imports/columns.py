"""How to read a table: its fields' columns, its dates and its numbers. What is left open is refused."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, tzinfo
from itertools import product

from service.base.errors import Invalid
from service.intake.imports import attributes, metrics, names, zones
from service.intake.imports.dates import DateOrder
from service.intake.imports.matching import Matcher, could_be_ratings, holds_verdicts, is_prose
from service.intake.imports.options import FIELDS, ImportOptions
from service.intake.imports.profiles import ColumnProfile, profile_columns
from service.intake.imports.tables import Table
from service.records.scale import Scale

_HEADERS_SHOWN = 30


@dataclass(frozen=True)
class Layout:
    columns: dict[str, list[ColumnProfile]]  # by field; only `text` takes several
    date_order: DateOrder | None
    zones: dict[str, tzinfo]  # by the labels after its times
    zone: tzinfo | None  # of its other times, if not the market's
    has_verdicts: bool  # for ratings
    decimal_marks: dict[str, metrics.DecimalMark]  # by metric's field
    rows: int
    notes: list[str]


def lay_out(table: Table, options: ImportOptions, scale: Scale, zone: tzinfo, *, is_own_export: bool) -> Layout:
    chosen = {field: [_place(table, name) for name in given] for field, given in options.columns.items()}
    for at, header in enumerate(table.headers):
        if header.lower().startswith(metrics.PREFIX):
            chosen.setdefault(metrics.PREFIX + header[len(metrics.PREFIX) :], [at])
        elif header == "metrics" and is_own_export:
            chosen.setdefault(header, [at])
    if is_own_export:  # its languages are nearly all detected ones, which must not turn into posted ones
        chosen.setdefault("language", [])
    dates = {at for at, header in enumerate(table.headers) if names.rank("posted_at", header) is not None}
    numbers = {field: places[0] for field, places in chosen.items() if places and field.startswith(metrics.PREFIX)}
    columns, rows = profile_columns(table, dates.union(chosen.get("posted_at", ())), numbers.values())
    if not rows:
        raise Invalid("it has no rows")
    picked = {field: [columns[at] for at in places] for field, places in chosen.items()}
    # A column may be an attribute as well as a field.
    named = {field: picked.pop(field) for field in chosen if attributes.is_of_attributes(field)}
    matcher = Matcher(columns, picked, scale)
    takes_unasked = attributes.WHOLE not in named
    if matcher.is_native and takes_unasked:
        matcher.found |= attributes.own_columns(columns)
    wanted = [field for field in FIELDS if field not in chosen and field not in options.constants]
    try:
        matcher.match(wanted, trusting=is_own_export)
        found = {field: taken for field, taken in matcher.found.items() if taken and field not in options.constants}
        _check_enough(found, options, columns, matcher.possible_brands())
        unused = [column for column in matcher.unused() if [column] not in named.values()]
        if "text" in wanted:
            _check_the_text(found.get("text", []), columns, unused)
        if options.scale and "rating" in wanted and "rating" not in found:
            _check_for_ratings(unused, scale, table.headers)
        dated, given = found["posted_at"][0], zones.zone_named(options.date_zone or "")
        order = dated.dates.order(options.date_order, (column.dates for column in columns), options.earlier_date_order)
        labels = zones.resolve(dated.dates.labels, given, zone)
        marks = {field: columns[at].marks.mark(options.decimal_mark) for field, at in numbers.items()}
    except Invalid as error:
        mapping = {field: [column.header for column in taken] for field, taken in matcher.found.items()}
        raise Invalid(str(error), headers=table.headers, columns=mapping) from None
    notes = matcher.notes + [f"{label} was read as {meant}." for label, meant in labels.items() if label != str(meant)]
    usual = attributes.usual_columns(unused) if takes_unasked else {}
    found |= {field: taken for field, taken in usual.items() if field not in found}
    found = {field: taken for field, taken in (found | named).items() if taken}
    notes += attributes.doubts(table, found)
    own_zone = UTC if "utc" in names.words_of(dated.header) else given
    if not own_zone and not labels and (label := zones.label_in_header(dated.header)):
        notes.append(f"{dated.header!r} was read in the market's zone. If {label} is another, give --date-zone ZONE.")
    if has_verdicts := "rating" in found and holds_verdicts(found["rating"][0]):
        notes.append(f"{found['rating'][0].header!r} is for or against, read as {scale.high:g} or {scale.low:g}.")
    if options.brand and (several := [column for column in matcher.possible_brands() if column.kinds > 1]):
        notes.append(f"{several[0].header!r} has several values, and all of them count as {options.brand!r}.")
    return Layout(found, order, labels, own_zone, has_verdicts, marks, rows, notes)


def _place(table: Table, name: str) -> int:
    """Find the column that the user means, by its header or by its position from 1."""
    spellings: list[Callable[[str], str]] = [str, names.plain, lambda header: names.plain(names.shown(header))]
    for spell, headers in product(spellings, (table.headers, table.full_headers)):
        places = [at for at, header in enumerate(headers) if spell(header) == spell(name) != ""]
        if len(places) > 1:
            raise Invalid(f"{len(places)} columns are named {name!r}. Give a position instead, such as {places[0] + 1}")
        if places:
            return places[0]
    if name.isdecimal() and len(name) < 10 and 1 <= int(name) <= len(table.headers):
        return int(name) - 1
    raise Invalid(f"it has no column {name!r}. {_listing(table.headers)}", headers=table.headers)


def _check_enough(
    found: dict[str, list[ColumnProfile]],
    options: ImportOptions,
    columns: Sequence[ColumnProfile],
    brands: Sequence[ColumnProfile],
) -> None:
    headers, missing = [column.header for column in columns], []
    if "brand" not in found and "brand" not in options.constants:
        if several := next((column for column in brands if column.kinds > 1), None):
            examples = " and ".join(repr(name[:40]) for name in list(dict.fromkeys(several.sample))[:2])
            advice = f"if {examples} are brands, give {names.as_option('brand', several.place, headers)}"
        else:
            advice = "give --column brand=HEADER, or --brand NAME if all its rows are about one brand"
        missing.append(f"the brand ({advice})")
    if "posted_at" not in found:
        missing.append("the date (give --column posted_at=HEADER)")
    if found.keys().isdisjoint(("rating", "text", "title")):
        prose = next((column for column in columns if column.mostly(is_prose)), None)
        text = names.as_option("text", prose.place, headers) if prose else "--column text=HEADER"
        missing.append(f"a rating or a text (give --column rating=HEADER or {text})")
    if missing:
        advice = "" if found else ". If that is no header but a review, give positions, as in --column text=3"
        raise Invalid(f"it has no column for {', nor for '.join(missing)}. {_listing(headers)}{advice}")


def _check_the_text(
    taken: Sequence[ColumnProfile], columns: Sequence[ColumnProfile], unused: Sequence[ColumnProfile]
) -> None:
    """Without a column by a sure name for the text, no other that holds sentences may be passed over."""
    sure = any((names.known_as(column.header) or ("",))[0] in ("text", "pros", "cons") for column in columns)
    # "Why did you give that answer?" is no reply of the brand's.
    unclaimed = (c for c in unused if names.is_a_question(c.header) or not names.is_about_something_else(c.header))
    if not sure and (prose := next((column for column in unclaimed if column.mostly(is_prose)), None)):
        headers = [column.header for column in columns]
        rival = f", as {names.shown(taken[0].header)!r} does" if taken else ""
        raise Invalid(
            f"it has no column by a known name for the text, but {_label(prose.place, headers)} holds sentences"
            f"{rival}. If reviewers wrote them, give {names.as_option('text', prose.place, headers)}. If not, give "
            + (names.as_option("text", taken[0].place, headers) if taken else "--column text= to store no text")
        )


def _check_for_ratings(unused: Sequence[ColumnProfile], scale: Scale, headers: Sequence[str]) -> None:
    """Whoever gives a scale expects ratings."""
    if likely := next((column for column in unused if could_be_ratings(column, scale)), None):
        raise Invalid(
            f"it has no column by a known name for the rating, but {_label(likely.place, headers)} holds numbers "
            f"on the scale {scale}. If they are ratings, give {names.as_option('rating', likely.place, headers)}. "
            "If not, give --column rating= to store none"
        )


def _listing(headers: Sequence[str]) -> str:
    labels = [_label(at, headers) for at in range(len(headers))[:_HEADERS_SHOWN]]
    more = len(headers) - len(labels)
    return f"Its columns are {', '.join(labels)}" + f" and {more} more" * bool(more)


def _label(at: int, headers: Sequence[str]) -> str:
    """Name a column so that the user can name it back."""
    shown = names.shown(headers[at])
    return (
        repr(shown) if shown and list(map(names.shown, headers)).count(shown) == 1 else f"{shown!r} (column {at + 1})"
    )
