from argparse import Namespace

from brandtide.ranking_view import tell_state
from brandtide.runtime import from_options, open_database
from brandtide.terminal import figure, show, show_json, show_table
from service.base.settings import Settings
from service.readings.values import rests_on_pretrained, shown_scale
from service.records.attributes import in_words
from service.records.markets import get_market
from service.results.priorities import Priority, PriorityQuery, list_priorities

_QUOTED = 3  # topics


def run(arguments: Namespace, settings: Settings) -> None:
    wanted = from_options(PriorityQuery, **{name: getattr(arguments, name) for name in PriorityQuery.model_fields})
    with open_database(settings) as db, db.read() as session:
        market = get_market(session, arguments.market)
        found, which = list_priorities(session, market, wanted), in_words(wanted.where)
        if arguments.json:
            show_json(found)
        elif not found.has_verdicts:
            show("Complaints cannot be counted until the market has topics, and its passages have verdicts.")
        elif not found.items:
            show(f"No review of {found.brand}{which} complains of a topic in this period.")
        else:
            period = found.slice if found.since == found.slice else f"{found.since} to {found.slice}"
            items, unit = sorted(found.items, key=lambda item: item.cost_low <= 0), shown_scale(session, market).unit
            show_table(
                f"{found.brand}, {period}: complaints in {found.reviews:,} reviews{which}, with costs in {unit}",
                ["Id>", "Topic", "Cost>", "95% interval>", "Complaints>", "Rate>", "Rivals>", "Trend>"],
                map(_row, items),
            )
            measure = "score" if rests_on_pretrained(session, market) else "rating"
            show(f"A cost estimates how much higher the mean {measure} would be without those complaints.")
            show("It is unclear where its interval reaches zero. The trend is the rate less that of the period before.")
            for item in items[:_QUOTED]:
                show("\n".join([f"\n{item.name}", *(f'  "{quote.text}"' for quote in item.quotes)]))
        tell_state(session, market)


def _row(item: Priority) -> list[str]:
    return [
        str(item.topic),
        item.name,
        f"{item.cost:.3f}" if item.cost_low > 0 else "unclear",
        f"{item.cost_low:+.3f} {item.cost_high:+.3f}",
        f"{item.complaints:,}",
        f"{item.complaint_rate:.1%}",
        figure(item.rivals_rate, ".1%"),
        figure(item.trend, "+.1%"),
    ]
