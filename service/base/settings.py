"""Settings, read from the environment once, at the entry point."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from platformdirs import user_cache_path, user_data_path
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, IPvAnyNetwork, ValidationError
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from service.base.addresses import parse_url
from service.base.errors import Invalid, explain
from service.base.mail import is_address, parse_relay

Device = Literal["auto", "cpu", "cuda"]


def _postgres_url(text: str) -> str:
    try:
        scheme = make_url(text).drivername
    except (ArgumentError, ValueError):
        scheme = None
    if scheme not in ("postgresql", "postgresql+psycopg"):
        raise ValueError("must look like postgresql://user:password@host/database")
    return text


def _redis_url(text: str) -> str:
    with suppress(ValueError):
        url = urlsplit(text)
        if url.scheme in ("redis", "rediss") and url.hostname and url.port != 0 and re.fullmatch(r"/?\d*", url.path):
            return text
    raise ValueError("must look like redis://:password@host:6379/0")


def _web_url(text: str) -> str:
    with suppress(Invalid):
        return str(parse_url(text))
    raise ValueError("must look like https://mirror.example.com")


def _dashboard_url(text: str) -> str:
    with suppress(Invalid):
        if not {"?", "#"} & set(text):
            return str(parse_url(text)).rstrip("/")
    raise ValueError("must look like https://brandtide.example.com")


def _smtp_url(text: str) -> str:
    parse_relay(text)
    return text


def _address(text: str) -> str:
    if not is_address(text):
        raise ValueError("must look like brandtide@example.com")
    return text


def _expanded(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError("begins with the home folder of an unknown user") from None


def _listed(given: object) -> object:
    return given.replace(",", " ").split() if isinstance(given, str) else given


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True, alias_generator=lambda name: f"BRANDTIDE_{name.upper()}", validate_by_name=True
    )

    home: Annotated[Path, AfterValidator(_expanded)] = Field(default_factory=lambda: user_data_path("brandtide"))
    database_url: Annotated[str, AfterValidator(_postgres_url)] | None = Field(default=None, repr=False)
    broker_url: Annotated[str, AfterValidator(_redis_url)] | None = Field(default=None, repr=False)
    api_key: str | None = Field(default=None, repr=False)
    url: Annotated[str, AfterValidator(_dashboard_url)] | None = None
    webhook_allow: Annotated[tuple[IPvAnyNetwork, ...], BeforeValidator(_listed)] = ()
    feed_mirror: Annotated[str, AfterValidator(_web_url)] | None = Field(default=None, repr=False)
    smtp_url: Annotated[str, AfterValidator(_smtp_url)] | None = Field(default=None, repr=False)
    smtp_from: Annotated[str, AfterValidator(_address)] | None = None
    device: Device = "auto"
    models: Annotated[Path, AfterValidator(_expanded)] = Field(
        default_factory=lambda: user_cache_path("brandtide") / "models"
    )
    pretrained: bool = True

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        given = {name: value for name, value in environment.items() if name.startswith("BRANDTIDE_") and value}
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise Invalid(explain(error.errors())) from None

    @property
    def database(self) -> URL:
        if self.database_url:
            return make_url(self.database_url).set(drivername="postgresql+psycopg")
        return URL.create("sqlite", database=str(self.home.absolute() / "brandtide.db"))
