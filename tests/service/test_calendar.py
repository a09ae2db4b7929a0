from datetime import UTC, date, datetime
from typing import get_args
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.base.errors import Invalid
from service.records.calendar import Calendar, SliceLength

ZONES = ["UTC", "America/Los_Angeles", "America/Sao_Paulo", "Asia/Kathmandu", "Pacific/Kiritimati"]


@given(st.sampled_from(get_args(SliceLength)), st.sampled_from(ZONES), st.integers(631_152_000, 2_000_000_000))
def test_slices_tile_time_and_their_labels_lead_back_to_them(length, zone, seconds):
    calendar, moment = Calendar(length, ZoneInfo(zone)), datetime.fromtimestamp(seconds, UTC)
    start = calendar.slice_at(moment)
    assert calendar.starts_at(start) <= moment < calendar.ends_at(start)
    assert calendar.before(calendar.after(start)) == start
    assert calendar.parse(calendar.label(start)) == start


@pytest.mark.parametrize(
    ("length", "label"),
    [("year", "2026"), ("quarter", "2026-Q2"), ("month", "2026-04"), ("week", "2026-W14"), ("day", "2026-04-03")],
)
def test_labels(length, label):
    calendar = Calendar(length, ZoneInfo("UTC"))
    assert calendar.label(calendar.parse("2026-04-03")) == label


@pytest.mark.parametrize(
    "label", ["2026", "2026-Q1", "2026-13", "2026-00", "2026-00-05", "2026-W99", "2026-02-30", "9999-12", ""]
)
def test_a_label_of_another_kind_is_refused_with_an_example(label):
    with pytest.raises(Invalid, match=r"is not a month\. Write one like 2026-04"):
        Calendar("month", ZoneInfo("UTC")).parse(label)


def test_a_slice_closes_at_midnight_in_its_own_zone():
    calendar = Calendar("month", ZoneInfo("Asia/Jakarta"))
    assert calendar.is_open(date(2026, 3, 1), datetime(2026, 3, 31, 16, 59, tzinfo=UTC))
    assert not calendar.is_open(date(2026, 3, 1), datetime(2026, 3, 31, 17, 0, tzinfo=UTC))
