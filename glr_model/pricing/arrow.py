"""Predictions as an Arrow IPC stream. Its schema depends on the options alone, so that blocks can be joined."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from ..data.files.writing import Added, sparse
from ..frozen import Floats
from ..results import Failure, Notice

_NOTE = {"code": pl.String, "field": pl.String, "message": pl.String}
_ERROR, _WARNINGS = pl.Struct(_NOTE), pl.List(pl.Struct(_NOTE | {"fields": pl.List(pl.String)}))


def arrow_stream(
    numbers: Floats, warnings: dict[int, list[Notice]], errors: dict[int, Failure], details: Mapping[str, Added]
) -> bytes:
    count = numbers.shape[1]
    columns = {
        name: pl.Series(line, nan_to_null=True) for name, line in zip(("value", "low", "high"), numbers, strict=True)
    }
    columns["warnings"] = _shared(
        {row: tuple(map(id, each)) for row, each in warnings.items()}, warnings, _WARNINGS, count
    )
    columns["error"] = _shared({row: id(each) for row, each in errors.items()}, errors, _ERROR, count)
    for name, cells in details.items():
        columns[name] = sparse(cells, count) if isinstance(cells, dict) else pl.Series(cells, nan_to_null=True)
    written = io.BytesIO()
    # The oldest layout of text is the one that every reader knows.
    pl.DataFrame(columns).write_ipc_stream(written, compat_level=pl.CompatLevel.oldest())
    return written.getvalue()


def _shared(keys: dict[int, Any], by_row: Mapping[int, Any], dtype: pl.DataType, count: int) -> pl.Series:
    """Rows with equal `keys` have one value, which is converted only once."""
    if not keys:
        return pl.Series(dtype=dtype).clear(count)
    examples = {key: row for row, key in keys.items()}
    codes = {key: code for code, key in enumerate(examples, 1)}
    places = np.zeros(count, dtype=np.uint32)
    places[list(keys)] = [codes[key] for key in keys.values()]
    return pl.Series([None, *(by_row[row] for row in examples.values())], dtype=dtype).gather(places)
