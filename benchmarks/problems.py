"""Time `/problems` on a market of 150 problems, whose tables are filled directly.

A hundredth of the market of `benchmarks.topics` is read as usual, and its rows are copied 99 times. Each review then
gets made-up problems, 1.2 on average. It is built in BRANDTIDE_HOME or BRANDTIDE_DATABASE_URL, unless it is there.
"""

import gc
import os
from argparse import ArgumentParser
from typing import Any

from sqlalchemy import delete, func, insert, literal, select, update
from sqlalchemy.orm import Session

from benchmarks.topics import MARKET, Trial
from brandtide.runtime import open_database
from brandtide.terminal import show_table
from service.base.settings import Settings
from service.readings.fits import Mention, ReviewPassages, live_fit
from service.readings.parses import Parse
from service.readings.topics import Topic, add_topic, served_problems
from service.records.attributes import AttributeEntry
from service.records.markets import Market, find_market, get_market
from service.records.reviews import Review
from service.records.slices import Slice, slices_with_reviews
from service.results.scores.topic_tallies import tally_topics_again

_COPIES, _PROBLEMS, _PRIME = 100, 150, 100_003


def _fill(session: Session, market: Market) -> None:
    found = [each.id for each in served_problems(session, market)]
    session.execute(delete(Mention).where(Mention.topic_id.in_(found)))
    session.execute(delete(Topic).where(Topic.id.in_(found)))
    last: Any = session.scalar(select(func.max(Review.id)))
    tables: list[Any] = [each.__table__ for each in (Review, Parse, ReviewPassages, Mention, AttributeEntry)]
    for table in tables:
        key = table.c.get("review_id", Review.__table__.c.id)
        for copy in range(1, _COPIES):
            changed = {key.name: key + copy * last, "external_id": Review.external_id + f"-{copy}"}
            rows = select(*(changed.get(each.name, each) for each in table.c)).where(key <= last)
            session.execute(insert(table).from_select(table.c, rows))
    session.execute(update(Slice).values(reviews=Slice.reviews * _COPIES))
    problems = [add_topic(session, market) for _ in range(_PROBLEMS)]
    for problem in problems:
        problem.kind, problem.rules = "complaint", [[f"word{problem.id}", f"term{at}"] for at in range(12)]
    fit: Any = live_fit(session, market, "topics")
    for turn in range(3):  # each has a third of the problems, of which the first are the commonest
        chance, each_has = Review.id * (7919 + 1000 * turn) % _PRIME, _PROBLEMS // 3
        topic = problems[turn * each_has].id + chance * chance * each_has // _PRIME**2
        figures = {"share": 1, "polarity": -0.5, "blame": 1, "credit": 0, "place": 0, "is_request": False}
        columns = {"review_id": Review.id, "topic_id": topic, "slice": Review.slice, "quote_score": chance % 997 / 997}
        columns |= {name: literal(value) for name, value in (figures | {"fit_id": fit.id}).items()}
        reported = select(*columns.values()).where(chance % 5 < 2, ~Review.is_copy)
        session.execute(insert(Mention).from_select(list(columns), reported))
    for start in slices_with_reviews(session, market):
        tally_topics_again(session, market, {start: None}).write(session.connection(), keep=bool)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--reviews", type=int, default=1_000_000)
    size, settings = parser.parse_args().reviews, Settings.from_environment(os.environ)
    with open_database(settings) as db:
        with db.read() as session:
            trial, is_new = Trial(db, settings), find_market(session, MARKET) is None
        if is_new:
            trial.build(size // _COPIES)
            with db.write() as session:
                _fill(session, get_market(session, MARKET))
        with db.read() as session:
            market = get_market(session, MARKET)
            one, since = served_problems(session, market)[0].id, slices_with_reviews(session, market)[0].isoformat()[:7]
        gc.freeze()  # as `brandtide serve` does
        largest = {"brand": "Brand 0"}
        lists = largest, {"brand": "Brand 50"}, largest | {"since": since}, {}, largest | {"where": "country:US"}
        asked = [*(("problems", query) for query in lists), (f"problems/{one}", largest), ("priorities", largest)]
        show_table("A simulated market", ["Request", "p95, ms>", "Of CPU>"], [trial.timed(*each) for each in asked])


if __name__ == "__main__":
    main()
