"""Templates. Everything that they print is escaped, and they hold no script or style."""

from datetime import datetime
from inspect import getmembers, isfunction
from operator import contains
from typing import Any
from urllib.parse import urlencode
from zoneinfo import available_timezones

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from model.text.languages import LANGUAGES, name_of
from service.base import words
from service.base.mail import recipients_of
from service.dashboard.errors import label_of
from service.results.alerts import summary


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
_templates.filters |= dict(getmembers(words, isfunction)) | {
    "label": label_of,
    "language": name_of,
    "number": "{:,}".format,
    "recipients": recipients_of,
    "moment": lambda moment: datetime.strftime(moment, "%Y-%m-%d %H:%M:%S %Z"),
}
_templates.globals |= {
    "summary": summary,
    "zones": sorted(available_timezones()),
    "languages": {code: name_of(code) for code in sorted(LANGUAGES, key=name_of)},
}
_templates.tests |= {"web_address": _is_web_address, "starting": str.startswith, "holding": contains}


def render(template: str, status: int = 200, **context: Any) -> HTMLResponse:
    return HTMLResponse(_templates.get_template(f"{template}.html").render({"view": None} | context), status)
