"""The layout asset."""

from collections import Counter
from collections.abc import Generator, Iterator

from pydantic import BaseModel, Field

from pdf_assets.engines.layout.model import Cell, Kind
from pdf_assets.sdk.columns import Int32
from pdf_assets.sdk.decorator import stage
from pdf_assets.sdk.document import Document
from pdf_assets.sdk.outputs import RAW_PDF
from pdf_assets.store.records import Facts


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


def _without_cells(block: Block) -> Iterator[BlockRow]:
    yield BlockRow.model_construct(**{name: getattr(block, name) for name in BlockRow.model_fields})


@stage(version="1", needs=[RAW_PDF], table="blocks", split=_without_cells)
def layout(document: Document) -> Generator[Block, None, Facts]:
    """Each page's text as blocks in reading order: headings, paragraphs, lists, tables, figures and so on."""
    from pdf_assets.engines.layout.document import lay_out  # NumPy is slow to load.

    kinds = Counter[str]()
    for page, blocks in enumerate(lay_out(document.geometries()), start=1):
        for block in blocks:
            kinds[f"{block.kind}s"] += 1
            yield Block(
                page=page,
                position=kinds.total(),
                kind=block.kind,
                level=block.level,
                text=block.text,
                box=block.box and list(block.box),
                table_number=block.table,
                cells=list(block.cells),
            )
    return {"blocks": kinds.total(), **kinds}
