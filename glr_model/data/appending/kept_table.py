"""A table's own cells, as a model file holds them."""

import io
from typing import Annotated, Self

import numpy as np

from ...frozen import Array, Axes, Frozen
from ...limits import Limits
from ..files.reading import Table, read_table
from ..files.source import Upload


class KeptTable(Frozen):
    """Cells rather than sales: which rows are sales, and which columns features, is judged from the whole table."""

    # Opened only to append, so that a process that predicts needs no polars.
    parquet: Annotated[Array, Axes("bytes")]
    separator: str | None

    @classmethod
    def of(cls, table: Table) -> Self:
        packed = io.BytesIO()
        table.frame.write_parquet(packed, statistics=False)
        return cls(parquet=np.frombuffer(packed.getvalue(), dtype=np.uint8), separator=table.separator)

    def open(self, limits: Limits) -> Table:
        """As an upload, since a model file may come from anyone."""
        table = read_table(Upload(self.parquet.tobytes()), limits=limits)
        return Table(table.columns, len(table), self.separator)
