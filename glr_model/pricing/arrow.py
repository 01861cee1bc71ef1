"""Predictions as an Arrow IPC stream. Its schema depends on the options alone, so that blocks can be joined."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson
import polars as pl

from ..data.files.writing import Added, sparse
from ..frozen import Floats
from ..results import Failure, Notice
from .warnings import Flag

_NOTE = {"code": pl.String, "field": pl.String, "message": pl.String}
_ERROR, _WARNINGS = pl.Struct(_NOTE), pl.List(pl.Struct(_NOTE | {"fields": pl.List(pl.String)}))


def arrow_stream(numbers: Floats, flags: list[Flag], errors: dict[int, Failure], details: Mapping[str, Added]) -> bytes:
    count = numbers.shape[1]
    columns = {
        name: pl.Series(line, nan_to_null=True) for name, line in zip(("value", "low", "high"), numbers, strict=True)
    }
    columns |= {"warnings": _warnings(flags, count), "error": _errors(errors, count)}
    for name, cells in details.items():
        columns[name] = sparse(cells, count) if isinstance(cells, dict) else pl.Series(cells, nan_to_null=True)
    written = io.BytesIO()
    # The oldest layout of text is the one that every reader knows.
    pl.DataFrame(columns).write_ipc_stream(written, compat_level=pl.CompatLevel.oldest())
    return written.getvalue()


def _warnings(flags: list[Flag], count: int) -> pl.Series:
    """Rows that have the same warnings share one list, so that a batch of short rows costs no more than any other."""
    lists: list[list[Notice]] = [[]]
    places = np.zeros(count, dtype=np.uint32)
    for notice, rows in flags:
        earlier, which = np.unique(places[rows], return_inverse=True)
        places[rows] = len(lists) + which
        lists += [[*lists[place], notice] for place in earlier.tolist()]
    return _from_json([None, *lists[1:]], _WARNINGS).gather(places)


def _errors(errors: dict[int, Failure], count: int) -> pl.Series:
    if not errors:
        return pl.Series(dtype=_ERROR).clear(count)
    places = np.zeros(count, dtype=np.uint32)
    places[list(errors)] = np.arange(1, len(errors) + 1)
    return _from_json([None, *errors.values()], _ERROR).gather(places)


def _from_json(values: list[Any], dtype: pl.DataType) -> pl.Series:
    """polars builds records from JSON faster than from dicts."""
    return pl.Series([orjson.dumps(value).decode() for value in values]).str.json_decode(dtype)
