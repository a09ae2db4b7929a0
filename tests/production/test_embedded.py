"""`brandtide serve` alone, on SQLite. `test_faults.py` runs the same on Postgres, Redis and Celery."""

import pytest

from tests.production.live_market import assert_a_bad_release_is_told, assert_ones_own_apps_are_read
from tests.production.stack import Stack

pytestmark = pytest.mark.slow


def test_three_feeds_and_a_bad_release_end_in_a_webhook_that_names_the_topic_and_the_version(tmp_path):
    with Stack(tmp_path, database_url=None, broker_url=None) as stack:
        stack.start("api")
        assert_a_bad_release_is_told(stack)


def test_ones_own_apps_are_read_from_both_stores(tmp_path):
    with Stack(tmp_path, database_url=None, broker_url=None) as stack:
        stack.start("api")
        assert_ones_own_apps_are_read(stack)
