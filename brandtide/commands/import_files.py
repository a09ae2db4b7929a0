from argparse import Namespace
from contextlib import ExitStack, suppress
from functools import partial

from brandtide.catching_up import catch_up, load_models, parsing_meanwhile, score_from_stars
from brandtide.ranking_view import StagedRanking
from brandtide.runtime import from_options, now, open_database
from brandtide.terminal import progress_bar, show, show_json
from service.admin.markets import NewMarket, create_market
from service.base.database import Database
from service.base.errors import Conflict
from service.base.settings import Settings
from service.intake.imports.files import File
from service.intake.imports.importing import import_files
from service.intake.imports.options import ImportOptions
from service.intake.imports.schemas import FileReport, ImportReport, describe_counts, ignored_headers
from service.records.imports import Import, ImportState
from service.records.markets import Market, find_market, get_market
from service.records.scale import Scale

_MARKET_OPTIONS = ("slice", "mode", "language", "pretrained", "timezone")
_LARGE = 1_000_000  # bytes


def run(arguments: Namespace, settings: Settings) -> None:
    options = from_options(ImportOptions, **{name: getattr(arguments, name) for name in ImportOptions.model_fields})
    given = {name: getattr(arguments, name) for name in _MARKET_OPTIONS}
    new = from_options(NewMarket, name=arguments.market, rating_scale=options.rating_scale, **given)
    files = [File(str(path), partial(path.open, "rb")) for path in arguments.files]
    with open_database(settings) as db, ExitStack() as helpers:
        with db.read() as session:
            stored = find_market(session, new.name)
        market = stored or new.as_row()
        _refuse_contradictions(market, new)
        if not options.dry_run and sum(path.stat().st_size for path in arguments.files if path.exists()) >= _LARGE:
            helpers.enter_context(parsing_meanwhile(settings, new.name, market.languages[0]))
        with progress_bar("Checking and storing rows", total=2) as (bar, task):

            def show_progress(state: ImportState, done: float) -> None:
                bar.update(task, completed=done + (state == "storing"))

            create = None if stored else partial(_create, db, new)
            report = import_files(db, market, files, options, now, show_progress, create)
        if arguments.json:
            show_json(report)
        else:
            _show_report(report, options.rating_scale or market.rating_scale)
        if not options.dry_run:
            with db.read() as session:
                market = session.get_one(Market, session.get_one(Import, report.id).market_id)  # it may have a new name
            ranking = StagedRanking(db, market.id, is_shown=not arguments.json)
            score_from_stars(db, settings, market.name)
            ranking.show_first()
            load_models()
            catch_up(db, settings, market.name)
            ranking.show_rest()


def _create(db: Database, new: NewMarket) -> Market:
    with suppress(Conflict), db.write() as session:  # another import has just made it
        create_market(session, new, now())
    with db.read() as session:
        _refuse_contradictions(market := get_market(session, new.name), new)
    return market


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
    if report.id is None:
        show(f"This was a dry run: nothing was stored. The rows are {describe_counts(dict(report))}.")
    else:
        show(f"Stored: {describe_counts(dict(report))}. This is import {report.id}.\n")


def _show_file(file: FileReport) -> None:
    show(file.name)
    width = max(map(len, file.columns))
    for field, headers in file.columns.items():
        show(f"  {field:<{width}} from {' + '.join(headers)}")
    if ignored := ignored_headers(file):
        show(f"  Not stored: {', '.join(ignored)}.")
    for note in file.notes:
        show(f"  {note}")
