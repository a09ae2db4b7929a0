from typing import Generic

from pydantic import BaseModel, Field

from service.markets.schemas import State
from service.paging import Item, Page


class Standing(BaseModel):
    state: State | None = Field(description="Of this analysis alone. Null if it is not turned on.")
    detail: str | None


class Findings(Page[Item], Standing, Generic[Item]):
    pass


class Subject(BaseModel):
    product: str | None = Field(default=None, description="Across brands, unless `brand` is given too.")
    brand: str | None = None
