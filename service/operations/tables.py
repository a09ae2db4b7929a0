from datetime import datetime
from typing import Literal

from sqlalchemy import Text
from sqlalchemy.orm import Mapped, mapped_column

from service.columns import Table

Role = Literal["scheduler", "fit", "light"]


class Heartbeat(Table):
    """When any process in a role last said that it was alive."""

    __tablename__ = "heartbeats"

    role: Mapped[Role] = mapped_column(Text, primary_key=True)
    at: Mapped[datetime]
