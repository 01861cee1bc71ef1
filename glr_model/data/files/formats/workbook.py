"""Workbooks: .xlsx, .xls and .ods."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal, NamedTuple

import fastexcel
import polars as pl

from ....errors import GLRError, InvalidOption, InvalidTable, quoted
from ....limits import Limits
from ...features import name_key
from ..archives import ZIP, members
from ..bounds import SPARE_LINES, check_shape, check_unpacked
from ..source import ReadSpec
from ..table import Column, Numbers, Table, Text
from .grid import to_table
from .header import ROWS_SEARCHED, Head, Row, filled, find_head, names_found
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
_EMPTY_OR_ERROR = r"^(?:|#[A-Z][A-Z/0_ ]*[!?]|#N/A|#GETTING_DATA|Err:[0-9]{3})$"
_ERROR_TYPE = re.compile(rb"""( t=["'])e(["'][^<>]{0,200}>)""")
# The library does not tell it. This is how .xlsx, .ods and .xls each say so.
_FROM_1904 = re.compile(rb"""date1904=["'][1t]|null-date table:date-value="1904|\x22\0\x02\0\x01\0\x0e\0\x02\0""")


class _Sheet(NamedTuple):
    name: str
    cells: pl.DataFrame
    head: Head


def read(data: bytes, spec: ReadSpec) -> Table:
    parts = members(data, spec.limits) if data.startswith(ZIP) else {"": data}
    from_1904 = any(_FROM_1904.search(parts.get(name, b"")) for name in ("xl/workbook.xml", "content.xml", ""))
    # Honest cells take some times their bytes; far-flung ones, or one long text used again and again, far more.
    memory = spec.limits.max_bytes + (24 if "" in parts else 6) * sum(map(len, parts.values())) + 2**26
    if any(_ERROR_TYPE.search(part) for name, part in parts.items() if name.startswith("xl/worksheets")):
        data = _with_errors_as_text(parts)
    del parts
    rehearse(data, "fastexcel", _LOAD_EVERY_SHEET, memory, spec.limits)
    with _refusing_damage("The workbook"):
        book = fastexcel.read_excel(data)
    name, cells, head = _choose(book, spec)
    head.check(spec)
    numbers, _ = _load(book, name, "float", spec.limits)
    body = pl.DataFrame(map(_with_every_digit, cells, numbers)).slice(len(head.above))
    table = to_table(head, body, spec, {}, None)
    table.read.update({"sheet": name, "sheets": book.sheet_names})
    return replace(table, columns={name: _typed(column, from_1904) for name, column in table.columns.items()})


def _with_errors_as_text(parts: dict[str, bytes]) -> bytes:
    """The library refuses a whole sheet for an error that it does not know, such as #SPILL!."""
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, _ERROR_TYPE.sub(rb"\1str\2", part) if name.startswith("xl/worksheets") else part)
    return file.getvalue()


@contextmanager
def _refusing_damage(what: str, advice: str = "") -> Iterator[None]:
    try:
        yield
    except (GLRError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in the Rust reader is not an Exception.
        raise InvalidTable(
            f"{what} cannot be read: it is damaged, or has a password. Save it again as .xlsx or CSV{advice}."
        ) from error


def _choose(book: fastexcel.ExcelReader, spec: ReadSpec) -> _Sheet:
    """Of the visible sheets, the one with the most wanted names, and then the most cells."""
    asked = spec.options.sheet
    names = [name for name in book.sheet_names if asked is None or name_key(name) == name_key(asked)]
    if asked is not None and not names:
        raise InvalidOption(f"There is no sheet {quoted(asked)}. The sheets are {_listed(book.sheet_names)}.")

    def merit(sheet: _Sheet) -> tuple[int, int]:
        return names_found(sheet.head.names, spec.wanted), sum(cells.count() for cells in sheet.cells)

    best, hidden = None, []
    headers: dict[str, Row] = {}
    for name in names:
        cells, visible = _load(book, name, "string", spec.limits)
        if cells.is_empty():
            continue
        sheet = _Sheet(name, cells, find_head(cells.head(ROWS_SEARCHED).rows(), spec))
        if visible or asked is not None:
            best = sheet if best is None else max(best, sheet, key=merit)
            headers |= {name: sheet.head.names} if sheet.head.below else {}
        elif merit(sheet)[0] or not spec.wanted:
            hidden.append(name)
    if hidden and (best is None or (spec.wanted and not merit(best)[0])):
        raise InvalidTable(f"Only hidden sheets hold such a table: {_listed(hidden)}. Choose with the option 'sheet'.")
    if best is None:
        raise InvalidTable("The sheet is empty. Give a header row, and a row for each sale.")
    # One year a sheet, say: taking one unasked would silently lose the others.
    own = filled(best.head.names)
    rivals = [
        name
        for name, header in headers.items()
        if names_found(header, spec.wanted) == names_found(own, spec.wanted) and 2 * names_found(header, own) > len(own)
    ]
    if len(rivals) > 1:
        raise InvalidTable(f"The sheets {_listed(rivals)} all hold such a table. Choose one with the option 'sheet'.")
    return best


def _load(
    book: fastexcel.ExcelReader, name: str, dtype: Literal["string", "float"], limits: Limits
) -> tuple[pl.DataFrame, bool]:
    """With whether it is visible. Empty rows at the top stay, so that lines are counted as a spreadsheet shows them."""
    with _refusing_damage(f"The workbook's sheet {quoted(name)}", ", or name another with the option 'sheet'"):
        sheet = book.load_sheet(name, header_row=None, dtypes=dtype, skip_rows=0)
        check_shape(sheet.height - SPARE_LINES, sheet.width - SPARE_LINES, limits)
        check_unpacked(sheet.height * sheet.width * _CELL_BYTES, limits)
        return sheet.to_polars(), sheet.visible == "visible"


def _with_every_digit(text: pl.Series, number: pl.Series) -> pl.Series:
    """As text, the reader rounds numbers to nine decimals. An error in a formula is a blank."""
    rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
    exact = number.cast(pl.String).zip_with(rounded, text).alias(text.name)
    return exact.set(text.str.contains(_EMPTY_OR_ERROR).fill_null(False), None)


def _typed(column: Column, from_1904: bool) -> Column:
    cells = column.series()
    if not cells.str.contains(_STORED_AS_NUMBER).all():
        return Text(cells.str.strip_suffix(" 00:00:00"), from_1904)
    whole = not cells.str.contains("[.e]").any() and not cells.has_nulls()
    return Numbers(cells.cast(pl.Int64 if whole else pl.Float64).to_numpy(), from_1904)


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(quoted, names[:20]))
