"""What the demo adds to the simulated market: an outage, and a subject that is new."""

import random
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import permutations
from typing import Any

from brandtide.simulation import QUALITY, simulate_review, simulate_reviews

OUTAGE_BRAND = "Foamstone"  # its stars are low already, so only a surge can tell
NEW_SUBJECT_BRAND = "Brewlark"

_COMPLAINTS = 21
_OUTAGE = (
    "The app is down.",
    "The app on my phone crashes.",
    "The timer in the app is broken.",
    "The app forgot my schedule this morning.",
    "The app freezes at the login.",
    "The wifi connection will not sync.",
)
_SOLD, _SHARE = 230, 0.08  # a sale brings more reviews: 8% of an ordinary month's are too few to tell from chance
_THINGS = "The subscription", "The monthly subscription", "The subscription fee", "My subscription"
_REMARKS = "is awful", "is awful value", "has me disappointed", "is a thing that I hate", "is awful to cancel"


def demo_reviews(today: date) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Return the past, and the reviews since the last closed month began. That month has the fault and both events."""
    chance, reviews = random.Random(2), simulate_reviews(today, per_month=80, faulty_months=1)
    month = (today.replace(day=1) - timedelta(days=1)).replace(day=1)
    added = [*_outage(chance, month.replace(day=18)), *_sale(chance, month, {each["text"] for each in reviews})]
    reviews += ({"id": f"simulated-event-{at}", "source": "simulated"} | each for at, each in enumerate(added))
    own = [each for each in reviews if (each["brand"], each["posted_at"][:7]) == (NEW_SUBJECT_BRAND, f"{month:%Y-%m}")]
    # It is added to reviews that are there already, so that their stars stay as they were.
    for review in chance.sample(own, round(_SHARE * len(own))):
        review["text"] += f" {chance.choice(_THINGS)} {chance.choice(_REMARKS)}."
    first = month.isoformat()
    return [each for each in reviews if each["posted_at"] < first], [
        each for each in reviews if each["posted_at"] >= first
    ]


def _outage(chance: random.Random, day: date) -> Iterator[dict[str, Any]]:
    for sentences in chance.sample(list(permutations(_OUTAGE, 2)), _COMPLAINTS):
        rating = chance.choice((1, 2, 2))
        yield {"brand": OUTAGE_BRAND, "posted_at": day.isoformat(), "rating": rating, "text": " ".join(sentences)}


def _sale(chance: random.Random, month: date, written: set[str]) -> Iterator[dict[str, Any]]:
    wanted = len(written) + _SOLD
    while len(written) < wanted:
        rating, text = simulate_review(chance, NEW_SUBJECT_BRAND, QUALITY[NEW_SUBJECT_BRAND], faulty=False)
        if text not in written:  # it would be taken for a copy
            written.add(text)
            day = month + timedelta(days=chance.randrange(28))
            yield {"brand": NEW_SUBJECT_BRAND, "posted_at": day.isoformat(), "rating": rating, "text": text}
