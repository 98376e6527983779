"""Derive a table's columns from a row model."""

from typing import Annotated, Any

from pydantic import BaseModel, Field, PydanticUserError

from pdf_assets.store.records import Table

Int32 = Annotated[int, Field(json_schema_extra={"sql_type": "INTEGER"})]

_TYPES = {"boolean": "BOOLEAN", "integer": "BIGINT", "number": "DOUBLE", "string": "VARCHAR"}
_FORMATS = {"date": "DATE", "date-time": "TIMESTAMP", "time": "TIME"}


def table_of(name: str, model: type[BaseModel]) -> Table:
    """Derive the table. Raises `TypeError` for a model that cannot be a table's row."""
    try:
        schema = model.model_json_schema(by_alias=False, mode="serialization")
    except PydanticUserError as error:
        raise TypeError(
            f"{model.__name__} has a field that cannot be stored as JSON: {error.message}"
        ) from None
    definitions = schema.get("$defs", {})
    fields = _resolved(schema, definitions).get("properties", {})
    if not fields or "content_hash" in map(str.lower, fields):
        raise TypeError(
            f"{model.__name__} needs a field, and none may be content_hash, which is added for it."
        )
    return Table(
        name=name, columns={column: _sql_type(field, definitions) for column, field in fields.items()}
    )


def _resolved(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    return {**definitions[schema["$ref"].rpartition("/")[2]], **schema} if "$ref" in schema else schema


def _sql_type(schema: dict[str, Any], definitions: dict[str, Any]) -> str:
    schema = _resolved(schema, definitions)
    if "sql_type" in schema:
        return str(schema["sql_type"])
    if "anyOf" in schema:
        kinds = {_sql_type(option, definitions) for option in schema["anyOf"] if option.get("type") != "null"}
        return kinds.pop() if len(kinds) == 1 else "DOUBLE" if kinds == {"BIGINT", "DOUBLE"} else "JSON"
    if schema.get("type") == "array" and (item := _sql_type(schema.get("items", {}), definitions)) != "JSON":
        return f"{item}[]"
    if schema.get("format") == "binary":
        raise TypeError("A row cannot hold bytes. Use pydantic's Base64Bytes, or a list of numbers.")
    return _FORMATS.get(schema.get("format", "")) or _TYPES.get(str(schema.get("type")), "JSON")
