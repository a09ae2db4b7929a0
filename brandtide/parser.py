"""The commands and their options."""

from argparse import SUPPRESS, Action, ArgumentParser, ArgumentTypeError, _ArgumentGroup
from collections.abc import Callable
from functools import partial
from pathlib import Path

_VERDICTS = ("complaint", "praise", "request", "neutral", "other_brand")


class _PrintVersion(Action):
    """argparse's own needs the version beforehand, and importing what finds it would slow every --help."""

    def __call__(self, parser: ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(parser.prog, version("brandtide"))
        parser.exit()


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="brandtide", description="Watch competing brands through their reviews.")
    parser.add_argument("--version", action=_PrintVersion, nargs=0, default=SUPPRESS, help="print the version")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def command(name: str, purpose: str, module: str | None = None) -> ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        added.set_defaults(module=module or name)
        return added

    _add_port(command("demo", "fit a simulated market, print its results and serve it"))

    serve = command("serve", "serve the dashboard and the API, with a worker of its own unless a broker is set")
    serve.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    _add_port(serve)

    mcp = command("mcp", "answer a chat assistant on standard input and output, by the Model Context Protocol")
    mcp.add_argument("--edits", action="store_true", help="let it rename, merge and hide problems and topics")

    _add_import_options(command("import", "store reviews from files, fit, and print the ranking", "import_files"))

    imports = _about_a_market(command("imports", "list a market's imports, or undo one"))
    imports.add_argument(
        "--undo", type=_positive, metavar="ID", help="remove what it added, and restore what it changed"
    )

    _add_feed_options(command("feeds", "list a market's feeds, or add, try, poll, change, undo or remove some"))

    markets = command("markets", "list the markets, or rename one")
    markets.add_argument("--rename", nargs=2, type=_text, metavar=("OLD", "NEW"))

    _add_brand_options(command("brands", "list a market's brands, or rename, merge or split one"))

    _add_export_options(command("export", "write reviews or results to standard output, as CSV or JSON"))

    rankings = _about_a_market(command("rankings", "print the brands, best first"))
    rankings.add_argument("--slice", metavar="LABEL", help="such as 2026-04 (default: the last closed one)")

    topics = _about_a_market(command("topics", "print each topic's words, from complaint to praise, or edit topics"))
    topics.add_argument("--slice", metavar="LABEL", help="such as 2026-04 (default: the latest)")
    topics.add_argument("--polarity", type=float, metavar="X", help="show one polarity, from -1 to 1, with quotes")
    topics.add_argument("--words", type=int, default=10, metavar="N", help="words per topic (default: %(default)s)")
    topics.add_argument("--language", metavar="CODE", help="of the words (default: the market's main one)")
    _add_topic_edits(topics)

    _add_problem_options(command("problems", "print what is wrong and what is asked for, or edit problems"))

    priorities = _about_a_market(command("priorities", "print a brand's first ten problems; with --json, its topics"))
    priorities.add_argument("--brand", required=True, type=_text, metavar="NAME")
    _add_rivals(priorities)
    _add_period(priorities, "the last year")
    _add_where(priorities)

    brief = _about_a_market(command("brief", "say where a brand stands, what is new and what to fix first"))
    brief.add_argument("--brand", type=_text, metavar="NAME", help="default: the one with most reviews")
    _add_rivals(brief)
    _add_period(brief, "the latest whole one, and a year for topics")

    _add_review_options(command("reviews", "search the reviews, and print their passages by topic and verdict"))

    attributes = _about_a_market(command("attributes", "list the versions, countries and other attributes of reviews"))
    attributes.add_argument("--brand", type=_text, metavar="NAME")
    _add_period(attributes, "all")
    attributes.add_argument("--values", type=_positive, default=20, metavar="N", help="of each (default: %(default)s)")

    _add_alert_options(command("alerts", "print the alerts, or replay history under other settings"))
    _add_analyses(command)
    _add_evaluation_options(command("evaluate", "replay a market with later ratings hidden, beside plain baselines"))
    _about_a_market(command("rebuild", "fit the model afresh from the stored reviews"))
    _add_key_actions(command("keys", "create, list and revoke API keys"))
    _add_operations(command)
    return parser


def _add_analyses(command: Callable[[str, str], ArgumentParser]) -> None:
    tags = command("tags", "print what people say about a product or a brand in particular")
    outcomes = command("outcomes", "print the themes that go with the rating, or with a metric")
    neighbours = command("neighbours", "print the products or brands that are talked about alike")
    for parser in (tags, outcomes, neighbours):
        _about_a_market(parser).add_argument("--turn-on", action="store_true", help="add it to the market's analyses")
    for subject in (tags, neighbours):
        subject.add_argument("--product", type=_text, metavar="NAME")
        subject.add_argument("--brand", type=_text, metavar="NAME")
    for option, purpose in (
        ("--generic", "fits any product"),
        ("--incoherent", "makes no sense"),
        ("--unmark", "is fine"),
    ):
        tags.add_argument(
            option, action="append", default=[], metavar="PHRASE", help=f"note that this phrase {purpose}"
        )
    outcomes.add_argument("--response", type=_text, metavar="NAME", help="rating, or a metric (default: all)")


def _add_operations(command: Callable[[str, str], ArgumentParser]) -> None:
    worker = command("worker", "take steps from Redis")
    worker.add_argument("--queue", action="append", choices=["fit", "light"], help="default: both")
    worker.add_argument(
        "--fits", type=_positive, metavar="N", help="at once (default: one per GPU, or per four cores and at least two)"
    )
    command("scheduler", "publish due steps to Redis")
    health = command("health", "fail unless the scheduler and the workers are alive")
    health.add_argument("--role", action="append", choices=["scheduler", "fit", "light"], help="default: all")
    models = command("models", "download or repair the pretrained models, and list them")
    models.add_argument("--list", action="store_true", help="download nothing")
    command("migrate", "bring the database's schema up to date")
    command("backup", "write everything to one file").add_argument("file", type=Path, metavar="FILE")
    command("restore", "fill a new database from a backup").add_argument("file", type=Path, metavar="FILE")


def _about_a_market(parser: ArgumentParser) -> ArgumentParser:
    parser.add_argument("--market", required=True, type=_text, metavar="NAME")
    parser.add_argument("--json", action="store_true", help="print JSON")
    return parser


def _add_port(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=_port, default=8000, metavar="N", help="default: %(default)s")


def _add_import_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="CSV, TSV, xlsx, JSON (Lines) or Parquet, also in .gz or .zip",
    )
    _about_a_market(parser)
    parser.add_argument("--dry-run", action="store_true", help="report what would be read, and store nothing")
    new = parser.add_argument_group("a new market")
    new.add_argument("--slice", choices=["year", "quarter", "month", "week", "day"], help="default: month")
    new.add_argument(
        "--mode",
        choices=["supervised", "unsupervised"],
        help="unsupervised ignores ratings after the warm-up (default: supervised)",
    )
    new.add_argument("--language", metavar="CODE", help="default: en")
    new.add_argument("--pretrained", choices=["auto", "always", "never"], help="use those models (default: auto)")
    new.add_argument("--timezone", metavar="ZONE", help="default: UTC")
    files = parser.add_argument_group("the files")
    files.add_argument("--brand", type=_text, metavar="NAME", help="the brand of every row")
    _add_file_options(files)


def _add_feed_options(parser: ArgumentParser) -> None:
    action = _about_a_market(parser).add_mutually_exclusive_group()
    link = "an App Store, Google Play, Steam or Trustpilot page, or a file's URL"
    action.add_argument("--add", nargs="+", type=_text, metavar="LINK", help=f"{link}; creates the market if need be")
    action.add_argument(
        "--preview", nargs="+", type=_text, metavar="LINK", help="show its first reviews, and store nothing"
    )
    action.add_argument("--poll", nargs="*", type=_positive, metavar="ID", help="poll now (default: all)")
    action.add_argument("--change", type=_positive, metavar="ID", help="give it the settings below")
    action.add_argument("--pause", type=_positive, metavar="ID", help="make no call until it is resumed")
    action.add_argument("--resume", type=_positive, metavar="ID")
    action.add_argument("--undo", type=_positive, metavar="ID", help="pause it, and take out the reviews that it added")
    action.add_argument("--remove", type=_positive, metavar="ID", help="its reviews stay")
    feed = parser.add_argument_group("a feed's settings")
    brand = "once for each link, in their order (default: the name in the link, or a file's column)"
    feed.add_argument("--brand", action="append", type=_text, metavar="NAME", help=brand)
    kinds = "app_store, app_store_connect, google_play, steam or trustpilot"
    feed.add_argument("--kind", type=_text, help=f"{kinds} (default: what LINK shows)")
    feed.add_argument("--countries", nargs="+", metavar="CODE", help="of an app (default: the link's, or US)")
    key = feed.add_mutually_exclusive_group()
    key.add_argument("--key", help="Trustpilot's API key, or a file's bearer token; - reads it from standard input")
    key.add_argument("--key-file", type=Path, metavar="FILE", help="Google's JSON key, or Apple's .p8 file")
    feed.add_argument("--key-id", type=_text, metavar="ID", help="of Apple's key")
    feed.add_argument("--issuer-id", type=_text, metavar="ID", help="of Apple's key, if it is a team's")
    feed.add_argument("--bucket", type=_text, metavar="URI", help="of Google Play's reports, for the app's history")
    feed.add_argument("--every-minutes", type=_positive, metavar="N", help="from 5 minutes to a week (default: 60)")
    feed.add_argument("--url", type=_text, help="a file's new address")
    _add_file_options(parser.add_argument_group("how to read a file"))


def _add_file_options(files: _ArgumentGroup) -> None:
    files.add_argument("--table", type=_text, metavar="NAME", help="take only this file of a zip, or this sheet")
    files.add_argument("--scale", metavar="LOW-HIGH", help="its ratings' (default: the market's, or 1-5)")
    files.add_argument("--source", type=_text, metavar="NAME", help="the source of every row")
    files.add_argument(
        "--column",
        action="append",
        default=[],
        metavar="FIELD=HEADER",
        help="take a field, or attributes.NAME, from this column; repeat for text to join columns; "
        "an empty HEADER leaves the field out",
    )
    files.add_argument("--date-order", choices=["dmy", "mdy"], help="for dates such as 03/04/2026, if nothing shows it")
    files.add_argument("--date-zone", metavar="ZONE", help="of times that name no zone, or a doubtful one such as IST")
    files.add_argument("--decimal-mark", choices=["point", "comma"], help="for metrics such as 15.000, if in doubt")
    files.add_argument("--encoding", metavar="NAME", help="default: detected")


def _add_brand_options(parser: ArgumentParser) -> None:
    change = _about_a_market(parser).add_mutually_exclusive_group()
    change.add_argument("--rename", nargs=2, type=_text, metavar=("OLD", "NEW"), help="OLD becomes an alias")
    change.add_argument("--merge", nargs=2, type=_text, metavar=("NAME", "INTO"), help="make NAME an alias of INTO")
    change.add_argument("--split", type=_text, metavar="ALIAS", help="undo a merge")


def _add_rivals(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--rivals", action="extend", nargs="+", type=_text, metavar="NAME", help="whom to compare with (default: all)"
    )


def _add_period(parser: ArgumentParser, default: str) -> None:
    parser.add_argument("--since", metavar="LABEL", help=f"the first slice, such as 2026-01 (default: {default})")
    parser.add_argument("--slice", metavar="LABEL", help="the last slice, or without --since the only one")


def _add_where(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--where",
        action="append",
        type=_text,
        metavar="NAME:VALUE",
        help="only reviews with this attribute, product or source; repeat for several",
    )


def _add_edits(parser: ArgumentParser, noun: str) -> Callable[..., object]:
    """Add those that topics and problems share. Return how to add more."""
    one, group = (
        noun.upper(),
        parser.add_argument_group(f"settings and edits, where a {noun.upper()} is an id or a name"),
    )
    add = partial(group.add_mutually_exclusive_group().add_argument, type=_text)
    add("--rename", nargs=2, metavar=(one, "NAME"), help="an empty NAME brings back the automatic one")
    add("--merge", nargs=2, metavar=(one, "INTO"), help="give its passages to INTO")
    add("--hide", metavar=one)
    add("--show", metavar=one, help="bring back one that was hidden or merged")
    add("--delete", metavar=one, help="delete a defined one, or hide a found one")
    passage = one, "REVIEW", "PASSAGE"
    add("--belongs", nargs=3, metavar=passage, help="correct a passage, numbered as `brandtide reviews` prints it")
    add("--does-not-belong", nargs=3, metavar=passage)
    add("--undo-correction", nargs=3, metavar=passage)
    add("--drop-cues", nargs="+", metavar=(one, "CUE"), help="stop counting passages by these")
    add("--restore-cues", nargs="+", metavar=(one, "CUE"), help="undo that")
    group.add_argument("--source", type=_text, metavar="NAME", help="with --brand, says which review has that id")
    group.add_argument("--settings", action="store_true", help="list each with its cues, the hidden ones too")
    return add


def _add_topic_edits(parser: ArgumentParser) -> None:
    parser.add_argument("--brand", type=_text, metavar="NAME", help="of the review to correct, if several have its id")
    add = _add_edits(parser, "topic")
    add("--preview", nargs="+", metavar="PHRASE", help="show what a topic with these phrases would hold")
    add("--define", nargs="+", metavar=("NAME", "PHRASE"), help="make a topic; the phrase ' -word' leaves that out")
    add("--phrases", nargs="+", metavar=("TOPIC", "PHRASE"), help="replace a defined topic's phrases")


def _add_problem_options(parser: ArgumentParser) -> None:
    _about_a_market(parser).add_argument("--brand", type=_text, metavar="NAME", help="default: all together")
    _add_rivals(parser)
    _add_period(parser, "a brand's last year, or else all")
    _add_where(parser)
    parser.add_argument("--kind", choices=["complaint", "request"], help="default: both, and complaint for a new one")
    add = _add_edits(parser, "problem")
    add("--problem", metavar="PROBLEM", help="show its course, and where it sits")
    add("--preview", metavar="SENTENCE", help="show what a problem that says this would hold")
    add("--define", metavar="SENTENCE", help="make a problem of your own")
    add("--like", nargs=2, metavar=("REVIEW", "PASSAGE"), help="make one from a passage")
    add(
        "--fixed-on", nargs=2, metavar=("PROBLEM", "DATE"), help="watch it from that day; an empty DATE takes that back"
    )


def _add_review_options(parser: ArgumentParser) -> None:
    _about_a_market(parser)
    parser.add_argument("--q", type=_text, metavar="WORDS", help='whole words, "a phrase", OR and -word')
    parser.add_argument("--brand", type=_text, metavar="NAME")
    parser.add_argument("--topic", type=_text, help="an id or a name; 0 for reviews that have none")
    parser.add_argument("--problem", type=_text, help="likewise")
    parser.add_argument("--verdict", choices=_VERDICTS, help="of --topic, or else of any passage")
    parser.add_argument("--language", type=_text, metavar="CODE")
    _add_where(parser)
    _add_period(parser, "all")
    parser.add_argument("--first-day", metavar="DATE", help="such as 2026-04-03, in the market's zone")
    parser.add_argument("--last-day", metavar="DATE")
    parser.add_argument("--skip-days", type=_text, metavar="DATES", help="such as 2026-03-02,2026-03-25/2026-03-27")
    parser.add_argument("--limit", type=_positive, default=20, metavar="N", help="the newest (default: %(default)s)")
    parser.add_argument("--cursor", type=_text, metavar="NEXT", help="go on from an earlier list")


def _add_export_options(parser: ArgumentParser) -> None:
    results = ["scores", "rankings", "topics", "alerts", "heat-map", "priorities", "problems", "drivers"]
    parser.add_argument("subject", choices=["reviews", *results, "tags", "outcomes", "neighbours"])
    _about_a_market(parser)
    parser.add_argument("--brand", type=_text, metavar="NAME", help="not for the heat map or outcomes")
    _add_rivals(parser)
    parser.add_argument("--product", type=_text, metavar="NAME", help="for reviews, tags and neighbours")
    parser.add_argument("--verdict", choices=_VERDICTS, help="for reviews: those that have such a passage")
    _add_where(parser)
    parser.add_argument("--slice", metavar="LABEL", help="such as 2026-04; not for alerts or analyses (default: all)")
    parser.add_argument("--polarity", type=float, metavar="X", help="of topics' words, from -1 to 1 (default: 0)")


def _add_alert_options(parser: ArgumentParser) -> None:
    _about_a_market(parser)
    parser.add_argument("--brand", action="append", type=_text, metavar="NAME", help="repeat for several")
    parser.add_argument(
        "--status", choices=["open", "recovered", "settled", "withdrawn"], help="default: all but withdrawn"
    )
    parser.add_argument("--kind", choices=["score", "surge", "topic"], help="default: all")
    replay = parser.add_argument_group("a replay, which changes nothing")
    replay.add_argument("--sensitivity", choices=["low", "normal", "high"])
    replay.add_argument("--least-change", type=float, metavar="X", help="in score: 0.1 is a fifth of a star in five")


def _add_evaluation_options(parser: ArgumentParser) -> None:
    _about_a_market(parser)
    parser.add_argument("--pretrained", action="store_true", help="add the pretrained start, with all ratings hidden")
    parser.add_argument(
        "--published",
        nargs="?",
        const=500,
        default=0,
        type=_positive,
        metavar="STEPS",
        help="add the papers' models, trained for this many steps on each slice (default: %(const)s); slow",
    )


def _add_key_actions(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    create = actions.add_parser("create", help="make a key, and show it once")
    create.add_argument("--name", type=_text, default="", help="what it is for")
    create.add_argument(
        "--scope", action="append", choices=["read", "ingest", "admin"], help="repeat for several (default: read)"
    )
    create.add_argument(
        "--market", action="append", type=_text, metavar="NAME", help="limit it to these markets (default: all)"
    )
    actions.add_parser("list", help="list the keys, without their secrets")
    actions.add_parser("revoke", help="stop a key from working").add_argument("id", type=int, help="as listed")


def _text(given: str) -> str:
    if not given.replace("\N{NO-BREAK SPACE}", " ").isprintable():
        raise ArgumentTypeError("must be printable text")
    return given


def _port(given: str) -> int:
    if not given.isdecimal() or int(given) > 65535:
        raise ArgumentTypeError("must be a number up to 65535")
    return int(given)


def _positive(given: str) -> int:
    if not given.isdecimal() or not int(given):
        raise ArgumentTypeError("must be a whole number from 1")
    return int(given)
