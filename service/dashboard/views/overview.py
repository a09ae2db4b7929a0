from fastapi import Response

from service.dashboard.briefing import chosen_subject, history, line_link, scores_with_alerts
from service.dashboard.charts import rank_chart
from service.dashboard.choice import Asked, Choice
from service.dashboard.market_view import viewing
from service.dashboard.pages import page_router
from service.dashboard.visits import Reader
from service.results.brief.writing import brief_on

router = page_router("/markets/{market}")


@router.get("")
def show_overview(market: str, asked: Asked, visit: Reader) -> Response:
    with viewing(visit, market) as view:
        if not (subject := chosen_subject(view, asked)):
            return view.render_empty()
        asked.brand = subject.brand
        choice = Choice.of(view, asked, slices=36, brands=5)
        rows, compared = history(view, choice), subject.compared
        return view.render(
            "overview",
            choice=choice,
            brief=brief_on(subject, ("standing", "news", "priorities")),
            line_link=line_link,
            places=[place for place in subject.places if not compared or place.ranking.brand in compared],
            fairness=subject.fairness,
            history=rows,
            scores=scores_with_alerts(view, choice, rows),
            ranks=rank_chart(view, choice, rows),
        )
