"""A table's own rows with their estimates, as CSV."""

import io

import polars as pl

from ...frozen import Floats
from ...results import Failure, Notice
from ..features import name_key
from .table import Table

# A spreadsheet runs a cell that starts like this, unless all of it is a number.
_FORMULA_START = r"^(?:[\t\r]|\s*[=+\-@＝＋－＠])"
_HARMLESS = r"^ *(?:[+-] ?[$€£]?[0-9.,][0-9., ]*(?:[eE][+-]?[0-9]+)? ?[%€]?|-+) *$"


def scored_csv(
    table: Table, numbers: Floats, warned: dict[int, list[Notice]], failed: dict[int, Failure], header: bool
) -> bytes:
    """Appends estimate, low, high, warnings and error. Text that looks like a formula stays text."""
    warnings = {row: " ".join(notice["message"] for notice in notices) for row, notices in warned.items()}
    added = {
        name: pl.Series(values, nan_to_null=True)
        for name, values in zip(("estimate", "low", "high"), numbers, strict=True)
    }
    added["warnings"] = _sparse(warnings, len(table))
    added["error"] = _sparse({row: failure["message"] for row, failure in failed.items()}, len(table))
    names = _as_text(pl.Series([_free_name(name, table, added) for name in table.names], dtype=pl.String))
    columns = [*(column.series() for column in table.columns.values()), *added.values()]
    # The header goes as a row of its own, since guarding two names may make them one.
    names_row = pl.DataFrame({str(position): [name] for position, name in enumerate([*names, *added])})
    body = pl.DataFrame({str(position): _as_text(series) for position, series in enumerate(columns)})
    written = io.BytesIO()
    for frame in (names_row, body) if header else (body,):
        frame.write_csv(written, include_header=False)
    return written.getvalue()


def _sparse(texts: dict[int, str], length: int) -> pl.Series:
    rows = sorted(texts)
    return pl.repeat(None, length, dtype=pl.String, eager=True).scatter(rows, [texts[row] for row in rows])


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
