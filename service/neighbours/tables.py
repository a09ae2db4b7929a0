from typing import Any, Literal

from sqlalchemy import JSON, Text
from sqlalchemy.orm import Mapped, mapped_column

from service.columns import Table, owned_by

Kind = Literal["brand", "product"]


class Neighbourhood(Table):
    __tablename__ = "neighbourhoods"

    analysis_id: Mapped[int] = owned_by("analyses", primary_key=True)
    kind: Mapped[Kind] = mapped_column(Text, primary_key=True)
    key: Mapped[bytes] = mapped_column(primary_key=True)  # a hash, since a name may be too long for an index
    nearest: Mapped[list[dict[str, Any]]] = mapped_column(JSON)  # of NeighbourOut
