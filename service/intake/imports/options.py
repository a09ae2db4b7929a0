"""What a user can say about files, in the same words on the command line and in an upload."""

import io
import re
from functools import cached_property

from pydantic import Field, TypeAdapter, ValidationError, field_validator

from service.base import limits
from service.base.errors import explain
from service.base.fields import Input, Name, Title
from service.intake.imports import attributes, metrics, zones
from service.intake.imports.dates import DateOrder
from service.records.scale import Scale
from service.records.validation import AttributeName, NewReview

FIELDS = tuple(name for name in NewReview.model_fields if name not in ("metrics", "attributes"))

_SCALE = re.compile(r"(-?\d{1,6}(?:\.\d+)?)-(-?\d{1,6}(?:\.\d+)?)", re.ASCII)
_ATTRIBUTE_NAME = TypeAdapter(AttributeName)


class FileOptions(Input):
    """How to read a file."""

    source: Name | None = Field(default=None, description="Of every row.")
    scale: str | None = Field(default=None, description="The files' own, as in 1-10. By default the market's.")
    column: list[Title] = Field(default=[], max_length=50, description="FIELD=HEADER. Repeat for several.")
    date_order: DateOrder | None = None
    date_zone: Name | None = Field(default=None, description="Of times that name no zone, or a doubtful one.")
    decimal_mark: metrics.DecimalMark | None = None
    encoding: Name | None = None
    table: Title | None = Field(default=None, description="Take only this file of an archive, or sheet of a workbook.")

    @field_validator("scale")
    @classmethod
    def _rising(cls, given: str | None) -> str | None:
        if given is not None and not ((match := _SCALE.fullmatch(given)) and float(match[1]) < float(match[2])):
            raise ValueError("must be the lowest rating and then the highest, as in 1-10")
        return given

    @field_validator("column")
    @classmethod
    def _one_for_each_field(cls, given: list[str]) -> list[str]:
        fields = [pair.partition("=")[0] for pair in given]
        for field, pair in zip(fields, given, strict=True):
            is_known = field in FIELDS or field.startswith(metrics.PREFIX) or attributes.is_of_attributes(field)
            if not is_known or "=" not in pair:
                raise ValueError(
                    f"must be FIELD=HEADER, and the fields are {', '.join(FIELDS)}, attributes.NAME and metrics.NAME"
                )
            if field != "text" and fields.count(field) > 1:
                raise ValueError(f"names {field} twice. Only text can join two columns")
        return given

    @field_validator("column")
    @classmethod
    def _within_the_limits_of_attributes(cls, given: list[str]) -> list[str]:
        pairs = [
            pair.removeprefix(attributes.PREFIX).partition("=") for pair in given if pair.startswith(attributes.PREFIX)
        ]
        if len(names := [name for name, _, header in pairs if header]) > limits.ATTRIBUTES:
            raise ValueError(f"may name at most {limits.ATTRIBUTES} attributes")
        for name in names:
            try:
                _ATTRIBUTE_NAME.validate_python(name)
            except ValidationError as error:
                raise ValueError(f"cannot keep {attributes.PREFIX}{name[:80]}: {explain(error.errors())}") from None
        return given

    @field_validator("date_zone")
    @classmethod
    def _known_zone(cls, given: str | None) -> str | None:
        if given and not zones.zone_named(given):
            raise ValueError("must be a time zone, such as Asia/Kolkata")
        return given

    @field_validator("encoding")
    @classmethod
    def _of_text(cls, given: str | None) -> str | None:
        try:
            return given and io.TextIOWrapper(io.BytesIO(), given).encoding
        except LookupError:
            raise ValueError(f"is {given!r}, which is not known") from None


class ImportOptions(FileOptions):
    dry_run: bool = Field(default=False, description="Report what would be read, and store nothing.")
    brand: Name | None = Field(default=None, description="Of every row.")

    @property
    def earlier_date_order(self) -> DateOrder | None:
        """Only a feed has read the same file before."""
        return None

    def name_of(self, file: str) -> str:
        return f"{file}: {self.table}" if self.table else file

    @cached_property
    def rating_scale(self) -> Scale | None:
        match = _SCALE.fullmatch(self.scale or "")
        return Scale(float(match[1]), float(match[2])) if match else None

    @cached_property
    def columns(self) -> dict[str, list[str]]:
        """Return the headers by field. A field with none is left out."""
        columns: dict[str, list[str]] = {}
        for field, _, header in (pair.partition("=") for pair in self.column):
            columns.setdefault(field, []).extend([header] if header else [])
        return columns

    @cached_property
    def constants(self) -> dict[str, str]:
        return {field: value for field, value in (("brand", self.brand), ("source", self.source)) if value}
