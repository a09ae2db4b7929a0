"""Templates. Everything that they print is escaped, and they hold no script or style."""

from datetime import datetime
from operator import contains
from typing import Any
from urllib.parse import urlencode

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from service.base import words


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
    "counted": words.counted,
    "number": "{:,}".format,
    "percent": words.percent,
    "period": words.period,
    "rate": words.rate,
    "signed": words.signed,
    "slice_name": words.slice_name,
    "span": words.span,
    "verdict": words.verdict,
    "day": lambda moment: f"{moment.day} {moment:%b %Y}",
    "moment": lambda moment: datetime.strftime(moment, "%Y-%m-%d %H:%M:%S %Z"),
}
_templates.tests |= {"web_address": _is_web_address, "starting": str.startswith, "holding": contains}


def render(template: str, status: int = 200, **context: Any) -> HTMLResponse:
    return HTMLResponse(_templates.get_template(f"{template}.html").render({"view": None} | context), status)
