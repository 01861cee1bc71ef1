"""Parquet files."""

import io
from collections.abc import Sequence

import polars as pl

from ....errors import InvalidTable
from ....limits import Limits
from ..bounds import check_shape, check_unpacked
from ..frames import from_memory
from ..table import Table
from .rehearsal import rehearse


def read(data: bytes, wanted: Sequence[str], limits: Limits, *, uploaded: bool) -> Table:
    """A rehearsal costs half a second, so it is spent on uploads, and not on the user's own files."""
    try:
        scan = pl.scan_parquet(io.BytesIO(data))
        rows, schema = scan.select(pl.len()).collect().item(), scan.collect_schema()
        check_shape(rows, len(schema), limits)
        # A run of equal values takes next to nothing in the file, but eight bytes a cell in memory.
        check_unpacked(8 * rows * len(schema), limits)
        flat = [position for position, dtype in enumerate(schema.values()) if not dtype.is_nested()]
        if uploaded:
            statement = f"polars.read_parquet(io.BytesIO(data), columns={flat}, n_rows={rows})"
            rehearse(data, "polars", statement, 3 * limits.max_bytes + 2**28, limits)
        frame = pl.read_parquet(io.BytesIO(data), columns=flat, n_rows=rows)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise InvalidTable("The Parquet file is damaged or cut short. Save or download it again.") from None
    check_unpacked(int(frame.estimated_size()), limits)
    return from_memory(frame, wanted, limits)
