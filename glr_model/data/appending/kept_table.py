"""A table's own cells, as a model file holds them."""

import io
from dataclasses import replace
from typing import Annotated, Self

import numpy as np

from ...frozen import Array, Axes, Frozen
from ...limits import Limits
from ...options import TableOptions
from ..features import Schema
from ..files.reading import Table, read_table
from ..files.source import Upload
from ..inference import names
from ..inference.epochs import with_plain_dates
from ..inference.roles import assign_roles


class KeptTable(Frozen):
    """Cells rather than sales: which rows are sales, and which columns features, is judged from the whole table."""

    # Opened only to append, so that a process that predicts needs no polars.
    parquet: Annotated[Array, Axes("bytes")]
    separator: str | None

    @classmethod
    def of(cls, table: Table, schema: Schema, options: TableOptions) -> Self:
        import polars as pl

        frame, packed = with_plain_dates(table, options).frame, io.BytesIO()
        blanks = (pl.lit(None, pl.String).alias(name) for name in _private(table, schema, options))
        frame.with_columns(blanks).write_parquet(packed, statistics=False)
        return cls(parquet=np.frombuffer(packed.getvalue(), dtype=np.uint8), separator=table.separator)

    def open(self, limits: Limits) -> Table:
        """As an upload, since a model file may come from anyone."""
        # Unpacked, cells take more bytes than they did as text.
        roomy = replace(limits, max_bytes=limits.max_bytes + 8 * limits.max_cells)
        return replace(read_table(Upload(self.parquet.tobytes()), limits=roomy), separator=self.separator)


def _private(table: Table, schema: Schema, options: TableOptions) -> list[str]:
    """The columns that the user left out, such as owners' names, but for those that tell which rows are sales."""
    roles, rules = assign_roles(table, options, None), schema.rules
    used = {roles.weight, rules.group, *rules.deeds, *(mark.name for mark in rules.marks)}
    return [
        name
        for name in roles.set_aside
        if name not in used and not names.is_identifier(name) and not names.tells_of_terms(name)
    ]
