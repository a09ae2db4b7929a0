from argparse import Namespace
from collections.abc import Sequence

from brandtide.ranking_view import viewing
from brandtide.runtime import from_options, now
from brandtide.terminal import show, show_json
from brandtide.views import show_alerts
from service.base.paging import EVERYTHING, Page
from service.base.settings import Settings
from service.records.alert_settings import AlertSettings
from service.results.alerts.listing import list_alerts, replay
from service.results.alerts.mix import list_mix_changes
from service.results.alerts.schemas import IncidentOut


def run(arguments: Namespace, settings: Settings) -> None:
    with viewing(arguments, settings) as (session, market):
        brands, kind = arguments.brand or (), arguments.kind
        alerts: Sequence[IncidentOut]
        if arguments.sensitivity or arguments.least_change is not None:
            title = f"Alerts that these settings would have raised in {market.name}"
            found = replay(session, market, from_options(AlertSettings, arguments, brands=arguments.brand), now())
            alerts = [each for each in found if arguments.status in (None, each.status) and kind in (None, each.kind)]
        else:
            title = f"Alerts in {market.name}"
            alerts = list_alerts(session, market, brands, arguments.status, EVERYTHING, now(), kind).items
        if arguments.json:
            show_json(Page(items=list(alerts)))
        else:
            show_alerts(title, alerts)
            for change in list_mix_changes(session, market, brands) if kind in (None, "score") else ():
                show(f"A change of mix: {change.brand}, {change.slice}. {change.detail}")
