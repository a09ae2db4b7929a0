from pydantic import BaseModel, ConfigDict, Field

from service.fields import Name


class BrandOut(BaseModel):
    name: str
    aliases: list[str]
    reviews: int


class NewAlias(BaseModel):
    model_config = ConfigDict(extra="forbid")

    alias: Name = Field(description="Another name of this brand. If it has reviews, they become this brand's.")
