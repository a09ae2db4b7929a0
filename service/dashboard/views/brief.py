from fastapi import Response

from service.dashboard.briefing import chosen_subject, history, line_link, scores_with_alerts
from service.dashboard.choice import Asked, Choice
from service.dashboard.market_view import viewing
from service.dashboard.pages import page_router
from service.dashboard.visits import Reader
from service.results.brief.writing import brief_on

router = page_router("/markets/{market}")


@router.get("/brief")
def show_brief(market: str, asked: Asked, visit: Reader) -> Response:
    with viewing(visit, market) as view:
        if not (subject := chosen_subject(view, asked)):
            return view.render_empty()
        asked.brand = subject.brand
        choice = Choice.of(view, asked, slices=24, brands=4)
        scores = scores_with_alerts(view, choice, history(view, choice))
        return view.render("brief", choice=choice, brief=brief_on(subject), line_link=line_link, scores=scores)
