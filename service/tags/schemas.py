from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from service.fields import Name
from service.tags.tables import Mark


def _two_words(phrase: str) -> str:
    if len(phrase.split()) != 2:
        raise ValueError("must be two words, as a tag has")
    return phrase.lower()


class TagOut(BaseModel):
    phrase: str = Field(description="Pass it as `tag` to list its reviews.")
    reviews: int
    sentiment: float | None = Field(description="Those reviews' mean rating or else polarity, from -1 to 1.")


class MarkedPhrase(BaseModel):
    model_config = ConfigDict(extra="forbid")

    phrase: Annotated[Name, AfterValidator(_two_words)]
    mark: Mark | None = Field(default=None, description="Null takes a mark back.")
