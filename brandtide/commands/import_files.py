from argparse import Namespace
from collections.abc import Sequence

from brandtide.runtime import catch_up, from_options, now, open_database
from brandtide.terminal import progress_bar, show, show_json
from brandtide.views import show_ranking, tell_state
from service.errors import Conflict, Invalid
from service.imports.columns import FIELDS, Columns
from service.imports.schemas import ImportOptions, ImportReport
from service.imports.store import Import
from service.markets.scale import Scale
from service.markets.schemas import NewMarket
from service.markets.store import find_market, get_market
from service.markets.tables import Market
from service.settings import Settings

_MARKET_OPTIONS = ("slice", "mode", "language", "timezone")
_REJECTIONS_SHOWN = 10


def run(arguments: Namespace, settings: Settings) -> None:
    given = {name: getattr(arguments, name) for name in _MARKET_OPTIONS}
    new = from_options(NewMarket, name=arguments.market, rating_scale=arguments.scale, **given)
    with open_database(settings) as db:
        with db.read() as session:
            existing = find_market(session, new.name)
        if existing:
            _refuse_contradictions(existing, new)
        options = ImportOptions(
            scale=arguments.scale and Scale(*arguments.scale),
            columns=_columns(arguments.column),
            constants={name: value for name in ("brand", "source") if (value := getattr(arguments, name))},
            encoding=arguments.encoding or ImportOptions.encoding,
        )
        job = Import(db, new, arguments.files, options, now)
        with progress_bar("Checking rows", total=None) as (bar, task):
            report = job.check(lambda rows: bar.advance(task, rows))
        if not arguments.dry_run:
            with progress_bar("Storing reviews", total=report.accepted) as (bar, task):
                report = job.store(report, lambda rows: bar.advance(task, rows))
        if arguments.json:
            show_json(report)
        else:
            _show_report(report, options.scale or Scale(*(existing or new).rating_scale))
        if not arguments.dry_run:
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


def _columns(pairs: Sequence[tuple[str, str]]) -> Columns:
    columns: Columns = {}
    for field, header in pairs:
        if field not in FIELDS:
            raise Invalid(f"--column {field}: the fields are {', '.join(FIELDS)}.")
        if field in columns and field != "text":
            raise Invalid(f"--column {field} is given twice. Only text can join two columns.")
        columns.setdefault(field, []).extend([header] if header else [])
    return columns


def _show_report(report: ImportReport, scale: Scale) -> None:
    mapping = (field if field == header else f"{field} (from {header})" for field, header in report.columns.items())
    show(f"Columns: {', '.join(mapping)}.")
    if report.ignored_columns:
        show(f"Not stored: {', '.join(report.ignored_columns)}.")
    show(f"Read {report.read:,} rows: {report.accepted:,} accepted, {len(report.rejected):,} rejected.")
    for row in report.rejected[:_REJECTIONS_SHOWN]:
        show(f"  {row.file}, row {row.row}: {row.reason}")
    if len(report.rejected) > _REJECTIONS_SHOWN:
        show(f"  and {len(report.rejected) - _REJECTIONS_SHOWN:,} more, which --dry-run --json lists.")
    rating = "no ratings" if report.mean_rating is None else f"a mean rating of {report.mean_rating:.2f} on {scale}"
    show(f"From {report.first_date} to {report.last_date}, with {rating}.")
    if report.created is None:
        show("This was a dry run: nothing was stored.")
    else:
        show(f"Stored: {report.created:,} new, {report.updated:,} updated, {report.unchanged:,} unchanged.\n")
