"""From the cells below a header to a table: without empty rows, repeated headers, notices and totals."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from ....errors import InvalidTable, quoted
from ....frozen import Mask
from ....limits import Limits
from ...features import Feature, name_key
from ...values.cells import is_blank
from ...values.columns import parse_numbers
from ...values.numerals import split_unit
from ...values.spelling import Spelling
from ..bounds import check_shape
from ..frames import named_columns, to_column
from ..table import Table, Text
from .header import Row, filled

_TOTAL = (
    r"(?i)^\W*(?:(?:.{1,40} )?(?:sub-?)?total(?:s|e|es)?|totaal|totaux|sum|summe|somme|gesamt(?:summe)?|合计|合計)"
    r"(?:\W*|\W+(?:of|for|all|sales|price|general|général|[0-9]).{0,40})$"
)
_STATISTIC = re.compile(
    r"\W*(?:averages?|avg|mean|median|count|min(?:imum)?|max(?:imum)?|moyenne|mittelwert|durchschnitt)\W*",
    re.IGNORECASE,
)
_UNIT_ALONE = re.compile(r"[$€£¥%#]|usd|eur|gbp|count|[-=_]{3,}|\(.+\)|\[.+\]|[dmy]{2,4}[-/.][dmy/.-]+", re.IGNORECASE)
_EDGE = 20


def to_table(
    header: Row, body: pl.DataFrame, wanted: Sequence[str], limits: Limits, separator: str | None = None
) -> Table:
    names = [*header, *[None] * (body.width - len(header))]
    kept = [
        (name, series)
        for name, series in zip(names, body.get_columns(), strict=True)
        if filled([name]) or not _blank(series).all()
    ]
    names, body = [name for name, _ in kept], pl.DataFrame([series for _, series in kept])
    if kept:
        body = _without(body, _empty_rows(body) | _repeated_headers(names, body))
    if body.width > 1:
        _refuse_second_table(names, body)
        body = _without(body, _totals(body))
        body = _without_edges(body)
        keys = set(map(name_key, wanted))
        asked = [series for name, series in zip(names, body, strict=True) if name_key(name or "") in keys]
        if any(map(_ends_in_its_sum, asked)):
            body = body.head(-1)
    check_shape(body.height, body.width, limits)
    columns = [to_column(series, name, limits) for name, series in zip(names, body, strict=True)]
    return Table(named_columns(names, columns, wanted, limits), body.height, separator)


def _without(body: pl.DataFrame, rows: Mask) -> pl.DataFrame:
    return body.filter(pl.Series(~rows)) if rows.any() else body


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


def _totals(body: pl.DataFrame) -> Mask:
    """Rows that start with a word like "Total", and leave blank a column that the other rows fill."""
    if not any(series.has_nulls() for series in body):
        return np.zeros(body.height, dtype=bool)
    labelled = body.select(pl.coalesce(pl.all()).str.contains(_TOTAL).fill_null(False)).to_series()
    if not labelled.any():
        return labelled.to_numpy()
    others = body.filter(~labelled)
    full = [series.name for series in others if not series.has_nulls()]
    gaps = body.select(pl.any_horizontal(pl.col(full).is_null())).to_series() if full else False
    return (labelled & gaps).to_numpy() & (others.height > 0)


def _without_edges(body: pl.DataFrame) -> pl.DataFrame:
    for _ in range(_EDGE):
        if body.height > 1 and (_is_notice(body, 0) or _gives_units(body.row(0))):
            body = body.slice(1)
        elif body.height > 1 and (_is_notice(body, -1) or _is_summary(body)):
            body = body.head(-1)
        else:
            break
    return body


def _is_notice(body: pl.DataFrame, index: int) -> bool:
    """A sentence alone on its row, in a column that does not hold such text."""
    first, *rest = body.row(index)
    if not filled([first]) or filled(rest):
        return False
    words = len(first.split())
    usual = np.median([len((cell or "").split()) for cell in Text(body.to_series(0)).sample(50)])
    is_rule = len(first) >= 3 and not any(map(str.isalnum, first))
    return is_rule or (first.startswith("#") and words > 1) or words >= max(3, usual + 2)


def _gives_units(row: Row) -> bool:
    """A second line of the header, such as ", sq ft, $", or a rule under it."""
    cells = [cell.strip() for cell in filled(row) if cell.strip() != "-"]
    units = [cell for cell in cells if _UNIT_ALONE.fullmatch(cell) or split_unit(f"1 {cell}")[0] == "1"]
    return len(units) == len(cells) > 0 and not any(is_blank(cell) or cell[1:2].isdecimal() for cell in cells)


def _is_summary(body: pl.DataFrame) -> bool:
    """A last row labelled "Total" or "Average", unless that is simply one of its column's levels."""
    row = body.row(-1)
    if not (cells := filled(row)):
        return False
    labels = body.to_series(row.index(cells[0]))
    if (labels == cells[0]).sum() > 1:
        return False
    if labels.tail(1).str.contains(_TOTAL).item():
        return True
    among_numbers = labels.cast(pl.Float64, strict=False).count() > body.height / 2
    return bool(_STATISTIC.fullmatch(cells[0])) and (len(cells) < len(row) or among_numbers)


def _ends_in_its_sum(series: pl.Series) -> bool:
    """A spreadsheet's AutoSum row has no label."""
    for mark in ".,":
        feature = Feature(name="", type="number", spelling=Spelling(decimal_mark=mark))
        # The last few rows usually settle it, without reading the whole column.
        foot, _ = parse_numbers(Table({"": Text(series.tail(6))}, 6), "", feature)
        if len(series) > 5 and foot[-1] >= np.nansum(foot[:-1]) > 0:
            values, _ = parse_numbers(Table({"": Text(series)}, len(series)), "", feature)
            above, last = values[:-1], values[-1]
            if np.nanmin(above) >= 0 and last > 2.5 * np.nanmax(above) and abs(np.nansum(above) / last - 1) < 1e-6:
                # Small counts, such as 1, 0, 1, 1 and 3, add up by chance.
                return len(np.unique(above[above > 0])) >= 4
    return False
