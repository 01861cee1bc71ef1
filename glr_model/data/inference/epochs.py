"""Dates from a workbook that counts its days from 1904, which a frame of bare cells would no longer tell."""

from dataclasses import replace

from ...options import TableOptions
from ..features import Feature, name_key
from ..files.table import Days, Table
from ..values.columns import parse_numbers
from ..values.conventions import Conventions
from .types import infer, typed_as


def with_plain_dates(table: Table, options: TableOptions) -> Table:
    types, conventions = {name_key(name): kind for name, kind in options.types.items()}, Conventions(table, options)
    dates = {}
    for name, cells in table.columns.items():
        if getattr(cells, "from_1904", False) and len(table) and name_key(name) not in map(name_key, options.ignore):
            kind = types.get(name_key(name))
            found = (
                typed_as(table, name, kind, conventions) if kind else infer(table, name, conventions, required=False)
            )
            if isinstance(found, Feature) and found.type == "date":
                dates[name] = Days(parse_numbers(table, name, found)[0].astype("datetime64[D]"))
    return replace(table, columns={**table.columns, **dates}) if dates else table
