"""Finding a table's header among title rows."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median_high
from typing import NamedTuple

from ....errors import InvalidTable
from ...features import name_key
from ...values.cells import is_blank
from ...values.numerals import parse_number
from ..source import ReadSpec

ROWS_SEARCHED = 100
_ROWS_COMPARED = 10

Row = Sequence[str | None]


class Head(NamedTuple):
    """The top of a file."""

    above: Sequence[Row]  # titles, then the header, if there is one
    names: Row
    below: Sequence[Row]  # the first rows of the table

    def check(self, spec: ReadSpec) -> None:
        if spec.options.header is None and _is_data(self.names, self.below):
            raise InvalidTable(
                "The file seems to have no header: its first row holds values like those below it. Add a row of "
                "column names, or set the option 'header' to false, and the columns are named 1, 2, 3 and so on. "
                "If that row is the header, set 'header' to true."
            )


def filled(row: Row) -> list[str]:
    return [cell for cell in row if cell and not cell.isspace()]


def names_found(row: Row, wanted: Sequence[str]) -> int:
    return len(set(map(name_key, filled(row))) & set(map(name_key, wanted))) if wanted else 0


def find_head(rows: Sequence[Row], spec: ReadSpec) -> Head:
    """`rows` are a file's first, and there is at least one."""
    if spec.options.header is False:
        width = median_high([len(row) for row in rows if len(row) > 1] or [1])
        return Head([], [str(number + 1) for number in range(width)], rows)
    at = _header_row(rows, spec.wanted, trusting=bool(spec.options.header))
    return Head(rows[: at + 1], rows[at], rows[at + 1 :])


def _header_row(rows: Sequence[Row], wanted: Sequence[str], trusting: bool) -> int:
    """The row that holds the most `wanted` names; failing that, the first that is as wide as the table."""
    cells = [filled(row) for row in rows]
    candidates = [index for index, row in enumerate(cells) if row]
    if not candidates:
        return 0
    keys = set(map(name_key, wanted))
    found = {index: len(keys.intersection(map(name_key, cells[index]))) if keys else 0 for index in candidates}
    for index in sorted(filter(found.get, candidates), key=lambda index: (-found[index], -len(cells[index]))):
        # A house number may equal a wanted name, such as 2.
        if trusting or not _is_data(rows[index], rows[index + 1 :] or rows[index - 1 : index]):
            return index
    usual = sorted(len(cells[index]) for index in candidates)[len(candidates) * 3 // 4]
    wide = [index for index in candidates if len(cells[index]) >= usual / 2]
    # A narrower row is a title if a row of words follows, and otherwise a header with names missing.
    for index, following in pairwise(wide):
        if len(cells[index]) >= usual or not all(map(_is_word, cells[following])):
            return index
    return wide[-1]


def _is_data(row: Row, others: Sequence[Row]) -> bool:
    """Whether it has figures wherever the others do. Figures that are years, or count up, may be names."""
    figures = []
    for at, cell in enumerate(row):
        column = [other[at] or "" for other in others[:_ROWS_COMPARED] if at < len(other) and not is_blank(other[at])]
        if cell and not is_blank(cell) and 2 * sum(map(_is_word, column)) < len(column):
            if _is_word(cell) or not any(map(str.isdecimal, cell)):
                return False
            figures.append(cell.strip())
    numbers = [int(cell) for cell in figures if cell.isdecimal() and len(cell) < 5]
    are_labels = all(1900 < each < 2100 for each in numbers) or all(b == a + 1 for a, b in pairwise(numbers))
    return bool(figures) and not (len(numbers) == len(figures) and are_labels)


def _is_word(cell: str) -> bool:
    return any(map(str.isalpha, cell)) and parse_number(cell, ".") is None
