"""A table's own rows, with more columns, as CSV."""

import io
from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from ...frozen import Floats
from ..features import name_key
from ..values.numerals import marks_shown
from .table import Table, Text

# A spreadsheet runs a cell that starts like this, unless all of it is a number.
_FORMULA_START = r"^(?:[\t\r]|\s*[=+\-@＝＋－＠])"
_HARMLESS = r"^ *(?:[+-] ?[$€£]?[0-9.,][0-9., ]*(?:[eE][+-]?[0-9]+)? ?[%€]?|-+) *$"

# Numbers, with NaN for none; or text, by row.
Added = Floats | dict[int, str]


class Style(NamedTuple):
    separator: str = ","
    decimal_comma: bool = False
    # Without one, Excel takes UTF-8 for the system's own encoding.
    byte_order_mark: bool = False

    @classmethod
    def like(cls, table: Table) -> "Style":
        """For the spreadsheet that saved `table`. If no cell shows a decimal mark, semicolons stand for a comma."""
        texts = (cells.sample(200) for cells in table.columns.values() if table.separator and isinstance(cells, Text))
        points, commas, _ = marks_shown(cell for sample in texts for cell in sample if cell)
        return cls(table.separator or ",", commas > points or (commas == points and table.separator == ";"), True)


PLAIN = Style()


def appended_csv(table: Table, added: Mapping[str, Added], style: Style = PLAIN, header: bool = True) -> bytes:
    """Text that looks like a formula stays text. Without a `header`, it continues an earlier block."""
    taken = set(map(name_key, added))
    names = _as_text(pl.Series([*(_free_name(name, table, taken) for name in table.names), *added], dtype=pl.String))
    columns = [column.series() for column in table.columns.values()]
    for cells in added.values():
        columns.append(sparse(cells, len(table)) if isinstance(cells, dict) else pl.Series(cells, nan_to_null=True))
    written = io.BytesIO()
    if header:
        # As a row of its own, since guarding two names may make them one.
        row = pl.DataFrame({str(position): [name] for position, name in enumerate(names)})
        row.write_csv(written, include_header=False, separator=style.separator, include_bom=style.byte_order_mark)
    body = pl.DataFrame({str(position): _as_text(series) for position, series in enumerate(columns)})
    body.write_csv(written, include_header=False, separator=style.separator, decimal_comma=style.decimal_comma)
    return written.getvalue()


def sparse(texts: dict[int, str], length: int) -> pl.Series:
    rows = sorted(texts)
    return pl.repeat(None, length, dtype=pl.String, eager=True).scatter(rows, [texts[row] for row in rows])


def _free_name(name: str, table: Table, taken: set[str]) -> str:
    """A file that is scored again keeps its earlier results, under other names."""
    if name_key(name) not in taken:
        return name
    while table.find(name) is not None:
        name = f"input_{name}"
    return name


def _as_text(series: pl.Series) -> pl.Series:
    if series.dtype != pl.String:
        return series
    risky = series.str.contains(_FORMULA_START) & ~series.str.contains(_HARMLESS)
    return ("'" + series).zip_with(risky.fill_null(False), series) if risky.any() else series
