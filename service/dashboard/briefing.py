"""What the first page and the Brief share."""

from collections.abc import Sequence

from service.base.paging import EVERYTHING
from service.dashboard.alert_links import alert_link
from service.dashboard.charts import Chart, score_chart
from service.dashboard.choice import Asked, Choice
from service.dashboard.market_view import MarketView
from service.results.alerts.listing import describe_alert, get_alert, list_alerts
from service.results.brief.schemas import BriefChoice, Line
from service.results.brief.subject import Subject
from service.results.brief.writing import subject_of
from service.results.scores.listing import RankingOut, list_rankings


def chosen_subject(view: MarketView, asked: Asked) -> Subject | None:
    choice = BriefChoice(brand=asked.brand, rivals=asked.rival, since=asked.since, slice=asked.slice)
    return subject_of(view.session, view.market, choice, view.now)


def line_link(view: MarketView, line: Line) -> str | None:
    if line.alert:
        alert = get_alert(view.session, view.market, line.alert)
        return alert_link(view, describe_alert(view.session, view.market, alert, view.now))
    return view.link("reviews", **line.reviews) if line.reviews else None


def history(view: MarketView, choice: Choice) -> list[RankingOut]:
    period = view.market.calendar.period(choice.first, choice.last)
    return list_rankings(view.session, view.market, period, EVERYTHING, view.now, brands=choice.shown).items


def scores_with_alerts(view: MarketView, choice: Choice, rows: Sequence[RankingOut]) -> Chart:
    """Only score alerts are marked: the other kinds say nothing of the line."""
    moves = list_alerts(view.session, view.market, choice.shown, None, EVERYTHING, view.now, "score") if rows else None
    return score_chart(view, choice, rows, moves.items if moves else [])
