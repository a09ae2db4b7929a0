"""Templates. Everything that they print is escaped, and they hold no script or style."""

from datetime import datetime
from functools import partial
from operator import contains
from typing import Any
from urllib.parse import urlencode

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from model.text.languages import name_of
from service.base import words
from service.base.mail import recipients_of
from service.dashboard.errors import label_of
from service.results.alerts import summary
from service.results.drivers.ranking import leading_causes


def url(path: str, **query: Any) -> str:
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")}, doseq=True)
    return f"{path}?{given}" if given else path


def _is_web_address(text: str | None) -> bool:
    return text is not None and text.lower().startswith(("http://", "https://"))


_templates = Environment(
    loader=PackageLoader("service.dashboard"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "attribute": words.attribute,
    "counted": words.counted,
    "concentration": summary.concentration_of,
    "counts": partial(summary.counts_of, dated=False),
    "headline": summary.headline_of,
    "how": summary.how_of,
    "levels": summary.levels_of,
    "move": summary.move_of,
    "news": summary.news_of,
    "shares": summary.shares_of,
    "label": label_of,
    "language": name_of,
    "leading_causes": leading_causes,
    "number": "{:,}".format,
    "ordinal": words.ordinal,
    "figure": words.figure,
    "percent": words.percent,
    "period": words.period,
    "quotes": summary.quotes_of,
    "rate": words.rate,
    "recipients": recipients_of,
    "signed": words.signed,
    "slice_name": words.slice_name,
    "sits": summary.where_it_sits,
    "span": words.span,
    "upper_first": words.upper_first,
    "usual": summary.against_the_usual,
    "day": words.day,
    "moment": lambda moment: datetime.strftime(moment, "%Y-%m-%d %H:%M:%S %Z"),
}
_templates.tests |= {"web_address": _is_web_address, "starting": str.startswith, "holding": contains}


def render(template: str, status: int = 200, **context: Any) -> HTMLResponse:
    return HTMLResponse(_templates.get_template(f"{template}.html").render({"view": None} | context), status)
