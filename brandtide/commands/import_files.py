from argparse import Namespace
from contextlib import suppress
from functools import partial

from brandtide.runtime import catch_up, from_options, now, open_database
from brandtide.terminal import progress_bar, show, show_json
from brandtide.views import show_ranking, tell_state
from service.admin.markets import NewMarket, create_market
from service.base.errors import Conflict
from service.base.settings import Settings
from service.intake.imports.files import File
from service.intake.imports.importing import Import
from service.intake.imports.options import ImportOptions
from service.intake.imports.schemas import FileReport, ImportReport, ignored_headers
from service.records.markets import Market, find_market, get_market
from service.records.scale import Scale

_MARKET_OPTIONS = ("slice", "mode", "language", "timezone")


def run(arguments: Namespace, settings: Settings) -> None:
    options = from_options(ImportOptions, **{name: getattr(arguments, name) for name in ImportOptions.model_fields})
    given = {name: getattr(arguments, name) for name in _MARKET_OPTIONS}
    new = from_options(NewMarket, name=arguments.market, rating_scale=options.rating_scale, **given)
    files = [File(str(path), partial(path.open, "rb")) for path in arguments.files]
    with open_database(settings) as db:
        with db.read() as session:
            market = find_market(session, new.name) or new.as_row()
        _refuse_contradictions(market, new)
        job = Import(db, market, files, options, now)
        with progress_bar("Checking rows", total=1) as (bar, task):
            report = job.check(lambda done: bar.update(task, completed=done))
        if not options.dry_run:
            with suppress(Conflict), db.write() as session:  # the market exists
                create_market(session, new, now())
            with progress_bar("Storing reviews", total=1) as (bar, task):
                report = job.store(report, lambda done: bar.update(task, completed=done))
        if arguments.json:
            show_json(report)
        else:
            _show_report(report, options.rating_scale or market.rating_scale)
        if not options.dry_run:
            catch_up(db, settings, new.name)
            with db.read() as session:
                market = get_market(session, new.name)
                if not arguments.json:
                    show_ranking(session, market)
                tell_state(session, market)


def _refuse_contradictions(market: Market, new: NewMarket) -> None:
    for name in new.model_fields_set.intersection(_MARKET_OPTIONS):
        if (wanted := getattr(new, name)) != (stored := getattr(market, name)):
            raise Conflict(f"--{name} {wanted} contradicts the market {market.name!r}, whose {name} is {stored}.")


def _show_report(report: ImportReport, scale: Scale) -> None:
    for file in report.files:
        _show_file(file)
    for note in report.notes:
        show(note)
    show(f"Read {report.read:,} = {report.accepted:,} accepted + {len(report.rejected):,} rejected.")
    for group in report.rejected_groups:
        more = f" and {group.count - len(group.rows):,} more" if group.count > len(group.rows) else ""
        rows = f"row{'s' * (group.count > 1)} {', '.join(map(str, group.rows))}{more}"
        show(f"  {group.file}, {rows}{', such as' * (group.count > 1)}: {group.reason}")
    rating = "no ratings" if report.mean_rating is None else f"a mean rating of {report.mean_rating:.2f} on {scale}"
    show(f"From {report.first_date} to {report.last_date}, with {rating}.")
    if report.created is None:
        show("This was a dry run: nothing was stored.")
    else:
        show(f"Stored: {report.created:,} new, {report.updated:,} updated, {report.unchanged:,} unchanged.\n")


def _show_file(file: FileReport) -> None:
    show(file.name)
    for field, headers in file.columns.items():
        show(f"  {field:<9} from {' + '.join(headers)}")
    if ignored := ignored_headers(file):
        show(f"  Not stored: {', '.join(ignored)}.")
    for note in file.notes:
        show(f"  {note}")
