"""Parquet files."""

import io
from collections.abc import Sequence
from typing import Any

import polars as pl

from ....errors import InvalidTable
from ....limits import Limits
from ..bounds import check_shape, check_unpacked
from ..frames import from_memory
from ..table import Table
from .trial import try_reading

# Field numbers in the footer's FileMetaData and RowGroup records.
_ROW_GROUPS, _BYTES, _ROWS = 4, 2, 3


def read(data: bytes, wanted: Sequence[str], limits: Limits, *, uploaded: bool) -> Table:
    """A trial reading costs half a second, so it is spent on uploads, and not on the user's own files."""
    damaged = InvalidTable("The Parquet file is damaged or cut short. Save or download it again.")
    try:
        length = int.from_bytes(data[-8:-4], "little")
        groups = _Thrift(data[-8 - length : -8]).record()[_ROW_GROUPS]
        rows, size = (sum(abs(group[field]) for group in groups) for field in (_ROWS, _BYTES))
    except (LookupError, TypeError, RecursionError):
        raise damaged from None
    check_shape(rows, 0, limits)
    check_unpacked(size, limits)
    try:
        schema = pl.read_parquet_schema(io.BytesIO(data))
        check_shape(rows, len(schema), limits)
        # A run of equal values takes next to nothing in the file, but eight bytes a cell in memory.
        check_unpacked(8 * rows * len(schema), limits)
        flat = [position for position, dtype in enumerate(schema.values()) if not dtype.is_nested()]
        if uploaded:
            try_reading(data, "polars", f"polars.read_parquet(io.BytesIO(data), columns={flat}, n_rows={rows})", limits)
        frame = pl.read_parquet(io.BytesIO(data), columns=flat, n_rows=rows)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise damaged from None
    return from_memory(frame, wanted, limits)


class _Thrift:
    """Enough of Thrift's compact protocol to learn a file's unpacked size, which polars does not tell."""

    def __init__(self, data: bytes) -> None:
        self._data, self._position = data, 0

    def record(self) -> dict[int, Any]:
        fields, number = {}, 0
        while head := self._byte():
            number = number + (head >> 4) if head >> 4 else self._value(4)
            # A boolean field's value is its type.
            fields[number] = head & 15 == 1 if head & 15 <= 2 else self._value(head & 15)
        return fields

    def _value(self, kind: int) -> Any:
        if kind <= 3:
            return self._byte()
        if kind <= 6:
            zigzag = self._varint()
            return (zigzag >> 1) ^ -(zigzag & 1)
        if kind <= 8:
            skipped = 8 if kind == 7 else self._varint()
            self._position += skipped
            return None
        if kind <= 10:
            head = self._byte()
            return [self._value(head & 15) for _ in range(head >> 4 if head >> 4 < 15 else self._varint())]
        return self.record()

    def _varint(self) -> int:
        value = 0
        for shift in range(0, 70, 7):
            byte = self._byte()
            value |= (byte & 127) << shift
            if byte < 128:
                break
        return value

    def _byte(self) -> int:
        self._position += 1
        return self._data[self._position - 1]
