"""Reading CSV a line at a time. It takes inch marks, spaces around quotes and spare separators."""

import csv
import io
import math
import re
from collections.abc import Iterator
from statistics import median_high

from ....errors import InvalidTable
from ..bounds import past_limit
from ..source import ReadSpec
from ..table import Problems
from .header import Head, filled

# Read after the last line, it shows whether a quote was left open.
_END = "\x1fend\x1f"


def split_cells(line: str, separator: str, following: str = "") -> list[str]:
    return next(csv.reader([line, following], delimiter=separator, skipinitialspace=separator != " "))


class LenientRows:
    """A malformed line refuses the file or, where it is being scored, is a row with a problem."""

    def __init__(self, separator: str, head: Head, lines_above: int, spec: ReadSpec) -> None:
        self.malformed: Problems = {}
        self._separator, self._width, self._spec = separator, len(head.names), spec
        self._widest = _widest_row(head)
        self._line, self._row = lines_above + 1, 0

    def read(self, body: bytes) -> Iterator[list[str]]:
        """Rows of the header's width."""
        record: list[str] = []

        def lines() -> Iterator[str]:
            for line in io.TextIOWrapper(io.BytesIO(body), encoding="utf-8"):
                record.append(line)
                yield line
            yield _END

        reader = csv.reader(lines(), delimiter=self._separator, skipinitialspace=self._separator != " ")
        while True:
            try:
                row = next(reader, None)
            except csv.Error:  # a cell that is too long, as when a quote is left open
                row = [_END]
            if not record or row is None:
                return
            if (row[-1:] and row[-1].endswith(_END)) or (len(record) > 1 and self._swallows_rows(row)):
                yield from map(self._alone, record)
            else:
                yield self._checked(row, len(record))
            record.clear()

    def _swallows_rows(self, row: list[str]) -> bool:
        """Whether a record of several lines is too wide, or each of its lines looks like a sale by itself."""
        lines = self._separator.join(row).split("\n")
        like_sales = all(line.count(self._separator) >= self._width - 1 and re.search("[0-9]", line) for line in lines)
        return bool(filled(row[self._width :])) or (self._width > 1 and like_sales)

    def _alone(self, line: str) -> list[str]:
        try:
            row = split_cells(line, self._separator, _END)
        except csv.Error:
            raise past_limit(f"A cell on line {self._line:,} is longer", "max_cell_length", self._spec.limits) from None
        if row and row[-1].endswith(_END):
            self._blame('opens a quote (") that it does not close. Close it, or remove it.')
            row = line.rstrip("\n").split(self._separator)
        return self._checked(row, 1)

    def _checked(self, row: list[str], lines: int) -> list[str]:
        width = self._width
        if len(row) > width and (filled(row[width:]) or (len(row) > self._widest and len(filled(row)) > 1)):
            self._blame(
                f"has {len(row):,} cells, but the header has {width:,}. Put quotes around any value that holds a "
                f"{self._separator!r}, or give every column a name."
            )
            row = [*row[: width - 1], self._separator.join(row[width - 1 :])]
        self._line, self._row = self._line + lines, self._row + 1
        return row[:width] + [""] * (width - len(row))

    def _blame(self, fault: str) -> None:
        message = self.malformed.setdefault(self._row, f"Line {self._line:,} {fault}")
        if not self._spec.scoring:
            raise InvalidTable(message)


def _widest_row(head: Head) -> float:
    """Where rows may end in a blank, one with a spare blank at its end may have been pushed along by a separator."""
    width, rows = len(head.names), [row for row in head.below if len(row) > 1]
    usual = median_high(map(len, rows or [head.names]))
    return usual if any(len(row) == usual >= width and not filled(row[width - 1 :]) for row in rows) else math.inf
