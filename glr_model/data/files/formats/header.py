"""Finding a table's header among title rows."""

from collections.abc import Sequence
from itertools import pairwise

from ...features import name_key
from ...values.numerals import parse_number

ROWS_SEARCHED = 100

Row = Sequence[str | None]


def filled(row: Row) -> list[str]:
    return [cell for cell in row if cell and not cell.isspace()]


def names_found(row: Row, wanted: Sequence[str]) -> int:
    return len(set(map(name_key, filled(row))) & set(map(name_key, wanted)))


def find_header(rows: Sequence[Row], wanted: Sequence[str]) -> int:
    """The row that holds the most `wanted` names; failing that, the first that is as wide as the table."""
    cells = [filled(row) for row in rows]
    candidates = [index for index, row in enumerate(cells) if row]
    if not candidates:
        return 0
    keys = set(map(name_key, wanted))
    found = {index: len(keys.intersection(map(name_key, cells[index]))) if keys else 0 for index in candidates}
    if most := max(found.values()):
        return max((index for index in candidates if found[index] == most), key=lambda index: len(cells[index]))
    usual = sorted(len(cells[index]) for index in candidates)[len(candidates) * 3 // 4]
    wide = [index for index in candidates if len(cells[index]) >= usual / 2]
    # A narrower row is a title if a row of words follows, and otherwise a header with names missing.
    for index, following in pairwise(wide):
        if len(cells[index]) >= usual or not all(map(_is_word, cells[following])):
            return index
    return wide[-1]


def _is_word(cell: str) -> bool:
    return any(map(str.isalpha, cell)) and parse_number(cell, ".") is None
