"""Rows that sum up the others. A label only raises the question: a place may be called Somme."""

import re

import numpy as np
import polars as pl

from ....frozen import Floats, Mask
from ...features import Feature
from ...values.columns import parse_numbers
from ...values.numerals import marks_shown
from ...values.spelling import Spelling
from ..table import Table, Text
from .header import filled

_TOTAL = (
    r"(?i)^\W*(?:(?:.{1,40} )?(?:sub-?)?total(?:s|e|es)?|totaal|totaux|sum|summe|somme|gesamt(?:summe)?|合计|合計)"
    r"(?:\W*|\W+(?:of|for|all|sales|price|general|général|[0-9]).{0,40})$"
)
_STATISTIC = re.compile(
    r"\W*(?:(?:grand )?totals?|averages?|avg|mean|median|count|min(?:imum)?|max(?:imum)?"
    r"|moyenne|mittelwert|durchschnitt)\W*",
    re.IGNORECASE,
)


def labelled_totals(body: pl.DataFrame) -> Mask:
    """Rows that start with a word like "Total", if their figures bear that out, or they hold hardly any."""
    labels = body.select(pl.coalesce(pl.all())).to_series()
    labelled = labels.str.contains(_TOTAL).fill_null(False).to_numpy()
    if not labelled.any() or labelled.all():
        return np.zeros(body.height, dtype=bool)
    rows = np.flatnonzero(labelled)
    adds_up, largest, towers = np.zeros(len(rows), dtype=bool), np.zeros(len(rows)), np.zeros(len(rows), dtype=bool)
    for series in body:
        if not np.isnan(figures := _numbers(series.gather(rows), series)).all():
            others = np.nan_to_num(np.where(labelled, 0, _numbers(series, series)))
            running = others.cumsum()[rows]
            since_last, average = np.diff(running, prepend=0), running / np.maximum(rows - np.arange(len(rows)), 1)
            sums = np.isclose(figures, [running, since_last, average], rtol=1e-5).any(axis=0)
            # Small figures, such as rooms, match by chance, so each row is judged by its largest.
            adds_up, largest = np.where(figures > largest, sums, adds_up), np.fmax(figures, largest)
            towers |= (figures > 2 * others.max()) & (figures > running / 2) & (others.max() > 0)
    cells = body.select(pl.sum_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    is_sparse = 2 * cells[rows] <= np.median(cells[~labelled])
    found = adds_up | towers | is_sparse
    # A label that most often heads an ordinary row is a level, and a sum under it is chance.
    _, label = np.unique(labels.gather(rows).to_numpy(), return_inverse=True)
    totals = np.zeros(body.height, dtype=bool)
    totals[rows] = 2 * np.bincount(label, found)[label] > np.bincount(label)[label]
    return totals


def ends_in_statistic(body: pl.DataFrame) -> bool:
    """A last row labelled like "Average", unless that is simply one of its column's levels."""
    row = body.row(-1)
    if not (cells := filled(row)) or not _STATISTIC.fullmatch(cells[0]):
        return False
    labels = body.to_series(row.index(cells[0]))
    among_numbers = labels.cast(pl.Float64, strict=False).count() > body.height / 2
    return (labels == cells[0]).sum() == 1 and (len(cells) < len(row) or among_numbers)


def ends_in_its_sum(series: pl.Series) -> bool:
    """A spreadsheet's AutoSum row has no label, or one in any language."""
    # The last few rows usually settle it, without reading the whole column.
    foot = _numbers(series.tail(6), series)
    if len(series) < 6 or not foot[-1] >= np.nansum(foot[:-1]) > 0:
        return False
    values = _numbers(series, series)
    above, last = values[:-1], values[-1]
    adds_up = np.nanmin(above) >= 0 and last > 2.5 * np.nanmax(above) and abs(np.nansum(above) / last - 1) < 1e-6
    # Small counts, such as 1, 0, 1, 1 and 3, add up by chance.
    return bool(adds_up) and len(np.unique(above[above > 0])) >= 4


def _numbers(cells: pl.Series, column: pl.Series) -> Floats:
    """With the decimal mark of the `column` that they are from."""
    points, commas, _ = marks_shown(filter(None, [*Text(column).sample(20), *column.tail(6)]))
    feature = Feature(name="", type="number", spelling=Spelling(decimal_mark="," if commas > points else "."))
    return parse_numbers(Table({"": Text(cells)}, len(cells)), "", feature)[0]
