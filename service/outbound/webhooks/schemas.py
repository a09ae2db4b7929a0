from datetime import datetime
from typing import Annotated, get_args

from pydantic import AfterValidator, BaseModel, Field

from service.base import limits
from service.base.fields import Input, Name, Title
from service.outbound.webhooks.tables import DeliveryStatus, Event, EventGroup, Every, Format

USUAL_EVENTS: list[EventGroup] = ["brand_score", "complaints", "topic"]


def _each_once(events: list[EventGroup]) -> list[EventGroup]:
    return [group for group in get_args(EventGroup) if group in events]


class DigestSettings(Input):
    """What a webhook gets if its `events` has `digest`."""

    every: Every = "week"
    brand: Name | None = Field(default=None, description="Whose Brief it is. Without one, the Brief chooses.")
    rivals: list[Name] = Field(default=[], max_length=limits.BRANDS, description="Without any, the Brief chooses.")


class NewWebhook(Input):
    url: Title = Field(description="An http or https URL, or for `email` a `mailto:` one.")
    format: Format = "json"
    name: Name | None = Field(default=None, description="Shown to every key while it fails, unlike its URL.")
    events: Annotated[list[EventGroup], Field(min_length=1), AfterValidator(_each_once)] = USUAL_EVENTS
    digest: DigestSettings = DigestSettings()


class WebhookChange(NewWebhook):
    """Only the fields that are sent change."""

    url: Title = "unchanged"
    enabled: bool = True


class WebhookOut(BaseModel):
    id: int
    name: str | None
    url: str
    format: Format
    events: list[EventGroup]
    digest: DigestSettings
    enabled: bool
    failing_since: datetime | None = Field(description="The first failed attempt since a message was last accepted.")
    detail: str | None = Field(description="Why it is disabled, or failing.")


class FailingWebhook(BaseModel):
    """What any key may know of a webhook that is failing, or was disabled for it."""

    id: int
    name: str | None
    enabled: bool
    since: datetime
    detail: str


class WebhookWithSecret(WebhookOut):
    secret: str = Field(description="Shown only this once.")


class Attempt(BaseModel):
    at: datetime
    status_code: int | None = Field(description="HTTP's or SMTP's. Null where no answer came.")
    detail: str | None = Field(description="What went wrong, or the start of a refusal's body.")


class DeliveryOut(BaseModel):
    id: str = Field(description="The `webhook-id` header of every attempt.")
    type: Event
    alert: str | None
    created_at: datetime
    status: DeliveryStatus
    next_attempt_at: datetime | None
    attempts: list[Attempt]
