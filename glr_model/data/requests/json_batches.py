"""Decoding a batch of plain JSON rows or columns without a Python object for each number.

These readers judge no value. They give up, with None, on whatever is not plainly a batch: rows that differ in their
keys, nested values, an unknown option, a number too large to be exact. The usual decoder then reads the body.
"""

import re
import struct
from collections.abc import Callable
from functools import lru_cache, reduce
from operator import iadd
from typing import Annotated, Any

import msgspec
import numpy as np
import simdjson

from ...frozen import Floats
from ...limits import Limits
from ..files.source import Source, count_openings
from .batch import Batch

Decoded = tuple[dict[str, Any], dict[str, Any]]  # the columns, and the options

_EXACT = 2**53 - 1
_Number = Annotated[float, msgspec.Meta(ge=-_EXACT, le=_EXACT)]
_Scalar = str | bool | Annotated[int, msgspec.Meta(ge=-_EXACT, le=_EXACT)] | _Number | None
_FIRST_ROW = re.compile(rb'\s*\{[^\[\]{}]*"rows"\s*:\s*\[\s*(\{[^\[\]{}]+\})')
_FIRST_BYTES = 2**14
_DEPTH = 3


def decode_batch(
    data: bytes, options: tuple[str, ...], limits: Limits, usual: Callable[[], Source]
) -> tuple[Batch, dict[str, Any]] | None:
    """An object of "rows" or "columns", and of some of the `options`."""
    if limits.max_json_depth < _DEPTH:
        return None
    rows = _decode_rows(data, options, limits)
    if (decoded := rows or _decode_columns(data)) is None:
        return None
    columns, given = decoded
    return Batch(columns, len(next(iter(columns.values()))), rows is None, usual), given


def _decode_rows(data: bytes, options: tuple[str, ...], limits: Limits) -> Decoded | None:
    """msgspec fills a struct for each row, which it is told the form of by the first."""
    if not (found := _FIRST_ROW.match(data, 0, _FIRST_BYTES)):
        return None
    try:
        first = msgspec.json.decode(found[1])
        if not 0 < len(first) <= limits.max_columns:
            return None
        numeric = tuple(type(value) in (int, float) for value in first.values())
        body = msgspec.structs.asdict(_decoder(tuple(first), numeric, options).decode(data))
    except (msgspec.MsgspecError, ValueError):
        return None
    cells: list[Any] = reduce(iadd, map(msgspec.structs.astuple, body.pop("rows")), [])
    packed = {name: (_packed if numeric[at] else list)(cells[at :: len(first)]) for at, name in enumerate(first)}
    return packed, {name: value for name, value in body.items() if value is not msgspec.UNSET}


def _decode_columns(data: bytes) -> Decoded | None:
    """simdjson copies a list of numbers to a buffer."""
    try:
        body: Any = simdjson.Parser().parse(data)
        lists = body["columns"]
        names, keys = list(lists.keys()), list(body.keys())
        # Any other bracket may be a nested value, which a buffer would flatten. Of a repeated key, it takes the first.
        if count_openings(data) != 2 + len(names) or len({*names}) + len({*keys}) < len(names) + len(keys):
            return None
        columns = {name: _unpacked(lists[name]) for name in names}
        options = {key: body[key] for key in keys if key != "columns"}
    except (ValueError, LookupError, TypeError, AttributeError, RuntimeError):
        return None
    return (columns, options) if len(set(map(len, columns.values()))) == 1 and "rows" not in options else None


@lru_cache(maxsize=16)
def _decoder(names: tuple[str, ...], numeric: tuple[bool, ...], options: tuple[str, ...]) -> msgspec.json.Decoder[Any]:
    fields: Any = [(f"field_{at}", _Number | None if is_numeric else _Scalar) for at, is_numeric in enumerate(numeric)]
    renamed = {field: name for (field, _), name in zip(fields, names, strict=True)}
    row: Any = msgspec.defstruct("Row", fields, rename=renamed, forbid_unknown_fields=True, gc=False)
    body: Any = [("rows", list[row]), *((name, _Scalar, msgspec.UNSET) for name in options)]
    return msgspec.json.Decoder(msgspec.defstruct("Body", body, forbid_unknown_fields=True))


def _packed(values: list[Any]) -> Floats | list[Any]:
    try:
        return np.frombuffer(struct.pack(f"{len(values)}d", *values))
    except struct.error:  # a null
        return values


def _unpacked(values: simdjson.Array) -> Floats | list[Any]:
    try:
        numbers = np.frombuffer(values.as_buffer(of_type="d"))
    except TypeError:  # text, or a null
        return values.as_list()
    return numbers if np.abs(numbers).max() <= _EXACT else values.as_list()
