"""Make a release's sample database from simulated reviews, and note what the release answered.

Run it in a checkout of that release, as `python -m tests.releases.make FOLDER/COMMIT`.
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
from tests.harness import NOW, Product, analysable, monthly, review, stars
from tests.internet import URL, reply

LISTS = ["/brands", "/reviews", "/scores", "/rankings", "/alerts", "/webhooks", "/tags/marks", "/topics", "/heat-map"]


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
            answers = fill(Product(db))
        Path(f"{sys.argv[1]}.db.gz").write_bytes(gzip.compress((Path(home) / "brandtide.db").read_bytes()))
    Path(f"{sys.argv[1]}.json.gz").write_bytes(gzip.compress(json.dumps(answers).encode()))
