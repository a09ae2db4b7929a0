"""Problems: what is wrong, counted and ranked."""

from service.admin.topic_editing import _label_again as label_again
from service.readings.topics import add_topic
from service.records.markets import lock_market
from tests.harness import review, simulated


def plant(market, name, *terms, **columns):
    """Add a problem as the finder would, so that a test does not depend on what it finds."""
    with market.product.db.write() as session:
        problem = add_topic(session, found := lock_market(session, "m"))
        given = {"kind": "complaint", "automatic_name": name, "rules": [[term] for term in terms]}
        for column, value in (given | columns).items():
            setattr(problem, column, value)
        label_again(session, found, [problem], market.product.now)
        problem_id = problem.id
    market.product.work()
    return problem_id


def listed(market, **query):
    return {row["id"] for row in market.items("/reviews", **query)}


def test_a_problem_labels_its_passages_and_takes_nothing_from_the_topics(product):
    market = product.market(warm_up=500).load([*simulated(), review(id=1, rating=1, text="Awful, it went rusty.")])
    tails = "/topics", "/topics/settings", "/heat-map"
    before = [market.items(tail) for tail in tails], listed(market, topic=0), listed(market, verdict="complaint")
    rust, _ = plant(market, "It rusts", "rusty"), plant(market, "The lid leaks", "dribble")
    after = [market.items(tail) for tail in tails], listed(market, topic=0), listed(market, verdict="complaint")
    assert after == before
    [found] = market.items("/reviews", problem=rust)
    assert (found["id"], found["problems"], found["passages"][-1]["problems"]) == ("1", [rust], [rust])
    assert listed(market, problem=0) == {row["id"] for row in market.items("/reviews") if not row["problems"]}
    assert market.call("GET", "/reviews", topic=rust).status_code == 404
