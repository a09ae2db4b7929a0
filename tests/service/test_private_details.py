import json
import re
from datetime import timedelta

import pytest
from sqlalchemy import select

from service.readings.topics import Topic
from service.records.alerts import Alert
from tests.harness import simulated
from tests.internet import URL

DETAILS = " (ring 415-555-0132 about card 4111 1111 1111 1111 or account a7010198 at 12 Elm Street)"
PRIVATE = re.compile(r"555-0132|1111 1111|a7010198|12 Elm", re.IGNORECASE)


def signed(review):
    """Put the details into every sentence about a lid, so that they are as likely a topic as the lids."""
    text = re.sub(r"\b(lid|carafe)\b[^.]*", r"\g<0>, ring 415-555-0132", review["text"])  # beside the fault itself
    return review | {"text": re.sub(r"\blids?\b", rf"\g<0>{DETAILS}", text)}


@pytest.mark.slow
def test_only_the_reviews_themselves_show_private_details(embedded):
    market = embedded.market()
    market.post(list(map(signed, simulated(last="2026-04", per_month=70))))
    for form in ("json", "slack", "teams"):
        market.ok("POST", "/webhooks", {"url": URL, "format": form, "digest": {"brand": "Cinderpot"}})
    embedded.work()
    for number in (1, 2, 3):
        market.ok("POST", f"/webhooks/{number}/digest")
    embedded.work(timedelta(minutes=1))
    embedded.deliver()

    def shown(tail):
        return market.call("GET", tail, brand="Cinderpot").raise_for_status().text

    quoting = [shown(tail) for tail in ("/alerts", "/drivers", "/priorities", "/brief", "/exports/priorities.csv")]
    quoting += [request.content.decode() for request in embedded.internet.requests]
    quoting.append(json.dumps(market.ok("POST", "/topics/preview", {"phrases": ["lid"]})))
    assert len(quoting) >= 9
    assert [text for text in quoting if "[number" not in text] == []
    others = map(shown, ("/topics", "/topics/settings", "/terms", "/heat-map", "/exports/topics.csv"))
    assert not PRIVATE.findall(" ".join([*quoting, *others]))
    assert DETAILS in shown("/reviews")
    assert DETAILS in shown("/exports/reviews.csv")

    with embedded.db.write() as session:  # as a model could that took such a word for a term
        for topic in session.scalars(select(Topic)):
            topic.automatic_name = "Account a7010198"
        for alert in session.scalars(select(Alert)):
            alert.drivers = [driver | {"words": ["a7010198"]} for driver in alert.drivers]
    assert "Account [number]" in shown("/alerts")
    assert not PRIVATE.findall(shown("/alerts"))
