"""The rows of the `layout` stage."""

from pydantic import BaseModel, Field

from pdf_assets.engines.layout.model import Cell, Kind
from pdf_assets.sdk.columns import Int32


class BlockRow(BaseModel):
    page: Int32
    position: Int32
    kind: Kind
    level: Int32 | None
    text: str
    box: list[float] | None = Field(json_schema_extra={"sql_type": "FLOAT[]"})
    table_number: Int32 | None


class Block(BlockRow):
    """A block as it is stored: a table has its cells."""

    cells: list[Cell]
