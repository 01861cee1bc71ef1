"""Which decimal mark and date order a column uses: from its own cells, the options, or its neighbours."""

import re
from functools import cached_property

from ...errors import InvalidTable, quoted
from ...options import TableOptions
from ..files.table import Column, Table, Text, Values
from ..inference import names
from .dates import orders_shown
from .numerals import marks_shown
from .spelling import DateOrder, DecimalMark

_EITHER_MARK = r"^[^0-9]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9]*$"
_ROUND_THOUSANDS = re.compile(r"\s*[1-9][0-9]{0,2}([.,])[0-9]{2}0\s*")
_YEAR_LAST = r"^\s*[0-9]{1,2}[-/.] ?[0-9]{1,2}[-/.] ?[0-9]{2}"


def marked_cells(column: Text) -> Text:
    return Text(column.cells.filter(column.cells.str.contains("[.,]")))


def orders_in(column: Column) -> tuple[int, int, str | None]:
    """How many distinct dates need the day first, how many the month first, and one that reads both ways."""
    if isinstance(column, Text):
        if not column.cells.str.contains(_YEAR_LAST).any():
            return 0, 0, None
        column = column.without_times
    return orders_shown(filter(re.compile(_YEAR_LAST).match, _texts(column)))


def _round_thousands(texts: list[str], separator: str) -> int:
    """How many are like 3.250, whose last zero is expected of thousands but not of a fraction."""
    return sum(found[1] == separator for found in map(_ROUND_THOUSANDS.fullmatch, texts) if found)


def _texts(column: Column) -> list[str]:
    if not isinstance(column, Text | Values):
        return []
    return [value for value in column.distinct.values if isinstance(value, str)]


class Conventions:
    def __init__(self, table: Table, options: TableOptions) -> None:
        self._table, self._options = table, options
        self._marks: dict[str, tuple[DecimalMark | None, str | None]] = {}

    def decimal_mark(self, name: str, *, is_coordinate: bool = False) -> DecimalMark:
        if not isinstance(self._table[name], Text | Values):
            return self._options.decimal_mark or "."
        own, either = self._own_mark(name)
        if mark := own or self._options.decimal_mark:
            return mark
        if either is None:
            # Only requests will care, and they may spell numbers as the rest of the file did.
            return "," if self._table.separator in (";", "\t") and self._marks_used == {","} else "."
        if is_coordinate:
            return "," if "," in either else "."
        if len(self._marks_used) == 1:
            return next(iter(self._marks_used))
        # Where commas separate cells, they are not decimal marks; where semicolons do, they usually are.
        separator, looks_european = self._table.separator, _round_thousands([either], ".")
        if separator == ";" or (separator in ("\t", "|") and looks_european):
            raise InvalidTable(
                f"In the column {quoted(name)}, {quoted(either.strip())} could have a decimal mark or a "
                "thousands separator. Say which mark is the decimal one with the option 'decimal_mark': "
                '"." or ",".'
            )
        return "."

    def date_order(self, name: str) -> DateOrder | None:
        day_first, month_first, either = orders_in(self._table[name])
        if bool(day_first) != bool(month_first):
            return "dmy" if day_first else "mdy"
        stated = self._options.date_order or names.date_order(name)
        if stated or not (either or day_first):
            return stated
        if day_first and either is None:
            return None
        if 50 * min(day_first, month_first) < max(day_first, month_first):
            return "dmy" if day_first > month_first else "mdy"
        if not day_first and len(self._orders_used) == 1:
            return next(iter(self._orders_used))
        cause = (
            "mixes dates with the day first and the month first" if day_first else "has only dates that read both ways"
        )
        raise InvalidTable(
            f"The column {quoted(name)} {cause}, such as {quoted(either)}. Say which comes first with the "
            'option \'date_order\': "dmy" for the day, or "mdy" for the month.'
        )

    @cached_property
    def _marks_used(self) -> set[DecimalMark]:
        return {mark for name in self._table.names if (mark := self._own_mark(name)[0])}

    @cached_property
    def _orders_used(self) -> set[DateOrder]:
        shown = [orders_in(column) for column in self._table.columns.values()]
        return {"dmy" if days else "mdy" for days, months, _ in shown if bool(days) != bool(months)}

    def _own_mark(self, name: str) -> tuple[DecimalMark | None, str | None]:
        """The mark that the column's own cells show, and a cell that reads both ways."""
        if name not in self._marks:
            texts = self._telling_cells(self._table[name])
            points, commas, either = marks_shown(texts)
            mark: DecimalMark | None = "," if commas > points else "." if points else None
            # One mistyped 18,50 must not turn every 1,850 into a fraction.
            if mark and _round_thousands(texts, mark) > max(points, commas):
                mark = None
            self._marks[name] = mark, next((text for text in texts if _round_thousands([text], ".")), either)
        return self._marks[name]

    @staticmethod
    def _telling_cells(column: Column) -> list[str]:
        if not isinstance(column, Text):
            return _texts(column)
        sample = [cell for cell in column.sample(48) if cell]
        points, commas, _ = marks_shown(sample)
        if len(column) <= 48 or (max(points, commas) >= 12 and min(points, commas) == 0):
            return sample
        marked = marked_cells(column).cells
        either = marked.str.contains(_EITHER_MARK)
        return [*Text(marked.filter(~either)).sample(200), *Text(marked.filter(either)).sample(200)]
