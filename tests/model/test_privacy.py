import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.text.privacy import masked

NUMBERS = """
    (415) 555-0132 | 415.555.0132 | 1.800.555.0132 | 555-0132 | 4155550132 | +1 (809) 555 01 32 | +44 (0)20 7946 0958
    07700 900123 | 020 7946 0958 | 06 12 34 56 78 | 06.12.34.56.78 | 02/6790132 | 612 345 678 | 0812-3456-7890
    010-1234-5678 | 1588-2323 | 4111 1111 1111 1111 | 4111-1111-1111-1111 | 3782 822463 10005 | 4111.1111.1111.1111
    XXXX-XXXX-XXXX-4731 | GB29 NWBK 6016 1331 9268 19 | BE68 5390 0754 7034 | DE89370400440532013000 | a7010198
    0475.12.34.56 | 02.679.90.00 | 07700.900123 | 415.5550132
    123-45-6789 | 415\u2013555\u20130132 | \uff14\uff11\uff15\uff15\uff15\uff15\uff10\uff11\uff13\uff12"""
EMAILS = """
    a.b+c@example.co.uk | ab_c @example.com | abc@ example.org | abc (at) example.com | abc at example dot com
    abc12 at Gmail.com"""
ADDRESSES = """
    221B Baker Street | 12 baker street | 1600 Pennsylvania Avenue NW | 350 5th Ave, Apt 4B | Flat 2, 9 Moffat Close
    530 N. Point St | 742 Evergreen Terrace | SW1A 1AA | se13 6tr | PO Box 118 | 12 rue de la Paix | rue de la Loi 16
    Calle Mayor, 5 | Via Roma 10 | Kerkstraat 12 | Hauptstraße 5a | Berliner Str. 7 | Jl. Jend. Sudirman No. 5
    RT 03/RW 05 | 12 main st | 12 Great Portland Street | 42 OAK DRIVE
    101동 1203호 | 南京路88号"""
ORDINARY = """
    $1,299.99 | $1550-1600 | 6000-8000$ | 1.000.000 | 1 250 000 000 | Rp 1275500 | 1275500원 | 15000000 | 14000.00
    250.00 - 400.00 | 99.99999999% | 08/20/2021 | 2020-04-09 | 08-17-2007 | 24.10.2020 | 02/28/08-03/06/08
    17.07.07 - 01.08.07 | April 19-26 2007 | 2022-2023 | 2004/2003/2002 | 0630-0900 | 19.45-20.15 | 2021-02-12 10:30:15
    5.10.2 | 120.0.6099.129 | 8.10.12.1234 | build 20240117 | 800-1000 people | rooms 2207-2208 | 5 10 15 20 25 30
    flight 2707 2/21/2015 | a 20 Minute Drive | 2 blocks from Market Street | Pier 39, Union Square | a 3 week road trip
    a 5 Great Place | a 2 TB HARD DRIVE | 5 STARS ALL THE WAY
    $25 each way | booked at Hotels.com | ate @ barn.On top | PS5 2nd hand | jalan jam 06.04 | 시장가로 3번"""


def each_of(examples):
    return [example.strip() for line in examples.strip().splitlines() for example in line.split("|")]


DETAILS = [
    (detail, kind)
    for kind, examples in {"number": NUMBERS, "e-mail": EMAILS, "address": ADDRESSES}.items()
    for detail in each_of(examples)
]


@pytest.mark.parametrize(("detail", "kind"), DETAILS)
def test_a_private_detail_is_masked_whole(detail, kind):
    assert masked(f"They lost it: {detail}, and never replied.") == f"They lost it: [{kind}], and never replied."


@pytest.mark.parametrize("text", each_of(ORDINARY))
def test_prices_dates_versions_and_ordinary_numbers_stay(text):
    assert masked(f"It was {text}, sadly.") == f"It was {text}, sadly."


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("my card ending in 4731 was charged $45.99", "my card ending in [number] was charged $45.99"),
        ("Policy number is 56807.", "Policy number is [number]."),
        ("sort code 20-45-67", "sort code [number]"),
        ("Phone 552 1425", "Phone [number]"),
        ("on 12/03/2021 415-555-0132 rang", "on 12/03/2021 [number] rang"),
        ("강남구 테헤란로 152 에서", "강남구 [address] 에서"),
    ],
)
def test_the_words_around_a_detail_tell_what_it_is(text, shown):
    assert masked(text) == shown


@given(st.sampled_from(DETAILS), st.integers(0, 400), st.data())
def test_a_passage_that_is_cut_inside_a_detail_shows_none_of_it(example, padding, data):
    (detail, kind), before = example, "so " * padding + "it went to: "
    cut = data.draw(st.integers(1, len(detail) - 1))
    whole = f"{before}{detail}, sadly"
    assert masked(before + detail[:cut], whole) == f"{before}[{kind}]"
    assert masked(f"{detail[cut:]}, sadly", whole) == f"[{kind}], sadly"


def test_a_passage_keeps_nothing_of_the_details_around_it():
    assert masked("It leaks.", "Call 415-555-0132. It leaks. I am at 12 Elm Street.") == "It leaks."
