from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from service.base.fields import Title
from service.outbound.webhooks.tables import DeliveryStatus, Event, Format


class NewWebhook(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: Title
    format: Format = "json"


class WebhookChange(NewWebhook):
    """Only the fields that are sent change."""

    url: Title = "unchanged"
    enabled: bool = True


class WebhookOut(BaseModel):
    id: int
    url: str
    format: Format
    enabled: bool
    detail: str | None = Field(description="Why it is disabled.")


class WebhookWithSecret(WebhookOut):
    secret: str = Field(description="Shown only this once.")


class Attempt(BaseModel):
    at: datetime
    status_code: int | None = Field(description="Null where no answer came.")
    detail: str | None = Field(description="What went wrong, or the start of a refusal's body.")


class DeliveryOut(BaseModel):
    id: str = Field(description="The `webhook-id` header of every attempt.")
    type: Event
    alert: str | None
    created_at: datetime
    status: DeliveryStatus
    next_attempt_at: datetime | None
    attempts: list[Attempt]
