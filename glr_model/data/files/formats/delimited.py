"""CSV, TSV and their kin, as UTF-8 bytes."""

import csv
import io
import re
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import polars as pl

from ....errors import InvalidTable
from ..bounds import BLOCK, SPARE_LINES, check_density, check_shape, outside_quotes, past_limit
from ..source import ReadSpec
from ..table import Problems, Table
from .grid import to_table
from .header import ROWS_SEARCHED, Head, filled, find_head, names_found
from .lenient import LenientRows, split_cells

_SEPARATORS = ",;\t|"
_DECLARED = re.compile(rb'"?sep=([ -~\t])"?[,;]*\n', re.IGNORECASE)
# As R writes a table by default.
_SPACED_NAMES = re.compile(rb'"[^"\n]+"( )"[^"\n]+"[ \n]')
_TAIL = 100_000


class _Layout(NamedTuple):
    separator: str
    head: Head
    lines_above: int  # titles and the header


def read(data: bytes, spec: ReadSpec) -> Table:
    # Fixed-width exports pad text with NULs.
    data = data.replace(b"\0", b"")
    if b"\r" in data:
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if not data or data.isspace():
        raise InvalidTable("The file is empty. Give a header row, and a row for each sale.")
    separator, head, lines_above = layout = _layout(data, spec)
    start = 0
    for _ in range(lines_above):
        start = data.find(b"\n", start) + 1 or len(data)
    lines = data.count(b"\n", start)
    records = sum(map(len, outside_quotes(data, b"\n", start))) if b'"' in data else lines
    _check_size(records + (not data.endswith(b"\n")), head, len(data), spec)
    head.check(spec)

    body, frame = data[start:], None
    malformed: Problems = {}
    schema = {str(position): pl.String for position in range(len(head.names))}
    # polars is quick, but takes quotes only where the standard puts them.
    if records == lines and f'{separator} "'.encode() not in body[:BLOCK]:
        with suppress(pl.exceptions.PolarsError):
            frame = pl.read_csv(
                body,
                has_header=False,
                separator=separator,
                schema=schema,
                truncate_ragged_lines=False,
                missing_columns="insert",
                extra_columns="raise",
            )
    if frame is None:
        rows = LenientRows(separator, head, lines_above, spec)
        frames, count, remaining = [pl.DataFrame(schema=schema)], 0, rows.read(body)
        while block := list(islice(remaining, 200_000 // len(schema) + 1)):
            _check_size(count := count + len(block), head, len(data), spec)
            frames.append(pl.DataFrame(dict(zip(schema, zip(*block, strict=True), strict=True)), schema=schema))
        frame, malformed = pl.concat(frames).select(pl.all().replace("", None)), rows.malformed
    if b'="' in body[:BLOCK]:
        # ="02139" is how exports stop a spreadsheet from dropping the zero.
        frame = frame.select(pl.all().str.replace(r'^="([^"]*)"$', "$1"))
    if _stops_mid_row(body, layout):
        malformed[frame.height - 1] = (
            f"The file seems cut short: it stops part-way through line {lines_above + lines + 1:,}. "
            "Save or download it again. If that line is whole, end it with a line break."
        )
    return to_table(head, frame, spec, malformed, separator)


def _check_size(records: int, head: Head, size: int, spec: ReadSpec) -> None:
    """A large table is not parsed just to learn whether its last few lines are totals."""
    # Empty columns to the right, as spreadsheets leave them, are not held against the limit on columns.
    check_shape(0, len(filled(head.names)), spec.limits)
    width = min(len(head.names), spec.limits.max_columns)
    check_shape(records - SPARE_LINES * (records * width < BLOCK), width, spec.limits)
    check_density(records, len(head.names), size)


def _stops_mid_row(body: bytes, layout: _Layout) -> bool:
    """Whether the last line has no line end, and fewer cells than the header and the line before it."""
    *before, last = body[-_TAIL:].decode(errors="ignore").rsplit("\n", 2)
    if not before and len(body) > _TAIL:
        return False
    above = split_cells(before[-1], layout.separator) if before else layout.head.names
    usual = min(len(filled(layout.head.names)), len(above))
    # An odd quote closes a cell that began on an earlier line.
    return last.count('"') % 2 == 0 and 0 < len(split_cells(last, layout.separator)) < usual


def _layout(data: bytes, spec: ReadSpec) -> _Layout:
    """The separator under which the header has the wanted names, and the rows have the header's width."""
    declared = _DECLARED.match(data)
    # A line that declares the separator counts as an empty one.
    text = data[declared.end() - 1 if declared else 0 : BLOCK].decode(errors="ignore")
    known = declared or _SPACED_NAMES.match(data)
    layouts = []
    for separator in known[1].decode() if known else _SEPARATORS:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=separator != " ")
        rows, ends = [], [0]
        with suppress(csv.Error):
            for row in islice(reader, ROWS_SEARCHED):
                rows.append(row)
                ends.append(reader.line_num)
        if rows:
            head = find_head(rows, spec)
            layouts.append(_Layout(separator, head, ends[len(head.above)]))

    def merit(layout: _Layout) -> tuple[int, bool, int, int]:
        width = len(layout.head.names)
        agreeing = sum(len(row) >= width and not filled(row[width:]) for row in layout.head.below)
        return names_found(layout.head.names, spec.wanted), width > 1, agreeing, width

    best = max(layouts, key=merit, default=None)
    if best is None or (len(data) > BLOCK and b"\n" not in data[:BLOCK]):
        check_shape(0, len(best.head.names) if best else 0, spec.limits)
        raise past_limit("The first line of the file is longer", "max_name_length", spec.limits)
    if _has_row_names(best, text):
        return best._replace(head=best.head._replace(names=[None, *best.head.names]))
    return best


def _has_row_names(layout: _Layout, text: str) -> bool:
    """R puts no name over them. They are quoted, or else count the rows; but commas in prices would look like that."""
    rows = [row for row in layout.head.below[:-1] or layout.head.below if row]
    labels = {row[0] or "" for row in rows if len(row) == len(layout.head.names) + 1}
    if len(labels) < len(rows) or not any(filled(row[-1:]) for row in rows):
        return False
    quoted = text.startswith('"') and all(f'\n"{label}"{layout.separator}' in text for label in labels)
    return quoted or (layout.separator != "," and all(map(str.isdecimal, labels)))
