import re
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field

from service.base import limits
from service.base.fields import Name, Title
from service.base.words import counted
from service.intake.feeds.links import FILE, KINDS
from service.intake.imports.options import FileOptions
from service.records.validation import NewReview

OPTIONS = {*FileOptions.model_fields, "bucket"}  # the settings that a feed keeps in `options`

FeedState = Literal["polling", "up_to_date", "failing", "paused"]


def _known_kind(kind: str) -> str:
    if kind not in KINDS:
        raise ValueError(f"must be one of {', '.join(KINDS)}")
    return kind


def _country_codes(given: list[str]) -> list[str]:
    if not all(len(code) == 2 and code.isascii() and code.isalpha() for code in given):
        raise ValueError("must be codes of two letters, such as US and DE")
    return list(dict.fromkeys(code.upper() for code in given))


def _trimmed(key: str) -> str:
    if not key.strip():
        raise ValueError("is blank")
    return key.strip()


def _bucket_name(given: str) -> str:
    if not (named := re.fullmatch(r"(?:gs://)?(pubsite_prod_[a-z0-9_]{1,50})(?:/\S*)?", given)):
        raise ValueError("must be the Cloud Storage URI that Play Console gives, as in gs://pubsite_prod_123/reviews/")
    return named[1]


class FeedSettings(FileOptions):
    """The importer's options are for the kind `url` alone."""

    key: Annotated[str, Field(max_length=limits.FEED_KEY_CHARACTERS), AfterValidator(_trimmed)] | None = Field(
        default=None,
        repr=False,
        description="The text of Google's JSON key or of Apple's .p8 file, Trustpilot's API key, or a file's bearer "
        "token. It is never shown.",
    )
    key_id: Name | None = Field(default=None, repr=False, description="Of Apple's key, and sent with it.")
    issuer_id: Name | None = Field(default=None, repr=False, description="Of Apple's key, if it is a team's.")
    bucket: Annotated[Name, AfterValidator(_bucket_name)] | None = Field(
        default=None, description="The Cloud Storage URI of Google Play's reports, which hold the app's history."
    )
    countries: Annotated[list[str], Field(max_length=limits.FEED_COUNTRIES), AfterValidator(_country_codes)] = Field(
        default=[], description="Of an app. By default the link's, or US."
    )
    every_minutes: int = Field(default=60, ge=5, le=7 * 24 * 60)
    paused: bool = False


class NewFeed(FeedSettings):
    url: Title = Field(repr=False, description="The link or the id of an app, a game or a business, or a file's URL.")
    kind: Annotated[str, AfterValidator(_known_kind), Field(json_schema_extra={"enum": [*KINDS]})] | None = Field(
        default=None, description="By default, what the link shows."
    )
    brand: Name | None = Field(default=None, description="By default, the name in the link, or a file's own column.")


class FeedChange(FeedSettings):
    """Only the fields that are sent change."""

    url: Title = Field(default="unchanged", repr=False, description="Of a file. At another host, it loses its key.")
    brand: Name | None = Field(default=None, description="Its reviews move there. Null is a file's own column.")


class PollOut(BaseModel):
    began_at: datetime
    ended_at: datetime | None = None
    calls: int = 0
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    deleted: int = Field(default=0, description="Reviews that were removed, because the service lists them as deleted.")
    rejected: int = 0
    rejected_because: str | None = Field(default=None, description="Of the first.")
    error: str | None = None
    empty_countries: list[str] = Field(default=[], description="That have yet to give any review.")


class GapOut(BaseModel):
    source: str
    since: datetime
    until: datetime


class FeedOut(BaseModel):
    id: int
    kind: str
    brand: str | None
    name: str = Field(description="What it reads, without any secret.")
    url: str | None = Field(description="The id at the service, or a file's URL, which only an admin key is shown.")
    has_key: bool
    countries: list[str]
    options: dict[str, Any] = Field(description="The importer's, or Google Play's `bucket`.")
    every_minutes: int
    paused: bool
    state: FeedState
    detail: str | None = Field(description="Why it is failing, also while it tries again.")
    failures: int = Field(description="Polls in a row.")
    failing_since: datetime | None
    succeeded_at: datetime | None
    next_poll_at: datetime | None
    resting_until: datetime | None = Field(description="The end of a rest that its service has asked for.")
    poll: PollOut | None = Field(description="The one under way.")
    last_poll: PollOut | None
    gaps: list[GapOut] = Field(description="Times whose reviews the service no longer gave: the latest 100.")


class FailingFeed(BaseModel):
    id: int
    name: str
    brand: str | None
    since: datetime
    detail: str


class FeedPreview(BaseModel):
    kind: str
    brand: str | None
    name: str
    found: int = Field(description="Reviews on a service's first page, or in the whole file.")
    rejected: int
    options: dict[str, Any] = Field(default={}, description="The importer's.")
    columns: dict[str, str] = Field(default={}, description="The headers that a file's fields would come from.")
    notes: list[str] = []
    reviews: list[NewReview] = Field(description="The first five.")

    @property
    def summary(self) -> str:
        place = "the file" if self.kind == FILE else "the first page"
        return f"{counted(self.found)} in {place}" + f", and {self.rejected:,} rejected" * bool(self.rejected)
