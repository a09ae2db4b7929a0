"""The ways in which files spell dates, ratings and whole tables."""

import csv
import io
from datetime import UTC, date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from service.base.errors import Invalid
from service.intake.imports.dates import read_date
from service.intake.imports.files import File
from service.intake.imports.formats import read_tables
from service.intake.imports.options import ImportOptions
from service.intake.imports.parsing import RowParser
from service.intake.imports.ratings import read_rating
from service.records.scale import Scale


@pytest.mark.parametrize(
    "cell",
    [
        *("2026-04-03", "20260403", "2026/4/3", "2026年4月3日", "3/4/26", "03-04-2026", "3. 4. 2026", "46115"),
        *("3-Apr-26", "April 3rd, 2026", "Friday, 3 April 2026", "Reviewed in Canada on April 3, 2026", "03Apr2026"),
        *(
            "3/4/26 10h30 am",
            "3 avril 2026",
            "Rezension aus Deutschland vom 3. April 2026",
            "3 de abril de 2026",
            "3 апреля 2026",
        ),
    ],
)
def test_a_day(cell):
    assert read_date(cell, "dmy").isoformat() == "2026-04-03T00:00:00"


@pytest.mark.parametrize(
    "cell",
    [
        *("1775226600", "1775226600000", "2026-04-03T16:30+02:00", "2026-04-03 14:30:00 UTC"),
        *(
            " on 04/03/26 07:30 AM (PDT)",
            "Fri Apr 03 2026 16:30:00 GMT+0200",
            "Fri, 03 Apr 2026 14:30:00 GMT",
            "14.30 UTC 04/03/2026",
            "2026-04-03 16:30:00 UTC +02:00",
            "2026. 4. 3. 오후 2:30 UTC",
        ),
    ],
)
def test_a_moment(cell):
    assert read_date(cell, "mdy") == datetime(2026, 4, 3, 14, 30, tzinfo=UTC)


@pytest.mark.parametrize("cell", ["03/04/2026 11 PM UTC", "2026/4/3 11pm UTC", "3 avril 2026, 11 p.m. UTC"])
def test_an_hour_without_minutes(cell):
    assert read_date(cell, "dmy") == datetime(2026, 4, 3, 23, tzinfo=UTC)


@pytest.mark.parametrize(
    "cell",
    [
        "2026-04-03T10:00+25:00",
        "a week ago",
        "today",
        "Monday",
        "April 2026",
        "Apr-26",
        "3 April",
        "2026",
        "2026-04",
        "31/02/2026",
        "5",
        "Stayed 2 nights in March 2026",
    ],
)
def test_what_is_not_a_whole_date(cell):
    with pytest.raises(Invalid, match="not a date"):
        read_date(cell, "dmy")


@pytest.mark.parametrize(
    "cell",
    [
        "4",
        "4,0",
        "4/5",
        "4,0 von 5 Sternen",
        "Rated 4 out of 5 stars",
        "4 - Good",
        "★★★★☆",
        "⭐️" * 4,
        "FOUR",
        "Ocena: 4",
        "Very good (4)",
        "4 gut",
        "Overall rating (1-5): 4",
        "星4つ",
        "5つ星のうち4.0",
        "Note.4",
        "4 out of five",
        "Four out of five stars",
    ],
)
def test_four_stars(cell):
    assert read_rating(cell) in [(4, None), (4, 5)]


def test_half_a_star():
    assert [read_rating(cell) for cell in ("★★★★½", "★★½☆☆", "½")] == [(4.5, None), (2.5, 5), (0.5, None)]


@pytest.mark.parametrize(
    "cell", ["good", "4-5", "05-Feb", "Feb-05", "2026-02-05", "7/5", "called 2 times", "Vier von 5"]
)
def test_what_is_not_a_rating(cell):
    with pytest.raises(Invalid, match="not a rating"):
        read_rating(cell)


PIECES = ["lid", "leaks", "café", "über", "€5", "it's", '"snug"', '5"', ",", ";", "|", "\n", "\t", "'", "a\\b", "4,5"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=6).map(lambda pieces: " ".join(pieces).strip())
REVIEWS = st.tuples(st.dates(date(2000, 1, 1), date(2026, 1, 1)), st.sampled_from([1, 2.5, 4, 5]), TEXTS)


@pytest.mark.slow
@settings(max_examples=300)
@given(
    reviews=st.lists(REVIEWS, max_size=8),
    order=st.permutations(range(3)),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    newline=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    case=st.sampled_from([str.upper, str.lower, str.title]),
    dates=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%B %d, %Y", "Posted on %d %b %Y"]),
    ratings=st.sampled_from(["{}", "{}/5", "Rated {} out of 5"]),
    above=st.sampled_from([[], [[]], [["Reviews, all brands"]], [["Export", "", ""], ["", "", ""]]]),
)
def test_reviews_written_in_any_dialect_are_read_back(
    reviews, order, separator, quoting, newline, encoding, case, dates, ratings, above
):
    reviews, text = [*reviews, (date(2025, 4, 25), 3, "The last shows the order")], io.StringIO()
    table = [[case("review date"), case("star_rating"), case("review text")]]
    table += [[day.strftime(dates), ratings.format(stars).replace(".", ","), words] for day, stars, words in reviews]
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=newline)
    writer.writerows([*above, *([row[at] for at in order] for row in table), []])

    options = ImportOptions(brand="Acme")
    [read] = read_tables([File.of("a.csv", io.BytesIO(text.getvalue().encode(encoding)))], options, [])
    found = [RowParser(read, options, Scale(1, 5), UTC).fields(row.cells) for row in list(read.rows())]

    assert [(each["posted_at"].date(), each["rating"], each["text"]) for each in found] == reviews
