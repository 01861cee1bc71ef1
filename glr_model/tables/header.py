"""Finding a table's header among title rows, and naming its columns."""

from collections.abc import Sequence

from ..errors import InvalidTable, quoted
from ..features import name_key
from ..limits import Limits
from .numerals import parse_number
from .source import past_limit
from .table import Column

ROWS_SEARCHED = 60


def check_shape(rows: int, columns: int, limits: Limits) -> None:
    if rows > limits.max_rows:
        raise past_limit("The table has more rows", "max_rows", limits)
    if columns > limits.max_columns:
        raise past_limit("The table has more columns", "max_columns", limits)
    if rows * columns > limits.max_cells:
        raise past_limit("The table has more cells (rows × columns)", "max_cells", limits)


def names_found(row: Sequence[str | None], wanted: Sequence[str]) -> int:
    return len({name_key(cell) for cell in row if cell} & set(map(name_key, wanted)))


def find_header(rows: Sequence[Sequence[str | None]], wanted: Sequence[str]) -> int:
    """The row that holds the most `wanted` names; failing that, the first full row of words."""
    filled = [[cell for cell in row if cell and cell.strip()] for row in rows]
    widths = sorted(len(cells) for cells in filled if cells)
    if not widths:
        return 0
    usual = widths[len(widths) * 3 // 4]
    found = [names_found(cells, wanted) for cells in filled]
    candidates = [index for index, cells in enumerate(filled) if cells and found[index] == max(found)]
    if max(found):
        return max(candidates, key=lambda index: len(filled[index]))
    wide = [index for index in candidates if len(filled[index]) > usual / 2]
    # Rows of "Printed on:, today" or of headings over groups of columns are narrower than the header.
    for index, following in zip(wide, wide[1:], strict=False):
        if len(filled[index]) >= usual or not _all_words(filled[following]):
            return index
    return wide[-1]


def _all_words(cells: Sequence[str]) -> bool:
    return all(any(map(str.isalpha, cell)) and parse_number(cell, ".") is None for cell in cells)


def named_columns(
    header: Sequence[str | None], columns: Sequence[Column], wanted: Sequence[str], limits: Limits
) -> dict[str, Column]:
    """Tidies the names. A second column of one name is dropped if it is a copy, and otherwise numbered."""
    named: dict[str, Column] = {}
    taken: dict[str, Column] = {}
    for position, (cell, column) in enumerate(zip(header, columns, strict=True)):
        name = " ".join((cell or "").encode(errors="replace").decode().split()) or f"Unnamed: {position}"
        if len(name) > limits.max_name_length:
            raise past_limit(f"The column name {quoted(name)} is longer", "max_name_length", limits)
        if (earlier := taken.get(name_key(name))) is not None:
            if earlier.series().equals(column.series()):
                continue
            if names_found([name], wanted):
                raise InvalidTable(
                    f"Two columns are named {quoted(name)}, and their values differ. Rename or remove one."
                )
            name = next(
                new for n in range(2, len(header) + 2) if name_key(new := f"{name} ({n})") not in taken
            )
        named[name] = taken[name_key(name)] = column
    return named
