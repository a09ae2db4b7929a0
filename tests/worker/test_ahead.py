"""Making the next item while the caller works on the last."""

import threading

import pytest

from worker import cores


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(cores, "usable_cores", lambda: 2)


def test_one_item_is_made_ahead_and_no_more():
    made = [threading.Event() for _ in range(3)]
    with cores.ahead((each.set() or at for at, each in enumerate(made)), is_worth_it=True) as items:
        assert next(items) == 0
        assert made[1].wait(10)
    assert not made[2].is_set()


def test_an_error_reaches_the_caller_in_its_turn():
    with cores.ahead((1 / each for each in (1, 0)), is_worth_it=True) as items:
        assert next(items) == 1
        with pytest.raises(ZeroDivisionError):
            next(items)
