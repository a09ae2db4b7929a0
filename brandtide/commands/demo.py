from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy.orm import Session

from brandtide.catching_up import catch_up
from brandtide.ranking_view import show_ranking
from brandtide.runtime import now, open_database
from brandtide.serving import listen, serve, url_of
from brandtide.simulated_events import demo_reviews
from brandtide.simulation import FALLING_BRAND
from brandtide.terminal import show, show_table
from brandtide.views import show_alerts, show_problems, words_of
from service.admin.markets import NewMarket, create_market
from service.base.keys import new_secret
from service.base.paging import EVERYTHING
from service.base.settings import Settings
from service.base.sign_ins import sign_in
from service.records.ingest import ingest
from service.records.markets import Market, get_market
from service.results.alerts.listing import list_alerts
from service.results.problems.listing import ProblemQuery
from service.results.topics import TopicView, list_topics

_MARKET = "simulated-coffee-makers"


def run(arguments: Namespace, settings: Settings) -> None:
    with listen("127.0.0.1", arguments.port) as listener, TemporaryDirectory(prefix="brandtide-demo-") as home:
        key = new_secret()
        throwaway = settings.model_copy(
            update={"home": Path(home), "database_url": None, "broker_url": None, "api_key": key}
        )
        with open_database(throwaway) as db:
            past, recent = demo_reviews(now().date())
            show(f"Fitting dBTM to {len(past) + len(recent):,} simulated reviews of made-up brands.\n")
            with db.write() as session:
                create_market(session, NewMarket(name=_MARKET), now())
            for reviews in (past, recent):  # a subject is new only to topics that were found without it
                with db.write() as session:
                    ingest(session, get_market(session, _MARKET), reviews, now())
                catch_up(db, throwaway, _MARKET)
            with db.read() as session:
                market = get_market(session, _MARKET)
                show_ranking(session, market)
                show_alerts("Alerts", list_alerts(session, market, (), None, EVERYTHING, now()).items)
                _show_leading_topic(session, market)
                show_problems(session, market, ProblemQuery(brand=FALLING_BRAND, kind="complaint"), most=5)
            with db.write() as session:
                token = sign_in(session, key, key, now(), by_link=True)
            url = url_of(listener)
            show("This is served until you press Ctrl-C, and then all of it is deleted. Open the dashboard:\n")
            show(f"  {url}/sign-in?link={token}&next=/markets/{_MARKET}\n")
            show(f"Or try the API, whose docs are at {url}/docs:\n")
            show(f"  curl -H 'Authorization: Bearer {key}' {url}/v1/markets/{_MARKET}/rankings\n")
            serve(db, throwaway, listener)


def _show_leading_topic(session: Session, market: Market) -> None:
    last_month = market.calendar.label(market.calendar.before(market.calendar.slice_at(now())))
    views = {
        side: TopicView(polarity=polarity, words=7, brand=FALLING_BRAND)
        for side, polarity in (("Complaint", -1), ("Neutral", 0), ("Praise", 1))
    }
    leading = {side: list_topics(session, market, last_month, view, now())[0] for side, view in views.items()}
    show_table(
        f"What {FALLING_BRAND}'s reviewers talk about most: {leading['Neutral'].name}",
        ["", "Words", "Quote"],
        [[side, words_of(topic), topic.quote or ""] for side, topic in leading.items()],
        spaced=True,
    )
