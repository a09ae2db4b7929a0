"""Make a release's sample database from simulated reviews, and note what the release answered.

Run it with a checkout of that release on PYTHONPATH, as `python tests/releases/make.py tests/releases/COMMIT`.
"""

import gzip
import json
import sys
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from brandtide.runtime import open_database
from service.base.keys import create_key
from service.base.settings import Settings
from tests.harness import NOW, Product, analysable, monthly, review, simulated, stars
from tests.internet import URL, reply
from tests.stand_ins import LINKS, entries, poll, standing_in_for

LISTS = ["/brands", "/reviews", "/scores", "/rankings", "/alerts", "/webhooks", "/tags/marks", "/topics", "/heat-map"]
CURATED_LISTS = ["/brands", "/reviews", "/scores", "/imports", "/feeds"]
BOILERPLATE = "[This review was collected as part of a promotion.] "
# Each is posted twice, and the passage that holds the word is corrected in one of the two.
CORRECTIONS = {
    "plain": ("Mould everywhere.", "Mould", False),
    "marked-up": ("It came fast.<br>No caf&eacute; has such\N{NO-BREAK SPACE}mould! I like it.", "mould", False),
    "turning": ("The motor is quiet but it smells so musty. I like it.", "musty", True),
}


def curate(product):
    """Make a market with what its users have added to the reviews."""
    market = product.market("curated", warm_up=300)
    market.load(
        [
            row | {"text": BOILERPLATE * (at % 4 == 0) + row["text"], "attributes": {"country": ("DE", "US")[at % 2]}}
            for at, row in enumerate(simulated(first="2026-04"))
        ]
        + [
            review(id=f"{name}{twin}", title="A note", text=text + ending)
            for name, (text, *_) in CORRECTIONS.items()
            for twin, ending in (("", ""), ("-twin", " That is all."))
        ]
    )
    topic = market.ok("POST", "/topics", {"name": "Hygiene", "phrases": ["mould"]})["id"]
    product.work()
    passages = {row["id"]: row["passages"] for row in market.items("/reviews", brand="Acme")}
    for name, (_, word, belongs) in CORRECTIONS.items():
        [place] = [at for at, passage in enumerate(passages[name]) if word in passage["text"]]
        market.ok("POST", f"/topics/{topic}/corrections", {"review": name, "passage": place, "belongs": belongs})

    market.load([review(id="edited", brand="Filed", rating=2, text="These are the edited words.")])
    market.imported(
        [review(id=name, brand="Filed", text=f"These are the {name} words.") for name in ("edited", "added")]
    )
    with standing_in_for(product) as services:
        services.add("app_store", entries(5, NOW - timedelta(days=30), text="The app crashes."))
        market.ok("POST", "/feeds", {"kind": "app_store", "brand": "Fed", **LINKS["app_store"]})
        poll(product)
    product.work()
    lists = {tail: market.items(tail) for tail in CURATED_LISTS}
    in_topic = sorted(row["id"] for row in market.items("/reviews", brand="Acme", topic=topic))
    return {"lists": lists, "attributes": market.get("/attributes"), "topic": topic, "in_topic": in_topic}


def fill(product):
    market = product.market(warm_up=300, topics=7, timezone="Asia/Jakarta", analyses=["tags"])
    secret = market.ok("POST", "/webhooks", {"url": URL})["secret"]
    reviews = list({row["text"]: row for row in analysable()[::2]}.values())
    product.market("pasted").post([review(text="One and the same complaint, which was pasted again and again.")] * 40)
    market.load([row for row in reviews if row not in reviews[5:400:20]] + monthly([4] * 5 + [24], of=40))
    assert product.wait(minutes=1)  # Acme's fall has been told
    market.load([*reviews[5:400:20], review(brand="Aurelio Ltd", text="The lid leaks.")])
    market.ok("POST", "/brands/Aurelio/aliases", {"alias": "Aurelio Ltd"})
    market.ok("PATCH", f"/topics/{market.topic_with('lid')['id']}", {"name": "Lid"})
    market.ok("POST", "/tags/marks", {"phrase": "nice lid", "mark": "generic"})

    product.internet.answer = lambda _: reply(503)
    market.load(monthly([4] * 6, of=40, brand="Pending") + stars("2026-07", 30, of=40, brand="Pending"))
    assert product.wait(minutes=1)  # and another waits for its second attempt
    product.work(timedelta(minutes=10))
    with product.db.write() as session:
        _, key = create_key(session, "kept", ["read"], NOW)
    lists = {tail: market.items(tail) for tail in [*LISTS, "/webhooks/1/deliveries"]}
    return {"now": product.now.isoformat(), "key": key, "secret": secret, "market": market.get(), "lists": lists}


if __name__ == "__main__":
    with TemporaryDirectory() as home:
        with open_database(Settings(home=Path(home))) as db:
            curated = curate(Product(db))
            answers = fill(Product(db)) | {"curated": curated}
        Path(f"{sys.argv[1]}.db.gz").write_bytes(gzip.compress((Path(home) / "brandtide.db").read_bytes()))
    Path(f"{sys.argv[1]}.json.gz").write_bytes(gzip.compress(json.dumps(answers).encode()))
