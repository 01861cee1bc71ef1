"""A table's own rows with their estimates, as CSV."""

import polars as pl

from ..features import name_key
from ..results import PredictionColumns
from .table import Table

# A spreadsheet runs a cell that starts like this, unless all of it is a number.
_FORMULA_START = r"^(?:[\t\r]|\s*[=+\-@＝＋－＠])"
_HARMLESS = r"^ *(?:[+-] ?[$€£]?[0-9.,][0-9., ]*(?:[eE][+-]?[0-9]+)? ?[%€]?|-+) *$"


def scored_csv(table: Table, predictions: PredictionColumns) -> bytes:
    """Appends estimate, low, high, warnings and error. Text that looks like a formula stays text."""
    nothing = [None] * len(table)
    warnings = [
        " ".join(notice["message"] for notice in notices) if notices else None
        for notices in predictions.get("warnings", nothing)
    ]
    errors = [failure["message"] if failure else None for failure in predictions.get("error", nothing)]
    added = {
        "estimate": pl.Series(predictions["value"], dtype=pl.Float64),
        "low": pl.Series(predictions["low"], dtype=pl.Float64),
        "high": pl.Series(predictions["high"], dtype=pl.Float64),
        "warnings": pl.Series(warnings, dtype=pl.String),
        "error": pl.Series(errors, dtype=pl.String),
    }
    names = _as_text(pl.Series([_free_name(name, table, added) for name in table.names], dtype=pl.String))
    columns = [*(column.series() for column in table.columns.values()), *added.values()]
    # The header goes as a row of its own, since guarding two names may make them one.
    header = pl.DataFrame({str(position): [name] for position, name in enumerate([*names, *added])})
    body = pl.DataFrame({str(position): _as_text(series) for position, series in enumerate(columns)})
    return (header.write_csv(include_header=False) + body.write_csv(include_header=False)).encode()


def _free_name(name: str, table: Table, added: dict[str, pl.Series]) -> str:
    """A file that is scored again keeps its earlier results, under other names."""
    if name_key(name) not in added:
        return name
    while table.find(name) is not None:
        name = f"input_{name}"
    return name


def _as_text(series: pl.Series) -> pl.Series:
    if series.dtype != pl.String:
        return series
    risky = series.str.contains(_FORMULA_START) & ~series.str.contains(_HARMLESS)
    return ("'" + series).zip_with(risky.fill_null(False), series) if risky.any() else series
