"""The one way in: any source becomes a `Table`."""

from collections.abc import Sequence
from pathlib import Path

from ..limits import DEFAULT_LIMITS, Limits
from .memory import from_memory
from .source import Source, Upload, is_file
from .table import Table

__all__ = ["Table", "read_table"]


def read_table(
    source: Source, *, wanted: Sequence[str] = (), sheet: str | None = None, limits: Limits = DEFAULT_LIMITS
) -> Table:
    """`wanted` are column names that locate the header and the sheet; it is no error if some are absent."""
    if isinstance(source, Table):
        return source
    if not is_file(source):
        return from_memory(source, wanted, limits)
    from .delimited import from_delimited

    return from_delimited(
        source.data if isinstance(source, Upload) else Path(source).read_bytes(), wanted, limits
    )
