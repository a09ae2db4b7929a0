"""Simulated reviews that cover chosen days."""

from datetime import date, timedelta

from tests.harness import review


def spread_out(first, days, ratings=(1, 5, 5, 5), text=None, **fields):
    """Return a review with each of `ratings` on each day."""
    dates = (date.fromisoformat(first) + timedelta(days=at) for at in range(days))
    return [
        review(
            id=f"{day}-{at}-{text}", posted_at=str(day), rating=rating, text=text and f"{text} {day:%j}{at}", **fields
        )
        for day in dates
        for at, rating in enumerate(ratings)
    ]
