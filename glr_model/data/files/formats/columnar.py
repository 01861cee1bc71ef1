"""Parquet and Arrow. A rehearsal costs half a second, so it is spent on uploads, and not on the user's own files."""

import io

import polars as pl

from ....errors import InvalidTable
from ....limits import Limits
from ..bounds import check_shape, check_unpacked
from ..frames import from_memory
from ..source import ReadSpec
from ..table import Table
from .arrow_stream import STREAM, plain_rows
from .rehearsal import rehearse

_PARQUET, _ARROW_FILE = b"PAR1\x15", b"ARROW1\0\0"
STARTS = (_PARQUET, _ARROW_FILE, STREAM)


def read(data: bytes, spec: ReadSpec, *, uploaded: bool) -> Table:
    limits, kind = spec.limits, "Parquet" if data.startswith(_PARQUET) else "Arrow"
    try:
        frame = (_parquet if kind == "Parquet" else _arrow)(data, limits, uploaded)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise InvalidTable(f"The {kind} file is damaged or cut short. Save or download it again.") from None
    check_unpacked(int(frame.estimated_size()), limits)
    return from_memory(frame, spec.wanted, limits)


def _parquet(data: bytes, limits: Limits, uploaded: bool) -> pl.DataFrame:
    scan = pl.scan_parquet(io.BytesIO(data))
    rows, schema = scan.select(pl.len()).collect().item(), scan.collect_schema()
    check_shape(rows, len(schema), limits)
    # A run of equal values takes next to nothing in the file, but eight bytes a cell in memory.
    check_unpacked(8 * rows * len(schema), limits)
    flat = [position for position, dtype in enumerate(schema.values()) if not dtype.is_nested()]
    if uploaded:
        _rehearse(data, f"read_parquet(io.BytesIO(data), columns={flat}, n_rows={rows})", limits)
    return pl.read_parquet(io.BytesIO(data), columns=flat, n_rows=rows)


def _arrow(data: bytes, limits: Limits, uploaded: bool) -> pl.DataFrame:
    read = pl.read_ipc_stream if data.startswith(STREAM) else pl.read_ipc
    if (rows := plain_rows(data)) is not None:
        check_shape(rows, 0, limits)
    elif uploaded:
        _rehearse(data, f"{read.__name__}(io.BytesIO(data))", limits)
    return read(data)


def _rehearse(data: bytes, call: str, limits: Limits) -> None:
    rehearse(data, "polars", f"polars.{call}", 3 * limits.max_bytes + 2**28, limits)
