"""From the cells below a header to a table: without empty rows, repeated headers, notices and totals."""

import re

import numpy as np
import polars as pl

from ....errors import InvalidTable, quoted
from ....frozen import Mask
from ....results import MOST_ROWS_LISTED, LineKind, PassedOver
from ...features import name_key
from ...values.cells import is_blank
from ...values.numerals import split_unit
from ..bounds import check_shape
from ..frames import named_columns, to_column
from ..source import ReadSpec
from ..table import Problems, Table, Text
from .header import Head, Row, filled
from .totals import ends_in_its_sum, ends_in_statistic, labelled_totals

_UNIT_ALONE = re.compile(r"[$€£¥%#]|usd|eur|gbp|count|[-=_]{3,}|\(.+\)|\[.+\]|[dmy]{2,4}[-/.][dmy/.-]+", re.IGNORECASE)
_EDGE = 20


class _Body:
    """The rows that remain, each with its place among the first, and a record of those that were passed over."""

    def __init__(self, head: Head, frame: pl.DataFrame) -> None:
        self.frame, self.places, self._first_line = frame, np.arange(frame.height), len(head.above) + 1
        self.passed_over = [_entry(at + 1, "title", row) for at, row in enumerate(head.above[:-1]) if filled(row)]

    def drop(self, rows: Mask, kind: LineKind | None) -> None:
        for at in np.flatnonzero(rows)[:MOST_ROWS_LISTED].tolist() if kind else ():
            self.passed_over.append(
                _entry(self._first_line + self.places.item(at), kind or "notice", self.frame.row(at))
            )
        if rows.any():
            self.frame, self.places = self.frame.filter(pl.Series(~rows)), self.places[~rows]

    def drop_one(self, index: int, kind: LineKind) -> None:
        self.drop(self.places == self.places[index], kind)


def to_table(head: Head, frame: pl.DataFrame, spec: ReadSpec, malformed: Problems, separator: str | None) -> Table:
    """Unless the table is being scored, one of the `malformed` rows refuses it, if it is not passed over."""
    kept = [pair for pair in zip(head.names, frame, strict=True) if filled(pair[:1]) or not _blank(pair[1]).all()]
    names, body = [name for name, _ in kept], _Body(head, pl.DataFrame([series for _, series in kept]))
    if kept:
        body.drop(_empty_rows(body.frame), None)
    if kept and head.above:
        body.drop(_repeated_headers(names, body.frame), "header")
        _refuse_second_table(names, body.frame)
    if len(kept) > 1:
        body.drop(labelled_totals(body.frame), "total")
        _drop_edges(body, spec.scoring)
        keys = set(map(name_key, spec.wanted))
        if any(
            ends_in_its_sum(cells)
            for name, cells in zip(names, body.frame, strict=True)
            if name_key(name or "") in keys
        ):
            body.drop_one(-1, "total")
    rows = np.flatnonzero(np.isin(body.places, list(malformed))).tolist() if malformed else []
    problems = {row: malformed[body.places.item(row)] for row in rows}
    if problems and not spec.scoring:
        raise InvalidTable(problems[rows[0]])
    check_shape(*body.frame.shape, spec.limits)
    columns = [to_column(series, name, spec.limits) for name, series in zip(names, body.frame, strict=True)]
    table = Table(named_columns(names, columns, spec.wanted, spec.limits), body.frame.height, separator, problems)
    table.read["passed_over"] = sorted(body.passed_over, key=lambda entry: entry["line"])[:MOST_ROWS_LISTED]
    return table


def _entry(line: int, kind: LineKind, row: Row) -> PassedOver:
    # A subtotal may be one sale's price, so only its label is shown.
    cells = filled(row)[:1] if kind == "total" else filled(row)
    return PassedOver(line=line, kind=kind, text=" ".join(" ".join(cells).split())[:100])


def _blank(series: pl.Series) -> Mask:
    return (series.str.strip_chars() == "").fill_null(True).to_numpy(writable=True)


def _empty_rows(body: pl.DataFrame) -> Mask:
    empty = _blank(body.to_series(0))
    if body.width == 1:
        # In a lone column, a blank between values is a row whose value is unknown.
        known = np.flatnonzero(~empty)
        if len(known):
            empty[known[0] : known[-1]] = False
    for series in body.get_columns()[1:]:
        if not empty.any():
            break
        empty[empty] = _blank(series.filter(pl.Series(empty)))
    return empty


def _repeated_headers(names: Row, body: pl.DataFrame) -> Mask:
    """Reports repeat the header on each page, and so do files that were joined end to end."""
    repeated = np.ones(body.height, dtype=bool)
    for name, series in zip(names, body, strict=True):
        if name and repeated.any():
            cells = series.filter(pl.Series(repeated)).str.strip_chars(" \ufeff")
            repeated[repeated] = (cells == name.strip()).fill_null(False).to_numpy()
    return repeated


def _refuse_second_table(names: Row, body: pl.DataFrame) -> None:
    """Below a header whose names stand in other places, every value would be read as another column's."""
    named = filled(names)
    for row in body.filter(body.to_series(0).is_in(named)).head(_EDGE).rows():
        moved = [cell for cell, name in zip(row, names, strict=True) if cell in named and cell != name]
        if len(set(moved)) > 1 and not any(cell.isdecimal() for cell in moved):
            raise InvalidTable(
                f"The header comes again further down, starting with {quoted(row[0])}, but with other columns or "
                "in another order. Give every row the same columns."
            )


def _drop_edges(body: _Body, scoring: bool) -> None:
    for _ in range(_EDGE):
        if body.frame.height < 2:
            break
        if _is_notice(body.frame, 0, scoring) or _gives_units(body.frame.row(0)):
            body.drop_one(0, "notice")
        elif _is_notice(body.frame, -1, scoring):
            body.drop_one(-1, "notice")
        elif ends_in_statistic(body.frame):
            body.drop_one(-1, "total")
        else:
            break


def _is_notice(body: pl.DataFrame, index: int, scoring: bool) -> bool:
    """A sentence alone on its row, in a column that does not hold such text. A house may be only an address."""
    first, *rest = body.row(index)
    if not filled([first]) or filled(rest):
        return False
    words = len(first.split())
    if (len(first) >= 3 and not any(map(str.isalnum, first))) or (
        first.startswith("# ") and not first[2:3].isdecimal()
    ):
        return True
    cells = filled(
        Text(body.filter(pl.any_horizontal(pl.nth(range(1, body.width)).is_not_null())).to_series(0)).sample(50)
    )
    longest = max((len(cell.split()) for cell in cells), default=words)
    # Among houses to price, a row is kept unless it is plainly a sentence.
    holds_names = scoring and 2 * sum(not re.search("[0-9]", cell) for cell in cells) > len(cells)
    return words >= max(6 if holds_names else 3, 2 * longest + 1)


def _gives_units(row: Row) -> bool:
    """A second line of the header, such as ", sq ft, $", or a rule under it."""
    cells = [cell.strip() for cell in filled(row) if cell.strip() != "-"]
    units = [cell for cell in cells if _UNIT_ALONE.fullmatch(cell) or split_unit(f"1 {cell}")[0] == "1"]
    return len(units) == len(cells) > 0 and not any(is_blank(cell) or cell[1:2].isdecimal() for cell in cells)
