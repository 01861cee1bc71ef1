"""Excel workbooks: .xlsx and .xls."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple

import fastexcel
import polars as pl

from ....errors import GLRError, InvalidOption, InvalidTable, quoted
from ....limits import Limits
from ...features import name_key
from ..archives import ZIP, members
from ..bounds import SPARE_LINES, check_shape, check_unpacked
from ..table import Column, Numbers, Table, Text
from .grid import to_table
from .header import ROWS_SEARCHED, Row, filled, find_header, names_found
from .rehearsal import rehearse

# The reader holds a sheet as a full rectangle of cells of this size, however few are filled.
_CELL_BYTES = 32
_LOAD_EVERY_SHEET = """
book = fastexcel.read_excel(data)
for name in book.sheet_names:
    try:
        book.load_sheet(name, header_row=None, dtypes="string")
    except fastexcel.FastExcelError:
        pass
"""
# A number's own text has no leading or trailing zeros, so 02139 and 520.000 were typed as text.
_STORED_AS_NUMBER = r"^-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]*[1-9])?(?:e[-+]?[0-9]+)?$"


class _Sheet(NamedTuple):
    name: str
    cells: pl.DataFrame
    header_row: int
    header: Row
    visible: bool


def read(data: bytes, wanted: Sequence[str], sheet: str | None, limits: Limits) -> Table:
    size = sum(map(len, members(data, limits).values())) if data.startswith(ZIP) else 4 * len(data)
    # Honest cells take a few times their bytes; far-flung ones, or one long text used again and again, far more.
    rehearse(data, "fastexcel", _LOAD_EVERY_SHEET, limits.max_bytes + 6 * size + 2**26, limits)
    with _refusing_damage():
        book = fastexcel.read_excel(data)
        chosen = _choose(book, wanted, sheet, limits)
        numbers, _ = _load(book, chosen.name, "float", limits)
    body = pl.DataFrame(map(_with_every_digit, chosen.cells, numbers)).slice(chosen.header_row + 1)
    table = to_table(chosen.header, body, wanted, limits)
    return Table({name: _typed(column) for name, column in table.columns.items()}, len(table))


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (GLRError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in the Rust reader is not an Exception.
        raise InvalidTable(
            "The workbook cannot be read: it is damaged, or has a password. Save it again as .xlsx or CSV."
        ) from error


def _choose(book: fastexcel.ExcelReader, wanted: Sequence[str], asked: str | None, limits: Limits) -> _Sheet:
    names = [name for name in book.sheet_names if asked is None or name_key(name) == name_key(asked)]
    if asked is not None and not names:
        raise InvalidOption(f"There is no sheet {quoted(asked)}. The sheets are {_listed(book.sheet_names)}.")

    def merit(sheet: _Sheet) -> tuple[int, bool, int, int]:
        return names_found(sheet.header, wanted), sheet.visible, len(filled(sheet.header)), sheet.cells.height

    best, headers = None, {}
    for name in names:
        try:
            cells, visible = _load(book, name, "string", limits)
        except fastexcel.CalamineError:
            if len(names) == 1:
                raise
            continue  # A sheet that is only a chart.
        if not cells.is_empty():
            row = find_header(cells.head(ROWS_SEARCHED).rows(), wanted)
            sheet = _Sheet(name, cells, row, cells.row(row), visible)
            best = sheet if best is None else max(best, sheet, key=merit)
            if visible and cells.height > row + 1:
                headers[name] = sheet.header
    if best is None:
        raise InvalidTable("The sheet is empty. Give a header row, and a row for each sale.")
    # One year a sheet, say: taking one unasked would silently lose the others.
    rivals = [
        name
        for name, header in headers.items()
        if names_found(header, wanted) == names_found(best.header, wanted)
        and 2 * names_found(header, filled(best.header)) > len(filled(best.header))
    ]
    if len(rivals) > 1:
        raise InvalidTable(f"The sheets {_listed(rivals)} all hold such a table. Choose one with the option 'sheet'.")
    return best


def _load(
    book: fastexcel.ExcelReader, name: str, dtype: Literal["string", "float"], limits: Limits
) -> tuple[pl.DataFrame, bool]:
    sheet = book.load_sheet(name, header_row=None, dtypes=dtype)
    check_shape(sheet.height - SPARE_LINES, sheet.width - SPARE_LINES, limits)
    check_unpacked(sheet.height * sheet.width * _CELL_BYTES, limits)
    return sheet.to_polars(), sheet.visible == "visible"


def _with_every_digit(text: pl.Series, number: pl.Series) -> pl.Series:
    """As text, the reader rounds numbers to nine decimals."""
    rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
    return number.cast(pl.String).zip_with(rounded, text).alias(text.name).replace("", None)


def _typed(column: Column) -> Column:
    cells = column.series()
    if not cells.str.contains(_STORED_AS_NUMBER).all():
        return Text(cells.str.strip_suffix(" 00:00:00"))
    whole = not cells.str.contains("[.e]").any() and not cells.has_nulls()
    return Numbers(cells.cast(pl.Int64 if whole else pl.Float64).to_numpy())


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(quoted, names[:20]))
