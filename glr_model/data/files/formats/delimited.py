"""CSV, TSV and their kin, as UTF-8 bytes."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from statistics import median_high
from typing import NamedTuple

import polars as pl

from ....errors import InvalidTable
from ....limits import Limits
from ..bounds import BLOCK, SPARE_LINES, check_density, check_shape, outside_quotes, past_limit
from ..table import Table
from .grid import to_table
from .header import ROWS_SEARCHED, filled, find_header, names_found

_SEPARATORS = ",;\t|"
_DECLARED = re.compile(rb'"?sep=([ -~\t])"?[,;]*\n', re.IGNORECASE)
_END = "\x1fend\x1f"
_TAIL = 100_000


class _Layout(NamedTuple):
    separator: str
    header: list[str]
    lines_above: int  # titles and the header
    first_rows: list[list[str]]


def check_size(data: bytes, limits: Limits) -> None:
    """What can be refused before the file is decoded, which takes several times its size in memory."""
    _count_records(data, limits)
    stretch = max(BLOCK, 4 * limits.max_cell_length)
    for start in range(0, len(data) - stretch, stretch):
        if all(data.find(mark, start, start + stretch) < 0 for mark in f"\n\r{_SEPARATORS}".encode()):
            if start == 0:
                raise past_limit("The first line of the file is longer", "max_name_length", limits)
            raise past_limit("A cell is longer", "max_cell_length", limits)


def _count_records(data: bytes, limits: Limits) -> int:
    """Line ends outside quotes. Stops at the limit on rows."""
    records = 0
    for ends in outside_quotes(data, b"\n" if b"\n" in data[:BLOCK] else b"\r"):
        records += len(ends)
        check_shape(records - SPARE_LINES, 0, limits)
    return records


def read(data: bytes, wanted: Sequence[str], limits: Limits) -> Table:
    if b"\r" in data:
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if not data or data.isspace():
        raise InvalidTable("The file is empty. Give a header row, and a row for each sale.")
    layout = _layout(data, wanted, limits)
    width = len(layout.header)
    # Empty columns to the right, as spreadsheets leave them, are not held against the limit.
    check_shape(0, len(filled(layout.header)), limits)
    start = 0
    for _ in range(layout.lines_above):
        start = data.find(b"\n", start) + 1 or len(data)
    body = data[start:]
    lines = body.count(b"\n")
    records = _count_records(body, limits) if b'"' in body else lines
    check_shape(records - SPARE_LINES, min(width, limits.max_columns), limits)
    check_density(records, width, len(body))

    frame = None
    # polars is quick, but takes quotes only where the standard puts them.
    if records == lines and f'{layout.separator} "'.encode() not in body[:BLOCK]:
        frame = _read_standard(body, layout)
    if frame is None:
        frame = _read_lenient(body, layout, limits)
    if b'="' in body[:BLOCK]:
        # ="02139" is how exports stop a spreadsheet from dropping the zero.
        frame = frame.select(pl.all().str.replace(r'^="([^"]*)"$', "$1"))
    table = to_table(layout.header, frame, wanted, limits, layout.separator)
    # A notice or a total may end the file in the same way, but is not in the table.
    if len(table) and _stops_mid_row(body, layout) and set(filled(table.frame.row(-1))) == set(filled(frame.row(-1))):
        raise InvalidTable(
            f"The file seems cut short: it stops part-way through line {layout.lines_above + lines + 1:,}. "
            "Save or download it again. If that line is whole, end it with a line break."
        )
    return table


def _stops_mid_row(body: bytes, layout: _Layout) -> bool:
    """Whether the last line has no line end, and fewer cells than the header and the line before it."""
    *before, last = body[-_TAIL:].decode(errors="ignore").rsplit("\n", 2)
    above = csv.reader(before[-1:], delimiter=layout.separator)
    usual = min(len(filled(layout.header)), len(next(above, layout.header)))
    # An odd quote closes a cell that began on an earlier line.
    return last.count('"') % 2 == 0 and 0 < len(next(csv.reader([last], delimiter=layout.separator))) < usual


def _layout(data: bytes, wanted: Sequence[str], limits: Limits) -> _Layout:
    """The separator under which the header has the `wanted` names, and the rows have the header's width."""
    declared = _DECLARED.match(data)
    head = data[declared.end() if declared else 0 : BLOCK].decode(errors="ignore")
    separators = declared[1].decode() if declared else _SEPARATORS
    layouts = []
    for separator in separators:
        reader = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=separator != " ")
        rows, ends = [], []
        with suppress(csv.Error):
            for row in islice(reader, ROWS_SEARCHED):
                rows.append(row)
                ends.append(reader.line_num + bool(declared))
        if rows:
            at = find_header(rows, wanted)
            layouts.append(_Layout(separator, rows[at], ends[at], rows[at + 1 :]))
    if not layouts:
        raise past_limit("The first line of the file is longer", "max_name_length", limits)

    def merit(layout: _Layout) -> tuple[int, bool, int, int]:
        width = len(layout.header)
        agreeing = sum(len(row) >= width and not filled(row[width:]) for row in layout.first_rows)
        return names_found(layout.header, wanted), width > 1, agreeing, width

    best = max(layouts, key=merit)
    if len(data) > BLOCK and not best.first_rows:
        check_shape(0, len(best.header), limits)
        if b"\n" not in data[:BLOCK]:
            raise past_limit("The first line of the file is longer", "max_name_length", limits)
    return best


def _schema(width: int) -> dict[str, type[pl.String]]:
    return {str(position): pl.String for position in range(width)}


def _read_standard(body: bytes, layout: _Layout) -> pl.DataFrame | None:
    with suppress(pl.exceptions.PolarsError):
        return pl.read_csv(
            body,
            has_header=False,
            separator=layout.separator,
            schema=_schema(len(layout.header)),
            truncate_ragged_lines=False,
            missing_columns="insert",
            extra_columns="raise",
        )
    return None


def _read_lenient(body: bytes, layout: _Layout, limits: Limits) -> pl.DataFrame:
    """Takes inch marks, spaces around quotes and trailing separators, and says which line is malformed."""
    schema = _schema(len(layout.header))
    rows = _rows(io.TextIOWrapper(io.BytesIO(body), encoding="utf-8"), layout, limits)
    frames, count = [pl.DataFrame(schema=schema)], 0
    while block := list(islice(rows, 200_000 // len(schema) + 1)):
        count += len(block)
        check_shape(count - SPARE_LINES, min(len(schema), limits.max_columns), limits)
        check_density(count, len(schema), len(body))
        frames.append(pl.DataFrame(dict(zip(schema, zip(*block, strict=True), strict=True)), schema=schema))
    return pl.concat(frames).select(pl.all().replace("", None))


def _rows(lines: Iterable[str], layout: _Layout, limits: Limits) -> Iterator[list[str]]:
    width, separator = len(layout.header), layout.separator
    # The closing line shows whether the file ended inside quotes.
    reader = csv.reader(chain(lines, [_END]), delimiter=separator, skipinitialspace=separator != " ")
    line, widest = layout.lines_above + 1, _widest_row(layout)
    try:
        for row in reader:
            if row == [_END]:
                return
            following = layout.lines_above + reader.line_num + 1
            if following > line + 1 and (row[-1].endswith(_END) or _swallows_rows(row, separator, width)):
                raise InvalidTable(f'Line {line:,} opens a quote (") that it does not close. Close it, or remove it.')
            if len(row) > width and (filled(row[width:]) or (len(row) > widest and len(filled(row)) > 1)):
                raise InvalidTable(
                    f"Line {line:,} has {len(row):,} cells, but the header has {width:,}. Put quotes around "
                    f"any value that holds a {separator!r}, or give every column a name."
                )
            yield row[:width] + [""] * (width - len(row))
            line = following
    except csv.Error:
        what = f"A cell on line {line:,} (is a quote left open?) is longer"
        raise past_limit(what, "max_cell_length", limits) from None


def _widest_row(layout: _Layout) -> float:
    """Where rows may end in a blank, one with a spare blank at its end may have been pushed along by a separator."""
    width, rows = len(layout.header), [row for row in layout.first_rows if len(row) > 1]
    usual = median_high(map(len, rows or [layout.header]))
    return usual if any(len(row) == usual >= width and not filled(row[width - 1 :]) for row in rows) else math.inf


def _swallows_rows(row: list[str], separator: str, width: int) -> bool:
    """Whether each line of a record that spans several looks like a sale by itself."""
    lines = separator.join(row).split("\n")
    return width > 1 and all(line.count(separator) >= width - 1 and re.search("[0-9]", line) for line in lines)
